"""Opening, saving and recovering. The open document stays until the new one has loaded."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from qtviz.chess.pgn.format import PGN_PATTERNS
from qtviz.files.store.contents import Contents, PgnText
from qtviz.files.store.reader import Reader
from qtviz.files.store.schema import SUFFIX
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel, Source
from qtviz.gui.shell.messages import Banner
from qtviz.gui.shell.pages import home_of, workspace_class
from qtviz.runs.progress import Progress
from qtviz.runs.resources import resource
from qtviz.session import recovery
from qtviz.session.document import SaveConflict, WindowDocument
from qtviz.session.opening import read_game_file, sort_paths, study_folder

_TABLES = (
    "*.npy *.npz *.csv *.tsv *.txt *.xlsx *.json *.pkl *.pickle *.p *.joblib *.dill *.pt *.pth "
    "*.mat *.h5 *.hdf5 *.hdf *.parquet *.gz *.bz2 *.xz *.zst"
)
_FILTERS = [
    f"All that qtviz opens (*{SUFFIX} {PGN_PATTERNS} {_TABLES} *.toml)",
    f"qtviz documents (*{SUFFIX})",
    f"Chess games ({PGN_PATTERNS})",
    f"Q-tables ({_TABLES})",
    "Gymnasium scenarios (*.toml)",
    "Any file (*)",
]
DEMO = resource("demo.qtviz")
DOCUMENT_KIND = {SUFFIX: "qtviz document"}
_MAX_RECENT = 6

T = TypeVar("T", bound=WindowDocument | PgnText)


def _sources(found: WindowDocument | PgnText) -> list[Source]:
    if isinstance(found, PgnText):
        return [found]
    return [*found.contents.runs.values(), *found.contents.pgns.values()]


class FileActions(QObject):
    replaced = Signal()
    """Another document is open."""
    handed_over = Signal(str, object)
    """A workspace's key, and a path that it opens itself: a scenario, or a study's results."""
    workspace_needed = Signal(str)
    """The key of the workspace in which a file that has been read is about to be shown."""

    def __init__(self, window: QWidget, app: AppModel, banner: Banner) -> None:
        super().__init__(window)
        self._window, self._app, self._banner = window, app, banner
        self.recovery_offer = Banner()
        """A banner of its own, so that no other message takes its place."""
        self.untitled = "Untitled"
        """The name of a document that has no file."""
        self._copied: Path | None = None
        self.recent: tuple[Path, ...] = ()
        """Files that were opened alone or saved, newest first."""

    @property
    def name(self) -> str:
        path = self._app.document.path
        return path.stem if path else self.untitled

    @property
    def origin(self) -> Path | None:
        """The document's file, or the shipped one that it is a copy of."""
        return self._app.document.path or self._copied

    def ask_open(self) -> None:
        self.open(prompts.open_paths(self._window, "Open", _FILTERS, many=True))

    def ask_open_folder(self) -> None:
        if folder := prompts.folder(self._window, "Open a folder of Q-tables"):
            self.open([folder])

    def ask_add(self) -> None:
        self._add(prompts.open_paths(self._window, "Add to this document", _FILTERS, many=True))

    def open(self, paths: Sequence[Path]) -> None:
        """A .qtviz file replaces the document; all else, further .qtviz files too, is added."""
        if len(paths) == 1:
            self._remember(paths[0])
        if documents := sort_paths(paths).documents:
            first, rest = documents[0], [path for path in paths if path != documents[0]]
            self._load(
                first.name, partial(WindowDocument.open, first), "Untitled", lambda: self._add(rest)
            )
        else:
            self._add(paths)

    def open_copy(self, path: Path, name: str) -> None:
        """Open a shipped file, which Save must not overwrite."""
        self._load(name, partial(WindowDocument.open, path, as_copy=True), name, copied=path)

    def open_demo(self) -> None:
        self.open_copy(DEMO, "Demo")

    def new(self) -> None:
        self.after_save_prompt(lambda: self.install(WindowDocument(), "Untitled"))

    def install(self, document: WindowDocument, untitled: str, copied: Path | None = None) -> None:
        for dialog in self._window.findChildren(QDialog):
            if dialog.isVisible() and dialog.isModal():  # it is about the old document
                dialog.reject()
        self.untitled, self._copied = untitled, copied
        self._banner.hide()
        self._app.replace_document(document)
        if sources := list(self._app.sources().values()):
            # The demo's last source is the one for the Case base.
            self._app.page_requested.emit(home_of(sources[0 if copied == DEMO else -1]))
        self.replaced.emit()

    def save(self, then: Callable[[], object] | None = None, *, ask: bool = False) -> None:
        path = self._app.document.path
        if ask or path is None:
            path = prompts.save_path(self._window, "Save as", self.name, DOCUMENT_KIND)
        if path is not None:
            self._save_to(path, then)

    def _save_to(
        self, path: Path, then: Callable[[], object] | None, *, overwrite: bool = False
    ) -> None:
        document = self._app.document

        def saved(_: None) -> None:
            self._banner.hide_error()
            self._remember(path)
            self._app.status_message.emit(f"Saved {path}")
            if then:
                then()

        def failed(error: BaseException) -> None:
            self._app.jobs.report(error)
            if isinstance(error, SaveConflict) and document is self._app.document:
                answers = {
                    "Save as…": lambda: self.save(then, ask=True),
                    "Overwrite their changes": lambda: self._save_to(path, then, overwrite=True),
                }
                self._banner.tell(str(error), answers, "error")

        work = partial(document.save, path, overwrite=overwrite)
        self._app.jobs.start(f"Saving {path.name}", work, saved, failed)

    def after_save_prompt(
        self, proceed: Callable[[], object], after_saving: Callable[[], object] | None = None
    ) -> None:
        """Proceed once unsaved work is saved, or the user has chosen to discard it."""
        if not self._app.document.modified:
            proceed()
            return
        for player in self._app.players:
            player.pause()
        question = f"“{self.name}” has work that is not saved."
        answer = prompts.choice(self._window, "Unsaved work", question, "&Save", "&Discard")
        if answer == "&Save":
            self.save(after_saving or proceed)
        elif answer == "&Discard":
            proceed()

    def offer_recovery(self) -> None:
        """Offer work that a crash left behind. Ignored, it is offered again next time."""

        def offer(paths: list[Path]) -> None:
            if not paths:
                return
            path = paths[0]
            when = datetime.fromtimestamp(path.parent.stat().st_mtime)

            def discard() -> None:
                self.recovery_offer.hide()
                self._app.jobs.start(
                    "", lambda _: recovery.discard(path), lambda _: offer(paths[1:])
                )

            def recover() -> None:
                self.after_save_prompt(
                    lambda: self._app.jobs.start("", lambda _: WindowDocument.recover(path), opened)
                )

            def opened(document: WindowDocument) -> None:
                self.recovery_offer.hide()
                self.install(document, path.stem)
                offer(paths[1:])

            message = f"qtviz ended on {when:%d %B at %H:%M} with unsaved work in {path.stem}."
            self.recovery_offer.tell(message, {"Recover it": recover, "Discard it": discard})

        self._app.jobs.start("", lambda _: recovery.abandoned(), offer)

    def _remember(self, path: Path) -> None:
        """Put a path first among the recent files, or drop it if it no longer exists."""
        others = [each for each in self.recent if each != path.absolute()]
        self.recent = (*[path.absolute()] * os.path.lexists(path), *others)[:_MAX_RECENT]
        self._app.edited.emit()

    def _load(
        self,
        name: str,
        load: Callable[[Progress], WindowDocument],
        untitled: str,
        then: Callable[[], object] = lambda: None,
        copied: Path | None = None,
    ) -> None:
        def install(document: WindowDocument) -> None:
            self.install(document, untitled, copied)
            then()

        def loaded(document: WindowDocument) -> None:
            """Saving may write the very file that was read, so it is then read again."""
            self.after_save_prompt(lambda: install(document), start)

        def start() -> None:
            self._read(name, load, loaded)

        start()

    def _read(self, name: str, read: Callable[[Progress], T], show: Callable[[T], object]) -> None:
        """Its workspace is imported, built and shown in three steps, so that none is a stall."""
        start = partial(self._app.jobs.start, f"Opening {name}")

        def work(progress: Progress) -> tuple[T, list[str]]:
            found = read(progress)
            keys = [home_of(source) for source in _sources(found)[-1:]]
            for key in keys:
                workspace_class(key)
            return found, keys

        def build(result: tuple[T, list[str]]) -> None:
            for key in result[1]:
                self.workspace_needed.emit(key)
            start(lambda _: result[0], show)

        start(work, build)

    def _add(self, paths: Sequence[Path]) -> None:
        others = []
        for path in paths:
            if folder := study_folder(path):
                self.handed_over.emit("experiments", folder)
            elif path.suffix.lower() == ".toml":
                self.handed_over.emit("gym", path)
            else:
                others.append(path)
        documents, pgns, tables = sort_paths(others)
        if paths:
            self._banner.hide_error()
        for path in documents:
            self._add_document(path)
        for path in pgns:
            self._add_pgn(path)
        if tables:
            from qtviz.gui.shell.import_dialog import TableImport

            TableImport(self._window, self._app, self._banner, tables).start()

    def _add_pgn(self, path: Path) -> None:
        def add(pgn: PgnText) -> None:
            with self._app.document.keeping_unmodified():
                self._app.add(pgn, home_of(pgn))

        self._read(path.name, lambda progress: read_game_file(path, progress), add)

    def _add_document(self, path: Path) -> None:
        def add(other: Contents) -> None:
            before = self._app.sources()
            self._app.edit(f"add {path.name}", lambda now: now.joined(other))
            for source in [s for s in self._app.sources().values() if s.id not in before][-1:]:
                self._app.show(source.id, home_of(source))

        def read(progress: Progress) -> Contents:
            return Reader(path, detached=True).read(progress)

        self._app.jobs.start(f"Opening {path.name}", read, add)
