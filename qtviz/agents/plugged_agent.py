"""A learner in which users' plug-ins take the place of some parts, or of all.

The compiled learner keeps the case base and writes the record either way. With a user's own
learner, its table is only a copy of that learner's.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qtviz.agents.agent import Agent
from qtviz.agents.kernels import cbretaliate, mirror
from qtviz.agents.kernels.state import BATCH, Window
from qtviz.agents.own_features import OwnFeatures
from qtviz.agents.own_rule import OwnRule, Search
from qtviz.agents.plugin_arguments import RankedCases
from qtviz.agents.plugin_replay import replay
from qtviz.agents.plugins import Plugins
from qtviz.agents.schema import NONE, RANKED, Mode, Outcome, ReviewRow, table_shape
from qtviz.qcases.log import scales_at
from qtviz.qcases.retrieval import slopes_for
from qtviz.runs.errors import PluginError
from qtviz.runs.progress import Progress, silent
from qtviz.runs.record import Batch
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run
from qtviz.runs.table import Rows


class PluggedAgent(Agent):
    """Played from Python: `choose`, the game's move, `observe`, then `learn`.

    A game plays its steps in `stopping_on_failure`, and its batches through `whole_steps`.
    """

    def __init__(self, run: Run[Any]) -> None:
        super().__init__(run)
        plugins: Plugins = run.plugins
        self._shape, names = table_shape(run), [one.name for one in self._empty.features]
        features, similarity, rule, self._own = plugins.started(self._shape, run.settings.seed)
        self._features = OwnFeatures(run, features) if features else None
        self._judge = OwnRule(rule, similarity, names, run.settings.tie_wins)
        self._counters["own_similarity"] = similarity is not None
        self._use_scales(scales_at(run, run.steps))
        self._transitions: list[tuple[int, int, bool, bool, bool]] = []
        self._choice = 0, 0, False
        self._failure: PluginError | None = None
        self.removed = 0
        """How many cases left the base in the last `learn`."""
        if self._own:  # In one step it can fill its table, which is then copied twice.
            self._headroom = 2 * len(self.learner.q.values)
        replay(run, self._judge, self._own)

    @property
    def needs_situation(self) -> bool:
        """If not, a game need not call `observe`."""
        return self._features is not None

    @property
    def ready(self) -> bool:
        return self._has_room() and self._counters["new_keyframes"] < BATCH - 1 and super().ready

    def observe(self, situation: object) -> None:
        """Show the user's features what the step has led to."""
        if self._features:
            self._features.sample(self._step, situation)
            if self._features.scales is not self._scales:
                self._use_scales(self._features.scales)

    def learn(
        self,
        reward: float,
        next_state: int,
        terminated: bool,
        window: Window | None = None,
        features: ArrayLike = (),
    ) -> Outcome:
        """`features` are the game's; the user's are added here."""
        if self._own and not self._judge.rule:
            window = None
        if window and self._features:
            features = np.append(features, self._features.mean_since(window.first_step))
        before = self._counters["new_removals"]
        outcome = super().learn(reward, next_state, terminated, window, features)
        self.removed = int(self._counters["new_removals"] - before)
        return outcome

    def end_batch(self, progress: Progress = silent) -> dict[str, Rows]:
        rows = super().end_batch(progress)
        if self._features:
            rows |= self._features.new_rows()
        if self._own:
            rows["transitions"] = np.array(self._transitions, self._dtypes["transitions"])
            self._transitions = []
        return rows

    @contextmanager
    def stopping_on_failure(self) -> Iterator[None]:
        """If a plug-in fails, leave the block and keep the error for `whole_steps`."""
        try:
            yield
        except PluginError as error:
            self._failure = error

    def whole_steps(self, advance: Callable[[], Batch]) -> Batch:
        """The rows of a game's next batch, up to any step in which a plug-in failed.

        That failure is raised as soon as there are no earlier steps left to give.
        """
        batch = {} if self._failure else advance()
        if self._failure:
            batch = {name: rows[rows["step"] < self._step] for name, rows in batch.items()}
            if not len(batch.get("steps", ())):
                raise self._failure
        return batch

    def _use_scales(self, scales: Floats) -> None:
        self._scales, self.learner.cases.slopes[:] = scales, slopes_for(scales)

    def _choose(self, state: int, forced: int, first: bool) -> tuple[int, Mode]:
        if not self._own:
            return super()._choose(state, forced, first)
        action = self._own.choose(state) if forced == NONE else forced
        self._choice = state, action, forced != NONE
        return action, Mode.OWN if forced == NONE else Mode.FORCED

    def _update(self, reward: float, next_state: int, terminated: bool) -> None:
        if not self._own:
            super()._update(reward, next_state, terminated)
            return
        (state, action, forced), q = self._choice, self.learner.q
        if learning := bool(q.settings[0].learning):
            self._own.learn(state, action, reward, next_state, terminated)
        mirror.record_update(q, self._own.table, state, action, reward)
        self._transitions.append((self._step, next_state, terminated, forced, learning))

    def _review(self, window: Window, query: Floats) -> Outcome:
        if self._judge.rule:
            return self._follow_rule(window, query)
        if self._judge.similarity and cbretaliate.will_search(self.learner.q, window):
            found = self._judge.similarities(self._search(query))
            self.learner.cases.similarities[: len(found)] = found
        return super()._review(window, query)

    def _follow_rule(self, window: Window, query: Floats) -> Outcome:
        q, points, par = self.learner.q, window.points, window.par
        asked, slot, cases = self._judge.ask(self._step, points, par, self._search(query))
        allowed = q.settings[0].retrieving if asked == Outcome.RETRIEVED else q.settings[0].storing
        outcome, before = asked if allowed else Outcome.NOTHING, q.values.copy()
        row = self.learner.buffers.reviews[self._counters["new_reviews"]]
        cbretaliate.obey(self.learner, window, query, outcome.value, slot)
        if cases.searched:
            _write_ranking(row, cases, slot)
        if row["case"] != NONE:
            self._judge.in_use = int(row["case"])
        if self._own:
            retrieved = q.values if outcome == Outcome.RETRIEVED else None
            self._own.after_review(before, asked == Outcome.RETRIEVED, retrieved)
            mirror.copy_table(q, self._own.table)
        return outcome

    def _search(self, query: Floats) -> Search:
        cases, count = self.learner.cases, self._counters["cases"]
        return Search(
            query=query,
            scales=self._scales,
            weights=cases.weights.copy(),
            ids=cases.ids[:count].copy(),
            values=cases.features[:, :count].copy().T,
            case_weights=cases.case_weights[:count].copy(),
            table=self._case_table,
        )

    def _case_table(self, id_: int) -> Floats:
        cases = self.learner.cases
        if not len(slots := np.flatnonzero(cases.ids[: self._counters["cases"]] == id_)):
            raise LookupError(f"case {id_} has left the case base")
        slot, table = cases.slots[int(slots[0])], np.zeros(self._shape)
        cells = self.learner.q.pool[slot["pool_start"] : slot["pool_start"] + slot["cell_count"]]
        table.ravel()[cells["cell"]] = cells["value"]
        return table


def _write_ranking(row: ReviewRow, cases: RankedCases, chosen: int) -> None:
    """The best few. A chosen case that is not among them takes the last place."""
    best = cases.order[:RANKED].copy()
    if chosen != NONE and chosen not in best:
        best[-1] = chosen
    row["ranked"][: len(best)] = cases.ids[best]
    row["similarities"][: len(best)] = cases.similarities[best]
