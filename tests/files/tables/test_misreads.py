"""Kinds of file that could be misread without a word."""

import json
import pickle
import subprocess
import sys
from collections import OrderedDict, defaultdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from qtviz.files.tables import formats, parsing
from qtviz.files.tables.labels import grid_of
from qtviz.files.tables.reader import read_tables
from qtviz.runs.errors import FileError
from tests.files.tables.reading import NAN, check, read, saved

VALUES = np.random.default_rng(3).normal(size=(12, 3))
STATES = [f"s{n}" for n in range(12)]


def warnings_of(imported):
    return " ".join(text for report in imported.reports for text in report.warnings)


@pytest.mark.parametrize("index", [STATES, range(12), None])
@pytest.mark.parametrize("values", [VALUES, 0 * VALUES, (VALUES * 9).astype(int)], ids="xzi")
@pytest.mark.parametrize("name", ["attack player", "change state", "hold position", "top row"])
def test_a_word_in_a_header_does_not_make_values_labels(tmp_path, name, values, index):
    for actions in ([name, "defend", "flee"], ["defend", name, "flee"], ["defend", "flee", name]):
        text = pd.DataFrame(values, index, actions).to_csv(index=index is not None)
        check(read(tmp_path, "q.csv", text), values, index and list(map(str, index)), actions)


def test_named_state_columns_need_numbers_like_labels(tmp_path):
    points = [(a, b) for a in (-0.5, 0.25, 0.5) for b in (0.1, 0.2, 0.3, 0.4, 0.5)][:12]
    header = ["pole angle", "cart velocity", "push", "pull", "wait"]
    text = pd.DataFrame(np.hstack([points, VALUES]), columns=header).to_csv(index=False)
    check(read(tmp_path, "q.csv", text), VALUES, list(map(str, points)), header[2:])
    text = pd.DataFrame(np.hstack([VALUES[::-1, :2], VALUES]), columns=header).to_csv(index=False)
    with pytest.raises(FileError, match="state_columns option to 2 or 0"):
        read(tmp_path, "q.csv", text)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("gap", ["", "NaN"])
@pytest.mark.parametrize(
    "hole", [np.s_[0], np.s_[4:6], np.s_[-1], np.s_[:, 0], np.s_[:, 1]], ids=str
)
def test_missing_rows_and_columns_keep_their_place(tmp_path, hole, gap, header):
    values = VALUES.copy()
    values[hole] = NAN
    for separator in ",;\t":
        text = pd.DataFrame(values).to_csv(index=False, header=header, na_rep=gap, sep=separator)
        check(read(tmp_path, "q.csv", text), values)


def test_an_empty_row_among_labelled_ones_is_skipped_with_a_warning(tmp_path):
    imported = read(tmp_path, "q.csv", ",up,down\n0,0.5,1.5\n,,\n1,2.5,3.5\n,,\n")
    check(imported, [[0.5, 1.5], [2.5, 3.5]], None, ["up", "down"])
    assert "Skipped 2 rows of empty cells" in warnings_of(imported)


@pytest.mark.parametrize(("last", "height"), [("3,5", 2), ("1.5,2.5", 2), ("7.5,0.5", 3)])
def test_a_last_row_called_total_is_a_state_unless_it_adds_up(tmp_path, last, height):
    base = read(tmp_path, "q.csv", f"state,l,r\na,0.5,1.5\nb,2.5,3.5\ntotal,{last}").base
    assert base.states == ("a", "b", "total")[:height]


def test_evenly_spaced_decimals_may_be_a_header(tmp_path):
    text = pd.DataFrame(VALUES.round(2), columns=[0.2, 0.4, 0.6]).to_csv(index=False)
    with pytest.raises(FileError, match="header option"):
        read(tmp_path, "q.csv", text)


def test_actions_match_in_any_case_unless_a_state_has_both(tmp_path):
    text = "state,action,q\na,UP,0.5\na,down,1.5\nb,up,2.5\nb,Down,3.5"
    check(read(tmp_path, "q.csv", text), [[0.5, 1.5], [2.5, 3.5]], "ab", ["UP", "down"])
    text = json.dumps({"a": {"UP": 0.5}, "b": {"up": 2.5, "down": 1}})
    check(read(tmp_path, "q.json", text), [[0.5, NAN], [2.5, 1]], "ab", ["UP", "down"])
    text = json.dumps({"a": {"Bxc3": 0.5, "bxc3": 1.5}})
    check(read(tmp_path, "q.json", text), [[0.5, 1.5]], "a", ["Bxc3", "bxc3"])


