"""A move in words and numbers. Every number comes from the record or the file."""

from html import escape

import chess

from qtviz.chess.advantage import played, recaptures
from qtviz.chess.explorer import Review
from qtviz.chess.lines import Line, Place, material_lead
from qtviz.chess.patterns import PatternUse, ScoredMove
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Source
from qtviz.chess.search import repeats
from qtviz.chess.settings import PLAYERS
from qtviz.chess.why import Candidate, Why
from qtviz.gui.widgets.keys import key_name
from qtviz.gui.widgets.text import coloured, hint, link, markup_table
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.case_bases import is_learned
from qtviz.gui.workspaces.chess.marks import evaluation, pawns, review_mark, source_marks
from qtviz.runs.formatting import counted, number

HEADLINES = {
    Source.CASE: "from a case",
    Source.NEAR_CASE: "from a near case",
    Source.SEARCH: "from search",
    Source.RANDOM: "at random",
    Source.FORCED: "because it was forced to",
    Source.HUMAN: "by hand",
    Source.ENGINE: "from its own search",
    Source.PATTERN: "by pattern cases",
    Source.REPLAY: "as in its first win",
}

_MAX_ROWS = 12
_MAX_CHARACTERS = 5000
_MAX_TAGS = 40
_PREVIEW_PLIES = 5


def explain_move(
    why: Why, line: Line, ply: int, expected: list[chess.Move], asked: chess.Move | None = None
) -> str:
    """The pattern cases listed are those of `asked` if it was a tied move, or the one played.

    `expected` is the search's line, once that is known.
    """
    how = coloured(HEADLINES[why.source], source_marks()[why.source].key.colour, bold=True)
    opening = f"{PLAYERS[why.player].label} played <b>{line.label(ply)}</b> {how}"
    search = _expectation(why, expected) + _search(why)
    cases = _case_reason(why) + _candidates(why)
    return f"<p>{opening}{_outlook(why)}.</p>{search}{cases}{_patterns(why, asked)}"


def _outlook(why: Why) -> str:
    if why.value is None:
        return ""
    if mate := why.mate_in:
        if mate == 1:
            return ", and it is mate"
        return f", and expects to {'mate' if mate > 0 else 'be mated'} in {abs(mate)}"
    if not why.value:
        return ", and expects a level game"
    amount = f"{abs(why.pawns):g} pawn{'s' * (abs(why.pawns) != 1)}"
    return f", and expects to be <b>{amount} {'ahead' if why.value > 0 else 'behind'}</b>"


def _expectation(why: Why, expected: list[chess.Move]) -> str:
    if not expected or why.mate_in == 1:
        return ""
    line = Line(why.board.copy(stack=False), expected)
    moves = (
        link(
            line.label(ply) if ply == 1 or line.board(ply - 1).turn else line.san(ply),
            f"line:{ply}",
        )
        for ply in range(1, len(expected) + 1)
    )
    written = " ".join(move.replace(". ", ".&nbsp;") for move in moves)
    return f"<p>It expects {written}. {_line_end(why, played(why.board, expected))}</p>"


def _line_end(why: Why, end: chess.Board) -> str:
    """What the value is made of."""
    if why.mate_in:
        return ""
    lead = material_lead(end) * (1 if why.board.turn else -1)
    if not why.value and (end.is_stalemate() or end.is_insufficient_material()):
        return "That is a draw."
    if not why.value and why.evaluation == "positional" and repeats(why.board, end.move_stack):
        return "That repeats a position, which it counts as a draw."
    text = f"Material is then {number(lead, signed=True) if lead else 'level'}"
    if why.evaluation == "positional":
        squares = round(why.pawns - lead, 1)
        return f"{text}, and where the pieces stand counts {number(squares, signed=True)}."
    if unseen := recaptures(end):
        return f"{text}. It looks no further, and so misses the reply {end.san(unseen[0])}."
    return f"{text}."


