"""Work that several runs of a study need, done once in each process."""

import threading
from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import TypeVar

from qtviz.runs.progress import Progress

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def shared(most: int) -> Callable[[Callable[[K, Progress], V]], Callable[[K, Progress], V]]:
    """Remember the last `most` results by the first argument. Other threads wait for the first."""

    def decorate(work: Callable[[K, Progress], V]) -> Callable[[K, Progress], V]:
        @lru_cache(maxsize=most)
        def slot(key: Hashable) -> tuple[threading.Lock, list[V]]:
            return threading.Lock(), []

        @wraps(work)
        def remembered(key: K, progress: Progress) -> V:
            lock, result = slot(key)
            with lock:
                if not result:
                    result.append(work(key, progress))
            return result[0]

        return remembered

    return decorate
