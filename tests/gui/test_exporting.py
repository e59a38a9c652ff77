import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from qtviz.files.store.contents import Bookmark, Notes, PgnText, Pointer
from qtviz.gui.shell import video_files
from qtviz.gui.shell.figures import image_of
from qtviz.gui.shell.video_export import VideoExport, plan_shots
from qtviz.gui.widgets.theme import DARK, LIGHT, theme
from qtviz.runs.errors import SettingError
from tests.gui.driving import count_colour, naming, pushing, rgb


def export(user, view, kind, path=None, **boxes):
    def fill(dialog):
        for box, value in ((dialog.view, view), (dialog.kind, kind)):
            box.choose(value)
            box.activated.emit(box.currentIndex())
        for name, value in boxes.items():
            box = getattr(dialog, name)
            (box.setEditText if name == "page_size" else box.setValue)(value)
        if path:
            user.answering(naming(path), after=dialog)
        pushing("Export")(dialog)

    user.answering(fill)
    user.press("Ctrl+E")


def svg_texts(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).findall(".//{*}text")]


def test_a_png_has_the_chosen_width_on_white_and_the_window_stays_dark(
    user, tmp_path, domination_run
):
    heatmap = user.add(domination_run, "domination").table.heatmap
    export(user, "qtable", ".png", tmp_path / "q.png", pixels=2000)
    with Image.open(tmp_path / "q.png") as image:
        assert image.width == 2000
        colours = np.asarray(image.convert("RGB"))
    assert 0.5 < (colours == 255).all(axis=2).mean() < 0.97
    assert theme() is DARK
    assert count_colour(heatmap, DARK.panel, 0) > 10_000


def test_svg_and_pdf_have_real_text(user, tmp_path, domination_run):
    user.add(domination_run, "domination")
    export(user, "qtable", ".svg", tmp_path / "q.svg")
    assert {"E", "F", "1·1·3", "Q-value", "unvisited"} <= set(svg_texts(tmp_path / "q.svg"))
    export(user, "score", ".pdf", tmp_path / "s.pdf")
    assert b"/FontDescriptor" in (tmp_path / "s.pdf").read_bytes()


def test_a_view_goes_to_the_clipboard(user, domination_run):
    user.add(domination_run, "domination")
    export(user, "arena", "clipboard", pixels=500)
    assert QGuiApplication.clipboard().image().width() == 500


def test_a_stretch_of_a_run_becomes_a_film(user, tmp_path, domination_run):
    user.add(domination_run, "domination")
    export(user, "arena", ".gif", tmp_path / "a.gif", first=1, last=3, pixels=300)
    with Image.open(tmp_path / "a.gif") as film:
        assert film.width == 300
        assert film.n_frames > 8
    user.until(lambda: user.player.cursor == domination_run.steps)


def frames_of(path):
    with av.open(path) as video:
        (stream,) = video.streams
        assert (stream.codec.name, stream.format.name, stream.average_rate) == (
            "h264",
            "yuv420p",
            25,
        )
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode()]


def test_an_mp4_pauses_at_a_bookmark_with_its_note_under_the_picture(
    user, tmp_path, domination_run
):
    user.add(domination_run, "domination")
    mark = Bookmark(source=domination_run.id, cursor=2, note="Here <b>it</b> learns")
    user.app.edit("mark", lambda now: replace(now, notes=Notes(bookmarks=(mark,))))
    path = tmp_path / "a.mp4"
    export(user, "arena", ".mp4", path, first=1, last=3, pixels=401, speed=5, page_size="400x300")
    frames = frames_of(path)
    captioned = [bool((frame[304:] < 128).any()) for frame in frames]
    assert captioned == [False] * 10 + [True] * 50 + [False] * 5
    assert frames[0].shape[1] == 402
    assert np.abs(frames[0] - frames[9]).max() > 100
    assert np.abs(frames[0] - rgb(LIGHT.ours)).max(axis=2).min() <= 4
    data = path.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")  # so that it plays while it loads