def _case_reason(why: Why) -> str:
    if (chosen := why.chosen) and chosen.draw is not None:
        text = (
            f"The rating of {_case(chosen.case)}, {chosen.rating:.3f}, "
            f"beat its random draw, {chosen.draw:.3f}."
        )
        if not chosen.exact:
            squares = " and ".join(map(chess.square_name, chosen.differing))
            where = f"on {squares}" if squares else "only in castling or en passant rights"
            text += f" Its position differs {where}."
        return f"<p>{text}</p>"
    if why.replayed is not None:
        return f"<p>So far this game repeats game {why.replayed + 1:,}, which it won.</p>"
    if why.candidates:
        return "<p>No matching case was rated above its random draw.</p>"
    consulted = PLAYERS[why.player].learns and why.source != Source.FORCED
    return "<p>No case matched the position.</p>" if consulted else ""


def _candidates(why: Why) -> str:
    def row(each: Candidate) -> list[str]:
        source = Source.CASE if each.exact else Source.NEAR_CASE
        return [
            link(f"#{each.case}", f"case:{each.case}") + "&nbsp;near" * (not each.exact),
            why.board.san(each.move),
            f"{each.rating:.3f}",
            "–" if each.draw is None else f"{each.draw:.3f}",
            coloured("✓", source_marks()[source].key.colour, bold=True)
            if each.chosen
            else coloured("✗" * (each.draw is not None), theme().muted),
        ]

    if not why.candidates:
        return ""
    shown = [c for i, c in enumerate(why.candidates) if i < _MAX_ROWS or c.draw is not None]
    table = markup_table(["Case", "Move", "Rating", "Draw", ""], map(row, shown))
    more = len(why.candidates) - len(shown)
    rest = f"<p>{coloured(f'{more:,} more were not reached.', theme().muted)}</p>" * bool(more)
    return f"<h4>Matching cases, in the order tried</h4>{table}{rest}"


def _search(why: Why) -> str:
    if why.value is None:
        return ""
    if why.source == Source.PATTERN:
        tied = f"The search tied {len(why.tied)} moves"
        return f"<p>{tied}; it played the one with the best pattern score.</p>"
    if len(why.tied) == 1:
        return "<p>No other move was as good.</p>"
    how = "the first in its order" if PLAYERS[why.player].fallback == "first" else "one at random"
    moves = (
        coloured(why.board.san(move), theme().highlight, bold=True)
        if move == why.move
        else why.board.san(move)
        for move in why.tied
    )
    return f"<p>{len(why.tied)} moves tied for best, and it took {how}: {', '.join(moves)}.</p>"


def _patterns(why: Why, asked: chess.Move | None) -> str:
    if why.source != Source.PATTERN or not why.scored:
        return ""
    scored = {each.move: each for each in why.scored}
    shown = scored.get(asked or why.move) or scored.get(why.move, why.scored[0])
    colour = source_marks()[Source.PATTERN].key.colour

    def option(each: ScoredMove) -> str:
        san = link(why.board.san(each.move), f"move:{each.move.uci()}")
        score = pawns(each.score)
        return f"{san}&nbsp;{coloured(score, colour, bold=True) if each is shown else score}"

    def row(use: PatternUse) -> list[str]:
        times = f" {abs(use.change)} ×" if abs(use.change) > 1 else ""
        verb = ("Makes" if use.change > 0 else "Ends") + times
        return [f"{coloured(verb, theme().muted)} {use.text}", f"{use.games:,}", pawns(use.worth)]

    return (
        f"<h4>Pattern cases behind {why.board.san(shown.move)}: {pawns(shown.score)} pawns</h4>"
        + markup_table(["Pattern", "Games", "Worth"], map(row, shown.uses))
        + "<h4>Scores of the tied moves</h4>"
        + f"<p>{' · '.join(map(option, why.scored))}</p>"
        + _hint("Click a move for its cases.")
    )


