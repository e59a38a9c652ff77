from dataclasses import replace

import numpy as np
import pytest

from qtviz.api.matches import Match
from qtviz.chess.encoding import move_code, position_of
from qtviz.chess.game import CHESS
from qtviz.chess.played import board_at
from qtviz.chess.playouts import Playouts
from qtviz.chess.what_if import ChessWhatIf, Continuations
from qtviz.chess.why import why
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import silent
from qtviz.runs.record import InputKind
from qtviz.runs.runner import Runner
from tests.chess.oracle import best_moves, play


def late_case_move(run):
    rows = run.record["steps"].read()
    return int(rows["step"][rows["case"] >= 0][-1])


def forked(run, step, seed, move):
    """The game played to its end by an ordinary runner."""
    game = run.record.game_at(step + 1)
    start = replace(run.until(step), settings=run.settings.changed(seed=seed, games=game + 1))
    runner = Runner(CHESS, start)
    runner.give(InputKind.PLAY, move_code(move))
    return runner.finish()


@pytest.mark.parametrize(
    "settings",
    [{}, {"preset": "refined", "opponent": "mace1"}, {"player": "abr", "opponent": "mace2"}],
)
def test_each_playout_is_the_fork_with_that_seed(settings):
    run = play(games=12, depth=2, seed=5, **settings)
    reason = why(run, (step := late_case_move(run)) + 1)
    playouts, replies = Playouts(run, step), set()
    for seed in [0, 1, 2, 3, 0]:
        positions, score = playouts.play(seed, move_code(reason.move), silent)
        fork = forked(run, step, seed, reason.move)
        end = board_at(fork, fork.steps)
        assert (len(positions), positions[-1]) == (fork.steps - step + 1, position_of(end))
        assert score == {None: 0.5, reason.board.turn: 1}.get(
            end.turn ^ True if end.is_checkmate() else None, 0
        )
        replies.add(playouts.play(seed, None, silent)[0][1])
    searched = set()
    for move in best_moves(reason.board, 2):
        after = reason.board.copy()
        after.push(move)
        searched.add(position_of(after))
    assert replies <= searched


def test_python_gives_what_the_window_reaches_in_stages():
    run = play(games=12, depth=2, seed=5)
    cursor = late_case_move(run) + 1
    whole, stages = Match(run).what_if(cursor, seeds=12, length=5), Continuations(run, cursor, 5)
    assert len(stages.play(12, seconds=0).scores) == 1
    assert np.array_equal(stages.play(12).other, whole.other)
    assert whole.taken.shape == (12, 6)
    assert whole.difference.mean == pytest.approx(np.mean(whole.scores @ [1, -1]))
    with pytest.raises(SettingError, match="from a case"):
        Match(run).what_if(2)
    with pytest.raises(SettingError, match="seeds"):
        Match(run).what_if(cursor, seeds=0)


@pytest.mark.parametrize(
    ("scores", "told"),
    [
        ([[1, 0]] * 9 + [[1, 1]], "is better than the search's move: it scores 100% against 10%"),
        ([[0, 1]] * 8, "is worse than"),
        ([[0, 1]] * 2, "not clearly"),
        ([[1, 0], [0, 1], [1, 0]], "not clearly"),
        ([[0.5, 0.5]] * 3, "the same result"),
    ],
)
def test_the_sentence_names_a_winner_only_on_evidence(scores, told):
    leads, names = np.zeros((len(scores), 2)), ("the case's e4", "the search's move")
    assert told in ChessWhatIf(leads, leads, names, "", "", np.array(scores), 0).sentence
