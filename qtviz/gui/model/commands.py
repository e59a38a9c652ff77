"""An action, declared once for its menu, its keys, the palette and the key list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from qtviz.gui.widgets.keys import key_name

Menu = Literal["File", "Export", "Edit", "Run", "Go", "View", "Workspace", "Help"]


@dataclass(frozen=True, eq=False)
class Command:
    menu: Menu
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None
    starts_group: bool = False

    @property
    def caption(self) -> str:
        """For a button's tooltip: "Step back (Left)"."""
        return f"{self.text} ({key_name(self.keys[0])})" if self.keys else self.text
