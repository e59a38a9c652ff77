"""One game of a PGN file, read as far as it can be trusted."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import chess
import chess.pgn

from qtviz.files.pgn.syntax import TOKEN
from qtviz.files.pgn.words import RESULTS, meaning
from qtviz.files.positions import playable_board

MAX_PLIES = 20_000
"""Above the longest game that the rules allow."""
MAX_VARIATIONS = 1000
MAX_COMMENT = 100_000
"""On one move, past which no more is added."""

_STANDARD = {"", "?", "fromposition", *(name.lower() for name in chess.Board.aliases)}
_CLOCK = re.compile(r"\[%clk\s+(?:(\d{1,4}):)?(\d{1,4}):(\d{1,2}(?:\.\d*)?)\s*\]")


@dataclass
class Annotation:
    """What the file says about a move."""

    comment: str = ""
    nags: tuple[int, ...] = ()
    clock: float | None = None
    """The seconds that the mover had left."""
    variations: tuple[str, ...] = ()
    """Alternatives to the move as written, without their outer brackets."""


@dataclass
class ImportedGame:
    """A game's main line. With a `problem`, `moves` holds those before it."""

    number: int
    """Its place in the file, from 1."""
    tags: Mapping[str, str]
    start: chess.Board = field(default_factory=chess.Board)
    """Copy it before playing on it. `start.chess960` tells Chess960."""
    moves: list[chess.Move] = field(default_factory=list)
    """Each is legal or a null move."""
    annotations: dict[int, Annotation] = field(default_factory=dict)
    """By the number of plies played: 0 is before the game, and n follows `moves[n - 1]`."""
    result: str = "*"
    problem: str | None = None
    skipped: bool = False
    """Whether it is of a variant that is not read."""


class _Problem(Exception):
    """Why the rest of a game cannot be trusted."""


def read_game(number: int, tags: Mapping[str, str], movetext: str) -> ImportedGame:
    """Never raises for a bad game: see `ImportedGame.problem`."""
    game = ImportedGame(number, tags, result=RESULTS.get(tags.get("Result", "").strip(), "*"))
    try:
        _set_up(game)
        _play(game, _without_odd_result(movetext, tags.get("Result", "").strip()))
    except _Problem as problem:
        players = f"{tags.get('White', '?'):.60} – {tags.get('Black', '?'):.60}"
        game.problem = f"Game {number} ({players}) {problem}."
    return game


def _without_odd_result(movetext: str, result: str) -> str:
    """A double forfeit ends in `0-0`, which is no castling."""
    if result in RESULTS or movetext.rsplit(maxsplit=1)[-1:] != [result]:
        return movetext
    return movetext.rstrip().removesuffix(result)


def _set_up(game: ImportedGame) -> None:
    variant = game.tags.get("Variant", "").strip()
    headers = chess.pgn.Headers({"Variant": variant})
    if not (variant.lower() in _STANDARD or headers.is_chess960() or headers.is_wild()):
        game.skipped = True
        raise _Problem(f"is skipped: it is {variant:.40}, and only chess and Chess960 are read")
    fen = game.tags.get("FEN", "").strip()
    try:
        if fen or headers.is_chess960():
            game.start = playable_board(fen or chess.STARTING_FEN, headers.is_chess960())
    except ValueError as error:
        raise _Problem(f"has a FEN tag that cannot be used: {error!s:.200}") from None


def _play(game: ImportedGame, movetext: str) -> None:
    board, moves, ended = game.start.copy(), game.moves, False
    tokens = TOKEN.finditer(movetext)
    for match in tokens:
        token = match[1]
        if token[:1] in "{;%(" and token:
            _read_aside(game, board, match, tokens)
        elif token == "1.":
            if len(moves) > 1:
                raise _stop(board, token, "the move numbers start again")
        elif (word := meaning(token)) is None:
            if not ended:
                raise _stop(board, token, "this is not a move in English notation")
        else:
            if word.san:
                if ended:
                    raise _stop(board, token, "the move comes after the result")
                moves.append(_push(board, word.san, token))
                if len(moves) == MAX_PLIES:
                    raise _Problem(f"stops at the limit of {MAX_PLIES:,} plies")
            if word.nags:
                note = _annotation(game)
                note.nags = tuple(dict.fromkeys(note.nags + word.nags))
            if word.result:
                ended = True
                if game.result == "*":
                    game.result = word.result


def _push(board: chess.Board, san: str, token: str) -> chess.Move:
    try:
        move = board.parse_san(san)
    except chess.AmbiguousMoveError:
        raise _stop(board, token, "the move is ambiguous") from None
    except ValueError:
        raise _stop(board, token, "the move is illegal") from None
    if san == "--" and board.is_check():
        raise _stop(board, token, "a side in check cannot pass")
    board.push(move)
    return move


def _stop(board: chess.Board, token: str, cause: str) -> _Problem:
    dots = "." if board.turn == chess.WHITE else "..."
    return _Problem(f"stops at {board.fullmove_number}{dots}{token:.30}: {cause}")


def _annotation(game: ImportedGame) -> Annotation:
    return game.annotations.setdefault(len(game.moves), Annotation())


def _read_aside(
    game: ImportedGame, board: chess.Board, first: re.Match[str], tokens: Iterator[re.Match[str]]
) -> None:
    """Attach the comment or variation that starts with this token to the last move."""
    token = first[1]
    so_far = game.annotations.get(len(game.moves))
    if so_far and (len(so_far.variations) > MAX_VARIATIONS or len(so_far.comment) > MAX_COMMENT):
        raise _stop(board, token[0], "the notes on one move are past the limit")
    if token == "(":
        depth = 1
        for match in tokens:
            depth += (match[1] == "(") - (match[1] == ")")
            if not depth:
                text = first.string[first.end() : match.start(1)]
                _annotation(game).variations += (" ".join(text.split()),)
                return
        raise _stop(board, token, "the variation is never closed")
    if token[0] == "{" and token[-1] != "}":
        raise _stop(board, "{", "the comment is never closed")
    if token[0] == "%":
        return
    note, text = _annotation(game), token[1:-1] if token[0] == "{" else token[1:]
    if clock := _CLOCK.search(text):
        note.clock = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
        text = text[: clock.start()] + text[clock.end() :]
    if words := " ".join(text.split()):
        note.comment = f"{note.comment} {words}" if note.comment else words
