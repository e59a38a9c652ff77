"""A study's chess matches, and what is measured in them."""

from dataclasses import replace

import chess
import numpy as np

from qtviz.chess.game import begin
from qtviz.chess.layout import WIN, Source
from qtviz.chess.played import ChessRun
from qtviz.chess.settings import ChessSettings
from qtviz.chess.summary import holds_from, summarise, winning_lines
from qtviz.experiments.outcome import Line, Outcome, block_ends, block_means, fifth
from qtviz.experiments.recipe import Recipe
from qtviz.runs.progress import Progress
from qtviz.runs.record import InputKind
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop


def play_match(recipe: Recipe, seed: int, progress: Progress) -> ChessRun:
    assert recipe.chess is not None
    settings = recipe.chess.changed(seed=seed)
    if recipe.control == "replay-first-win":
        return _replay_first_win(settings, progress)
    return RunLoop(Document(), begin(settings)).finish(progress)


def _replay_first_win(settings: ChessSettings, progress: Progress) -> ChessRun:
    """Once a colour has won, the player repeats that game for as long as the opponent does."""
    loop = RunLoop(Document(), begin(settings))
    wins: dict[int, list[int]] = {}
    for game in range(settings.games):
        progress(game / settings.games)
        colour, moves = game % 2, list[int]()
        line = wins.get(colour, [])
        while len(loop.run.record["games"]) == game:
            ply, opened = len(moves), loop.run.steps > loop.run.record.game_span(game).start
            if opened and ply % 2 == colour and ply < len(line) and moves == line[:ply]:
                _force(loop, line[ply])
            loop.advance(1)
            if (step := loop.run.record["steps"].row(-1))["source"] != Source.START:
                moves.append(int(step["move"]))
        if loop.run.record["games"].row(game)["score"] == WIN:
            wins.setdefault(colour, moves)
    return replace(loop.run, name=f"{loop.run.name}, replaying its first wins")


def _force(loop: RunLoop, move: int) -> None:
    loop.steer(lambda runner: runner.give(InputKind.PLAY, move))


def measure_match(run: ChessRun) -> Outcome:
    games, lines = summarise(run), winning_lines(run)
    hold, ends = holds_from(games), block_ends(len(games), 2)
    case_use = np.cumsum(games.case_moves) / np.cumsum(games.moves)
    return Outcome.of(
        measures={
            "score": games.score.mean(),
            "late_score": games.score[-fifth(len(games)) :].mean(),
            "case_use": case_use[-1],
            "hold": (len(games) if hold is None else hold) + 1,
            "held": float(hold is not None),
            "lines": len(lines),
            "first_line": lines[0].found + 1 if lines else None,
            "any_line": float(bool(lines)),
            "both_lines": float(len({line.color for line in lines}) == 2),
        },
        x=ends.tolist(),
        curves={
            "score_so_far": (np.cumsum(games.score)[ends - 1] / ends).tolist(),
            "recent_score": block_means(games.score, ends),
            "case_use_so_far": case_use[ends - 1].tolist(),
        },
        lines=[
            Line(chess.COLOR_NAMES[line.color], line.moves, line.found + 1, len(line.games))
            for line in lines
        ],
    )
