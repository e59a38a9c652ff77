"""The open document: its contents, and the files that they are saved to."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Any, Self

from qtviz.files.store.contents import Contents
from qtviz.files.store.encoding import fingerprint, table_blob
from qtviz.files.store.open_file import stamp_of
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import Writer, locked, write_file
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.runs.table import ChunkedTable, forget_paged_chunks
from qtviz.session import recovery

Edit = Callable[[Contents], Contents]


class SaveConflict(FileError):
    """Saving would erase what another program has put in the file."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"Another program has changed {path} since it was opened. "
            "Use Save As to keep both versions."
        )


class Document:
    """Contents in memory. Any thread may read `contents` and make changes."""

    def __init__(self, contents: Contents | None = None) -> None:
        self.contents = contents or Contents()
        self._changing = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def update(self, edit: Edit) -> None:
        with self._changing:
            self.contents = edit(self.contents)

    def add(self, run: Run[Any]) -> None:
        self.update(lambda contents: contents.with_run(run))

    def update_run(self, run: Run[Any]) -> None:
        """Replace a run's earlier snapshot, unless the run has been removed meanwhile."""
        self.update(
            lambda contents: contents.with_run(run) if run.id in contents.runs else contents
        )

    def commit(self) -> None:
        """Make the contents survive a crash, if this kind of document can."""

    def stored_bytes(self) -> int:
        """The size of the contents, in memory or in their file."""
        tables = (
            table for run in self.contents.runs.values() for table in run.record.tables.values()
        )
        return sum(len(table) * table.dtype.itemsize for table in tables)

    def close(self) -> None:
        """Close the file, if there is one."""


class FileDocument(Document):
    """Writes straight to its file, as commands and recorders do. Others may read along."""

    def __init__(self, path: Path, *, new: Contents | None = None) -> None:
        """`new` is what a new file starts with; without it, the file must exist."""
        self._writer = Writer(path, new=new)
        super().__init__(self._writer.contents)

    def commit(self) -> None:
        self._writer.commit(self.contents)

    def stored_bytes(self) -> int:
        return self._writer.size

    def close(self) -> None:
        if self._writer.closed:
            return
        try:
            self.commit()
        finally:
            self._writer.close(compact=self._writer.contents is self.contents)


