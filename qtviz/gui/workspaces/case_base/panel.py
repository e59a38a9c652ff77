"""The base class of this workspace's panels, which depend on its `Explorer` alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.table_view import TableView
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.case_base.explorer import Explorer, waiting_message
from qtviz.qcases.invariants import Invariants
from qtviz.runs.progress import Progress
from qtviz.session.prepared_analysis import ClusteredCases

T = TypeVar("T")


class CasePanel(Panel):
    """Subclasses implement `build`, and `show_cases` or `refresh`. Their figure can show a message.

    A panel is an empty frame until it is first needed: building them all would stall the window.
    """

    built = False
    _shown: tuple[object, ...] = ()

    def __init__(self, explorer: Explorer, key: str, title: str) -> None:
        super().__init__(explorer.workspace, key, title)
        self.explorer = explorer
        self._values: dict[str, AsyncValue[Any]] = {}

    @cached_property
    def figure(self) -> QWidget:  # type: ignore[override]
        self.build_once()
        return self.figure  # which `set_view` has now set

    def build(self) -> None:
        """Make the widgets, and `set_view` the panel with them."""
        raise NotImplementedError

    def reset(self) -> None:
        """Called after `build`, and when another run is to be shown."""

    def show_cases(self, clustering: ClusteredCases) -> None:
        """Like `refresh`, given at least one case."""
        raise NotImplementedError

    def bring_forward(self) -> None:
        self.build_once()
        super().bring_forward()

    def refresh(self) -> None:
        self.build_once()
        if clustering := self.explorer.clustering:
            self.show_cases(clustering)
        else:
            self.show_message(self.explorer.message)

    def fetch(
        self,
        label: str,
        inputs: tuple[Any, ...],
        work: Callable[[Progress], T],
        kernels: str = "",
        about: object = None,
    ) -> T | None:
        """The panel's `AsyncValue` of this label, with the reason shown while it has no value."""
        if label not in self._values:
            self._values[label] = self.async_value(label, kernels=kernels)
        value: AsyncValue[T] = self._values[label]
        if (found := value.get(inputs, work, about=about)) is None:
            self.show_message(waiting_message(value))
        return found

    def fetch_invariants(self, clustering: ClusteredCases) -> Invariants | None:
        """The explorer's, with the reason shown in the panel while there are none."""
        if (found := self.explorer.invariants(clustering)) is None:
            self.show_message(self.explorer.no_invariants)
        return found

    def is_new(self, *inputs: object) -> bool:
        """Whether the inputs, which must determine all that is drawn, have changed.

        Most refreshes during a run or a drag change nothing in a given panel, and painting is slow.
        """
        before, self._shown = self._shown, (theme(), *inputs)
        return self._shown != before

    def show_message(self, message: str) -> None:
        self._shown = ()
        figure: Any = self.figure
        if isinstance(figure, TableView):
            figure.message = message
            figure.show_rows(0, [])
        else:
            figure.show_message(message)

    def build_once(self) -> None:
        if not self.built:
            self.built = True
            self.build()
            self.reset()
