import itertools
import math

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from qtviz.agents.advice import Advice
from qtviz.domination.arena import arena_of, load_arena
from qtviz.domination.frames import frames_of, way_to
from qtviz.domination.lead import play_of
from qtviz.domination.schema import AGENT, OPPONENT
from qtviz.domination.scores import game_results
from qtviz.domination.settings import MAPS
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import SCRIPTED
from qtviz.domination.why import why
from tests.domination.playing import play, play_to, start

SIZES = [("citadel", 3, 3), ("canals", 2, 5), ("warren", 5, 2), ("warren", 4, 4)]


@pytest.fixture(scope="module", params=SIZES, ids=str)
def run(request):
    map_, bots, locations = request.param
    return play(
        agent="random", opponents=["greedy"], map=map_, bots=bots, locations=locations,
        games=3, score_limit=40,
    )  # fmt: skip


@pytest.fixture(scope="module")
def steps(run):
    return [frames_of(run, step) for step in range(run.steps)]


@pytest.mark.parametrize("name", MAPS)
def test_routes_are_shortest_paths(name):
    arena = load_arena(name, 5)
    floor, width = ~arena.walls, arena.walls.shape[1]
    graph = np.zeros((floor.size, floor.size))
    for (y, x), dx, dy in itertools.product(np.argwhere(floor).tolist(), (-1, 0, 1), (-1, 0, 1)):
        if floor[y + dy, x + dx] and floor[y, x + dx] and floor[y + dy, x]:
            graph[y * width + x, (y + dy) * width + x + dx] = math.hypot(dx, dy)
    shortest = dijkstra(graph, indices=arena.location_cells)
    assert np.allclose(arena.path_lengths[:, floor.ravel()], shortest[:, floor.ravel()])
    assert arena.locations[0].tolist() == [
        value + 0.5 for value in divmod("".join(arena.rows).index("1"), width)[::-1]
    ]


def test_bots_walk_their_routes_die_and_respawn(run, steps):
    arena, dead_for, returns = arena_of(run), np.zeros((2, run.settings.bots), int), 0
    stride = arena.mean_walk / 7
    for frames in steps:
        if frames.decision == 0:
            assert np.isin(frames.cells[0], arena.spawn_cells).all()
            dead_for[:] = 0
        for tick, side, bot in np.ndindex(8, *dead_for.shape):
            here, there = frames.cells[tick : tick + 2, side, bot].tolist()
            place = frames.orders[side, bot]
            dead_for[side, bot] += frames.health[tick, side, bot] == 0
            if dead_for[side, bot] == 6:
                assert there in arena.spawn_cells
                dead_for[side, bot], returns = 0, returns + 1
            elif dead_for[side, bot]:
                assert (there, frames.health[tick + 1, side, bot]) == (here, 0)
            else:
                assert there in [here, *way_to(arena, here, place)]
                walked = arena.path_lengths[place, here] - arena.path_lengths[place, there]
                assert abs(walked - stride) < 0.71 or there == arena.location_cells[place]
    assert returns > 10


def test_the_animation_is_continuous_and_never_in_a_wall(run, steps):
    walls = arena_of(run).walls
    for before, frames in itertools.pairwise(steps[:20]):
        if frames.decision:
            assert np.allclose(before.at(1).positions, frames.at(0).positions)
            assert before.at(1).scores == frames.at(0).scores
        instants = [frames.at(share) for share in np.linspace(0, 1, 49)]
        for earlier, now in itertools.pairwise(instants):
            x, y = now.positions.astype(int).T
            assert not walls[y, x].any()
            moved = np.linalg.norm(now.positions - earlier.positions, axis=2)
            assert (moved[earlier.alive] < 2).all()


def test_only_bots_in_range_are_shot_and_only_shots_hurt(run, steps):
    arena = arena_of(run)
    for frames, tick, side in itertools.product(steps, range(1, 9), (0, 1)):
        targets, places = frames.targets[tick, side], arena.centres[frames.cells[tick]]
        gaps = np.linalg.norm(places[side] - places[1 - side][targets], axis=1)
        assert (gaps[targets >= 0] <= 0.3 * arena.mean_walk).all()
        lost = frames.health[tick - 1, 1 - side] - frames.health[tick, 1 - side]
        assert (lost <= 0.4001 * np.bincount(targets[targets >= 0], minlength=len(lost))).all()


