"""The wheel, installed alone in a clean, read-only environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
STUDY = """
kind = "domination"
seeds = 2
settings = { games = 2 }
conditions = { Learner = { agent = "retaliate" } }
"""

pytest.importorskip("uv")


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_the_installed_wheel_runs_every_command_and_writes_nothing_beside_itself(tmp_path):
    source, environment, work = tmp_path / "source", tmp_path / "environment", tmp_path / "work"
    for name in ("qtviz", "resources"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([*UV, "build", "--wheel", source], check=True)
    subprocess.run([*UV, "venv", "--python", sys.executable, environment], check=True)
    (wheel,) = (source / "dist").glob("*.whl")
    pins = ["--constraint", ROOT / "packaging" / "pins.txt"]
    subprocess.run([*UV, "pip", "install", "--python", environment, *pins, wheel], check=True)
    shutil.rmtree(source)
    program = shutil.which(
        "qtviz", path=f"{environment / 'bin'}{os.pathsep}{environment / 'Scripts'}"
    )
    (package,) = environment.rglob("site-packages/qtviz")
    before = files_under(package)

    def qtviz(line):
        done = subprocess.run([program, *line.split()], cwd=work, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    work.mkdir()
    for name in "ab":
        np.save(work / f"{name}.npy", np.eye(3) * ord(name))
    (work / "a.fen").write_text("6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1")
    (work / "study.toml").write_text(STUDY)
    qtviz("compile")
    assert len(json.loads(qtviz("domination --games 2 --out d.qtviz --json"))["games"]) == 2
    assert len(json.loads(qtviz("resume d.qtviz --games 3 --json"))["games"]) == 3
    assert len(json.loads(qtviz("chess --games 2 --json"))["games"]) == 2
    assert json.loads(qtviz("search a.fen --json"))[0]["moves"] == ["a1a8"]
    assert json.loads(qtviz("compare a.npy b.npy --json"))["policy"] == 1
    assert json.loads(qtviz("analyze d.qtviz --json"))["labels"]
    assert json.loads(qtviz("info a.npy --json"))["states"] == 3
    qtviz("experiment study.toml --out study --jobs 1")
    qtviz("figure --view window --out window.png")
    assert (work / "study" / "report.html").exists()
    assert (work / "window.png").stat().st_size > 50_000
    assert len(list(package.glob("resources/lessons/*.qtviz"))) == 6
    written = {path for path, stamp in files_under(package).items() if before.get(path) != stamp}
    assert {path.suffix for path in written} <= {".pyc"}
