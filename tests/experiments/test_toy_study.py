"""A game defined outside qtviz is run in a study."""

from dataclasses import replace

import numpy as np
import pytest

from qtviz.experiments.folder import claim_folder, read_outcomes, read_plan
from qtviz.experiments.plan import RunKey
from qtviz.experiments.playing import replay
from qtviz.experiments.report import write_report
from qtviz.experiments.results import summarise
from qtviz.experiments.running import run_plan
from qtviz.experiments.workers import workers_for
from qtviz.runs.outcome import Measure, Outcome, block_ends, block_means
from qtviz.runs.registry import registered
from qtviz.runs.runner import Runner
from qtviz.runs.study import RunSpec
from tests.experiments.studies import BOARD, planned, played
from tests.toy_game import CORRIDOR, CorridorSettings, begin

POINTS = {"points": Measure("Points", "The points of a game.", False, limits=(-np.inf, np.inf))}
STUDY = """
kind = "corridor"
seeds = 3
settings = { games = 12, switch_every = 4 }
conditions = { Careful = { epsilon = 0.05 }, Random = { epsilon = 1 } }
"""


class CorridorSpec(RunSpec):
    GAME = replace(CORRIDOR, studies={"corridor": f"{__name__}:CorridorSpec"})
    MEASURES = CURVES = POINTS

    settings: CorridorSettings

    def play(self, seed, context):
        return context.play(begin(self.settings.changed(seed=seed)))

    def measure(self, run, wanted, context):
        points = run.record["games"].column("points")
        ends = block_ends(len(points), 1)
        curves = {"points": block_means(points, ends)}
        return Outcome.of(measures={"points": points.mean()}, x=ends.tolist(), curves=curves)


@pytest.fixture
def plan(tmp_path):
    with registered(CorridorSpec.GAME):
        yield planned(tmp_path, STUDY)


def test_it_is_played_stored_reported_and_replayed(plan, tmp_path):
    outcomes, key = played(plan, tmp_path), RunKey(0, 1, 1002)
    settings = CorridorSettings(games=12, switch_every=4, epsilon=1, seed=1002)
    points = Runner(CORRIDOR, begin(settings)).finish().record["games"].column("points")
    assert outcomes[key].curves["points"] == pytest.approx(points)
    assert read_plan(tmp_path) == plan
    assert read_outcomes(tmp_path, plan) == outcomes
    assert "“Careful” averages" in write_report(summarise(plan, outcomes), tmp_path).read_text(
        "utf-8"
    )
    run, cursor, _ = replay(plan, key, outcomes[key], 5)
    assert (run.game, run.record.game_at(cursor)) == ("corridor", 4)


def test_two_worker_processes_give_the_same_outcomes(plan, tmp_path):
    expected = played(plan, tmp_path / "threads")
    with claim_folder(tmp_path / "processes", plan):
        assert run_plan(plan, tmp_path / "processes", workers_for(2)) == expected


def test_a_further_game_does_not_stop_other_games_studies_from_resuming(tmp_path):
    before = planned(tmp_path, BOARD, seeds=1)
    with registered(CorridorSpec.GAME):
        assert planned(tmp_path, BOARD, seeds=1).digest == before.digest
        assert len(played(before, tmp_path)) == 2
