import json
from dataclasses import replace

import numpy as np
import pytest

from qtviz.agents.advice import Advice
from qtviz.agents.qtable import table_at
from qtviz.domination.game import DOMINATION
from qtviz.qcases.log import case_base
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from tests.domination.playing import assert_same_record, play, play_to, start, with_rows

BUSY = {
    "opponents": ("cbretaliate", "greedy", "retaliate"),
    "switch_every": 31,
    "order": "random",
    "window": 4,
    "case_limit": 12,
    "local_weights": True,
    "games": 5,
}
SETTINGS = [
    {"scenario": "moving-prize", "prize_every": 7, "preset": "refined"},
    {"games": 60},
    {"agent": "retaliate", "games": 25, "bots": 5, "locations": 5, "map": "warren"},
    {**BUSY, "relearn_every": 25},
    {**BUSY, "preset": "refined", "retrieval": "random", "case_megabytes": 0.005},
    {**BUSY, "preset": "refined", "opponent_preset": "refined", "relearn_every": 60},
    {"preset": "refined", "window": 1, "local_weights": True, "games": 3},
    {"window": 200, "score_limit": 900, "games": 3, "map": "canals", "threshold": 0},
]


@pytest.mark.parametrize("settings", SETTINGS)
def test_batch_sizes_do_not_matter(settings):
    runner, random = start(**settings), np.random.default_rng(0)
    while runner.advance(int(random.choice([1, 2, 7, 90]))):
        pass
    assert_same_record(runner.run, play(**settings))


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_run_resumed_at_any_step_equals_the_original(settings):
    run = play(**settings)
    saved = replace(run, about=json.loads(json.dumps(run.about)))
    end = int(run.record["games"].row(0)["step"])
    cursors = [0, 1, end, end + 1, run.steps, *np.random.default_rng(0).integers(run.steps, size=5)]
    for cursor in cursors:
        assert_same_record(Runner(DOMINATION, saved.until(int(cursor))).finish(), run)


@pytest.mark.parametrize("preset", ["paper", "refined"])
def test_a_run_rebuilt_before_every_step_equals_the_original(preset):
    base = case_base(play(games=1, preset=preset))
    cells = np.eye(*base.tables.shape)
    advice = Advice(np.arange(18), cells, cells[::-1], np.arange(len(base)) / 4)
    settings = {**BUSY, "games": 2, "score_limit": 90, "relearn_every": 7, "preset": preset}
    whole = play(base, advice, **settings)
    run = whole.until(0)
    while run.steps < whole.steps:
        run = play_to(Runner(DOMINATION, run), run.steps + 1)
    assert_same_record(run, whole)


