"""What a person can do besides moving: resign, offer a draw and take a move back."""

from dataclasses import replace
from uuid import uuid4

import numpy as np

from qtviz.chess.lines import material_lead, played_line
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Source
from qtviz.runs.run import Change

STEADY_MOVES, LEVEL_FROM_MOVE = 3, 30

DRAW_RULE = (
    f"It accepts once it has been behind in material after each of its last {STEADY_MOVES} "
    f"moves or, from move {LEVEL_FROM_MOVE} on, not ahead."
)


def accepts_draw(run: ChessRun) -> bool:
    """Whether the side that has just moved accepts, by `DRAW_RULE`. Another person always does."""
    if set(run.settings_at(run.steps).sides) == {"human"}:
        return True
    line = played_line(run, len(run.record["games"]))
    plies = range(len(line.moves), 0, -2)[:STEADY_MOVES]
    if len(plies) < STEADY_MOVES:
        return False
    board = line.board(plies[0])
    lead = max(material_lead(line.board(ply)) * (-1 if board.turn else 1) for ply in plies)
    return lead < 0 or (lead == 0 and board.fullmove_number >= LEVEL_FROM_MOVE)


def last_human_step(run: ChessRun) -> int | None:
    """A person's last move, resignation or draw in the latest game, or else in the one before."""
    first = run.record.game_span(max(0, run.record.game_at(run.steps) - 1)).start
    sources = run.record["steps"].column("source", first, run.steps)
    own = np.flatnonzero(np.isin(sources, [Source.HUMAN, Source.END]))
    return first + int(own[-1]) if len(own) else None


def taken_back(run: ChessRun, step: int) -> ChessRun:
    """The run as it was before a step, with its latest settings. It is to replace the run."""
    changes = tuple(Change(min(change.step, step), change.values) for change in run.changes)
    fork = run.fork and run.fork._replace(step=min(run.fork.step, step))
    return replace(run, record=run.record.until(step), changes=changes, fork=fork, id=uuid4().hex)
