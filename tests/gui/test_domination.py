import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication
from scipy.spatial.distance import pdist

from qtviz.agents.qtable import table_at
from qtviz.domination.arena import arena_of
from qtviz.domination.frames import frames_of
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.schema import Event
from qtviz.domination.settings import DominationSettings
from qtviz.domination.why import why
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.widgets.arena import bot_radius, separated_positions
from qtviz.gui.widgets.theme import DARK
from qtviz.qcases.log import present_ids
from qtviz.runs.formatting import number
from qtviz.runs.runner import Runner
from qtviz.session.compiling import COMPILER
from tests.gui.driving import colour_at, count_colour, naming, pushing, rgb

SETTINGS = DominationSettings(games=3, seed=5)


@pytest.fixture(scope="module")
def played():
    return Runner(DOMINATION, begin(SETTINGS)).finish()


def same_play(first, second):
    return first.record["steps"].read().tobytes() == second.record["steps"].read().tobytes()


def test_one_click_starts_a_run_that_equals_the_same_seed_without_a_window(user):
    user.click(user.window.header.start, wait=False)
    user.choose(user.window.transport.speed, MAX_SPEED)
    run = user.player.run
    assert user.player.cursor == run.steps
    assert len(run.record["games"]) == run.settings.games
    assert (run.settings.scenario, run.settings.preset) == ("moving-prize", "refined")
    assert same_play(run, Runner(DOMINATION, begin(run.settings)).finish())


def test_keys_step_a_new_run_forwards_and_backwards(user, played):
    user.click(user.add(begin(SETTINGS), "domination").table.unvisited)
    for _ in range(3):
        user.press("Right")
    assert (user.player.cursor, user.player.run.steps) == (3, 3)
    user.press("Left")
    assert user.window.transport.position.text() == "Game 1, decision 2"
    assert np.array_equal(user.workspace.table.heatmap.shown.values, table_at(played, 2).values)
    user.press("Home")
    assert not user.workspace.table.heatmap.shown.values.any()


def test_the_heatmap_draws_signs_in_their_colours_and_unvisited_cells_blank(user, played):
    heatmap = user.add(played, "domination").table.heatmap
    user.click(user.workspace.table.unvisited)
    table = table_at(played, played.steps)

    def colour(flat):
        row, column = np.unravel_index(flat, table.values.shape)
        return colour_at(heatmap, heatmap.pixel_at(column + 0.5, row + 0.5))

    (_, green, blue), (_, low_green, low_blue) = (
        colour(table.values.argmax()),
        colour(table.values.argmin()),
    )
    assert green > blue + 40
    assert low_blue > low_green + 20
    assert colour(table.visits.argmin()) == rgb(DARK.panel)


def test_the_arena_draws_each_location_in_its_owners_colour(user, played):
    view = user.add(played, "domination").arena.view
    arena, owners = arena_of(played), frames_of(played, played.steps - 1).at(1).owners
    for (x, y), owner in zip(arena.locations, owners, strict=True):
        red, _, blue = colour_at(view, view.to_pixels(view.scene).map(QPointF(x - 2.1, y + 1.8)))
        assert (blue > red) == (owner == 1)
    assert count_colour(view, DARK.ours) > 100


def test_the_why_panel_writes_out_the_recorded_update(user, played):
    user.add(played, "domination")
    user.press("Left")
    update = why(played, played.steps - 2).update
    text = user.why_text()
    assert f"= {number(update.old)} + 0.2 ·" in text
    assert f"= {number(update.new)} (visit {update.visits})" in text


def test_shift_arrows_jump_between_events_and_a_retrieval_is_explained(user, played):
    workspace = user.add(played, "domination")
    user.player.jump_to = {Event.RETRIEVAL}
    user.press("Home")
    user.press("Shift+Right")
    events = played.record["events"].read()
    step = events["step"][events["kind"] == Event.RETRIEVAL][0]
    assert user.player.cursor == step + 1
    workspace.retrieval.bring_forward()
    user.settle()
    review = why(played, step).review
    assert f"({review.candidates[0].similarity:.3f})" in workspace.retrieval.view.content.detail


