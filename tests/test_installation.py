"""qtviz as users get it: installed alone in a clean environment, and run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
INSTALL, BUNDLE = os.environ.get("QTVIZ_INSTALL"), os.environ.get("QTVIZ_BUNDLE")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"]
STUDY = """
kind = "domination"
seeds = 2
measures = ["share"]
settings = { games = 2 }
conditions = { Learner = { agent = "retaliate" } }
"""

pytest.importorskip("uv")


def files_under(folder):
    return {
        path.relative_to(folder): path.stat().st_mtime_ns
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }


def build_wheel(folder):
    source = folder / "source"
    for name in FOLDERS.values():
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, source], check=True)
    shutil.rmtree(source)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(folder):
    """The program to test, and the folder of its package."""
    if BUNDLE:
        program = Path(BUNDLE).resolve()
        return program, program.parent / "_internal" / "qtviz"
    environment = folder / "environment"
    subprocess.run([*UV, "venv", "--python", sys.executable, environment], check=True)
    requirement = build_wheel(folder) if INSTALL in (None, "wheel") else INSTALL
    pins = ["--constraint", ROOT / "packaging" / "pins.txt"]
    subprocess.run([*UV, "pip", "install", "--python", environment, *pins, requirement], check=True)
    scripts = environment / ("Scripts" if os.name == "nt" else "bin")
    (package,) = environment.rglob("site-packages/qtviz")
    return shutil.which("qtviz", path=scripts), package


def test_an_installed_qtviz_does_every_job_and_writes_nothing_beside_itself(tmp_path):
    program, package = install(tmp_path)
    before, work, cache = files_under(package), tmp_path / "work", tmp_path / "cache"
    for name, folder in FOLDERS.items():
        shipped = package.parent.joinpath(*name.split("."))
        missing = files_under(ROOT / folder).keys() - files_under(shipped).keys()
        assert missing <= ({Path("py.typed")} if BUNDLE else set())
    long_form = bool(INSTALL or BUNDLE)

    def qtviz(line, *, compiled=long_form):
        """Compiling takes a minute, so the short form runs most kernels as plain Python."""
        variables = {"QTVIZ_CACHE": str(cache), "NUMBA_DISABLE_JIT": str(int(not compiled))}
        variables = os.environ | variables | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": ""}
        command = [program, *line.split()]
        done = subprocess.run(command, cwd=work, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in command else None

    work.mkdir()
    for name in "ab":
        np.save(work / f"{name}.npy", np.eye(3) * ord(name))
    (work / "a.fen").write_text("6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1")
    (work / "study.toml").write_text(STUDY)
    shutil.copy(min(package.glob("resources/lessons/*.qtviz")), work / "lesson.qtviz")
    if long_form:
        qtviz("compile")

    assert len(qtviz("domination --games 2 --score-limit 60 --out d.qtviz --json")["games"]) == 2
    assert len(qtviz("resume d.qtviz --games 3 --json")["games"]) == 3
    assert len(qtviz("chess --games 2 --json", compiled=True)["games"]) == 2
    assert len(qtviz("gym corners --episodes 4 --json")["episodes"]) == 4
    assert qtviz("search a.fen --json", compiled=True)[0]["moves"] == ["a1a8"]
    assert qtviz("compare a.npy b.npy --json")["policy"] == 1
    assert qtviz("analyze d.qtviz --json")["labels"]
    assert qtviz("info a.npy --json")["states"] == 3
    scored = qtviz("evaluate d.qtviz --games 2 --json")
    assert np.shape(scored["scores"]) == (len(scored["cases"]), len(scored["situations"]))
    qtviz("experiment study.toml --out study --jobs 1")
    assert "Learner" in (work / "study" / "report.html").read_text("utf-8")
    qtviz("figure --view window --out window.png")
    assert (work / "window.png").stat().st_size > 50_000
    stops = qtviz("handout lesson.qtviz --theme light --out lesson.html --json")["stops"]
    assert (work / "lesson.html").read_text("utf-8").count("data:image/") >= stops > 1

    assert list(cache.rglob("*.nbc"))
    assert files_under(package) == before
