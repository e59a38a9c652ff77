"""Every store and retrieval of a run, and how often retrieval recognised the situation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qtviz.agents.regret import Regrets, lifetimes, regrets, totals_while_present
from qtviz.agents.schema import NONE, RANKED, Outcome
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.origins import case_situations
from qtviz.runs.errors import SettingError
from qtviz.runs.game import Columns
from qtviz.runs.progress import Progress, silent
from qtviz.runs.registry import game_named
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run

EVENTS = {Outcome.STORED: "store", Outcome.RETRIEVED: "retrieve", Outcome.REVISED: "revise"}


class Confusion(NamedTuple):
    """Rows are the situation at a retrieval, and columns that of the retrieved case."""

    names: list[str]
    """Of both. Cases of unknown origin come last, in a column without a row."""
    counts: Ints
    chance: Floats
    """The counts to expect if each retrieval had drawn any case then in the base."""

    @property
    def sentence(self) -> str:
        if len(self.names) == 1:
            return "All the cases and retrievals come from one situation, so none can be confused."
        total = self.counts.sum()
        right, lucky = np.trace(self.counts), np.trace(self.chance)
        return (
            f"{right:,} of {total:,} retrievals ({right / total:.0%}) found a case of the present "
            f"situation. Cases drawn at random would give {lucky / total:.0%}."
        )


@dataclass(frozen=True, eq=False)
class RetrievalLog:
    """Each array has an entry for each store, revision and retrieval, in the order of play."""

    run: Run[Any]
    rows: Ints
    """In the record's `reviews` and `queries`."""
    reviews: Any
    situations: Ints
    """At the entry's step, as a place in `names`."""
    labels: Ints
    """By id, the situation that each case of the run describes."""
    next_windows: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def names(self) -> list[str]:
        """Of the situations. The last one is what `UNKNOWN` indexes."""
        return [*self.run.about["cases"]["opponents"], "unknown"]

    @cached_property
    def steps(self) -> Ints:
        return np.asarray(self.reviews["step"], np.int64)

    @cached_property
    def retrievals(self) -> Ints:
        """The entries that are retrievals."""
        return np.flatnonzero(self.reviews["outcome"] == Outcome.RETRIEVED)

    @cached_property
    def games(self) -> Ints:
        """Counted from 1."""
        return np.searchsorted(self.run.record["games"].column("step"), self.steps) + 1

    @cached_property
    def similarities(self) -> Floats:
        """Of each retrieved case; NaN for a store, and if a user's rule ranked no case."""
        chosen = self.reviews["ranked"] == self.reviews["case"][:, None]
        found = (self.reviews["similarities"] * chosen).sum(axis=1)
        return np.where(chosen.any(axis=1), found, np.nan)

    def confusion(self) -> Confusion:
        """Situations that were never present, and had no case at any retrieval, are left out."""
        now, size = self.situations[self.retrievals], len(self.names)
        counts, chance = np.zeros((size, size), np.int64), np.zeros((size, size))
        np.add.at(counts, (now, self.labels[self.reviews["case"][self.retrievals]]), 1)
        firsts, stops = lifetimes(self.run.record, self.steps[self.retrievals])
        in_base = totals_while_present(firsts, stops, np.ones(len(firsts)), len(now))
        for label in np.unique(self.labels).tolist():
            present = totals_while_present(firsts, stops, self.labels == label, len(now))
            chance[:, label] = np.bincount(now, present / in_base, size)
        kept = np.flatnonzero(counts.any(axis=1) | chance.any(axis=0))
        cells = np.ix_(kept[kept != size + UNKNOWN], kept)
        return Confusion([self.names[each] for each in kept], counts[cells], chance[cells])

    def regrets(self, seed: int = 0, progress: Progress = silent) -> Regrets | None:
        """Those of `retrievals`; None if none of the run's situations can be played again."""
        try:
            evaluator = Evaluator(self.run)
        except SettingError:
            return None
        ids = self.reviews["case"][self.retrievals]
        return regrets(evaluator, self.steps[self.retrievals], ids, seed, progress)

    def columns(self, found: Regrets | None = None) -> Columns:
        """docs/retrieval.md explains them."""
        reviews, names = self.reviews, np.array(self.names, object)
        events = np.array([EVENTS.get(outcome) for outcome in Outcome], object)
        columns = {
            "step": self.steps + 1,
            game_named(self.run.game).game_name: self.games,
            "event": events[reviews["outcome"]],
            "case": reviews["case"].copy(),
            "situation": names[self.situations],
            "case_situation": names[self.labels[reviews["case"]]],
            "similarity": self.similarities,
            **dict(zip(("points", "par"), reviews["points"].T.copy(), strict=True)),
            **dict(zip(("next_points", "next_par"), self.next_windows.T, strict=True)),
        }
        for name, values in (found.columns() if found else {}).items():
            columns[name] = np.full(len(self), np.nan if values.dtype.kind == "f" else None)
            columns[name][self.retrievals] = values
        for place in range(RANKED):
            ids, similarities = reviews["ranked"][:, place], reviews["similarities"][:, place]
            columns[f"candidate_{place + 1}"] = np.where(ids == NONE, np.array(None), ids)
            columns[f"similarity_{place + 1}"] = np.where(ids == NONE, np.nan, similarities)
        queries = self.run.record["queries"].take(self.rows)["features"].T
        for (name, *_, levels), values in zip(
            self.run.about["cases"]["features"], queries, strict=True
        ):
            named = np.array(levels, object)[values.astype(np.int64)] if levels else values
            columns[f"query: {name}"] = named
        return columns


def retrieval_log(run: Run[Any]) -> RetrievalLog:
    game = game_named(run.game)
    if not (game.situations_at and game.next_windows):
        raise SettingError(
            f"{run.name} has no retrieval log: only domination and Gymnasium runs keep one."
        )
    rows = np.flatnonzero(run.record["reviews"].column("case") != NONE)
    reviews = run.record["reviews"].take(rows)
    steps = reviews["step"].astype(np.int64)
    labels = case_situations(run, np.arange(len(run.record["cases"])))
    situations, windows = game.situations_at(run, steps), game.next_windows(run, steps)
    return RetrievalLog(run, rows, reviews, situations, labels, windows)
