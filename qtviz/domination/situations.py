"""The situation at any step of a domination run, and how the window after it went."""

from typing import Any

import numpy as np

from qtviz.domination.prize import prize_at, situation_names
from qtviz.domination.schema import TICKS_PER_POINT, DominationRun
from qtviz.domination.teams import team_name
from qtviz.runs.rows import Floats, Ints


def situations_at(run: DominationRun, steps: Ints) -> Ints:
    """See `Game.situations_at`."""
    settings, labels = run.settings, run.about["cases"]["opponents"]
    codes, teams = np.unique(run.record["steps"].take(steps)["opponent"], return_inverse=True)
    enemies = [team_name(code) for code in codes.tolist()]
    if run.about["cases"] is run.about["rival"]["cases"]:  # the opponent's learner faces the agent
        enemies = [settings.opponents[0]] * len(codes)
    fixed = situation_names(settings, "fixed")
    named = [situation_names(settings, enemy) for enemy in enemies]
    table = [[labels.index(n) for n in (own if own[0] in labels else fixed)] for own in named]
    every_step: Any = steps
    places = np.array(table, np.int64).reshape(-1, settings.prize_places)
    return np.asarray(places[teams, prize_at(settings, every_step)])


def points_by_step(held: Ints, decisions: Ints) -> Ints:
    """Shape (steps, 2): what each side scored in each of these consecutive steps."""
    scores = held // TICKS_PER_POINT
    return np.where(decisions[:, None] == 0, scores, np.diff(scores, axis=0, prepend=0))


def next_windows(run: DominationRun, steps: Ints) -> Floats:
    """See `Game.next_windows`. A window here may run on into the next game."""
    rows = run.record["steps"]
    totals = points_by_step(rows.column("held"), rows.column("decision")).cumsum(axis=0)
    ends = steps + run.settings.window
    points = totals[ends.clip(max=run.steps - 1)] - totals[steps]
    return np.where((ends < run.steps)[:, None], points, np.nan)
