"""Steps Python environments for the compiled loop, and checks all that they return."""

from collections.abc import Callable
from typing import Any

import numpy as np

from qtviz.agents.schema import NONE
from qtviz.gym.environments import Env
from qtviz.gym.observations import Edges, discrete_parts, encoder
from qtviz.gym.schema import ENDING, LARGEST_REWARD, REWARD, STATE, Ending
from qtviz.gym.watchdog import EnvironmentFailure, Pulse
from qtviz.runs.errors import describe
from qtviz.runs.table import Rows

_ENDINGS = {
    (False, False): Ending.NONE.value,
    (False, True): Ending.TRUNCATED.value,
    (True, False): Ending.TERMINATED.value,
    (True, True): Ending.TERMINATED.value,
}


class _Junk(Exception):
    """Says what was returned, and what is wrong with it."""


class Stepper:
    """`reset` and `step` never raise, because a kernel calls them. They leave a `failure`."""

    def __init__(self, title: str, envs: list[Env], edges: Edges, pulse: Pulse) -> None:
        self.reply = np.zeros(3)
        self.failure: EnvironmentFailure | None = None
        self.returned: Any = None
        """What the environment's last `step` returned."""
        self.only_context: int | None = None
        """If set, every episode is in this context, whichever the loop asks for."""
        self._title, self._envs, self._pulse = title, envs, pulse
        self._reply: Any = self.reply.data
        self._encode = encoder(envs[0].observation_space, edges)
        self._first_action = discrete_parts(envs[0].action_space)[0].start
        self._step: Callable[[int], Any] = envs[0].step

    def reset(self, context: int, seed: int) -> None:
        context = context if self.only_context is None else self.only_context
        try:
            self._step = self._envs[context].step
            returned = self._pulse.call(self._envs[context].reset, seed=seed)
            if not (isinstance(returned, tuple) and len(returned) == 2) or not isinstance(
                returned[1], dict
            ):
                raise _Junk(f"{returned!r:.80}, not (observation, info)")
            state = self._state(returned[0])
            if not self._pulse.stopped:
                self._reply[STATE] = state
        except BaseException as error:
            self._fail("reset", error)

    def step(self, action: int) -> None:
        pulse, reply = self._pulse, self._reply
        try:
            pulse.beats += 1
            try:
                self.returned = returned = self._step(action + self._first_action)
            finally:
                pulse.beats += 1
            try:
                observation, reward, terminated, truncated, _ = returned
                reply[REWARD], reply[ENDING] = reward, _ENDINGS[terminated, truncated]
            except (TypeError, ValueError, KeyError, OverflowError):
                raise _Junk(
                    f"{returned!r:.80}, not (observation, a number, True or False, True or "
                    "False, info)"
                ) from None
            if not abs(reply[REWARD]) <= LARGEST_REWARD:
                raise _Junk(f"the reward {reward!r:.80}")
            state = self._state(observation)
            if not pulse.stopped:
                reply[STATE] = state
        except BaseException as error:
            self._fail("step", error)

    def replay(self, steps: Rows, seed: int) -> None:
        """Play an episode's recorded actions again, and raise unless the same things happen."""
        self._answer(self.reset, int(steps["context"][0]), seed)
        if self.reply[STATE] != steps["state"][0]:
            raise self._differs(steps["step"][0], "first state")
        for row in steps:
            self._answer(self.step, int(row["action"]))
            state, reward, ending = self.reply.tolist()
            cut_short = ending == Ending.NONE and row["ending"] == Ending.TRUNCATED
            for what, same in (
                ("state", state == row["next_state"]),
                ("reward", reward == row["reward"]),
                ("ending", ending == row["ending"] or cut_short),
            ):
                if not same:
                    raise self._differs(row["step"], what)

    def _answer(self, method: Callable[..., None], *arguments: int) -> None:
        self.reply[STATE] = NONE
        method(*arguments)
        if self.reply[STATE] == NONE:
            raise self.failure or EnvironmentFailure(f"{self._title} was stopped.")

    def _state(self, observation: object) -> int:
        try:
            return self._encode(observation)
        except (TypeError, ValueError):
            space = self._envs[0].observation_space
            raise _Junk(
                f"the observation {observation!r:.80}, which is not in {space!s:.80}"
            ) from None

    def _fail(self, method: str, error: BaseException) -> None:
        what = f"returned {error}" if isinstance(error, _Junk) else f"raised {describe(error)}"
        self.failure = EnvironmentFailure(f"The {method}() of {self._title} {what}.")
        self.failure.__cause__ = None if isinstance(error, _Junk) else error

    def _differs(self, step: int, what: str) -> EnvironmentFailure:
        return EnvironmentFailure(
            f"{self._title} does not repeat itself, so the run cannot be continued: with the same "
            f"seed and actions, step {step + 1:,} had another {what}. An environment must draw "
            "from self.np_random, and keep nothing from one episode to the next."
        )
