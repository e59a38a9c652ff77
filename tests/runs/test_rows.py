from typing import Annotated, Literal

import numpy as np

from qtviz.runs.kernels.jit import kernel_with
from qtviz.runs.rows import Array, StepRow, choice_code, dtype_of, settings_rows
from qtviz.runs.settings import RunSettings


class Row(StepRow):
    reward: float
    pair: Annotated[Array, "u1", (2,)]


class Extended(RunSettings):
    rate: float = 0.5
    rule: Literal["halve", "double"] = "halve"
    path: str = ""

    @property
    def turns(self) -> int:
        return 3 * self.games


def test_a_class_gives_a_packed_row():
    assert dtype_of(Row) == np.dtype([("step", "<i4"), ("reward", "<f8"), ("pair", "u1", (2,))])
    assert dtype_of(Row, reward="i1").itemsize == 7


def test_a_kernel_reads_a_new_setting_with_no_other_code():
    double = choice_code(Extended, "rule", "double")

    def scaled(settings):
        return settings.turns * settings.rate * (2 if settings.rule == double else 0.5)

    rows = settings_rows(Extended, Extended(games=4), Extended(rule="double", rate=2, games=1))
    assert [kernel_with()(scaled).uncached(row) for row in rows] == [3, 12]
