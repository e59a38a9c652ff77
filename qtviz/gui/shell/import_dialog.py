"""Opening Q-tables: they show at once, and a preview lets the user correct how they were read."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isnan
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QGridLayout, QLineEdit, QTabWidget, QWidget

from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.reader import Imported, raw_preview, read_tables
from qtviz.files.tables.report import files_by_notes, summaries
from qtviz.gui.model import prompts
from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.jobs import LatestJobQueue
from qtviz.gui.shell.messages import Banner
from qtviz.gui.widgets.controls import Choice, button, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.form import SettingsForm
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.text import Explanation, coloured
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.runs.errors import FileError, QtvizError, SettingError
from qtviz.runs.formatting import counted, number
from qtviz.runs.progress import Progress
from qtviz.runs.run import Run
from qtviz.runs.settings import Settings
from qtviz.session.opening import base_name, describe_tables

_MAX_COLUMNS = 60
_MAX_FILES = 200


class Request(NamedTuple):
    paths: Sequence[Path]
    options: ReadOptions
    features: Path | None = None


class _Result(NamedTuple):
    imported: Imported
    run: Run[Settings]


def _read(request: Request, progress: Progress) -> _Result:
    imported = read_tables(request.paths, request.options, request.features, progress)
    return _Result(imported, tables_run(imported.base, base_name(request.paths)))


class TableImport:
    def __init__(
        self, window: QWidget, app: AppModel, banner: Banner, paths: Sequence[Path]
    ) -> None:
        self._window, self._app, self._banner = window, app, banner
        self._request = Request(paths, ReadOptions())
        self._run_id = ""

    def start(self) -> None:
        label = f"Reading {base_name(self._request.paths)}"
        work = partial(_read, self._request)
        self._app.jobs.start(label, work, partial(self._show, self._request), self._fail)

    def _show(self, request: Request, read: _Result) -> None:
        if (earlier := self._run_id) in self._app.contents.runs:
            self._app.edit("read the tables another way", lambda now: now.without(earlier))
        self._request, self._run_id = request, read.run.id
        with self._app.document.keeping_unmodified():
            self._app.add(read.run, "cases")
        reports = read.imported.reports
        message = f"Read {describe_tables(read.imported.base)} from {read.run.name}."
        if len(reports) == 1:
            message += " " + " ".join(reports[0].notes)
        elif skipped := [report for report in reports if report.skipped]:
            message += f" {skipped[0].path.name}: {skipped[0].notes[0]}"
            message += f" Skipped {counted(len(skipped), 'file')} in all." * (len(skipped) > 1)
        elif warnings := summaries(reports, warnings_only=True):
            message += f" {warnings[0]}"
        self._banner.tell(message, {"Preview and correct…": self._preview})

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, FileError) and all(path.exists() for path in self._request.paths):
            self._banner.tell(str(error), {"Preview and correct…": self._preview}, "error")
        else:
            self._app.jobs.report(error)

    def _preview(self) -> None:
        prompts.accepted(Preview(self._window, self._app, self._request, self._show))


class Preview(CheckedDialog):
    def __init__(
        self,
        parent: QWidget,
        app: AppModel,
        request: Request,
        use: Callable[[Request, _Result], None],
    ) -> None:
        self._app, self._request, self._use = app, request, use
        self._result: _Result | None = None
        self._read_queue = LatestJobQueue(app.jobs, "Reading")
        self._raw_queue = LatestJobQueue(app.jobs, "")
        self.features = QLineEdit(str(request.features or ""), placeholderText="none")
        self.features.setAccessibleName("Table of features")
        self.features.editingFinished.connect(self._reread)
        feature_row = row(self.features, button("Choose…", self._choose_features))
        self.form = SettingsForm(request.options, extras={"Features": feature_row})
        self.form.edited.connect(self._reread)
        self.notes = Explanation("How the files were read")
        self.case = Choice("Case", (), self._show_case)
        self.table, self.raw = TableView("As read"), TableView("As written")
        self.raw.message = "Only a single text file or sheet has cells to show."
        tabs = QTabWidget(documentMode=True)
        tabs.addTab(self.table, "As read")
        tabs.addTab(self.raw, "As written")
        body = QWidget()
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.form, 0, 0, 2, 1)
        grid.addWidget(self.notes, 2, 0)
        grid.addWidget(self.case, 0, 1)
        grid.addWidget(tabs, 1, 1, 2, 1)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(2, 1)
        super().__init__(
            parent, f"Reading {base_name(request.paths)}", "Use this reading", body, self._confirm
        )
        self.resize(1060, 600)
        self.finished.connect(self._read_queue.abandon)
        self.finished.connect(self._raw_queue.abandon)
        self._reread()

    def _choose_features(self) -> None:
        for path in prompts.open_paths(
            self, "Table of features", ["Tables (*.csv *.tsv *.txt *.xlsx)"]
        ):
            self.features.setText(str(path))
            self._reread()

    def _reread(self) -> None:
        try:
            features = Path(text) if (text := self.features.text().strip()) else None
            request = Request(self._request.paths, self.form.settings(), features)
        except SettingError as error:
            self._show_failure(error)
            return
        if request == self._request and self._result:
            return
        self._request, self._result = request, None
        self._read_queue.abandon()
        self._read_queue.request(partial(_read, request), self._show_result, self._show_failure)
        if request.paths[0].is_file():
            peek = partial(raw_preview, request.paths[0], request.options)
            self._raw_queue.request(lambda _: peek(), self._show_raw, lambda _: self._show_raw([]))

    def _show_result(self, result: _Result) -> None:
        self._result, base = result, result.imported.base
        self.complain("")
        message = [f"<p><b>{describe_tables(base)}</b></p>"] + [
            f"<p>{coloured(', '.join(names), theme().text)}<br>{coloured(how, theme().muted)}</p>"
            for how, names in files_by_notes(result.imported.reports[:_MAX_FILES]).items()
        ]
        self.notes.explain("".join(message))
        self.case.offer(dict(enumerate(base.names[:_MAX_FILES])))
        self._show_case()

    def _show_failure(self, error: BaseException) -> None:
        self._result = None
        self.table.show_rows(0, [])
        self.notes.explain("")
        self.complain(str(error))
        if not isinstance(error, QtvizError):
            self._app.jobs.report(error)

    def _show_case(self) -> None:
        if self._result:
            base = self._result.imported.base
            self.table.show_rows(len(base.states), _columns(base, self.case.value))

    def _show_raw(self, rows: list[list[str]]) -> None:
        def cell(column: int, line: int) -> str:
            return rows[line][column] if column < len(rows[line]) else ""

        width = min(_MAX_COLUMNS, max(map(len, rows), default=0))
        self.raw.show_rows(
            len(rows), [Column(str(c + 1), partial(cell, c), 11) for c in range(width)]
        )

    def _confirm(self) -> None:
        self._reread()
        if self._result is None:
            raise FileError(self.problem.text() or "The files are still being read.")
        self._use(self._request, self._result)


def _columns(base: CaseBase, case: int) -> list[Column]:
    values = base.tables.take([case]).dense()[0]

    def cell(action: int, state: int) -> str:
        return "missing" if isnan(value := values[state, action]) else number(value, 6)

    actions = enumerate(base.actions[:_MAX_COLUMNS])
    return [
        Column("State", base.states.__getitem__, 16),
        *(Column(name, partial(cell, action), 10, numeric=True) for action, name in actions),
    ]
