"""Sliders for ε, α and γ, which change the run at the cursor."""

from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QSlider, QWidget

from qtviz.agents.settings import LearnerSettings
from qtviz.gui.model.panel import PanelHost
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import label, tip
from qtviz.runs.runner import Runner

_NAMES = ("epsilon", "alpha", "gamma")
_LONGEST_CAPTION = "Learning rate α = 0.02"
_NOTCHES = 100
_DELAY_MS = 250


@catches_errors
class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not change the run."""
        event.ignore()


class LearningSliders(QWidget):
    """At the end of a run they apply a few times a second. In the past, letting go forks."""

    def __init__(self, workspace: PanelHost) -> None:
        super().__init__()
        self._workspace = workspace
        self._wanted: dict[str, float] = {}
        self._source, self._alpha_falls = "", False
        self.sliders = {name: _Slider(Qt.Orientation.Horizontal) for name in _NAMES}
        self._captions = {name: label() for name in _NAMES}
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._apply)
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 0, 8, 2)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(0)
        for column, (name, slider) in enumerate(self.sliders.items()):
            field = LearnerSettings.model_fields[name]
            slider.setRange(0, _NOTCHES)
            slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            slider.setAccessibleName(field.title or name)
            slider.valueChanged.connect(lambda at, name=name: self._want(name, at / _NOTCHES))
            slider.sliderReleased.connect(self._apply)
            for row, widget in enumerate((self._captions[name], slider)):
                widget.setToolTip(
                    tip(f"{field.description} In the past, a change starts a branch.")
                )
                widget.setMinimumWidth(60)
                grid.addWidget(widget, row, column)
            grid.setColumnStretch(column, 1)

    @property
    def busy(self) -> bool:
        return self._timer.isActive()

    def refresh(self) -> None:
        """Show the settings at the cursor, except while a change is on its way."""
        player = self._workspace.player
        if player is None or self.busy or self._held:
            return
        settings = player.run.settings_at(player.run.steps if self._live else player.cursor)
        self._alpha_falls = settings.step_size == "visits"
        for name, slider in self.sliders.items():
            with QSignalBlocker(slider):
                slider.setValue(round(getattr(settings, name) * _NOTCHES))
            self._show_value(name, getattr(settings, name))

    @property
    def _held(self) -> bool:
        return any(slider.isSliderDown() for slider in self.sliders.values())

    @property
    def _live(self) -> bool:
        player = self._workspace.player
        assert player is not None
        return (player.simulating and not player.detached) or player.cursor == player.run.steps

    def _show_value(self, name: str, value: float) -> None:
        title, caption = self.sliders[name].accessibleName(), self._captions[name]
        fits = caption.fontMetrics().horizontalAdvance(_LONGEST_CAPTION) <= self.width() / 3 - 10
        sign = "≥" if name == "alpha" and self._alpha_falls else "="
        caption.setText(f"{title if fits else title[-1]} {sign} {value:g}")

    def _want(self, name: str, value: float) -> None:
        self._wanted[name], self._source = value, self._workspace.source_id
        self._show_value(name, value)
        if not self.busy:
            self._timer.start()

    def _apply(self) -> None:
        player, app = self._workspace.player, self._workspace.app
        if player is None or not self._wanted or self._source != self._workspace.source_id:
            self._wanted = {}
            self.refresh()
            return
        if self._held and not self._live:
            return
        values, self._wanted = self._wanted, {}
        over = player.finished and self._live

        def change(runner: Runner[Any]) -> None:
            """A finished run plays as many games again as it began with, or nothing would show."""
            games = len(runner.run.record["games"]) + runner.run.settings.games
            runner.change(**values, **({"games": games} if runner.finished else {}))

        summary = ", ".join(
            f"{self.sliders[n].accessibleName()[-1]} = {values[n]:g}" for n in values
        )
        changed = app.intervene(player, summary, change)
        if over or changed is not player:
            changed.play()
        self._timer.start()  # the worker records the change meanwhile
