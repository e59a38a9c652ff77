"""PGN as a file format. Every command imports this, so python-chess is imported only on use."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qtviz.runs.compression import COMPRESSED_SUFFIXES, member_names
from qtviz.runs.formatting import counted
from qtviz.runs.game import FileFormat, Report
from qtviz.runs.output import replacing
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run

PGN_PATTERNS = " ".join(["*.pgn", *(f"*.pgn{suffix}" for suffix in COMPRESSED_SUFFIXES), "*.zip"])
"""For a file dialog's filter."""


def is_pgn(path: Path) -> bool:
    """By its name, such as `games.pgn.gz`, or by the names in a zip archive."""
    name = path.name.lower()
    if name.endswith(COMPRESSED_SUFFIXES):
        return ".pgn" in name  # A second download is called "games.pgn (1).gz".
    if not name.endswith(".zip"):
        return name.endswith(".pgn")
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(member_names(archive, ".pgn"))
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile):
        return False  # The reader of tables says what is wrong with it.


def _read_text(path: Path, progress: Progress) -> str:
    from qtviz.chess.pgn.collection import open_pgn

    return open_pgn(path, progress).text


def _learn(path: Path, progress: Progress) -> Run[Any]:
    from qtviz.chess.pgn.collection import open_pgn
    from qtviz.chess.pgn.database import learn_from

    return learn_from(open_pgn(path), progress)


def _describe(path: Path, progress: Progress) -> tuple[Report, Sequence[str]]:
    from qtviz.chess.pgn.collection import open_pgn, summarize

    games, problems = summarize(open_pgn(path), progress)
    summary = f"{counted(len(games), 'game')}, {counted(len(problems), 'problem')}."
    data = {"games": [game._asdict() for game in games], "problems": problems}
    return Report(["White", "Black", "Result", "Plies"], games, summary, data), problems


def write_pgn(
    run: Run[Any], path: Path, progress: Progress = silent, notes: Mapping[int, str] = {}
) -> None:
    """Every game that is finished, has `notes` or is a person's. Comments give moves' sources."""
    from qtviz.chess.pgn_export import pgn_text

    games = len(run.record["games"])
    begun = run.steps > run.record.game_span(games).start + 1
    games += games in notes or (begun and "human" in run.settings_at(run.steps).sides)
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        for game in range(games):
            progress(game / games)
            file.write(f"{pgn_text(run, game, notes.get(game, ''))}\n\n")


PGN = FileFormat(".pgn", is_pgn, _read_text, _learn, write_pgn, _describe)
