import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QFontMetricsF, QWheelEvent
from PySide6.QtWidgets import QApplication

import qtviz
from qtviz.gui.shell.figures import drawing_of
from qtviz.gui.widgets.eliding import Labels
from qtviz.gui.widgets.policy_maps import MarkedStates, PolicyMaps, TitledTable
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.game import tables_run
from qtviz.qcases.grids import grid_of
from qtviz.qcases.heatmaps import case_map
from qtviz.qcases.naming import Naming
from tests.gui.driving import colour_at, count_colour, pixels, pushing


def opened(user, tables, **labels):
    return user.add(tables_run(qtviz.case_base(tables, **labels), "tables"), "cases")


def inked_sides(maps, row, column):
    """The sides of a cell that something is drawn towards, well away from its centre."""
    box, image = maps.cell_box(row, column), pixels(maps)
    ground = np.array(colour_at(maps, box.topLeft() + QPointF(6, 6)))
    sides = {"←": (-1, 0), "→": (1, 0), "↑": (0, -1), "↓": (0, 1)}
    points = {k: box.center() + QPointF(*step) * 0.2 * box.width() for k, step in sides.items()}
    return {k for k, p in points.items() if abs(image[int(p.y()), int(p.x())] - ground).max() > 60}


def test_a_flat_table_is_folded_named_and_sliced(user):
    values = np.random.default_rng(0).normal(size=(500, 6))
    explorer = opened(user, [values])
    panel, folded = explorer.values, values.max(axis=1).reshape(5, 5, 5, 4)
    assert "may not be their true shape" in panel.maps.note()

    def name(dialog):
        dialog.axes.setText("row=5, column=5")
        pushing("Apply")(dialog)
        assert "hold 25 states" in dialog.problem.text()
        dialog.environment.choose("Taxi")
        dialog.environment.activated.emit(1)
        pushing("Apply")(dialog)

    user.answering(name)
    user.press("A")
    user.choose(panel.controls.values[0], 4)
    user.choose(panel.controls.values[1], 1)
    assert panel.maps.heading.title.endswith("at passenger aboard, destination green")
    assert np.array_equal(panel.maps.maps[0].values, folded[:, :, 4, 1])
    assert explorer.table.heatmap.shown.rows[17] == "(0, 0, aboard, green)"
    assert explorer.table.heatmap.shown.columns[5] == "drop off"

    user.click(panel.maps, panel.maps.cell_box(2, 3).center())
    assert explorer.explorer.selected.state == np.ravel_multi_index((2, 3, 4, 1), folded.shape)
    explorer.explorer.select(state=int(np.ravel_multi_index((0, 0, 2, 3), folded.shape)))
    user.settle()
    assert np.array_equal(panel.maps.maps[0].values, folded[:, :, 2, 3])
    user.choose(panel.controls.down, 1)
    assert np.array_equal(panel.maps.maps[0].values, folded[:, :, 2, 3].T)


def test_ties_are_several_arrows_and_numbered_actions_are_none(user):
    rows = np.array([[[1, 0, 0, 1], [0, 1, 1, 1]], [[0, 0, 1, 0], [0, 0, 0, 0]]])
    maps = opened(user, [rows], actions=["left", "down", "right", "up"]).values.maps
    assert inked_sides(maps, 0, 0) == {"←", "↑"}
    assert inked_sides(maps, 0, 1) == {"↓", "→", "↑"}
    assert inked_sides(maps, 1, 1) == set()
    assert "left: 1 (best)\nup: 1 (best)\ndown: 0" in maps.describe(maps.cell_box(0, 0).center())
    maps = opened(user, [rows]).values.maps
    assert inked_sides(maps, 1, 0) == set()
    assert ">0, 3<" in drawing_of(maps, ".svg").decode()


def test_the_map_follows_the_cursor_on_a_scale_that_stays_still(user):
    values = np.random.default_rng(0).random((3, 4, 4)) * np.arange(1, 5)[:, None, None, None]
    maps = opened(user, values, features={"run": [0] * 4}).values.maps
    scale = maps.scale
    user.press("Left")
    assert np.array_equal(maps.maps[0].values, values[2].max(axis=-1))
    assert maps.scale == scale
    user.press("Home")
    assert "no cases at this moment" in maps.message


