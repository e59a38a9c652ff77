"""Two cases side by side, and how their similarities are computed."""

from contextlib import suppress
from dataclasses import replace
from html import escape
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF

from qtviz.gui.widgets.cell_editor import CellEditor
from qtviz.gui.widgets.controls import Choice, IconButton, row, splitter
from qtviz.gui.widgets.heatmap import NUMBER_WIDTH, Marks
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.painting import SMALL
from qtviz.gui.widgets.side_by_side import SideBySideHeatmap
from qtviz.gui.widgets.text import Explanation, coloured, hint, label, link, markup_table
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.controls import NumberBox
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.state_preview import StatePreview
from qtviz.gui.workspaces.table_modes import MODES, cells_of, legible, only_rows, title_axes
from qtviz.qcases.similarity import Comparison
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.formatting import counted, number
from qtviz.session.pair_comparison import Pair, compare_pair, pair_among
from qtviz.session.prepared_analysis import ClusteredCases

_MAX_EDITABLE_CELLS = 200
_MAX_MARKED_CELLS = 3000
_MAX_OUTLINED_STATES = 50
"""In thinner rows, an outline would hide the value."""
_Value = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
_CELL = TypeAdapter(tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt])
_CHANGES = TypeAdapter(list[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt, _Value]])


class PairPanel(CasePanel):
    def build(self) -> None:
        self.heatmap = SideBySideHeatmap("Two cases")
        self.text = Explanation("How the similarities are computed")
        self.mode = Choice("What the colours show", MODES, self.invalidate)
        self.span = NumberBox(
            "D, the largest possible difference of two values",
            1e-12,
            1e15,
            lambda span: self.explorer.change(span=span),
        )
        self.undo = IconButton("restore", "Undo the changed values", self.reset)
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        split = splitter({self.heatmap: 1250, self.text: 750}, Qt.Orientation.Vertical)
        corner = [self.undo, row(label("Span", "muted"), self.span), self.mode]
        self.set_view(split, corner=corner, figure=self.heatmap)
        self.editor = CellEditor(self.heatmap)
        self._changes: dict[tuple[int, int, int], float] = {}
        self._pair: Pair | None = None
        self._states: list[int] = []
        """The state in each row."""
        self.preview = StatePreview(self.workspace, self.heatmap, lambda row: self._states[row])
        self.heatmap.cell_clicked.connect(self._click)
        self.editor.entered.connect(self._change)
        self.text.followed.connect(
            lambda ids: self.explorer.show_pair(frozenset(map(int, ids.split(":")[1:])))
        )

    @property
    def editable(self) -> bool:
        return self._pair is not None and self._pair.tables.values.size <= 2 * _MAX_EDITABLE_CELLS

    def reset(self) -> None:
        self._changes = {}
        self._cell: tuple[int, int, int] | None = None
        """The case's id, the state and the action of the cell that was opened last."""
        self.editor.hide()
        self.invalidate()

    def view_options(self) -> dict[str, Any]:
        changes = [[*cell, value] for cell, value in self._changes.items()]
        return super().view_options() | {"cell": [*(self._cell or ())], "changes": changes}

    def set_view_option(self, name: str, value: Any) -> None:
        super().set_view_option(name, value)
        with suppress(ValidationError):
            if name == "cell":
                self._cell = _CELL.validate_python(value) if value else None
            elif name == "changes":
                changes = _CHANGES.validate_python(value)
                self._changes = {each[:3]: each[3] for each in changes if self._fits(*each[1:3])}
        self.invalidate()

    def edit(self) -> None:
        """Open the cell that was opened last, or that a bookmark names, if it is in this pair.

        Otherwise start on the selected state in the second table, the one that is being compared.
        """
        self.bring_forward()
        self.mode.choose("raw")
        self.invalidate()
        if (pair := self._pair) and self.editable:
            ids, selected = pair.base.ids[list(pair.cases)].tolist(), self.explorer.selected.state
            case, state, action = ids[1], selected or 0, 0
            cell = self._cell
            if cell and cell[0] in ids and selected in (None, cell[1]) and self._fits(*cell[1:]):
                case, state, action = cell
            self.editor.open(state, ids.index(case) * (len(pair.base.actions) + 1) + action)

    def _fits(self, state: int, action: int) -> bool:
        labels = self.explorer.labels
        return state < len(labels.states) and action < len(labels.actions)

    def show_message(self, message: str) -> None:
        super().show_message(message)
        self._pair = None
        self.text.explain("")
        self.editor.hide()

    def show_cases(self, clustering: ClusteredCases) -> None:
        prepared, state, mode = clustering.prepared, self.explorer.selected.state, self.mode.value
        self.span.display(float(f"{prepared.settings.span:.5g}"))
        self.undo.setVisible(bool(self._changes))
        if len(prepared.base) < 2:
            self.show_message("A pair needs two cases, and there is only one at this moment.")
            return
        cases, changes = pair_among(prepared, self.explorer.chosen(clustering)), self._changes
        pair = self._pair = self.fetch(
            "Comparing two cases",
            (prepared, cases, changes, mode, state),
            lambda _: compare_pair(prepared.base, cases, prepared.settings, changes, mode, state),
            "qcases",
        )
        if pair is not None and self.is_new(pair, state):
            self._show_tables(pair, state)
            self.text.explain(_explained(pair, editable=self.editable))

    def _show_tables(self, pair: Pair, state: int | None) -> None:
        base, colours, found = pair.base, theme(), pair.similarities
        ids, width = base.ids[list(pair.cases)].tolist(), len(base.actions) + 1
        changed = [
            (row, side * width + action)
            for side, id_ in enumerate(ids)
            for case, row, action in self._changes
            if case == id_
        ]
        marks = [Marks("selected", colours.retrieval, [state])] if state is not None else []
        if len(best := np.argwhere(pair.best & pair.tables.visited)) <= _MAX_MARKED_CELLS:
            rows = len(pair.disagreements) or pair.tables.visited_rows.sum()
            has_room = rows <= _MAX_OUTLINED_STATES
            shape: Shape = "outline" if has_room else "circle"
            marks.insert(0, Marks("best action", colours.text, cells=best.tolist(), shape=shape))
        if changed:
            marks.append(Marks("changed", colours.highlight, cells=changed))
        differing = pair.disagreements
        title = (
            f"The two choose differently in {len(differing):,} of the "
            f"{counted(pair.shared_states, 'state')} that both visited"
        )
        many = pair.tables.visited_rows.sum() > _MAX_OUTLINED_STATES and not self.editable
        if len(differing) and not many and not self.editable:
            marks.insert(0, Marks("they differ", colours.error, differing.tolist()))
        cells = cells_of(title, pair.tables, pair.mode, base.states, base.actions, marks)
        if many and len(differing):
            self._states = sorted({*differing.tolist(), *([] if state is None else [state])})
            cells = only_rows(replace(cells, title=f"{title}; the rest are hidden"), self._states)
        else:
            cells, self._states = legible(cells, len(base.states) if self.editable else 0)
            cells = replace(cells, title=cells.title + " shown" * (cells.title != title))
        self.heatmap.remark.set_text(
            f"Similarity: value {_percent(found.value)}, policy {_percent(found.policy)}."
            * colours.printed
        )
        title_axes(self.heatmap, base)
        if self.editable:
            metrics = QFontMetricsF(colours.font(SMALL))
            texts = (number(value, 3) for value in cells.values.flat)
            widest = max(map(metrics.horizontalAdvance, texts))
            self.heatmap.number_width = (widest + 2) / colours.scale
        else:
            self.heatmap.number_width = NUMBER_WIDTH
        self.heatmap.show_blocks(cells, [(base.names[case], colours.muted) for case in pair.cases])

    def _click(self, row: int, column: int) -> None:
        if self.editable and self.mode.value == "raw":
            self._cell = self._cell_at(row, column)
            self.editor.open(row, column)
        else:
            self.explorer.select(state=self._states[row])

    def _change(self, row: int, column: int, value: float) -> None:
        if cell := self._cell_at(row, column):
            self._cell, self._changes = cell, self._changes | {cell: value}
            self.invalidate()

    def _cell_at(self, row: int, column: int) -> tuple[int, int, int] | None:
        side, action = self.heatmap.block_of(column)
        pair = self._pair
        return (int(pair.base.ids[pair.cases[side]]), row, action) if pair else None


