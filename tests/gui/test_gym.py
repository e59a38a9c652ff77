"""The Gymnasium workspace, worked with mouse and keys."""

import sys
import threading
from dataclasses import replace
from functools import cache

import gymnasium
import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

import qtviz
from qtviz.agents.qtable import table_at, weights_at
from qtviz.files.store.contents import Contents
from qtviz.gui.headless import FigureRequest, draw_view
from qtviz.gui.model.player import MAX_SPEED
from qtviz.gui.widgets.axes import rounded_outwards
from qtviz.gui.widgets.controls import Choice
from qtviz.gui.widgets.theme import DARK
from qtviz.gui.widgets.world_map import TRAIL
from qtviz.gui.workspaces.case_base.grouping import group_colours
from qtviz.gym.game import GYM, begin
from qtviz.gym.grids import plans_at
from qtviz.gym.schema import Ending, Event
from qtviz.gym.watchdog import EnvironmentFailure
from qtviz.qcases.analysis import analyze
from qtviz.qcases.groups import group_by
from qtviz.qcases.log import present_ids, read_cases
from qtviz.runs.formatting import number
from qtviz.runs.runner import Runner
from tests.gui.driving import LEFT, PLAIN, colour_at, naming, pushing, rgb
from tests.gym.playing import SIDES, Corridor, play, start
from tests.records import rows_of

SCENARIO = """
description = "A short lake."
env = "FrozenLake-v1"
options = { is_slippery = false, desc = ["SFG", "FHF"] }
"""


@cache
def sides():
    return play(threshold=0.6)


@cache
def learned(env, agent="q-learning", episodes=30):
    return play(env, agent=agent, episodes=episodes)


def seek(user, cursor):
    user.player.seek(int(cursor))
    user.settle()


def centre(user, row, column):
    return user.workspace.world.map.cell_box(row, column).center()


def has_agent(user, row, column):
    """Looks beside the middle, where no arrow and no trail reaches."""
    world = user.workspace.world.map
    box = world.cell_box(row, column)
    return colour_at(world, box.center() + QPointF(0.18, -0.18) * box.width()) == rgb(TRAIL)


def why_at(user, step):
    seek(user, step + 1)
    return user.why_text()


def first_step(run, ending):
    return int(np.flatnonzero(run.record["steps"].column("ending") == ending)[0])


def test_one_click_starts_the_moving_goal_and_equals_the_same_seed_without_a_window(user):
    user.press("Ctrl+5")
    user.click(user.window.header.start, wait=False)
    user.until(lambda: user.player and user.player.run.steps)
    user.choose(user.window.transport.speed, MAX_SPEED)
    run = user.player.run
    assert (run.settings.env, run.settings.agent) == ("corners", "cbretaliate")
    assert len(run.record["games"]) == run.settings.games
    assert rows_of(run) == rows_of(Runner(GYM, begin(run.settings)).finish())
    assert user.window.transport.position.text().startswith(f"Episode {run.settings.games:,}, step")


def test_the_world_shows_the_agent_the_goal_of_its_context_and_the_tables_best_actions(user):
    run, world = sides(), user.add(sides(), "gym").world.map
    steps = run.record["steps"].read()
    for context, goal in enumerate([(0, 0), (0, 2)]):
        step = np.flatnonzero((steps["context"] == context) & (steps["ending"] == 0))[-1]
        seek(user, step + 1)
        agent = divmod(int(steps["next_state"][step]), 3)
        assert [tile for tile in np.ndindex(3, 3) if has_agent(user, *tile)] == [agent]
        assert world.describe(centre(user, *goal)).startswith("Goal")
        assert world.describe(centre(user, 2, 1)).startswith("Hole")
        assert not world.maps[0].best[goal].any()
        values = table_at(run, step + 1).values[4]
        assert world.maps[0].values[1, 1] == values.max()
        assert world.maps[0].best[1, 1].tolist() == (values == values.max()).tolist()
    seek(user, 1)
    assert world.maps[0].best[1, 1].sum() == 3  # only one action has been found to cost anything


def test_scales_stay_still_as_the_cursor_moves(user):
    workspace, scales = user.add(sides(), "gym"), set()
    for cursor in np.linspace(0, sides().steps, 6):
        seek(user, cursor)
        extent = str(workspace.returns.curves.view.viewRange())
        world, table = workspace.world.map, workspace.table.heatmap.shown
        scales.add((world.scale, table.scale, extent, centre(user, 0, 0).toTuple()))
    assert len(scales) == 1


@pytest.mark.parametrize(
    ("given", "rounded"),
    [((-7.3, 0), (-8, 0)), ((0.02, 0.83), (0, 1)), ((0, 0), (0, 1)), ((-20, 20), (-20, 20))],
)
def test_scales_end_at_round_numbers(given, rounded):
    assert rounded_outwards(*given) == pytest.approx(rounded)


