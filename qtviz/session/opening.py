"""Telling apart the files that qtviz opens, and getting runs and cases out of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qtviz.files.store.contents import Contents, PgnText
from qtviz.files.store.reader import Reader
from qtviz.files.store.schema import is_document
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.report import AUTOMATIC, ReadReport
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.game import FileFormat, Game
from qtviz.runs.progress import Progress, silent
from qtviz.runs.registry import file_formats, game_named
from qtviz.runs.run import Run
from qtviz.session.cases import final_base

if TYPE_CHECKING:
    from qtviz.files.tables.reader import Imported


STUDY_PLAN = "study.json"
"""The file that makes a folder the results of a study."""


class FilesByKind(NamedTuple):
    documents: list[Path]
    game_files: list[Path]
    """Files in a game's own format, such as PGN."""
    tables: list[Path]
    """Files and folders that together form one case base."""


def game_of_file(path: Path) -> str:
    """The game whose own format the file has, or an empty string."""
    return next((game for game, each in file_formats().items() if each.matches(path)), "")


def file_format_of(game: str, suffix: str) -> FileFormat:
    """The format in which a game's runs are written to files with this suffix."""
    found = file_formats().get(game)
    if not found or found.suffix != suffix.lower():
        raise SettingError(f"A {game} run cannot be written as a {suffix} file.")
    return found


def study_folder(path: Path) -> Path | None:
    """The folder of a study's results, if the path is one or is its plan."""
    folder = path.parent if path.name == STUDY_PLAN else path
    with suppress(OSError):  # whoever reads the path then says what is wrong with it
        if (folder / STUDY_PLAN).is_file() and (folder / "runs").is_dir():
            return folder
    return None


def sort_paths(paths: Sequence[Path]) -> FilesByKind:
    found = FilesByKind([], [], [])
    for path in paths:
        others = found.game_files if game_of_file(path) else found.tables
        (found.documents if is_document(path) else others).append(path)
    return found


def base_name(paths: Sequence[Path]) -> str:
    """What to call the case base that these files form."""
    first = paths[0].resolve().name
    return first if len(paths) == 1 else f"{first} and {len(paths) - 1} more"


def describe_tables(base: CaseBase) -> str:
    shape = f"{counted(len(base.states), 'state')} × {counted(len(base.actions), 'action')}"
    return f"{counted(len(base), 'table')} of {shape}"


def last_run(
    contents: Contents, path: Path, wanted: Callable[[Game[Any]], object], what: str
) -> Run[Any]:
    """The newest run of a wanted game in the file at `path`. `what` names it if there is none."""
    runs = [run for run in contents.runs.values() if wanted(game_named(run.game))]
    if not runs:
        raise FileError(f"{path} holds no {what}.")
    return runs[-1]


def read_case_base(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    features: Path | None = None,
    progress: Progress = silent,
) -> Imported:
    """The tables in these files, or the final cases of each document's newest run, as one base."""
    from qtviz.files.tables.reader import Imported, read_tables
    from qtviz.qcases.merge import merge_titled

    documents, game_files, tables = sort_paths(paths)
    if game_files:
        raise FileError(f"{game_files[0]} holds {game_of_file(game_files[0])} games, not Q-tables.")
    if study := next(filter(study_folder, tables), None):
        raise FileError(f"{study} holds the results of a study, not Q-tables.")
    if not documents:
        return read_tables(tables, options or AUTOMATIC, features, progress)
    if tables or features:
        raise FileError(
            f"{documents[0]} has cases and features of its own, so it can only be read together "
            "with other .qtviz files."
        )
    return Imported(merge_titled([(path.stem, _stored_base(path)) for path in documents]), ())


def read_starting_cases(path: Path, game: str, progress: Progress = silent) -> Run[Any]:
    """A run to take cases from: a document's newest, or one learned from a file of games."""
    if not is_document(path) and game_of_file(path) == game:
        return file_formats()[game].learn(path, progress)
    return last_run(Reader(path).read(), path, lambda each: each.name == game, f"{game} run")


def read_game_file(path: Path, progress: Progress = silent) -> PgnText:
    return PgnText(path.name, file_formats()[game_of_file(path)].read_text(path, progress))


def read_contents(
    paths: Sequence[Path], options: ReadOptions | None = None, features: Path | None = None
) -> tuple[Contents, Sequence[ReadReport]]:
    """Any mixture of files as the contents of one document, and how any tables were read."""
    documents, game_files, tables = sort_paths(paths)
    contents = reduce(Contents.joined, [Reader(path).read() for path in documents] or [Contents()])
    for path in game_files:
        contents = contents.with_pgn(read_game_file(path))
    if not tables:
        return contents, ()
    imported = read_case_base(tables, options, features)
    return contents.with_run(tables_run(imported.base, base_name(tables))), imported.reports


def _stored_base(path: Path) -> CaseBase:
    contents = Reader(path).read()
    run = last_run(contents, path, lambda game: game.has_qtables, "run with Q-tables")
    return final_base(contents, run)
