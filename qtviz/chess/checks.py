"""What a chess record from a file must satisfy. Moves are checked as they are replayed."""

import numpy as np

from qtviz.chess.played import ChessRun
from qtviz.chess.schema import NO_CASE, NO_GAME, TABLES, WIN, Ending, Side, Source
from qtviz.runs.validation import COUNT, Limits, index, require_ranges, require_tables

MOVE_CODES = 1 << 15
_MOST = 1 << 30
"""Beyond any rating or count of a pattern that play can reach, and well short of overflow."""


def check(run: ChessRun) -> None:
    require_tables(run.record, TABLES)
    require_ranges("games", run.record["games"].read(), limits(run)["games"])


def limits(run: ChessRun) -> Limits:
    cases, side, move = len(run.record["cases"]), index(len(Side)), index(MOVE_CODES)
    return {
        "steps": {"source": index(len(Source)), "side": side, "case": index(cases, NO_CASE)},
        "games": {
            "moves": (0, run.steps),
            "case_moves": (0, run.steps),
            "cases": (0, cases),
            "score": (0, WIN),
            "ending": index(len(Ending)),
        },
        "cases": {"side": side, "turn": (0, 1), "move": move},
        "ratings": {
            "case": index(cases),
            "game": (NO_GAME, np.inf),
            "score": (0, WIN),
            "rating": (0, 1),
            **dict.fromkeys(("wins", "draws", "losses"), COUNT),
        },
        "matches": {"case": index(cases), "rating": (0, 1)},
        "ties": {"move": move},
        "patterns": {
            "side": side,
            "ratings": (-_MOST, _MOST),
            "games": (0, _MOST),
            "errors": (0, float(np.finfo(np.float32).max)),
        },
    }
