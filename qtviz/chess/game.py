"""Chess as a kind of run. A step is a ply, and each game opens with a step without a move."""

import numpy as np

from qtviz.chess.cases import find_cases, latest_ratings
from qtviz.chess.checks import check, limits
from qtviz.chess.external import open_engine
from qtviz.chess.patterns import patterns_at
from qtviz.chess.played import ChessRun, learner_side
from qtviz.chess.results import report, result_columns
from qtviz.chess.schema import NO_GAME, TABLES
from qtviz.chess.settings import PLAYERS, ChessSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.game import EventKind, Game, Simulation
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import PROLOGUE, Batch, Record
from qtviz.runs.run import Run


def begin(
    settings: ChessSettings, cases: ChessRun | None = None, progress: Progress = silent
) -> ChessRun:
    """A match with no step played. Its learner starts with the final case base of `cases`."""
    record = Record.empty(**TABLES)
    if cases is not None:
        record = record.extended(_copied_cases(cases, settings, progress))
    name = " v ".join(PLAYERS[side].label for side in settings.sides)
    return Run(CHESS.name, CHESS.version, name, settings, record)


def _copied_cases(earlier: ChessRun, settings: ChessSettings, progress: Progress) -> Batch:
    if earlier.game != CHESS.name:
        raise SettingError(f"{earlier.name} is not a chess run, so it has no chess cases.")
    side = learner_side(settings)
    if not PLAYERS[settings.sides[side]].learns:
        raise SettingError(f"Neither {' nor '.join(settings.sides)} can use cases.")
    ids = find_cases(earlier, earlier.steps)
    cases = earlier.record["cases"].take(ids)
    ratings = latest_ratings(earlier, earlier.steps, ids, progress)
    cases["step"], cases["side"] = PROLOGUE, side
    ratings["step"], ratings["case"] = PROLOGUE, np.arange(len(ids))
    ratings["game"], ratings["score"] = NO_GAME, 0
    used = ratings["wins"] + ratings["draws"] + ratings["losses"] > 0
    learner = learner_side(earlier.settings_at(earlier.steps))
    patterns = patterns_at(earlier.record, earlier.steps, learner)
    patterns["step"], patterns["side"] = PROLOGUE, side
    return {"cases": cases, "ratings": ratings[used], "patterns": patterns}


def _simulate(run: ChessRun) -> Simulation[ChessSettings]:
    from qtviz.chess.simulation import ChessSimulation

    check(run)
    return ChessSimulation(run)


CHESS: Game[ChessSettings] = Game(
    name="chess",
    version=1,
    settings=ChessSettings,
    step_name="ply",
    step_seconds=0.6,
    # In the order of `schema.Event`.
    events=(
        EventKind("left-cases", "First move out of the case base"),
        EventKind("near-match", "Near match"),
        EventKind("loss", "Loss"),
        EventKind("draw", "Draw"),
        EventKind("win", "Win"),
        EventKind("capture", "Capture", notable=False),
    ),
    check=check,
    simulate=_simulate,
    opening_steps=1,
    limits=limits,
    results=result_columns,
    what_if="qtviz.chess.what_if:what_if",
    report=report,
    open_engine=open_engine,
    studies={"chess": "qtviz.chess.study:MatchSpec"},
)
