"""How runs converged, as sheets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.files.exports.sheets import Sheet, distinct
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.convergence import NO_CHECKPOINTS, Convergence
from qtviz.qcases.learning_curves import settling_time
from qtviz.runs.errors import SettingError


def require_convergence(analysis: Analysis) -> Convergence:
    if analysis.convergence is None:
        raise SettingError(NO_CHECKPOINTS)
    return analysis.convergence


def convergence_sheet(analysis: Analysis) -> Sheet:
    """A row per checkpoint, run by run."""
    base, found = analysis.base, require_convergence(analysis)
    cases = np.concatenate([run.cases for run in found.runs])
    changed = found.changed_states[cases].tolist()
    sheet: dict[str, Sequence[Any] | NDArray[Any]] = {
        "case": [base.names[case] for case in cases.tolist()],
        "run": found.codes[cases],
        found.clock.unit: [_int_if_whole(time) for time in found.clock.times[cases].tolist()],
        "changed_states": [None if np.isnan(count) else int(count) for count in changed],
        "largest_change": found.largest_change[cases],
        "distance_from_final": found.distance[cases],
    }
    columns = zip(distinct(found.logged, sheet), found.logged.values(), strict=True)
    return sheet | {name: values[cases] for name, values in columns}


def settling_sheet(analysis: Analysis) -> Sheet:
    """A row per run. Its times are in the clock's unit."""
    base, found = analysis.base, require_convergence(analysis)
    times, runs = found.clock.times, found.runs
    titles = {int(run.cases[0]): group.title for group in analysis.run_groups for run in group.runs}
    return {
        "run": [int(found.codes[run.cases[0]]) for run in runs],
        "group": [titles[int(run.cases[0])] or None for run in runs],
        "last_case": [base.names[int(run.cases[-1])] for run in runs],
        "checkpoints": [len(run.cases) for run in runs],
        "end": [_int_if_whole(times[run.cases[-1]]) for run in runs],
        "last_change": [run.last_change and _int_if_whole(times[run.last_change]) for run in runs],
        "settled": [run.settled for run in runs],
        "settled_at": [_int_if_whole(settling_time(found, run)) for run in runs],
    }


def _int_if_whole(time: float | None) -> float | None:
    """Whole times are written as integers."""
    return None if time is None else int(time) if float(time).is_integer() else float(time)
