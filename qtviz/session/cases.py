"""A run's case base as its user has edited it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from qtviz.files.store.contents import CaseNote, Contents
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import present_ids, read_cases
from qtviz.runs.run import Run

WITH_TABLES = ("domination", "tables")
"""The games whose cases are Q-tables."""


def edited_base(
    run: Run[Any], notes: Mapping[int, CaseNote], cursor: int | None = None
) -> CaseBase:
    """The case base at a cursor, by default the end, renamed and without its deleted cases."""
    ids = present_ids(run.record, run.steps if cursor is None else cursor)
    deleted = [id_ for id_, note in notes.items() if note.deleted]
    base = read_cases(run, ids[~np.isin(ids, deleted)])
    given = {id_: note.name for id_, note in notes.items() if note.name}
    if not given:
        return base
    pairs = zip(base.ids.tolist(), base.names, strict=True)
    return replace(base, names=tuple(given.get(id_, name) for id_, name in pairs))


def case_notes(contents: Contents, run_id: str) -> Mapping[int, CaseNote]:
    return contents.notes.cases.get(run_id, {})


def with_case_notes(contents: Contents, run_id: str, ids: Iterable[int], **values: Any) -> Contents:
    """The contents with these cases named, annotated or deleted."""
    notes = dict(case_notes(contents, run_id))
    blank, changed = CaseNote(), cache(lambda note: note.model_copy(update=values))
    notes.update({id_: changed(notes.get(id_, blank)) for id_ in ids})
    return contents.with_notes(cases={**contents.notes.cases, run_id: notes})
