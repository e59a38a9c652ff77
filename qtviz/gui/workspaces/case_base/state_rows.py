"""Each case's row for one state under the mean row, to show whether the cases agree there."""

import numpy as np
from numpy.typing import NDArray

from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.heatmap import Cells, Heatmap, Marks
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.state_preview import StatePreview
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.state_rows import StateRows, state_rows
from qtviz.qcases.wording import agreement
from qtviz.runs.formatting import counted, number
from qtviz.session.prepared_analysis import ClusteredCases

_MAX_ROWS = 200
_MAX_LEGIBLE_ROWS = 80
"""With more rows than this, the mean is drawn several rows high."""


class StateRowsPanel(CasePanel):
    def build(self) -> None:
        self.heatmap = Heatmap("Each case's row for a state", "Cases, as in the tree")
        self.set_view(self.heatmap)
        self.ids = np.empty(0, np.int64)
        """The case in each row on screen; UNKNOWN for the mean and the gap under it."""
        self._state = 0
        self.preview = StatePreview(self.workspace, self.heatmap, lambda _: self._state)
        self.heatmap.cell_clicked.connect(self._pick)

    def show_cases(self, clustering: ClusteredCases) -> None:
        explorer, base = self.explorer, clustering.base
        if (invariants := self.fetch_invariants(clustering)) is None:
            return
        chosen, order = explorer.selected.state, clustering.prepared.tree.layout.order
        state = (
            int(invariants.ranking[0]) if chosen is None or chosen >= len(base.states) else chosen
        )
        cases = order[np.isin(order, explorer.scoped(clustering))]
        visits = 1 if explorer.settings.strict else explorer.settings.min_visits
        found = self.fetch(
            "Reading the rows",
            (clustering.prepared, state, cases.tobytes(), visits),
            lambda _: (base, state, state_rows(base.tables, state, cases, visits)),
        )
        if found is None:
            return
        if not len(found[2].cases):
            self.show_message(
                f"No case has visited {found[0].states[found[1]]} enough. Select another state."
            )
        elif self.is_new(found[2], invariants, explorer.selected.cases):
            self._show_rows(*found, invariants)

    def _show_rows(
        self, base: CaseBase, state: int, rows: StateRows, invariants: Invariants
    ) -> None:
        colours, count, centred = theme(), len(rows.cases), rows.centred
        kept = _rows_to_show(rows.best)
        band = 1 if len(kept) <= _MAX_LEGIBLE_ROWS else len(kept) // 20
        above = band + band // 3 + 1
        mean = invariants.scores.means[state]
        values = np.vstack([np.tile(mean, (above, 1)), centred[kept]])
        visited = np.ones(values.shape, bool)
        visited[:band], visited[band:above] = invariants.scores.support[state] > 0, False
        if rows.visits is not None:
            visited[:band] &= invariants.scores.tried[state]
            visited[above:] = rows.visits[kept] > 0
        self._state, self.ids = state, np.append([UNKNOWN] * above, base.ids[rows.cases[kept]])
        best = np.add(np.argwhere(rows.best[kept]), [above, 0]).tolist()
        marks = [Marks("the case's best action", colours.finding, cells=best)]
        if avoided := np.flatnonzero(invariants.avoided[state]).tolist():
            cells = [(row, action) for row in range(above, len(values)) for action in avoided]
            marks.append(Marks("avoided by all", colours.theirs, cells=cells, shape="cross"))
        selected = np.flatnonzero(np.isin(self.ids, list(self.explorer.selected.cases))).tolist()
        if 0 < len(selected) < len(kept):
            marks.append(Marks("selected", colours.retrieval, selected))
        names = [""] * above + [base.names[case] for case in rows.cases[kept].tolist()]
        names[band // 2] = "Mean"
        votes = rows.best.sum(axis=0).tolist()

        def detail(row: int, action: int) -> str:
            text = f"Best in {votes[action]:,} of {counted(count, 'case')}"
            if row < above:
                return text
            return f"Q: {number(rows.values[kept[row - above], action], 8)}\n{text}"

        agreed = agreement(invariants, state, base.actions)
        verdict = f"the cases {agreed or ('agree' if invariants.invariant[state] else 'differ')}"
        if not invariants.judged[state]:
            verdict = "too few rows count as evidence"
        elif invariants.avoid_only[state]:
            verdict = f"the cases agree only to {agreed}"
        part = f"{len(kept)} of " * (len(kept) < count)
        self.heatmap.column_axis.title = "Action (cases that rank it best)"
        self.heatmap.show_cells(
            Cells(
                f"In state {base.states[state]}, {verdict}; {part}{counted(count, 'case')} shown",
                values,
                names,
                [
                    f"{action} ({n:,})" if n else action
                    for action, n in zip(base.actions, votes, strict=True)
                ],
                Scale.spanning("Q − row mean", values, signed=True),
                visited,
                marks,
                detail,
            )
        )
        self.heatmap.row_axis.marked[band // 2] = colours.text
        if visited[above:].all() and visited[0].all():  # Only the gap under the mean is blank.
            title, keys = self.heatmap.heading.title, self.heatmap.heading.keys
            self.heatmap.set_heading(title, [key for key in keys if key.text != "unvisited"])

    def _pick(self, row: int) -> None:
        if self.ids[row] != UNKNOWN:
            self.explorer.highlight(frozenset([int(self.ids[row])]))


def _rows_to_show(best: NDArray[np.bool_]) -> NDArray[np.int64]:
    """All, or evenly spaced ones and one for each best action, which hides no disagreement."""
    spaced = np.linspace(0, len(best) - 1, min(len(best), _MAX_ROWS)).round().astype(np.int64)
    return np.union1d(spaced, best.argmax(axis=0)[best.any(axis=0)][:_MAX_ROWS])
