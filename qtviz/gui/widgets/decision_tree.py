"""A decision tree, drawn from left to right."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QTransform

from qtviz.gui.widgets.axes import NameAxis
from qtviz.gui.widgets.eliding import Labels
from qtviz.gui.widgets.legend import LegendEntry
from qtviz.gui.widgets.painting import CENTRE, SMALL
from qtviz.gui.widgets.plot import Layer, Plot
from qtviz.gui.widgets.theme import faded, theme
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.decisions import Decision
from qtviz.runs.formatting import counted

_BOX_SHARE = 0.52
"""Of a level's width; the answers are written in the rest."""
_END_PIXELS, _LEVEL_PIXELS = 15, 110


class DecisionTreeView(Plot):
    def __init__(self) -> None:
        self.levels = NameAxis("bottom", "Questions answered")
        super().__init__("Decision tree", self.levels, NameAxis("left"))
        self.nodes: Sequence[Decision] = ()
        self._actions: Sequence[str] = ()
        self._folded: set[Decision] = set()
        """The questions whose answers are not shown."""
        self._answers = self._texts = Labels(())
        self.view.invertY()
        self.allow_zoom()
        Layer(self.view, self._draw_nodes)

    def show_nodes(self, title: str, nodes: Sequence[Decision], actions: Sequence[str]) -> None:
        self.nodes, self._actions, colours = nodes, actions, theme()
        parents = {node.parent for node in nodes}
        ends = [node for index, node in enumerate(nodes) if index not in parents]
        self._folded = {node for node in ends if node.question}
        self._answers = Labels([node.answer for node in nodes])
        self._texts = Labels([self._text(node) for node in nodes])
        depth, leaves = max(n.depth for n in nodes) + 1, len(ends)
        self.levels.set_names([str(level) for level in range(depth)])
        self.set_extent((0.5 - _BOX_SHARE * 0.6, depth - 0.5 + _BOX_SHARE * 0.6), (0, leaves))
        keys = [
            LegendEntry("question", colours.muted, "outline"),
            *[LegendEntry("further questions", colours.muted, "dots")] * bool(self._folded),
            *dict.fromkeys(sorted(_leaf_key(node) for node in nodes if not node.question)),
        ]
        self.set_heading(title, keys)

    @property
    def room(self) -> tuple[int, int]:
        """How many ends, and how many questions in a row, can be read without zooming."""
        height, width = self.height() / theme().scale, self.width() / theme().scale
        return max(int((height - 100) / _END_PIXELS), 4), max(int(width / _LEVEL_PIXELS) - 1, 2)

    def describe(self, point: QPointF) -> str:
        level = [node for node in self.nodes if node.depth == int(point.x())]
        node = min(level, key=lambda node: abs(node.x + 0.5 - point.y()), default=None)
        if node is None or abs(node.x + 0.5 - point.y()) > 0.5:
            return ""
        lines = [self._text(node), f"{counted(node.support, 'state')}, {node.rules:,} with a rule"]
        while node.parent != UNKNOWN:
            answer, node = node.answer, self.nodes[node.parent]
            lines.insert(0, f"{node.question}: {answer}")
        return "\n".join(lines)

    def _text(self, node: Decision) -> str:
        if node in self._folded:
            return counted(node.support, "state")
        action = self._actions[node.action]
        return f"{node.question}?" if node.question else "action " * action.isdecimal() + action

    def _draw_nodes(self, painter: QPainter, to_pixels: QTransform) -> None:
        colours, column = theme(), to_pixels.m11()
        width = min(column * _BOX_SHARE, 110 * colours.scale)
        height = min(to_pixels.m22() - 2, 24 * colours.scale)
        legible = height >= 11 * colours.scale and width >= 20
        centres = [to_pixels.map(QPointF(node.depth + 0.5, node.x + 0.5)) for node in self.nodes]
        painter.setFont(colours.font(SMALL))

        def write(box: QRectF, text: str, among: Labels, colour: str) -> None:
            if legible:
                painter.setPen(QColor(colour))
                text = among.fitted(text, painter.fontMetrics(), box.width())
                painter.drawText(box, CENTRE | Qt.TextFlag.TextDontClip, text)

        for node, centre in zip(self.nodes, centres, strict=True):
            box = QRectF(centre.x() - width / 2, centre.y() - height / 2, width, height)
            if node.parent != UNKNOWN:
                start = centres[node.parent] + QPointF(width / 2, 0)
                bend = QPointF(start.x() + 6, centre.y())
                painter.setPen(colours.pen(faded(colours.muted, 0.6)))
                corners = [start, start + QPointF(6, 0), bend, QPointF(box.left(), centre.y())]
                painter.drawPolyline(corners)
                above = QRectF(bend.x(), centre.y() - 14 * colours.scale, box.left() - bend.x(), 14)
                write(above, node.answer, self._answers, colours.muted)
            key = LegendEntry("", colours.muted, "outline") if node.question else _leaf_key(node)
            filled = key.shape == "box"
            dashed = Qt.PenStyle.DotLine if node in self._folded else Qt.PenStyle.SolidLine
            painter.setPen(colours.pen(key.colour, 1, dashed))
            painter.setBrush(QColor(key.colour if filled else colours.panel))
            painter.drawRoundedRect(box, 4, 4)
            write(box, self._text(node), self._texts, colours.panel if filled else colours.text)


def _leaf_key(leaf: Decision) -> LegendEntry:
    """A leaf counts as by a rule only if each of its states has one."""
    if not leaf.support:
        return LegendEntry("action, guessed", theme().highlight, "outline")
    if leaf.rules < leaf.support:
        return LegendEntry("action, by a vote", theme().finding, "outline")
    return LegendEntry("action, by a rule", theme().finding)
