"""The games of a run: as a sheet of results, and chess games as PGN."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.exports.sheets import Sheet
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run


def _named(names: Sequence[str], codes: NDArray[Any]) -> NDArray[np.object_]:
    return np.array(names, object).take(codes)


def games_sheet(run: Run[Any]) -> Sheet:
    """A row per finished game, from the learner's side: the numbers behind the curves."""
    numbers = np.arange(1, len(run.record["games"]) + 1)
    if run.game == "chess":
        from qtviz.chess.played import learner_side
        from qtviz.chess.schema import Ending
        from qtviz.chess.summary import summarise

        summary = summarise(run, side=learner_side(run.settings))
        return {
            "game": numbers,
            "colour": np.where(summary.white, "white", "black"),
            "score": summary.score,
            "moves": summary.moves,
            "case_moves": summary.case_moves,
            "case_use": summary.case_use,
            "cases": summary.cases,
            "ending": _named([ending.label for ending in Ending], summary.ending),
        }
    from qtviz.domination.scores import game_results

    results = game_results(run)
    return {
        "game": numbers,
        "opponent": results.opponents,
        "ours": results.scores[:, 0],
        "theirs": results.scores[:, 1],
        "share": results.shares,
        "decisions": results.decisions,
    }


def decisions_sheet(run: Run[Any]) -> Sheet:
    """A row per decision of a domination run: the numbers behind the score curves."""
    from qtviz.agents.schema import Mode
    from qtviz.domination.schema import AGENT, OPPONENT, TICKS_PER_POINT
    from qtviz.domination.spaces import spaces_of

    steps, spaces = run.record["steps"], spaces_of(run.settings)
    scores = steps.column("held") // TICKS_PER_POINT

    return {
        "game": steps.column("game") + 1,
        "decision": steps.column("decision") + 1,
        "state": _named(spaces.states, steps.column("state")),
        "action": _named(spaces.actions, steps.column("actions")[:, AGENT]),
        "choice": _named([mode.name.lower() for mode in Mode], steps.column("modes")[:, AGENT]),
        "ours": scores[:, AGENT],
        "theirs": scores[:, OPPONENT],
    }


def write_pgn(run: Run[Any], path: Path, progress: Progress = silent) -> None:
    """Every finished game, with each move's source in its comment."""
    from qtviz.chess.pgn_export import pgn_text

    games = len(run.record["games"])
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        for game in range(games):
            progress(game / games)
            file.write(f"{pgn_text(run, game)}\n\n")
