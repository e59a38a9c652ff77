"""Times each job beside its peer in one run: `python packaging/bootstrap.py bench`."""

import statistics
import time

import pytest

RESULTS = []


def seconds_for(job, budget=2.0):
    """The median time of `job`, after one call to warm it. A slow job is timed once."""
    times, deadline = [], time.perf_counter() + budget
    while not times or (time.perf_counter() < deadline and len(times) < 200):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def format(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


@pytest.fixture
def versus():
    """`versus("job", ours, {"peer": theirs}, per=n)`: each is a function, or seconds measured."""

    def measure(name, ours, peers=None, per=1):
        def timed(job):
            return (seconds_for(job) if callable(job) else job) / per

        own = timed(ours)
        others = {peer: timed(job) for peer, job in (peers or {}).items()}
        told = [f"{peer} {format(time)} ({time / own:.3g}×)" for peer, time in others.items()]
        RESULTS.append(f"| {name} | {format(own)} | {'; '.join(told)} |")

    return measure


@pytest.fixture
def figure():
    """`figure("job", "140 bytes a case")`: a result that is not a time."""
    return lambda name, value: RESULTS.append(f"| {name} | {value} | |")


def pytest_terminal_summary(terminalreporter):
    for line in ["| Job | qtviz | Peers (their time ÷ ours) |", "| --- | --- | --- |", *RESULTS]:
        terminalreporter.write_line(line)
