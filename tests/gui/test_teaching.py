"""Bookmarks, lesson stops, their editor, and the first launch."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

import qtviz
from qtviz.files.store.contents import Bookmark, Contents, Pointer, Question, Tile
from qtviz.files.store.writer import write_file
from qtviz.gui import app as launching
from qtviz.gui.shell.bookmarks import has_stretch
from qtviz.gui.shell.bookmarks_dialog import BookmarksDialog
from qtviz.gui.shell.figures import drawing_of
from qtviz.gui.shell.pointers import exported_spots, locate, pointer_at
from qtviz.gui.shell.window import Window
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.spotlight import Spotlight
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.game import tables_run
from qtviz.session.document import WindowDocument
from qtviz.session.lessons import caption_markup, shipped_lessons
from tests.gui.driving import colour_at, pixels, pushing, read, rgb, show_stop

RELEASED = Path(__file__).parents[1] / "files" / "released"


@pytest.fixture(scope="module")
def run():
    return qtviz.play_domination(games=6).run


def teach(user, run, *stops, **notes):
    marks = tuple(Bookmark(**{"source": run.id, "cursor": run.steps} | each) for each in stops)
    contents = Contents().with_run(run).with_notes(lesson="Mine", bookmarks=marks, **notes)
    user.window.files.install(WindowDocument(contents), "Mine")
    user.settle()
    return user.window.lesson


def places(workspace):
    """The edges of each panel in view, as shares of the workspace."""
    size = workspace.size().toTuple() * 2
    return {
        key: [edge / whole for edge, whole in zip(panel.geometry().getCoords(), size, strict=True)]
        for key, panel in workspace.panels.items()
        if panel.in_front
    }


def lit(panel):
    return [box for light in panel.findChildren(Spotlight) for box, _ in light.spots]


def test_a_bookmark_keeps_many_panels_their_tabs_and_their_options_at_another_size(user, run):
    user.window.resize(1700, 1000)
    cases = user.add(run, "cases")
    cases.resizeDocks([cases.weights], [600], Qt.Orientation.Horizontal)
    cases.rules.raise_()
    user.choose(cases.table.mode, "raw")
    user.choose(cases.tree.linkage, "single")
    cases.explorer.cut(3)
    user.settle()
    before, tabs = places(cases), set(cases.tabifiedDockWidgets(cases.rules))
    assert len(before) >= 4
    user.answering(QDialog.accept)
    user.press("Ctrl+B")

    user.choose(cases.table.mode, "centred")
    user.choose(cases.tree.linkage, "average")
    cases.explorer.cut(5)
    user.window.pages.show_only(["pair"])
    user.window.resize(2200, 1100)
    user.press("PgDown")
    assert places(cases) == {key: pytest.approx(box, abs=0.05) for key, box in before.items()}
    assert set(cases.tabifiedDockWidgets(cases.rules)) == tabs
    settings = cases.explorer.settings
    assert (cases.table.mode.value, settings.clusters, settings.linkage) == ("raw", 3, "single")

    user.window.lesson.leave()
    user.window.resize(960, 540)
    user.settle()
    user.window.resize(960, 540)
    user.press("PgDown")
    assert user.window.size().toTuple() == (960, 540)
    assert not [key for key in before if cases.panels[key].isHidden()]


def test_what_a_version_lacks_is_left_out_and_a_replaced_panel_opens_its_successor(
    user, run, monkeypatch
):
    cases = user.add(run, "cases")
    monkeypatch.setattr(type(cases), "successors", {"old": "heatmap"})
    layout = (
        Tile(panel="gone", box=(0, 0, 0.3, 1), behind=("old",)),
        Tile(panel="old", box=(0.3, 0, 1, 1), behind=("old", "gone")),
        Tile(panel="weights", box=(1, 1, 0, 0)),
    )
    options = {"old.mode": "raw", "old.keep": [1], "old.gone": 1, "pair.changes": [[0, 99, 0, 1]]}
    pointers = Pointer(panel="gone"), Pointer(panel="old", row="gone")
    stop = {"workspace": "cases", "layout": layout, "pointers": pointers, "feature": 99}
    lesson = teach(user, run, stop | {"options": options | {"analysis.clusters": "many"}})
    assert (set(places(cases)), cases.table.mode.value) == ({"heatmap", "weights"}, "raw")
    assert lesson.viewer.spots() == {}


def test_a_stop_does_not_inherit_the_options_of_the_one_before(user, run):
    plain = {"workspace": "cases", "panels": ("heatmap", "dendrogram")}
    options = {"heatmap.order": "contrast", "analysis.clusters": 4}
    teach(user, run, plain, plain | {"options": options})
    seen = []
    for key in ("PgDown", "PgUp"):
        user.press(key)
        seen.append((user.workspace.table.order.value, user.workspace.explorer.settings.clusters))
    assert seen == [("contrast", 4), ("state", None)]


def test_pointers_follow_their_parts_when_the_window_changes_and_only_at_the_stop(user, run):
    base = qtviz.Match(run).cases()
    pointer = Pointer(panel="heatmap", row=base.states[-1], column=base.actions[5], label="Here")
    options = {"heatmap.keep": "all"}
    teach(
        user,
        run,
        {"workspace": "cases", "panels": ("heatmap",), "pointers": (pointer,), "options": options},
    )
    panel, boxes = user.workspace.table, []
    for size in ((1366, 768), (1800, 1000)):
        user.window.resize(*size)
        user.settle()
        user.until(lambda: lit(panel) == [locate(panel, pointer)])
        boxes += lit(panel)
        centre = panel.heatmap.mapFrom(panel, boxes[-1].center())
        assert panel.heatmap.cell_at(panel.heatmap.data_at(centre)) == (26, 5)
        ring = QPointF(boxes[-1].center().x(), boxes[-1].top() - 3)
        assert colour_at(panel, ring) == pytest.approx(rgb(theme().accent), abs=3)
    assert boxes[0] != boxes[1]
    user.press("Left")
    user.until(lambda: not lit(panel))


def test_pointing_names_locations_squares_phrases_controls_and_stretches(user):
    def pointed(panel, view, start, end=None):
        points = [view.mapTo(panel, QPointF(each).toPoint()) for each in (start, end or start)]
        pointer = pointer_at(panel, *points)
        assert locate(panel, pointer).adjusted(-2, -2, 2, 2).contains(points[0])
        return pointer

    user.command("Open the demo")
    arena, score = user.workspace.panels["arena"], user.workspace.panels["score"]
    view = arena.view
    place = view.to_pixels(view.scene).map(QPointF(*view.scene.arena.locations[1]))
    assert pointed(arena, view, place).part == "location 2"
    plot = score.figure
    height = sum(plot.view.viewRange()[1]) / 2
    ends = [plot.view.viewRange()[0][0] + offset for offset in (20, 60)]
    stretch = pointed(score, plot, *(plot.pixel_at(x, height) for x in ends))
    assert (stretch.x, stretch.y) == (pytest.approx(ends, abs=2), None)
    table = user.workspace.panels["qtable"]
    assert pointed(table, table.mode, QPoint(9, 9)).view == table.mode.accessibleName()
    why = user.workspace.panels["why-action"]
    word = max(why.sentence.toPlainText().split(), key=lambda w: len(w) * w.isalpha())
    centre = locate(why, Pointer(panel=why.key, part=word)).center()
    assert pointed(why, why, centre).part == word
    user.press("Ctrl+3")
    board = user.workspace.board
    assert pointed(board, board.figure, board.figure.grid.box(28).center()).part == "e4"


def test_a_ring_in_an_export_is_around_the_row_as_the_export_draws_it(user):
    user.command("Lesson: Invariants")
    show_stop(user, 3)
    panel = user.workspace.panels["rules"]
    rule = panel.figure.model().index(12, 0).data()
    ((ring, _),) = exported_spots(panel, [Pointer(panel="rules", row=rule)])
    texts = ElementTree.fromstring(drawing_of(panel.figure, ".svg")).findall(".//{*}text")
    inside = [each.text for each in texts if ring.top() < float(each.get("y")) < ring.bottom()]
    assert inside[0] == rule


def test_a_prediction_holds_the_stretch_back_until_it_is_answered(user, run):
    question = Question(
        text="Who <i>leads</i>?", choices=("Blue", "Orange"), correct=1, answer="So."
    )
    stop = {"cursor": 42, "play_from": 40, "question": question, "details": "Seed 0."}
    stop |= {"task": "Fork.", "action": "Fork here…", "note": "A **case** <img src=x> 2 ** 3 ** 4"}
    lesson = teach(user, run, stop, typical={run.id: "Fairly."})
    assert read(lesson.caption) == "A case <img src=x> 2 ** 3 ** 4"
    assert read(lesson.question) == "Predict. Who <i>leads</i>?"
    assert (user.player.cursor, lesson.answer.isVisible(), lesson.act.isVisible()) == (
        40,
        False,
        False,
    )
    user.click(lesson.choices[0])
    assert (user.player.cursor, user.player.playing) == (42, False)
    assert (read(lesson.answer), lesson.answer.isVisible()) == ("Not quite. So.", True)
    assert not lesson.details.isVisible()
    user.click(lesson.more)
    assert lesson.details.isVisible()
    assert read(lesson.details).split() == [
        "Seed",
        "0.",
        "How",
        "typical",
        "is",
        "this?",
        "Fairly.",
    ]
    user.answering(lambda dialog: dialog.accept())
    user.click(lesson.act, wait=False)
    assert user.player.run.fork.step == 42


def test_going_on_from_a_question_first_shows_its_answer(user, run):
    question = Question(text="Who?", choices=("Blue", "Orange"), correct=1, answer="Orange.")
    lesson = teach(user, run, {"question": question}, {"cursor": 3})
    user.press("PgDown")
    assert (lesson.stop, read(lesson.answer), lesson.answer.isVisible()) == (0, "Orange.", True)
    user.press("PgDown")
    assert user.player.cursor == 3


def test_a_bookmark_keeps_a_slice_a_pin_and_the_side_of_the_board(user, tmp_path):
    def mark():
        user.answering(QDialog.accept)
        user.press("Ctrl+B")

    base = qtviz.case_base(np.arange(32.0).reshape(2, 8, 2), axes={"a": 2, "b": 2, "c": 2})
    cases = user.add(tables_run(base, "Cube"), "cases")
    user.window.pages.show_only(["value-map", "heatmap"])
    user.settle()
    sliced = next(each for each in cases.values.findChildren(Choice) if "sliced" in each.toolTip())
    user.choose(sliced, 1)
    cases.explorer.select(cases=frozenset({1}))
    user.press("P")
    cases.explorer.select(cases=frozenset({0}))
    user.settle()
    title = cases.table.heatmap.heading.title
    mark()
    (tmp_path / "game.pgn").write_text("1. e4 *")
    chess = user.open(tmp_path / "game.pgn")
    user.press("F")
    mark()
    user.window.files.install(WindowDocument(user.app.contents), "Again")
    user.settle()
    chess.model.flipped = False
    user.press("PgDown")
    assert (sliced.value, cases.table.heatmap.heading.title) == (1, title)
    user.press("PgDown")
    assert chess.model.flipped


def test_only_paired_stars_are_markup():
    assert caption_markup("**a** & **<b>**\n** c**") == "<b>a</b> &amp; <b>&lt;b&gt;</b><br>** c**"


def test_a_long_stretch_plays_faster_and_never_adds_steps_to_the_run(user, run):
    unfinished = run.branch(600, "cut")
    lesson = teach(user, unfinished, {"cursor": 0}, {"play_from": 0}, {"play_from": 599})
    speed = user.player.speed
    user.click(lesson.onward, wait=False)
    user.until(lambda: user.player.playing)
    assert 600 * user.player.game.step_seconds / user.player.speed <= 12
    user.click(lesson.replay)
    assert (user.player.cursor, user.player.speed) == (600, speed)
    user.click(lesson.onward)
    assert (user.player.cursor, user.player.run.steps) == (600, 600)


def test_a_lesson_leads_to_the_next_of_the_course_or_of_its_folder(user, run, tmp_path):
    first, second, *_ = shipped_lessons()
    user.command(f"Lesson: {first}", wait=False)
    user.until(user.window.lesson.isVisible)
    show_stop(user, 99)
    user.click(user.window.lesson.choices[0])
    user.click(user.window.lesson.onward, wait=False)
    user.until(lambda: user.app.contents.notes.lesson == second)
    lesson = Contents().with_run(run).with_notes(bookmarks=(Bookmark(source=run.id, cursor=1),))
    write_file(tmp_path / "a.qtviz", lesson.with_notes(lesson="A", next_lesson="../b.qtviz"))
    write_file(tmp_path / "b.qtviz", lesson.with_notes(lesson="B"))
    user.open(tmp_path / "a.qtviz")
    user.click(user.window.lesson.onward)
    assert (user.app.contents.notes.lesson, user.window.lesson.onward.text()) == ("B", "Finish")
    user.click(user.window.lesson.onward)
    assert not user.window.lesson.isVisible()


def test_other_panels_beside_a_lesson_neither_widen_the_window_nor_are_cropped(user):
    window, pages = user.window, user.window.pages
    window.resize(1366, 768)
    user.command("Open the demo", wait=False)
    user.until(user.app.sources)
    user.settle()
    pages.switch_to("cases")
    user.settle()
    user.command("Lesson: Similarity")
    show_stop(user, 2)
    user.command("Lesson: From clusters to weights")
    assert (window.width(), window.lesson.beside) == (1366, True)
    user.command("Lesson: Why one table is not enough")
    pages.switch_to("cases")
    user.settle()
    assert window.width() == 1366
    assert pages.width() >= pages.minimumSizeHint().width()
    show_stop(user, 1)
    assert window.lesson.beside


def test_a_label_at_the_foot_of_a_chart_leaves_the_axis_clear(user, run):
    pointer = Pointer(panel="score", x=(run.steps - 60, run.steps - 30), label="A stretch")
    lesson = teach(user, run, {"panels": ("score",), "pointers": (pointer,)})
    ((panel, ((box, _),)),) = lesson.viewer.spots().items()
    accented = (pixels(panel) == rgb(theme().accent)).all(axis=2)
    assert accented[: round(box.top()) - 8].any()
    assert not accented[round(box.bottom()) + 8 :].any()


def test_an_author_writes_a_whole_stop_in_the_dialog(user, run):
    workspace = user.add(run, "domination")
    user.player.seek(50)
    user.answering(QDialog.accept)
    user.press("Ctrl+B")

    def point(picker):
        assert picker.size() == workspace.size()
        view = workspace.arena.view
        centre = view.mapTo(workspace, view.parts()["location 3"].center())
        QTest.mouseClick(picker, Qt.MouseButton.LeftButton, pos=centre.toPoint())

    def write(editor):
        for box, text in (
            (editor.heading, "Head"),
            (editor.caption, "Say"),
            (editor.question, "Q"),
        ):
            QTest.keyClicks(box, text)
        editor.stretch.setValue(8)
        editor.accept()
        assert "two choices" in editor.problem.text()
        editor.choices.setPlainText("a\n\nb\n")
        editor.correct.choose(1)
        editor.task.setPlainText("Do")
        editor.action.choose("Fork here…")
        user.answering(point, after=editor)
        pushing("Point in the window…")(editor)
        editor.accept()

    def edit(listing):
        user.answering(write, after=listing)
        pushing("Edit…")(listing)
        listing.accept()

    user.answering(edit)
    user.press("Ctrl+Shift+B")
    (mark,) = user.app.contents.notes.bookmarks
    assert (mark.heading, mark.note, mark.play_from, mark.task) == ("Head", "Say", 42, "Do")
    assert mark.question == Question(text="Q", choices=("a", "b"), correct=1)
    assert (mark.pointers, mark.action) == (
        (Pointer(panel="arena", part="location 3"),),
        "Fork here…",
    )

    user.player.seek(100)
    user.answering(lambda listing: (pushing("Retake")(listing), listing.accept()))
    user.press("Ctrl+Shift+B")
    (mark,) = user.app.contents.notes.bookmarks
    assert (mark.heading, mark.cursor, mark.play_from) == ("Head", 100, 92)


def test_e_opens_the_cell_that_a_stop_names_or_else_one_of_the_second_table(user):
    tables = [[[1, 2], [3, 4]], [[5, 6], [7, 8]], [[9, 10], [11, 12]]]
    stop = {"workspace": "cases", "panels": ("pair",), "cases": (0, 2)}
    named = stop | {"options": {"pair.cell": [0, 1, 1]}}
    teach(user, tables_run(qtviz.case_base(tables), "Three"), named, stop)
    for value in ("4", "9"):
        user.press("E")
        assert user.workspace.pair.editor.text() == value
        user.press("Esc")
        user.press("PgDown")


@pytest.mark.parametrize("name", ["1-lesson", "2-lesson", "2-stops"])
def test_every_stop_of_a_stored_lesson_still_shows_all_that_it_names(user, name):
    user.window.files.open_copy(RELEASED / f"{name}.qtviz", name)
    user.settle()
    viewer = user.window.lesson.viewer
    for stop, mark in enumerate(user.app.contents.notes.bookmarks):
        show_stop(user, stop)
        assert user.player.cursor == mark.cursor
        assert all(viewer.panel(key).in_front for key in mark.panels)
        assert sum(map(len, viewer.spots().values())) == len(mark.pointers)
        for key, value in mark.options.items():
            panel, _, option = key.partition(".")
            if panel != "analysis":
                assert viewer.panel(panel).view_options()[option] == value


def test_a_run_says_how_typical_it_is_one_click_away(user, run):
    def write(dialog):
        dialog.setTextValue("18 of 20 <seeds> do this.")
        dialog.accept()

    user.add(run, "domination")
    link = user.window.header.typical
    assert not link.isVisible()
    user.answering(write)
    user.command("Say how typical this run is…")
    user.click(link)
    assert user.window.banner.message.text() == "18 of 20 <seeds> do this."
    joined = Contents().joined(user.app.contents)
    assert list(joined.notes.typical) == list(joined.runs)
    assert user.app.contents.without(run.id).notes.typical == {}
    user.add(replace(run, id="other"), "domination")
    assert not link.isVisible()


@pytest.mark.usefixtures("playing_demo", "qapp")
def test_only_the_first_launch_without_a_file_welcomes_and_the_demo_plays(monkeypatch, tmp_path):
    seen = []

    def look(application):
        (window,) = [w for w in application.topLevelWidgets() if isinstance(w, Window)]
        player = window.pages.current.player
        playing = bool(player and player.playing and player.cursor < player.run.steps)
        seen.append((window.welcome.isVisible(), playing))

    monkeypatch.setattr(QApplication, "exec", look)
    (tmp_path / "game.pgn").write_text("1. e4 *")
    for paths in ([tmp_path / "game.pgn"], [], []):
        launching.launch(paths)
    assert seen == [(False, False), (True, True), (False, True)]


def test_the_welcome_starts_the_course_and_gives_way_to_a_file(user, tmp_path):
    welcome = user.window.welcome
    user.command("Welcome")
    assert read(welcome.text).count(".") == 3
    (tmp_path / "game.pgn").write_text("1. e4 *")
    user.open(tmp_path / "game.pgn")
    assert not welcome.isVisible()
    user.command("Welcome")
    user.click(welcome.start, wait=False)
    user.until(user.window.lesson.isVisible)
    assert user.app.contents.notes.lesson == next(iter(shipped_lessons()))
    assert not welcome.isVisible()


def test_no_workspace_beside_a_lesson_widens_a_laptops_window(user):
    user.window.resize(1366, 768)
    user.command("Lesson: Recognising a situation")
    for key in ("cases", "domination"):
        user.window.pages.switch_to(key)
        user.settle()
        assert user.window.minimumSizeHint().width() <= user.window.width() == 1366


def test_a_stop_whose_run_was_removed_plays_nothing(user):
    user.command("Lesson: One update")
    marks = user.app.contents.notes.bookmarks
    show_stop(user, next(at for at, mark in enumerate(marks) if has_stretch(mark)))
    user.command("Remove this run or file")
    user.window.lesson.viewer.play()
    assert not user.window.lesson.viewer.playing


def test_a_note_typed_for_a_closed_document_goes_nowhere(user):
    user.command("Lesson: One update")
    listing = BookmarksDialog(user.app, user.window.pages, user.window.lesson, list)
    type_note = listing.list.model().columns[0].edit
    user.command("Lesson: The game")
    before = user.app.contents.notes.bookmarks
    type_note(0, "For the other lesson")
    assert user.app.contents.notes.bookmarks == before
    listing.deleteLater()
