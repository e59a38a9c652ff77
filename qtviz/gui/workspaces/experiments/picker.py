"""The choice of part, group, measure or curve above a panel."""

from collections.abc import Mapping
from typing import Any

from qtviz.experiments.results import PartResults
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.workspaces.experiments.controller import StudyController

_NARROWEST_PICKER = 90


class Picker(Choice):
    """Panels' pickers of one name show the same choice. One with a single option is hidden."""

    def __init__(self, controller: StudyController, name: str) -> None:
        super().__init__(name, (), lambda: controller.pick(name, self.value))
        self._controller, self._name = controller, name
        self.setMinimumWidth(_NARROWEST_PICKER)

    def select_from(self, options: Mapping[Any, str]) -> Any:
        """Offer these, and return the one picked, or else the first."""
        self.offer(options)
        picked = self._controller.picked.get(self._name)
        self.choose(picked if picked in options else next(iter(options), None))
        self.setVisible(len(options) > 1)
        return self.value

    def part(self) -> PartResults | None:
        results = self._controller.results
        parts = results.parts if results else ()
        index = self.select_from({index: result.part.name for index, result in enumerate(parts)})
        return parts[index] if parts else None

    def measure(self, result: PartResults | None) -> Any:
        measures = result.measures if result else {}
        return self.select_from({name: each.measure.label for name, each in measures.items()})
