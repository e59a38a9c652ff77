"""A docked view with a title bar, which its workspace refreshes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Protocol

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QAbstractSpinBox,
    QDockWidget,
    QHBoxLayout,
    QVBoxLayout,
    QWidget,
)

from qtviz.gui.model.app_model import AppModel
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.player import Player
from qtviz.gui.widgets.canvas import Canvas
from qtviz.gui.widgets.control_values import control_value, set_control_value
from qtviz.gui.widgets.controls import IconButton, fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.flow import FlowLayout
from qtviz.gui.widgets.text import label

_CLICKS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease)
_INPUT = {
    *_CLICKS,
    *(QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseMove, QEvent.Type.Wheel),
    *(QEvent.Type.ContextMenu, QEvent.Type.ToolTip),
}


class PanelHost(Protocol):
    """What any panel may ask of the workspace that docks it."""

    app: AppModel
    source_id: str
    player: Player | None

    @property
    def has_content(self) -> bool: ...
    def add_panel(self, panel: Panel) -> None: ...
    def show_panel(self, panel: Panel) -> None: ...
    def schedule(self) -> None: ...
    def async_value(
        self, label: str, changed: Callable[[], object], *, kernels: str = ""
    ) -> AsyncValue[Any]: ...


@catches_errors
class Panel(QDockWidget):
    """Subclasses implement `refresh`. Its key names it in layouts, lessons and `qtviz figure`."""

    unsaved_controls: ClassVar[tuple[str, ...]] = ()
    """The public controls that a bookmark must not set, because they change more than the view."""

    depends_on_size: ClassVar[bool] = False
    """Whether `refresh` reads the size, and so must run again after a resize."""

    export_requested = Signal(object)

    def __init__(
        self,
        workspace: PanelHost,
        key: str,
        title: str,
        view: QWidget | None = None,
        *,
        corner: Sequence[QWidget] = (),
        tools: Sequence[QWidget] = (),
        figure: QWidget | None = None,
    ) -> None:
        """Without a view it is an empty frame, until `set_view` is called."""
        super().__init__(title)
        self.setObjectName(key)
        self.key = key
        self.stale = True
        self.in_front = False
        self.workspace = workspace
        self.visibilityChanged.connect(self._visibility_changed)
        workspace.add_panel(self)
        if view is not None:
            self.set_view(view, corner=corner, tools=tools, figure=figure)

    def set_view(
        self,
        view: QWidget,
        *,
        corner: Sequence[QWidget] = (),
        tools: Sequence[QWidget] = (),
        figure: QWidget | None = None,
    ) -> None:
        """A control or two fit in the `corner` of the title bar; `tools` get a row that wraps.

        `figure` is the part of the view that is exported, if not all of it.
        """
        self.figure = figure or view
        self.setTitleBarWidget(self._title_bar(self.windowTitle(), corner))
        body = QWidget()
        body.setObjectName("panelBody")
        tool_row = [fill(QVBoxLayout(), FlowLayout(*tools), margins=(8, 0, 8, 0))] if tools else []
        fill(QVBoxLayout(body), *tool_row, view, stretch=view, margins=(2, 0, 2, 4), spacing=3)
        self.setWidget(body)
        for area in body.findChildren(QAbstractScrollArea):
            area.viewport().installEventFilter(self)
        for canvas in body.findChildren(Canvas):
            canvas.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Redraw a stale view before the mouse acts on it. A click commits any typed number."""
        if (kind := event.type()) not in _INPUT:
            return False
        if kind in _CLICKS and isinstance(box := self.window().focusWidget(), QAbstractSpinBox):
            box.clearFocus()
        if self.stale and self.workspace.has_content:
            self.stale = False
            self.refresh()
        return False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.depends_on_size:
            self.invalidate()

    def refresh(self) -> None:
        """Draw the current state in a few milliseconds; slower work needs an `async_value`.

        It is called only while the panel can be seen and the workspace has something to show: after
        the cursor, the document, the selection or the theme changed, and after `invalidate`.
        """

    def invalidate(self) -> None:
        """Ask for a `refresh` soon."""
        self.stale = True
        self.workspace.schedule()

    def async_value(self, label: str, *, kernels: str = "") -> AsyncValue[Any]:
        """A value that a worker computes for this panel, which refreshes when it arrives."""
        return self.workspace.async_value(label, self.invalidate, kernels=kernels)

    def view_options(self) -> dict[str, Any]:
        """What a bookmark keeps: the values of its public controls, by their attributes' names.

        Those names are stored in files, so keep them. A subclass adds what no control holds.
        """
        return {
            name: value
            for name, control in self._controls().items()
            if (value := control_value(control)) is not None
        }

    def set_view_option(self, name: str, value: Any) -> None:
        """Set one of the `view_options`. A value that is not on offer is ignored."""
        set_control_value(self._controls().get(name), value)

    def _controls(self) -> dict[str, object]:
        """A group of controls lists them as its `widgets`, and they are named by their places."""
        found: dict[str, object] = {}
        for name, value in vars(self).items():
            if not name.startswith("_") and name not in self.unsaved_controls:
                group = enumerate(getattr(value, "widgets", ()))
                found |= {name: value, **{f"{name}.{place}": each for place, each in group}}
        return found

    def bring_forward(self) -> None:
        self.workspace.show_panel(self)
        self.raise_()

    def _visibility_changed(self, visible: bool) -> None:
        self.in_front = visible
        self.workspace.schedule()

    def _title_bar(self, title: str, corner: Sequence[QWidget]) -> QWidget:
        bar = QWidget()
        bar.setObjectName("panelTitle")
        export = IconButton("tray-arrow-down", f"Export {title}…", self._request_export, size=14)
        hide = IconButton("close", f"Hide {title}", self.close, size=14)
        parts = label(title, "title"), *corner, export, hide
        fill(QHBoxLayout(bar), *parts, stretch=parts[0], margins=(10, 3, 4, 1), spacing=3)
        return bar

    def _request_export(self) -> None:
        self.export_requested.emit(self)
