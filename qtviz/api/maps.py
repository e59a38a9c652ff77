"""A policy map as a data frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from qtviz.api.findings import require_case_base
from qtviz.qcases.base import CaseBase
from qtviz.qcases.policy_maps import as_text, sliced_map
from qtviz.runs.errors import SettingError

if TYPE_CHECKING:
    from pandas import DataFrame


def policy_map(
    cases: CaseBase,
    at: Mapping[str, object] | None = None,
    *,
    of: int | str | Sequence[int | str] = -1,
    values: bool = False,
) -> DataFrame:
    """Each state's best actions, or with `values` its highest Q-value, laid out as on the grid.

    `at` fixes the axes that are not drawn: `{"passenger": "red", "destination": "green"}`.
    `of` is a case's name or position, by default the last, or a list of them for their mean table.
    """
    from pandas import DataFrame, Index

    base = require_case_base(cases)
    wanted = np.atleast_1d(np.array(of, object)).tolist()
    grid, part, found = sliced_map(base, [_position(base, case) for case in wanted], at or {})
    rows, columns = (
        Index(grid.axes[axis].levels, name=grid.axes[axis].name)
        for axis in (part.down, part.across)
    )
    frame = DataFrame(found.values if values else as_text(found.best, base.actions), rows, columns)
    frame.attrs["at"] = grid.values_at(part)
    return frame


def _position(base: CaseBase, case: int | str) -> int:
    if isinstance(case, str) and case in base.names:
        return base.names.index(case)
    if case in range(-len(base), len(base)):
        return int(case) % len(base)
    raise SettingError(f"There is no case {case!r:.60} among these {len(base):,}.")
