"""Handouts, read in a real browser."""

import io
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import qtviz
from qtviz.cli.main import run as command
from qtviz.files.store.contents import Bookmark, Contents, Pointer, Question
from qtviz.files.store.writer import write_file
from qtviz.gui.handout import MAX_FRAMES, draw_handout, moments_before
from qtviz.gui.widgets.theme import DARK, LIGHT
from qtviz.gui.widgets.world_map import WorldMap
from qtviz.session.handouts import read_lessons
from qtviz.session.lessons import shipped_lessons
from tests.browser import opened_browser
from tests.gui.driving import naming, rgb

NASTY = """</script><img src=x onerror="document.title='ran'"> {{ 7 * 7 }} &amp; '"""
STRETCH = ".stop:nth-of-type(1) "


@pytest.fixture(scope="module")
def match():
    return qtviz.play_domination(games=1)


@pytest.fixture(scope="module")
def page(match, tmp_path_factory):
    folder, place = tmp_path_factory.mktemp("handout"), {"source": match.run.id}
    pointer = Pointer(panel="arena", part="location 2", label=NASTY)
    texts = dict.fromkeys(("heading", "details", "task"), NASTY)
    question = Question(text=NASTY, choices=(NASTY, "No"), correct=0, answer=NASTY)
    marks = (
        Bookmark(
            cursor=41, play_from=40, panels=("arena", "why-action"), pointers=(pointer,), **place
        ),
        Bookmark(cursor=40, panels=("arena",), note=f"**Bold** {NASTY}", **texts, **place),
        Bookmark(cursor=9, play_from=8, panels=("score",), question=question, **place),
    )
    lesson = Contents().with_run(match.run).with_notes(lesson=NASTY, bookmarks=marks)
    write_file(folder / "lesson.qtviz", lesson)
    return qtviz.handout(folder / "lesson.qtviz", out=folder / "page.html")


def picture(browser, selector):
    browser.value("Promise.all([...document.images].filter(e => e.src).map(e => e.decode()))")
    box = browser.box(selector)
    seen = np.asarray(Image.open(io.BytesIO(browser.screenshot())).convert("RGB")).astype(int)
    top, left = int(box["top"]) + 2, int(box["left"]) + 2
    return seen[top : top + int(box["height"]) - 4, left : left + int(box["width"]) - 4]


def test_the_page_in_a_browser(page, tmp_path):
    with opened_browser(tmp_path / "profile") as browser:
        for check in (offline_with_text_as_text, laid_out, scrubbed, predicted):
            browser.open(page)
            check(browser, page)
            assert browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded") == []