def test_play_pauses_on_a_chosen_event_even_flat_out(user, played):
    user.add(begin(SETTINGS), "domination")
    user.player.pause_on.add(Event.RETRIEVAL)
    user.choose(user.window.transport.speed, MAX_SPEED)
    events = played.record["events"].read()
    for step in events["step"][events["kind"] == Event.RETRIEVAL][:3]:
        user.press("Space")
        assert (user.player.cursor, user.player.playing) == (step + 1, False)


def test_scrubbing_leaves_the_run_playing_until_end_catches_up(user):
    user.add(begin(SETTINGS.changed(games=10_000)), "domination")
    player, timeline = user.player, user.window.transport.timeline
    user.choose(user.window.transport.speed, 1024)
    user.press("Space", wait=False)
    user.until(lambda: player.cursor > 60)
    track = timeline.tracks()[0]
    user.click(timeline, QPointF(track.x(track.last / 2), track.area.center().y()), wait=False)
    held, steps = player.cursor, player.run.steps
    user.until(lambda: player.run.steps > steps + 50)
    assert player.cursor == held < steps
    assert user.window.transport.live.isVisible()
    user.press("End", wait=False)
    user.until(lambda: player.cursor > steps + 80)
    user.press("Space")
    assert player.cursor == player.run.steps


def test_an_unchanged_fork_repeats_the_run_and_a_changed_one_is_compared_with_it(user, played):
    workspace = user.add(played, "domination")

    def with_epsilon(dialog):
        dialog.form.editors["epsilon"].widget.setValue(0.9)
        pushing("Fork and play")(dialog)

    user.choose(user.window.transport.speed, MAX_SPEED)
    for answer in (pushing("Fork and play"), with_epsilon):
        user.app.show(played.id)
        user.player.seek(100)
        user.answering(answer)
        user.press("Ctrl+K")
    original, repeated, changed = user.app.contents.runs.values()
    assert original is played
    assert same_play(repeated, played)
    assert same_play(changed.until(100), played.until(100))
    assert not same_play(changed, played)
    assert "ε = 0.9" in changed.name
    workspace.branches.bring_forward()
    user.settle()
    assert [s.name for s in workspace.branches.curves.series if s.name] == [
        original.name,
        "↳ unchanged at 100",
        "↳ Exploration ε = 0.9 at 100",
    ]


def test_changing_the_opponent_in_mid_game_is_recorded(user):
    user.add(begin(SETTINGS), "domination")
    user.press("Right")

    def to_greedy(dialog):
        dialog.form.editors["opponents"].write(["greedy"])
        pushing("Change")(dialog)

    user.answering(to_greedy)
    user.press("Ctrl+T")
    user.press("Right")
    assert user.player.run.changes == ((1, {"opponents": ["greedy"]}),)
    assert user.workspace.arena.view.scene.teams[1] == "greedy"


def test_a_bad_setting_is_named_and_the_dialog_keeps_what_was_entered(user, played):
    user.add(played, "domination")
    problems = []

    def bad_map(dialog):
        dialog.form.editors["map"].write("nowhere")
        pushing("Start")(dialog)
        user.until(dialog.problem.text)
        problems.append((dialog.isVisible(), dialog.problem.text()))
        dialog.reject()

    user.answering(bad_map)
    user.press("Ctrl+Shift+R")
    assert problems[0][0]
    assert "nowhere" in problems[0][1]
    assert list(user.app.contents.runs.values()) == [played]


def test_a_forced_action_in_the_past_starts_a_branch(user, played):
    heatmap = user.add(played, "domination").table.heatmap
    user.player.seek(20)
    user.settle()
    heatmap.customContextMenuRequested.emit(heatmap.pixel_at(26.5, 3.5).toPoint())
    menu = QApplication.activePopupWidget()
    user.click(menu, menu.actionGeometry(menu.actions()[0]).center())
    branch = user.player.run
    assert (branch.fork.step, branch.steps) == (20, 21)
    assert why(branch, 20).action == 26
    assert "because it was told to" in user.why_text()


