"""Colours, type and line weights. Views read `theme()` when they draw, and never keep a colour."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QFont, QPen

_PRESENTER_SCALES = (1.0, 2.0)
_PRESENTER_ROOM = (960, 540)
_TYPE_PIXELS = 13


@dataclass(frozen=True)
class Theme:
    """Blue is ours or good for us, and orange theirs: a pair that survives colour blindness."""

    name: str
    window: str
    panel: str
    raised: str
    border: str
    text: str
    muted: str
    accent: str
    ours: str
    theirs: str
    highlight: str
    """Marks the present moment: the current row, the last move."""
    finding: str
    """Marks what an analysis found or a learner stored."""
    retrieval: str
    error: str
    categories: tuple[str, ...]
    groups: tuple[str, ...]
    """For opponents, contexts and features' values. None is like a cluster's or a team's colour."""
    diverging: tuple[str, ...]
    """From most negative, through zero, to most positive. Neither end is a team's colour."""
    sequential: tuple[str, ...]
    scale: float = 1.0
    """Multiplies type sizes and line weights."""
    printed: bool = False
    """Whether a figure is being drawn, which has no cursor lines or handles."""
    hints: bool = True
    """Whether views say what to click, drag or press, which no exported picture should."""

    def category(self, index: int) -> str:
        return self.categories[index % len(self.categories)]

    def group(self, index: int) -> str:
        return self.groups[index % len(self.groups)]

    def ink(self, colour: str) -> str:
        """A group's colour as text, for which the fill has too little contrast with a panel."""
        return QColor(colour).lighter(150 if self.name == "dark" else 60).name()

    def for_presenting(self, size: QSize) -> Theme:
        """With the largest type that leaves a window of this size room for its panels."""
        fitting = np.divide(size.toTuple(), _PRESENTER_ROOM).min()
        return replace(self, scale=round(float(fitting.clip(*_PRESENTER_SCALES)), 1))

    def font(self, size: float = 1.0, *, bold: bool = False) -> QFont:
        """The application's font at `size` times the usual size."""
        font = QFont()
        font.setPixelSize(round(_TYPE_PIXELS * size * self.scale))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        return font

    def pen(
        self, colour: str | QColor, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine
    ) -> QPen:
        """Not cosmetic, or lines would thin to hairs on a dense screen and in a large export."""
        return QPen(QColor(colour), width * self.scale, style)


DARK = Theme(
    name="dark",
    window="#111419",
    panel="#1a1e25",
    raised="#262c36",
    border="#333b47",
    text="#e6eaf0",
    muted="#9aa5b5",
    accent="#5aabff",
    ours="#56b4e9",
    theirs="#f5923e",
    highlight="#ffe066",
    finding="#34d3a0",
    retrieval="#e08fd0",
    error="#ff8a80",
    categories=(
        *("#56b4e9", "#f0a52e", "#2fc79a", "#dd8fbb", "#ece45c", "#8d8bf5"),
        *("#f2703f", "#9adbe8", "#a9b845", "#c06be0", "#d9b99b", "#b4bcc8"),
    ),
    groups=(
        *("#9858b8", "#108010", "#c06000", "#0090b0", "#a83058", "#0860c0"),
        *("#808858", "#307068", "#b86880", "#785878", "#786020", "#08a058"),
    ),
    diverging=("#d6c4ff", "#8b68e0", "#474c56", "#6fa626", "#d8f58c"),
    sequential=("#2d2a55", "#3b528b", "#21918c", "#5ec962", "#fde725"),
)

LIGHT = Theme(
    name="light",
    window="#eceff4",
    panel="#ffffff",
    raised="#f3f5f8",
    border="#d2d8e1",
    text="#1b2330",
    muted="#5a6577",
    accent="#1367d0",
    ours="#0072b2",
    theirs="#d55e00",
    highlight="#b07d00",
    finding="#008a64",
    retrieval="#aa3f92",
    error="#bb2a20",
    categories=(
        *("#0072b2", "#e08f00", "#009e73", "#c2639a", "#8f8a12", "#4f46b8"),
        *("#d04a12", "#3fa9c9", "#4f7a28", "#8e3bb0", "#96694a", "#69727f"),
    ),
    groups=(
        *("#c088f0", "#a0d858", "#00d0f8", "#f8a080", "#90b088", "#f0b800"),
        *("#f878b0", "#d0b8e0", "#00d8a8", "#88b0f8", "#a0b010", "#f898f8"),
    ),
    diverging=("#41207d", "#9f86d6", "#dedede", "#9cc84b", "#33610a"),
    sequential=("#f4efa8", "#7ccf7a", "#21918c", "#3b528b", "#440154"),
)

THEMES = {theme.name: theme for theme in (DARK, LIGHT)}

_current = DARK


def theme() -> Theme:
    return _current


def use_theme(chosen: Theme) -> None:
    """Change what `theme()` returns. Views follow when they are next restyled."""
    global _current
    _current = chosen


def faded(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def rgba(colour: str) -> NDArray[np.uint8]:
    parts: Any = QColor(colour).getRgb()
    return np.array(parts, np.uint8)


@cache
def ramp(stops: tuple[str, ...]) -> NDArray[np.uint8]:
    """Shape (255, 4): colours evenly through `stops`, the middle one exactly in the middle."""
    channels = np.array([rgba(stop) for stop in stops]).T
    places = np.linspace(0, len(stops) - 1, 255)
    mixed = [np.interp(places, np.arange(len(stops)), channel) for channel in channels]
    return np.stack(mixed, axis=1).round().astype(np.uint8)
