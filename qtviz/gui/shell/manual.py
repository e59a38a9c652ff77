"""The manual, in a window of its own."""

import re
from html import escape, unescape
from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextCursor, QTextDocument
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.style import update_style
from qtviz.gui.widgets.theme import theme

_FRONT_PAGE = "README.md"
_WIDTH, _PICTURE_WIDTH = 940, 840
_STYLE = """
body {{ font-size: 15px; }}
p, li {{ line-height: 3; -qt-line-height-type: line-distance; }}
h2, h3 {{ margin-top: 26px; }}
a {{ color: {t.accent}; }}
img {{ max-width: 100%; }}
pre {{ background: {t.raised}; white-space: pre-wrap; }}
code {{ font-size: 13px; }}
table {{ border-collapse: collapse; margin: 10px 0; }}
th, td {{ border: 1px solid {t.border}; padding: 5px 8px; }}
th {{ background: {t.raised}; text-align: left; }}
"""


def page_html(path: Path) -> str:
    """A Markdown page, with the anchors that GitHub gives its headings, or an example's code."""

    def anchored(heading: re.Match[str]) -> str:
        words = re.sub(r"[^\w -]", "", unescape(re.sub("<.*?>", "", heading[2])))
        return f'{heading[1]}<a name="{words.lower().replace(" ", "-")}"></a>{heading[2]}'

    text = path.read_text("utf-8")
    if path.suffix != ".md":
        return f"<pre><code>{escape(text)}</code></pre>"
    html = re.sub(r"(<h\d>)(.*)", anchored, MarkdownIt("js-default").render(text))
    return html.replace("<table>", '<table width="99%">')  # Qt rounds each column up


@catches_errors
class _Browser(QTextBrowser):
    """Qt's own Markdown reader makes no anchors and takes no style sheet, so pages become HTML."""

    def doSetSource(self, name: QUrl | str, _kind: object = None) -> None:
        super().doSetSource(name, QTextDocument.ResourceType.HtmlResource)

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        path = self.source().resolved(name).toLocalFile()
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return f"<body>{page_html(Path(path))}</body>"
        picture, ratio = QImage(path), self.devicePixelRatio()
        picture = picture.scaledToWidth(  # Qt would shrink it by dropping pixels
            round(min(picture.width(), _PICTURE_WIDTH) * ratio),
            Qt.TransformationMode.SmoothTransformation,
        )
        picture.setDevicePixelRatio(ratio)
        return picture

    def restyle(self) -> None:
        self.document().setDefaultStyleSheet(_STYLE.format(t=theme()))
        scrolled = self.verticalScrollBar().value()
        if not self.source().isEmpty():
            self.reload()
        self.verticalScrollBar().setValue(scrolled)


@catches_errors
class Manual(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("qtviz manual")
        self.browser = _Browser(openExternalLinks=True)
        self.browser.setAccessibleName("Manual")
        self.browser.document().setDocumentMargin(20)
        self.back = QPushButton("Back", autoDefault=False)
        self.back.setShortcut(QKeySequence.StandardKey.Back)
        self.back.clicked.connect(self.browser.backward)
        self.browser.backwardAvailable.connect(self.back.setEnabled)
        self.contents = QPushButton("Contents", autoDefault=False)
        self.contents.clicked.connect(lambda: self.open_page(_FRONT_PAGE))
        self.search = QLineEdit(placeholderText="Find on this page")
        self.search.setAccessibleName("Find on this page")
        self.search.returnPressed.connect(self._find)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        bar, layout = QHBoxLayout(), QVBoxLayout(self)
        for control in (self.back, self.contents, self.search):
            bar.addWidget(control)
        layout.addLayout(bar)
        layout.addWidget(self.browser)
        self.resize(min(window.width(), _WIDTH), window.height())
        self.follow_theme()

    def follow_theme(self) -> None:
        update_style(self)

    def open_page(self, name: str) -> None:
        self.show()
        self.browser.setSource(QUrl.fromLocalFile(str(files("qtviz.docs").joinpath(name))))
        self.browser.setFocus()
        self.activateWindow()

    def _find(self) -> None:
        if not self.browser.find(self.search.text()):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(self.search.text())