def test_a_file_that_loads_under_a_menu_waits_for_it(user, played, tmp_path):
    np.save(tmp_path / "other.npy", np.eye(3))
    heatmap = user.add(played, "domination").table.heatmap
    user.window.files.open([tmp_path / "other.npy"])
    heatmap.customContextMenuRequested.emit(heatmap.pixel_at(26.5, 3.5).toPoint())
    user.qtbot.wait(300)
    assert user.player.run is played
    QApplication.activePopupWidget().close()
    user.settle()
    assert user.player.run is not played


def test_a_branch_can_play_on_without_a_case(user, played):
    user.add(played, "domination")
    user.choose(user.window.transport.speed, MAX_SPEED)
    user.player.seek(200)
    user.app.selection.select(played.id, cases=frozenset({0}))
    user.command("Play on without the selected cases")
    assert 0 in present_ids(played.record, 201)
    assert 0 not in present_ids(user.player.run.record, 201)


def test_hovering_over_a_cell_shows_its_value_and_its_map(user, played):
    panel = user.add(played, "domination").table
    table = table_at(played, played.steps)
    row, column = np.unravel_index(table.values.argmax(), table.values.shape)
    state, row = row, panel.states.index(row)
    user.click(panel.heatmap, panel.heatmap.pixel_at(column + 0.5, row + 0.5))
    assert number(table.values.max(), 8) in panel.heatmap.describe(QPointF(column + 0.5, row + 0.5))
    assert panel.inset.isVisible()
    assert panel.heatmap.shown.columns[column] in panel.inset.heading.title
    assert user.app.selection.within(played.id).state == state


def test_the_curves_export_as_tables(user, played, tmp_path):
    user.add(played, "domination")
    for title, name in (("Results by game…", "games.csv"), ("Decisions and scores…", "steps.json")):
        user.answering(naming(tmp_path / name))
        user.command(title)
    games, steps = pd.read_csv(tmp_path / "games.csv"), pd.read_json(tmp_path / "steps.json")
    assert len(steps) == played.steps == games["decisions"].sum()
    ends = steps.groupby("game").last()
    assert ends[["ours", "theirs"]].values.tolist() == games[["ours", "theirs"]].values.tolist()
    assert steps["state"][0] == "U U U"


def test_a_click_on_the_curve_of_a_run_just_removed_does_not_open_it(user, played):
    user.add(other := played.forked(played.steps, "other"), "domination")
    panel = user.add(played, "domination").branches
    panel.bring_forward()
    user.settle()
    gone, kept = sorted((played.id, other.id))
    user.app.edit("remove", lambda contents: contents.without(gone))
    user.click(panel.curves)
    assert user.player.run.id == kept


def test_bots_in_a_huddle_are_drawn_apart_and_a_lone_one_where_it_stands(user, played):
    view = user.add(played, "domination").arena.view
    positions = np.full((2, 3, 2), 10.0)
    positions[0, 0] = 30, 20
    frame = replace(view.scene.frame, positions=positions, alive=np.ones((2, 3), bool))
    to_pixels = view.to_pixels(view.scene)
    places = separated_positions(frame, to_pixels).reshape(-1, 2)
    assert np.allclose(places[0], (30, 20), atol=0.01)
    assert pdist(places).min() * to_pixels.m11() > 1.8 * bot_radius(to_pixels)
    assert np.abs(places[1:] - 10).max() < 2.3


def test_a_run_that_waits_for_its_kernels_says_so_only_while_it_is_set_to_play(user, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(COMPILER, "wait_for", lambda *_: compiled.wait(60))
    user.window.header.start.click()
    text = user.workspace.why.sentence
    try:
        user.until(lambda: "about to start" in text.toPlainText())
        user.player.pause()
        user.until(lambda: "Space plays" in text.toPlainText())
    finally:
        compiled.set()


def test_choosing_the_scenario_chooses_its_opponent_and_leaves_the_rest(user, played):
    def answer(dialog):
        dialog.form.editors["alpha"].write(0.5)
        user.choose(dialog.form.editors["scenario"].widget, "moving-prize")
        chosen.append(dialog.form.settings())
        dialog.reject()

    chosen = []
    user.add(played, "domination")
    user.answering(answer)
    user.press("Ctrl+Shift+R")
    assert [(one.has_prize, one.opponents, one.alpha) for one in chosen] == [
        (True, ("spread",), 0.5)
    ]
