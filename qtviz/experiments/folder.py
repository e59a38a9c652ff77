"""A study's folder: its plan, a file for each finished run, and the tables and figures."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from qtviz.experiments.figures import figures_of
from qtviz.experiments.measures import CURVES
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import Plan, Unit
from qtviz.files.store.writer import locked
from qtviz.runs.errors import FileError, QtvizError
from qtviz.runs.folders import data_folder
from qtviz.runs.output import replacing
from qtviz.runs.settings import explain
from qtviz.runs.text_files import file_errors, read_bytes

PLAN, RUNS, FIGURES, REPORT = "study.json", "runs", "figures", "report.html"
TABLES = ("runs.csv", "summary.csv", "differences.csv", "curves.csv", "lines.csv")

_TABLE_START = rb"(\xef\xbb\xbf)?part,condition,[^\r\n]*%b\r?\n"
_SIGNATURES = {
    "runs.csv": _TABLE_START % b"measure,value",
    "summary.csv": _TABLE_START % b"difference_low,difference_high",
    "differences.csv": _TABLE_START % b"difference,low,high",
    "curves.csv": _TABLE_START % b"mean,low,high",
    "lines.csv": _TABLE_START % b"found,played",
    REPORT: rb'(?s)<!doctype html>.*<p class="note">[\w, ]+, played by qtviz ',
}
"""How the files begin whose names a user might also choose."""
_SIGNATURE_BYTES = 1 << 20


class Kept(NamedTuple):
    """A study's folder, at a glance."""

    folder: Path
    runs: int
    changed: float
    reported: bool


def usual_shelf() -> Path:
    """Where the window keeps studies, a folder each, unless the user chooses another place."""
    return data_folder() / "studies"


def folder_for(plan: Plan, shelf: Path) -> Path:
    """The same study at the same size always gets the same folder, and so resumes."""
    return shelf / f"{plan.name[:60]}-{plan.digest}"


def kept_studies(shelf: Path) -> list[Kept]:
    """The newest first."""
    with file_errors(shelf):
        kept = [
            Kept(
                plan.parent,
                _count_runs(plan.parent),
                plan.stat().st_mtime,
                (plan.parent / REPORT).exists(),
            )
            for plan in shelf.glob(f"*/{PLAN}")
        ]
    return sorted(kept, key=lambda each: -each.changed)


def interrupted_study(shelf: Path) -> Path | None:
    """The folder of the study that was run last, if it has some runs but no report."""
    return next((k.folder for k in kept_studies(shelf)[:1] if k.runs and not k.reported), None)


def read_plan(folder: Path) -> Plan:
    if not (folder / PLAN).is_file():
        raise FileError(f"{folder} holds no study's results: it has no {PLAN}.")
    try:
        return _upgraded(Plan.model_validate_json(read_bytes(folder / PLAN)))
    except ValidationError as error:
        cause = explain(error)[:300]
        raise FileError(f"{folder / PLAN} is not a study that qtviz can read. {cause}") from None


def _upgraded(plan: Plan) -> Plan:
    """Plans that name no weighting are from qtviz 0.1.0, whose weights were information gains.

    Its decision trees grew from the rules alone.
    """
    written = plan.model_dump()
    for part, fields in zip(plan.parts, written["parts"], strict=True):
        for cell, own in zip(part.cells, fields["cells"], strict=True):
            analysis = cell.recipe.analysis
            if (
                analysis
                and "weights" in cell.recipe.use
                and "weighting" not in analysis.model_fields_set
            ):
                own["recipe"]["analysis"]["weighting"] = "gain"
            if (
                analysis
                and "policy" in cell.recipe.use
                and "decisions_from" not in analysis.model_fields_set
            ):
                own["recipe"]["analysis"]["decisions_from"] = "rules"
    return Plan.model_validate(written)


def read_outcomes(folder: Path, plan: Plan) -> dict[Unit, Outcome]:
    """The finished runs. One whose file is damaged counts as not played."""
    outcomes = {}
    for unit in plan.units():
        try:
            outcome = Outcome.model_validate_json(_run_file(folder, unit).read_bytes())
        except (OSError, ValidationError):
            continue
        part = plan.parts[unit.part]
        complete = outcome.measures.keys() >= set(part.measures)
        if complete and outcome.curves.keys() == CURVES[part.kind].keys():
            outcomes[unit] = outcome
    return outcomes


def keep_outcome(folder: Path, unit: Unit, outcome: Outcome) -> None:
    with replacing(_run_file(folder, unit)) as draft:
        draft.write_text(outcome.model_dump_json(), "utf-8")


def _kept_plan(folder: Path) -> Plan | None:
    try:
        return read_plan(folder)
    except QtvizError:
        return None


def _count_runs(folder: Path) -> int:
    plan = _kept_plan(folder)
    return sum(_run_file(folder, unit).exists() for unit in plan.units()) if plan else 0


@contextmanager
def claimed(folder: Path, plan: Plan, *, force: bool = False) -> Iterator[None]:
    """Make the folder this plan's, and keep other writers out. Its finished runs stay.

    With `force`, another study's results are removed. No other file is removed or replaced.
    """
    with file_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise FileError(f"Cannot write results to {folder}: it is a file, not a folder.")
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / PLAN):
        with file_errors(folder):
            _make_room(folder, plan, force=force)
            for name in (RUNS, FIGURES):
                (folder / name).mkdir(exist_ok=True)
        with replacing(folder / PLAN) as draft:
            draft.write_text(plan.model_dump_json(indent=1), "utf-8")
        yield


def _make_room(folder: Path, plan: Plan, *, force: bool) -> None:
    """A file is known to be ours if the plan in the folder has it as a result."""
    kept = _kept_plan(folder)
    ours = set(filter(_looks_like_ours, _result_files(folder, kept))) if kept else set()
    for path in _result_files(folder, plan) + [folder / PLAN] * (kept is None):
        if path not in ours and (path.exists() or path.is_symlink()):
            raise FileError(
                f"{folder} holds a file called {path.relative_to(folder)} that is not known to be "
                "a study's result, and would be replaced. Move it, or choose another folder."
            )
    if kept is None or kept.digest == plan.digest:
        return
    if not force:
        raise FileError(
            f"{folder} already holds another study, or this one at another size or by another "
            "version of qtviz. Choose another folder, or add --force."
        )
    for path in ours:
        path.unlink()


def _result_files(folder: Path, plan: Plan) -> list[Path]:
    """Every file that a plan can write, except for the plan itself."""
    has_chess = any(part.kind == "chess" for part in plan.parts)
    figures = (figure for part in range(len(plan.parts)) for figure in figures_of(plan, part))
    return [
        *(folder / name for name in _SIGNATURES if has_chess or name != "lines.csv"),
        *(folder / FIGURES / (each.stem + kind) for each in figures for kind in (".png", ".svg")),
        *(_run_file(folder, unit) for unit in plan.units()),
    ]


def _looks_like_ours(path: Path) -> bool:
    if path.name not in _SIGNATURES or not path.is_file():
        return path.is_file()
    with path.open("rb") as file:
        return bool(re.match(_SIGNATURES[path.name], file.read(_SIGNATURE_BYTES)))


def _run_file(folder: Path, unit: Unit) -> Path:
    return folder / RUNS / f"{unit.part + 1}-{unit.cell + 1}-{unit.seed}.json"
