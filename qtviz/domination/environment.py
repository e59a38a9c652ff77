"""The arena as a Gymnasium environment. Importing this registers `qtviz/Domination-v0`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from qtviz.domination.arena import arena_of
from qtviz.domination.external import bots_after
from qtviz.domination.features import features_of
from qtviz.domination.game import begin
from qtviz.domination.prize import earnings, prize_at, reward_for
from qtviz.domination.schema import TICKS_PER_POINT
from qtviz.domination.settings import DominationSettings
from qtviz.domination.simulation import DominationSimulation
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import team_name
from qtviz.runs.errors import SettingError
from qtviz.runs.record import InputKind

_MOST_GAMES = 10_000_000


class DominationEnv(gymnasium.Env[np.int64, np.int64]):
    """An episode is a game; states, actions and rewards are Retaliate's, as `labels` spells them.

    Keyword arguments are `DominationSettings`. Opponents take their turns, and those that learn
    keep their tables, from one episode to the next, even if one is cut short. A new `np_random`,
    as after a reset with a seed, starts a new run against an opponent that is drawn from the list.
    Until then, the `seed` setting gives the games that it gives elsewhere in qtviz.
    Nothing is recorded, so memory stays level.
    """

    def __init__(self, render_mode: None = None, **settings: Any) -> None:
        fixed = {"agent": "outside", "games": _MOST_GAMES}
        self.settings = DominationSettings.of(**{**settings, **fixed})
        if "outside" in self.settings.opponents:
            raise SettingError("opponents cannot include outside in an environment.")
        self.labels = spaces_of(self.settings)
        self.observation_space = Discrete(len(self.labels.states))
        self.action_space = Discrete(len(self.labels.columns))
        self._playing = False
        self._start_run(self.settings)
        self._run_generator: np.random.Generator | None = None
        """The `np_random` that the present run belongs to."""
        if "seed" in settings:
            super().reset(seed=self.settings.seed)
            self._run_generator = self.np_random

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.int64, dict[str, Any]]:
        super().reset(seed=seed)
        if self.np_random is not self._run_generator:
            self._run_generator, listed = self.np_random, self.settings.opponents
            run_seed, first = self.np_random.integers([2**63, len(listed)]).tolist()
            opponents = listed[first:] + listed[:first]
            self._start_run(self.settings.changed(seed=run_seed, opponents=opponents))
        elif self._unfinished_action is not None:
            self._end_game(self._unfinished_action)
        self._playing = True
        return np.int64(0), {"score": (0, 0), **self._moment(new_game=True)}

    def step(self, action: np.int64) -> tuple[np.int64, float, bool, bool, dict[str, Any]]:
        """The score limit terminates an episode, and the time limit truncates it."""
        if not self._playing:
            raise gymnasium.error.ResetNeeded("No game is under way; call reset().")
        if not self.action_space.contains(action):
            last = len(self.labels.columns) - 1
            raise SettingError(f"There is no action {action!r}; they go from 0 to {last}.")
        row = self._play(int(self.labels.action_of[action]))
        state, difference = int(row["states"][-1]), self.settings.reward == "difference"
        earned = earnings(self.settings)[prize_at(self.settings, int(row["step"]))]
        reward = reward_for(earned, row["state"], state, difference)
        score = tuple((row["held"] // TICKS_PER_POINT).tolist())
        self._playing, won = not row["last"], max(score) >= self.settings.score_limit
        info = {"score": score, "opponent": team_name(int(row["opponent"])), **self._moment()}
        return np.int64(state), reward, won, not (won or self._playing), info

    def _moment(self, new_game: bool = False) -> dict[str, Any]:
        bots, features = self._simulation.moment(new_game)
        positions, health = bots_after(bots.reshape(2, -1), self._arena)
        return {"positions": positions, "health": health, "features": features}

    def _start_run(self, settings: DominationSettings) -> None:
        run = begin(settings)
        self._run_settings, self._simulation = settings, DominationSimulation(run)
        self._arena = arena_of(run)
        self.feature_names = tuple(one.name for one in features_of(settings, self._arena))
        """What each of `info["features"]` is."""
        self._unfinished_action: int | None = None
        """The latest action of a game that has not ended."""

    def _play(self, action: int) -> Any:
        self._simulation.give(InputKind.PLAY, action)
        (row,) = self._simulation.advance(1)["steps"]
        self._unfinished_action = None if row["last"] else action
        return row

    def _end_game(self, action: int) -> None:
        """Play one more decision with no time left, so that the arena ends the game too."""
        self._simulation.configure(self._run_settings.model_copy(update={"time_limit": 0}))
        self._play(action)
        self._simulation.configure(self._run_settings)


gymnasium.register("qtviz/Domination-v0", f"{__name__}:DominationEnv")