def explain_start(run: ChessRun, line: Line) -> str:
    if not is_learned(run):
        black, white = line.names
        advice = "Space plays and → steps. To take part, make a move on the board."
        if "human" in run.settings.sides:
            advice = "On your turn, drag a piece, or press M and type a move."
        opening = f"<p><b>Game {line.number + 1:,}</b>: {white} has White against {black}.</p>"
        return opening + _hint(advice)
    learned = run.about["learned"]
    skipped = [str(reason) for reason in learned.get("skipped", ())]
    cases = counted(len(run.record["cases"]), "case")
    return (
        f"<p><b>{cases}</b> learned from {escape(str(learned.get('games')))} games.</p>"
        + _hint(
            f"Browse them in the explorer, or start a match with them ({key_name('Ctrl+Shift+R')})."
        )
        + f"<h4>Games not learned in full: {len(skipped):,}</h4>" * bool(skipped)
        + "".join(f"<p>{_clipped(reason)}</p>" for reason in skipped[:_MAX_TAGS])
    )


def explain_annotations(place: Place) -> str:
    """What a file says of a move or, where it says nothing, of the game."""
    (line, ply), parts = place, []
    note, others = line.note(ply), place.alternatives[:_MAX_ROWS]
    if ply:
        facts = [evaluation(note), note.clock and f"{note.clock} left"]
        small = coloured(" · ".join(filter(None, facts)), theme().muted)
        parts.append(f"<p><b>{line.label(ply)}{escape(note.glyphs)}</b>&emsp;{small}</p>")
    if line.problem and ply in (0, len(line.moves)):
        parts.append(f"<p>{coloured(line.problem, theme().error)}</p>")
    comments = [line.note(0).comment if line.fork and ply == 1 else "", note.comment]
    parts += [f"<p>{_clipped(comment)}</p>" for comment in comments if comment]
    if others:
        parts += ["<h4>Instead (V)</h4>", *map(_preview, others, range(len(others)))]
    if line.fork or line.explored:
        variation = "This is a variation: P promotes it, and X returns to the game."
        keys = "C annotates a move, and a right click on one in the list offers more."
        parts.append(
            _hint(f"{variation if line.fork else 'The moves that you make are kept.'} {keys}")
        )
    elif not (ply and (note.comment or others)):
        tags = [(name, value) for name, value in line.tags.items() if value.strip("?. ")]
        parts.append("<h4>The game's tags (G edits them)</h4>" * bool(tags))
        parts += [
            f"<p style='margin: 0'>{coloured(name, theme().muted)} {_clipped(value)}</p>"
            for name, value in tags[:_MAX_TAGS]
        ]
    return "".join(parts)


def _preview(place: Place, index: int) -> str:
    line, ply = place
    later = range(ply + 1, len(line.moves) + 1)
    moves = " ".join(map(line.san, later[:_PREVIEW_PLIES])) + " …" * (len(later) > _PREVIEW_PLIES)
    first = link(line.label(ply) + line.note(ply).glyphs, f"instead:{index}")
    return f"<p>{first} {moves}{coloured(' (the game)', theme().muted) * (not line.fork)}</p>"


def explain_reviewed(review: Review, line: Line, ply: int) -> str:
    """What a case base that did not play the game knows of a move, if it knows the position."""
    if not (0 < ply <= len(review.moves) and review.moves[ply - 1].knew_position):
        return ""
    move, board = review.moves[ply - 1], line.board(ply - 1)
    key = review_mark(move)
    text = f"A {coloured(key.text, key.colour, bold=True)}"
    if move.case:
        text += f": {_case(move.case.id, 'base-case')}, rated {move.case.rating:.3f}"
    if move.best:
        text += (
            f". The base would try <b>{board.san(move.best.move)}</b> first "
            f"({_case(move.best.id, 'base-case')}, rated {move.best.rating:.3f})"
        )
    if review.left_at is None:
        text += ". The case base has every move"
    else:
        text += f". The game left the case base at {line.label(review.left_at + 1)}"
    return f"<h4>The case base</h4><p>{text}.</p>"


def _case(id_: int, kind: str = "case") -> str:
    return link(f"case {id_}", f"{kind}:{id_}")


def _hint(text: str) -> str:
    return f"<p>{hint(text)}</p>"


def _clipped(text: str) -> str:
    return escape(text[:_MAX_CHARACTERS]) + "…" * (len(text) > _MAX_CHARACTERS)
