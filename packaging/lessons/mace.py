"""The lesson in the Chess workspace."""

from lessons.script import Lesson, match, over_seeds

from qtviz.chess.played import PlayedGame, PlayedMove, played_game
from qtviz.chess.schema import Source
from qtviz.chess.summary import summarise, winning_lines
from qtviz.chess.why import why as why_move
from qtviz.files.store.contents import Contents
from qtviz.runs.formatting import counted


def first_difference(game: PlayedGame, other: PlayedGame) -> PlayedMove | None:
    pairs = zip(game.moves, other.moves, strict=False)
    return next((move for move, theirs in pairs if move.move != theirs.move), None)


def winning_line() -> Contents:
    run, unruly = match(player="mace3", games=200), match(player="mace3", opponent="abr", games=200)
    line = max(winning_lines(run), key=lambda each: len(each.games))
    first, last = played_game(run, line.found), played_game(run, line.games[-1])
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
        cases=(last.moves[-1].case,),
        cursor=first.moves[-1].step + 1,
    )
    games = [played_game(run, game) for game in range(line.found + 2, 200, 2)]
    partings = ((game, first_difference(game, first)) for game in games)
    game, passed = next(
        (game, move) for game, move in partings if move and move.source == Source.SEARCH
    )
    best = why_move(run, passed.step + 1).candidates[0]
    lesson.stop(
        f"A case is played only if its rating beats a random draw. In game {game.number + 1} the "
        f"best one, rated {best.rating:.2f}, loses to a draw of {best.draw:.2f}, so the search "
        "moves instead and the game leaves the line.",
        cursor=passed.step + 1,
    )
    lines = over_seeds(run, lambda other: bool(winning_lines(other)))
    lesson.stop(
        "AB always answers alike, and each win lifts the ratings, so the line locks in: "
        f"{len(line.games)} of the 200 games are this same win, move for move. This is seed 0; "
        f"{lines.sum()} of the next 20 seeds also find a winning line.",
        cursor=last.moves[-1].step + 1,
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
