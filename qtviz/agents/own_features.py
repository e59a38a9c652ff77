"""Users' own features: sampled after every step, and averaged over a window."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qtviz.agents.plugins import plugin_names
from qtviz.qcases.log import scales_at
from qtviz.qcases.tables import LARGEST_VALUE
from qtviz.runs.plugins import Plugin
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run
from qtviz.runs.table import Rows


class OwnFeatures:
    """Continues a run's tables `samples` and `scales`."""

    def __init__(self, run: Run[Any], plugins: Sequence[Plugin]) -> None:
        self._plugins, self._samples = plugins, run.record["samples"]
        self._scales_dtype = run.record["scales"].dtype
        self.scales = scales_at(run, run.steps)
        """Of all the run's features. A new array takes its place when one grows."""
        fixed, values = plugin_names(run).get("scales", ()), self._samples.column("values")
        self._growing = np.array([one.name not in fixed for one in plugins])
        self._low, self._high = values.min(0, initial=np.inf), values.max(0, initial=-np.inf)
        self._new_samples: list[tuple[int, list[float]]] = []
        self._new_scales: list[tuple[int, Floats]] = []

    def sample(self, step: int, situation: object) -> None:
        values = [
            one.number(-LARGEST_VALUE, LARGEST_VALUE, "a finite number", situation)
            for one in self._plugins
        ]
        self._new_samples.append((step, values))
        self._low, self._high = np.minimum(self._low, values), np.maximum(self._high, values)
        ranges, own = (self._high - self._low) * self._growing, self.scales[-len(values) :]
        if (ranges > own).any():
            self.scales = np.append(self.scales[: -len(values)], np.maximum(own, ranges))
            self._new_scales.append((step, self.scales))

    def mean_since(self, first_step: int) -> Floats:
        new = [values for _, values in self._new_samples[max(first_step - len(self._samples), 0) :]]
        if first_step < len(self._samples):
            new = self._samples.read(first_step)["values"].tolist() + new
        return np.asarray(np.mean(new, axis=0))

    def new_rows(self) -> dict[str, Rows]:
        """The rows since the last call."""
        samples = np.array(self._new_samples, self._samples.dtype)
        scales = np.array(self._new_scales, self._scales_dtype)
        self._samples, self._new_samples, self._new_scales = self._samples.extended(samples), [], []
        return {"samples": samples, "scales": scales}
