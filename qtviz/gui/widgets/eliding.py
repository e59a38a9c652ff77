"""Labels on one line, shortened so that they can still be told apart."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QFontMetricsF

Metrics = QFontMetrics | QFontMetricsF

_BREAK = re.compile(r"\s*[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]\s*")
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|.")
_MAX_KEPT = 300

_watchers: list[set[str]] = []


@contextmanager
def shortened_texts() -> Iterator[set[str]]:
    """Collects the texts that do not fit while something is drawn."""
    _watchers.append(set())
    try:
        yield _watchers[-1]
    finally:
        _watchers.pop()


def report_shortened(text: str) -> None:
    for watcher in _watchers:
        watcher.add(text)


def one_line(text: str) -> str:
    return text if text.isprintable() else _BREAK.sub(" ", text)


def elided(text: str, metrics: Metrics, room: float) -> str:
    """On one line, without as much of its end as does not fit."""
    short = metrics.elidedText(one_line(text), Qt.TextElideMode.ElideRight, int(room) + 1)
    if short != one_line(text):
        report_shortened(text)
    return short


def wrapped(text: str, metrics: Metrics, room: float, most: int) -> list[str]:
    """On `most` lines at most, broken between words. Only what is then left over is elided."""
    lines, rest = list[str](), one_line(text)
    while len(lines) < most - 1 and metrics.horizontalAdvance(rest) > room:
        spaces = [space.start() for space in re.finditer(" ", rest[:_MAX_KEPT])]
        fitting = bisect_right(spaces, room, key=lambda end: metrics.horizontalAdvance(rest[:end]))
        if not fitting:
            break
        lines.append(rest[: spaces[fitting - 1]])
        rest = rest[spaces[fitting - 1] + 1 :]
    return [*lines, elided(rest, metrics, room)] if rest else lines


class Labels:
    """A set of labels. One that is too long loses what it shares with the others."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._fitted: dict[tuple[str, int, float], str] = {}

    def fitted(self, label: str, metrics: Metrics, room: float) -> str:
        text, width = one_line(label), metrics.horizontalAdvance
        if (whole := width(text)) <= room:
            return text
        report_shortened(text)
        if (key := (text, int(room), whole)) not in self._fitted:
            if len(self._fitted) > 2000:
                self._fitted.clear()
            order = self._by_importance(text)[:_MAX_KEPT]
            count = bisect_right(
                range(1, len(order) + 1), room, key=lambda n: width(_keeping(text, order[:n]))
            )
            self._fitted[key] = _keeping(text, order[:count])
        return self._fitted[key]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(set(map(one_line, self._labels)))

    def _forks(self, text: str) -> list[int]:
        """The places at which some other label, the same up to there, departs from this one."""
        labels, forks = self._sorted, []
        low, high = 0, len(labels)
        while high - low > 1:
            columns = enumerate(zip_longest(text, labels[low], labels[high - 1]))
            fork = next(place for place, letters in columns if len(set(letters)) > 1)
            forks.append(min(fork, len(text) - 1))
            if fork == len(text):
                break
            start, stop = text[: fork + 1], fork + 1
            low = bisect_left(labels, start, low, high, key=lambda each: each[:stop])
            high = bisect_right(labels, start, low, high, key=lambda each: each[:stop])
        return forks

    def _by_importance(self, text: str) -> list[int]:
        """The characters' places: the forks, the rest of their words, and then outwards."""
        forks = self._forks(text) or [0, len(text) - 1]  # a lone label keeps its ends
        costs: dict[int, tuple[int, int]] = {}
        for word in _WORD.finditer(text):
            telling = any(word.start() <= fork < word.end() for fork in forks)
            rank = 2 if not telling else 0 if word[0][0].isdigit() else 1
            for place in range(*word.span()):
                distance = min(abs(place - fork) for fork in forks)
                costs[place] = rank if distance else -1, distance
        return sorted(costs, key=lambda place: (costs[place], -place))


def _keeping(text: str, places: Sequence[int]) -> str:
    """With an ellipsis for each stretch that is left out, unless that is a single character."""
    pieces, start = [], 0
    for place in (*sorted(places), len(text)):
        pieces += ["…" if place - start > 1 else text[start:place], text[place : place + 1]]
        start = place + 1
    return "".join(pieces)