class WindowDocument(Document):
    """The window's document. The user's file changes only on `save`; until then, every commit
    goes to a recovery file, which is left behind by a crash and removed by `close`.

    It reads the user's file through a private copy, so nothing that happens there can harm it.
    """

    def __init__(self, contents: Contents | None = None) -> None:
        super().__init__(contents)
        self.path: Path | None = None
        self._saved: Contents | None = self.contents
        self._in_file = self.contents
        """What the file at `path` holds, as far as this document has read it."""
        self._source: Reader | None = None
        self._stamp: object = None
        self._recovery: Writer | None = None
        self._writing = threading.RLock()

    @classmethod
    def open(cls, path: Path, progress: Progress = silent, *, as_copy: bool = False) -> Self:
        """A copy, such as a demo, forgets its path so that Save asks for one."""
        stamp, source = stamp_of(path), Reader(path, detached=True)
        document = cls(source.read(progress))
        if not as_copy:
            document.path, document._stamp, document._source = path, stamp, source
        return document

    @classmethod
    def recover(cls, path: Path) -> Self:
        """Take over a file in the recovery folder."""
        writer = Writer(path)
        document = cls(writer.contents)
        document._recovery = writer
        if recovery.is_unsaved(path):
            document._saved = None
        return document

    @property
    def modified(self) -> bool:
        now, saved = self.contents, self._saved
        return saved is None or (
            (now.runs, now.pgns, now.notes) != (saved.runs, saved.pgns, saved.notes)
        )

    @contextmanager
    def keeping_unmodified(self) -> Iterator[None]:
        """Opening files into an untitled, unmodified document does not count as modifying it."""
        clean = self.path is None and not self.modified
        yield
        if clean:
            self._saved = self.contents

    def commit(self) -> None:
        with self._writing:
            if self.modified:
                self._recovery = self._recovery or self._new_recovery_file()
                self._recovery.commit(self.contents)
            self._mark_recovery_file()

    def stored_bytes(self) -> int:
        return self._recovery.size if self._recovery else 0

    def save(self, path: Path, progress: Progress = silent, *, overwrite: bool = False) -> None:
        """Write the contents as they are now. A failure leaves any old file as it was.

        Another program's changes to the document's own file are erased only with `overwrite`.
        """
        with self._writing, locked(path):
            contents, stamp = self.contents, stamp_of(path)
            own = self.path is not None and path.resolve() == self.path.resolve()
            if own and stamp and not overwrite and not _file_holds(path, self._in_file):
                raise SaveConflict(path)

            def check_again() -> None:
                if stamp_of(path) not in (stamp, None):
                    raise SaveConflict(path)

            write_file(path, contents, progress, check_again)
            self.path, self._stamp, self._source = path, stamp_of(path), None
            self._saved = self._in_file = contents
            with suppress(FileError):  # the save has succeeded all the same
                self._mark_recovery_file()

    def follow(self) -> bool:
        """Load the runs that another program has begun or continued in the file, if any.

        Any other change leaves the document as it is, and `save` then reports a conflict.
        """
        with self._writing:
            if self.path is None or (stamp := stamp_of(self.path)) == self._stamp:
                return False
            self._stamp, before = stamp, self._in_file
            try:
                self._source = self._source or Reader(self.path, detached=True)
                after = self._source.read()
            except FileError:  # it is gone, or something is being copied over it
                self._source = None
                return False
            if not all(_continues(after.runs.get(id_), run) for id_, run in before.runs.items()):
                return False
            grown = [run for id_, run in after.runs.items() if _differs(run, before.runs.get(id_))]
            loaded: list[Run[Any]] = []

            def load_unedited(now: Contents) -> Contents:
                loaded.extend(r for r in grown if now.runs.get(r.id) is before.runs.get(r.id))
                return reduce(Contents.with_run, loaded, now)

            self.update(load_unedited)
            self._in_file = reduce(Contents.with_run, loaded, before)
            self._saved = self._saved and reduce(Contents.with_run, loaded, self._saved)
            return bool(loaded)

    def close(self) -> None:
        """Discard whatever is unsaved. A run that someone still holds stays readable."""
        with self._writing:
            forget_paged_chunks()
            if self._recovery:
                self._recovery.close(compact=False)
                recovery.discard(self._recovery.path)
            self._source = self._recovery = None
            self._saved = self.contents

    def _new_recovery_file(self) -> Writer:
        path = recovery.new_path(self.path)
        try:
            return Writer(path, new=Contents())
        except FileError:
            recovery.discard(path)
            raise

    def _mark_recovery_file(self) -> None:
        if self._recovery:
            recovery.mark(self._recovery.path, unsaved=self.modified)


def document_for(run: Run[Any], path: Path | None) -> Document:
    """A new document that writes to `path`, or stays in memory.

    The file holds the run from the start, so it can be resumed however early its writer stops.
    """
    contents = Contents().with_run(run)
    return FileDocument(path, new=contents) if path else Document(contents)


def _file_holds(path: Path, contents: Contents) -> bool:
    """Compares the data: a copy may keep a file's size and time, and `touch` changes its time."""
    try:
        with closing(Reader(path)) as reader:
            return fingerprint(reader.read()) == fingerprint(contents)
    except FileError:
        return False


def _differs(run: Run[Any], earlier: Run[Any] | None) -> bool:
    return earlier is None or (
        fingerprint(Contents().with_run(run)) != fingerprint(Contents().with_run(earlier))
    )


def _continues(run: Run[Any] | None, earlier: Run[Any]) -> bool:
    """Whether a run holds all the play of an earlier snapshot of it."""
    return run is not None and all(
        name in run.record.tables and _starts_with(run.record[name], table)
        for name, table in earlier.record.tables.items()
        if name != "inputs"  # a branch may drop those of its parent that are still to come
    )


def _starts_with(table: ChunkedTable, start: ChunkedTable) -> bool:
    if table.length < start.length:
        return False
    full = start.length // start.capacity
    rest = (full * start.capacity, start.length)
    return table.read(*rest).tobytes() == start.read(*rest).tobytes() and all(
        table_blob(table, position).key == table_blob(start, position).key
        for position in range(full)
    )
