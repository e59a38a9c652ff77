"""Other people's files, against the answers that came with them."""

import csv
import re

import numpy as np
import pytest

from qtviz.chess.fen import read_positions
from qtviz.chess.pgn.collection import open_pgn, summarize
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.reader import read_tables
from qtviz.runs.errors import FileError


def manifest(real_data, folder):
    with (real_data / "MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    chosen = [row for row in rows if row["file"].startswith(folder)]
    assert chosen
    return [
        (real_data / r["file"], dict(re.findall(r"(\w+)=(\S+)", r["expected"]))) for r in chosen
    ]


def test_games(real_data):
    for path, expected in manifest(real_data, "pgn"):
        games, problems = summarize(open_pgn(path))
        assert len(games) == int(expected["games"]), path
        assert sum(game.plies for game in games) == int(expected["plies"]), path
        if path.name == "annotated-problematic.pgn":
            assert re.fullmatch(r"Game 3 .* 5\.\.\.Nd7: .*ambiguous\.", problems.pop())
        assert not problems, path


def test_positions(real_data):
    for path, expected in manifest(real_data, "perft"):
        assert len(read_positions(path)) == int(expected["positions"]), path


def test_tables(real_data):
    for path, expected in manifest(real_data, "qtables"):
        if not expected:
            with pytest.raises(FileError, match=f"{path.name}.*not a Q-table"):
                read_tables([path])
            continue
        series = "snapshots" in path.name
        base = read_tables([path], ReadOptions(series=series)).base
        shape = [len(base)] * series + [*(base.grid or [len(base.states)]), len(base.actions)]
        if "cartpole" in path.name:
            assert shape == [11, 11, 2]
            shape = [121, 2]
        values = base.tables.dense()
        assert "x".join(map(str, shape)) == expected["shape"], path
        assert np.nansum(values) == pytest.approx(float(expected["sum"]), rel=1e-12), path
        assert np.isnan(values).sum() == int(expected["missing"]), path


@pytest.mark.parametrize(
    ("name", "state", "action", "value"),
    [
        ("cartpole_state_columns.csv", "(-0.05, -0.04)", "action_move_right", 3.37176726),
        ("mountaincar_pandas_index.csv", "1", "2", -32.16085153),
        ("tictactoe_labels_no_header.csv", " X OX    ", "0", -0.08),
        ("tictactoe_long_form.csv", "('X', 'O', ' ', 'X', ' ', ' ', 'X', 'O', ' ')", "7", -0.1),
        ("tictactoe_dict_of_dicts.json", " " * 9, "7", 1.12718784),
        ("blackjack_flat_pair_keys.json", "(18, 10, True, 3)", "stand", -0.45105906),
        ("maze_pandas_labels.xlsx", "[165.0, 125.0, 195.0, 155.0]", "2", 0.44173386),
    ],
)
def test_labelled_cells(real_data, name, state, action, value):
    base = read_tables([real_data / "qtables" / "forms" / name]).base
    cell = base.tables.dense()[0, base.states.index(state), base.actions.index(action)]
    assert cell == pytest.approx(value)


@pytest.mark.parametrize(
    ("folder", "shape", "second"),
    [
        ("taxi_500x6", (4, 500, 6), "b.npy"),
        ("frozenlake_16x4", (4, 16, 4), "b.npy"),
        ("series_mountaincar", (10, 400, 3), "100-qtable.npy"),
    ],
)
def test_folders(real_data, folder, shape, second):
    base = read_tables([real_data / "qtables" / folder]).base
    assert (base.tables.dense().shape, base.names[1]) == (shape, second)
    for name, values in zip(base.names, base.tables.dense(), strict=True):
        alone = read_tables([real_data / "qtables" / folder / name]).base
        np.testing.assert_array_equal(values, alone.tables.dense()[0])
