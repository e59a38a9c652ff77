"""A run's case base as its user has edited it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from qtviz.files.store.contents import CaseNote, Contents
from qtviz.qcases.base import CaseBase
from qtviz.qcases.grids import numerals
from qtviz.qcases.groups import group_by
from qtviz.qcases.log import present_ids, read_cases
from qtviz.qcases.naming import UNNAMED, Naming, fitting_namings, named
from qtviz.qcases.testbed import Environment
from qtviz.runs.errors import SettingError
from qtviz.runs.registry import game_named
from qtviz.runs.rows import Ints
from qtviz.runs.run import Run

NO_CASES_YET = "There are no cases at this moment. Space plays on, and End goes to the end."


def edited_base(
    run: Run[Any],
    notes: Mapping[int, CaseNote],
    cursor: int | None = None,
    naming: Naming = UNNAMED,
) -> CaseBase:
    """The case base at a cursor, by default the end, renamed and without its deleted cases."""
    return edited_cases(run, notes, kept_ids(run, notes, cursor), naming)


def kept_ids(run: Run[Any], notes: Mapping[int, CaseNote], cursor: int | None = None) -> Ints:
    """The cases in the base at a cursor, by default the end, that the user has not deleted."""
    ids = present_ids(run.record, run.steps if cursor is None else cursor)
    return ids[~np.isin(ids, [id_ for id_, note in notes.items() if note.deleted])]


def edited_cases(
    run: Run[Any], notes: Mapping[int, CaseNote], ids: Ints, naming: Naming
) -> CaseBase:
    """The cases with these ascending ids, under the user's names."""
    base = named(read_cases(run, ids), naming)
    given = {id_: note.name for id_, note in notes.items() if note.name}
    if not given:
        return base
    pairs = zip(base.ids.tolist(), base.names, strict=True)
    return replace(base, names=tuple(given.get(id_, name) for id_, name in pairs))


def case_notes(contents: Contents, run_id: str) -> Mapping[int, CaseNote]:
    return contents.notes.cases.get(run_id, {})


def final_base(contents: Contents, run: Run[Any]) -> CaseBase:
    """The run's last cases, with all that the document notes about them."""
    return edited_base(run, case_notes(contents, run.id), naming=naming_of(contents, run.id))


def naming_of(contents: Contents, run_id: str) -> Naming:
    return contents.notes.namings.get(run_id, UNNAMED)


def with_naming(contents: Contents, run_id: str, naming: Naming) -> Contents:
    return contents.with_notes(namings={**contents.notes.namings, run_id: naming})


def with_environment(contents: Contents, run_id: str, environment: Environment) -> Contents:
    """Tables whose actions are only numbered also take the names of a grid world that they fit."""
    labels = read_cases(contents.runs[run_id], np.empty(0, np.int64))
    if naming_of(contents, run_id) == UNNAMED and labels.actions == numerals(len(labels.actions)):
        for name, naming in fitting_namings(labels).items():
            if environment.env.startswith(name.split()[0]):
                contents = with_naming(contents, run_id, naming)
    return contents.with_notes(environments={**contents.notes.environments, run_id: environment})


def with_given_names(
    contents: Contents, naming: Naming, environment: Environment | None = None
) -> Contents:
    """With these names, where they are not empty, on the newest run of tables."""
    if naming == UNNAMED and environment is None:
        return contents
    runs = [run for run in contents.runs.values() if run.game == "tables"]
    if not runs:
        what = "environment" if environment else "axes and actions"
        raise SettingError(f"Only the {what} of your own Q-tables can be named.")
    if environment:
        contents = with_environment(contents, runs[-1].id, environment)
    given = {name: value for name, value in naming if value}
    naming = naming_of(contents, runs[-1].id).changed(**given)
    named(read_cases(runs[-1], np.empty(0, np.int64)), naming)  # raises unless they fit
    return with_naming(contents, runs[-1].id, naming)


def with_analysis_settings(contents: Contents, values: Mapping[str, Any]) -> Contents:
    """With these settings suggested by the newest run of Q-table cases."""
    runs = [run for run in contents.runs.values() if game_named(run.game).has_qtables]
    if not runs:
        raise SettingError("The settings of an analysis need Q-tables, and these files have none.")
    run, base = runs[-1], edited_base(runs[-1], {})
    if name := values.get("group_by"):
        group_by(base, name)  # raises unless they can be
    about = {**run.about, "analysis": {**run.about.get("analysis", {}), **values}}
    return contents.with_run(replace(run, about=about))


def with_case_notes(contents: Contents, run_id: str, ids: Iterable[int], **values: Any) -> Contents:
    """The contents with these cases named, annotated or deleted."""
    notes = dict(case_notes(contents, run_id))
    blank, changed = CaseNote(), cache(lambda note: note.model_copy(update=values))
    notes.update({id_: changed(notes.get(id_, blank)) for id_ in ids})
    return contents.with_notes(cases={**contents.notes.cases, run_id: notes})
