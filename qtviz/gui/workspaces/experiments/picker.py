"""The choice of part, group, measure or curve above a panel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from qtviz.experiments.results import PartResults
from qtviz.gui.widgets.controls import Choice

if TYPE_CHECKING:
    from qtviz.gui.workspaces.experiments.workspace import ExperimentsWorkspace

_NARROWEST_PICKER = 90


class Picker(Choice):
    """A choice that the workspace holds, so that all panels agree. With one option it hides."""

    def __init__(self, workspace: ExperimentsWorkspace, name: str) -> None:
        super().__init__(name, (), lambda: workspace.pick(name, self.value))
        self._workspace, self._name = workspace, name
        self.setMinimumWidth(_NARROWEST_PICKER)

    def among(self, options: Mapping[Any, str]) -> Any:
        """Offer these, and return the one picked, or else the first."""
        self.offer(options)
        picked = self._workspace.picked.get(self._name)
        self.choose(picked if picked in options else next(iter(options), None))
        self.setVisible(len(options) > 1)
        return self.value

    def part(self) -> PartResults | None:
        results = self._workspace.controller.results
        parts = results.parts if results else ()
        index = self.among({index: result.part.name for index, result in enumerate(parts)})
        return parts[index] if parts else None

    def measure(self, result: PartResults | None) -> Any:
        measures = result.measures if result else {}
        return self.among({name: each.measure.label for name, each in measures.items()})
