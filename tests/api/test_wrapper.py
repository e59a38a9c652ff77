"""`RecordEpisodes` and `Recorder.add_transition` keep what an agent did, and change none of it."""

import copy
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from dataclasses import replace

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env, data_equivalence

import qtviz
from qtviz.agents.qtable import table_at
from qtviz.gym import transition_log
from qtviz.gym.grids import first_plans
from qtviz.gym.recorded import RECORDED, observed_step
from qtviz.gym.world import world_at
from qtviz.runs.errors import FileError
from qtviz.session.document import FileDocument, WindowDocument

ENVIRONMENTS = ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1", "CartPole-v1"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.qtviz"


def recorded(path):
    return qtviz.read_matches(path)[0]


def wait_for_the_write():
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.join()


def play(env, episodes=5, most=30, learn=lambda *transition: None):
    """Random play, cut short after `most` steps. Returns all that the agent saw."""
    random, seen = np.random.default_rng(0), []
    for episode in range(episodes):
        seen.append([env.reset(seed=episode)])
        for _ in range(most):
            state, action = seen[-1][-1][0], int(random.integers(env.action_space.n))
            seen[-1].append(result := env.step(action))
            learn(state, action, result[1], result[0])
            if result[2] or result[3]:
                break
    return seen


class Scripted(gymnasium.Env):
    """Gives these observations in turn, always in the same array if they are arrays."""

    def __init__(self, space, observations=(), actions=None, reward=1.0):
        self.observation_space, self.action_space = space, actions or spaces.Discrete(2)
        self.observations, self.reward = iter(observations), reward
        self.buffer = np.zeros(space.shape, space.dtype) if space.shape else None

    def observe(self):
        if self.buffer is None:
            return next(self.observations)
        self.buffer[:] = next(self.observations)
        return self.buffer

    def reset(self, *, seed=None, options=None):
        return self.observe(), {}

    def step(self, action):
        return self.observe(), self.reward, False, False, {}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_agent_sees_the_same_and_the_file_holds_it(name, path):
    with qtviz.RecordEpisodes(gymnasium.make(name), path) as env:
        seen = play(env)
        env.reset()
    assert data_equivalence(seen, play(gymnasium.make(name)), exact=True)
    match = recorded(path)
    assert match.games.to_dict("list") == {
        "episode": [1, 2, 3, 4, 5],
        "return": [sum(step[1] for step in episode[1:]) for episode in seen],
        "steps": [len(episode) - 1 for episode in seen],
        "terminated": [episode[-1][2] for episode in seen],
    }
    steps = [step for episode in seen for step in episode[1:]]
    assert match.decisions["truncated"].tolist() == [step[3] for step in steps]
    assert "choice" not in match.decisions
    played = qtviz.play_gym(name, agent="q-learning", episodes=1).run
    assert (first_plans(match.run), match.run.about["edges"]) == (
        first_plans(played),
        played.about["edges"],
    )
    for labels in ("states", "actions", "axes"):
        assert match.run.about["cases"][labels] == played.about["cases"][labels]
    if isinstance(env.observation_space, spaces.Discrete):
        trail = world_at(match.run, match.run.steps).trail
        assert trail.tolist() == [step[0] for step in seen[-1]]
    assert np.isnan(table_at(match.run, match.run.steps).values).all()


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("name", ["FrozenLake-v1", "Blackjack-v1", "MountainCar-v0"])
def test_it_passes_gymnasiums_checker(name, path):
    with qtviz.RecordEpisodes(gymnasium.make(name), path) as env:
        check_env(env, skip_render_check=True)
        assert env.spec == gymnasium.make(name).spec
    assert recorded(path).run.steps


def lookup(kind):
    """A table for FrozenLake, and the container and key of one of its values."""
    if kind == "pairs":
        return (q := defaultdict(float)), lambda state, action: (q, (state, action))
    q = {
        "array": np.zeros((16, 4)),
        "grid": np.zeros((4, 4, 4), np.float32, order="F"),
        "rows": defaultdict(lambda: np.zeros(4)),
        "dicts": defaultdict(lambda: defaultdict(float)),
    }[kind]
    return q, lambda state, action: (q[divmod(state, 4) if kind == "grid" else state], action)


