"""Work that several runs of a study need, done once in each process."""

import threading
from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from typing import Generic, TypeVar

from qtviz.runs.progress import Progress

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Shared(Generic[K, V]):
    """Keeps a function's last `most` results by its key. Other threads wait for the first."""

    def __init__(self, work: Callable[[K, Progress], V], most: int) -> None:
        def slot(key: Hashable) -> tuple[threading.Lock, list[V]]:
            return threading.Lock(), []

        self._work, self._slot = work, lru_cache(most)(slot)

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


def shared(most: int) -> Callable[[Callable[[K, Progress], V]], Shared[K, V]]:
    return lambda work: Shared(work, most)
