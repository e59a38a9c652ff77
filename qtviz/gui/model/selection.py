"""The one selection that all views share."""

from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal


@dataclass(frozen=True)
class Selected:
    """Ids and indices, all within the case base of one run."""

    run: str = ""
    cases: frozenset[int] = frozenset()
    state: int | None = None
    feature: int | None = None


class Selection(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._selected = Selected()

    def within(self, run: str) -> Selected:
        """What is selected in this run; nothing, if the selection lies in another."""
        return self._selected if self._selected.run == run else Selected(run)

    def select(self, run: str, **parts: Any) -> None:
        """Change some parts: `select(run.id, cases=frozenset({3}))`."""
        selected = replace(self.within(run), **parts)
        if selected != self._selected:
            self._selected = selected
            self.changed.emit()

    def clear(self) -> None:
        self.select("")
