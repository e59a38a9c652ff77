"""Finds text that a reader cannot see whole, by watching what a widget paints."""

from itertools import combinations
from unittest.mock import patch

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QFontMetricsF, QImage, QPainter
from PySide6.QtWidgets import (
    QCheckBox,
    QLabel,
    QPushButton,
    QScrollArea,
    QTabBar,
    QTextBrowser,
    QWidget,
)

SLACK = 2


def clipped(root):
    """A line for each text under `root` that is cut off, or that another text covers."""
    found = [
        f"{problem}: {name_of(widget)}"
        for widget in root.findChildren(QWidget)
        if widget.isVisible() and not widget.visibleRegion().isEmpty()
        if (problem := problem_of(widget))
    ]
    return found + text_problems(root.grab, QWidget)


def shortened(root):
    """The texts that the product paints with an ellipsis for want of room."""
    found = []

    def watching(metrics):
        def elide(self, text, *how, original=metrics.elidedText):
            if (short := original(self, text, *how)) != text:
                found.append(text)
            return short

        return patch.object(metrics, "elidedText", elide)

    with watching(QFontMetrics), watching(QFontMetricsF):
        root.grab()
    return sorted(set(found))


def name_of(widget):
    text = widget.text() if isinstance(widget, QLabel | QPushButton | QCheckBox) else ""
    return text or widget.accessibleName() or type(widget).__name__


def problem_of(widget):
    parent = widget.parentWidget()
    scrolled = isinstance(parent.parentWidget(), QScrollArea)
    if widget.accessibleName() and not (scrolled or widget.isWindow()):
        room = parent.rect().adjusted(-SLACK, -SLACK, SLACK, SLACK)
        if not room.contains(widget.geometry()):
            return "sticks out"
    if isinstance(widget, QLabel) and widget.wordWrap():
        return "cut" if widget.heightForWidth(widget.width()) > widget.height() + SLACK else ""
    if isinstance(widget, QLabel | QPushButton | QCheckBox) and widget.text():
        spare = widget.size() - widget.sizeHint()
        return "cut" if min(spare.width(), spare.height()) < -SLACK else ""
    if isinstance(widget, QTextBrowser):
        return "too wide" if widget.horizontalScrollBar().maximum() else ""
    return ""


def tabs_out_of_sight(root):
    return [
        bar.tabText(index)
        for bar in root.findChildren(QTabBar)
        if bar.isVisible() and not bar.visibleRegion().isEmpty()
        for index in range(bar.count())
        if bar.tabRect(index).right() > bar.width() + SLACK or bar.tabRect(index).left() < -SLACK
    ]


def text_problems(paint, surface=QImage):
    """Of the texts that `paint` draws on widgets or on images."""
    found, inked, original = [], {}, QPainter.drawText

    def draw(painter, place, *rest):
        original(painter, place, *rest)
        text, metrics = rest[-1], QFontMetricsF(painter.font())
        if not text.strip() or not isinstance(device := painter.device(), surface):
            return
        if isinstance(place, QPointF):
            box = metrics.boundingRect(text).translated(place)
        else:
            flags = int(getattr(rest[0], "value", rest[0])) if len(rest) > 1 else 0
            box = metrics.boundingRect(QRectF(place), flags, text)
        ink = box.adjusted(0, metrics.ascent() - metrics.capHeight(), 0, -metrics.descent())
        if not (isinstance(place, QPointF) or flags & Qt.TextFlag.TextDontClip.value):
            found.extend([f"cut: {text}"] * (not holds(QRectF(place), ink)))
        ink = painter.worldTransform().mapRect(ink)
        parent = device.parentWidget() if surface is QWidget else None
        scrolls = parent and any(
            bar.isVisible() for bar in parent.findChildren(QWidget) if is_bar(bar)
        )
        if not (scrolls or holds(QRectF(device.rect()), ink)):
            found.append(f"runs off {name_of(device) if parent else 'the figure'}: {text}")
        inked.setdefault(device if surface is QWidget else None, {})[ink.getRect()] = text

    with patch.object(QPainter, "drawText", draw):
        paint()
    for texts in inked.values():
        for (one, first), (other, second) in combinations(texts.items(), 2):
            shared = QRectF(*one) & QRectF(*other)
            if min(shared.width(), shared.height()) > SLACK:
                found.append(f"overlap: {first} and {second}")
    return sorted(set(found))


def is_bar(widget):
    return widget.inherits("QScrollBar")


def holds(room, ink):
    return room.adjusted(-SLACK, -SLACK, SLACK, SLACK).contains(ink)