def test_several_maps_share_a_scale_and_marks_and_zoom_together(qtbot):
    base = qtviz.case_base(np.arange(2 * 12 * 20 * 2.0).reshape(2, 12, 20, 2))
    grid, maps = grid_of(base), PolicyMaps("Groups")
    qtbot.addWidget(maps)
    maps.resize(900, 400)
    tables = [TitledTable(f"group {case}", case_map(base.tables, case)) for case in range(2)]
    mark = MarkedStates("differs", theme().error, np.arange(240) == 25)
    maps.show_maps("Groups", tables, grid, grid.slice_at({}), base.actions)
    assert (maps.scale.low, maps.scale.high, count_colour(maps, theme().error)) == (1, 959, 0)
    maps.show_maps("Groups", tables, grid, grid.slice_at({}), base.actions, [mark])
    assert count_colour(maps, theme().error) > 50
    point, side = maps.cell_box(1, 5, 1).center(), maps.cell_box(0, 0).width()
    assert maps.describe(point).splitlines()[::4] == ["group 1", "differs"]
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(maps, QWheelEvent(point, point, QPoint(), QPoint(0, 120), *plain, False))
    assert maps.cell_box(0, 0).width() > side
    assert maps.describe(maps.cell_box(1, 5, 0).center()).splitlines()[::4] == [
        "group 0",
        "differs",
    ]


LONG_LABELS = {
    "start": [f"{n} is the number of a state with a very long description" for n in range(30)],
    "middle": [f"a state with a long name, number {n}, and a long ending too" for n in range(30)],
    "unbroken": ["x" * 40 + letter + "x" * 40 for letter in "abcdef"],
    "twice": [
        f"experiment_with_{algo}_on_the_slippery_lake_seed_{seed}_final_table"
        for algo in ("sarsa", "sarsa_lambda", "qlearning")
        for seed in range(12)
    ],
    "prefixes": ["a long and repeated phrase " * n + "end" for n in range(1, 5)],
}


@pytest.mark.parametrize("labels", LONG_LABELS.values(), ids=LONG_LABELS)
def test_shortened_labels_fit_and_still_differ(qapp, labels):
    metrics = QFontMetricsF(theme().font())
    shortened = [Labels(labels).fitted(label, metrics, 130) for label in labels]
    assert len(set(shortened)) == len(labels)
    assert max(map(metrics.horizontalAdvance, shortened)) <= 130


def test_every_view_keeps_long_labels_apart_and_on_one_line(user):
    def labels(kind, count):
        return [
            f"a long\n{kind} of which only the number Z{n} differs from the next"
            for n in range(count)
        ]

    values = (
        np.random.default_rng(0).normal(size=(1, 5, 3))
        + np.random.default_rng(1).random((6, 5, 3)) / 99
    )
    named = {
        "names": labels("case", 6),
        "states": labels("state", 5),
        "actions": labels("action", 3),
    }
    explorer = opened(user, values, features={"two\nlines": labels("level", 2) * 3}, **named)
    for key, panel in explorer.panels.items():
        panel.bring_forward()
        user.settle()
        texts = re.findall(r">([^<>]*)</text>", drawing_of(panel.figure, ".svg").decode())
        if key != "rules":  # whose sentences wrap
            assert not [text for text in texts if text.strip().endswith(("a long", "two"))], key
        count = {"heatmap": 5, "case-list": 6, "invariants": 5}.get(key, 0)
        assert all(any(f"Z{n}" in text for text in texts) for n in range(count)), key


def test_names_are_saved_with_the_document_and_can_be_undone(user, tmp_path):
    explorer = opened(user, np.random.default_rng(0).normal(size=(3, 6, 2)))
    explorer.explorer.rename(Naming.of(axes="floor=2,room=a/b/c", action_names="stay,go"))
    user.settle()
    assert user.app.document.modified
    user.app.document.save(tmp_path / "named.qtviz")
    stored = qtviz.read_cases(tmp_path / "named.qtviz")
    assert (stored.states[4], stored.actions) == ("(1, b)", ("stay", "go"))
    assert qtviz.policy_map(stored).columns.name == "room"
    user.press("Ctrl+Z")
    assert explorer.table.heatmap.shown.columns == ("0", "1")
