"""The lesson in the Chess workspace."""

import chess
from lessons.runs import late_score, mace, typical_mace
from lessons.script import Lesson, ask, columns, point

from qtviz.chess.played import move_rows
from qtviz.chess.schema import Source
from qtviz.chess.summary import summarise, winning_lines
from qtviz.chess.why import why as why_move
from qtviz.files.store.contents import Contents
from qtviz.runs.table import Rows


def first_difference(moves: Rows, others: Rows) -> Rows:
    """The row of the first move that differs; no row if there is none."""
    both = min(len(moves), len(others))
    return moves[:both][moves["move"][:both] != others["move"][:both]][:1]


def winning_line() -> Contents:
    run, varied = mace("ab"), mace("abr")
    line = max(winning_lines(run), key=lambda each: len(each.games))
    first, last = move_rows(run, line.found)[-1], move_rows(run, line.games[-1])[-1]
    lesson = Lesson(run, "chess", "board", "why-move")
    lesson.add(run, typical_mace("ab"))
    lesson.add(varied, typical_mace("abr"))
    opening, mate = (why_move(run, cursor).move for cursor in (2, int(first["step"]) + 1))
    lesson.stop(
        "The same idea works without Q-tables. **MACE** is a chess player whose case is a "
        "position, a move, and a **rating** from 0 to 1 for how well that move has turned out.\n\n"
        "It starts with no cases. So it **searches**: it looks at its move, the reply and its next "
        "move. It picks at random among those that seem best, and stores its choice as a case "
        "rated 0.5.\n\n"
        "Here it is White, and is called MACE3 because it looks three moves ahead. Its opponent, "
        "AB, looks just as far but remembers nothing.",
        heading="In chess, a case is a position and a move",
        cursor=2,
        panels=("board",),
        pointers=(point("board", "Stored as a case", part=chess.square_name(opening.to_square)),),
        details="MACE is from Powell and Hastings, “An Empirical Evaluation of Automated Knowledge "
        "Discovery in a Complex Domain”. This is their MACE3, with our rule for ratings.",
    )
    lesson.stop(
        "After each game, the rating of each case that MACE played goes halfway towards the "
        "result: 1 for a win, 0.5 for a draw and 0 for a loss.\n\n"
        f"In game {line.found + 1} it gives checkmate.",
        heading="A win raises the ratings",
        cases=(int(last["case"]),),
        cursor=int(first["step"]) + 1,
        play=3,
        panels=("board",),
        pointers=(point("board", part=chess.square_name(mate.to_square)),),
        question=ask(
            "The mating move is a new case, rated 0.5. What is its rating after the win?",
            ("0.5", "0.75", "1"),
            "0.75",
            "Halfway from 0.5 to 1 is 0.75. All its other moves in this game rise too.",
        ),
    )
    game, step = next(
        (game, int(move["step"]))
        for game in range(line.found + 2, run.settings.games, 2)
        for move in first_difference(move_rows(run, game), move_rows(run, line.found))
        if move["source"] == Source.SEARCH
    )
    best = why_move(run, step + 1).candidates[0]
    lesson.stop(
        "When a position comes up again, MACE retrieves its cases. It plays one only if the rating "
        "beats a random number between 0 and 1, listed under “Draw”. That is how it explores.\n\n"
        f"In game {game + 1} the best case is rated {best.rating:.2f} and the number is "
        f"{best.draw:.2f}, so MACE searches instead, and plays a different move from the one "
        "with which it won.",
        heading="The higher the rating, the surer the move",
        cursor=step + 1,
        pointers=(
            point("board", part=chess.square_name(best.move.to_square)),
            point("why-move", part=f"{best.rating:.3f}"),
            point("why-move", part=f"{best.draw:.3f}"),
        ),
    )
    lesson.stop(
        "AB always answers a position in the same way. So a win can be repeated, and each "
        "repeat raises the ratings further.\n\n"
        f"{len(line.games)} of the {run.settings.games} games are this same win, move for move: a "
        f"**winning line**. MACE's **score** is its average result, and in the last 20 games it "
        f"scores {late_score(run):.0%}.\n\n"
        "In “Case use” each column is a game, drawn upwards when MACE is White and downwards "
        "when it is Black. The green moves came from cases.",
        heading="A winning line locks in",
        cursor=int(last["step"]) + 1,
        play=8,
        layout=columns((1, {"board": 1}), (1, {"match-curves": 1, "case-use": 1})),
        pointers=(point("match-curves", "The last 20 games", x=(40.5, 60.5)),),
    )
    summary = summarise(varied)
    lesson.stop(
        "This opponent, ABR, picks at random among its best moves, so positions seldom come back. "
        f"Only {summary.case_moves.sum() / summary.moves.sum():.0%} of all MACE's moves come "
        "from cases, so “Case use” has little green. Its score swings with luck. It happens "
        f"to end high, but is {summary.score.mean():.0%} overall.\n\n"
        "That is the whole course in one picture: **a case helps when its situation comes back, "
        "and can be recognised**.",
        heading="No repeats, no gain",
        source=varied.id,
        cursor=varied.steps,
        layout=columns((1, {"match-curves": 1, "case-use": 1})),
        task="Open the demo, or drop your own Q-tables or chess games (PGN) on this window.",
        action="Open the demo",
    )
    return lesson.contents