def test_a_location_goes_to_the_last_team_alone_on_it_and_earns_a_point_in_five_seconds(run, steps):
    places = arena_of(run).location_cells
    for frames in steps:
        if frames.decision == 0:
            owners, seconds = [0] * len(places), np.zeros(2)
        for tick in range(1, 9):
            for place, cell in enumerate(places):
                ours, theirs = ((frames.cells[tick] == cell) & (frames.health[tick] > 0)).any(
                    axis=1
                )
                if ours != theirs:
                    owners[place] = 1 if ours else 2
            if seconds.max() < 40 * 5:
                seconds += [0.5 * owners.count(1), 0.5 * owners.count(2)]
            assert frames.owners[tick].tolist() == owners
            assert frames.scores[tick].tolist() == (seconds // 5).tolist()
        assert frames.last == (seconds.max() >= 40 * 5)


def test_results_and_curves_agree_with_the_frames(run, steps):
    results, ends = game_results(run), [frames for frames in steps if frames.last]
    assert results.scores.tolist() == [list(frames.at(1).scores) for frames in ends]
    assert results.decisions.tolist() == [frames.decision + 1 for frames in ends]
    assert results.opponents.tolist() == ["greedy"] * 3
    assert [len(game_results(run.until(cursor))) for cursor in results.ends[0] + [-1, 0]] == [0, 1]
    leads = [-np.diff(one.scores[-1])[0] for one in steps if one.game > 0]
    assert play_of(run, range(1, 3)).leads.tolist() == leads


def test_walls_block_sight(tmp_path):
    def shots(middle):
        path = tmp_path / "two.map"
        path.write_text(f"1{middle}2\n.#.\n.#.\n.#.\n.S.\n")
        settings = {"bots": 2, "locations": 2, "weapon_range": 10, "games": 1}
        run = play(agent="fixed-11", opponents=["fixed-22"], map=str(path), **settings)
        bots = run.record["bots"].read().reshape(run.steps, 4)
        in_place = np.isin(bots["cells"], [0, 2]).all(axis=1, keepdims=True)
        return ((bots["targets"] >= 0) & in_place).sum(), in_place.sum()

    assert shots(".")[0] > 0
    hidden, ticks = shots("#")
    assert hidden == 0 < ticks


def test_the_larger_group_usually_wins():
    run = play(agent="fixed-111", opponents=["fixed-122"], games=30)
    owners = spaces_of(run.settings).owners[run.record["steps"].column("states")]
    assert np.mean(owners[..., 0] == 1) > 0.8


@pytest.mark.parametrize("map_", MAPS)
@pytest.mark.parametrize(
    ("team", "bots", "locations"),
    [("random", 3, 3), ("greedy", 2, 5), ("opportunist", 5, 2), ("spread", 4, 4)],
)
def test_a_team_draws_with_its_mirror_image(map_, team, bots, locations):
    same = {"agent": team, "opponents": [team], "map": map_, "bots": bots, "locations": locations}
    runs = [play(**same, seed=seed, games=100, score_limit=30) for seed in range(4)]
    shares = np.concatenate([game_results(run).shares for run in runs])
    assert abs(shares.mean() - 0.5) < 3.5 * shares.std() / len(shares) ** 0.5 < 0.04


def test_the_time_limit_ends_a_game():
    assert game_results(play(time_limit=30, games=2)).decisions.tolist() == [8, 8]


@pytest.mark.parametrize("side", [AGENT, OPPONENT])
@pytest.mark.parametrize("team", [*SCRIPTED, "fixed-5132", "policy"])
def test_scripted_teams_follow_their_scripts(team, side):
    agent, opponent = ("random", team) if side else (team, "random")
    policy = np.arange(243) * 2
    sizes = {"bots": 4, "locations": 5, "games": 1, "score_limit": 80}
    run = play(advice=Advice(policy=policy), agent=agent, opponents=[opponent], **sizes)
    spaces, walks = spaces_of(run.settings), arena_of(run).path_lengths
    starts = run.record["bots"].column("start").reshape(-1, 2, 4)
    for step in range(run.steps):
        told = why(run, step, side)
        owners = spaces.states[told.state].split()
        wanted = [place for place in range(5) if owners[place] != "F"] or list(range(5))
        expected = {
            "hugger": [0, 0, 0, 0],
            "first-half": [0, 1, 2, 0],
            "second-half": [4, 3, 2, 4],
            "spread": [0, 1, 2, 3],
            "opportunist": (wanted * 4)[:4],
            "greedy": [wanted[walks[wanted, cell].argmin()] for cell in starts[step, side]],
            "fixed-5132": [4, 0, 2, 1],
            "policy": [policy[told.state] // 5**power % 5 for power in (3, 2, 1, 0)],
        }
        assert spaces.destinations[told.action].tolist() == expected[team]


def test_schedules():
    def opponents(run):
        return [why(run, step, OPPONENT).team for step in range(run.steps)]

    three = {"agent": "random", "opponents": ("hugger", "spread", "fixed-223"), "time_limit": 20}
    assert game_results(play(**three, games=4)).opponents.tolist() == [
        *three["opponents"],
        "hugger",
    ]
    assert opponents(play(**three, games=2, switch_every=3)) == [
        name for name in three["opponents"] for _ in range(3)
    ] + ["hugger"]
    drawn = opponents(play(**three, games=120, switch_every=2, order="random"))
    assert drawn[::2] == drawn[1::2]
    assert len(set(itertools.pairwise(drawn[::2]))) == 9
    runner = start(**three)
    play_to(runner, 2)
    runner.change(opponents=["greedy"])
    assert opponents(play_to(runner, 4)) == ["hugger", "hugger", "greedy", "greedy"]


def test_the_per_opponent_agent_plays_its_replies():
    replies = ("hugger=223", "spread=111")
    run = play(agent="per-opponent", opponents="hugger,spread", replies=replies, switch_every=1)
    labels = spaces_of(run.settings).actions
    assert [labels[why(run, step).action] for step in range(3)] == ["2·2·3", "1·1·1", "2·2·3"]