def test_forks_repeat_changes_and_inputs():
    runner = start(**BUSY)
    for cursor in range(50, 400, 50):
        run = play_to(runner, cursor)
        runner.change(alpha=cursor / 400, learning=cursor != 100, switch_every=cursor // 10)
        runner.give(InputKind.REMOVE_CASE, int(case_base(run).ids[-1]))
        runner.give(InputKind(cursor // 50 % 2), cursor % 27)
    run = runner.finish()
    for cursor in (0, 49, 50, 51, 100, 125, 350, 351):
        assert_same_record(Runner(DOMINATION, run.forked(cursor, "again")).finish(), run)
    other = Runner(DOMINATION, run.forked(60, "other"))
    other.change(epsilon=1)
    assert (table_at(other.finish(), 90).visits != table_at(run, 90).visits).any()


def test_a_finished_run_can_be_extended():
    runner = Runner(DOMINATION, play(games=2))
    runner.change(games=4)
    assert_same_record(runner.finish(), play(games=4))


def test_the_pool_stays_level_and_seeks_stay_short():
    runner = start(games=400, case_limit=20)
    run = runner.finish()
    pool = runner._simulation._agent.learner.q.pool
    assert len(pool) < 100_000 < len(run.record["cells"]) // 3
    run = play(agent="retaliate", games=50)
    assert np.diff(run.record["keyframes"].column("step")).max() == 1024
    assert [table_at(run, c).visits.sum() for c in (0, 1023, 1024, 5000)] == [0, 1023, 1024, 5000]


@pytest.mark.parametrize(
    ("kind", "value"),
    [(InputKind.PLAY, 27), (InputKind.OPPONENT_PLAY, -1), (InputKind.REMOVE_CASE, 99)],
)
def test_a_bad_input_or_change_changes_nothing(kind, value):
    runner = start(games=1)
    play_to(runner, 30)
    with pytest.raises(SettingError, match=str(value)):
        runner.give(kind, value)
    with pytest.raises(SettingError, match="policy"):
        runner.change(opponents=["policy"], alpha=1)
    assert_same_record(runner.finish(), play(games=1))


@pytest.fixture(scope="module")
def unfinished():
    return play_to(start(**BUSY), 400)


@pytest.mark.parametrize(
    ("table", "field", "value"),
    [
        ("steps", "states", 27),
        ("steps", "held", -1),
        ("steps", "decision", -5),
        ("steps", "game", 77),
        ("steps", "last", 2),
        ("games", "step", 10**6),
        ("games", "opponent", 99),
        ("bots", "cells", 30_000),
        ("bots", "cells", -1),
        ("bots", "cells", 0),
        ("bots", "health", 127),
        ("updates", "watched", 255),
        ("rival_updates", "watched", 5),
        ("keyframes", "first_cell", -1),
        ("keyframes", "cell_count", 2**31 - 1),
        ("cases", "first_cell", 2**62),
        ("cases", "cell_count", -1),
        ("cells", "cell", 729),
        ("rival_cells", "cell", -1),
        ("cells", "value", np.nan),
        ("cells", "visits", -1),
        ("removals", "id", 10**9),
        ("removals", "id", 0),
        ("reviews", "case", 10**9),
        ("weights", "weights", np.nan),
        ("tunings", "weights", 0),
    ],
)
def test_damaged_values_never_reach_a_kernel(unfinished, table, field, value):
    rows = unfinished.record[table].read()
    rows[field] = value
    with pytest.raises(FileError, match="cannot be continued"):
        Runner(DOMINATION, with_rows(unfinished, table, rows))


def test_a_damaged_case_in_use_is_refused():
    run = play_to(start(preset="refined", opponents=["hugger"]), 50)
    rows = run.record["reviews"].read()
    rows["case"][-1] = 10**9
    with pytest.raises(FileError, match="impossible"):
        Runner(DOMINATION, with_rows(run, "reviews", rows))


def test_visit_counts_stop_at_the_largest_that_the_record_holds():
    run = play_to(start(preset="refined", agent="retaliate"), 200)
    rows = run.record["updates"].read()
    rows["visits"] = 2**31 - 1
    visits = Runner(DOMINATION, with_rows(run, "updates", rows)).finish().record["updates"]
    assert visits.column("visits").min() > 0
    assert visits.column("visits")[200:].max() == 2**31 - 1


def test_damaged_updates_never_reach_a_kernel():
    run = play_to(start(agent="retaliate"), 20)
    for field, value in [("cell", 729), ("cell", -1), ("value", np.inf), ("visits", -1)]:
        rows = run.record["updates"].read()
        rows[field][3] = value
        with pytest.raises(FileError, match="impossible"):
            Runner(DOMINATION, with_rows(run, "updates", rows))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("map", None),
        ("map.rows", ["1S2"]),
        ("map.rows", [1, 2]),
        ("map.routes", ["4" * 41 * 27] * 3),
        ("map.routes", ["5" * 41 * 27] * 3),
        ("map.routes", []),
        ("run", "first"),
        ("advice.policy", [99] * 27),
        ("advice.forbidden", [729]),
        ("advice.forbidden", list(range(27))),
        ("cases.actions", ["one"]),
        ("cases.opponents", []),
        ("rival.settings", {"shared_actions": True}),
        ("rival.settings", {"alpha": 9}),
    ],
)
def test_a_damaged_description_is_refused(unfinished, path, value):
    about = part = json.loads(json.dumps(unfinished.about))
    *parents, name = path.split(".")
    for parent in parents:
        part = part[parent]
    part[name] = value
    with pytest.raises(ValueError, match="."):  # noqa: RUF043
        DOMINATION.check(replace(unfinished, about=about))


@pytest.mark.parametrize("table", ["bots", "keyframes", "weights", "queries"])
def test_a_table_that_lost_its_rows_is_refused(unfinished, table):
    with pytest.raises(ValueError, match="its "):
        DOMINATION.check(with_rows(unfinished, table, unfinished.record[table].read(0, 0)))
