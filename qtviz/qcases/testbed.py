"""Where a game lets frozen Q-tables play, so that their cases can be scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run
from qtviz.runs.settings import OptionsText, Settings, setting
from qtviz.runs.table import Rows

Policies = NDArray[np.bool_]
"""Shape (policies, states, actions): the actions among which a policy chooses at random."""

Player = Callable[[Policies, int, int, Progress], Floats]
"""Given policies, a seed and a number of games, each game's score. Shape (policies, games)."""


class Environment(Settings):
    """Where a user says that some Q-tables play."""

    env: Annotated[
        str,
        setting(
            "Environment",
            "A Gymnasium id, a shipped scenario, the path of a scenario file, or domination.",
            min_length=1,
            examples=["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4", "Blackjack-v1", "domination"],
        ),
    ]
    options: Annotated[
        OptionsText,
        setting(
            "Options",
            "For gymnasium.make, as in: is_slippery = false. For domination, any of its settings.",
        ),
    ] = ""

    @property
    def game(self) -> str:
        return "domination" if self.env.lower() == "domination" else "gym"


def named_environment(env: str, options: object) -> Environment | None:
    """What a user gave a command or a function, if anything."""
    if options and not env:
        raise SettingError("options need env, the environment that they are for.")
    return Environment.of(env=env, options=options) if env else None


class Situation(NamedTuple):
    """An opponent or a context that stays the same for as long as a table plays."""

    name: str
    setup: Hashable
    """All that the game needs to set it up. Within a run, equal setups give equal scores."""


class Testbed(ABC):
    """The situations of a run. Making a testbed plays nothing and does not load Numba."""

    measure: str
    """What a game's score is, such as "return"."""
    unit = ""
    game_name = "game"
    games: int
    """How many games a table plays in each situation, unless the user says otherwise."""
    compiled = True
    """If not, an environment's Python code plays, which is slow and needs the user's consent."""
    par: float | None = None
    """The score that is good enough, if the game has one."""
    situations: tuple[Situation, ...]
    left_out = ""
    """A sentence about any of the run's situations that cannot be played again."""
    forbidden: NDArray[np.bool_] | None = None
    """Shape (states, actions): what the run's agent may not choose."""
    empty: CaseBase
    """The game's states and actions."""

    def __init__(self, run: Run[Any]) -> None:
        self.run = run

    @property
    def labels(self) -> Sequence[str]:
        """How the origins of cases name the first situations."""
        return [situation.name for situation in self.situations]

    def stored_in(self, base: CaseBase) -> Ints:
        places = {label: place for place, label in enumerate(self.labels)}
        found = np.array([*(places.get(label, UNKNOWN) for label in base.opponents), UNKNOWN])
        return np.asarray(found[base.origins["opponent"]], np.int64)

    def rows_at(self, steps: Ints) -> Rows:
        """The run's rows for these steps, which may be in any order."""
        distinct, places = np.unique(steps, return_inverse=True)
        return self.run.record["steps"].take(distinct)[places]

    @abstractmethod
    def round_games(self) -> int:
        """How many of the run's games give each situation a turn."""

    @abstractmethod
    def situation_at(self, steps: Ints) -> Ints:
        """For steps of the run, their places in `situations`; `UNKNOWN` for one left out."""

    @abstractmethod
    def player(self, situation: Situation, progress: Progress) -> Player:
        """If the testbed is `compiled`, several threads may call the player at once."""

    @abstractmethod
    def frozen_run(self, situation: Situation, table: Floats, seed: int, games: int) -> Run[Any]:
        """A run with no steps yet, which records the games that `player` plays for this table."""

    @abstractmethod
    def scores_of(self, run: Run[Any]) -> Floats:
        """The score of each finished game of a run of this game."""

    @abstractmethod
    def restarted(self, cases: CaseBase, **settings: Any) -> Run[Any]:
        """A run with no steps yet, which starts from these cases and is otherwise like this one.

        It has the run's plug-ins too, so this raises `SettingError` if their code is lacking.
        """
