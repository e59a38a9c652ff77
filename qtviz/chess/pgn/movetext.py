"""What a game's movetext says, before any move is tried on a board."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from qtviz.chess.pgn.syntax import TOKEN
from qtviz.chess.pgn.tokens import RESULTS, meaning, result_in

MAX_PLIES = 20_000
"""Above the longest game that the rules allow."""
MAX_VARIATIONS = 1000
MAX_COMMENT = 100_000
"""On one move, past which no more is added."""

_CLOCK = re.compile(r"\[%clk\s+(?:(\d{1,4}):)?(\d{1,4}):(\d{1,2}(?:\.\d*)?)\s*\]")
_EMPTY_LINE = re.compile(r"\n[ \t]*+\n")
_NUMBERED_MOVE = re.compile(r"\d\.++\s*+(?:\w{0,3}[-x:]?[a-h][1-8]|[O0]-[O0])")
_MOVE_OR_RESULT = re.compile(r"[a-h][1-8]|[O01]-[O01]|1/2")


@dataclass
class Annotation:
    """What the file says about a move."""

    comment: str = ""
    nags: tuple[int, ...] = ()
    clock: float | None = None
    """The seconds that the mover had left."""
    variations: tuple[str, ...] = ()
    """Alternatives to the move as written, without their outer brackets."""


class Stop(Exception):
    """The token from which a game cannot be trusted, and why."""

    def __init__(self, token: str, cause: str) -> None:
        self.token, self.cause = token, cause


@dataclass
class Movetext:
    """All that comes before `stop`."""

    tokens: list[str] = field(default_factory=list)
    """The moves as they are written."""
    sans: list[str] = field(default_factory=list)
    """The same as python-chess spells them."""
    annotations: dict[int, Annotation] = field(default_factory=dict)
    """By the number of moves before them."""
    result: str = "*"
    stop: Stop | None = None
    prose: int | None = None
    """Where the paragraphs start that would have stopped it, and were passed over."""

    def latest_annotation(self) -> Annotation:
        return self.annotations.setdefault(len(self.sans), Annotation())


def read_movetext(text: str) -> Movetext:
    """Paragraphs of prose after the last move, such as the next game's title, are passed over."""
    read = _read_all(text)
    if read.stop and (prose := _start_of_prose(text, read)):
        before = _read_all(text[:prose])
        if before.sans and before.sans == read.sans and not before.stop:
            return replace(before, prose=prose)
    return read


def without_odd_result(movetext: str, result: str) -> str:
    """A double forfeit ends in `0-0`, which is no castling, and `1 - 0` is not three words."""
    if not result or (result in RESULTS and "." not in result):
        return movetext
    moves = movetext.rstrip().removesuffix(result)
    return f"{moves}{result_in(result)}" if moves[-1:].isspace() else movetext


def _read_all(text: str) -> Movetext:
    read = Movetext()
    try:
        _read_tokens(read, TOKEN.finditer(text))
    except Stop as stop:
        read.stop = stop.with_traceback(None)
    return read


def _start_of_prose(text: str, read: Movetext) -> int:
    """The first empty line after which nothing looks like part of the game, or 0.

    Once the game is over, only a numbered move does: a title may well name a square.
    """
    over = read.result != "*" or (read.tokens and "#" in read.tokens[-1])
    signs = _NUMBERED_MOVE if over else _MOVE_OR_RESULT
    gap = _EMPTY_LINE.search(text, max((sign.end() for sign in signs.finditer(text)), default=0))
    return gap.start() if gap else 0


def _read_tokens(read: Movetext, tokens: Iterator[re.Match[str]]) -> None:
    sans, noted, ended = read.sans, read, False
    for match in tokens:
        token = match[1]
        if token and token[0] in "{;%(":
            _read_aside(noted, match, tokens)
        elif token == "1.":
            if len(sans) > 1:
                raise Stop(token, "the move numbers start again")
        elif (word := meaning(token)) is None:
            if not ended:
                raise Stop(token, "this is not a move in English notation")
            noted = Movetext()  # Brackets and signs in prose after the game are not notes on it.
        else:
            if word.san:
                if ended:
                    raise Stop(token, "the move comes after the result")
                if len(sans) == MAX_PLIES:
                    raise Stop(token, f"the game is past the limit of {MAX_PLIES:,} plies")
                sans.append(word.san)
                read.tokens.append(token)
            if word.nags:
                note = noted.latest_annotation()
                note.nags = tuple(dict.fromkeys(note.nags + word.nags))
            if word.result:
                ended = True
                if read.result == "*":
                    read.result = word.result


def end_of_variation(tokens: Iterator[re.Match[str]]) -> int | None:
    """Pass over a variation that has been opened, and say where its closing bracket is."""
    depth = 1
    for match in tokens:
        depth += (match[1] == "(") - (match[1] == ")")
        if not depth:
            return match.start(1)
    return None


def _read_aside(read: Movetext, first: re.Match[str], tokens: Iterator[re.Match[str]]) -> None:
    """Attach the comment or variation that starts with this token to the last move."""
    token = first[1]
    so_far = read.annotations.get(len(read.sans))
    if so_far and (len(so_far.variations) > MAX_VARIATIONS or len(so_far.comment) > MAX_COMMENT):
        raise Stop(token[0], "the notes on one move are past the limit")
    if token == "(":
        if (closing := end_of_variation(tokens)) is None:
            raise Stop(token, "the variation is never closed")
        read.latest_annotation().variations += (first.string[first.end() : closing].strip(),)
        return
    if token[0] == "{" and token[-1] != "}":
        raise Stop("{", "the comment is never closed")
    if token[0] == "%":
        return
    note, text = read.latest_annotation(), token[1:-1] if token[0] == "{" else token[1:]
    if clock := _CLOCK.search(text):
        note.clock = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
        text = text[: clock.start()] + text[clock.end() :]
    if words := " ".join(text.split()):
        note.comment = f"{note.comment} {words}" if note.comment else words
