"""The workspace's own menu entries and keys."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from qtviz.files.exports.findings import EXPORTS
from qtviz.gui.model.commands import Command
from qtviz.gui.workspaces.case_base.actions import Actions
from qtviz.gui.workspaces.case_base.dendrogram import TreePanel
from qtviz.gui.workspaces.case_base.explorer import Explorer
from qtviz.gui.workspaces.case_base.maintenance import Maintenance
from qtviz.gui.workspaces.case_base.naming import ask_names
from qtviz.gui.workspaces.case_base.pair import PairPanel
from qtviz.gui.workspaces.case_base.tables import HeatmapPanel


def case_commands(
    explorer: Explorer, tree: TreePanel, table: HeatmapPanel, pair: PairPanel
) -> list[Command]:
    workspace, actions, maintenance = explorer.workspace, Actions(explorer), Maintenance(explorer)

    def ready() -> object:
        return explorer.clustering

    def converging() -> object:
        return explorer.checkpoints.kind

    def has_cases() -> object:
        return converging() or ready()

    def selected() -> object:
        return explorer.selected.cases

    def forkable() -> object:
        return selected() and workspace.player and workspace.player.game.simulate

    def command(
        text: str, run: Callable[[], object], *keys: str, when: Callable[[], object] = ready
    ) -> Command:
        return Command("Workspace", text, run, keys, when)

    def worst_pair() -> None:
        explorer.show_worst_pair(explorer.selected.state)

    exports = [
        Command(
            "Export",
            f"{export.title}…",
            partial(actions.export, key),
            (),
            converging if export.needs_checkpoints else has_cases,
        )
        for key, export in EXPORTS.items()
    ]
    steps = [
        command(f"Select the {which} {what}", partial(move, explorer, step), prefix + key)
        for what, key, move in (
            ("cluster", "C", _step_cluster),
            ("case", "N", _step_case),
            ("state", "I", _step_state),
            ("feature", "F", _step_feature),
        )
        for which, prefix, step in (("next", "", 1), ("previous", "Shift+", -1))
    ]
    name, annotate = (partial(actions.ask_text, field) for field in ("name", "note"))
    retry, playable = workspace.app.jobs.retried.emit, actions.playable_game
    name_axes = partial(ask_names, workspace, explorer)
    groups = [
        [
            command("Make the next merge", partial(_step_cut, explorer, -1), "["),
            command("Undo the last merge", partial(_step_cut, explorer, 1), "]"),
            command("Default cut", explorer.cut, "0"),
            command("Zoom into the tree", partial(tree.zoom, 0.5), "Z"),
            command("Zoom out of the tree", partial(tree.zoom, 2), "Shift+Z"),
            command("Show or hide the similarity matrix", tree.toggle_matrix, "X"),
            command("Analysis settings…", actions.ask_settings, "S", when=lambda: workspace.player),
            command("Try cancelled work again", retry, "R", when=lambda: workspace.player),
        ],
        [
            *steps,
            command("Select ancestors and descendants", actions.select_family, "L", when=selected),
        ],
        [
            command("Open the state's worst pair", worst_pair, "W"),
            command("Try other values in the pair", pair.edit, "E"),
            command("Pin or unpin the selection", table.toggle_pin, "P"),
        ],
        [
            command("Name the selected cases…", name, "Shift+M", when=selected),
            command("Annotate the selected cases…", annotate, "M", when=selected),
            command("Name the axes and actions…", name_axes, "A", when=lambda: explorer.nameable),
            command(
                "Name the environment…", maintenance.ask_environment, when=lambda: explorer.nameable
            ),
            command("Delete the selected cases", actions.delete, "Del", when=selected),
            command("Restore the deleted cases", actions.restore, when=actions.deleted),
            command("Keep the few best cases…", maintenance.ask_keep),
            command("Merge near duplicates…", maintenance.ask_merge),
            command("Merge with another case base…", actions.ask_merge, when=has_cases),
        ],
        [
            command("Start a run with the findings…", actions.ask_run, "U", when=playable),
            command(
                "Let the decision tree play…",
                partial(actions.ask_run, "policy"),
                when=partial(playable, "policy"),
            ),
            command(
                "Play on without the selected cases", actions.play_without_selection, when=forkable
            ),
        ],
    ]
    for group in groups[1:]:
        group[0] = replace(group[0], starts_group=True)
    return [*chain(*groups), *exports]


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
