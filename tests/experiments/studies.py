"""Small studies for tests."""

import shutil
from pathlib import Path

from qtviz.experiments.folder import claim_folder
from qtviz.experiments.planning import Scope, plan_of
from qtviz.experiments.running import run_plan
from qtviz.experiments.study_file import read_study
from qtviz.experiments.workers import workers_for

RELEASED = Path(__file__).parent / "released"

ARENA = """
title = "A small <b>study</b>"
kind = "domination"
seeds = 3
measures = ["share", "recovery", "reuse"]

[settings]
games = 6
score_limit = 60
opponents = ["hugger", "greedy"]

[conditions]
Retaliate = { agent = "retaliate" }
CBRetaliate = { agent = "cbretaliate" }
"""

BOARD = """
kind = "chess"
seeds = 3
settings = { games = 6, depth = 1 }

[conditions]
ABR = { player = "abr" }
MACE3 = { player = "mace3" }
"""


def written(folder, text, name="study.toml"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def planned(folder, text, **scope):
    return plan_of(read_study(written(folder, text)), Scope(**scope))


def played(plan, folder, jobs=1, **options):
    with claim_folder(folder, plan):
        return run_plan(plan, folder, workers_for(jobs, threads=True), **options)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def half_finished(name, root):
    """A copy of a folder that the first release made, without its last seed's runs."""
    (source,) = RELEASED.glob(f"{name}-*")
    return shutil.copytree(source, root / source.name, ignore=shutil.ignore_patterns("*-1001.json"))
