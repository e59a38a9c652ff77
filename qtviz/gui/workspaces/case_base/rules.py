"""Control rules as sentences, and the decision tree that grows from them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qtviz.gui.desk.derived import Derived
from qtviz.gui.widgets.controls import button
from qtviz.gui.widgets.decision_tree import DecisionTreeView
from qtviz.gui.widgets.listing import Column, Listing
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.invariants import TURNED_OFF
from qtviz.gui.workspaces.case_base.panel import CasePanel
from qtviz.qcases.base import CaseBase
from qtviz.qcases.decisions import DecisionTree, decision_tree
from qtviz.qcases.invariants import THIN_SUPPORT, Invariants
from qtviz.qcases.rules import Rule, control_rules
from qtviz.qcases.wording import sentences
from qtviz.runs.words import counted, number
from qtviz.session.survey import Clustering

if TYPE_CHECKING:
    from qtviz.gui.workspaces.case_base.workspace import CaseBaseWorkspace

_NO_RULES = (
    "There is no rule: no invariant state has an action that always did better, or worse. "
    "Lower the threshold of the invariants, or look within one cluster."
)


class _Sentences(Listing):
    def restyle(self) -> None:
        super().restyle()
        self.setWordWrap(True)
        self.verticalHeader().setDefaultSectionSize(round(40 * theme().scale))


class _RulePanel(CasePanel):
    def show_cases(self, clustering: Clustering) -> None:
        explorer = self.explorer
        if invariants := explorer.invariants(clustering):
            self.show_findings(clustering.base, invariants)
        else:
            self.say(explorer.scoring.message if explorer.settings.invariants else TURNED_OFF)

    def show_findings(self, base: CaseBase, invariants: Invariants) -> None:
        raise NotImplementedError


class RulesPanel(_RulePanel):
    def __init__(self, workspace: CaseBaseWorkspace) -> None:
        self.listing = _Sentences("Control rules")
        self.start = button(
            "Use in a run…",
            workspace.acting.ask_run,
            help_="Start a run that uses what was found (U)",
        )
        super().__init__(workspace, "rules", "Rules", self.listing, corner=[self.start])
        self._rules: Derived[tuple[tuple[Rule, ...], list[str]]] = self.explorer.derived(
            "Wording the rules", self.invalidate
        )
        self.listing.picked.connect(self._select)

    def say(self, message: str) -> None:
        self.listing.message = message
        self.listing.show_rows(0, [])

    def show_findings(self, base: CaseBase, invariants: Invariants) -> None:
        self.start.setVisible(self.workspace.acting.playable())
        found = self._rules.get(
            (invariants,), lambda _: (rules := control_rules(invariants), sentences(rules, base))
        )
        if found is None or not found[0]:
            self.say(self._rules.message if found is None else _NO_RULES)
            return
        (rules, told), colours, state = found, theme(), self.explorer.selected.state
        columns = [
            Column(
                f"{counted(len(rules), 'rule')}, the strongest first",
                told.__getitem__,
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
        self.listing.message = ""
        self.listing.show_rows(len(rules), columns)

    def _select(self, rows: list[int]) -> None:
        if rows and self._rules.value:
            self.explorer.select(state=self._rules.value[0][rows[0]].state)


class DecisionsPanel(_RulePanel):
    def __init__(self, workspace: CaseBaseWorkspace) -> None:
        self.view = DecisionTreeView()
        self.play = button("Play as a team…", workspace.acting.ask_policy_run)
        super().__init__(workspace, "decision-tree", "Decision tree", self.view, corner=[self.play])
        self._tree: Derived[DecisionTree] = self.explorer.derived(
            "Growing the tree", self.invalidate
        )

    def show_findings(self, base: CaseBase, invariants: Invariants) -> None:
        self.play.setVisible(self.workspace.acting.playable())
        tree = self._tree.get((invariants,), lambda _: decision_tree(base, invariants))
        if tree is None or not tree.nodes[0].support:
            self.say(self._tree.message if tree is None else _NO_RULES)
        else:
            title = f"From the best rules of {counted(tree.nodes[0].support, 'state')}"
            self.view.show_nodes(title, tree.nodes, base.actions)