def test_a_state_is_one_however_its_numbers_were_printed(tmp_path):
    spellings = ["(0, 1)", "(np.int64(0), np.int64(1))", "[0, 1]", "(0,1)", "(0.0, 1.0)"]
    for number, state in enumerate(spellings):
        (tmp_path / f"{number}.json").write_text(json.dumps({state: [1, 2]}))
        (tmp_path / f"{number}.tsv").write_text(f"state\t0\t1\n{state}\t1.0\t2.0")
    base = read_tables([tmp_path]).base
    assert (len(base), base.states) == (10, ("(0, 1)",))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.npy", saved(np.save, VALUES.ravel())),
        ("q.npy", saved(np.save, VALUES.reshape(4, 9))),
        ("q.npy", saved(np.save, VALUES)),
        ("q.npz", saved(np.savez, q=VALUES.ravel(), alpha=0.1)),
        ("q.txt", saved(np.savetxt, VALUES.ravel())),
        ("q.txt", saved(np.savetxt, VALUES.reshape(1, -1))),
        ("q.txt", saved(np.savetxt, VALUES.reshape(2, 18))),
        ("q.csv", pd.Series(VALUES.ravel(), name="q").to_csv(index=False)),
        ("q.csv", pd.Series(VALUES.ravel(), name="q").to_csv()),
        ("q.json", json.dumps(VALUES.ravel().tolist())),
    ],
    ids=lambda value: value if value in ("q.npy", "q.txt") else "",
)
def test_the_actions_option_unfolds_a_table(tmp_path, name, content):
    check(read(tmp_path, name, content, actions=3), VALUES)
    with pytest.raises(FileError, match="36 values do not fill rows of 5"):
        read(tmp_path, name, content, actions=5)


def test_the_actions_option_beside_series_and_transpose(tmp_path):
    content = saved(np.save, [VALUES.ravel(), 2 * VALUES.ravel()])
    base = read(tmp_path, "q.npy", content, actions=3, series=True).base
    np.testing.assert_array_equal(base.tables.dense(), [VALUES, 2 * VALUES])
    check(
        read(tmp_path, "q.npy", saved(np.save, VALUES.T.ravel()), actions=3, transpose=True), VALUES
    )


def test_transpose_takes_the_first_axis_of_a_grid_for_the_actions(tmp_path):
    content = saved(np.save, VALUES.T.reshape(3, 2, 6))
    check(
        read(tmp_path, "q.npy", content, transpose=True),
        VALUES,
        [str(divmod(n, 6)) for n in range(12)],
    )


ROWS = {(np.int64(n), "a"): row for n, row in enumerate(np.array([[0.5, -1.25], [NAN, 2]]))}


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        OrderedDict(ROWS),
        defaultdict(lambda: np.zeros(2), ROWS),
        {state: row.astype("f4") for state, row in ROWS.items()},
        {state: defaultdict(float, enumerate(row)) for state, row in ROWS.items()},
        {(state, a): value for state, row in ROWS.items() for a, value in enumerate(row)},
    ],
    ids=range(6),
)
def test_a_printed_dict(tmp_path, table):
    check(read(tmp_path, "q.txt", str(table)), [[0.5, -1.25], [NAN, 2]], ["(0, 'a')", "(1, 'a')"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("q.txt", "{0: [len('ab'), 1]}", "line 1 holds something other than plain data"),
        ("q.txt", "{0: array([1., ..., 2.])}", "in place of most of its values"),
        ("q.txt", str(np.zeros((500, 4))), "in place of most of its values"),
        ("q.txt", str(pd.DataFrame(np.zeros((500, 4)))), "in place of most of its values"),
        ("q.json", "{}", "It is empty"),
        ("q.yaml", "a: [1, 2]\nb: [3, 4]\n", "YAML"),
        ("q.txt", "a:\n  up: 1.5\n  down: 2.5\n", "YAML"),
        ("q.txt", "- - 1.5\n  - 2.5\n", "YAML"),
        ("q.json", '{"py/object": "Agent", "q": [[1, 2]]}', "jsonpickle"),
        ("q.db", "SQLite format 3\0", "SQLite"),
    ],
)
def test_a_refusal_names_the_format(tmp_path, name, text, cause):
    with pytest.raises(FileError, match=cause):
        read(tmp_path, name, text)


def test_records_beside_lists_of_labels(tmp_path):
    labels = {"states": ["a", "b"], "actions": ["up", "down"]}
    wide = [{"state": "b", "up": 2.5, "down": 3.5}, {"state": "a", "up": 0.5, "down": 1.5}]
    long = [{"state": r["state"], "action": a, "q": r[a]} for r in wide for a in labels["actions"]]
    for records in (wide, long):
        imported = read(tmp_path, "q.json", json.dumps({**labels, "v": records}))
        check(imported, [[2.5, 3.5], [0.5, 1.5]], "ba", labels["actions"])


