"""A Gymnasium wrapper that records the episodes of someone's own agent."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NoReturn, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from qtviz.api.recorder import Recorder
from qtviz.gym.known import layers
from qtviz.gym.recorded_spaces import Bins
from qtviz.qcases.naming import Axes
from qtviz.runs.errors import SettingError

_MUTABLE = (np.ndarray, list)


class RecordEpisodes(gymnasium.Wrapper[Any, Any, Any, Any]):
    """`env = qtviz.RecordEpisodes(env, "agent.qtviz", q=q)` records every step, and alters none.

    The arguments are those of `Recorder`. Its own, `env.recorder`, also takes tables.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        path: Path | str,
        *,
        q: Any = None,
        bins: Bins = None,
        ranges: Sequence[Sequence[float]] = (),
        actions: Sequence[str] | None = None,
        axes: Axes = (),
        force: bool = False,
    ) -> None:
        if not isinstance(env, gymnasium.Env):
            raise SettingError(
                f"env cannot be {env!r:.60}: give one gymnasium.Env, as gymnasium.make returns it. "
                "Of a vector environment, wrap each part, with a file of its own."
            )
        self.recorder = Recorder(
            path, env=env, q=q, bins=bins, ranges=ranges, actions=actions, axes=axes, force=force
        )
        super().__init__(env)
        self._resets_itself = any(isinstance(e, gymnasium.wrappers.Autoreset) for e in layers(env))
        self._observation: Any = None
        self._ended = False

    @property
    def spec(self) -> EnvSpec | None:  # type: ignore[override]
        """Without this wrapper, so that an environment made from it leaves the file alone."""
        return self.env.spec

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        if not self.recorder.closed:
            self.recorder.end_episode()
        self._observation, self._ended = _kept(result[0]), False
        return result

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        if (before := self._observation) is None:
            raise gymnasium.error.ResetNeeded("Call reset() after wrapping and before step().")
        result = observation, reward, terminated, truncated, _ = self.env.step(action)
        was_reset = self._ended and self._resets_itself
        self._observation, self._ended = _kept(observation), terminated or truncated
        if self.recorder.closed:
            warnings.warn(f"Steps are not recorded: {self.recorder.path} is closed.", stacklevel=2)
        elif not was_reset:
            self.recorder.add_transition(before, action, reward, observation, terminated, truncated)
        return result

    def close(self) -> None:
        try:
            self.recorder.close()
        finally:
            super().close()

    def __deepcopy__(self, memo: dict[int, Any]) -> gymnasium.Env[Any, Any]:
        """A planner tries actions in a copy, and those are no part of the agent's episodes."""
        return deepcopy(self.env, memo)

    def __reduce__(self) -> NoReturn:
        raise SettingError(
            f"The environment that records to {self.recorder.path} cannot be pickled. Pickle "
            "env.env, and wrap it in each process, with a file of its own."
        )


def _kept(observation: Any) -> Any:
    """Some environments return the same array or list each time, and change it in place."""
    return observation.copy() if isinstance(observation, _MUTABLE) else observation