def _percent(share: float) -> str:
    return f"{100 * share:.2f}%".replace("-", "−")


def _cosine(found: Comparison) -> str:
    return f"{found.cosine:z.3f}".replace("-", "−")


def _explained(pair: Pair, *, editable: bool) -> str:
    found, base, muted = pair.similarities, pair.base, theme().muted

    def gap(each: Comparison) -> str:
        return ("" if each.value else "at least ") + number((1 - each.value) * each.span)

    agreeing = found.policy * pair.shared_states
    matches = f"{number(agreeing)} of the {counted(pair.shared_states, 'state')}"
    parts = [
        f"<p><b>Value: {_percent(found.value)}</b> = 1 − {gap(found)} / {number(found.span)}: the "
        "mean difference of the cells, once each row is centred, over the span.</p>",
        f"<p><b>Policy: {_percent(found.policy)}</b>: the best action is the same in {matches} "
        f"that both visited{'' if round(agreeing, 9).is_integer() else ', with ties shared'}.</p>",
        f"<p><b>Cosine: {_cosine(found)}</b>, of the centred tables.</p>",
    ]
    if editable:
        parts.append(f"<p>{hint('Click a Q-value to try another; nothing is saved.')}</p>")
    if pair.every_pair:
        rows = (
            [
                link(f"{base.names[a]} and {base.names[b]}", f"pair:{base.ids[a]}:{base.ids[b]}"),
                _percent(each.value),
                _percent(each.policy),
                _cosine(each),
            ]
            for (a, b), each in pair.every_pair.items()
        )
        parts.append(markup_table(["Pair", "value", "policy", "cosine"], rows))
    if pair.states:
        rows = (
            [
                escape(base.states[state]),
                gap(each),
                number(each.policy, 2) if shared else coloured("not in both", muted),
                _cosine(each),
            ]
            for state, each, shared in pair.states
        )
        parts.append(markup_table(["State", "mean difference", "same best", "cosine"], rows))
    return "".join(parts)
