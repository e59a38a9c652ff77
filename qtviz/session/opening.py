"""Telling apart the files that qtviz opens, and getting runs and cases out of them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qtviz.chess.pgn.paths import is_pgn
from qtviz.files.store.contents import Contents, PgnText
from qtviz.files.store.reader import Reader
from qtviz.files.store.schema import is_document
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.report import AUTOMATIC, ReadReport
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import FileError
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.session.cases import WITH_TABLES, final_base

if TYPE_CHECKING:
    from qtviz.files.tables.reader import Imported


class FilesByKind(NamedTuple):
    documents: list[Path]
    pgns: list[Path]
    tables: list[Path]
    """Files and folders that together form one case base."""


def sort_paths(paths: Sequence[Path]) -> FilesByKind:
    found = FilesByKind([], [], [])
    for path in paths:
        others = found.pgns if is_pgn(path) else found.tables
        (found.documents if is_document(path) else others).append(path)
    return found


def base_name(paths: Sequence[Path]) -> str:
    """What to call the case base that these files form."""
    first = paths[0].resolve().name
    return first if len(paths) == 1 else f"{first} and {len(paths) - 1} more"


def describe_tables(base: CaseBase) -> str:
    shape = f"{counted(len(base.states), 'state')} × {counted(len(base.actions), 'action')}"
    return f"{counted(len(base), 'table')} of {shape}"


def last_run(contents: Contents, games: Collection[str], path: Path) -> Run[Any]:
    """The newest run of one of these games in the file at `path`."""
    runs = [run for run in contents.runs.values() if run.game in games]
    if not runs:
        raise FileError(f"{path} holds no {' or '.join(games)} run.")
    return runs[-1]


def read_case_base(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    features: Path | None = None,
    progress: Progress = silent,
) -> Imported:
    """The tables in these files, or the final cases of each document's newest run, as one base."""
    from qtviz.files.tables.reader import Imported, read_tables
    from qtviz.qcases.merge import merge_bases

    documents, pgns, tables = sort_paths(paths)
    if pgns:
        raise FileError(f"{pgns[0]} holds chess games, not Q-tables.")
    if not documents:
        return read_tables(tables, options or AUTOMATIC, features, progress)
    if tables or features:
        raise FileError(
            f"{documents[0]} has cases and features of its own, so it can only be read together "
            "with other .qtviz files."
        )
    return Imported(reduce(merge_bases, map(_stored_base, documents)), ())


def read_chess_cases(path: Path, progress: Progress = silent) -> Run[Any]:
    """A run whose final cases a match can start from: a saved one, or one learned from a PGN."""
    if sort_paths([path]).pgns:
        from qtviz.chess.pgn.collection import open_pgn
        from qtviz.chess.pgn.database import learn_from

        return learn_from(open_pgn(path), progress)
    return last_run(Reader(path).read(), ["chess"], path)


def read_pgn(path: Path, progress: Progress = silent) -> PgnText:
    from qtviz.chess.pgn.collection import open_pgn

    games = open_pgn(path, progress)
    return PgnText(games.name, games.text)


def read_contents(
    paths: Sequence[Path], options: ReadOptions | None = None, features: Path | None = None
) -> tuple[Contents, Sequence[ReadReport]]:
    """Any mixture of files as the contents of one document, and how any tables were read."""
    documents, pgns, tables = sort_paths(paths)
    contents = reduce(Contents.joined, [Reader(path).read() for path in documents] or [Contents()])
    for path in pgns:
        contents = contents.with_pgn(read_pgn(path))
    if not tables:
        return contents, ()
    imported = read_case_base(tables, options, features)
    return contents.with_run(tables_run(imported.base, base_name(tables))), imported.reports


def _stored_base(path: Path) -> CaseBase:
    contents = Reader(path).read()
    run = last_run(contents, WITH_TABLES, path)
    return final_base(contents, run)