@pytest.mark.parametrize("kind", ["array", "grid", "rows", "dicts", "pairs"])
def test_the_table_is_the_agents_own_at_every_step(kind, path, monkeypatch):
    monkeypatch.setattr(transition_log, "_UPDATES_PER_KEYFRAME", 10)
    q, place = lookup(kind)
    tables, visits = [np.full((16, 4), np.nan if isinstance(q, dict) else 0.0)], np.zeros((16, 4))

    def learn(state, action, reward, after):
        row, key = place(state, action)
        row[key] += 1 + after
        tables.append(table := tables[-1].copy())
        if kind == "rows":
            table[state] = row
        table[state, action] = row[key]
        visits[state, action] += 1

    with qtviz.RecordEpisodes(gymnasium.make("FrozenLake-v1"), path, q=q) as env:
        play(env, 60, learn=learn)
    run = recorded(path).run
    assert len(run.record["keyframes"]) > 3
    assert len(tables) == run.steps + 1
    for cursor, table in enumerate(tables):
        np.testing.assert_array_equal(table_at(run, cursor).values, table)
    np.testing.assert_array_equal(table_at(run, run.steps).visits, visits)
    step = observed_step(run, 200)
    np.testing.assert_array_equal(step.values, tables[200][step.state])
    assert step.new_value == tables[201][step.state, step.action]
    if kind == "pairs":
        assert len(q) == np.count_nonzero(visits)


@pytest.mark.parametrize(
    "given",
    [None, np.copy, np.ndarray.tolist, lambda q: pd.DataFrame(q).iloc[::-1, ::-1]],
    ids=["itself", "copy", "lists", "frame"],
)
def test_what_is_learned_between_episodes_is_seen(given, path):
    q, tables = np.zeros((16, 4)), []
    source = q if given is None else lambda: given(q)
    with qtviz.RecordEpisodes(gymnasium.make("FrozenLake-v1"), path, q=source) as env:
        for episode in range(4):
            play(env, 1)
            q[:] = np.arange(64).reshape(16, 4) + episode
            q[15, episode] = -np.inf
            tables.append(np.where(np.isinf(q), np.nan, q))
    run = recorded(path).run
    for last, table in zip(run.record["games"].column("step"), tables, strict=True):
        np.testing.assert_array_equal(table_at(run, last + 1).values, table)


@pytest.mark.parametrize(
    ("space", "observations", "arguments", "labels"),
    [
        (spaces.Discrete(3, start=-1), [-1, 1], {}, ["-1", "1"]),
        (spaces.Tuple([spaces.Discrete(2)] * 2), [(0, 1), (1, 0)], {}, ["(0, 1)", "(1, 0)"]),
        (spaces.MultiDiscrete([2, 3]), [(0, 2), (1, 0)], {}, ["(0, 2)", "(1, 0)"]),
        (spaces.Box(0, 4, (1,)), [0.5, 2], {"bins": 4}, ["< 1", "2 to 3"]),
        (spaces.Box(-np.inf, np.inf, (1,)), [-9, 9], {"bins": [[0, 5]]}, ["< 0", "≥ 5"]),
        (
            spaces.Box(-np.inf, np.inf, (1,)),
            [0.5, 9],
            {"bins": np.int64(2), "ranges": np.array([[0, 2]])},
            ["< 1", "≥ 1"],
        ),
    ],
)
def test_observations_become_states(space, observations, arguments, labels, path):
    inner = Scripted(space, observations, spaces.Discrete(2, start=5))
    with qtviz.RecordEpisodes(inner, path, **arguments) as env:
        env.reset()
        env.step(np.array(6))
    row = recorded(path).decisions.iloc[0]
    assert [row["state"], row["next_state"], row["action"]] == [*labels, "6"]


def test_a_table_over_the_agents_own_bins(path):
    edges = [np.linspace(-1, 0, 5), np.linspace(-0.01, 0.01, 3)]
    q, rows = np.arange(72.0).reshape(6, 4, 3), []

    def learn(state, *_):
        rows.append(q[tuple(map(np.digitize, state, edges))].tolist())

    with qtviz.RecordEpisodes(gymnasium.make("MountainCar-v0"), path, q=q, bins=edges) as env:
        play(env, 1, 100, learn)
    run = recorded(path).run
    assert [observed_step(run, step).values.tolist() for step in range(100)] == rows
    assert len(np.unique(rows, axis=0)) > 2