def test_taxi_shows_the_slice_of_its_passenger_and_destination(user):
    run = learned("Taxi-v4")
    world, env = user.add(run, "gym").world.map, gymnasium.make("Taxi-v4").unwrapped
    states = run.record["steps"].column("next_state")
    for step in (0, np.flatnonzero(states % 20 >= 16)[0]):
        seek(user, step + 1)
        row, column, passenger, destination = env.decode(states[step])
        assert has_agent(user, row, column)
        assert world.scene.errand == (passenger, destination)
        assert world.states[2, 3] == env.encode(2, 3, passenger, destination)
    wall = world.cell_box(0, 1)
    assert colour_at(world, QPointF(wall.right(), wall.center().y())) == rgb(DARK.text)


def test_other_worlds_show_the_states_own_axes_and_follow_the_agent(user):
    run = learned("CartPole-v1", episodes=5)
    panel = user.add(run, "gym").world
    assert panel.controls.across.currentText() == "Across: angle"
    for step in (3, run.steps - 1):
        seek(user, step + 1)
        state = run.record["steps"].row(step)["next_state"]
        assert panel.map.states[tuple(panel.map.scene.trail[-1])] == state
    user.choose(panel.controls.across, 0)
    assert panel.map.states[tuple(panel.map.scene.trail[-1])] == state
    assert panel.map.scene.trail[-1, 1] == np.unravel_index(state, (8,) * 4)[0]
    row = user.add(learned(Corridor), "gym").world.map
    assert row.states.tolist() == [[0, 1, 2, 3, 4]]
    assert has_agent(user, 0, 4)
    assert "retrieval" not in [key for key, p in user.workspace.panels.items() if not p.isHidden()]


def test_a_goal_is_dragged_while_the_run_plays_and_the_agent_finds_it(user):
    lake = {"env": "FrozenLake-v1", "options": {"is_slippery": False, "desc": ["SFG", "FFF"]}}
    world = user.add(
        start(lake, agent="q-learning", episodes=400, epsilon=0.5).run, "gym"
    ).world.map
    user.press("Space", wait=False)
    user.until(lambda: user.player.run.steps > 1 and not user.workspace.busy)
    QTest.mousePress(world, LEFT, PLAIN, centre(user, 0, 2).toPoint())
    user.settle()  # it waits while the goal is held
    moved_at = user.player.run.steps
    QTest.mouseRelease(world, LEFT, PLAIN, centre(user, 1, 0).toPoint())
    assert user.player.playing
    user.choose(user.window.transport.speed, MAX_SPEED)
    (run,) = user.app.contents.runs.values()
    assert plans_at(run, run.steps)[0].rows == ("SFF", "GFF")
    later = run.record["steps"].read(moved_at)
    assert set(later["next_state"][later["reward"] > 0]) == {3}
    assert world.describe(centre(user, 0, 0)).splitlines()[1].startswith("down: 1")


def test_a_drag_in_the_past_starts_a_branch_and_one_at_the_end_plays_on(user):
    workspace, goal = (
        user.add(sides(), "gym"),
        (0, 2 * int(sides().record["steps"].row(0)["context"])),
    )
    seek(user, 1)
    for refused in ((1, 1), (2, 1), (5, 5)):
        user.drag(workspace.world.map, centre(user, *goal), centre(user, *refused))
    assert len(user.app.contents.runs) == 1
    user.drag(workspace.world.map, centre(user, 2, 1), centre(user, 2, 2))
    assert (user.player.run.fork.step, workspace.world.map.scene.plan.rows[2]) == (1, "FFH")
    assert not len(user.app.contents.runs[sides().id].record["inputs"])
    user.choose(user.window.header.sources, sides().id)
    user.press("End")
    user.choose(user.window.transport.speed, MAX_SPEED)
    user.drag(workspace.world.map, centre(user, 2, 1), centre(user, 2, 0))
    assert (user.player.run.id, len(user.player.run.record["games"])) == (sides().id, 420)
    assert len(next(s for s in workspace.returns.curves.series if s.name == "tile moved").x) == 1


def test_returns_have_bands_and_marks_and_a_click_goes_to_the_episode(user):
    run, curves = sides(), user.add(sides(), "gym").returns.curves
    games, events = run.record["games"].read(), run.record["events"].read()
    series = {each.name: each for each in curves.series}
    assert series["episode"].y.tolist() == games["total_reward"].tolist()
    for name, kind in (("stored", Event.STORE), ("retrieved", Event.RETRIEVAL)):
        at = events["step"][events["kind"] == kind]
        assert len(at)
        assert games["step"][series[name].x - 1].tolist() == at.tolist()
    banded = [b.name for b in curves.stretches for _ in range(round(b.stop - b.start))]
    assert banded == [("west", "east")[context] for context in games["context"]]
    user.click(curves, curves.pixel_at(50, -5))
    assert user.player.cursor == games["step"][49] + 1
    band = next(each for each in curves.stretches if each.start < 50 < each.stop)
    assert user.workspace.world.map.heading.keys[0][:2] == (band.name, band.colour)


