"""The world: the agent and its trail, over the values and best actions of its table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from qtviz.agents.plugins import plugin_names
from qtviz.agents.qtable import table_at
from qtviz.gui.model import prompts
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.axes import percent_tick, rounded_outwards
from qtviz.gui.widgets.colour_bar import Scale
from qtviz.gui.widgets.controls import Choice, row
from qtviz.gui.widgets.dialog import CheckedDialog
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.policy_maps import MarkedStates, TitledTable
from qtviz.gui.widgets.text import label
from qtviz.gui.widgets.theme import theme
from qtviz.gui.widgets.world_map import TILE_NAMES, TRAIL_STEPS, Scene, WorldMap
from qtviz.gui.workspaces.case_base.slicing import SliceControls, Slicing
from qtviz.gui.workspaces.gym.model import GymModel, Moment, context_colour, has_table
from qtviz.gui.workspaces.learner.tables import table_map
from qtviz.gym.grids import FREE, Plan, Tile, can_move_tiles
from qtviz.gym.maps import RECENT_STEPS, action_shares
from qtviz.gym.schema import Ending, GymRun, context_names
from qtviz.gym.world import WorldView
from qtviz.qcases.grids import Slice
from qtviz.qcases.heatmaps import TableMap
from qtviz.runs.formatting import counted, number

_USUAL_AXES = (
    ("angular velocity", "angle"),
    ("velocity", "position"),
    ("dealer's card", "player's sum"),
)
"""Drawn first, down and across, so that they fit and a push to the left points left."""
_BEST = "Each square shows its best actions."
_USUAL = f"Each square shows the action most often taken there in the last {RECENT_STEPS:,} steps."
_ENDINGS = {Ending.NONE: " so far", Ending.TERMINATED: "", Ending.TRUNCATED: ", cut off"}


class WorldPanel(Panel):
    def __init__(self, model: GymModel) -> None:
        self.model = model
        self.map = WorldMap()
        self.slicing = Slicing(self.invalidate)
        self.controls = SliceControls(self.slicing)
        super().__init__(model.workspace, "world", "World", self.map, tools=self.controls.widgets)
        self._sliced = False
        self._grabbed: tuple[str, int, bool] = "", 0, False
        """The run, its context, and whether it was playing."""
        self.map.state_clicked.connect(self._select)
        self.map.tile_grabbed.connect(self._grab)
        self.map.tile_dropped.connect(self._drop)

    def reset(self) -> None:
        """Forget the slice, as another run is to be shown."""
        self.slicing.start_at({})
        self._sliced = False

    def refresh(self) -> None:
        moment = self.model.moment
        run, world, grid = moment.run, moment.world, moment.grid
        table, limits = self._table(moment)
        part, plan = self._slice(moment, table), world.plan
        movable = _can_move(run)
        selected = self.model.app.selection.within(self.workspace.source_id).state
        marks = [MarkedStates("", theme().retrieval, np.arange(len(grid.points)) == selected)]
        invitation = _invitation(plan) if plan and movable else ""
        notes = _BEST if has_table(run) else _USUAL, _about_slice(moment, part), invitation
        shown = TitledTable("", _without_tiles(table, plan))
        note, actions = " ".join(filter(None, notes)), self.model.action_names
        self.map.show_maps("", [shown], grid, part, actions, marks, note=note, limits=limits)
        self.map.unvisited = WorldMap.unvisited if has_table(run) else "not visited lately"
        self.map.best_mark = WorldMap.best_mark * has_table(run)
        if not has_table(run):
            self.map.scale = Scale("Share of visits with that action", 0, 1, format=percent_tick)
        trail = grid.points[world.trail[-TRAIL_STEPS - 1 :]][:, [part.down, part.across]]
        errand = None
        if plan and plan.kind == "taxi" and world.state is not None:
            errand = divmod(world.state % plan.states_per_tile, 4)
        names = context_names(run)
        context = LegendEntry(names[world.context], context_colour(run, world.context))
        self.map.show_scene(
            _title(world), Scene(trail, plan, movable, errand), [context] * (len(names) > 1)
        )
        self.map.show_phase(self.model.player.phase)

    def _table(self, moment: Moment) -> tuple[TableMap, tuple[float, float]]:
        """The table to draw, and the ends of its scale."""
        if not has_table(moment.run):
            return action_shares(moment.run, moment.cursor), (0, 1)
        table = table_map(table_at(moment.run, moment.cursor), "raw")
        highest = np.where(table.missing, -np.inf, table.values)[table.visited_rows].max(axis=1)
        ends = np.append(highest, (self.model.whole_range or (0, 0))[:2])
        return table, rounded_outwards(ends.min(), ends.max())

    def _slice(self, moment: Moment, table: TableMap) -> Slice:
        grid, state = moment.grid, moment.world.state
        if moment.world.plan:
            self.controls.hide()
            return Slice(0, 1, tuple(grid.points[state or 0].tolist()))
        if not self._sliced:
            self._sliced, names = True, [axis.name for axis in grid.axes]
            if pair := next((pair for pair in _USUAL_AXES if set(pair) <= set(names)), None):
                down, across = map(names.index, pair)
                self.slicing.choose(grid, Slice(down, across, (0,) * len(names)))
        if len(grid.axes) > 2:
            return self.controls.show_slice(grid, table.visited_rows, state)
        self.controls.hide()
        return self.slicing.current(grid, table.visited_rows, state)

    def _select(self, state: int) -> None:
        self.model.app.selection.select(self.workspace.source_id, state=state)

    def movable_tiles(self) -> dict[Tile, str]:
        if self.workspace.player is None or not _can_move(self.model.moment.run):
            return {}
        return _tiles(self.model.moment.world.plan, TILE_NAMES)

    def ask_move(self) -> None:
        """What a drag does, for the keyboard."""
        self._grab()
        source = Choice("The tile to move", self.movable_tiles())
        target = Choice("Where to", _tiles(self.model.moment.world.plan, {FREE: "free tile"}))
        body = row(source, label("to"), target)
        intro = "From a moment in the past, this starts a branch."

        def move() -> None:
            self._drop(source.value, target.value)

        if not prompts.accepted(CheckedDialog(self, "Move a tile", "Move", body, move, intro)):
            self._drop((0, 0), None)

    def _grab(self) -> None:
        """The run waits while a tile is in the hand, so that its context does not change."""
        if player := self.workspace.player:
            self._grabbed = player.run.id, self.model.moment.world.context, player.playing
            player.pause()

    def _drop(self, source: Tile, target: Tile | None) -> None:
        run_id, context, playing = self._grabbed
        if (player := self.workspace.player) is None or player.run.id != run_id:
            return
        if target:
            self.model.move_tile(context, source, target, play=playing)
        elif playing:
            player.play()


def _can_move(run: GymRun) -> bool:
    return can_move_tiles(run) and not plugin_names(run)  # whose code the window lacks


def _tiles(plan: Plan | None, names: Mapping[str, str]) -> dict[Tile, str]:
    """The tiles with these letters, each with its name and place."""
    return {
        (down, across): f"{names[letter]} at row {down}, column {across}"
        for down, letters in enumerate(plan.rows if plan else ())
        for across, letter in enumerate(letters)
        if letter in names
    }


def _title(world: WorldView) -> str:
    if not len(world.actions):
        return "Before the first step"
    return (
        f"Episode {world.episode + 1:,}: return {number(world.total_reward)} in "
        f"{counted(len(world.actions), 'step')}{_ENDINGS[world.ending]}"
    )


def _about_slice(moment: Moment, part: Slice) -> str:
    grid, state = moment.grid, moment.world.state
    if not part.fixed or state is None:
        return ""
    if moment.world.plan:
        return f"They are those for {grid.describe(part)}."
    if any(grid.points[state, axis] != part.at[axis] for axis in part.fixed):
        return "The agent and its trail lie in other slices."
    return "The slice follows the agent, and the trail may pass through others."


def _invitation(plan: Plan) -> str:
    present = [name for letter, name in TILE_NAMES.items() if letter in "".join(plan.rows)]
    things = {"goal": "the goal", "hole": "a hole", "cliff": "a piece of cliff"}
    if not (theme().hints and present):
        return ""
    return f"Drag {' or '.join(things[name] for name in present)} to move it."


def _without_tiles(table: TableMap, plan: Plan | None) -> TableMap:
    """The agent never acts on a goal, a hole or the cliff, whatever it once learned there."""
    if plan is None or plan.kind == "taxi":
        return table
    covered = np.isin(list("".join(plan.rows)), list(TILE_NAMES))
    return replace(table, visited=table.visited & ~covered[:, None])
