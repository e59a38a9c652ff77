"""Chess positions from FEN and EPD files."""

import re
from pathlib import Path

import chess

from qtviz.chess.validity import status_problem
from qtviz.runs.errors import FileError
from qtviz.runs.text_files import read_text

_DASHES = str.maketrans("–—−", "---")
"""As word processors change the mark for no castling or no en passant."""

_FEN = re.compile(
    r"""["']?(?:fen\s+)?(?P<fen>
        [^\s;,"']+ \s+ [wb]
        (?:\s+ (?:-|[KQA-H]{1,4})(?![^\s;,"'])
            (?:\s+ (?:-|[a-h][1-8]) (?:\s+ \d+ (?:\s+ \d+)?)? )?
        )?
    ) (?P<rest>[\s;,"'].*)?""",
    re.VERBOSE | re.IGNORECASE,
)


def playable_board(fen: str, chess960: bool = False) -> chess.Board:
    """The position, less any castling or en passant right that its pieces rule out.

    Raises `ValueError` with the cause if no game could go on from it.
    """
    board = chess.Board(fen, chess960=chess960)
    board.chess960 = chess960 or board.has_chess960_castling_rights()
    status = board.status()
    if fault := status_problem(status & ~chess.STATUS_INVALID_EP_SQUARE):
        raise ValueError(fault)
    if max(map(int.bit_count, board.occupied_co)) > 16:
        raise ValueError("a side has more than 16 pieces")
    board.castling_rights = board.clean_castling_rights()
    if status & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None
    return board


def bare_fen(text: str) -> str:
    """A FEN without the quotes around it, or the semicolon and EPD operations after it."""
    try:
        return _fen_in(text)
    except ValueError:
        return text


def read_positions(path: Path | str) -> list[tuple[str, chess.Board]]:
    """Each line's FEN as written, without EPD operations, and its position."""
    positions = []
    for number, text in enumerate(read_text(Path(path)).split("\n"), 1):
        line = text.strip().lstrip("\ufeff")
        if not line or line.startswith(("#", ";", "%", "//")):
            continue
        try:
            positions.append((fen := _fen_in(line), playable_board(fen)))
        except ValueError as error:
            raise FileError(f"{path}, line {number}, is not a position: {error!s:.200}.") from None
    if not positions:
        raise FileError(f"{path} holds no positions. Write one FEN or EPD record on each line.")
    return positions


def _fen_in(line: str) -> str:
    match = _FEN.fullmatch(line.translate(_DASHES))
    if match is None:
        raise ValueError(f"{line[:80]!r} does not start with the pieces and the side to move")
    fields = match["fen"].split()
    if len(fields) < 4 and (rest := (match["rest"] or "").strip())[:1].isalnum():
        raise ValueError(f"{rest.split()[0]!r} is no castling right or en passant square")
    return " ".join(fields)
