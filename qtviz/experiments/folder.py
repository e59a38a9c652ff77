"""A study's folder: its plan, a file for each finished run, and the tables and figures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from qtviz.experiments.measures import CURVES
from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import Plan, Unit
from qtviz.files.output import replacing
from qtviz.files.store.writer import locked
from qtviz.files.text import file_errors, read_bytes
from qtviz.runs.errors import FileError, QtvizError
from qtviz.runs.folders import data_folder
from qtviz.runs.settings import explain

PLAN, RUNS, FIGURES, REPORT = "study.json", "runs", "figures", "report.html"
TABLES = ("runs.csv", "summary.csv", "differences.csv", "curves.csv", "lines.csv")

_RUN_FILES = f"{RUNS}/[0-9]*-[0-9]*-[0-9]*.json"
_OURS = (
    *TABLES,
    REPORT,
    _RUN_FILES,
    f"{FIGURES}/part[0-9]*-*.png",
    f"{FIGURES}/part[0-9]*-*.svg",
)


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
                sum(1 for _ in plan.parent.glob(_RUN_FILES)),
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
        return Plan.model_validate_json(read_bytes(folder / PLAN))
    except ValidationError as error:
        cause = explain(error)[:300]
        raise FileError(f"{folder / PLAN} is not a study that qtviz can read. {cause}") from None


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


def _holds(folder: Path, plan: Plan) -> bool:
    try:
        return read_plan(folder).digest == plan.digest
    except QtvizError:
        return False


@contextmanager
def claimed(folder: Path, plan: Plan, *, force: bool = False) -> Iterator[None]:
    """Make the folder this plan's, and keep other writers out. Its finished runs stay.

    With `force`, another study's results are removed; files of other names never are.
    """
    with file_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise FileError(f"Cannot write results to {folder}: it is a file, not a folder.")
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / PLAN):
        with file_errors(folder):
            if not _holds(folder, plan):
                _clear(folder, force=force)
            for name in (RUNS, FIGURES):
                (folder / name).mkdir(exist_ok=True)
        with replacing(folder / PLAN) as draft:
            draft.write_text(plan.model_dump_json(indent=1), "utf-8")
        yield


def _clear(folder: Path, *, force: bool) -> None:
    taken = [path for pattern in (PLAN, *_OURS) for path in folder.glob(pattern)]
    if taken and not force:
        other = "another study, or this one at another size or by another version of qtviz"
        what = other if taken[0].name == PLAN else f"a file called {taken[0].name}"
        raise FileError(f"{folder} already holds {what}. Choose another folder, or add --force.")
    for path in taken:
        path.unlink()


def _run_file(folder: Path, unit: Unit) -> Path:
    return folder / RUNS / f"{unit.part + 1}-{unit.cell + 1}-{unit.seed}.json"
