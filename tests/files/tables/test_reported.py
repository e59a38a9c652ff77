"""Files that users reported as misread, against the results that came with them."""

import numpy as np
import pytest

import qtviz
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.reader import read_tables
from qtviz.runs.errors import FileError

SAME_TABLE = [
    *("dill_lambda.pkl", "agent_object.pkl", "joblib_array.joblib", "joblib_dict.pkl"),
    *("table.mat", "table.h5", "table.parquet", "python_repr_dict.txt"),
]


@pytest.mark.parametrize(
    ("name", "options", "shape", "missing", "total"),
    [
        ("action_words.csv", {}, (1, 4, 3), 0, 0.2648),
        ("holes.csv", {}, (1, 16, 4), 20, -0.464),
        ("nancol.csv", {}, (1, 12, 3), 12, -2.4147),
        ("theta.csv", {"state_columns": 2}, (1, 12, 2), 0, -2.585),
        ("total_state.csv", {}, (1, 3, 2), 0, 1.8139),
        ("dec_header.csv", {"header": "yes"}, (1, 12, 4), 0, 11.63),
        ("long_action_case.csv", {}, (1, 2, 2), 0, 4.125),
        ("np1_np2", {}, (2, 4, 3), 0, 19),
        ("actions_first.npy", {"transpose": True}, (1, 42, 4), 0, 1753.5),
        ("grid_reshaped_rows.txt", {"actions": 4}, (1, 12, 4), 0, 144),
        ("flat_one_per_line.txt", {"actions": 3}, (1, 4, 3), 0, 9.5),
        *[(name, {}, (1, 4, 3), 0, 9.5) for name in SAME_TABLE],
    ],
)
def test_tables(real_data, name, options, shape, missing, total):
    base = read_tables([real_data / "reported" / name], ReadOptions(**options)).base
    values = base.tables.dense()
    assert (values.shape, np.isnan(values).sum()) == (shape, missing)
    assert np.nansum(values) == pytest.approx(total, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("theta.csv", "state_columns option to 2"),
        ("dec_header.csv", "header option"),
        ("table.yaml", "is a YAML file"),
        ("jsonpickle_plain.json", "written by jsonpickle"),
        ("flat_one_per_line.txt", "actions option"),
    ],
)
def test_refusals(real_data, name, cause):
    with pytest.raises(FileError, match=cause):
        read_tables([real_data / "reported" / name])


def test_missing_rows_are_where_the_array_has_them(real_data):
    text, array = (real_data / "reported" / name for name in ("holes.csv", "holes.npy"))
    np.testing.assert_array_equal(read_tables([text]).base.tables.dense(), [np.load(array)])


def test_diverged_tables_keep_their_best_actions(real_data):
    paths = [real_data / "reported" / name for name in ("div_a.npy", "div_b.npy")]
    with pytest.warns(qtviz.TableWarning, match="diverged"):
        pairs = qtviz.read_cases(*paths).tables.dense(), list(map(np.load, paths))
    for pair in pairs:
        with pytest.warns(qtviz.TableWarning, match="diverged"):
            assert qtviz.compare(*pair).policy == 0


def test_masks_do_not_decide_the_clusters(real_data):
    base = read_tables([real_data / "reported" / "penalty_1e9"]).base
    assert qtviz.analyze(base).clusters["cluster"].tolist() in (
        [0] * 3 + [1] * 3,
        [1] * 3 + [0] * 3,
    )


def test_spaces_may_group_a_features_thousands(real_data):
    folder = real_data / "reported" / "features_spaces"
    base = read_tables([folder / "runs"], features=folder / "features.csv").base
    assert base.feature_values[:, 2].tolist() == [1000, 2000, 5000, 1500, 2500, 4000]
