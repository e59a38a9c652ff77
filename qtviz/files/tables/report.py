"""The account of how a file was read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from qtviz.files.tables.options import ReadOptions
from qtviz.runs.progress import Progress, silent

AUTOMATIC = ReadOptions()


@dataclass
class ReadReport:
    path: Path
    options: ReadOptions = AUTOMATIC
    """As given, with the automatic choices that this file needed filled in."""
    notes: list[str] = field(default_factory=list)
    """Short sentences for the user."""
    warnings: list[str] = field(default_factory=list)
    """Those of the notes that tell of something skipped, changed or guessed."""
    skipped: bool = False
    """Whether the file, found in a folder, gave no case. The notes say why."""
    dropped_columns: list[str] = field(default_factory=list)
    doubtful_columns: list[str] = field(default_factory=list)
    """Those that are read as actions only because their values show nothing else."""
    progress: Progress = field(default=silent, repr=False, compare=False)

    def note(self, text: str) -> None:
        if text not in self.notes[-20:]:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        self.note(text)
        if text not in self.warnings[-20:]:
            self.warnings.append(text)

    def set_options(self, **choices: Any) -> None:
        self.options = self.options.model_copy(update=choices)

    def trial(self) -> Self:
        """A report for an attempt that may be discarded, or kept with `merge`."""
        return replace(self, notes=[], warnings=[], dropped_columns=[], doubtful_columns=[])

    def merge(self, trial: Self) -> None:
        self.options = trial.options
        for text in trial.notes:
            (self.warn if text in trial.warnings else self.note)(text)
        self.dropped_columns += trial.dropped_columns
        self.doubtful_columns += trial.doubtful_columns


def files_by_notes(
    reports: Iterable[ReadReport], *, warnings_only: bool = False
) -> dict[str, list[str]]:
    """The names of the files that were read alike, by the notes that they share."""
    groups: dict[str, list[str]] = {}
    for report in reports:
        if notes := " ".join(report.warnings if warnings_only else report.notes):
            groups.setdefault(notes, []).append(report.path.name)
    return groups


def summaries(reports: Iterable[ReadReport], *, warnings_only: bool = False) -> list[str]:
    """A line for each group of files that were read alike."""
    return [
        f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}: {notes}"
        for notes, names in files_by_notes(reports, warnings_only=warnings_only).items()
    ]
