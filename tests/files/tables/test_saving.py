"""Tables as people's own saving code writes them, where a name or a shape could mislead."""

import csv
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from qtviz.files.tables.reader import read_tables
from qtviz.runs.errors import FileError
from tests.files.tables.reading import check, read, saved

VALUES = np.random.default_rng(1).normal(size=(12, 3)).round(4)
VALUES[[0, 5]] = 0
STATES, ACTIONS = [f"s{n}" for n in range(12)], ["buy", "sell", "hold"]
POINTS = [(n // 3, n % 3) for n in range(12)]
GRID = list(map(str, POINTS))
FRAME = pd.DataFrame(VALUES, STATES, ACTIONS)
ROWS = dict(zip(POINTS, VALUES.tolist(), strict=True))
CELLS = {(state, a): value for state, row in ROWS.items() for a, value in enumerate(row)}


def written(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    "actions",
    [
        ["off", "low", "max"],
        ["none", "part", "total"],
        ["random", "safe", "greedy"],
        ["ask", "guess", "count"],
        ["a", "b", "value"],
        ["jump", "move", "q"],
        ["row", "col", "pass"],
        ["speed up", "slow down", "hold"],
    ],
)
def test_learned_values_are_an_action_whatever_their_name(tmp_path, actions):
    frame = pd.DataFrame(VALUES, STATES, actions)
    check(read(tmp_path, "q.csv", frame.to_csv()), VALUES, STATES, actions)
    check(read(tmp_path, "q.csv", frame.to_csv(index=False)), VALUES, None, actions)


@pytest.mark.parametrize(
    "extra",
    [
        {"max": VALUES.max(1), "total": VALUES.sum(1)},
        {"V": VALUES.max(1)},
        {"avg": VALUES.mean(1).round(4)},
        {"action": VALUES.argmax(1), "value": VALUES.max(1)},
        {"Best Action Index": VALUES.argmax(1)},
        {"N": np.arange(12) * 3, "episode": 100},
    ],
    ids="+".join,
)
def test_summaries_and_counts_are_no_actions(tmp_path, extra):
    check(read(tmp_path, "q.csv", FRAME.assign(**extra).to_csv()), VALUES, STATES, ACTIONS)


def test_columns_that_are_named_as_states_are_states(tmp_path):
    check(read(tmp_path, "q.json", FRAME.to_json()), VALUES, STATES, ACTIONS)
    check(read(tmp_path, "q.csv", FRAME.T.to_csv()), VALUES, STATES, ACTIONS)


@pytest.mark.parametrize(
    ("name", "content", "states", "actions"),
    [
        ("q.json", pd.DataFrame(VALUES, None, ACTIONS).to_json(), None, ACTIONS),
        ("q.json", pd.DataFrame(VALUES, GRID).to_json(), GRID, None),
        ("q.pkl", pickle.dumps(dict(zip(ACTIONS, VALUES.T, strict=True))), None, ACTIONS),
        ("q.csv", pd.DataFrame(ROWS).to_csv(), GRID, None),
    ],
    ids=["named columns", "numbered columns", "dict of columns", "two header lines"],
)
def test_a_table_that_may_be_turned_is_not_guessed_at(tmp_path, name, content, states, actions):
    with pytest.raises(FileError, match=r"form option to wide.*transpose option"):
        read(tmp_path, name, content)
    check(read(tmp_path, name, content, transpose=True), VALUES, states, actions)
    check(read(tmp_path, name, content, form="wide"), VALUES.T, actions, states)


def test_few_states_with_many_actions_stay_as_they_are(tmp_path):
    for states in (["s0", "s1", "s2"], GRID[:3], ["E F", "F U", "U E"]):
        text = json.dumps(dict(zip(states, VALUES.T.tolist(), strict=True)))
        check(read(tmp_path, "q.json", text), VALUES.T, states)


GRIDDED = {
    "pairs.csv": written(CELLS.items()),
    "dicts.csv": written((state, dict(enumerate(row))) for state, row in ROWS.items()),
    "merged.xlsx": saved(pd.DataFrame(VALUES, pd.MultiIndex.from_tuples(POINTS)).to_excel),
    "named.xlsx": saved(
        pd.DataFrame(VALUES, pd.MultiIndex.from_tuples(POINTS, names=["x", "y"])).to_excel
    ),
    "keys.npz": saved(np.savez, keys=POINTS, values=VALUES, rewards=np.ones((5, 3))),
    "items.json": json.dumps(list(CELLS.items())),
    "keys.json": json.dumps([{"key": key, "value": value} for key, value in CELLS.items()]),
    "records.json": json.dumps([{"state": s, "visits": 3, "q": row} for s, row in ROWS.items()]),
    "lines.jsonl": "\n".join(json.dumps({"state": s, "q": row}) for s, row in ROWS.items()),
    "twice.json": json.dumps(pd.DataFrame(VALUES, GRID).to_json(orient="index")),
}


@pytest.mark.parametrize("name", GRIDDED)
def test_ways_to_save_a_dict_with_tuple_keys(tmp_path, name):
    check(read(tmp_path, name, GRIDDED[name]), VALUES, GRID)


def test_a_grid_whose_cells_are_lists(tmp_path):
    for grid in (VALUES.reshape(4, 3, 3), VALUES.reshape(4, 3, 3).tolist()):
        check(read(tmp_path, "q.csv", written(grid)), VALUES)


def test_a_header_of_torques_is_not_taken_for_values(tmp_path):
    text = pd.DataFrame(VALUES, columns=[-0.5, 0, 0.5]).to_csv(index=False)
    with pytest.raises(FileError, match="Set the header option"):
        read(tmp_path, "q.csv", text)
    check(read(tmp_path, "q.csv", text, header="yes"), VALUES, None, ["-0.5", "0.0", "0.5"])


APPENDED = {
    "q.npy": saved(np.save, VALUES) + saved(np.save, VALUES * 2),
    "dicts.npy": saved(np.save, dict(enumerate(VALUES))) + saved(np.save, VALUES * 2),
    "q.pkl": pickle.dumps(VALUES) + pickle.dumps(VALUES * 2) + pickle.dumps(0.1),
    "q.csv": written(
        [["episode", "state", *ACTIONS]]
        + [[n, state, *row] for n in (0, 1) for state, row in enumerate(VALUES * (n + 1))]
    ),
}


@pytest.mark.parametrize("name", APPENDED)
def test_tables_appended_to_one_file_are_cases(tmp_path, name):
    base = read(tmp_path, name, APPENDED[name]).base
    assert base.names == (f"{name}:0", f"{name}:1")
    np.testing.assert_array_equal(base.tables.dense(), [VALUES, VALUES * 2])


@pytest.mark.parametrize("start", [0.0, 1.5])
@pytest.mark.parametrize("last", ["max", "min", "mean", "best", "greedy", "value", "V"])
def test_an_untouched_column_is_no_summary(tmp_path, last, start):
    values, actions = np.full((12, 3), start), ["off", "low", last]
    imported = read(tmp_path, "q.csv", pd.DataFrame(values, STATES, actions).to_csv())
    check(imported, values, STATES, actions)
    assert any(f"{last!r} is read as an action" in note for note in imported.reports[0].notes)


def test_an_action_that_was_never_tried_is_kept_among_costs(tmp_path):
    values, actions = np.array([[-1.5, 0, 0], [0, -2.5, 0], [0, 0, 0]]), ["off", "low", "max"]
    text = pd.DataFrame(values, STATES[:3], actions).to_csv()
    check(read(tmp_path, "q.csv", text), values, STATES[:3], actions)


@pytest.mark.parametrize(("learned", "width"), [(0.25, 3), (1.5, 2)])
def test_one_learned_row_among_thousands_tells_what_a_column_is(tmp_path, learned, width):
    values, actions = np.zeros((3000, 3)), ["off", "low", "max"]
    values[1501] = 0.5, 1.5, learned
    text = pd.DataFrame(values, columns=actions).to_csv(float_format="%g")
    check(read(tmp_path, "q.csv", text), values[:, :width], None, actions[:width])


@pytest.mark.parametrize(("last", "width"), [(VALUES[:, 2], 3), (VALUES[:, :2].max(1), 2)])
def test_later_checkpoints_tell_what_a_column_of_the_first_is(tmp_path, last, width):
    late, actions = np.column_stack([VALUES[:, :2], last]), ["off", "low", "max"]
    pd.DataFrame(np.zeros((12, 3)), STATES, actions).to_csv(tmp_path / "q0.csv")
    pd.DataFrame(late, STATES, actions).to_csv(tmp_path / "q1.csv")
    base = read_tables([tmp_path]).base
    assert base.actions == tuple(actions[:width])
    np.testing.assert_array_equal(base.tables.dense(), [np.zeros((12, width)), late[:, :width]])


LEARNED = np.random.default_rng(2).normal(size=(12, 3))


def test_a_header_of_short_decimals_is_not_taken_for_values(tmp_path):
    text = pd.DataFrame(LEARNED, columns=[0.1, 0.25, 1.0]).to_csv(index=False)
    with pytest.raises(FileError, match=r"Line 1 \(0.1, 0.25, 1.0\) .*Set the header option"):
        read(tmp_path, "q.csv", text)
    check(read(tmp_path, "q.csv", text, header="yes"), LEARNED, None, ["0.1", "0.25", "1.0"])
    check(read(tmp_path, "q.csv", text, header="no"), [[0.1, 0.25, 1], *LEARNED])


@pytest.mark.parametrize("step", [0.25, 1 / 7])
def test_states_on_part_of_a_grid_are_not_taken_for_values(tmp_path, step):
    points = (np.array([(n // 4, n % 4) for n in range(13) if n != 6]) * step + step).tolist()
    text = written([["foo", "bar", *ACTIONS], *np.hstack([points, LEARNED]).tolist()])
    with pytest.raises(FileError, match=r"decimals in its first 2 columns.*option to 2 or 0"):
        read(tmp_path, "q.csv", text)
    states = [str(tuple(point)) for point in points]
    check(read(tmp_path, "q.csv", text, state_columns=2), LEARNED, states, ACTIONS)


def test_the_reading_names_the_options_for_what_no_values_can_show(tmp_path):
    notes = " ".join(read(tmp_path, "q.csv", written(LEARNED.tolist())).reports[0].notes)
    assert "Line 1 is read as values. If it names actions, use the header option." in notes
    assert "If some name states, use the state_columns option." in notes
