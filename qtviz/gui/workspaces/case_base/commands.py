"""The workspace's own menu entries and keys."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from qtviz.files.exports.findings import EXPORTS
from qtviz.gui.model.commands import Command
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.gui.workspaces.case_base.naming import ask_names

if TYPE_CHECKING:
    from qtviz.gui.workspaces.case_base.workspace import CaseBaseWorkspace


def case_commands(workspace: CaseBaseWorkspace) -> list[Command]:
    explorer, case_actions = workspace.explorer, workspace.case_actions

    def ready() -> object:
        return explorer.clustering

    def converging() -> object:
        return workspace.checkpoints.kind and ready()

    def selected() -> object:
        return explorer.selected.cases

    def forkable() -> object:
        return selected() and workspace.player and workspace.player.game.simulate

    def own(
        text: str,
        run: Callable[[], object],
        *keys: str,
        enabled: Callable[[], object] = ready,
        first: bool = False,
    ) -> Command:
        return Command("Workspace", text, run, keys, enabled, starts_group=first)

    def worst_pair() -> None:
        workspace.show_worst_pair(explorer.selected.state)

    exports = [
        Command(
            "Export",
            f"{export.title}…",
            partial(case_actions.export, key),
            (),
            converging if export.of_checkpoints else ready,
        )
        for key, export in EXPORTS.items()
    ]
    return [
        own("Make the next merge", partial(_step_cut, explorer, -1), "["),
        own("Undo the last merge", partial(_step_cut, explorer, 1), "]"),
        own("Default cut", explorer.cut, "0"),
        own("Zoom into the tree", partial(workspace.tree.zoom, 0.5), "Z"),
        own("Zoom out of the tree", partial(workspace.tree.zoom, 2), "Shift+Z"),
        own("Show or hide the similarity matrix", workspace.tree.toggle_matrix, "X"),
        own("Analysis settings…", workspace.ask_settings, "S", enabled=lambda: workspace.player),
        own(
            "Try cancelled work again",
            workspace.app.jobs.retried.emit,
            "R",
            enabled=lambda: workspace.player,
        ),
        own("Select the next cluster", partial(_step_cluster, explorer, 1), "C", first=True),
        own("Select the previous cluster", partial(_step_cluster, explorer, -1), "Shift+C"),
        own("Select the next case", partial(_step_case, explorer, 1), "N"),
        own("Select the previous case", partial(_step_case, explorer, -1), "Shift+N"),
        own("Select the next state", partial(_step_state, explorer, 1), "I"),
        own("Select the previous state", partial(_step_state, explorer, -1), "Shift+I"),
        own("Select the next feature", partial(_step_feature, explorer, 1), "F"),
        own("Select the previous feature", partial(_step_feature, explorer, -1), "Shift+F"),
        own("Select ancestors and descendants", case_actions.select_family, "L", enabled=selected),
        own("Open the state's worst pair", worst_pair, "W", first=True),
        own("Try other values in the pair", workspace.pair.edit, "E"),
        own("Pin or unpin the selection", workspace.table.toggle_pin, "P"),
        own(
            "Name the selected cases…",
            partial(case_actions.ask_text, "name"),
            "Shift+M",
            enabled=selected,
            first=True,
        ),
        own(
            "Annotate the selected cases…",
            partial(case_actions.ask_text, "note"),
            "M",
            enabled=selected,
        ),
        own(
            "Name the axes and actions…",
            partial(ask_names, workspace, explorer),
            "A",
            enabled=lambda: explorer.nameable,
        ),
        own("Delete the selected cases", case_actions.delete, "Del", enabled=selected),
        own("Restore the deleted cases", case_actions.restore, enabled=case_actions.deleted),
        own("Merge with another case base…", case_actions.ask_merge),
        own(
            "Start a run with the findings…",
            case_actions.ask_run,
            "U",
            enabled=case_actions.playable,
            first=True,
        ),
        own(
            "Let the decision tree play…",
            case_actions.ask_policy_run,
            enabled=case_actions.playable,
        ),
        own(
            "Play on without the selected cases",
            case_actions.play_without_selection,
            enabled=forkable,
        ),
        *exports,
    ]


def _step_cut(explorer: Explorer, clusters: int) -> None:
    if clustering := explorer.clustering:
        explorer.cut(max(clustering.cut.count + clusters, 1))


def _step_cluster(explorer: Explorer, step: int) -> None:
    if clustering := explorer.clustering:
        cut, now = clustering.cut, explorer.chosen(clustering)[:1]
        order = np.argsort(clustering.prepared.tree.layout.starts[cut.nodes]).tolist()
        cluster = _after(order, cut.labels[now].tolist(), step)
        explorer.pick(clustering.base.ids[clustering.members(cluster)])


def _step_case(explorer: Explorer, step: int) -> None:
    if clustering := explorer.clustering:
        order = clustering.prepared.tree.layout.order
        leftmost = order[np.isin(order, explorer.chosen(clustering))][:1]
        case = _after(order.tolist(), leftmost.tolist(), step)
        explorer.pick(clustering.base.ids[[case]])


def _step_state(explorer: Explorer, step: int) -> None:
    if clustering := explorer.clustering:
        invariants = explorer.invariants(clustering)
        order = invariants.ranking.tolist() if invariants else range(len(clustering.base.states))
        explorer.select(state=_after(order, [explorer.selected.state], step))


def _step_feature(explorer: Explorer, step: int) -> None:
    if (clustering := explorer.clustering) and (count := len(clustering.base.features)):
        explorer.select(feature=_after(range(count), [explorer.selected.feature], step))


def _after(order: Sequence[int], now: Sequence[int | None], step: int) -> int:
    """The neighbour in a cycle of the first of `now`; without one, the cycle's first or last."""
    if not now or now[0] is None:
        return order[min(step, 0)]
    return order[(order.index(now[0]) + step) % len(order)]
