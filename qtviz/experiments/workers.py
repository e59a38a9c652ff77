"""Where a study's runs are played: on threads, in processes or on a Dask cluster."""

import gc
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pickle import PicklingError
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from qtviz.experiments.kinds import current_version
from qtviz.runs.errors import Cancelled, QtvizError, SettingError
from qtviz.runs.progress import Progress, silent

MAX_JOBS = 1024
CONNECT_SECONDS = 10.0
"""How long to wait for a scheduler to answer, and for a cluster to have a worker."""
REPLACEMENT_SECONDS = 60.0
"""How long to wait for a new worker once a cluster's last one has gone."""
_POLL_SECONDS = 0.5

Call = Callable[[Progress], Any]
Results = Generator[Any, None, None]


class Pool(NamedTuple):
    size: int
    map: Callable[[Sequence[Call]], Results]
    """Starts the calls in order, and gives each one's result as it comes."""
    local: bool = True
    """Whether the workers use this machine's kernels."""


Workers = Callable[[Callable[[], None]], AbstractContextManager[Pool]]
"""The function is called now and then, and may raise to stop the work."""


def workers_for(
    jobs: int | None = None,
    scheduler: str | None = None,
    *,
    threads: bool = False,
    warn: Callable[[str], None] = warnings.warn,
) -> Workers:
    """By default a process for each core. A frozen program has no interpreter to start them."""
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise SettingError(f"jobs cannot be {jobs}: it must be from 1 to {MAX_JOBS}.")
    if scheduler is not None:
        if not scheduler.strip():
            raise SettingError("scheduler needs an address, such as tcp://127.0.0.1:8786.")
        return partial(on_cluster, scheduler, warn)
    threads = threads or jobs == 1 or getattr(sys, "frozen", False)
    return partial(on_threads if threads else in_processes, jobs)


@contextmanager
def on_threads(jobs: int | None, check: Callable[[], None]) -> Iterator[Pool]:
    """Kernels release the GIL. Threads start at once, stop within a run and cannot be orphaned.

    joblib's own thread pool would start a helper process on some systems, and is never joined.
    """
    from joblib import cpu_count

    ended, size = threading.Event(), jobs or cpu_count()
    threads = ThreadPoolExecutor(size, "qtviz study")

    def progress(_: float) -> None:
        if ended.is_set():
            raise Cancelled
        check()

    def results(calls: Sequence[Call]) -> Results:
        for future in as_completed([threads.submit(call, progress) for call in calls]):
            yield future.result()

    try:
        yield Pool(size, results)
    finally:
        ended.set()
        threads.shutdown(cancel_futures=True)


@contextmanager
def in_processes(jobs: int | None, check: Callable[[], None]) -> Iterator[Pool]:
    """Processes also share out the Python between kernels, so they scale to many cores."""
    from joblib import Parallel, cpu_count, delayed, parallel_config

    size = jobs or cpu_count()
    # After Ctrl+C, joblib would advise against leaving tasks unfinished.
    warnings.filterwarnings("ignore", r"\d+ tasks ", UserWarning, "joblib")

    def results(calls: Sequence[Call]) -> Results:
        with parallel_config("loky", initializer=_exit_with_parent, initargs=_parent_pipe()[:1]):
            parallel = Parallel(size, return_as="generator_unordered", batch_size=1)
        try:
            yield from parallel(map(delayed(_in_worker), calls))
        except PicklingError as error:
            raise SettingError(
                "A plug-in uses something that cannot be sent to another process, such as an open "
                "file or a lock. Make that inside the plug-in, or pass jobs=1."
            ) from error
        except BrokenExecutor:
            raise QtvizError(
                "A worker was killed, perhaps for lack of memory. Finished runs are kept: "
                "the same command goes on from them, and --jobs sets how many play at once."
            ) from None

    yield Pool(size, results)


def _in_worker(call: Call) -> Any:
    result = call(silent)
    _freeze_gc()
    return result


@cache
def _freeze_gc() -> None:
    """joblib collects garbage every second, and Python at exit: neither need scan Numba."""
    gc.freeze()


@cache
def _parent_pipe() -> tuple[Connection, Connection]:
    """Workers get the reading end. The system closes the other when this process ends.

    They cannot watch `os.getppid()` instead: on Windows it never changes.
    """
    return Pipe(duplex=False)


def _exit_with_parent(parent: Connection) -> None:
    """Leave Ctrl+C to the parent, and end when it does, not minutes after it was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(EOFError, OSError):
            parent.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def on_cluster(
    address: str, warn: Callable[[str], None], check: Callable[[], None]
) -> Iterator[Pool]:
    """Dask plays a lost worker's runs again. joblib's Dask backend would hang on a lost cluster."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise SettingError("--scheduler needs Dask: install qtviz's extra, qtviz[dask].") from None

    def results(calls: Sequence[Call]) -> Results:
        finished: SimpleQueue[Any] = SimpleQueue()
        try:
            futures = [client.submit(_hide_from_dask(call), pure=False) for call in calls]
            for future in futures:
                future.add_done_callback(finished.put)
            for _ in futures:
                yield next_result(finished)
        except (QtvizError, Cancelled):
            raise
        except Exception as error:
            raise QtvizError(
                f"The cluster at {address} failed with {error!r:.300}. Check that it is up and "
                f"each worker has {current_version()}. The same command resumes the study."
            ) from None

    def next_result(finished: SimpleQueue[Any]) -> Any:
        future = None
        while True:
            check()
            try:
                future = future or finished.get(timeout=_POLL_SECONDS)
                return future.result(CONNECT_SECONDS)  # it may have been lost with its worker
            except (Empty, TimeoutError):
                if future and future.status == "error":
                    raise
            if not client.nthreads():
                wait_for_replacement()

    def wait_for_replacement() -> None:
        gone = f"The cluster at {address} has lost its last worker."
        warn(f"{gone} Waiting {REPLACEMENT_SECONDS:.0f} s for another.")
        try:
            client.wait_for_workers(1, timeout=REPLACEMENT_SECONDS)
        except TimeoutError:
            raise QtvizError(
                f"{gone} Start one, and the same command goes on from the finished runs."
            ) from None

    # They would print a traceback for each failure that is put into words here.
    for library in ("distributed", "asyncio"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}: {error}.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise SettingError(f"The scheduler at {address} has no workers.") from None
        yield Pool(sum(client.nthreads().values()), results, local=False)


def _hide_from_dask(call: Call) -> Callable[[], Any]:
    """Outside a closure, Dask would search the call's tuples for keys."""

    def qtviz_run() -> Any:
        return call(silent)

    return qtviz_run
