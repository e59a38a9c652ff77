"""Figures for print: their true size, and every panel at the width of a paper's column."""

import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import qtviz
from qtviz.gui.figure_style import FigureStyle, parse_size
from qtviz.gui.shell.figures import render, render_window, write_figure
from qtviz.gui.shell.pages import PAGES
from qtviz.gui.shell.view_options import set_option
from qtviz.gui.widgets.theme import LIGHT
from qtviz.runs.errors import SettingError
from tests.experiments.studies import ARENA, written
from tests.gui.clipping import text_problems
from tests.gui.driving import naming, pixels

COLUMN = FigureStyle(252, 190)
HINT = re.compile(r"(?i:\b(click|drag|press|scroll|zoom in|hover)\b)|Ctrl\+| \([A-Z]\)")


def texts(svg):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def poppler(program, path, *flags):
    arguments = [program, *flags, str(path), *["-"] * (program == "pdftotext")]
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def problems(panel):
    """Read from the drawing itself, not from what the export reports."""
    figure = render(panel, COLUMN, ".svg")
    style = FigureStyle(COLUMN.width, COLUMN.height, figure.font_size)
    found = text_problems(lambda: render(panel, style, ".png", 1))
    for text in texts(figure.picture):
        shortened = "…" in re.sub(r"\d…", "", text)  # Black's moves are numbered 19…
        found += [f"shortened: {text}"] * (shortened or "larger figure" in text)
        found += [f"hint: {text}"] * bool(HINT.search(text))
    return found + ["JPEG"] * (b"/DCTDecode" in render(panel, style, ".pdf").picture)


@pytest.mark.parametrize("key", [*PAGES, "gym cases"])
def test_every_panel_fits_a_column_with_no_interface_marks(user, key, tmp_path):
    if key.startswith("gym"):
        user.app.add(qtviz.play_gym("corners", episodes=900).run)
    elif key != "experiments":
        user.command("Open the demo")
    workspace, faults = user.window.pages.switch_to(key.split()[-1]), {}
    if key == "experiments":
        user.answering(naming(written(tmp_path, ARENA)))
        user.command("Open a study file…")
        workspace.start_run()
    for name, panel in workspace.panels.items():
        panel.bring_forward()
        user.settle()
        if not getattr(panel.figure, "message", "") and (found := problems(panel)):
            faults[name] = found
    assert not faults


@pytest.mark.parametrize(
    ("text", "points"),
    [("252x190", (252, 190)), ("89 × 67 MM", (252, 190)), ("3.5in x 5cm", (252, 142))],
)
def test_a_size_may_have_units(text, points):
    assert parse_size(text) == points


@pytest.mark.parametrize("text", ["252", "3.5x2.6", "252x190px", "1e3x200", "200x200in"])
def test_an_unusable_size_is_refused(text):
    with pytest.raises(SettingError, match="89x67mm"):
        parse_size(text)


def test_a_figure_has_its_size_font_and_title_and_leaves_the_window_as_it_was(
    user, tmp_path, domination_run
):
    panel = user.add(domination_run, "cases").table
    before, own_title = pixels(user.workspace), panel.figure.heading.title
    style = FigureStyle(252, 190, 8, "My <b>title</b>")
    for kind in (".pdf", ".svg", ".png"):
        write_figure(render(panel, style, kind, 300 / 72).picture, tmp_path / f"a{kind}")
    assert "252 x 190 pts" in poppler("pdfinfo", tmp_path / "a.pdf")
    words = poppler("pdftotext", tmp_path / "a.pdf")
    assert "My <b>title</b>" in words
    assert own_title[:12] not in words
    images = poppler("pdfimages", tmp_path / "a.pdf", "-list").splitlines()[2:]
    assert {line.split()[8] for line in images} == {"image"}
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert svg.get("width") == "88.9mm"
    tick = svg.find(".//{*}g[{*}text='0']")
    zoom = float(re.match(r"matrix\(([\d.]+)", tick.get("transform"))[1])
    size = zoom * float(tick.find("{*}text").get("font-size"))
    assert size == pytest.approx(8, abs=0.01)
    with Image.open(tmp_path / "a.png") as image:
        assert (image.width, round(image.info["dpi"][0])) == (1050, 300)
    user.settle()
    assert np.array_equal(pixels(user.workspace), before)
    assert b"/DCTDecode" not in render_window(user.window, COLUMN, ".pdf", 1).picture


def test_a_figure_has_no_cursor_line_but_a_videos_frame_has(user, domination_run):
    panel = user.add(domination_run, "domination").panels["results"]
    panel.bring_forward()
    user.player.seek(domination_run.steps // 2)
    user.settle()
    stroke = f'stroke="{LIGHT.highlight}"'.encode()
    assert stroke in render(panel, FigureStyle(252, 190, printed=False), ".svg").picture
    assert stroke not in render(panel, COLUMN, ".svg").picture


def test_a_wrong_option_or_case_names_the_right_ones(user, domination_run):
    workspace = user.add(domination_run, "cases")
    with pytest.raises(SettingError, match=r"no option 'colour'.*mode"):
        set_option(workspace.table, "colour", "red")
    with pytest.raises(SettingError, match="'raw' or 'centred'"):
        set_option(workspace.table, "mode", "red")
    with pytest.raises(SettingError, match="such as 'case 0'"):
        workspace.show_cases(["nobody"], None)
    workspace.show_cases([], 1)
    clustering = workspace.explorer.clustering
    assert workspace.explorer.selected.cases == set(clustering.base.ids[clustering.cut.labels == 1])


def test_python_draws_a_selection_with_options_and_says_what_did_not_fit(tmp_path):
    tables = np.random.default_rng(0).normal(size=(4, 3, 2))
    base = qtviz.case_base(tables, names=["a", "b, c", "d", "e"])
    with pytest.warns(UserWarning, match="did not fit"):
        path = qtviz.save_figure(
            qtviz.analyze(base, clusters=2),
            out=tmp_path / "f.svg",
            view="heatmap",
            size=(252, 190),
            cases=["b, c"],
            options={"mode": "policy"},
            action_names=["left", "right" * 30],
        )
    found = texts(path.read_bytes())
    assert {"left", "Best action"} <= set(found)
    assert any("b, c" in text for text in found)
    with pytest.raises(qtviz.QtvizError, match="exists"):
        qtviz.save_figure(base, out=path)


def test_a_view_whose_run_has_gone_is_refused(user):
    workspace = user.add(qtviz.play_gym(episodes=1).run, "gym")
    user.command("Remove this run or file")
    with pytest.raises(SettingError, match="no longer open"):
        render(workspace.panels["retrieval"], FigureStyle(252, 190), ".png")