@pytest.mark.parametrize("view", ["score", "window"])
def test_a_video_pauses_with_the_rings_and_options_of_the_bookmarks_that_show_its_view(
    user, tmp_path, domination_run, view
):
    score, path = user.add(domination_run, "domination").score, tmp_path / "a.gif"
    plain = Bookmark(source=domination_run.id, cursor=2, note="Look", panels=("score",))
    changes = (
        {},
        {"pointers": (Pointer(panel="score", x=(50, 90), label="Here"),)},
        {"options": {"score.measure": "rate"}},
        {"panels": ("confusion",), "note": "Another panel"},
    )
    marks = tuple(plain.model_copy(update=each) for each in changes)
    user.app.edit("mark", lambda now: replace(now, notes=Notes(bookmarks=marks)))
    user.window.status.hide()  # it shows the video's own progress
    export(user, view, ".gif", path, first=2, last=2, pixels=800, speed=20)
    with Image.open(path) as video:
        frames = [np.array(each.convert("RGB"), int) for each in ImageSequence.Iterator(video)]
    _, bare, ringed, as_rate = frames
    accent = rgb((LIGHT if view == "score" else DARK).accent)

    def in_accent(frame):
        return (np.abs(frame - accent).max(axis=2) <= 24).sum()

    assert in_accent(ringed) > in_accent(bare) + 200
    assert (np.abs(as_rate - bare).max(axis=2) > 60).sum() > 200
    assert score.measure.value == "lead"


def test_a_cancelled_video_of_the_window_leaves_no_file(user, tmp_path, domination_run):
    workspace, out = user.add(domination_run, "domination"), tmp_path / "out"
    out.mkdir()
    video = VideoExport(
        user.app, workspace, range(1, 900), out / "a.mp4", lambda _: image_of(user.window, 0.3)
    )
    user.until(lambda: video.job.share > 0)
    user.app.jobs.cancel_all()
    user.until(lambda: not user.app.jobs.running and user.player.cursor == domination_run.steps)
    assert not list(out.iterdir())


def test_a_fast_video_skips_steps_but_neither_a_caption_nor_the_last_step():
    notes = {6: "A **note**", 2000: "Too late"}
    marks = [Bookmark(source="", cursor=at, note=note) for at, note in notes.items()]
    shots = plan_shots(range(1, 1000), 100, ".mp4", marks)
    assert [(shot.cursor, shot.caption) for shot in shots if shot.caption] == [(6, "A note")]
    assert shots[-1].cursor == 999
    assert sum(shot.seconds for shot in shots) == pytest.approx(10 + 2, abs=0.1)


def test_the_figure_command_records_the_whole_window(tmp_path):
    arguments = "--game", 2, "--steps", 3, "--speed", 25, "--size", "1200x700", "--scale", 0.5
    done = figure(tmp_path, *arguments, "--out", "w.mp4")
    assert (done.returncode, done.stderr) == (0, "")
    frames = frames_of(tmp_path / "w.mp4")
    assert (len(frames), frames[0].shape[1]) == (4, 600)


def test_lines_thicken_with_the_resolution(user, domination_run):
    curves = user.add(domination_run, "domination").score.curves

    def ink(scale):
        image = image_of(curves, scale)
        colours = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, 2::-1].astype(int)
        return (np.abs(colours - rgb(DARK.ours)).max(axis=1) < 40).sum() / scale**2

    assert ink(6) == pytest.approx(ink(2), rel=0.3)


def test_a_list_is_exported_on_white_with_nothing_to_clip_its_text(user, tmp_path, domination_run):
    user.add(domination_run, "cases").cases.bring_forward()
    user.settle()
    export(user, "case-list", ".svg", tmp_path / "list.svg")
    assert {"Cluster", "case 0", "case 1"} <= set(svg_texts(tmp_path / "list.svg"))
    drawing = (tmp_path / "list.svg").read_text()
    assert not any(part in drawing for part in ("clip-path", DARK.panel, DARK.text))


