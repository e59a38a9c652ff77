"""A Gymnasium run's contexts, as the situations in which its cases are scored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from qtviz.agents.advice import Advice, forbidden_cells
from qtviz.agents.plugins import NO_PLUGINS, Plugins
from qtviz.gym.episodes import round_episodes
from qtviz.gym.features import features_of
from qtviz.gym.game import begin_described
from qtviz.gym.grids import first_plans
from qtviz.gym.scenario import ONLY_CONTEXT, Scenario, title_of
from qtviz.gym.schema import GymRun, context_names, scenario_of
from qtviz.gym.settings import GymSettings
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import read_cases
from qtviz.qcases.testbed import Player, Situation, Testbed
from qtviz.runs.progress import Progress
from qtviz.runs.record import INPUT, InputKind
from qtviz.runs.rows import Floats, Ints


class _Setup(NamedTuple):
    scenario: str
    """The run's, as JSON."""
    context: int
    moves: tuple[int, ...]
    """The `MOVE_TILE` inputs that have changed its plan, as if it were the only context."""


class GymTestbed(Testbed):
    """Each move of a tile makes a further situation of its context."""

    measure, game_name = "return", "episode"

    def __init__(self, run: GymRun) -> None:
        super().__init__(run)
        scenario, names, plans = scenario_of(run), context_names(run), first_plans(run)
        self.compiled, self.par = bool(run.about["exact"]), scenario.par
        self.games = 500 if self.compiled else 100
        names = (title_of(scenario.env),) if names == (ONLY_CONTEXT,) else names
        text, inputs = scenario.model_dump_json(), run.record["inputs"].until(run.steps).read()
        latest = [_Setup(text, context, ()) for context in range(len(names))]
        situations, self._moves = list(map(Situation, names, latest)), list[tuple[int, int]]()
        for step, _, value in inputs[inputs["kind"] == InputKind.MOVE_TILE].tolist():
            context, move = divmod(value, plans[0].size ** 2)
            setup = latest[context] = _Setup(text, context, (*latest[context].moves, move))
            situations.append(Situation(f"{names[context]}, after move {len(setup.moves)}", setup))
            self._moves.append((step, context))
        self.situations = tuple(situations)
        self.empty = read_cases(run, np.empty(0, np.int64))
        self.forbidden = forbidden_cells(run) if "forbidden" in run.about["advice"] else None

    @property
    def labels(self) -> Sequence[str]:
        return context_names(self.run)

    def stored_in(self, base: CaseBase) -> Ints:
        origins, own = base.origins, base.origins["run"] == self.run.about["run"]
        ends = np.append(self.run.record["games"].column("step"), self.run.steps)
        steps = np.where(own, ends[origins["game"].clip(0, len(ends) - 1)], -1)
        return self._after_moves(super().stored_in(base), steps)

    def round_games(self) -> int:
        return round_episodes(self.run)

    def situation_at(self, steps: Ints) -> Ints:
        return self._after_moves(self.rows_at(steps)["context"].astype(np.int64), steps)

    def _after_moves(self, contexts: Ints, steps: Ints) -> Ints:
        places, first = contexts.copy(), len(self.situations) - len(self._moves)
        for place, (step, context) in enumerate(self._moves, first):
            places[(contexts == context) & (steps >= step)] = place
        return places

    def player(self, situation: Situation, progress: Progress) -> Player:
        from qtviz.gym.simulation import GymSimulation

        simulation = GymSimulation(self.frozen_run(situation, None, 0, 1))
        simulation.connect(progress)
        return simulation.play_frozen

    def frozen_run(
        self, situation: Situation, table: Floats | None, seed: int, games: int
    ) -> GymRun:
        setup, scenario = cast(_Setup, situation.setup), scenario_of(self.run)
        name = context_names(self.run)[setup.context]
        settings = self.run.settings_at(self.run.steps).changed(
            agent="q-learning", learning=False, epsilon=0, seed=seed, games=games
        )
        alone = scenario.changed(contexts={name: scenario.contexts[name]})
        run = self._begin(settings, alone, None, table)
        moves = np.array([(0, InputKind.MOVE_TILE, move) for move in setup.moves], INPUT)
        return replace(run, record=run.record.extended({"inputs": moves}))

    def scores_of(self, run: GymRun) -> Floats:
        return np.asarray(run.record["games"].column("total_reward"), np.float64)

    def restarted(self, cases: CaseBase, **settings: Any) -> GymRun:
        now = self.run.settings_at(self.run.steps).changed(agent="cbretaliate", **settings)
        self.run.require_code()
        return self._begin(now, scenario_of(self.run), cases, None, self.run.plugins or NO_PLUGINS)

    def _begin(
        self,
        settings: GymSettings,
        scenario: Scenario,
        cases: CaseBase | None,
        table: Floats | None,
        plugins: Plugins = NO_PLUGINS,
    ) -> GymRun:
        """With the run's own bins and plans, so that no environment need be made."""
        from qtviz.gym.start import Description, for_plugins

        features, about = features_of(scenario), self.run.about
        empty = replace(
            self.empty,
            features=features,
            feature_values=np.empty((0, len(features))),
            opponents=tuple(scenario.contexts),
        )
        named = zip(context_names(self.run), first_plans(self.run), strict=False)
        plans = [plan for name, plan in named if name in scenario.contexts]
        described = Description(scenario, empty, about["edges"], plans, self.compiled)
        advice = Advice(forbidden=self.forbidden, table=table)
        return begin_described(
            settings, for_plugins(described, plugins, cases), cases, advice, plugins
        )
