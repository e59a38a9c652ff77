"""The states' mean rows, ranked by how far the cases agree, with the evidence for each."""

from collections.abc import Sequence

import numpy as np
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
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.gui.workspaces.case_base.state_preview import StatePreview
from qtviz.gui.workspaces.case_base.verdicts import describe_verdict
from qtviz.gui.workspaces.table_modes import title_axes
from qtviz.qcases.invariants import FORMS, THIN_SUPPORT, Invariants
from qtviz.qcases.tree import MAX_DEFAULT_CLUSTERS
from qtviz.qcases.wording import agreement
from qtviz.runs.formatting import counted, number
from qtviz.runs.rows import Floats, Ints
from qtviz.session.prepared_analysis import ClusteredCases

_SCOPES = {ALL: "All cases", SELECTED: "Selected cases"}
_FORMS = {
    "best": "Best actions",
    "shape": "Shape",
    "value": "Value (paper)",
    "policy": "Policy (paper)",
}
_AGREED = {
    "best": "the best action agrees",
    "shape": "the rows' shapes agree",
    "value": "the values agree",
    "policy": "the policies agree",
}
_PAPER_FORMS = ("value", "policy")
_LONGEST_VERDICT = 26
_OUTLINE: Shape = "outline"
_CROSS: Shape = "cross"


class InvariantsPanel(CasePanel):
    def build(self) -> None:
        explorer = self.explorer
        self.heatmap = AnnotatedHeatmap("Invariants", "")
        self.form = Choice(
            "What the rows must agree on",
            _FORMS,
            lambda: explorer.change(invariant_form=self.form.value, invariant_threshold=None),
        )
        self.threshold = NumberBox(
            "The agreement that makes a state invariant",
            -1,
            1,
            lambda level: explorer.change(invariant_threshold=level),
        )
        self.scope = Choice("The cases to look for invariants in", _SCOPES, self._choose_scope)
        # Otherwise each move of the cut, which changes the options, lays the window out again.
        self.scope.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContentsOnFirstShow)
        self.scroll_bar = QScrollBar()
        self.scroll_bar.setAccessibleName("States")
        view = row(self.heatmap, self.scroll_bar)
        automatic = IconButton(
            "auto-fix", "Default threshold", lambda: explorer.change(invariant_threshold=None)
        )
        tools = [self.scope, self.form, row(label("≥", "muted"), self.threshold), automatic]
        self.set_view(view, tools=tools, figure=self.heatmap)
        self.states = np.empty(0, np.int64)
        """The state in each row on screen."""
        self._followed: int | None = None
        self.preview = StatePreview(self.workspace, self.heatmap, lambda row: int(self.states[row]))
        self.heatmap.cell_clicked.connect(lambda row: explorer.show_rows(int(self.states[row])))
        self.heatmap.row_clicked.connect(
            lambda row: explorer.show_worst_pair(int(self.states[row]))
        )
        self.heatmap.resized.connect(self.invalidate)
        self.heatmap.scrolled.connect(
            lambda rows: self.scroll_bar.setValue(self.scroll_bar.value() + rows)
        )
        self.scroll_bar.valueChanged.connect(self.invalidate)

    def reset(self) -> None:
        self.scroll_bar.setValue(0)

    def show_cases(self, clustering: ClusteredCases) -> None:
        explorer, base, colours = self.explorer, clustering.base, theme()
        self._offer_scopes(clustering)
        self.form.choose(explorer.settings.invariant_form)
        if (invariants := self.fetch_invariants(clustering)) is None:
            return
        fine = invariants.form == "value"
        self.threshold.display(round(invariants.threshold, 4), 0.001 if fine else 0.01)
        scope, scores = explorer.scope_name, invariants.scores
        ranked = invariants.ranking[: np.count_nonzero(invariants.judged)]
        if not len(ranked):
            self.show_message(
                f"No state has evidence in {scope}: that takes two independent, well-visited rows. "
                "Choose more cases, or compare all rows in the analysis settings (S)."
            )
            return
        states = self.states = self._page_of(ranked)
        look = states.tolist(), explorer.selected.state, self.heatmap.size()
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
            f"Comparing {scope}: {_AGREED[invariants.form]} in {found:,} of "
            f"{counted(len(ranked), 'judged state')}{part}",
            scores.means[states],
            [base.states[state] for state in states.tolist()],
            base.actions,
            Scale.spanning("Mean of Q − row mean", scores.means[ranked], signed=True),
            scores.tried[states] if scores.tried.any() else None,
            marks,
            lambda row, _: _detail(clustering, invariants, states[row]),
        )
        forms = [invariants.in_form(form) for form in FORMS]
        title_axes(self.heatmap, base)
        self.heatmap.row_axis.title = "State, by agreement"
        self.heatmap.remark.set_text(_remark(invariants, forms))
        self.heatmap.show_annotated(cells, _text_columns(invariants, forms, states, base.actions))

    def _page_of(self, ranked: Ints) -> Ints:
        """The states that fit. A state that was selected elsewhere is scrolled to."""
        bar, page, state = self.scroll_bar, self.heatmap.page, self.explorer.selected.state
        bar.setRange(0, max(len(ranked) - page, 0))
        bar.setPageStep(page)
        bar.setVisible(len(ranked) > page)
        if state != self._followed:
            self._followed = state
            for place in np.flatnonzero(ranked == state).tolist():
                bar.setValue(min(max(bar.value(), place - page + 1), place))
        return ranked[bar.value() : bar.value() + page]

    def _offer_scopes(self, clustering: ClusteredCases) -> None:
        explorer, grouping = self.explorer, clustering.grouping
        if isinstance(explorer.scope, int) and explorer.scope >= len(grouping):
            explorer.scope = ALL
        groups, titles = set(grouping.largest(MAX_DEFAULT_CLUSTERS)), grouping.titles
        groups |= {explorer.scope} if isinstance(explorer.scope, int) else set()
        named = {group: titles[group] for group in sorted(groups)}
        self.scope.offer(_SCOPES | named)
        self.scope.choose(explorer.scope)

    def _choose_scope(self) -> None:
        self.explorer.scope = self.scope.value
        self.explorer.workspace.invalidate()


