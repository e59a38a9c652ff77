"""A run continues exactly from any step, whatever was done to it by hand."""

import itertools

import gymnasium
import pytest

from qtviz.gym.episodes import episodes_of
from qtviz.gym.game import GYM
from qtviz.gym.grids import can_move_tiles, tile_move
from qtviz.gym.schema import Event
from qtviz.gym.watchdog import EnvironmentFailure
from qtviz.gym.world import world_at
from qtviz.qcases.log import present_ids
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from tests.gym.playing import SIDES, Corridor, lake_in_python, play, play_to, start
from tests.records import assert_same_run

SLIPPERY = {**SIDES, "switch_every": 6, "par": -7}
SLIPPERY["options"] = {**SIDES["options"], "is_slippery": True, "success_rate": 0.8}


@pytest.mark.parametrize(
    ("env", "settings"),
    [
        (SLIPPERY, {"local_weights": True, "case_limit": 3}),
        ({**SLIPPERY, "par": None}, {"storing": True, "retrieval": "random"}),
        ({**SLIPPERY, "env": lake_in_python}, {"living_cases": True}),
        (SLIPPERY, {"agent": "sarsa", "bonus": 0.5, "step_size": "visits"}),
        (Corridor, {"agent": "sarsa"}),
    ],
)
def test_a_run_that_is_restored_at_every_step_is_the_same_run(env, settings):
    runner = start(env, episodes=24, **settings)
    run, whole = runner.run, runner.finish()
    while run.steps < whole.steps:
        run = play_to(Runner(GYM, run), run.steps + 1)
    assert_same_run(run, whole)


@pytest.mark.parametrize(
    ("env", "options"),
    [("CartPole-v1", {}), ("Blackjack-v1", {}), ("Taxi-v4", {"fickle_passenger": True})],
)
def test_gymnasiums_python_environments_fork_exactly(env, options):
    whole = play(env, episodes=12, options=options)
    assert not whole.about["exact"]
    for cursor in (whole.steps // 2, episodes_of(whole).ends[3]):
        assert_same_run(Runner(GYM, whole.forked(int(cursor), "again")).finish(), whole)


def test_a_fork_repeats_moved_tiles_forced_actions_removed_cases_and_changes():
    runner = start(SLIPPERY)
    play_to(runner, 151)
    runner.give(InputKind.MOVE_TILE, tile_move(runner.run, 0, (0, 0), (2, 0)))
    runner.give(InputKind.MOVE_TILE, tile_move(runner.run, 0, (2, 1), (0, 0)))
    runner.give(InputKind.PLAY, 3)
    play_to(runner, 200)
    runner.give(InputKind.REMOVE_CASE, int(present_ids(runner.run.record, 200)[0]))
    runner.change(epsilon=0.3, storing=False)
    whole = runner.finish()
    assert whole.record["steps"].row(151)["action"] == 3
    assert whole.record.next_event(0, [Event.TILE_MOVED]) == 152
    for cursor in (0, 150, 151, 152, 200, 201, 300):
        assert_same_run(Runner(GYM, whole.forked(cursor, "again")).finish(), whole)


def test_the_agent_finds_a_goal_that_was_moved_and_views_show_it_at_once():
    runner = start("CliffWalking-v1", agent="q-learning", epsilon=0, episodes=2000)
    before = play_to(runner, 12_000)
    assert episodes_of(before).steps[-1] == 13
    runner.give(InputKind.MOVE_TILE, tile_move(before, 0, (3, 11), (0, 2)))
    assert world_at(runner.run, 11_999).plan.rows[3][11] == "G"
    assert world_at(runner.run, 12_000).plan.rows[0] == "FFGFFFFFFFFF"
    run = runner.finish()
    last = world_at(run, run.steps)
    assert (last.plan.tile_of(last.state), len(last.actions), last.total_reward) == ((0, 2), 5, -5)


def test_impossible_moves_are_refused_and_change_nothing():
    runner = start()
    for source, target, message in (
        ((1, 1), (1, 0), "Only a goal"),
        ((0, 0), (1, 1), "free tile"),
        ((0, 0), (2, 1), "free tile"),
        ((0, 0), (0, 3), "outside the grid"),
    ):
        with pytest.raises(SettingError, match=message):
            runner.give(InputKind.MOVE_TILE, tile_move(runner.run, 0, source, target))
    for kind, value in (
        (InputKind.MOVE_TILE, -1),
        (InputKind.PLAY, 4),
        (InputKind.OPPONENT_PLAY, 0),
    ):
        with pytest.raises(SettingError):
            runner.give(kind, value)
    assert_same_run(runner.finish(), play())
    assert [can_move_tiles(start(env).run) for env in ("Taxi-v4", lake_in_python)] == [False] * 2


def test_an_environment_that_does_not_repeat_is_not_continued():
    counter = itertools.count()

    def drifting():
        return gymnasium.wrappers.TransformReward(Corridor(), lambda reward: next(counter))

    whole = play(drifting, episodes=5)
    for cursor in (1, int(episodes_of(whole).ends[2])):
        runner = Runner(GYM, whole.forked(cursor, "again"))
        with pytest.raises(EnvironmentFailure, match=r"does not repeat itself.*another reward"):
            runner.advance(1)
        assert runner.run.steps == cursor
    with pytest.raises(EnvironmentFailure, match="does not repeat itself"):
        play("FrozenLake-v1", options={"map_name": None})


def test_cases_survive_the_packing_of_a_long_runs_pool():
    whole = play("corners", episodes=9000, case_limit=300)
    run = start("corners", episodes=9000, case_limit=300).run
    while run.steps < whole.steps:  # A restored learner reads its cases from the record.
        run = play_to(Runner(GYM, run), run.steps + 4000)
    assert len(whole.record["removals"]) > 1000
    assert_same_run(run, whole)
