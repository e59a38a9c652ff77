"""The states' mean rows, ranked by how far the cases agree, with the evidence for each."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QScrollBar

from qtviz.gui.widgets.annotated_heatmap import AnnotatedHeatmap, TextColumn
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice, IconButton, row
from qtviz.gui.widgets.heatmap import Cells, Marks
from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.controls import NumberBox
from qtviz.gui.workspaces.case_base.explorer import ALL, SELECTED
from qtviz.gui.workspaces.case_base.hovering import Hovering
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.verdicts import describe_verdict
from qtviz.qcases.invariants import FORMS, THIN_SUPPORT, Invariants
from qtviz.qcases.tree import MOST_DEFAULT_CLUSTERS
from qtviz.qcases.wording import agreement
from qtviz.runs.formatting import counted, number
from qtviz.session.prepared_analysis import Clustering

_SCOPES = {ALL: "All cases", SELECTED: "Selected cases"}
_FORMS = {
    "best": "Best actions",
    "shape": "Shape",
    "value": "Value (paper)",
    "policy": "Policy (paper)",
}
_PAPERS = ("value", "policy")
_LONGEST_VERDICT = 22
_OUTLINE: Shape = "outline"
_CROSS: Shape = "cross"


class InvariantsPanel(CasePanel):
    def build(self) -> None:
        explorer, self.ledger = self.explorer, AnnotatedHeatmap("Invariants", "State, by agreement")
        self.form = Choice(
            "In what the rows must agree",
            _FORMS,
            lambda: explorer.change(invariant_form=self.form.value, invariant_threshold=None),
        )
        self.threshold = NumberBox(
            "The agreement that makes a state invariant",
            -1,
            1,
            lambda level: explorer.change(invariant_threshold=level),
        )
        self.scope = Choice("Whose invariants", _SCOPES, self._choose_scope)
        # Otherwise each move of the cut, which changes the options, lays the window out again.
        self.scope.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContentsOnFirstShow)
        self.scroll_bar = QScrollBar()
        self.scroll_bar.setAccessibleName("States")
        view = row(self.ledger, self.scroll_bar)
        automatic = IconButton(
            "auto-fix", "Default threshold", lambda: explorer.change(invariant_threshold=None)
        )
        tools = [self.scope, self.form, row(label("≥", "muted"), self.threshold), automatic]
        self.set_view(view, tools=tools, figure=self.ledger)
        self.states = np.empty(0, np.int64)
        """The state in each row on screen."""
        self._followed: int | None = None
        self.hovering = Hovering(self.workspace, self.ledger, lambda row: int(self.states[row]))
        self.ledger.cell_clicked.connect(lambda row: self.explorer.show_rows(int(self.states[row])))
        self.ledger.row_clicked.connect(
            lambda row: self.explorer.show_worst_pair(int(self.states[row]))
        )
        self.ledger.resized.connect(self.invalidate)
        self.ledger.scrolled.connect(
            lambda rows: self.scroll_bar.setValue(self.scroll_bar.value() + rows)
        )
        self.scroll_bar.valueChanged.connect(self.invalidate)

    def reset(self) -> None:
        self.scroll_bar.setValue(0)

    def show_cases(self, clustering: Clustering) -> None:
        explorer, base, colours = self.explorer, clustering.base, theme()
        self._offer_scopes(clustering)
        self.form.choose(explorer.settings.invariant_form)
        if (invariants := explorer.invariants(clustering)) is None:
            self.show_message(explorer.no_invariants)
            return
        fine = invariants.form == "value"
        self.threshold.display(round(invariants.threshold, 4), 0.001 if fine else 0.01)
        scope, scores = explorer.scope_name, invariants.scores
        ranked = invariants.ranking[: np.count_nonzero(invariants.evident)]
        if not len(ranked):
            self.show_message(
                f"No state has evidence in {scope}: that takes two independent, well-visited rows. "
                "Choose more cases, or compare all rows in the analysis settings (S)."
            )
            return
        states = self.states = self._page_of(ranked)
        look = states.tolist(), explorer.selected.state, self.ledger.size()
        if not self.is_new(invariants, scope, base, look):
            return
        marks = [
            Marks(text, colour, cells=np.argwhere(cells[states]).tolist(), shape=shape)
            for text, colour, cells, shape in (
                ("agreed best", colours.finding, invariants.best, _OUTLINE),
                ("avoided by all", colours.theirs, invariants.avoided, _CROSS),
            )
            if cells.any()
        ]
        if selected := np.flatnonzero(states == explorer.selected.state).tolist():
            marks.append(Marks("selected", colours.retrieval, selected))
        found = invariants.invariant.sum()
        part = f"; {len(states)} shown" * (len(states) < len(ranked))
        cells = Cells(
            f"{found:,} of {counted(len(ranked), 'judged state')} invariant in {scope}{part}",
            scores.means[states],
            [base.states[state] for state in states.tolist()],
            base.actions,
            Scale.spanning("Mean of Q − row mean", scores.means[ranked], signed=True),
            scores.tried[states] if scores.tried.any() else None,
            marks,
            lambda row, _: _detail(clustering, invariants, states[row]),
        )
        forms = [invariants if form == invariants.form else scores.judge(form) for form in FORMS]
        self.ledger.remark.set_text(_remark(invariants, forms))
        self.ledger.show_annotated(cells, _entries(invariants, forms, states, base.actions))

    def _page_of(self, ranked: NDArray[np.int64]) -> NDArray[np.int64]:
        """The states that fit. A state that was selected elsewhere is scrolled to."""
        bar, page, state = self.scroll_bar, self.ledger.page, self.explorer.selected.state
        bar.setRange(0, max(len(ranked) - page, 0))
        bar.setPageStep(page)
        bar.setVisible(len(ranked) > page)
        if state != self._followed:
            self._followed = state
            for place in np.flatnonzero(ranked == state).tolist():
                bar.setValue(min(max(bar.value(), place - page + 1), place))
        return ranked[bar.value() : bar.value() + page]

    def _offer_scopes(self, clustering: Clustering) -> None:
        explorer, grouping = self.explorer, clustering.grouping
        if isinstance(explorer.scope, int) and explorer.scope >= len(grouping):
            explorer.scope = ALL
        groups, titles = set(grouping.largest(MOST_DEFAULT_CLUSTERS)), grouping.titles
        groups |= {explorer.scope} if isinstance(explorer.scope, int) else set()
        named = {group: titles[group] for group in sorted(groups)}
        self.scope.offer(_SCOPES | named)
        self.scope.choose(explorer.scope)

    def _choose_scope(self) -> None:
        self.explorer.scope = self.scope.value
        self.explorer.workspace.invalidate()


def _entries(
    invariants: Invariants,
    forms: list[Invariants],
    states: NDArray[np.int64],
    actions: Sequence[str],
) -> list[TextColumn]:
    scores, colours = invariants.scores, theme()
    plain = [colours.text] * len(states)
    support = scores.support[states].tolist()
    thin = [rows < THIN_SUPPORT for rows in support]

    def spelled(values: NDArray[np.float64], form: str) -> list[str]:
        digits = 3 if form == "value" else 2
        return [f"{value:z.{digits}f}".replace("-", "−") for value in values[states].tolist()]

    def scored(each: Invariants) -> TextColumn:
        passes, texts = (
            each.invariant[states].tolist(),
            spelled(scores.forms[each.form].scores, each.form),
        )
        return TextColumn(
            each.form + "\n(paper)" * (each.form in _PAPERS),
            ["✓" * ok + text for ok, text in zip(passes, texts, strict=True)],
            [colours.finding if ok else colours.muted for ok in passes],
            expendable=0 if each is invariants else 1 if each.form in _PAPERS else 5,
        )

    def verdict(state: int, few: bool) -> tuple[str, str, str]:
        """Its full text, its brief one and its colour."""
        if not invariants.agreed[state]:
            return "varies", "varies", colours.muted
        told, doubt = agreement(invariants, state, actions), "?" * few
        if invariants.avoid_only[state]:
            full, brief, colour = told + doubt, "avoid only" + doubt, colours.theirs
        else:
            brief, colour = "invariant" + doubt, colours.highlight if few else colours.finding
            named = invariants.best[state].any()
            full = told.replace("choose", "invariant:", 1) + doubt if named else brief
        return full if len(full) <= _LONGEST_VERDICT else brief, brief, colour

    worst = spelled(scores.forms[invariants.form].worst, invariants.form)
    pairs = [TextColumn("worst\npair", worst, [colours.accent] * len(states), expendable=3)]
    runs = [TextColumn("runs", list(map(str, scores.runs[states])), plain, expendable=4)]
    texts, briefs, inks = zip(*map(verdict, states.tolist(), thin), strict=True)
    return [
        *map(scored, forms),
        *(pairs if invariants.form in ("shape", "value") else []),
        TextColumn(
            "rows",
            [f"{rows:,}" for rows in support],
            [colours.highlight if few else colours.text for few in thin],
            expendable=2,
        ),
        *(runs if scores.runs.max() > 1 else []),
        TextColumn("verdict", texts, inks, brief=briefs),
    ]


def _remark(invariants: Invariants, forms: list[Invariants]) -> str:
    passing = ", ".join(f"{each.invariant.sum():,} by {each.form}" for each in forms)
    by_luck = ", ".join(f"{each.shuffled_level:,.1f}" for each in forms)
    told = f"States that pass: {passing}. With the actions shuffled: {by_luck}."
    if avoiding := int(invariants.avoid_only.sum()):
        told = (
            f"In {counted(avoiding, 'other state')} the cases agree only on what to avoid. {told}"
        )
    if thin := np.count_nonzero(invariants.thin):
        told += f" “?” marks the {thin:,} with fewer than {THIN_SUPPORT} rows of support."
    if invariants.scores.runs.max() == 1:
        told += " Each state's rows come from one run."
    if without := int(np.count_nonzero(~invariants.evident)):
        told += f" No evidence: {counted(without, 'state')}."
    return told


def _detail(clustering: Clustering, invariants: Invariants, state: int) -> str:
    found = invariants.scores.forms[invariants.form]
    pair = clustering.prepared.positions(found.worst_pairs[state].tolist())
    names = " and ".join(clustering.base.names[case] for case in pair)
    return (
        f"{describe_verdict(invariants, state, clustering.base.actions)}\n"
        f"Worst pair: {names}, {number(found.worst[state], 6)}\n"
        "A click on the colours shows each case's row, and on the numbers that pair."
    )
