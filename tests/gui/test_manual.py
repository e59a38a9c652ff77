"""F1 opens the manual, whose links, pictures and tables work."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QTextCursor
from PySide6.QtTest import QTest

from qtviz.gui.shell.manual import Manual, page_html
from qtviz.gui.widgets.theme import theme

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def manual(user):
    user.press("F1")
    return user.window.findChild(Manual)


def test_it_stays_open_while_its_reader_opens_a_file(user, manual):
    user.command("Open the demo")
    assert manual.isVisible()


def title(manual):
    return manual.browser.document().firstBlock().text()


def click_link(manual, text):
    browser = manual.browser
    browser.moveCursor(QTextCursor.MoveOperation.Start)
    assert browser.find(text)
    browser.moveCursor(QTextCursor.MoveOperation.Left)
    point = browser.cursorRect().center() + QPoint(4, 0)
    QTest.mouseClick(browser.viewport(), Qt.MouseButton.LeftButton, pos=point)


def test_f1_opens_the_page_of_the_present_workspace(user, manual):
    for number, word in enumerate(("Domination", "Case base", "Chess", "Exper", "Gymnasium"), 1):
        QTest.keyClick(manual.browser, Qt.Key.Key_Escape)
        assert not manual.isVisible()
        user.settle()
        user.press(f"Ctrl+{number}")
        user.press("F1")
        assert manual.isVisible()
        assert word in title(manual)
    assert user.window.findChildren(Manual) == [manual]


def test_links_lead_to_headings_and_examples_and_back(user, manual):
    browser = manual.browser
    click_link(manual, "moving-prize")
    assert browser.source().fileName() == "methods-domination.md"
    assert browser.cursorForPosition(QPoint(30, 8)).block().text().startswith("The moving prize")
    user.click(manual.back)
    assert title(manual) == "The Domination workspace"
    user.click(manual.contents)
    click_link(manual, "Plug-ins")
    click_link(manual, "credited_cases.py")
    code = (DOCS / "examples" / "credited_cases.py").read_text("utf-8")
    assert browser.toPlainText().strip() == code.strip()


def test_find_goes_round_the_page(manual):
    QTest.keyClicks(manual.search, "standing still")
    QTest.keyClick(manual.search, Qt.Key.Key_Return)
    assert not manual.browser.textCursor().hasSelection()
    manual.search.setText("the domination workspace")
    for _ in range(2):
        QTest.keyClick(manual.search, Qt.Key.Key_Return)
        assert manual.browser.textCursor().selectedText() == "The Domination workspace"


def test_links_follow_the_theme(user, manual):
    for name in ("light", "dark"):
        user.window.set_theme(name)
        link = manual.browser.document().find("moving-prize").charFormat()
        assert link.foreground().color() == QColor(theme().accent)


def test_every_page_fits_the_width_with_its_pictures_and_leads_only_to_shipped_anchors(manual):
    document = manual.browser.document()
    pages = {page.name: page_html(page) for page in DOCS.glob("*.md")}
    for name, html in pages.items():
        manual.open_page(name)
        assert document.size().width() <= manual.browser.viewport().width(), name
        for picture in re.findall('<img src="(.*?)"', html):
            loaded = document.resource(document.ResourceType.ImageResource.value, picture)
            assert loaded.width() > 300, picture
        for file, anchor in re.findall('<a href="(?!https?:)([^#"]*)#?(.*?)"', html):
            assert (DOCS / file).resolve().is_relative_to(DOCS), file
            assert not anchor or f'<a name="{anchor}">' in pages[file or name], anchor
