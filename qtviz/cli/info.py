"""`qtviz info`"""

from pathlib import Path
from typing import Any

import numpy as np

from qtviz.cli.options import AsJson, flags_from
from qtviz.cli.printing import print_json, print_report, print_table, progress_bar, say
from qtviz.files.store.reader import Reader
from qtviz.files.tables.options import ReadOptions
from qtviz.qcases.base import CaseBase
from qtviz.runs.formatting import counted, number
from qtviz.runs.registry import file_formats, game_named
from qtviz.runs.run import Run
from qtviz.runs.runner import is_finished
from qtviz.session.cases import final_base
from qtviz.session.opening import describe_tables, game_of_file, read_case_base, sort_paths


@flags_from("read_options", ReadOptions, "Reading")
def info(path: Path, /, *, read_options: ReadOptions, as_json: AsJson = False) -> None:
    """Say what a file holds and how it was read.

    Args:
        path: A .qtviz file, a PGN file, or a file or folder of Q-tables.
    """
    kind = sort_paths([path])
    if kind.documents:
        _document(path, as_json)
    elif kind.game_files:
        _games(path, as_json)
    else:
        _tables(path, read_options, as_json)


def _totals(base: CaseBase) -> dict[str, Any]:
    values, (states, actions) = base.tables.values, base.tables.shape
    return {
        "cases": len(base),
        "states": states,
        "actions": actions,
        "sum": float(np.nansum(values)),
        "missing": int(np.isnan(values).sum()),
    }


def _tables(path: Path, options: ReadOptions, as_json: bool) -> None:
    with progress_bar("Reading") as progress:
        imported = read_case_base([path], options, progress=progress)
    base, totals = imported.base, _totals(imported.base)
    if as_json:
        reports = [
            {"file": str(each.path), "skipped": each.skipped, "notes": each.notes}
            for each in imported.reports
        ]
        labels = {"names": base.names, "state_labels": base.states, "action_labels": base.actions}
        print_json({**totals, "grid": base.grid, **labels, "readings": reports})
        return
    say(f"{describe_tables(base)}; sum {number(totals['sum'], 10)}; {totals['missing']:,} missing.")
    for title, names in (("States", base.states), ("Actions", base.actions)):
        say(f"{title}: {', '.join(map(repr, names[:6]))}{', …' * (len(names) > 6)}")
    for each in imported.reports:
        say(f"{each.path.name}: {' '.join(each.notes)}")


def _games(path: Path, as_json: bool) -> None:
    with progress_bar("Reading") as progress:
        report, problems = file_formats()[game_of_file(path)].describe(path, progress)
    print_report(report, as_json)
    if not as_json:
        for problem in problems:
            say(problem)


def _document(path: Path, as_json: bool) -> None:
    contents = Reader(path).read()
    runs = [_run(run) for run in contents.runs.values()]
    pgns, marks = [pgn.name for pgn in contents.pgns.values()], len(contents.notes.bookmarks)
    with_qtables = [run for run in contents.runs.values() if game_named(run.game).has_qtables]
    bases = [final_base(contents, run) for run in with_qtables[-1:]]
    if as_json:
        totals = _totals(bases[0]) if bases else {}
        print_json({**totals, "runs": runs, "pgns": pgns, "bookmarks": marks})
        return
    columns = ("name", "game", "games", "steps", "finished")
    print_table(
        [name.capitalize() for name in columns], ([run[c] for c in columns] for run in runs)
    )
    for base in bases:
        say(f"The newest case base has {describe_tables(base)}.")
    say(f"{counted(marks, 'bookmark')}; PGN files: {', '.join(pgns) or 'none'}.")


def _run(run: Run[Any]) -> dict[str, Any]:
    return {
        "name": run.name,
        "game": run.game,
        "games": len(run.record["games"]),
        "steps": run.steps,
        "finished": is_finished(run),
        "settings": run.settings.model_dump(mode="json"),
        "changes": run.changes,
    }