def _text_columns(
    invariants: Invariants, forms: list[Invariants], states: Ints, actions: Sequence[str]
) -> list[TextColumn]:
    scores, colours = invariants.scores, theme()
    plain = [colours.text] * len(states)
    support = scores.support[states].tolist()
    thin = [rows < THIN_SUPPORT for rows in support]

    def formatted(values: Floats, form: str) -> list[str]:
        digits = 3 if form == "value" else 2
        return [f"{value:z.{digits}f}".replace("-", "−") for value in values[states].tolist()]

    def scored(each: Invariants) -> TextColumn:
        passes = each.invariant[states].tolist()
        texts = formatted(scores.forms[each.form].scores, each.form)
        return TextColumn(
            each.form + "\n(paper)" * (each.form in _PAPER_FORMS),
            ["✓" * ok + text for ok, text in zip(passes, texts, strict=True)],
            [colours.finding if ok else colours.muted for ok in passes],
            expendable=0 if each is invariants else 1 if each.form in _PAPER_FORMS else 5,
        )

    def verdict(state: int, few: bool) -> tuple[str, str, str]:
        """Its full text, its brief one and its colour."""
        if not invariants.agreed[state]:
            return "varies", "varies", colours.muted
        text, doubt = agreement(invariants, state, actions), "?" * few
        if invariants.avoid_only[state]:
            full, brief, colour = text + doubt, "avoid only" + doubt, colours.theirs
        else:
            brief, colour = "invariant" + doubt, colours.highlight if few else colours.finding
            named = invariants.best[state].any()
            full = text.replace("choose", "invariant:", 1) + doubt if named else brief
        return full if len(full) <= _LONGEST_VERDICT else brief, brief, colour

    worst = formatted(scores.forms[invariants.form].worst, invariants.form)
    pairs = [TextColumn("worst\npair", worst, [colours.accent] * len(states), expendable=3)]
    runs = [TextColumn("runs", list(map(str, scores.runs[states])), plain, expendable=4)]
    texts, briefs, text_colours = zip(*map(verdict, states.tolist(), thin), strict=True)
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
        TextColumn("verdict", texts, text_colours, brief=briefs),
    ]


def _remark(invariants: Invariants, forms: list[Invariants]) -> str:
    found = "Those states are the invariants" if invariants.invariant.any() else "None is invariant"
    text = f"{found}; chance would give {invariants.shuffled_level:,.1f}."
    if avoiding := int(invariants.avoid_only.sum()):
        text += f" In {counted(avoiding, 'other state')} the cases agree only on what to avoid."
    others = [
        f"{each.invariant.sum():,} by {each.form} (chance {each.shuffled_level:,.1f})"
        for each in forms
        if each.form != invariants.form
    ]
    if not theme().printed:
        text += f" Other tests pass {', '.join(others)}."
    if thin := np.count_nonzero(invariants.thin):
        text += f" “?” marks the {thin:,} with fewer than {THIN_SUPPORT} rows of support."
    if invariants.scores.runs.max() == 1:
        text += " Each state's rows come from one run."
    if without := int(np.count_nonzero(~invariants.judged)):
        text += f" No evidence: {counted(without, 'state')}, not shown."
    return text


def _detail(clustering: ClusteredCases, invariants: Invariants, state: int) -> str:
    found = invariants.scores.forms[invariants.form]
    pair = clustering.prepared.positions(found.worst_pairs[state].tolist())
    names = " and ".join(clustering.base.names[case] for case in pair)
    return (
        f"{describe_verdict(invariants, state, clustering.base.actions)}\n"
        f"Worst pair: {names}, {number(found.worst[state], 6)}\n"
        "Click the colours to see each case's row, or the numbers to see that pair."
    )