def offline_with_text_as_text(browser, page):
    asked = {each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")}
    assert {url for url in asked if not url.startswith("data:")} == {page.as_uri()}
    texts = "title, h1, h3, .label, .details p, .choice[data-correct]"
    assert browser.each(texts, "e.textContent") == [NASTY] * 6
    assert browser.each(".caption", "e.textContent") == [f"Bold {NASTY}"]
    assert browser.each(".caption *", "e.outerHTML") == ["<b>Bold</b>"]
    assert browser.each("[onerror]", "e.outerHTML") == []
    assert browser.each(".details p", "e.checkVisibility()") == [False]


def laid_out(browser, page):
    for width, scheme, colours in ((1366, "light", LIGHT), (360, "dark", DARK)):
        browser.open(page, width, 800, scheme=scheme)
        assert browser.value("document.documentElement.scrollWidth") <= width
        first, second = browser.each(STRETCH + "figure", "e.getBoundingClientRect().toJSON()")
        assert (first["top"] == second["top"]) == (width > 1000)
        assert min(browser.each("picture img", "e.naturalWidth / e.width")) >= 1.75
        text = picture(browser, STRETCH + "figure + figure .picture")
        assert text[0, -1].tolist() == rgb(colours.panel)
        assert (np.abs(text - rgb(colours.panel)).max(axis=2) > 100).mean() > 0.005
        assert browser.box(".label")["right"] <= first["right"]


def scrubbed(browser, page):
    """The first frame of the first stop is the moment that the second stop shows."""
    seen = []
    for stop in (".stop:nth-of-type(2) ", STRETCH):  # each on the same pixels of the screen
        place = f"position: fixed; inset: 0 auto auto 0; width: 400px; z-index: {len(seen) + 1}"
        browser.value(f"document.querySelector('{stop}.picture').style = '{place}'")
        seen.append(picture(browser, stop + ".picture"))
    still, end = seen
    assert browser.each(STRETCH + "output", "e.value") == ["Game 1, decision 41"]
    browser.click(STRETCH + "input")
    browser.press("Home")
    assert browser.each(STRETCH + "output", "e.value") == ["Game 1, decision 40"]
    assert browser.each(".ring", "e.checkVisibility()") == [False]
    start = picture(browser, STRETCH + ".picture")
    assert (np.abs(start - still).max(axis=2) > 24).sum() < 20
    assert (np.abs(end - still).max(axis=2) > 24).sum() > 500
    browser.press("ArrowRight")
    assert browser.each(STRETCH + "input", "e.value") == ["1"]
    browser.press(" ")
    browser.until("document.querySelector('.ring').checkVisibility()")
    assert browser.each(STRETCH + ".play", "e.textContent") == ["Play"]


def predicted(browser, page):
    last = ".stop:last-of-type "
    assert browser.each(last + ":is(.answer p, .scrubber)", "e.checkVisibility()") == [False] * 2
    assert browser.each(last + "input", "e.value") == ["0"]
    browser.click(".choice + .choice")
    assert browser.each(".answer p", "e.innerText") == [f"Not quite. {NASTY}"]
    browser.until(f"document.querySelector('{last}output').value.endsWith('decision 9')")


def test_a_view_of_several_parts_is_as_narrow_as_the_others(tmp_path):
    run = qtviz.play_chess(games=1).run
    mark = Bookmark(source=run.id, cursor=2, panels=("board", "why-move"))
    write_file(path := tmp_path / "a.qtviz", Contents().with_run(run).with_notes(bookmarks=(mark,)))
    html = qtviz.handout(path, out=tmp_path / "a.html", theme="light").read_text("utf-8")
    assert re.findall(r'<img [^>]* width="(\d+)"', html) == ["400", "400"]


def test_a_picture_does_not_ask_to_be_dragged(qapp, tmp_path, monkeypatch):
    def note(view, *arguments, note, **more):
        notes.append(note)
        show(view, *arguments, note=note, **more)

    notes, show, run = [], WorldMap.show_maps, qtviz.play_gym("corners", episodes=2).run
    monkeypatch.setattr(WorldMap, "show_maps", note)
    mark = Bookmark(source=run.id, cursor=2, panels=("world",))
    lesson = Contents().with_run(run).with_notes(lesson="World", bookmarks=(mark,))
    draw_handout([lesson], tmp_path / "a.html", themes="light")
    assert notes
    assert "Drag" not in "".join(notes)


@pytest.mark.parametrize("steps", [1, 7, 15, 16, 30, 31, 100_000])
def test_a_stretch_has_a_bounded_number_of_frames_in_order(steps):
    moments = moments_before(5, 5 + steps)
    assert moments[0] == (5, 1)
    assert min(steps, MAX_FRAMES // 2) <= len(moments) <= MAX_FRAMES
    assert sorted({*moments, (5 + steps, 1)})[:-1] == moments


def test_the_course_and_a_folder_are_lessons_in_order(match, tmp_path):
    assert [each.notes.lesson for each in read_lessons([Path("course")])] == [*shipped_lessons()]
    for name in ("10-b", "9-a"):
        write_file(tmp_path / f"{name}.qtviz", Contents().with_run(match.run))
    first, second = read_lessons([tmp_path])
    assert (first.notes.lesson, second.notes.lesson) == ("9-a", "10-b")
    (stop,) = first.notes.bookmarks
    assert (stop.play_from, stop.cursor) == (0, match.run.steps)


def test_bad_requests_are_refused_and_leave_no_file(tmp_path, capsys):
    write_file(empty := tmp_path / "empty.qtviz", Contents())
    (taken := tmp_path / "taken.html").write_text("mine")
    for arguments, cause in (
        ([empty, "--out", tmp_path / "a.html"], "holds no run"),
        (["--out", tmp_path / "a.html"], "Name a .qtviz file"),
        (["course", "--out", tmp_path / "a.pdf"], "must end in .html"),
        (["course", "--out", taken], "already exists"),
    ):
        assert command(["handout", *map(str, arguments)]) == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(qtviz.QtvizError, match="empty holds no run"):
        qtviz.handout(empty, out=taken, force=True)
    assert (list(tmp_path.glob("*.html")), taken.read_text()) == ([taken], "mine")


def test_the_menu_exports_games_without_bookmarks_and_can_cancel(user, tmp_path, monkeypatch):
    (tmp_path / "game.pgn").write_text("1. e4 *")
    user.open(tmp_path / "game.pgn")
    user.answering(naming(tmp_path / "game.html"))
    user.command("A handout as a web page…")
    assert "Ply 1 of 1" in (tmp_path / "game.html").read_text()

    children, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[-1]
    )
    user.answering(naming(tmp_path / "course.html"))
    user.command("The course as a web page…", wait=False)
    user.until(lambda: children and user.app.jobs.slow)
    user.press("Esc")
    assert children[0].returncode not in (None, 0)
    assert not list(tmp_path.glob("*course*"))
