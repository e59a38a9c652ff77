"""Spaces, transition tables, and environments that misbehave."""

import sys
import threading
import time

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import qtviz
from qtviz.gym.episodes import episodes_of
from qtviz.gym.known import plan_of
from qtviz.gym.transitions import exact_transitions, replanned
from qtviz.gym.watchdog import EnvironmentFailure
from qtviz.gym.world import world_at
from qtviz.runs.errors import Cancelled, SettingError
from tests.gym.playing import SIDES, Corridor, lake_in_python, play, start
from tests.records import rows_of


class Showing(gymnasium.Env):
    """Shows these observations in turn, and pays its action."""

    def __init__(self, space, observations, actions=None):
        self.observation_space, self.observations = space, observations
        self.action_space = actions or spaces.Discrete(2, start=-1)

    def reset(self, *, seed=None, options=None):
        self.left = list(self.observations)
        return self.left.pop(0), {}

    def step(self, action):
        return self.left.pop(0), action, not self.left, False, {}


@pytest.mark.parametrize(
    ("space", "observations", "states"),
    [
        (spaces.Discrete(3, start=5), [7, np.int64(5)], ["7", "5"]),
        (
            spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3, start=1)]),
            [(True, 1), (0, np.int64(3))],
            ["(1, 1)", "(0, 3)"],
        ),
        (
            spaces.MultiDiscrete([2, 3], start=[0, -1]),
            [np.array([1, -1]), [0, 1]],
            ["(1, -1)", "(0, 1)"],
        ),
        (
            spaces.Box(-1, 1, (2,)),
            [np.array([-0.2, 0.5]), np.array([-7.0, 0.0])],
            ["(−0.5 to 0, ≥ 0.5)", "(< −0.5, 0 to 0.5)"],
        ),
        (spaces.Box(0, 2, (1,), int), [np.array([1]), np.array([2])], ["1", "2"]),
    ],
)
def test_observations_become_the_states_that_name_them(space, observations, states):
    steps = qtviz.play_gym(Showing(space, observations), episodes=20, bins=4, epsilon=1).decisions
    assert steps[["state", "next_state"]].drop_duplicates().to_numpy().tolist() == [states]
    assert set(zip(steps["action"], steps["reward"], strict=True)) == {("-1", -1), ("0", 0)}


def test_an_unbounded_box_is_binned_by_what_random_play_sees():
    env = Showing(spaces.Box(-np.inf, np.inf, (1,)), [np.array([x]) for x in (10, 20, 30, 50)])
    assert play(env, bins=4, seed=3).about["edges"] == [[20, 30, 40]]
    assert play({"env": env, "ranges": [[0, 4]], "bins": 2}).about["edges"] == [[2]]


@pytest.mark.parametrize(
    ("space", "actions", "message"),
    [
        (spaces.Discrete(2), spaces.Box(0, 1), "needs Discrete actions"),
        (spaces.Dict(a=spaces.Discrete(2)), None, "cannot be states"),
        (spaces.Tuple([spaces.Box(0, 1)]), None, "cannot be states"),
        (spaces.Box(0, 255, (84, 84), np.uint8), None, "7,056 numbers"),
        (spaces.MultiDiscrete([1000] * 9), None, "the limit is 250,000"),
        (spaces.Discrete(200_000), spaces.Discrete(500), "passes the limit"),
    ],
)
def test_other_spaces_are_refused(space, actions, message):
    with pytest.raises(SettingError, match=message):
        start(Showing(space, [], actions))


def test_known_environments_have_named_axes_actions_and_plans():
    taxi = qtviz.play_gym("Taxi-v4", episodes=1)
    env, base, plan = gymnasium.make("Taxi-v4").unwrapped, taxi.cases(), world_at(taxi.run, 0).plan
    assert [axis.name for axis in base.axes] == ["row", "column", "passenger", "destination"]
    assert base.states[env.encode(3, 1, 4, 2)] == "(3, 1, aboard, yellow)"
    assert plan.tile_of(env.encode(3, 1, 4, 2)) == (3, 1)
    assert [plan.rows[row][column] for row, column in env.locs] == list("rgyb")
    east = base.actions.index("east")
    for row, column in np.ndindex(5, 4):
        state = env.encode(row, column, 0, 1)
        assert ((row, column) in plan.walls) == (env.P[state][east][0][1] == state)
    pole = qtviz.play_gym("CartPole-v1", episodes=1).cases()
    assert (pole.axes[2].name, pole.grid, pole.actions[0]) == ("angle", (8,) * 4, "push left")
    for name in ("Blackjack-v1", "MountainCar-v0", "Acrobot-v1"):
        assert not start(name).run.about["cases"]["axes"][0][0].startswith("observation")


