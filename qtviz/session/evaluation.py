"""Which cases to score and where, and a document of those that were kept."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from qtviz.agents.maintenance import Kept
from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.schema import is_document
from qtviz.files.tables.options import ReadOptions
from qtviz.files.tables.report import ReadReport
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.qcases.testbed import Environment
from qtviz.runs.formatting import counted
from qtviz.runs.progress import Progress, silent
from qtviz.runs.run import Run
from qtviz.session.cases import final_base, with_environment
from qtviz.session.opening import base_name, last_run, read_case_base


class CasesToScore(NamedTuple):
    run: Run[Any]
    base: CaseBase
    environment: Environment | None = None
    """The one that the document remembers for imported tables."""
    reports: Sequence[ReadReport] = ()


def read_cases_to_score(
    paths: Sequence[Path],
    options: ReadOptions | None = None,
    features: Path | None = None,
    progress: Progress = silent,
) -> CasesToScore:
    """The final cases of one document's newest run, or else the tables in all these files."""
    if len(paths) == 1 and features is None and is_document(paths[0]):
        contents = Reader(paths[0]).read()
        run = last_run(contents, paths[0], lambda game: game.has_qtables, "run with Q-tables")
        return CasesToScore(run, final_base(contents, run), contents.notes.environments.get(run.id))
    read = read_case_base(paths, options, features, progress)
    return CasesToScore(tables_run(read.base, base_name(paths)), read.base, None, read.reports)


def kept_contents(kept: Kept) -> Contents:
    """A run that starts from the kept cases or, if none can, the cases as imported tables."""
    evaluator = kept.matrix.evaluator
    name = f"{counted(len(kept.positions), 'kept case')} of {evaluator.run.name}"
    if run := kept.run():
        return Contents().with_run(replace(run, name=name))
    contents = Contents().with_run(tables := tables_run(kept.base, name))
    named = evaluator.environment
    return with_environment(contents, tables.id, named) if named else contents