BOX, LAKE = spaces.Box(0, 1, (2,)), gymnasium.make("FrozenLake-v1")


@pytest.mark.parametrize(
    ("env", "arguments", "message"),
    [
        (Scripted(spaces.Dict(a=BOX)), {}, "cannot be states"),
        (Scripted(BOX, actions=BOX), {}, "needs Discrete actions"),
        (Scripted(spaces.Box(0, 1, (84, 84))), {}, "7,056 numbers"),
        (Scripted(spaces.Box(-np.inf, 0, (2,))), {}, "Give ranges="),
        (Scripted(BOX), {"q": np.zeros((20, 20, 2))}, "the agent's own bins"),
        (Scripted(BOX), {"q": np.zeros((1, 1, 2)), "bins": [[0], [0]]}, r"n \+ 1 bins"),
        (Scripted(BOX), {"bins": [[1, 0], [0]]}, "rising edges"),
        (Scripted(BOX), {"bins": [4, 4]}, "rising edges"),
        (Scripted(BOX), {"bins": 0}, "bins"),
        (Scripted(BOX), {"bins": 1000}, "fewer bins"),
        (Scripted(BOX), {"ranges": [(1, 0), (0, 1)]}, "a low and then a higher"),
        (LAKE, {"bins": 4}, "are for a Box"),
        (LAKE, {"q": np.zeros((4, 16))}, r"need \(16, 4\) or \(4, 4, 4\)"),
        (LAKE, {"q": [[0] * 4] * 16}, "give a NumPy array"),
        (LAKE, {"q": {"start": [0] * 4}}, "neither a state"),
        (LAKE, {"q": {0: {"left": 1}}}, r"actions \[0, 1, 2, 3\]"),
        (gymnasium.make_vec("FrozenLake-v1", 2), {}, "vector environment"),
        (None, {}, "one gymnasium.Env"),
    ],
)
def test_what_cannot_be_recorded_is_refused_before_a_file_is_touched(env, arguments, message, path):
    path.write_text("earlier")
    with pytest.raises(qtviz.QtvizError, match=message):
        qtviz.RecordEpisodes(env, path, force=True, **arguments)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("last", "action", "reward", "message"),
    [(7, 0, 1, "7 is not one of the states"), (1, 2, 1, "actions"), (1, 0, np.nan, "not nan")],
)
def test_junk_is_refused_and_earlier_steps_are_kept(last, action, reward, message, path):
    inner = Scripted(spaces.Discrete(3), [0, 1, last])
    with qtviz.RecordEpisodes(inner, path) as env:
        env.reset()
        env.step(0)
        inner.reward = reward
        with pytest.raises(qtviz.QtvizError, match=message):
            env.step(action)
    assert recorded(path).run.steps == 1


def test_an_automatic_reset_is_no_step(path):
    env = qtviz.RecordEpisodes(gymnasium.wrappers.Autoreset(gymnasium.make("FrozenLake-v1")), path)
    env.reset(seed=0)
    ends = [env.step(1)[2] for _ in range(200)]
    env.close()
    match = recorded(path)
    assert (len(match.games), match.run.steps) == (sum(ends), 200 - sum(ends[:-1]))
    assert set(match.decisions.query("decision == 1")["state"]) == {"(0, 0)"}


def test_copies_and_steps_after_closing_are_not_recorded(path):
    env = qtviz.RecordEpisodes(gymnasium.make("Taxi-v4"), path)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    assert copy.deepcopy(env).step(0)[:4] == env.step(0)[:4]
    with pytest.raises(qtviz.QtvizError, match="cannot be pickled"):
        pickle.dumps(env)
    env.close()
    env.close()
    env.reset()
    with pytest.warns(UserWarning, match="not recorded"):
        env.step(0)
    assert recorded(path).run.steps == 1


