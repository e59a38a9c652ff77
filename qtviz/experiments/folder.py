"""A study's folder: its plan, a file for each finished run, and the tables and figures."""

import glob
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from qtviz.experiments.plan import Plan, RunKey
from qtviz.files.store.writer import locked
from qtviz.runs.errors import FileError, QtvizError
from qtviz.runs.folders import data_folder
from qtviz.runs.outcome import Outcome
from qtviz.runs.output import replacing
from qtviz.runs.settings import explain
from qtviz.runs.text_files import file_errors, read_bytes
from qtviz.session.opening import STUDY_PLAN

PLAN, RUNS, FIGURES, REPORT = STUDY_PLAN, "runs", "figures", "report.html"
TABLES = ("runs.csv", "summary.csv", "differences.csv", "curves.csv", "lines.csv")

_TABLE_START = rb"(\xef\xbb\xbf)?part,condition,[^\r\n]*%b\r?\n"
_SIGNATURES = {
    "runs.csv": _TABLE_START % b"measure,value",
    "summary.csv": _TABLE_START % b"difference_low,difference_high",
    "differences.csv": _TABLE_START % b"difference,low,high",
    "curves.csv": _TABLE_START % b"mean,low,high",
    REPORT: rb'(?s)<!doctype html>.*<p class="note">[\w, ]+, played by qtviz ',
}
_SIGNATURE_BYTES = 1 << 20


class StudyFolder(NamedTuple):
    """A study's folder, with how many runs it has and when it was last run."""

    folder: Path
    runs: int
    changed: float
    reported: bool


def default_root() -> Path:
    """Where the window keeps studies, a folder each, unless the user chooses another place."""
    return data_folder() / "studies"


def folder_for(plan: Plan, root: Path) -> Path:
    """The same study at the same size always gets the same folder, and so resumes.

    An earlier release may have named that folder with another digest.
    """
    prefix, digest = f"{plan.name[:60]}-", plan.digest
    usual = root / (prefix + digest)
    with file_errors(root):
        others = [] if usual.exists() else sorted(root.glob(f"{glob.escape(prefix)}*"))
    same = (each for each in others if (stored := _stored_plan(each)) and stored.digest == digest)
    return next(same, usual)


def list_studies(root: Path) -> list[StudyFolder]:
    """The newest first."""
    studies = []
    with file_errors(root):
        for path in root.glob(f"*/{PLAN}"):
            folder, changed, plan = path.parent, path.stat().st_mtime, _stored_plan(path.parent)
            runs = sum(_run_file(folder, key).exists() for key in plan.run_keys()) if plan else 0
            studies.append(StudyFolder(folder, runs, changed, (folder / REPORT).exists()))
    return sorted(studies, key=lambda each: -each.changed)


def interrupted_study(root: Path) -> Path | None:
    """The folder of the study that was run last, if it has some runs but no report."""
    return next((s.folder for s in list_studies(root)[:1] if s.runs and not s.reported), None)


def read_plan(folder: Path) -> Plan:
    if not (folder / PLAN).is_file():
        raise FileError(f"{folder} holds no study's results: it has no {PLAN}.")
    try:
        return Plan.model_validate_json(read_bytes(folder / PLAN))
    except ValidationError as error:
        cause = explain(error)[:300]
        raise FileError(f"{folder / PLAN} is not a study that qtviz can read. {cause}") from None


def read_outcomes(folder: Path, plan: Plan) -> dict[RunKey, Outcome]:
    """The finished runs. One whose file is damaged counts as not played."""
    outcomes = {}
    for key in plan.run_keys():
        try:
            outcome = Outcome.model_validate_json(_run_file(folder, key).read_bytes())
        except (OSError, ValidationError):
            continue
        part = plan.parts[key.part]
        complete = outcome.measures.keys() >= set(part.measures)
        complete &= all(len(line) == len(part.spec_class.LINE_COLUMNS) for line in outcome.lines)
        if complete and outcome.curves.keys() == part.spec_class.CURVES.keys():
            outcomes[key] = outcome
    return outcomes


def save_outcome(folder: Path, key: RunKey, outcome: Outcome) -> None:
    with replacing(_run_file(folder, key)) as draft:
        draft.write_text(outcome.model_dump_json(), "utf-8")


def discard_outcomes(folder: Path, keys: Iterable[RunKey]) -> None:
    with file_errors(folder):
        for key in keys:
            _run_file(folder, key).unlink()


def _stored_plan(folder: Path) -> Plan | None:
    try:
        return read_plan(folder)
    except QtvizError:
        return None


@contextmanager
def claim_folder(folder: Path, plan: Plan, *, force: bool = False) -> Iterator[None]:
    """Lock the folder and store the plan in it, or raise `FileError`. Its finished runs stay.

    With `force`, another study's results are removed. No other file is removed or replaced.
    """
    if obstacle := plan.obstacle(read_outcomes(folder, plan)):
        raise FileError(obstacle)
    with file_errors(folder):
        if folder.exists() and not folder.is_dir():
            raise FileError(f"Cannot write results to {folder}: it is a file, not a folder.")
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / PLAN):
        with file_errors(folder):
            _clear_for(folder, plan, force=force)
            for name in (RUNS, FIGURES):
                (folder / name).mkdir(exist_ok=True)
        with replacing(folder / PLAN) as draft:
            draft.write_text(plan.model_dump_json(indent=1), "utf-8")
        yield


def _clear_for(folder: Path, plan: Plan, *, force: bool) -> None:
    """Only a file that the folder's stored plan lists as a result may be replaced or removed."""
    stored = _stored_plan(folder)
    listed = _result_files(folder, stored) if stored else []
    ours = {path for path in listed if stored and _looks_like_ours(path, stored)}
    for path in _result_files(folder, plan) + [folder / PLAN] * (stored is None):
        if path not in ours and (path.exists() or path.is_symlink()):
            raise FileError(
                f"{folder} holds a file called {path.relative_to(folder)} that is not known to be "
                "a study's result, and would be replaced. Move it, or choose another folder."
            )
    if stored is None or stored.digest == plan.digest:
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
    figures = (figure for part in range(len(plan.parts)) for figure in plan.figures(part))
    return [
        *(folder / name for name in _signatures(plan)),
        *(folder / FIGURES / (each.stem + kind) for each in figures for kind in (".png", ".svg")),
        *(_run_file(folder, key) for key in plan.run_keys()),
    ]


def _looks_like_ours(path: Path, plan: Plan) -> bool:
    signature = _signatures(plan).get(path.name)
    if signature is None or not path.is_file():
        return path.is_file()
    with path.open("rb") as file:
        return bool(re.match(signature, file.read(_SIGNATURE_BYTES)))


def _signatures(plan: Plan) -> dict[str, bytes]:
    """How each of a plan's tables and its report begin, as a user's file may have their name."""
    if not (columns := [name for part in plan.parts for name in part.spec_class.LINE_COLUMNS]):
        return _SIGNATURES
    last = ",".join(list(dict.fromkeys(columns))[-2:])
    return {**_SIGNATURES, "lines.csv": _TABLE_START % re.escape(last).encode()}


def _run_file(folder: Path, key: RunKey) -> Path:
    return folder / RUNS / f"{key.part + 1}-{key.cell + 1}-{key.seed}.json"
