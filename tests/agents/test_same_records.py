"""The same seeds give the records that they gave in the first release.

`digests.json` has a digest of every table of each run below. If a run has to change, raise its
game's `version`, and write the file again with `python -m tests.agents.test_same_records`.
"""

import hashlib
import json
from functools import partial
from pathlib import Path
from unittest.mock import patch

import chess
import numpy as np
import pytest

from qtviz.agents.advice import Advice
from qtviz.chess import game as chess_game
from qtviz.chess.encoding import move_code
from qtviz.chess.learning import ExternalGame, learn
from qtviz.chess.played import board_at
from qtviz.chess.settings import ChessSettings
from qtviz.domination.game import DOMINATION
from qtviz.qcases.log import case_base
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from tests.chess.games import played_game
from tests.domination.playing import play, play_to, start
from tests.records import rows_of

DIGESTS = Path(__file__).with_name("digests.json")

BUSY = {
    "opponents": "cbretaliate,greedy,retaliate",
    "switch_every": 31,
    "order": "random",
    "window": 4,
    "case_limit": 12,
    "local_weights": True,
    "games": 5,
}
AGENTS = "retaliate hugger first-half second-half spread opportunist greedy random fixed-113"
OPTIONS = {
    "map": "warren",
    "bots": 5,
    "locations": 5,
    "switch_every": 17,
    "order": "random",
    "score_limit": 50,
    "time_limit": 90,
    "walk_seconds": 7,
    "weapon_range": 1,
    "respawn_seconds": 9,
    "alpha": 0.5,
    "gamma": 0.6,
    "epsilon": 0.4,
    "bonus": 2,
    "learning": False,
    "storing": False,
    "retrieving": False,
    "threshold": 0.95,
    "retrieval": "random",
    "window": 1,
    "case_limit": 3,
    "case_megabytes": 0.003,
    "local_weights": True,
}
REFINEMENTS = {
    "step_size": "visits",
    "reward": "utility",
    "shared_actions": True,
    "nearest_bots": True,
    "living_cases": True,
    "feature_weights": "distances",
}


def with_relearning(**settings):
    """A function of the whole case base replaces the analysis, whose defaults may change."""

    def weights(base, *_, **__):
        total = np.round(base.tables.values, 6).sum() + base.tables.visits.sum() + base.ids.sum()
        scores = 1 + (np.round(base.feature_values, 3).sum(axis=0) + total).astype(int) % 7
        return scores / scores.sum()

    with patch("qtviz.qcases.analysis.learned_weights", weights):
        return play(**settings)


def from_cases(preset):
    base = case_base(run := play(games=2, preset=preset))
    base.origins["opponent"] = run.record["cases"].take(base.ids)["opponent"]  # as recorded
    cells = np.eye(*base.tables.shape)
    policy = np.arange(27) % base.tables.shape[1]
    advice = Advice(np.arange(18), cells, cells[::-1], np.arange(len(base)) / 4, policy)
    settings = {**BUSY, "case_limit": 60, "opponents": "policy,spread,cbretaliate"}
    return play(base, advice, preset=preset, **settings)


def changed_in_play(preset):
    runner = start(preset=preset, **BUSY)
    for cursor in range(50, 400, 50):
        run = play_to(runner, cursor)
        runner.change(alpha=cursor / 400, learning=cursor != 100, switch_every=cursor // 10)
        runner.give(InputKind.REMOVE_CASE, int(case_base(run).ids[-1]))
        runner.give(InputKind(cursor // 50 % 2), cursor % 27)
    return runner.finish()


def forked(game, run, **changes):
    runner = Runner(game, run().forked(130, "fork"))
    runner.change(**changes)
    return runner.finish()


def resumed(game, run):
    return Runner(game, run().until(207)).finish()


def match(cases=None, external=None, **settings):
    settings = ChessSettings.of(**{"games": 8, "depth": 2, "seed": 5, **settings})
    return Runner(chess_game.CHESS, chess_game.begin(settings, cases), external).finish()


def last_move(run):
    return max(map(move_code, board_at(run, run.steps).legal_moves))


def match_with_removals():
    runner = Runner(chess_game.CHESS, match(games=3))
    runner.change(games=8)
    for case in (0, 1, 5):
        runner.give(InputKind.REMOVE_CASE, case)
    return runner.finish()


def learned(rating_rule):
    games = [played_game(match(), number) for number in range(3)]
    moves = [ExternalGame(chess.Board(), [m.move for m in g.moves], g.result) for g in games]
    return learn(moves, settings=ChessSettings(rating_rule=rating_rule))


def runs():
    for agent in AGENTS.split():
        yield agent, partial(play, agent=agent, games=6, seed=1)
    replies = {"opponents": "hugger,spread", "replies": "hugger=223,spread=111"}
    yield "per-opponent", partial(play, agent="per-opponent", games=2, **replies)
    outside = partial(start, None, None, lambda run: run.steps % 27, agent="outside", games=1)
    yield "outside", lambda: outside().finish()
    for name, value in REFINEMENTS.items():
        yield f"paper {name}", partial(play, games=6, **{name: value})
    for preset in ("paper", "refined"):
        busy = partial(play, preset=preset, opponent_preset=preset, **BUSY)
        yield preset, partial(play, preset=preset, games=60)
        yield f"{preset} retaliate", partial(play, preset=preset, agent="retaliate", games=15)
        for name, value in OPTIONS.items():
            yield f"{preset} {name}", partial(play, preset=preset, games=6, seed=2, **{name: value})
        yield f"{preset} busy", busy
        yield f"{preset} busy, random", partial(busy, retrieval="random", case_megabytes=0.005)
        yield f"{preset} relearning", partial(with_relearning, **busy.keywords, relearn_every=7)
        yield f"{preset} from cases", partial(from_cases, preset)
        yield f"{preset} changed", partial(changed_in_play, preset)
        yield f"{preset} forked", partial(forked, DOMINATION, busy, epsilon=0.5, local_rate=0.6)
        yield f"{preset} resumed", partial(resumed, DOMINATION, busy)
        for player in ("ab", "abr", "ace", "mace1", "mace2", "mace3", "replay"):
            yield f"chess {preset} {player}", partial(match, preset=preset, player=player)
        both = partial(match, preset=preset, opponent="mace1")
        yield f"chess {preset} two learners", partial(both, depth=3)
        yield f"chess {preset} from cases", lambda both=both: both(both(), seed=6)
        yield f"chess {preset} forked", partial(forked, chess_game.CHESS, both, player="mace3")
        yield f"chess {preset} resumed", partial(resumed, chess_game.CHESS, both)
    for order in ("from-square-reversed", "to-square", "to-square-reversed"):
        yield f"chess {order}", partial(match, move_order=order, games=2)
    for rule in ("halfway", "mean", "backup"):
        yield f"chess {rule}", partial(match, rating_rule=rule, patterns=True)
        yield f"chess learned by {rule}", partial(learned, rule)
    yield "chess human", partial(match, None, last_move, opponent="human", games=2)
    yield "chess removals", match_with_removals


RUNS = dict(runs())


def digests(run):
    """Tables without rows are left out."""
    tables = sorted(rows_of(run).items())
    return {name: hashlib.sha256(rows).hexdigest()[:8] for name, rows in tables if rows}


@pytest.mark.parametrize("name", RUNS)
def test_a_run_has_the_record_that_it_always_had(name):
    assert digests(RUNS[name]()) == json.loads(DIGESTS.read_text())[name]


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(digests(run()))}" for name, run in RUNS.items()]
    DIGESTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
