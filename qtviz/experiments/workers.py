"""Where a study's runs are played: on threads, in processes or on a Dask cluster."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from importlib import import_module
from typing import NamedTuple

from qtviz.experiments.outcome import Outcome
from qtviz.experiments.plan import VERSION, Unit
from qtviz.experiments.recipe import Recipe
from qtviz.experiments.study import blaming
from qtviz.experiments.units import measure, wait_for_kernels
from qtviz.runs.errors import Cancelled, QtvizError, SettingError
from qtviz.runs.progress import Progress, silent

PATIENCE_SECONDS = 10.0
"""How long to wait for a scheduler to answer, and for a cluster to have a worker."""


class Task(NamedTuple):
    unit: Unit
    name: str
    recipe: Recipe
    measures: tuple[str, ...]
    version: str


class Done(NamedTuple):
    unit: Unit
    outcome: Outcome
    seconds: float


Finished = Generator[Done, None, None]
Workers = Callable[[Sequence[Task], Callable[[], None]], Finished]
"""Gives each task's result as it comes. It calls the function now and then, which may raise."""


def perform(task: Task, progress: Progress = silent) -> Done:
    if task.version != VERSION:
        raise QtvizError(f"The study was begun by {task.version}, but this is {VERSION}.")
    progress(0.0)
    wait_for_kernels([task.recipe], progress)
    start = time.monotonic()
    with blaming(f"{task.name}, seed {task.unit.seed}"):
        outcome = measure(task.recipe, task.unit.seed, task.measures, progress)
    return Done(task.unit, outcome, time.monotonic() - start)


def on_threads(jobs: int | None, tasks: Sequence[Task], check: Callable[[], None]) -> Finished:
    """Kernels release the GIL. Threads start at once, stop within a run and cannot be orphaned.

    joblib's own thread pool would start a helper process on some systems, and is never joined.
    """
    from joblib import cpu_count

    ended = threading.Event()

    def progress(_: float) -> None:
        if ended.is_set():
            raise Cancelled
        check()

    pool = ThreadPoolExecutor(jobs or cpu_count(), "qtviz study")
    try:
        for future in as_completed([pool.submit(perform, task, progress) for task in tasks]):
            yield future.result()
    finally:
        ended.set()
        pool.shutdown(cancel_futures=True)


def in_processes(jobs: int | None, tasks: Sequence[Task], check: Callable[[], None]) -> Finished:
    """Processes also share out the Python between kernels, so they scale to many cores."""
    from joblib import Parallel, delayed, parallel_config

    wait_for_kernels([task.recipe for task in tasks], lambda _: check())
    with parallel_config("loky", initializer=_end_with, initargs=(os.getpid(),)):
        parallel = Parallel(jobs or -1, return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(map(delayed(perform), tasks))
    except BrokenExecutor:
        raise QtvizError(
            "A worker was killed, perhaps for lack of memory. Finished runs are kept: "
            "the same command goes on from them, and --jobs sets how many play at once."
        ) from None


def _end_with(parent: int) -> None:
    """Leave Ctrl+C to the parent, and end when it does, not minutes after it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == first:
            time.sleep(0.2)
        os._exit(1)

    first = parent if os.name == "posix" else os.getppid()
    threading.Thread(target=watch, daemon=True).start()


def on_cluster(address: str, tasks: Sequence[Task], check: Callable[[], None]) -> Finished:
    """Dask plays a lost worker's runs again. joblib's Dask backend would hang on a lost cluster."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise SettingError("--scheduler needs Dask: install qtviz's extra, qtviz[dask].") from None

    # It would print a traceback for each failure that is put into words below.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}: {error}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise SettingError(f"The scheduler at {address} has no workers.") from None
        # In a closure, a task is opaque: Dask would search its tuples for keys.
        futures = [client.submit(_performer(task), pure=False) for task in tasks]
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                check()
                yield future.result()
        except (QtvizError, Cancelled):
            raise
        except Exception as error:
            raise QtvizError(
                f"The cluster at {address} failed with {error!r:.300}. Check that it is up and "
                f"each worker has {VERSION}. The same command goes on from the finished runs."
            ) from None


def _performer(task: Task) -> Callable[[], Done]:
    def qtviz_run() -> Done:
        return perform(task)

    return qtviz_run
