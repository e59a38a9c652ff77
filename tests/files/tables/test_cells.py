"""Tables in text files and spreadsheets."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from qtviz.files.tables.reader import raw_preview, read_tables
from qtviz.runs.errors import FileError
from tests.files.tables.reading import NAN, check, read, saved, workbook

VALUES = [[0.5, -1.25], [2.5, 3.75], [0.125, 1500.5]]
STATES, ACTIONS = ["a", "b", "c"], ["left", "right"]


@pytest.mark.parametrize("seed", range(300))
def test_a_random_table_reads_back_from_any_form(tmp_path, seed):
    rng = random.Random(seed)
    height, width = rng.randint(4, 12), rng.randint(2, 5)
    values = np.random.default_rng(seed).normal(size=(height, width)) * rng.choice([1e-6, 1, 1e4])
    values[rng.randrange(height)] = 0
    states = rng.choice(
        [
            None,
            [f" é{n} x " for n in range(height)],
            [f"{n:03}" for n in range(height)],
            [f"({n}, 'a;b')" for n in range(height)],
            [f"1 2 3 {n}" for n in range(height)],
        ]
    )
    actions = rng.choice([None, [f"go {n}" for n in "vwxyz"[:width]], list("01234"[:width])])
    if rng.random() < 0.3:
        values[rng.randrange(1, height), rng.randrange(width)] = NAN
    mark = rng.choice([",", ";", "\t", "|", "xlsx"])
    point, gap = rng.choice(".,"), rng.choice(["", "NaN", "n/a"])
    rows = [
        [gap if x != x else repr(x).replace(".", point) for x in row] for row in values.tolist()
    ]
    if states:
        rows = [[state, *row] for state, row in zip(states, rows, strict=True)]
    if actions:
        rows.insert(0, [rng.choice(["", "State", "STATE"])] * bool(states) + actions)
    if rng.random() < 0.3:
        rows = [[*row, ""] for row in rows]
    blank = rng.choice([[], [""] * len(rows[0])])
    rows.insert(rng.randrange(len(rows)), blank if states else [])
    if rng.random() < 0.4:
        rows[:0] = [["Run 7, after training", *blank[1:]], blank]
    if mark == "xlsx":
        content = workbook(Sheet=rows if states else filter(None, rows))
    else:
        text = io.StringIO()
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(text, delimiter=mark, quoting=quoting).writerows(rows)
        content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    imported = read(tmp_path, "q.XLSX" if mark == "xlsx" else "q.CSV", content)
    check(imported, values, states, actions)
    check(
        read_tables([imported.reports[0].path], imported.reports[0].options),
        values,
        states,
        actions,
    )


@pytest.mark.parametrize(
    "text",
    [
        "state,left,right\na,0.5,-1.25\nb,2.5,3.75\nc,0.125,1500.5",
        "sep=;\nState ; left ; right\na;0,5;−1,25\nb;2,5;3,75\nc;0,125;1.500,5\n;;\nTotal;3;4\n",
        "alpha,0.1,\ngamma,0.9,\n\n,left,right\na,0.5,-1.25\n"
        'b,2.5,3.75\nc,0.125,"1,500.5"\nSaved by me',
        "left right\na 0.5 -1.25\nb   2.5  3.75\n c 0.125 1500.5\n",
        "left,right,state\n0.5,-1.25,a\n2.5,3.75,b\n0.125,1500.5,c",
        ",Q,Q\nstate,left,right\n,points,points\na,0.5,-1.25\nb,2.5,3.75\nc,0.125,1500.5",
        "s,left,right,visits,best\na,0.5,-1.25,3,left\nb,2.5,3.75,1,right\nc,0.125,1500.5,9,right",
        "# trained\n# state,left,right\na,0.5,-1.25\n# b,1,x\nb,2.5,3.75\nc,0.125,1500.5",
        "|state|left|right|\n|---|---|---|\n|a|0.5|-1.25|\n|b|2.5|3.75|\n|c|0.125|1500.5|",
        "State,Action,Q-Value\na,left,0.5\nb,right,3.75\na,right,-1.25\nb,left,2.5\nc,left,.125\nc,right,1500.5",
        "q;ACTION;state\n0.5;left;a\n3.75;right;b\n-1.25;right;a\n2.5;left;b\n.125;left;c\n1500.5;right;c",
        "a,left,0.5\nb,right,3.75\na,right,-1.25\nb,left,2.5\nc,left,.125\nc,right,1500.5",
        "state,left,right,action,value\na,.5,-1.25,left,.5\nb,2.5,3.75,right,3.75\nc,.125,1500.5,up,9",
        pd.DataFrame(VALUES, STATES, ACTIONS).stack().to_csv(),
        pd.DataFrame(VALUES, STATES, ACTIONS).stack().reset_index().to_csv(),
        "state,,left,right,,note\na,,0.5,-1.25,,ok\nb,,2.5,3.75,,\nc,,0.125,1500.5,,run 2",
        ",a,b,c\nleft,0.5,2.5,0.125\nright,-1.25,3.75,1500.5",
        pd.DataFrame(VALUES, STATES, ACTIONS).rename_axis("state").to_string(),
    ],
)
def test_layouts_of_one_labelled_table(tmp_path, text):
    check(read(tmp_path, "q.csv", text), VALUES, STATES, ACTIONS)


@pytest.mark.parametrize(
    "content",
    [
        saved(np.savetxt, VALUES),
        saved(np.savetxt, VALUES, header="episode 100", footer="done"),
        saved(np.savetxt, VALUES, delimiter=" ; ", newline=" ; \n"),
        pd.DataFrame(VALUES).to_csv(),
        pd.DataFrame(VALUES).to_csv(index=False),
        pd.DataFrame(VALUES).to_csv(header=False),
        pd.DataFrame(VALUES).reset_index(names="Unnamed: 0").to_csv(),
        np.array2string(np.array(VALUES)),
        "\n".join(map(str, VALUES)),
        "0.5,-1.25\n\u2003\n2.5,3.75\n0.125,1500.5\n\f",
        "Final values\n0.5 -1.25\n2.5 3.75\n0.125 1500.5",
        "Q-table\n0,5 -1,25\n2,5 3,75\n0,125 1500,5",
        "0,0,0.5\n0,1,-1.25\n1,0,2.5\n1,1,3.75\n2,0,0.125\n2,1,1500.5",
    ],
)
def test_layouts_of_one_unlabelled_table(tmp_path, content):
    check(read(tmp_path, "q.txt", content), VALUES)


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("#.#,0.5,-1.25\n.#.,2.5,3.75\n##.,0.125,1500.5", ["#.#", ".#.", "##."]),
        (
            "(0, 1, 2),0.5,-1.25\n(0, 2, 2),2.5,3.75\n(1, 1, 1),0.125,1500.5",
            ["(0, 1, 2)", "(0, 2, 2)", "(1, 1, 1)"],
        ),
        ("7,0.5,-1.25\n3,2.5,3.75\nterminal,0.125,1500.5", ["7", "3", "terminal"]),
        ('"a\nb",0.5,-1.25\nc,2.5,3.75\nd,0.125,1500.5', ["a\nb", "c", "d"]),
        ("NA,0.5,-1.25\nNone,2.5,3.75\nx,0.125,1500.5", ["NA", "None", "x"]),
        ("x,y,0,1\n4,2,0.5,-1.25\n4,3,2.5,3.75\n1,3,0.125,1500.5", ["(4, 2)", "(4, 3)", "(1, 3)"]),
        (
            ",0,1\nState 0,0.5,-1.25\nState 1,2.5,3.75\nState 2,0.125,1500.5",
            ["State 0", "State 1", "State 2"],
        ),
        ("   ,0.5,-1.25\n X ,2.5,3.75\nO  ,0.125,1500.5", ["   ", " X ", "O  "]),
        ('"1,0",0.5,-1.25\n"1,1",2.5,3.75\n"2,0",0.125,1500.5', ["1,0", "1,1", "2,0"]),
        ('state,q\na,"[0.5, -1.25]"\nb,[2.5 3.75]\nc,[0.125 1500.5]', STATES),
    ],
)
def test_state_labels(tmp_path, text, states):
    check(read(tmp_path, "q.csv", text), VALUES, states)


def test_numeric_state_columns_are_known_by_the_grid_that_they_fill(tmp_path):
    rows = [f"{a},{b},{a + b},{a * b + 0.5}" for a in (-0.5, 0.5) for b in (0.25, 1.5, 4.5)]
    base = read(tmp_path, "q.csv", "\n".join(["foo,bar,push,pull", *rows])).base
    assert (base.grid, base.states[1], base.actions) == ((2, 3), "(-0.5, 1.5)", ("push", "pull"))


def test_actions_may_have_the_names_of_other_columns(tmp_path):
    values = [[0.5, 1.5, 2.5], [0.5, 3.5, 4.5]]
    for actions in (
        ["wait", "move", "fire"],
        ["cut speed", "keep speed", "add speed"],
        list("xyz"),
    ):
        text = pd.DataFrame(values, columns=actions).to_csv(index=False)
        check(read(tmp_path, "q.csv", text), values, actions=actions)


def test_whole_values_are_not_taken_for_labels(tmp_path):
    values = [[5, 1, 0], [3, 0, 0], [9, 2, 7], [4, 4, 1], [0, 8, 2]]
    check(read(tmp_path, "q.csv", saved(np.savetxt, values, "%d", ",")), values)


@pytest.mark.parametrize("header", ["state,action,q\n", "s,a,q\n", ""])
def test_the_first_row_of_a_long_form_is_data_even_without_a_number(tmp_path, header):
    text = header + "a,left,{}\na,right,1.5\nb,left,2.5\nb,right,3.5"
    check(read(tmp_path, "q.csv", text.format("")), [[NAN, 1.5], [2.5, 3.5]], "ab", ACTIONS)
    with pytest.raises(FileError, match="column 3, holds '#DIV/0!'"):
        read(tmp_path, "q.csv", text.format("#DIV/0!"))


def test_states_on_the_right_may_end_in_a_number(tmp_path):
    text = "left,right,state\n0.5,-1.25,room 1\n2.5,3.75,room 2\n0.125,1500.5,room 3"
    check(read(tmp_path, "q.csv", text), VALUES, ["room 1", "room 2", "room 3"], ACTIONS)


def test_a_long_form_with_episodes_gives_a_case_each(tmp_path):
    text = "episode,state,action,q\n1,a,0,0.5\n1,a,1,1.5\n2,a,1,2.5\n"
    base = read(tmp_path, "q.csv", text).base
    assert base.names == ("q.csv:1", "q.csv:2")
    np.testing.assert_array_equal(base.tables.dense(), [[[0.5, 1.5]], [[NAN, 2.5]]])


@pytest.mark.parametrize(
    ("text", "option", "choices"),
    [
        ("0,1,2\n5,0,1\n5,3,0", "header", {"yes": [5, 0, 1], "no": [0, 1, 2]}),
        ("a;1,500;2\nb;2,250;3", "decimal", {"comma": [1.5, 2], "point": [1500, 2]}),
        ("9,0.5,0\n2,1.5,1\n7,0,2.5\n4,1,1", "state_columns", {1: [0.5, 0], 0: [9, 0.5, 0]}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(tmp_path, text, option, choices):
    with pytest.raises(FileError, match=f"q.csv: .*Set the {option} option"):
        read(tmp_path, "q.csv", text)
    for choice, first_row in choices.items():
        base = read(tmp_path, "q.csv", text, **{option: choice}).base
        assert base.tables.dense()[0, 0].tolist() == first_row


def test_options_overrule_the_automatic_reading(tmp_path):
    text = "9.5,9.5,9.5\n0.5,2.5,0.125\n-1.25,3.75,1500.5"
    check(read(tmp_path, "q.csv", text, skip_rows=1, transpose=True), VALUES)
    text = "1.5,0,0.5\n2.5,1,0.25"
    check(read(tmp_path, "q.csv", text, form="long"), [[0.5, NAN], [NAN, 0.25]], ["1.5", "2.5"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("0\n1\n2\n3", "fewer than two columns"),
        ("↑\t→\n←\t↓", "no rows of numbers"),
        ("state,value\na,0.5\nb,1.5", "fewer than two columns"),
        ("0.5,1.5\n0.5,oops\n1.5,2.5", "Line 2, column 2, holds 'oops'"),
        ("0.5,1.5\n0.5x,1.5\n1.5,2.5", "Line 2, column 1, holds '0.5x'"),
        ("#DIV/0!,1.5\n0.5,1.5\n1.5,2.5", "Line 1, column 1, holds '#DIV/0!'"),
        ("0.5,1_0\n0.5,1.5\n1.5,2.5", "Line 1, column 2, holds '1_0'"),
        ("0.5,1.5,2.5\n0.5,1.5\n1.5,2.5,0.5", "Line 2 has 2 cells"),
        ("0.5,1.5\n0.5,1.5,2.5\n1.5,2.5,0.5", "Line 1 has 2 cells"),
        ("a,0.5,1.5\nb,1.5,2.5,0.5\nc,1.5,2.5,0.5", "Line 1 has 3 cells"),
        ("a,0.5,1.5\nb,0.5,1.5\na,1.5,2.5", "Lines 1 and 3 are both state 'a'"),
        ("state,up,up\na,0.5,1.5", "both called 'up'"),
        ("state,action,q\na,up,0.5\na,up,1.5", "two values for action 'up'"),
        ("a;0,5;1.5\nb;0,5;1,5", "decimal mark"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    with pytest.raises(FileError, match=f"q.csv: .*{cause}"):
        read(tmp_path, "q.csv", text)


def test_every_cell_of_a_long_table_is_read_exactly_and_checked(tmp_path):
    values = np.random.default_rng(0).integers(1 << 62, size=(5000, 4)).view(float)
    rows = [list(map(repr, row)) for row in values.tolist()]
    check(read(tmp_path, "q.csv", "\n".join(map(";".join, rows))), values)
    for cell, cause in (("1_0", "not a number"), ("true", "not a number"), ("0,5", "decimal mark")):
        rows[4321][2] = cell
        with pytest.raises(FileError, match=f"Line 4322, column 3, holds '{cell}'.*{cause}"):
            read(tmp_path, "q.csv", "\n".join(map(";".join, rows)))


def test_a_late_decimal_comma_also_holds_for_the_rows_above(tmp_path):
    text = "s;l;r\n" + "".join(f"s{n};1.500;2\n" for n in range(5000)) + "end;0,5;1"
    values = read(tmp_path, "q.csv", text).base.tables.dense()[0]
    assert values[[0, -1]].tolist() == [[1500, 2], [0.5, 1]]


def test_sheets(tmp_path):
    notes, doubled = [["About"], ["alpha", 0.1]], (np.array(VALUES) * 2).tolist()
    check(read(tmp_path, "q.xlsx", workbook(Notes=notes, Data=VALUES)), VALUES)
    book = workbook(early=VALUES, late=doubled)
    assert read(tmp_path, "q.xlsx", book).base.names == ("q.xlsx:early", "q.xlsx:late")
    check(read(tmp_path, "q.xlsx", book, sheet="LATE"), doubled)
    with pytest.raises(FileError, match="no sheet called 'x', only 'early', 'late'"):
        read(tmp_path, "q.xlsx", book, sheet="x")
    with pytest.raises(FileError, match="Set the sheet option"):
        read(tmp_path, "q.xlsx", workbook(one=VALUES, two=[[0.5, 1.5, 2.5]] * 3))


def test_merged_state_cells_of_a_pandas_workbook(tmp_path):
    index = pd.MultiIndex.from_tuples([("p", 1), ("p", 2), ("q", 1)])
    content = saved(pd.DataFrame(VALUES, index, ACTIONS).to_excel)
    check(read(tmp_path, "q.xlsx", content), VALUES, ["(p, 1)", "(p, 2)", "(q, 1)"], ACTIONS)


def test_the_preview_shows_cells_even_of_a_file_that_is_refused(tmp_path):
    (tmp_path / "q.csv").write_text("a;1,500\n" * 50)
    (tmp_path / "q.xlsx").write_bytes(workbook(Sheet=VALUES))
    np.save(tmp_path / "q.npy", VALUES)
    assert raw_preview(tmp_path / "q.csv", rows=2) == [["a", "1,500"]] * 2
    assert raw_preview(tmp_path / "q.xlsx", rows=1) == [["0.5", "-1.25"]]
    assert raw_preview(tmp_path / "q.npy") == []
