"""Work that several runs of a study need, done once in each process."""

import threading
from collections.abc import Callable, Hashable
from functools import lru_cache, update_wrapper
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class Shared(Generic[K, V]):
    """Caches `work(key, context)` by its key. Other threads wait for the first one to finish.

    `stamp` identifies the contents of any file that a key names, so an edit misses the cache.
    """

    __qualname__: str

    def __init__(self, work: Callable[[K, Any], V], size: int, stamp: Callable[[K], str]) -> None:
        def new_slot(key: Hashable, stamp: str) -> tuple[threading.Lock, list[V]]:
            return threading.Lock(), []

        self._work, self._stamp, self._slots = work, stamp, lru_cache(size)(new_slot)
        update_wrapper(self, work)

    def __call__(self, key: K, context: object) -> V:
        lock, result = self._slots(key, self._stamp(key))
        with lock:
            if not result:
                result.append(self._work(key, context))
        return result[0]

    def __reduce__(self) -> str:
        """It is pickled by name, like the function that it wraps."""
        return self.__qualname__

    def remember(self, key: K, value: V) -> None:
        """Cache a result that another process computed."""
        self._slots(key, self._stamp(key))[1][:] = [value]


def shared(
    size: int, stamp: Callable[[Any], str] = lambda key: ""
) -> Callable[[Callable[[K, Any], V]], Shared[K, V]]:
    return lambda work: Shared(work, size, stamp)
