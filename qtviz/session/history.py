"""Undo and redo for a document."""

from dataclasses import replace
from typing import NamedTuple

from qtviz.files.store.contents import Contents
from qtviz.session.document import Document, Edit


class _Entry(NamedTuple):
    label: str
    before: Contents
    after: Contents


class History:
    """Undo reverts only what the edit changed, so a run keeps the steps played since."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._done: list[_Entry] = []
        self._undone: list[_Entry] = []

    @property
    def undo_label(self) -> str:
        return self._done[-1].label if self._done else ""

    @property
    def redo_label(self) -> str:
        return self._undone[-1].label if self._undone else ""

    def edit(self, label: str, edit: Edit) -> None:
        self._apply(label, edit, self._done)
        self._undone.clear()

    def undo(self) -> None:
        self._reverse(self._done, self._undone)

    def redo(self) -> None:
        self._reverse(self._undone, self._done)

    def _reverse(self, source: list[_Entry], target: list[_Entry]) -> None:
        if source:
            entry = source.pop()
            self._apply(entry.label, lambda now: _undone_contents(entry, now), target)

    def _apply(self, label: str, edit: Edit, stack: list[_Entry]) -> None:
        def recording_edit(before: Contents) -> Contents:
            after = edit(before)
            stack.append(_Entry(label, before, after))
            return after

        self._document.update(recording_edit)


def _undone_contents(entry: _Entry, now: Contents) -> Contents:
    before, after = entry.before, entry.after
    added = {*after.runs, *after.pgns} - {*before.runs, *before.pgns}
    runs = {
        id_: run for id_, run in before.runs.items() if id_ in now.runs or id_ not in after.runs
    }
    runs |= {id_: run for id_, run in now.runs.items() if id_ not in added}
    pgns = {id_: pgn for id_, pgn in before.pgns.items() if id_ not in after.pgns}
    pgns |= {id_: pgn for id_, pgn in now.pgns.items() if id_ not in added}
    return replace(now, runs=runs, pgns=pgns, notes=before.notes)