@pytest.mark.parametrize("name", ["q", "Q", "q_table", "table"])
def test_the_table_is_found_among_an_agents_attributes(tmp_path, name):
    cells = {(state, action): value for (state, action), value in np.ndenumerate(VALUES)}
    for table in (VALUES, dict(enumerate(VALUES)), cells):
        agent = SimpleNamespace(alpha=0.1, rewards=[1, 2], visit_counts=np.ones((12, 3)))
        setattr(agent, name, table)
        for saved_object in (agent, {"agent": agent, "episode": 7, "board": np.eye(2)}):
            imported = read(tmp_path, "q.pkl", pickle.dumps(saved_object))
            check(imported, VALUES)
            assert "'visit_counts'" in warnings_of(imported)


def test_a_pickled_masked_array_keeps_its_mask(tmp_path):
    content = pickle.dumps(np.ma.masked_less(VALUES, 0))
    check(read(tmp_path, "q.pkl", content), np.where(VALUES < 0, NAN, VALUES))


@pytest.mark.parametrize(
    "odd",
    [
        *(
            "",
            "# note",
            "007,0.5,1.5",
            "None,0.5,1.5",
            "9999,,1.5",
            "9999,0.5,n/a",
            ",,",
            "9999,0.5",
        ),
        "9999,0.5,1.5,2.5",
        "9999,−0.5,1.5",
        "9999,True,1.5",
        '"9999","0.5",1e400',
        "3,0.5,1.5",
        "# a, b\n9999,0.5",
        "# note\n9999,0.5,1.5#2",
        '"a\n# b",0.5,1.5',
    ],
)
@pytest.mark.parametrize(("newline", "large"), [("\n", False), ("\r\n", True)])
def test_pandas_and_the_line_reader_agree_on_a_row_that_no_sample_shows(
    tmp_path, monkeypatch, odd, newline, large
):
    if large:
        monkeypatch.setattr(formats, "_LARGE_BYTES", 0)
    lines = [f"{n * 37 % 1000},{n / 7},{-n / 3}" for n in range(1000)]
    text = "\n".join(["state,up,down", *lines[:432], odd, *lines[432:]]).replace("\n", newline)

    def outcome():
        try:
            base = read(tmp_path, "q.csv", text).base
        except FileError as error:
            return str(error)
        return base.states, base.tables.dense().tobytes()

    with_pandas = outcome()
    monkeypatch.setattr(parsing, "_read_csv", lambda *_: None)
    assert with_pandas == outcome()


