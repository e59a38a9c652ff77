"""Text in widgets. Qt guesses whether a string is markup; these never let it."""

import re
from collections.abc import Iterable
from html import escape

from PySide6.QtCore import QEvent, QRectF, Qt, QUrl, Signal
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPalette,
    QTextDocument,
    QTextOption,
)
from PySide6.QtWidgets import QLabel, QTextBrowser

from qtviz.gui.widgets.eliding import report_shortened
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.painting import LEFT, set_text_style
from qtviz.gui.widgets.theme import theme

_HINT = re.compile(r"<span class='hint'.*?</span>", re.DOTALL)
_CONTINUED = "The rest needs a larger figure."


def tip(text: str) -> str:
    """Plain text as a tooltip."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>" if text else ""


def literal(text: str) -> str:
    """Plain text for a menu, tab or button, where & would mark a mnemonic."""
    return text.replace("&", "&&")


def label(text: str = "", tone: str = "", *, wrap: bool = False) -> QLabel:
    """A plain-text label. Tones: muted, error, title, headline."""
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("tone", tone)
    return result


def coloured(text: str, colour: str, *, bold: bool = False) -> str:
    """Plain text as markup in a colour."""
    weight = "; font-weight: 600" if bold else ""
    return f"<span style='color: {colour}{weight}'>{escape(text)}</span>"


def hint(text: str) -> str:
    """Markup for plain text that says what to click or press. Exports leave it out."""
    return f"<span class='hint' style='color: {theme().muted}'>{escape(text)}</span>"


def link(text: str, target: str) -> str:
    """Markup for a link, whose target `Explanation.followed` reports."""
    return f"<a href='{escape(target)}'>{escape(text)}</a>"


def markup_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """A table of cells that are already markup. All columns but the first align right."""

    def row(cells: Iterable[str], tag: str) -> str:
        first, *others = cells
        return f"<{tag} align='left'>{first}</{tag}>" + "".join(
            f"<{tag} align='right' class='beside'>{cell}</{tag}>" for cell in others
        )

    lines = [row(header, "th"), *(row(cells, "td") for cells in rows)]
    return f"<table cellspacing='0'><tr>{'</tr><tr>'.join(lines)}</tr></table>"


@catches_errors
class Explanation(QTextBrowser):
    """Selectable prose. The caller escapes every word of it that comes from a user or a file."""

    followed = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName(name)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # a number is never split
        self.anchorClicked.connect(self._follow)
        self._markup = ""
        self.restyle()

    def explain(self, markup: str) -> None:
        if markup != self._markup:
            self._markup, scrolled = markup, self.verticalScrollBar().value()
            self.setHtml(markup)
            self.verticalScrollBar().setValue(scrolled)

    def draw(self, painter: QPainter) -> None:
        """For an export: from the top, with as many whole paragraphs as fit."""
        colours, document, height = theme(), QTextDocument(), float(self.height())
        document.setDefaultFont(colours.font())
        document.setDefaultTextOption(self.document().defaultTextOption())
        plain_links = f"a {{ color: {colours.text}; }}" * colours.printed
        document.setDefaultStyleSheet(self.document().defaultStyleSheet() + plain_links)
        document.setHtml(self._markup if colours.hints else _HINT.sub("", self._markup))
        document.setTextWidth(self.width())
        layout = document.documentLayout()
        if document.size().width() > self.width() + 1:
            report_shortened(f"{self.accessibleName()}: a wide table")
        if document.size().height() > height + 8:
            report_shortened(self.accessibleName())
            line = set_text_style(painter, colours.muted).height()
            blocks = map(document.findBlockByNumber, range(document.blockCount()))
            boxes = map(layout.blockBoundingRect, blocks)
            height = min((b.top() for b in boxes if b.bottom() > height - line), default=height)
            if colours.printed:
                painter.drawText(QRectF(4, height, self.width(), line), LEFT, _CONTINUED)
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, QColor(colours.text))
        context.clip = QRectF(0, 0, self.width(), height - 1)
        painter.save()
        painter.setClipRect(context.clip)
        layout.draw(painter, context)
        painter.restore()

    def event(self, event: QEvent) -> bool:
        """Having been clicked, it takes Copy but leaves the arrows and Space to the player."""
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.isAccepted() or event.matches(QKeySequence.StandardKey.Copy))
            return True
        return super().event(event)

    def restyle(self) -> None:
        self.document().setDefaultStyleSheet(
            f"h4 {{ color: {theme().muted}; margin: 8px 0 2px 0; font-weight: 600; }}"
            f"th {{ color: {theme().muted}; font-weight: 400; }} td, th {{ padding: 1px 0; }}"
            ".beside { padding-left: 12px; } table { margin: 2px 0 6px 0; }"
            f"p {{ margin: 0 0 4px 0; }} a {{ color: {theme().accent}; text-decoration: none; }}"
        )
        self.setHtml(self._markup)

    def _follow(self, url: QUrl) -> None:
        self.followed.emit(url.toString())