def figure(folder, *arguments):
    command = [sys.executable, "-m", "qtviz", "figure", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_figure_command_keeps_names_from_files_as_text(tmp_path):
    (tmp_path / "q.csv").write_text("state,<b>up</b>,a&b\n<i>s</i>,1,2\nt,3,-4\n")
    done = figure(tmp_path, "q.csv", "--view", "heatmap", "--out", "q.svg")
    assert done.returncode == 0
    assert {"<b>up</b>", "a&b", "<i>s</i>"} <= set(svg_texts(tmp_path / "q.svg"))


@pytest.mark.parametrize("view", ["window", "dendrogram", "weights", "invariants", "board"])
def test_the_figure_command_draws_the_demo_at_the_size_asked_for(tmp_path, view):
    done = figure(tmp_path, "--view", view, "--size", "1400x800", "--scale", 1, "--out", "v.png")
    assert (done.returncode, done.stderr) == (0, "")
    with Image.open(tmp_path / "v.png") as image:
        assert image.size == (1400, 800)
        assert len(image.getcolors(10**6)) > 50


def test_the_figure_command_lays_out_for_its_size_and_draws_a_games_end(tmp_path):
    figure(tmp_path, "--view", "cases", "--size", "1366x768", "--out", "w.svg")
    assert {f"learner {n}" for n in range(1, 25)} <= set(svg_texts(tmp_path / "w.svg"))
    (tmp_path / "g.pgn").write_text("1. e4 e5 2. Nf3 *")
    figure(tmp_path, "g.pgn", "--view", "board", "--out", "b.svg")
    assert "Game 1 · 2. Nf3" in svg_texts(tmp_path / "b.svg")


def test_the_figure_command_takes_the_settings_of_an_analysis(tmp_path):
    figure(tmp_path, "--view", "centroids", "--group-by", "context", "--out", "g.svg")
    assert any(text.startswith("By context") for text in svg_texts(tmp_path / "g.svg"))
    done = figure(tmp_path, "--group-by", "colour", "--out", "c.svg")
    assert (done.returncode, "try cluster, context" in done.stderr) == (2, True)


def test_the_figure_command_names_the_views_that_a_file_has(tmp_path):
    (tmp_path / "g.pgn").write_text("1. e4 e5 *")
    done = figure(tmp_path, "g.pgn", "--view", "dendrogram", "--out", "d.png")
    assert done.returncode == 2
    assert "board" in done.stderr
    assert not (tmp_path / "d.png").exists()


def test_filming_a_run_with_no_steps_stays_at_its_start(user, tmp_path, domination_run):
    user.add(domination_run.until(0), "domination")
    export(user, "arena", ".gif", tmp_path / "a.gif")
    assert (tmp_path / "a.gif").exists()
    assert user.player.cursor == 0


def test_turning_to_another_game_of_a_file_ends_its_film(user, tmp_path):
    chess_ = user.add(PgnText("a.pgn", "1. e4 e5 2. Nf3 *\n\n1. d4 *"), "chess")
    film = VideoExport(
        user.app, chess_, range(1, 900), tmp_path / "a.gif", lambda _: chess_.grab().toImage()
    )
    timer = film.findChild(QTimer)
    timer.stop()
    user.command("Next game", wait=False)
    user.until(lambda: chess_.model.moment.line.number == 1)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    timer.start()
    user.settle()
    assert not (tmp_path / "a.gif").exists()


def test_the_panel_that_asks_for_an_export_is_offered_even_as_it_goes_from_view(user):
    user.command("Open the demo")
    for panel in user.workspace.panels.values():
        panel.close()
    offered = []

    def look(dialog):
        offered.append(dialog.view.value)
        dialog.reject()

    user.answering(look)
    user.window.export(user.workspace.score)
    assert offered == ["score"]


@pytest.mark.parametrize(("frozen", "remedy"), [(False, "pip install av"), (True, "bundled")])
def test_without_an_mp4_encoder_the_message_says_how_to_get_one(monkeypatch, frozen, remedy):
    monkeypatch.setattr(video_files, "find_spec", lambda name: None)
    monkeypatch.setattr(sys, "frozen", frozen, raising=False)
    video_files.check_encoder(".gif")
    with pytest.raises(SettingError, match=remedy):
        video_files.check_encoder(".mp4")
