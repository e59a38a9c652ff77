"""`qtviz search`"""

from pathlib import Path

from qtviz.chess.fen import read_positions
from qtviz.chess.search import top_moves
from qtviz.chess.settings import Evaluation
from qtviz.cli.options import AsJson
from qtviz.cli.printing import print_json, print_table, progress_bar


def search(
    path: Path, /, *, depth: int = 3, evaluation: Evaluation = "material", as_json: AsJson = False
) -> None:
    """List every move that ties for the best score.

    Args:
        path: A file with a FEN or EPD position on each line.
        depth: How many plies to search.
        evaluation: Count material alone, or also where the pieces stand after the captures.
    """
    positions = read_positions(path)
    with progress_bar("Searching") as progress:
        found = top_moves([board for _, board in positions], depth, progress, evaluation)
    lines = [
        (fen, [move.uci() for move in moves])
        for (fen, _), moves in zip(positions, found, strict=True)
    ]
    if as_json:
        print_json([{"fen": fen, "moves": moves} for fen, moves in lines])
    else:
        print_table(
            ["Position", "Best moves"], ((fen, " ".join(moves) or "none") for fen, moves in lines)
        )
