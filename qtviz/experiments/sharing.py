"""Work that several runs of a study need, done once in each process."""

import threading
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any, Generic, TypeVar

from qtviz.domination.settings import MAPS
from qtviz.experiments.plan import map_digest
from qtviz.runs.progress import Progress

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Shared(Generic[K, V]):
    """Keeps a function's last `most` results by its key. Other threads wait for the first.

    `map_of` gives a key's map: once its file is edited, the results are worked out anew.
    """

    def __init__(
        self, work: Callable[[K, Progress], V], most: int, map_of: Callable[[K], str]
    ) -> None:
        def slot(key: Hashable, digest: str) -> tuple[threading.Lock, list[V]]:
            return threading.Lock(), []

        self._work, self._map_of, self._slots = work, map_of, lru_cache(most)(slot)

    def __call__(self, key: K, progress: Progress) -> V:
        lock, result = self._slot(key)
        with lock:
            if not result:
                result.append(self._work(key, progress))
        return result[0]

    def remember(self, results: Mapping[K, V]) -> None:
        """Take in what another process has worked out."""
        for key, value in results.items():
            self._slot(key)[1][:] = [value]

    def _slot(self, key: K) -> tuple[threading.Lock, list[V]]:
        name = self._map_of(key)
        return self._slots(key, name if name in MAPS else map_digest(name))


def shared(
    most: int, map_of: Callable[[Any], str] = attrgetter("map")
) -> Callable[[Callable[[K, Progress], V]], Shared[K, V]]:
    return lambda work: Shared(work, most, map_of)