def test_transitions_without_an_environment(path):
    q = {"hall": {"go": 2.0}}
    with qtviz.Recorder(path, states=["hall", "room"], actions=["wait", "go"], q=q) as recorder:
        recorder.add_transition("hall", "go", 1, "room")
        recorder.add_transition(0, 0, 2, 0)  # not where the last one ended
        recorder.add_transition("hall", "go", 3, "room", terminated=True)
        recorder.add_transition("room", "wait", 4, "room")
        recorder.end_episode()
        recorder.end_episode()
    match = recorded(path)
    assert match.games["return"].tolist() == [1, 5, 4]
    assert match.games["terminated"].tolist() == [False, True, False]
    assert match.decisions["action"].tolist() == ["go", "wait", "go", "wait"]
    np.testing.assert_array_equal(observed_step(match.run, 0).values, [np.nan, 2])


def test_numbered_states_are_found_by_their_value(path):
    with qtviz.Recorder(path, states=[1, 2], actions=range(2)) as recorder:
        recorder.add_transition(1, 0, 0, 2)
        with pytest.raises(qtviz.QtvizError, match="0 is not one of the states"):
            recorder.add_transition(2, 0, 0, 0)
    assert recorded(path).decisions["state"].tolist() == ["1"]
    with qtviz.Recorder(path, force=True) as bare, pytest.raises(qtviz.QtvizError, match="env"):
        bare.add_transition(0, 0, 0, 0)


def test_tables_beside_the_episodes_have_their_labels(path):
    with qtviz.RecordEpisodes(gymnasium.make("FrozenLake-v1"), path) as env:
        for episode in range(3):
            play(env, 1)
            env.recorder.add({5: [episode] * 4}, {5: [1] * 4}, episode=episode)
    base = qtviz.read_cases(path)
    assert base.tables.dense()[:, 5, 0].tolist() == [0, 1, 2]
    assert (base.actions[0], base.axes[1].name, base.grid) == ("left", "column", (4, 4))
    assert len(recorded(path).games) == 3


def test_a_window_follows_an_agent_that_has_paused(path):
    env = qtviz.RecordEpisodes(LAKE, path, q=np.ones((16, 4)))
    with env, WindowDocument.open(path) as document:
        for steps in (1, 2):
            play(env, 1, most=1)
            wait_for_the_write()
            assert document.follow()
            assert [run.steps for run in document.contents.runs.values()] == [steps]


def test_a_failed_write_is_raised_and_made_up_for(path, monkeypatch):
    def full(document):
        raise FileError("The disk is full.")

    with qtviz.Recorder(path, states=range(2), actions=range(2)) as recorder:
        with monkeypatch.context() as patch:
            patch.setattr(FileDocument, "commit", full)
            recorder.add_transition(0, 0, 0, 1)
            wait_for_the_write()
        with pytest.raises(FileError, match="disk is full"):
            recorder.add_transition(1, 0, 0, 0)
    assert recorded(path).run.steps == 2


ENDINGS = """
import multiprocessing, sys
import qtviz
qtviz.Recorder
assert "gymnasium" not in sys.modules
import gymnasium

def record(name):
    global kept
    env = qtviz.RecordEpisodes(gymnasium.make("Taxi-v4"), f"{name}.qtviz")
    kept = None if name == "pool" else env
    env.reset()
    for _ in range(50):
        env.step(0)

if __name__ == "__main__":
    qtviz.RecordEpisodes  # forked children then need not import it
    child = multiprocessing.Process(target=record, args=["child"])
    child.start()
    child.join()
    with multiprocessing.Pool(1) as pool:
        pool.map(record, ["pool"])
    record("error")
    raise KeyboardInterrupt("the end")
"""


def test_no_step_is_lost_by_a_process_that_never_closes_it(tmp_path):
    (tmp_path / "agent.py").write_text(ENDINGS)
    ran = subprocess.run([sys.executable, "agent.py"], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stderr.count("Traceback") == 1, ran.stderr
    assert ran.stderr.endswith("the end\n"), ran.stderr
    for name in ("child", "pool", "error"):
        assert recorded(tmp_path / f"{name}.qtviz").run.steps == 50


def test_it_cannot_be_played_on_or_pass_for_what_it_is_not(path):
    with qtviz.RecordEpisodes(LAKE, path) as env:
        play(env)
    with pytest.raises(qtviz.QtvizError, match="can only be viewed"):
        recorded(path).fork(3)
    run = recorded(path).run
    for change in ({"q_read": 3}, {"exact": True}, {"contexts": []}, {"plans": [{}]}):
        with pytest.raises(ValueError, match="it"):
            RECORDED.check(replace(run, about={**run.about, **change}))
