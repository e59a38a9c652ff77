"""The open document: its contents, its edits, and where they are kept safe."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.schema import explained
from qtviz.files.store.writer import Writer, locked, write_file
from qtviz.runs.errors import FileError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.runs.table import forget_paged_chunks
from qtviz.session import recovery

Edit = Callable[[Contents], Contents]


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

    def renew(self, run: Run[Any]) -> None:
        """Replace a run's earlier snapshot, unless the run has been removed meanwhile."""
        self.update(
            lambda contents: contents.with_run(run) if run.id in contents.runs else contents
        )

    def commit(self) -> None:
        """Make the contents survive a crash, if this kind of document can."""

    def stored_bytes(self) -> int:
        """The room that the contents take wherever they are kept."""
        tables = (
            table for run in self.contents.runs.values() for table in run.record.tables.values()
        )
        return sum(len(table) * table.dtype.itemsize for table in tables)

    def close(self) -> None:
        """Let go of any file."""


class FileDocument(Document):
    """Writes straight to its file, as commands and recorders do. Others may read along."""

    def __init__(self, path: Path, *, new: Contents | None = None) -> None:
        """`new` is what a new file starts with; without it, the file must exist."""
        self._writer = Writer(path, new=new)
        super().__init__(self._writer.contents)

    def commit(self) -> None:
        self._writer.commit(self.contents)

    def stored_bytes(self) -> int:
        return self._writer.path.stat().st_size

    def close(self) -> None:
        try:
            self.commit()
        finally:
            self._writer.close()


class Draft(Document):
    """The window's document. The user's file changes only on `save`; until then, every commit
    goes to a recovery file, which is left behind by a crash and removed by `close`.
    """

    def __init__(self, contents: Contents | None = None) -> None:
        super().__init__(contents)
        self.path: Path | None = None
        self._saved: Contents | None = self.contents
        self._opened = self.contents
        self._source: Reader | None = None
        self._stamp: tuple[int, int] | None = None
        self._recovery: Writer | None = None
        self._writing = threading.RLock()

    @classmethod
    def open(cls, path: Path, *, as_copy: bool = False) -> Self:
        """A copy, such as a demo, forgets its path so that Save asks for one."""
        source = Reader(path)
        stamp = _stamp(path)
        draft = cls(source.read())
        draft._source = source
        if not as_copy:
            draft.path, draft._stamp = path, stamp
        return draft

    @classmethod
    def recover(cls, path: Path) -> Self:
        """Take over a file in the recovery folder."""
        writer = Writer(path, private=True)
        draft = cls(writer.contents)
        draft._recovery = writer
        if recovery.is_unsaved(path):
            draft._saved = None
        return draft

    @property
    def modified(self) -> bool:
        now, saved = self.contents, self._saved
        return saved is None or (
            (now.runs, now.pgns, now.notes) != (saved.runs, saved.pgns, saved.notes)
        )

    @contextmanager
    def only_looking(self) -> Iterator[None]:
        """Files that are merely opened, into a document with no file of its own, are not work."""
        clean = self.path is None and not self.modified
        yield
        if clean:
            self._saved = self.contents

    def commit(self) -> None:
        with self._writing:
            if self.modified or self._recovery:
                recovery.mark(self._working_copy().path, unsaved=self.modified)

    def stored_bytes(self) -> int:
        return self._recovery.path.stat().st_size if self._recovery else 0

    def save(self, path: Path, progress: Progress = silent) -> None:
        """Write the contents as they are now. A failure leaves any old file as it was."""
        with self._writing, locked(path):
            same = self.path is not None and path.exists() and path.resolve() == self.path.resolve()
            if same and _stamp(path) != self._stamp:
                raise FileError(
                    f"Another program has changed {path} since it was opened. "
                    "Use Save As to keep both versions."
                )
            contents = self.contents
            source = self._source
            if os.name == "nt" and source and path.resolve() == source.path.resolve():
                self._working_copy()  # Windows cannot replace a file that is open
                source.close()
                self._source = None
            write_file(path, contents, progress)
            self.path, self._stamp, self._saved = path, _stamp(path), contents
            if self._recovery:
                recovery.mark(self._recovery.path, unsaved=self.modified)

    def follow(self) -> bool:
        """Take in what another program has added to the opened file. True if there was any."""
        with self._writing:
            source = self._source
            if source is None or self.path != source.path or source.replaced or not source.changed:
                return False
            stamp, before, after = _stamp(source.path), self._opened, source.read()

            def caught_up(contents: Contents) -> Contents:
                untouched = {
                    id_: run
                    for id_, run in after.runs.items()
                    if contents.runs.get(id_) is before.runs.get(id_)
                }
                return replace(contents, runs={**contents.runs, **untouched})

            self.update(caught_up)
            self._opened, self._saved = after, self._saved and caught_up(self._saved)
            if all(self.contents.runs.get(id_) is run for id_, run in after.runs.items()):
                self._stamp = stamp
            return True

    def close(self) -> None:
        """Discard whatever is unsaved. A run that someone still holds stays readable."""
        with self._writing:
            forget_paged_chunks()
            if self._recovery:
                self._recovery.close()
                recovery.discard(self._recovery.path)
            self._source = self._recovery = None
            self._saved = self.contents

    def _working_copy(self) -> Writer:
        """The recovery file, brought up to date."""
        if self._recovery is None:
            path = recovery.new_path(self.path)
            try:
                self._recovery = Writer(path, new=Contents(), private=True)
            except FileError:
                recovery.discard(path)
                raise
            # Undo may bring back a run that was removed before this first commit.
            self._recovery.commit(self._opened)
        self._recovery.commit(self.contents)
        return self._recovery


def document_for(run: Run[Any], path: Path | None) -> Document:
    """A new document that writes to `path`, or stays in memory.

    The file holds the run from the start, so it can be resumed however early its writer stops.
    """
    contents = Contents().with_run(run)
    return FileDocument(path, new=contents) if path else Document(contents)


def _stamp(path: Path) -> tuple[int, int]:
    with explained("open", path):
        status = path.stat()
    return status.st_mtime_ns, status.st_size