@pytest.mark.parametrize(
    "footer", ["", "\n", "# done", "\nSaved by me\n\n", "total,{},{}", "mean,1,2"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\r\n"])
def test_what_follows_a_long_table(tmp_path, footer, newline):
    values, states = np.random.default_rng(0).random((300, 2)), [f"s{n}" for n in range(300)]
    values[150, 1] = NAN
    text = pd.DataFrame(values, states).to_csv(lineterminator=newline)
    text += footer.format(*np.nansum(values, axis=0))
    if "mean" in footer:
        values, states = [*values, [1, 2]], [*states, "mean"]
    check(read(tmp_path, "q.csv", text), values, states)


def test_comments_and_gaps_leave_a_long_table_to_pandas(tmp_path, monkeypatch):
    monkeypatch.delattr(parsing, "tables_in_rows")
    values, states = np.random.default_rng(0).random((300, 2)), [f"s{n}" for n in range(300)]
    values[100, 1] = NAN
    text = pd.DataFrame(values, states).to_csv()
    for state in ("s2", "s150", "s200"):
        text = text.replace(f"\n{state},", f"\n# checked, twice\n{state},")
    check(read(tmp_path, "q.csv", text), values, states)


def test_a_short_row_is_refused_though_the_last_column_is_text(tmp_path):
    lines = [f"s{n},{n / 7},{n / 3}" + ",up" * (n != 100) for n in range(300)]
    with pytest.raises(FileError, match="Line 101 has 3 cells"):
        read(tmp_path, "q.csv", "\n".join(lines))


def test_a_footer_does_not_turn_the_rows_of_a_maze_into_comments(tmp_path):
    text = "#.#,0.5,1.5\n.#.,2.5,3.5\n##.,4.5,5.5\nSaved by me"
    check(
        read(tmp_path, "q.csv", text), [[0.5, 1.5], [2.5, 3.5], [4.5, 5.5]], ["#.#", ".#.", "##."]
    )


def test_a_state_that_comes_twice_is_found_among_many(tmp_path):
    text = "".join(f"s{n % 11_000},{n / 7},{n / 3}\n" for n in range(11_001))
    with pytest.raises(FileError, match="Lines 1 and 11001 are both state 's0'"):
        read(tmp_path, "q.csv", text)


@pytest.mark.parametrize("grid", [(2, 3), (12, 11), (3, 2, 4)])
def test_only_labels_that_fill_a_grid_row_by_row_are_one(grid):
    states = list(map(str, np.ndindex(grid)))
    assert grid_of(states) == grid
    assert grid_of(states[:-1]) == grid_of([*states[:-2], states[-1], states[-2]]) == ()
    assert grid_of(states[: grid[-1]]) == ()


def test_text_reads_alike_without_pyarrow(tmp_path):
    frame = pd.DataFrame(VALUES, [f"{n:03}" for n in range(12)], ["é", "NA", "c"])
    frame.to_csv(tmp_path / "wide.csv")
    frame.stack().rename_axis(["state", "action"]).rename("q").to_csv(tmp_path / "long.csv")
    script = (
        "import sys; sys.modules['pyarrow'] = None; import json, qtviz;"
        "base = qtviz.read_cases(sys.argv[1]);"
        "print(json.dumps([base.states, base.actions, base.tables.dense().tolist()]))"
    )
    found = json.loads(subprocess.check_output([sys.executable, "-c", script, tmp_path]))
    assert found == [list(frame.index), list(frame.columns), [VALUES.tolist()] * 2]


def test_a_feature_may_group_its_thousands_with_spaces(tmp_path):
    for name in "ab":
        np.save(tmp_path / name, VALUES)
    (tmp_path / "f.csv").write_text("case;steps;run\na;1 000;x\nb;25\u202f000;y", "utf-8")
    base = read_tables([tmp_path], features=tmp_path / "f.csv").base
    assert base.feature_values.tolist() == [[1000, 0], [25000, 1]]


def test_a_large_file_keeps_labels_that_look_like_numbers_in_one_part(tmp_path):
    values = np.random.default_rng(0).normal(size=(70_000, 4))
    states = [f"s{n}" if n < 10 else f"{n:06}" for n in range(len(values))]
    rows = (
        ",".join([state, *map(repr, row)])
        for state, row in zip(states, values.tolist(), strict=True)
    )
    check(read(tmp_path, "q.csv", "\n".join(["state,0,1,2,3", *rows])), values, states)


def test_states_known_only_by_their_numbers_are_a_warning(tmp_path):
    points = [divmod(n, 4) for n in range(12)]
    imported = read(tmp_path, "q.txt", saved(np.savetxt, np.hstack([points, VALUES])))
    check(imported, VALUES, list(map(str, points)))
    assert "'column 1', 'column 2'" in warnings_of(imported)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        (",state,0,1\n0,0,5,0\n1,1,5,3\n2,2,1,4", "012"),
        ("id,0,1\n7,5,0\n3,5,3\n9,1,4", "739"),
        ("agent_row,agent_col,0,1\n2,2,5,0\n2,5,5,3\n1,5,1,4", ["(2, 2)", "(2, 5)", "(1, 5)"]),
    ],
)
def test_named_states_beside_whole_values(tmp_path, text, states):
    check(read(tmp_path, "q.csv", text, header="yes"), [[5, 0], [5, 3], [1, 4]], states)


def test_an_empty_last_column_without_a_header_is_dropped_with_a_warning(tmp_path):
    imported = read(tmp_path, "q.csv", "0.5,1.5,\n2.5,3.5,\n")
    check(imported, [[0.5, 1.5], [2.5, 3.5]])
    assert "ends in a separator" in warnings_of(imported)


def test_a_damaged_cell_among_a_features_numbers_is_a_warning(tmp_path):
    for name in "abc":
        np.save(tmp_path / name, VALUES)
    (tmp_path / "f.csv").write_text("case,alpha\na,0.1\nb,#DIV/0!\nc,0.5")
    imported = read_tables([tmp_path], features=tmp_path / "f.csv")
    assert "Line 3, column 'alpha', holds '#DIV/0!'" in warnings_of(imported)


@pytest.mark.parametrize("actions", [["stay", "down", "dig"], ["noop", "action 1", "action 2"]])
def test_the_names_of_later_actions_do_not_make_the_first_a_label(tmp_path, actions):
    for index in (STATES, None):
        text = pd.DataFrame(VALUES, index, actions).to_csv(index=bool(index))
        check(read(tmp_path, "q.csv", text), VALUES, index, actions)
