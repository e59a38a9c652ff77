"""Control rules as sentences, and the decision tree that grows from them."""

from collections.abc import Sequence
from functools import partial
from heapq import nlargest

from PySide6.QtCore import QRect, Qt

from qtviz.gui.widgets.controls import IconButton, button
from qtviz.gui.widgets.decision_tree import DecisionTreeView
from qtviz.gui.widgets.table_view import Column, TableView
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.actions import Actions
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.decisions import decision_tree, top_of
from qtviz.qcases.invariants import THIN_SUPPORT
from qtviz.qcases.rules import Rule, control_rules
from qtviz.qcases.wording import sentences
from qtviz.runs.formatting import counted, number
from qtviz.session.prepared_analysis import ClusteredCases

_MEASURED_SENTENCES = 20
_MARGIN = 10
_NO_RULES = (
    "There is no rule: the cases agree on no action that is best, or that always does worse. "
    "Look within one cluster, or lower the threshold of the invariants."
)
_NO_VOTES = "There is no decision tree: no case has a best action in a well-visited state."


class _SentenceList(TableView):
    """Its rows are as high as the longest sentences need."""

    longest: Sequence[str] = ()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setWordWrap(True)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().sectionResized.connect(lambda: self._fit_rows())

    def show_sentences(self, sentences: Sequence[str], columns: Sequence[Column]) -> None:
        self.longest = nlargest(_MEASURED_SENTENCES, sentences, key=len)
        self.show_rows(len(sentences), columns)
        self._fit_rows()

    def restyle(self) -> None:
        super().restyle()
        self._fit_rows()

    def _fit_rows(self) -> None:
        room, metrics = QRect(0, 0, self.columnWidth(0) - _MARGIN, 0), self.fontMetrics()
        heights = (
            metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
            for text in self.longest
        )
        self.verticalHeader().setDefaultSectionSize(max(heights, default=0) + _MARGIN)


class RulesPanel(CasePanel):
    def build(self) -> None:
        self.listing = _SentenceList("Control rules")
        self.start = button(
            "Use in a run…",
            lambda: Actions(self.explorer).ask_run(),
            help_="Start a run that uses what was found (U)",
        )
        self.set_view(self.listing, corner=[self.start])
        self._rules: Sequence[Rule] = ()
        self.listing.picked.connect(self._select)

    def show_cases(self, clustering: ClusteredCases) -> None:
        if (invariants := self.fetch_invariants(clustering)) is None:
            return
        base = clustering.base
        self.start.setVisible(Actions(self.explorer).playable_game("policy") is not None)
        found = self.fetch(
            "Wording the rules",
            (invariants,),
            lambda _: (rules := control_rules(invariants), sentences(rules, base)),
        )
        if found is None:
            return
        if not found[0]:
            self.show_message(_NO_RULES)
            return
        (rules, texts), colours, state = found, theme(), self.explorer.selected.state
        if not self.is_new(rules, state):
            return
        columns = [
            Column(
                f"What the cases agree on: {counted(len(rules), 'rule')}",
                texts.__getitem__,
                colour=lambda row: colours.retrieval if rules[row].state == state else None,
            ),
            Column(
                "Margin",
                lambda row: number(rules[row].margin, 2, signed=True),
                6,
                numeric=True,
                colour=lambda row: colours.ours if rules[row].good else colours.theirs,
            ),
            Column(
                "Support",
                lambda row: f"{rules[row].support:,}",
                6,
                numeric=True,
                colour=lambda row: colours.highlight if rules[row].support < THIN_SUPPORT else None,
            ),
        ]
        if invariants.scores.runs.max() > 1:
            columns.append(Column("Runs", lambda row: f"{rules[row].runs:,}", 4, numeric=True))
        self._rules, self.listing.message = rules, ""
        self.listing.show_sentences(texts, columns)
        picked = self.listing.selected_rows()
        self.listing.select_rows(row for row in picked if rules[row].state == state)

    def _select(self, rows: list[int]) -> None:
        if rows:
            self.explorer.select(state=self._rules[rows[0]].state)


class DecisionsPanel(CasePanel):
    def build(self) -> None:
        self.view = DecisionTreeView()
        self.play = button("Play as a team…", partial(Actions(self.explorer).ask_run, "policy"))
        self.whole = IconButton("file-tree", "Show the whole tree", self.invalidate)
        self.whole.setCheckable(True)
        self.set_view(self.view, corner=[self.whole, self.play])
        self.view.view.sigResized.connect(lambda: self.invalidate())

    def show_cases(self, clustering: ClusteredCases) -> None:
        if (invariants := self.fetch_invariants(clustering)) is None:
            return
        base = clustering.base
        self.play.setVisible(Actions(self.explorer).playable_game("policy") is not None)
        source = self.explorer.settings.decisions_from
        tree = self.fetch(
            "Growing the tree",
            (invariants, source, base.axes),
            lambda _: decision_tree(base, invariants, source),
        )
        if tree is None:
            return
        if not (root := tree.nodes[0]).support:
            self.show_message(_NO_RULES if source == "rules" else _NO_VOTES)
        elif self.is_new(tree, base.actions, self.view.size(), self.whole.isChecked()):
            what = "the rules prefer" if source == "rules" else "most cases choose"
            title = f"What {what} in {counted(root.support, 'state')}"
            nodes = top_of(tree.nodes, *self.view.room)
            self.whole.setEnabled(len(nodes) < len(tree.nodes))
            if self.whole.isChecked():
                nodes = tree.nodes
            elif len(nodes) < len(tree.nodes):
                questions = sum(bool(node.question) for node in tree.nodes)
                title += f": the top of a tree of {counted(questions, 'question')}"
            self.view.show_nodes(title, nodes, base.actions)
