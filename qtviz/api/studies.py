"""Running a study from Python, with pandas frames as results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from qtviz.api.findings import frame
from qtviz.api.matches import Match
from qtviz.experiments.folder import claim_folder, discard_outcomes, read_outcomes
from qtviz.experiments.plan import Plan, RunKey
from qtviz.experiments.planning import Scope, plan_of
from qtviz.experiments.playing import replay
from qtviz.experiments.report import write_report
from qtviz.experiments.results import StudyResults, summarise
from qtviz.experiments.running import run_plan
from qtviz.experiments.study_file import Design, Study, find_study, read_study
from qtviz.experiments.tables import sheet_of, write_tables
from qtviz.experiments.workers import workers_for
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.formatting import counted

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Results:
    """What a study found. Each frame is what its CSV file of the same name holds."""

    results: StudyResults
    """The same as arrays, with the plan."""
    folder: Path | None = None
    """Where they are kept, if anywhere."""

    def __repr__(self) -> str:
        return f"<Results: {self.results.plan.title}, {counted(self.results.plan.size, 'run')}>"

    @property
    def summary(self) -> DataFrame:
        """Means with 95% intervals, and differences from the baseline, paired by seed."""
        return frame(sheet_of(self.results, "summary"))

    @property
    def differences(self) -> DataFrame:
        """Every condition minus every other, paired by seed."""
        return frame(sheet_of(self.results, "differences"))

    @property
    def runs(self) -> DataFrame:
        return frame(sheet_of(self.results, "runs"))

    @property
    def curves(self) -> DataFrame:
        return frame(sheet_of(self.results, "curves"))

    @property
    def lines(self) -> DataFrame:
        return frame(sheet_of(self.results, "lines"))

    def match(self, condition: str, seed: int | None = None, **where: Any) -> Match:
        """One run, played again; by default, the first seed's.

        `where` has a value for `part` and for each setting of the grid, as the frames spell them.
        """
        plan, wanted = self.results.plan, {"condition": condition, **where}.items()
        keys = [
            RunKey(index, number, part.seeds[0] if seed is None else seed)
            for index, part in enumerate(plan.parts)
            for number, cell in enumerate(part.cells)
            for labels in [{"part": part.name, "condition": cell.condition, **cell.point}]
            if all(labels.get(name) == str(value) for name, value in wanted)
        ]
        if len(keys := [key for key in keys if key in self.results.outcomes]) != 1:
            raise SettingError(
                f"{counted(len(keys), 'run')} of the study fit that. Give a condition and a seed "
                "that it has, and any part and grid values, as its frames spell them."
            )
        return Match(replay(plan, keys[0], self.results.outcomes[keys[0]], 1).run)


def run_study(
    study: Path | str | None = None,
    *,
    conditions: Mapping[str, Mapping[str, Any]] | None = None,
    kind: str | None = None,
    seeds: int | Sequence[int] | None = None,
    first_seed: int | None = None,
    measures: Sequence[str] | None = None,
    baseline: str | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    parts: Sequence[str] = (),
    quick: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: Path | str | None = None,
    force: bool = False,
    resume: bool = False,
    **settings: Any,
) -> Results:
    """Play conditions on common seeds: those of a shipped study or a file, your own, or both.

    A condition is a dict of settings and plug-ins. Further keywords are settings that all share.
    """
    if isinstance(study, Mapping) or (study is None and not conditions):
        raise SettingError('Name a study, or give conditions={"name": {settings}, …}.')
    if study is not None and kind is not None:
        raise SettingError("The study's file gives its kind, so leave out kind.")
    listed = None if seeds is None or isinstance(seeds, int) else list(seeds)
    keys = {"seeds": listed, "measures": measures, "baseline": baseline}
    additions = {"conditions": conditions or {}, "grid": grid or {}, "settings": settings}
    if study is None:
        design = _extended({"kind": kind or "domination"}, keys, additions)
        whole = Study(Path("study"), "Study", "", (design,))
    else:
        whole = read_study(find_study(str(study)))
        designs = (_extended(dict(each), keys, additions) for each in whole.designs)
        whole = replace(whole, designs=tuple(designs))
    count = seeds if isinstance(seeds, int) else len(listed or ()) or None
    scope = Scope(
        quick,
        count,
        first_seed,
        settings.get("games"),
        [parts] if isinstance(parts, str) else parts,
    )
    plan, workers = plan_of(whole, scope), workers_for(jobs, scheduler)
    with ExitStack() as stack:
        folder = Path(out or stack.enter_context(TemporaryDirectory(prefix="qtviz-study-")))
        stack.enter_context(claim_folder(folder, plan, force=force))
        if not resume:
            _refuse_stale_runs(plan, folder, force)
        results = summarise(plan, run_plan(plan, folder, workers))
        if out:
            write_tables(results, folder)
            write_report(results, folder)
    return Results(results, folder.resolve() if out else None)


def _extended(design: dict[str, Any], keys: dict[str, Any], additions: dict[str, Any]) -> Design:
    """With those `keys` that are given, and further conditions, grid values and settings."""
    for name, more in additions.items():
        if not isinstance(more, Mapping):
            raise SettingError(f"{name} must be a dict, not {more!r:.60}.")
        design[name] = {**design.get(name, {}), **more}
    return Design.of(**design | {name: value for name, value in keys.items() if value is not None})


def _refuse_stale_runs(plan: Plan, folder: Path, force: bool) -> None:
    """A folder knows plug-ins only by name, so it cannot tell whether they have been edited."""
    played = [key for key in read_outcomes(folder, plan) if plan.cell(key).spec.has_plugins]
    if played and not force:
        raise FileError(
            f"{folder} holds {counted(len(played), 'run')} with plug-ins of the same names. Pass "
            "resume=True to keep them, if the code is unchanged, or force=True to play them again."
        )
    discard_outcomes(folder, played)
