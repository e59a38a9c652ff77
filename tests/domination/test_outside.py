import numpy as np
import pytest

from qtviz.domination.arena import arena_of
from qtviz.domination.external import as_external_policy, situation_of
from qtviz.domination.features import features_at
from qtviz.domination.frames import frames_of
from qtviz.domination.schema import AGENT, OPPONENT
from qtviz.qcases.log import case_base
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind
from tests.domination.playing import play, start


def opportunist(situation):
    wanted = [place for place, owner in enumerate(situation.owners, 1) if owner != "F"] or [1, 2, 3]
    return (wanted * situation.bots)[: situation.bots]


@pytest.mark.parametrize("side", [AGENT, OPPONENT])
def test_a_function_plays_as_the_same_script_does(side):
    def teams(name):
        agent, opponent = ("retaliate", name) if side else (name, "retaliate")
        return {"agent": agent, "opponents": [opponent], "games": 2, "score_limit": 40}

    run = start(external_policy=as_external_policy(opportunist, side), **teams("outside")).finish()
    assert (run.record["bots"].read() == play(**teams("opportunist")).record["bots"].read()).all()
    seen, frame = situation_of(run.until(9), side), frames_of(run, 8).at(1)
    assert (seen.decision, seen.scores[0]) == (9, frame.scores[side])
    assert (seen.health[0] == frame.health[side]).all()
    assert abs(seen.positions[0] - frame.positions[side]).max() < 1


@pytest.mark.parametrize("orders", [(0, 1, 2), (1, 2), (1, 2, 4), "123", None, 3, (1.5, 1, 1)])
def test_a_functions_bad_orders_are_explained(orders):
    runner = start(external_policy=as_external_policy(lambda _: orders), opponents=["outside"])
    with pytest.raises(SettingError, match="each of 3 bots a location from 1 to 3"):
        runner.advance(1)


def test_a_run_waits_for_each_outside_team_in_its_turn():
    runner = start(opponents=["spread", "outside"], switch_every=3)
    assert (runner.finish().steps, runner.waiting) == (3, InputKind.OPPONENT_PLAY)
    runner = start(agent="outside", opponents=["outside"])
    for kind in (InputKind.PLAY, InputKind.OPPONENT_PLAY):
        assert (runner.advance(5), runner.waiting) == (0, kind)
        runner.give(kind, 7 + kind)
    assert runner.advance(5) == 1
    assert runner.run.record["steps"].row(0)["actions"].tolist() == [7, 8]


@pytest.fixture
def make():
    gymnasium = pytest.importorskip("gymnasium")
    name = "qtviz.domination.environment:qtviz/Domination-v0"
    return lambda **settings: gymnasium.make(name, **settings)


@pytest.mark.filterwarnings("error")
def test_the_environment_passes_check_env(make):
    from gymnasium.utils.env_checker import check_env

    check_env(make().unwrapped)


@pytest.mark.parametrize(("time_limit", "ending"), [(60, (False, True)), (900, (True, False))])
def test_episodes_are_the_games_of_a_run(make, time_limit, ending):
    settings = {
        "opponents": ("greedy", "retaliate"),
        "time_limit": time_limit,
        "score_limit": 60,
        "seed": 4,
    }
    env, run = make(**settings), play(agent="fixed-123", games=8, **settings)
    labels = env.unwrapped.labels
    for game in run.record["games"].read():
        env.reset()
        steps = [env.step(labels.actions.index("1·2·3")) for _ in range(game["decisions"])]
        state, _, terminated, truncated, info = steps[-1]
        assert info["score"] == tuple(game["score"])
        assert (terminated, truncated) == ending
        assert not np.any([step[2:4] for step in steps[:-1]])
        assert sum(step[1] for step in steps) == labels.states[state].count("F") - labels.states[
            state
        ].count("E")
    env.reset()
    with pytest.raises(SettingError, match="no action 27"):
        env.step(27)


def episode(env, **options):
    """The opponent of an episode, and its states under a fixed action."""
    env.reset(**options)
    states, over = [], False
    while not over:
        state, _, terminated, truncated, info = env.step(5)
        states.append(state)
        over = terminated or truncated
    return info["opponent"], tuple(states)


def test_info_has_the_positions_and_features_of_the_same_run(make):
    settings = {"opponents": ("greedy",), "score_limit": 40, "seed": 4}
    env, run = make(**settings), play(agent="fixed-123", games=2, **settings)
    arena, action = arena_of(run), env.unwrapped.labels.actions.index("1·2·3")
    assert env.unwrapped.feature_names == tuple(one.name for one in case_base(run).features)
    for game in range(2):
        info, steps = env.reset()[1], run.record.game_span(game)
        starts = run.record["bots"].between(steps.start, steps.start + 1)["start"]
        assert np.array_equal(info["positions"], arena.centres[starts].reshape(2, 3, 2))
        assert (info["health"] == 1).all()
        distances = arena.distances[starts[3:]].ravel().tolist()
        assert info["features"].tolist() == [3, 0, 0, *distances, *[0] * 6]
        for step in steps:
            info = env.step(action)[-1]
            cells = run.record["bots"].between(step, step + 1)["cells"][:, -1]
            assert np.array_equal(info["positions"], arena.centres[cells].reshape(2, 3, 2))
            assert info["features"].tolist() == features_at(run, step + 1).tolist()


def test_unseeded_environments_play_different_games(make):
    assert len({episode(make(opponents="random")) for _ in range(3)}) == 3


@pytest.mark.parametrize("settings", [{}, {"seed": 4}])
def test_np_random_decides_the_games_whenever_it_is_set(make, settings):
    env, games = make(opponents="random", **settings), []
    for seed in (1, 2, 1):
        env.np_random = np.random.default_rng(seed)
        games.append([episode(env), episode(env)])
    assert games[0] == games[2] == [episode(env, seed=1), episode(env)] != games[1]


OPPONENTS = ("greedy", "spread", "hugger")


def test_opponents_take_turns_though_episodes_are_cut_short(make):
    env = make(opponents=OPPONENTS, max_episode_steps=3, seed=1)
    assert [episode(env)[0] for _ in range(6)] == [*OPPONENTS, *OPPONENTS]


def test_an_episode_after_one_that_was_cut_short_is_a_whole_game(make):
    env = make(opponents=OPPONENTS, time_limit=60)
    length = len(episode(env, seed=0)[1])
    env.reset()
    for _ in range(length - 2):
        env.step(5)
    assert len(episode(env)[1]) == length


def test_a_seed_for_each_episode_meets_every_opponent_and_repeats(make):
    env = make(opponents=OPPONENTS, max_episode_steps=3)
    played = [episode(env, seed=seed) for seed in range(20)]
    assert {opponent for opponent, _ in played} == set(OPPONENTS)
    assert [episode(env, seed=seed) for seed in (7, 0)] == [played[7], played[0]]
