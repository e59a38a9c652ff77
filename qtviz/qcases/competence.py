"""What cases are worth: each one's table is frozen and plays greedily in each situation."""

import hashlib
import os
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from qtviz.qcases.alignment import aligned_tables
from qtviz.qcases.base import CaseBase
from qtviz.qcases.hooks import game_hooks
from qtviz.qcases.tables import QTables
from qtviz.qcases.testbed import Environment, Player, Policies, Testbed
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress, silent, stage
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run

MAX_GAMES = 10_000
MAX_SEED = 2**62
_BLOCK_CELLS = 1 << 22
"""So many Q-values are held densely at a time."""
_JOB_GAMES = 200
"""About as many games are played between two reports of progress."""

_Known = dict[bytes, tuple[float, float]]
"""The mean score and its standard error, by the digest of a policy."""


class NoEnvironment(SettingError):
    """Tables that came without a game, and for which the user has named none."""


class Scores(NamedTuple):
    """Each of shape (cases, situations)."""

    mean: Floats
    error: Floats
    """The standard error of the mean."""


class Evaluator:
    """Scores tables in the situations of a run, or in those of a named environment.

    Scores are cached by run and by greedy policy, so a new evaluator for a later snapshot of the
    run plays only the policies that are new. Any thread may use one.
    """

    def __init__(self, run: Run[Any], environment: Environment | None = None) -> None:
        """Raises `SettingError` if the run's cases cannot be played.

        With an `environment`, this makes it, which can take as long as its code does.
        """
        self.run, self.environment = run, environment
        played = run if environment is None else _run_in(environment, run)
        if (testbed := game_hooks(played.game).testbed) is None:
            raise NoEnvironment("These Q-tables came without the environment that they play in.")
        self.testbed: Testbed = testbed(played)
        if not self.testbed.situations:
            raise SettingError(self.testbed.left_out)

    @property
    def names(self) -> list[str]:
        return [situation.name for situation in self.testbed.situations]

    def stored_in(self, base: CaseBase) -> Ints:
        """The situation in which each of these cases was stored, or `UNKNOWN`."""
        return self.testbed.stored_in(base)

    def scores(
        self,
        base: CaseBase,
        seed: int = 0,
        games: int | None = None,
        situations: Sequence[int] | None = None,
        progress: Progress = silent,
    ) -> Scores:
        """Every case in these situations, by default all. All play on the same seed."""
        testbed, games = self.testbed, self.testbed.games if games is None else games
        if not isinstance(games, Integral) or not 2 <= games <= MAX_GAMES:
            raise SettingError(f"games cannot be {games}: it must be from 2 to {MAX_GAMES:,}.")
        if not isinstance(seed, Integral) or not 0 <= seed <= MAX_SEED:
            raise SettingError(f"seed cannot be {seed}: it must be from 0 to {MAX_SEED}.")
        places = range(len(testbed.situations)) if situations is None else situations
        chosen, cache = [testbed.situations[place] for place in places], _cache(self.run.id)
        found, players = np.empty((len(base), len(chosen), 2)), dict[int, Player]()
        for rows, policies in self._policies(base):
            block = stage(progress, rows.start / len(base), rows.stop / len(base))
            digests = [_digest(policy) for policy in policies]
            distinct = dict(zip(digests, policies, strict=True))
            for column, situation in enumerate(chosen):
                part = stage(block, column / len(chosen), (column + 1) / len(chosen))
                known = cache.setdefault((situation.setup, seed, games), {})
                if new := {key: each for key, each in distinct.items() if key not in known}:
                    if column not in players:
                        players[column] = testbed.player(situation, stage(part, 0, 0))
                    self._play(players[column], new, seed, games, known, part)
                found[rows, column] = [known[digest] for digest in digests]
        return Scores(found[..., 0], found[..., 1])

    def random_play(
        self, seed: int = 0, games: int | None = None, progress: Progress = silent
    ) -> Scores:
        """The scores of one table that has learned nothing, and so takes any action."""
        empty = self.testbed.empty
        tables = QTables.from_dense(np.zeros((1, *empty.tables.shape)))
        blank = CaseBase.of(tables, states=empty.states, actions=empty.actions)
        return self.scores(blank, seed, games, None, progress)

    def tables_of(self, base: CaseBase) -> QTables:
        """The base's tables, with the game's own states and actions."""
        empty = self.testbed.empty
        same = (base.states, base.actions) == (empty.states, empty.actions)
        return base.tables if same else aligned_tables(base, empty)

    def game_of(
        self, base: CaseBase, case: int, situation: int, seed: int = 0, games: int | None = None
    ) -> Run[Any]:
        """A run with no steps yet that plays the games behind one score. `case` is a position."""
        table, testbed = self.tables_of(base.take([case])).dense()[0], self.testbed
        played = testbed.frozen_run(
            testbed.situations[situation], table, seed, games or testbed.games
        )
        name = f"{base.names[case]}, frozen: {self.names[situation]}"
        return replace(played, name=name, about={**played.about, "frozen": True})

    def _policies(self, base: CaseBase) -> Iterator[tuple[slice, Policies]]:
        """As the learner does, count a missing value as 0, and only equal values as tied."""
        size = max(1, _BLOCK_CELLS // int(np.prod(self.testbed.empty.tables.shape)))
        tables = self.tables_of(base)
        for first in range(0, len(base), size):
            stop = min(first + size, len(base))
            values = np.nan_to_num(tables.take(range(first, stop)).dense(), copy=False)
            if self.testbed.forbidden is not None:
                values[:, self.testbed.forbidden] = -np.inf
            yield slice(first, stop), values == values.max(axis=2, keepdims=True)

    def _play(
        self,
        player: Player,
        policies: dict[bytes, Policies],
        seed: int,
        games: int,
        known: _Known,
        progress: Progress,
    ) -> None:
        """Add these policies' scores to `known` as they come, so that cancelling loses little."""
        digests, compiled = list(policies), self.testbed.compiled
        size = max(1, _JOB_GAMES // games) if compiled else 1
        firsts = range(0, len(digests), size)

        def job(first: int) -> None:
            keys, share = digests[first : first + size], first / len(digests)
            waiting = silent if compiled else stage(progress, share, share)
            scores = player(np.array([policies[key] for key in keys]), seed, games, waiting)
            errors = scores.std(axis=1, ddof=1) / np.sqrt(games)
            pairs = zip(scores.mean(axis=1).tolist(), errors.tolist(), strict=True)
            known.update(zip(keys, pairs, strict=True))

        pool = ThreadPoolExecutor(os.cpu_count(), "qtviz competence")
        try:
            for done, _ in enumerate((pool.map if compiled else map)(job, firsts), 1):
                progress(done / len(firsts))
        finally:
            pool.shutdown(cancel_futures=True)


def _run_in(environment: Environment, run: Run[Any]) -> Run[Any]:
    begin = game_hooks(environment.game).begin_in
    assert begin is not None
    return begin(environment, run)


@lru_cache(maxsize=8)
def _cache(run_id: str) -> dict[Hashable, _Known]:
    """By a situation's setup, the seed and the number of games."""
    return {}


def _digest(policy: Policies) -> bytes:
    return hashlib.blake2b(np.packbits(policy).tobytes(), digest_size=16).digest()