def test_why_tells_termination_from_truncation_and_counts_windows_in_episodes(user):
    run = sides()
    user.add(run, "gym")
    assert "terminated. Nothing follows" in why_at(user, first_step(run, Ending.TERMINATED))
    stored = run.record.next_event(0, {Event.STORE}) - 1
    mean = run.record["games"].between(0, stored + 1)["total_reward"][-3:].mean()
    assert (
        f"Over the last 3 episodes its mean return was {number(mean)}, against a par of −4, so it "
        "stored"
    ) in why_at(user, stored)
    seek(user, run.record.next_event(0, {Event.RETRIEVAL}) + 1)
    user.workspace.retrieval.bring_forward()
    user.settle()
    assert user.workspace.retrieval.view.content.detail.startswith("1 step ago a window's mean")
    taxi = learned("Taxi-v4")
    user.add(taxi, "gym")
    assert "truncated. It could have gone on" in why_at(user, first_step(taxi, Ending.TRUNCATED))


def test_why_gives_sarsa_the_value_of_the_action_that_it_takes_next(user):
    run = learned("CliffWalking-v1", "sarsa")
    user.add(run, "gym")
    steps = run.record["steps"].read()
    for step in np.flatnonzero(steps["ending"] == Ending.NONE)[::-1]:
        values = table_at(run, step).values[steps["next_state"][step]]
        if (taken := values[steps["action"][step + 1]]) < values.max() - 0.1:
            break
    text = why_at(user, step)
    assert "Q(s′, a′)" in text
    assert "max Q" not in text
    assert f"{run.settings.gamma} · ({number(taken)})" in text
    assert "SARSA chose it during the last update" in why_at(user, step + 1)


def test_a_forced_action_a_fork_and_the_exports(user, tmp_path):
    user.add(sides(), "gym")
    user.answering(naming(tmp_path / "episodes.csv"))
    user.command("Results by episode…")
    returns = sides().record["games"].column("total_reward")
    assert pd.read_csv(tmp_path / "episodes.csv")["return"].tolist() == returns.tolist()
    seek(user, 100)
    user.choose(user.window.transport.speed, MAX_SPEED)
    user.answering(pushing("Fork and play"))
    user.press("Ctrl+K")
    assert user.player.run.fork.step == 100
    assert rows_of(user.player.run) == rows_of(sides())
    seek(user, 50)
    user.answering(pushing("Play it"))
    user.press("A")
    assert "the action was left, because it was told to" in why_at(user, 50)
    user.add(learned("Taxi-v4"), "gym")
    user.choose(user.window.header.sources, sides().id)
    user.workspace.branches.bring_forward()
    user.settle()
    names = [each.name for each in user.workspace.branches.curves.series if each.name]
    assert len(names) == 3
    assert not any("Taxi" in name for name in names)


def test_an_opened_scenario_is_offered_and_made_off_the_gui_thread(user, tmp_path, monkeypatch):
    (path := tmp_path / "short.TOML").write_text(SCENARIO)
    threads, make = [], gymnasium.make
    monkeypatch.setattr(
        gymnasium,
        "make",
        lambda *a, **k: threads.append(threading.current_thread()) or make(*a, **k),
    )

    def answer(dialog):
        user.until(lambda: dialog.about.text().startswith("A short lake."))
        assert not threads
        dialog.env.setCurrentText("Nothing-v0")
        pushing("Start")(dialog)
        user.until(dialog.problem.isVisible)
        assert "Nothing" in dialog.problem.text()
        dialog.env.setCurrentText(str(path))
        dialog.form.editors["games"].write(2)
        pushing("Start")(dialog)

    user.answering(answer)
    user.window.files.open([path])
    user.until(lambda: user.player)
    user.settle()
    assert user.workspace.world.map.scene.plan.rows == ("SFG", "FHF")
    assert threads
    assert threading.main_thread() not in threads


def test_the_form_follows_the_defaults_of_the_environment_and_of_the_preset(user):
    def answer(dialog):
        editors = dialog.form.editors
        dialog.env.setCurrentText("corners")
        editors["gamma"].write(0.7)
        editors["alpha"].write(0.5)
        dialog.env.setCurrentText("Taxi-v4")
        user.choose(editors["preset"].widget, "paper")
        chosen.append(dialog.form.settings())
        dialog.reject()

    chosen = []
    user.add(learned(Corridor), "gym")
    user.answering(answer)
    user.press("Ctrl+Shift+R")
    assert [(one.alpha, one.gamma, one.retrieve_once) for one in chosen] == [(0.2, 0.7, False)]


