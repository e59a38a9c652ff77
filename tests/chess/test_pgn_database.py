import chess
import pytest

from qtviz.chess.explorer import explore
from qtviz.chess.pgn.collection import GameCollection
from qtviz.chess.pgn.database import learn_from
from qtviz.runs.errors import Cancelled

GAMES = '[Result "1-0"]\n\n1. e4 e5 1-0\n\n[Result "1-0"]\n\n1. d4 d4 1-0\n'


def test_a_game_that_breaks_off_is_stored_but_not_rated():
    run = learn_from(GameCollection.from_text(GAMES, "two.pgn"))
    assert {case.move.uci(): case.rating for case in explore(run, 0, chess.Board()).exact} == {
        "e2e4": 0.75,
        "d2d4": 0.5,
    }
    assert len(run.about["learned"]["skipped"]) == 1


def test_learning_can_be_cancelled():
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        learn_from(GameCollection.from_text(GAMES, "two.pgn"), cancel)
