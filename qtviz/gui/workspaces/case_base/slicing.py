"""The slice of the states that all policy maps show, and the controls that choose it."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from qtviz.gui.widgets.controls import Choice
from qtviz.qcases.base import StateAxis
from qtviz.qcases.grids import MAX_AXES, Slice, StateGrid


class Slicing:
    """It starts where most states were visited, and moves to any state that is selected."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self._changed = changed
        self.start_at({})

    def start_at(self, fixed: Mapping[str, str]) -> None:
        """Forget the slice. The next has these axes at these values."""
        self._fixed = fixed
        self._axes: tuple[StateAxis, ...] = ()
        self._slice: Slice | None = None
        self._state: int | None = None

    def choose(self, grid: StateGrid, part: Slice) -> None:
        self._axes, self._slice = grid.axes, part
        self._changed()

    def current(self, grid: StateGrid, visited: NDArray[np.bool_], state: int | None) -> Slice:
        """Given which states were visited, and which one is selected."""
        if self._slice is None or self._axes != grid.axes:
            self._axes, self._slice = grid.axes, grid.slice_at(self._fixed, visited)
            self._fixed, self._state = {}, None
        if state is not None and state != self._state:
            self._slice = self._slice._replace(at=tuple(grid.points[state].tolist()))
        self._state = state
        return self._slice


class SliceControls:
    """A choice of the two axes to draw, and of a value on each other axis."""

    def __init__(self, slicing: Slicing) -> None:
        self._slicing = slicing
        self._shown: tuple[StateGrid, Slice] | None = None
        self.down = Choice("The axis that runs down", (), lambda: self._draw(self.down))
        self.across = Choice("The axis that runs across", (), lambda: self._draw(self.across))
        self.values = [
            Choice("The value at which this axis is sliced", (), partial(self._move, index))
            for index in range(MAX_AXES - 2)
        ]
        self.widgets = [*self.values, self.down, self.across]
        """For a panel's row of tools."""
        for widget in self.widgets:
            widget.setMaximumWidth(220)
            widget.hide()

    def show_slice(self, grid: StateGrid, visited: NDArray[np.bool_], state: int | None) -> Slice:
        """Show the `Slicing.current` slice, and return it."""
        part = self._slicing.current(grid, visited, state)
        if self._shown == (grid, part):
            return part
        self._shown = grid, part
        for choice, side, axis in (
            (self.down, "Down", part.down),
            (self.across, "Across", part.across),
        ):
            choice.offer({index: f"{side}: {each.name}" for index, each in enumerate(grid.axes)})
            choice.choose(axis)
            choice.setVisible(not grid.wrapped)
        for choice, axis in zip(self.values, part.fixed, strict=False):
            name, levels = grid.axes[axis]
            choice.offer({index: f"{name}: {level}" for index, level in enumerate(levels)})
            choice.choose(part.at[axis])
        for index, choice in enumerate(self.values):
            choice.setVisible(index < len(part.fixed))
        return part

    def hide(self) -> None:
        self._shown = None
        for widget in self.widgets:
            widget.hide()

    def _draw(self, chosen: Choice) -> None:
        """Choosing the axis that the other side has swaps the two."""
        if self._shown:
            (grid, part), down, across = self._shown, self.down.value, self.across.value
            if down == across:
                down, across = (down, part.down) if chosen is self.down else (part.across, across)
            self._slicing.choose(grid, part._replace(down=down, across=across))

    def _move(self, index: int) -> None:
        if self._shown:
            grid, part = self._shown
            at = list(part.at)
            at[part.fixed[index]] = self.values[index].value
            self._slicing.choose(grid, part._replace(at=tuple(at)))