def test_a_run_that_names_a_module_is_viewed_but_causes_no_import(user, tmp_path, monkeypatch):
    (tmp_path / "unasked.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    run, env = learned(Corridor), "unasked:Corridor-v0"
    about = {**run.about, "scenario": {**run.about["scenario"], "env": env}}
    user.add(replace(run, settings=run.settings.changed(env=env, games=99), about=about), "gym")
    assert has_agent(user, 0, 4)
    user.press("Right")
    assert "unasked" in str(user.window.errors.pop())
    user.answering(lambda dialog: (offered.append(dialog.env.currentText()), dialog.reject()))
    offered = []
    user.press("Ctrl+Shift+R")
    assert offered == ["corners"]
    assert "unasked" not in sys.modules


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: ("junk", 0, False, False, {}), "junk"),
        (lambda: [None for _ in iter(int, 1) if False], "has not answered"),
    ],
)
def test_a_failing_environment_stops_the_run_and_what_was_played_is_kept(user, fault, message):
    user.add(start(lambda: Corridor(fault, at=25), timeout=0.5).run, "gym")
    user.choose(user.window.transport.speed, MAX_SPEED)
    user.press("Space")
    assert list(map(type, user.window.errors)) == [EnvironmentFailure]
    assert message in str(user.window.errors.pop())
    assert user.window.banner.isVisible()
    assert (user.player.playing, user.player.cursor, user.player.run.steps) == (False, 25, 25)


def test_the_case_base_starts_a_gymnasium_run_with_its_weights(user):
    run = play("corners", episodes=600, feature_weights="true")
    user.add(run, "cases")

    def answer(dialog):
        dialog.form.editors["games"].write(2)
        pushing("Start")(dialog)

    user.answering(answer)
    user.press("U")
    advised = user.player.run
    assert (user.window.pages.key, advised.game) == ("gym", "gym")
    assert advised.record["cases"].count_before(0) > 0
    learned_weights = analyze(read_cases(run, present_ids(run.record, run.steps))).weights.shares
    assert weights_at(advised, 0) == pytest.approx(learned_weights)
    assert weights_at(run, 0) != pytest.approx(learned_weights)


@pytest.mark.parametrize("view", ["world", "returns"])
def test_figures(qapp, tmp_path, view):
    draw_view(Contents().with_run(sides()), FigureRequest(view, game=7), tmp_path / "view.svg")
    title = {"world": "Episode 7: return", "returns": "Return by episode"}[view]
    assert title in (tmp_path / "view.svg").read_text()


def test_a_context_has_the_same_colour_in_the_case_base_before_all_have_cases(user):
    no_goal = {"options": {"desc": ["FFF", "FSF", "FHF"]}, "features": {"goal_col": 1}}
    run = play({**SIDES, "order": "cycle", "contexts": {"no goal": no_goal, **SIDES["contexts"]}})
    bands = {band.name: band.colour for band in user.add(run, "gym").returns.curves.stretches}
    user.press("Ctrl+2")
    clustering = user.workspace.explorer.clustering
    grouping = group_by(clustering.base, "context")
    assert grouping.labels == ("west", "east")
    assert group_colours(clustering, grouping)[:2] == [bands["west"], bands["east"]]


def test_an_own_learner_is_not_given_the_built_in_ones_reasons(user):
    class AlwaysRight:
        def __init__(self, states, actions, *_, **__):
            self.q = np.zeros((states, actions))

        def choose(self, state):
            return 1

        def learn(self, state, action, reward, next_state, terminated):
            self.q[state, action] = reward

    workspace = user.add(qtviz.play_gym(Corridor, episodes=2, learner=AlwaysRight).run, "gym")
    text = why_at(user, 0)
    assert "Your learner changed Q from 0 to −0.1" in text
    assert not any(word in text for word in ("explo", "γ", "Learning is off"))
    assert workspace.retrieval.isHidden()


def test_the_keyboard_moves_a_tile_and_the_menus_speak_of_episodes(user):
    user.add(sides(), "gym")
    assert "Go to episode…" in [action.text() for action in user.window.actions()]
    seek(user, 1)

    def move(dialog):
        source, target = dialog.findChildren(Choice)
        source.choose((2, 1))
        target.choose((1, 0))
        assert source.currentText() == "hole at row 2, column 1"
        pushing("Move")(dialog)

    user.answering(move)
    user.press("M")
    rows = plans_at(user.player.run, 1)[0].rows
    assert (rows[1][0], rows[2][1]) == ("H", "F")


def test_the_decision_tree_is_not_offered_as_a_team_outside_domination(user):
    panel = user.add(play(), "cases").panels["decision-tree"]
    panel.bring_forward()
    user.settle()
    assert panel.whole.isVisible()
    assert not panel.play.isVisible()
