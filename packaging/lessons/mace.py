"""The lesson in the Chess workspace."""

from lessons.script import Lesson, match, over_seeds

from qtviz.chess.played import move_rows
from qtviz.chess.schema import Source
from qtviz.chess.summary import summarise, winning_lines
from qtviz.chess.why import why as why_move
from qtviz.files.store.contents import Contents
from qtviz.runs.formatting import counted
from qtviz.runs.table import Rows


def first_difference(moves: Rows, others: Rows) -> Rows:
    """The row of the first move that differs; no row if there is none."""
    both = min(len(moves), len(others))
    return moves[:both][moves["move"][:both] != others["move"][:both]][:1]


def winning_line() -> Contents:
    run, unruly = match(player="mace3", games=200), match(player="mace3", opponent="abr", games=200)
    line = max(winning_lines(run), key=lambda each: len(each.games))
    first, last = move_rows(run, line.found)[-1], move_rows(run, line.games[-1])[-1]
    lesson = Lesson(run, "chess", "board", "why-move", "case-use", beside=unruly)
    lesson.stop(
        "MACE3, with the paper preset, starts with no cases. It plays one of the moves that tie in "
        "a three-ply search, and stores it as a case rated 0.5.",
        cursor=2,
    )
    lesson.stop(
        f"In game {line.found + 1} it mates in {line.moves} moves. The rating of every case that "
        "it played moves halfway to 1, as the mating move's does here, from 0.5 to 0.75.",
        panels=("board", "rating", "case-use"),
        cases=(int(last["case"]),),
        cursor=int(first["step"]) + 1,
    )
    game, step = next(
        (game, int(move["step"]))
        for game in range(line.found + 2, 200, 2)
        for move in first_difference(move_rows(run, game), move_rows(run, line.found))
        if move["source"] == Source.SEARCH
    )
    best = why_move(run, step + 1).candidates[0]
    lesson.stop(
        f"A case is played only if its rating beats a random draw. In game {game + 1} the "
        f"best one, rated {best.rating:.2f}, loses to a draw of {best.draw:.2f}, so the search "
        "moves instead and the game leaves the line.",
        cursor=step + 1,
    )
    lines = over_seeds(run, lambda other: bool(winning_lines(other)))
    lesson.stop(
        "AB always answers alike, and each win lifts the ratings, so the line locks in: "
        f"{len(line.games)} of the 200 games are this same win, move for move. This is seed 0; "
        f"{lines.sum()} of the next 20 seeds also find a winning line.",
        cursor=int(last["step"]) + 1,
        panels=("board", "case-use", "winning-lines"),
    )
    summary = summarise(unruly)
    lesson.stop(
        "Where it fails: ABR breaks its ties at random, so positions hardly ever come back. "
        f"Against it MACE3 takes {summary.case_moves.sum() / summary.moves.sum():.1%} of its "
        f"moves from cases, finds {counted(len(winning_lines(unruly)), 'winning line')} and "
        f"scores {summary.score.mean():.0%}.",
        source=unruly.id,
        cursor=unruly.steps,
        panels=("case-use", "match-curves"),
    )
    return lesson.contents
