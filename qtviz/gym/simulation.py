"""A Gymnasium run in progress."""

import ctypes
from collections.abc import Callable
from functools import partial

import numpy as np

from qtviz.agents.agent import Agent
from qtviz.agents.kernels.state import BATCH
from qtviz.agents.schema import table_shape
from qtviz.gym import environments
from qtviz.gym.environments import Env, step_limit
from qtviz.gym.grids import apply_move, first_plans, plans_at, require_movable
from qtviz.gym.kernels.frozen import play_frozen, play_frozen_in_python
from qtviz.gym.kernels.play import episode_seed, play, play_in_python
from qtviz.gym.known import plan_of
from qtviz.gym.observations import discrete_parts, state_count
from qtviz.gym.restore import episode_steps, restore_window, restore_world
from qtviz.gym.scenario import title_of
from qtviz.gym.schema import GymRun, scenario_of
from qtviz.gym.settings import GymSettings
from qtviz.gym.start import make_all
from qtviz.gym.stepper import Stepper
from qtviz.gym.transitions import exact_transitions, replanned
from qtviz.gym.watchdog import EnvironmentFailure, Watchdog
from qtviz.qcases.testbed import Policies
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import Batch, InputKind
from qtviz.runs.rows import Floats, Ints

_RESET = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)
_STEP = ctypes.CFUNCTYPE(None, ctypes.c_int64)


class GymSimulation:
    """Continues a checked run from the end of its record; see `Simulation`.

    The environments are made by the first `advance`, which can be cancelled. If one fails,
    `advance` returns the steps that were completed, and the next call raises.
    """

    waiting = None

    def __init__(self, run: GymRun, agent: type[Agent] = Agent) -> None:
        self._run, self._scenario, self._agent = run, scenario_of(run), agent(run)
        self._world = restore_world(run, self._scenario)
        self._recent = restore_window(run, self._scenario)
        self._status, self._timeout = self._world.status[0], run.settings_at(run.steps).timeout
        self._plans = plans_at(run, run.steps)
        changes = enumerate(zip(self._plans, first_plans(run), strict=True))
        self._replanned = {context for context, (now, first) in changes if now != first}
        self._unwanted: set[int] = set()
        self._envs: list[Env] = []
        self._title = title_of(self._scenario.env)
        self._watchdog = Watchdog(
            self._title, partial(environments.close, self._scenario, self._envs)
        )
        self._stepper: Stepper | None = None
        self._failure: EnvironmentFailure | None = None

    def advance(self, steps: int, progress: Progress = silent) -> Batch:
        if self._failure:
            raise self._failure
        self.connect(progress)
        world, status = self._world, self._status
        status["new_steps"] = status["new_episodes"] = status["new_events"] = 0
        self._agent.begin_batch()
        unwanted = np.array(sorted(self._unwanted), np.int64)
        self._unwanted.clear()
        self._run_loop(partial(self._play, unwanted, int(min(steps, BATCH))), progress)
        if self._failure and not status["new_steps"]:
            raise self._failure
        return {
            "steps": world.steps[: status["new_steps"]],
            "games": world.episodes[: status["new_episodes"]],
            "events": world.events[: status["new_events"]],
            **self._agent.end_batch(progress),
        }

    def connect(self, progress: Progress) -> None:
        """Make the environments if that is still to do, and move the tiles that were given."""
        if self._stepper is None:
            self._envs.clear()
            self._stepper = self._watchdog.run(self._connect, self._timeout, progress)
            self._callbacks = _RESET(self._stepper.reset), _STEP(self._stepper.step)
        while self._replanned:
            context = self._replanned.pop()
            results = self._world.results[context]
            results[:] = replanned(self._envs[context], results, self._plans[context])

    def play_frozen(self, policies: Policies, seed: int, games: int, progress: Progress) -> Floats:
        """A `Player`, for a connected simulation that has one context and no steps."""
        world, returns = self._world, np.zeros((len(policies), games))
        world = world._replace(
            status=world.status.copy(), streams=world.streams.copy(), steps=world.steps[:1].copy()
        )
        world.status[0]["seed"] = seed
        loop = play_frozen if self._status["exact"] else play_frozen_in_python
        self._run_loop(partial(loop, world, policies, returns, *self._callbacks), progress)
        if self._failure:
            raise self._failure
        return returns

    def configure(self, settings: GymSettings) -> None:
        self._status["episodes"], self._timeout = settings.games, settings.timeout
        self._agent.configure(settings)

    def give(self, kind: InputKind, value: int) -> None:
        if kind == InputKind.REMOVE_CASE:
            if not self._agent.holds(value):
                raise SettingError(f"Case {value} is not in the case base at this moment.")
            self._unwanted.add(int(value))
        elif kind == InputKind.MOVE_TILE:
            require_movable(self._run)
            self._replanned.add(apply_move(self._plans, int(value)))
            self._status["tile_moved"] = True
        elif kind != InputKind.PLAY:
            raise SettingError("A Gymnasium run has no opponent to play for.")
        elif value in range(actions := table_shape(self._run)[1]):
            self._status["forced"] = value
        else:
            raise SettingError(f"There is no action {value}; they go from 0 to {actions - 1}.")

    def _run_loop(self, loop: Callable[[], None], progress: Progress) -> None:
        """A loop that calls Python runs under the watchdog, and may leave a failure."""
        if self._status["exact"]:
            return loop()
        try:
            self._watchdog.run(loop, self._timeout, progress)
            self._failure = self._stepper.failure if self._stepper else None
        except EnvironmentFailure as failure:
            self._failure = failure

    def _play(self, unwanted: Ints, steps: int) -> None:
        loop = play if self._status["exact"] else play_in_python
        loop(self._world, self._agent.learner, self._recent, unwanted, steps, *self._callbacks)

    def _connect(self) -> Stepper:
        """Make the environments, and bring them to where the record ends."""
        run, envs, pulse = self._run, self._envs, self._watchdog.pulse
        make_all(self._scenario, envs, pulse)
        stepper = Stepper(self._title, envs, run.about["edges"], pulse)
        states = state_count(envs[0].observation_space, run.about["edges"])
        shape = states, len(discrete_parts(envs[0].action_space)[0])
        plans = [plan for env in envs if (plan := plan_of(env))]
        tables = [t for env in envs if run.about["exact"] and (t := exact_transitions(env))]
        fits = len(tables) == len(envs) or not run.about["exact"]
        if not fits or shape != table_shape(run) or plans != first_plans(run):
            raise EnvironmentFailure(
                f"{self._title} does not repeat itself: made again, it has other states, actions "
                "or tiles than those that the run recorded."
            )
        world = self._world._replace(reply=stepper.reply)
        world.step_limits[:] = [step_limit(env) for env in envs]
        if tables:
            results = np.zeros((len(envs), *tables[0].results.shape), world.results.dtype)
            results[:] = [table.results for table in tables]
            world = world._replace(results=results, starts=np.stack([t.starts for t in tables]))
        elif run.steps:
            # The episode before is replayed too, as a few steps would be little evidence.
            last = len(run.record["games"])
            for episode in range(max(last - 1, 0), last + 1):
                if len(steps := episode_steps(run, episode)):
                    stepper.replay(steps, episode_seed(world.streams, run.settings.seed, episode))
        self._world = world
        return stepper