def test_the_table_and_the_environment_give_the_same_run_where_nothing_is_random():
    compiled, in_python = play(), play({**SIDES, "env": lake_in_python})
    assert (compiled.about["exact"], in_python.about["exact"]) == (True, False)
    assert rows_of(compiled) == rows_of(in_python)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FrozenLake-v1", {"success_rate": 0.6}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True}),
    ],
)
def test_compiled_play_draws_from_gymnasiums_table(name, options):
    runner = start(name, agent="q-learning", epsilon=1, episodes=10**6, options=options)
    while runner.run.steps < 40_000:
        runner.advance(4096)
    env, steps = gymnasium.make(name, **options).unwrapped, runner.run.record["steps"].read()
    assert runner.run.about["exact"]
    surplus, variance = np.zeros((2, 3))
    for _, state, after, reward, action, _, _, ending in steps.tolist():
        listed = env.P[state][action]
        happened = [result[1:] == (after, reward, ending == 1) for result in listed]
        assert any(happened)
        for place, result in enumerate(listed):
            chance = sum(other[0] for other in listed if other[1:] == result[1:])
            surplus[place] += happened[place] - chance
            variance[place] += chance * (1 - chance)
    assert (np.abs(surplus) < 4 * np.sqrt(variance)).all()
    firsts = steps["state"][1:][steps["ending"][:-1] != 0]
    assert env.initial_state_distrib[firsts].all()
    assert len(set(firsts.tolist())) >= min(100, np.count_nonzero(env.initial_state_distrib))


def test_a_table_is_not_used_behind_a_wrapper_that_changes_rewards():
    doubled = gymnasium.wrappers.TransformReward(gymnasium.make("CliffWalking-v1"), lambda r: 2 * r)
    assert exact_transitions(doubled) is None
    assert set(play(doubled, episodes=2).record["steps"].column("reward").tolist()) == {-2, -200}


@pytest.mark.parametrize("slippery", [False, True])
def test_moved_tiles_give_the_table_that_gymnasium_would_build(slippery):
    options = {"is_slippery": slippery, "reward_schedule": (5, -3, -1)}
    lake = gymnasium.make("FrozenLake-v1", **options)
    moved = plan_of(lake).moved(15, 2).moved(5, 14)
    cliff = gymnasium.make("CliffWalking-v1", is_slippery=slippery)
    for env, plan, expected in (
        (lake, moved, gymnasium.make("FrozenLake-v1", desc=list(moved.rows), **options)),
        (cliff, plan_of(cliff), cliff),
    ):
        walkable = np.isin(list("".join(plan.rows)), ["S", "F"])
        ours = replanned(env, exact_transitions(env).results, plan)
        assert ours[walkable].tolist() == exact_transitions(expected).results[walkable].tolist()


def test_an_episode_with_no_limit_of_its_own_is_truncated():
    stuck = Corridor(lambda: (0, -1, False, False, {}))
    episodes = episodes_of(play(stuck, episodes=1))
    assert (episodes.steps.tolist(), episodes.terminated.tolist()) == ([10_000], [False])


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda: 1 / 0, r"step\(\) of Corridor raised ZeroDivisionError"),
        (sys.exit, "raised SystemExit"),
        (spin, "has not answered for 0.3 s"),
        (lambda: time.sleep(3), "has not answered"),
        (lambda: None, "returned None, not"),
        (lambda: (1, 0, False, {}), r"returned \(1, 0, False, {}\), not"),
        (lambda: (5, 0, False, False, {}), r"observation 5, which is not in Discrete\(5\)"),
        (lambda: (-1, 0, False, False, {}), "observation -1"),
        (lambda: (1.5, 0, False, False, {}), "observation 1.5"),
        (lambda: (1, np.nan, False, False, {}), "the reward nan"),
        (lambda: (1, "1", False, False, {}), "a number"),
        (lambda: (1, 0, "no", False, {}), "True or False"),
    ],
)
def test_a_faulty_environment_stops_the_run_and_what_was_played_is_kept(fault, message, tmp_path):
    path = tmp_path / "run.qtviz"
    with pytest.raises(EnvironmentFailure, match=message) as caught:
        qtviz.play_gym(Corridor(fault, at=50), timeout=0.3, out=path)
    healthy = play(Corridor(), episodes=3000).until(50)
    assert rows_of(caught.value.match.run) == rows_of(healthy)
    (stored,) = qtviz.read_matches(path)
    assert rows_of(stored.run) == rows_of(healthy)
    assert rows_of(stored.fork(env=Corridor(), episodes=30).run) == rows_of(
        play(Corridor(), episodes=30)
    )


def test_faults_before_the_first_step_are_told_too():
    class OldStyle(Corridor):
        def reset(self, *, seed=None, options=None):
            return 0

    with pytest.raises(EnvironmentFailure, match=r"reset\(\) of OldStyle returned 0, not"):
        play(OldStyle)
    with pytest.raises(EnvironmentFailure, match="spin has not answered"):
        start(spin, timeout=0.2)
    with pytest.raises(SettingError, match=r"Cannot make Taxi-v4: TypeError.*'rain'"):
        start("Taxi-v4", options="rain = true")
    with pytest.raises(SettingError, match="or a registered environment"):
        start("Taxy-v4")


def test_a_hung_environment_can_be_cancelled_and_leaves_no_thread_spinning():
    def cancel(share):
        raise Cancelled

    entered, left = threading.Event(), threading.Event()

    def stuck():
        try:
            entered.set()
            spin()
        finally:
            left.set()

    runner = start(Corridor(stuck, at=3), timeout=0)
    with pytest.raises(Cancelled):
        runner.advance(10, lambda share: entered.is_set() and cancel(share))
    assert left.wait(10)
