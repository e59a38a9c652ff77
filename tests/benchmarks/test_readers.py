"""Reading people's tables, beside the one-liner that they would otherwise write."""

import json
import pickle
import subprocess
import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest

import qtviz


def running(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("count", [10, 2000])
def test_a_folder_of_arrays(versus, tmp_path, count):
    for number, table in enumerate(np.random.default_rng(0).normal(size=(count, 27, 27))):
        np.save(tmp_path / f"q{number}.npy", table)
    versus(
        f"Read a folder of {count:,} .npy tables",
        lambda: qtviz.read_cases(tmp_path),
        {"numpy.load": lambda: np.stack([np.load(path) for path in sorted(tmp_path.iterdir())])},
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pandas")
@pytest.mark.parametrize("states", [500, 50_000])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json", "pkl"])
def test_a_labelled_table(versus, tmp_path, suffix, states):
    values = np.random.default_rng(0).normal(size=(states, 6))
    frame = pd.DataFrame(values, [f"s{number}" for number in range(states)], list("uvwxyz"))
    path = tmp_path / f"q.{suffix}"
    write, read = {
        "csv": (frame.to_csv, lambda: pd.read_csv(path, index_col=0)),
        "xlsx": (frame.to_excel, lambda: pd.read_excel(path, index_col=0, engine="calamine")),
        "json": (
            lambda path: path.write_text(json.dumps(frame.to_dict("index"))),
            lambda: pd.read_json(path, orient="index", precise_float=True),
        ),
        "pkl": (
            lambda path: path.write_bytes(
                pickle.dumps(dict(zip(frame.index, values, strict=True)))
            ),
            lambda: pd.DataFrame.from_dict(pd.read_pickle(path), orient="index"),
        ),
    }[suffix]
    write(path)
    versus(
        f"Read {states:,}×6 from .{suffix}",
        lambda: qtviz.read_cases(path),
        {"pandas": lambda: read().to_numpy()},
    )


LAYOUTS = ["bare", "indexed", "100 rows", "long", "tuple-labelled", "commented"]


@pytest.mark.filterwarnings("ignore:.*more actions than states")
@pytest.mark.parametrize(
    ("layout", "states"),
    [*product(LAYOUTS, [500, 50_000]), ("indexed", 500_000), ("long", 500_000)],
)
def test_other_layouts_of_text(versus, tmp_path, layout, states):
    values, path = np.random.default_rng(1).normal(size=(states, 6)), tmp_path / "q.csv"
    frame = pd.DataFrame(values.reshape(100, -1) if layout == "100 rows" else values)
    read = partial(pd.read_csv, path, index_col=0)
    if layout == "bare":
        np.savetxt(path, values, delimiter=",")
        read = partial(pd.read_csv, path, header=None)
    elif layout == "long":
        frame.rename_axis(index="state", columns="action").stack().rename("q").to_csv(path)

        def read():
            return pd.read_csv(path).pivot(index="state", columns="action", values="q")

    elif layout in ("indexed", "100 rows"):
        frame.rename_axis("state").to_csv(path)
    elif layout == "commented":
        path.write_text(frame.to_csv().replace("\n222,", "\n# a note\n222,"))
        read = partial(read, comment="#")
    else:
        frame.set_axis([str(divmod(number, 250)) for number in frame.index]).to_csv(path)
    versus(
        f"Read {values.size:,} values from .csv, {layout}",
        lambda: qtviz.read_cases(path),
        {"pandas": lambda: read().to_numpy()},
    )


def test_data_frames_with_the_same_labels(versus):
    states = [f"s{number}" for number in range(500)]
    tables = np.random.default_rng(0).normal(size=(200, 500, 6))
    frames = [pd.DataFrame(table, states, list("uvwxyz")) for table in tables]
    versus(
        "A case base of 200 data frames",
        lambda: qtviz.case_base(frames),
        {"pandas.concat": lambda: pd.concat(frames, axis=1).to_numpy()},
    )


@pytest.mark.parametrize("states", [500, 50_000])
def test_the_command_on_a_table(versus, tmp_path, states):
    path = tmp_path / "q.csv"
    pd.DataFrame(np.random.default_rng(0).normal(size=(states, 6))).to_csv(path)
    plain = "import sys, pandas; pandas.read_csv(sys.argv[1], index_col=0)"
    versus(
        f"qtviz info on {states:,}×6 from .csv",
        running("-m", "qtviz", "info", path, "--json"),
        {"pandas": running("-c", plain, path)},
    )
