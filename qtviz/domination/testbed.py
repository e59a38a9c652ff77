"""A domination run's opponents, and the places of any prize, as situations to score cases in."""

from typing import Any, NamedTuple, cast

import numpy as np

from qtviz.agents.advice import Advice, forbidden_cells
from qtviz.agents.plugins import NO_PLUGINS, Plugins
from qtviz.domination.arena import arena_of
from qtviz.domination.game import begin
from qtviz.domination.prize import prize_at, situation_names
from qtviz.domination.schema import BotRow, DecisionRow, DominationRun
from qtviz.domination.scores import game_results, round_decisions, shares_of
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import LEARNERS, team_code
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.log import read_cases
from qtviz.qcases.testbed import Player, Policies, Situation, Testbed
from qtviz.qcases.wording import listed
from qtviz.runs.progress import Progress
from qtviz.runs.rows import Floats, Ints, typed
from qtviz.runs.settings import group_of

_NOT_FIXED = (*LEARNERS, "outside")
_PLAY = {"map", "bots", "locations", "shared_actions", "nearest_bots", "scenario", "prize_worth"}
"""Besides the group "Arena", the settings that a frozen table's games depend on."""


class _Setup(NamedTuple):
    settings: DominationSettings
    """Those of a run in which a frozen table plays."""
    map: tuple[str, ...]


class DominationTestbed(Testbed):
    measure, unit, games, par = "score share", "%", 6, 50.0

    def __init__(self, run: DominationRun) -> None:
        super().__init__(run)
        periods = [run.settings, *(run.settings_at(change.step) for change in run.changes)]
        teams = dict.fromkeys(name for settings in periods for name in settings.opponents)
        self._opponents = [name for name in teams if name not in _NOT_FIXED]
        if others := [name for name in teams if name in _NOT_FIXED]:
            self.left_out = (
                f"Cases cannot be scored against {listed(others)}: a team that learns, or that "
                "a person or a function plays, is not the same from one game to the next."
            )
        fields = DominationSettings.model_fields
        kept = _PLAY | {name for name, field in fields.items() if group_of(field) == "Arena"}
        frozen = DominationSettings.of(
            **run.settings_at(run.steps).model_dump(include=kept),
            agent="retaliate",
            learning=False,
            epsilon=0,
            prize_every=0,
        )
        rows = arena_of(run).rows
        self.situations = tuple(
            Situation(name, _Setup(frozen.changed(opponents=opponent, prize_location=place), rows))
            for opponent in self._opponents
            for place, name in enumerate(situation_names(frozen, opponent), 1)
        )
        self.empty = read_cases(run, np.empty(0, np.int64))
        self.forbidden = forbidden_cells(run) if "forbidden" in run.about["advice"] else None

    def round_games(self) -> int:
        settings = self.run.settings_at(self.run.steps)
        if decisions := round_decisions(settings):
            return self.run.record["games"].count_before(decisions) + 1
        return len(settings.opponents)

    def situation_at(self, steps: Ints) -> Ints:
        places = {team_code(name): place for place, name in enumerate(self._opponents)}
        codes, settings = self.rows_at(steps)["opponent"].tolist(), self.run.settings
        found = [
            places[code] * settings.prize_places + prize_at(settings, step)
            if code in places
            else UNKNOWN
            for code, step in zip(codes, steps.tolist(), strict=True)
        ]
        return np.array(found, np.int64)

    def player(self, situation: Situation, progress: Progress) -> Player:
        from qtviz.domination.kernels.frozen import play_frozen
        from qtviz.domination.world import world_of

        run = self._begin(cast(_Setup, situation.setup).settings)
        world = world_of(run, run.settings)

        def play(policies: Policies, seed: int, games: int, progress: Progress) -> Floats:
            own = world._replace(bots=world.bots.copy(), streams=world.streams.copy())
            rows = np.zeros(1, run.record["steps"].dtype)
            bots = np.zeros(len(world.bots), run.record["bots"].dtype)
            points = np.zeros((len(policies), games, 2), np.int64)
            play_frozen(own, policies, seed, typed(DecisionRow, rows), typed(BotRow, bots), points)
            return 100 * shares_of(points)

        return play

    def frozen_run(
        self, situation: Situation, table: Floats, seed: int, games: int
    ) -> DominationRun:
        settings = cast(_Setup, situation.setup).settings.changed(seed=seed, games=games)
        return self._begin(settings, table=table)

    def scores_of(self, run: DominationRun) -> Floats:
        return 100 * game_results(run).shares

    def restarted(self, cases: CaseBase, **settings: Any) -> DominationRun:
        now = self.run.settings_at(self.run.steps)
        self.run.require_code()
        plugins = self.run.plugins or NO_PLUGINS
        return self._begin(now.changed(agent="cbretaliate", **settings), cases, None, plugins)

    def _begin(
        self,
        settings: DominationSettings,
        cases: CaseBase | None = None,
        table: Floats | None = None,
        plugins: Plugins = NO_PLUGINS,
    ) -> DominationRun:
        """On the run's own copy of its map, and with the advice that stays in force."""
        policy = self.run.about["advice"].get("policy")
        advice = Advice(forbidden=self.forbidden, table=table, policy=policy)
        return begin(settings, cases, advice, plugins, arena_of(self.run))
