"""A whole game defined outside qtviz, to show what adding one takes.

A learner starts in the middle of a corridor and steps left or right. One end pays, and which end
it is changes every few games. A game lasts one window, so a case can be stored or retrieved at
the end of each. Use it inside `with registered(CORRIDOR):`.
"""

from typing import Annotated

import numpy as np

from qtviz.agents.checks import check_learner, learner_limits
from qtviz.agents.schema import NONE, Outcome, learner_dtypes
from qtviz.agents.settings import LearnerSettings
from qtviz.agents.start import learner_about, opening_rows, starting_cases
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.game import EventKind, Game
from qtviz.runs.record import EVENT, STEP, InputKind, Record
from qtviz.runs.run import Run
from qtviz.runs.settings import setting
from qtviz.runs.validation import index, require_tables

CELLS, START = 5, 2
ACTIONS = ("left", "right")
FEATURES = (Feature("paying end", scale=CELLS - 1), Feature("last cell", scale=CELLS - 1))
EVENTS = {Outcome.STORED: 0, Outcome.RETRIEVED: 1}

TABLES = {
    "steps": np.dtype([STEP, ("action", "u1"), ("next_state", "u1"), ("points", "<f8")]),
    "games": np.dtype([STEP, ("goal", "u1"), ("points", "<f8")]),
    **learner_dtypes(len(FEATURES)),
}


class CorridorSettings(LearnerSettings):
    switch_every: Annotated[
        int, setting("Switch every", "Games until the other end pays.", live=True, ge=1)
    ] = 10


def begin(settings, cases=None):
    """A run with no steps yet."""
    tables = QTables.from_dense(np.empty((0, CELLS, len(ACTIONS))))
    cases = starting_cases(settings, CaseBase.of(tables, actions=ACTIONS, features=FEATURES), cases)
    record = Record.empty(**TABLES)
    record = record.extended(opening_rows(record, cases, {}))
    return Run(
        CORRIDOR.name, CORRIDOR.version, "Corridor", settings, record, learner_about(cases, {})
    )


class CorridorSimulation:
    waiting = None

    def __init__(self, run):
        from qtviz.agents.agent import Agent

        check(run)
        self.agent, self.settings = Agent(run), run.settings_at(run.steps)
        self.step, self.state, self.points, self.forced = run.steps, START, 0.0, NONE
        if run.steps % self.settings.window:
            last = run.record["steps"].row(-1)
            self.state, self.points = int(last["next_state"]), float(last["points"])

    def configure(self, settings):
        self.settings = settings
        self.agent.configure(settings)

    def give(self, kind, value):
        if kind != InputKind.PLAY or not 0 <= value < len(ACTIONS):
            raise SettingError("The corridor takes no input but a step left or right.")
        self.forced = value

    def advance(self, steps, progress):
        rows = {"steps": [], "games": [], "events": []}
        stop = min(self.step + steps, self.settings.games * self.settings.window)
        self.agent.begin_batch()
        while self.step < stop and self.agent.ready:
            self._play_step(rows)
        dtypes = {**TABLES, "events": EVENT}
        own = {name: np.array(some, dtypes[name]) for name, some in rows.items()}
        return {**self.agent.end_batch(progress), **own}

    def _play_step(self, rows):
        from qtviz.agents.kernels.state import Window

        step, length = self.step, self.settings.window
        game, decision = divmod(step, length)
        goal = 0 if game // self.settings.switch_every % 2 else CELLS - 1
        action, _ = self.agent.choose(self.state, self.forced)
        state = min(max(self.state + (1 if action else -1), 0), CELLS - 1)
        reward = 1.0 if state == goal else -0.25
        points, ended = self.points + reward, decision == length - 1
        window = Window(step - decision, step, points, 0.0, game, decision) if ended else None
        outcome = self.agent.learn(reward, state, False, window, (goal, state))
        rows["steps"].append((step, action, state, points))
        if outcome in EVENTS:
            rows["events"].append((step, EVENTS[outcome]))
        if ended:
            rows["games"].append((step, goal, points))
            state, points = START, 0.0
        self.step, self.state, self.points, self.forced = step + 1, state, points, NONE


def check(run):
    require_tables(run.record, TABLES)
    check_learner(run)


def limits(run):
    steps = {"action": index(len(ACTIONS)), "next_state": index(CELLS)}
    return {**learner_limits(run), "steps": steps}


def results(run):
    games = run.record["games"]
    return {
        "game": np.arange(1, len(games) + 1),
        "goal": games.column("goal"),
        "points": games.column("points"),
    }


CORRIDOR = Game(
    name="corridor",
    version=1,
    settings=CorridorSettings,
    step_name="step",
    step_seconds=0.3,
    events=(EventKind("store", "Case stored"), EventKind("retrieval", "Case retrieved")),
    check=check,
    simulate=CorridorSimulation,
    limits=limits,
    has_qtables=True,
    results=results,
)
