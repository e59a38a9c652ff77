"""What the panels read from the record for one cursor, read once, and moving a tile."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import PanelHost
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.model import LearnerModel
from qtviz.gym.case_hooks import HOOKS
from qtviz.gym.grids import Tile, tile_move
from qtviz.gym.maps import ValueRange, grid_of_run, sample_cursors, value_range
from qtviz.gym.recorded import RECORDED, ObservedStep, observed_step
from qtviz.gym.schema import GymRun, context_names
from qtviz.gym.why import Why, why
from qtviz.gym.world import WorldView, world_at
from qtviz.qcases.grids import StateGrid
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner

_FURTHER_EPISODES = 300
"""A finished run plays this many more after a tile is moved."""


def is_recorded(run: GymRun) -> bool:
    """Whether someone's own agent played it, so that it has no settings and can only be viewed."""
    return run.game == RECORDED.name


def has_table(run: GymRun) -> bool:
    return not is_recorded(run) or bool(run.about["q_read"])


def has_cases(run: GymRun) -> bool:
    return not is_recorded(run) and not HOOKS.why_no_cases(run)


def context_colour(run: GymRun, context: int) -> str:
    """The same as in the Case base, where a warm start can bring other contexts along."""
    known, name = run.about["cases"]["opponents"], context_names(run)[context]
    return theme().group(known.index(name) if name in known else context)


@dataclass(frozen=True, eq=False)
class Moment:
    run: GymRun
    cursor: int
    grid: StateGrid

    @cached_property
    def world(self) -> WorldView:
        return world_at(self.run, self.cursor)

    @cached_property
    def step(self) -> Why | ObservedStep | None:
        """The last one played."""
        read = observed_step if is_recorded(self.run) else why
        return read(self.run, self.cursor - 1) if self.cursor else None

    def state_name(self, state: int) -> str:
        """Such as "row 2, column 3"."""
        if self.grid.wrapped:
            return f"state {state}"
        places = zip(self.grid.axes, self.grid.points[state].tolist(), strict=True)
        return ", ".join(axis.describe(place) for axis, place in places if axis.name)


class GymModel(LearnerModel):
    def __init__(self, workspace: PanelHost, changed: Callable[[], object]) -> None:
        """`changed` is called when `whole_range` has a new value."""
        super().__init__(workspace)
        self._moment: Moment | None = None
        self._range: AsyncValue[ValueRange] = workspace.async_value("", changed)

    @property
    def whole_range(self) -> ValueRange | None:
        """Scales span the whole run, so that a colour means the same value at every moment."""
        cursors = sample_cursors(run := self.player.run)
        return self._range.get(cursors, lambda _: value_range(run, cursors))

    @property
    def moment(self) -> Moment:
        run, cursor, known = self.player.run, self.player.cursor, self._moment
        if known is None or known.run is not run or known.cursor != cursor:
            grid = known.grid if known and known.run.about is run.about else grid_of_run(run)
            known = self._moment = Moment(run, cursor, grid)
        return known

    def move_tile(self, context: int, source: Tile, target: Tile, *, play: bool) -> None:
        """Move it at the cursor, in a branch if that lies in the past."""
        player = self.player
        move = tile_move(player.run, context, source, target)
        over = player.finished and player.cursor == player.run.steps

        def give(runner: Runner[Any]) -> None:
            runner.give(InputKind.MOVE_TILE, move)
            if runner.finished:
                runner.change(games=len(runner.run.record["games"]) + _FURTHER_EPISODES)

        player = self.app.intervene(player, "tile moved", give)
        if play or over:
            player.play()
