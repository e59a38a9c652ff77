import math
import os
import threading
import time
from functools import partial

import pytest

from qtviz.chess.engine import Engine, search_limit
from qtviz.chess.game import CHESS, begin
from qtviz.chess.schema import Side, Source
from qtviz.chess.settings import ChessSettings
from qtviz.chess.summary import summarise
from qtviz.chess.uci import EngineError
from qtviz.runs.runner import Runner
from tests.chess.engines import STOCKFISH, needs_stockfish, scripted_engine
from tests.chess.games import played_game
from tests.chess.oracle import contents


@pytest.fixture
def fake(tmp_path):
    return partial(scripted_engine, tmp_path)


def heard(tmp_path):
    log = tmp_path / "a fake engine.log"
    return log.read_text().splitlines() if log.exists() else []


def assert_ended(tmp_path):
    with pytest.raises(ProcessLookupError):
        os.kill(int(heard(tmp_path)[0]), 0)


def against(path, **values):
    settings = ChessSettings(**{"opponent": "engine", "games": 1, **values})
    with Engine(path, settings) as engine:
        return Runner(CHESS, begin(settings), engine).finish()


@needs_stockfish
def test_stockfish_wins_and_a_resumed_run_is_the_same():
    run = against(STOCKFISH, games=2, player="ace")
    assert summarise(run).score.tolist() == [0, 0]
    moves = played_game(run, 0).moves
    assert {move.source for move in moves if move.side == Side.OPPONENT} == {Source.ENGINE}
    with Engine(STOCKFISH, run.settings) as engine:
        assert contents(Runner(CHESS, run.until(9), engine).finish()) == contents(run)
    assert contents(Runner(CHESS, run.forked(5, "no engine needed")).finish()) == contents(run)


@needs_stockfish
def test_finished_games_outlive_the_engine():
    settings = ChessSettings(player="ace", opponent="engine", games=2)
    with Engine(STOCKFISH, settings) as engine:
        playing = Runner(CHESS, begin(settings), engine)
        while not len(playing.run.record["games"]):
            playing.advance(1)
    with pytest.raises(EngineError, match="has been stopped"):
        playing.finish()
    assert len(summarise(playing.run)) == 1


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ({"answer": "sys.exit(3)"}, "died in rnbq"),
        ({"greeting": "sys.exit(3)"}, "died while starting"),
        ({"answer": "time.sleep(60)"}, "did not answer within 1 s in rnbq"),
        ({"greeting": "time.sleep(60)"}, "did not answer within 1 s while starting"),
        ({"answer": "print('bestmove a1a8', flush=True)"}, "illegal.*a1a8"),
        ({"answer": "print('bestmove (none)', flush=True)"}, "gave no move"),
        ({"answer": "print('bestmove 0000', flush=True)"}, "gave no move"),
    ],
)
def test_a_failing_engine_is_named_and_ended(fake, tmp_path, caplog, script, fault):
    timeout = 1 if "answer within" in fault else 20
    with pytest.raises(EngineError, match=f"a fake engine .*{fault}"):
        against(fake(**script), engine_timeout=timeout)
    assert_ended(tmp_path)
    assert not caplog.records


def test_a_missing_engine_is_named(tmp_path):
    (tmp_path / "text").write_text("no program")
    with pytest.raises(EngineError, match="No engine is chosen"):
        against("")
    for name in ("absent", "text"):
        with pytest.raises(EngineError, match=f"{name} cannot be started"):
            against(str(tmp_path / name))


def test_strength_limits_reach_the_engine(fake, tmp_path):
    with pytest.raises(EngineError, match="died"):
        against(fake("sys.exit()"), engine_depth=4, engine_nodes=500, engine_elo=1200)
    assert {
        "setoption name UCI_LimitStrength value true",
        "setoption name UCI_Elo value 1200",
        "go depth 4 nodes 500",
    } <= set(heard(tmp_path))
    with pytest.raises(EngineError, match=r"UCI_Elo.*at least 1000"):
        against(fake(), engine_elo=500)


@pytest.mark.parametrize(
    ("name", "values", "request_"),
    [
        ("Stockfish 17", {}, "go depth 3"),
        ("Other", {"engine_elo": 1200}, "go movetime 1500"),
        ("Other", {"engine_elo": 1200, "engine_timeout": 2}, "go movetime 1000"),
        ("Stockfish 17", {"engine_elo": 1500}, "go depth 4 movetime 1500"),
    ],
)
def test_a_rating_is_given_time_to_search(fake, tmp_path, name, values, request_):
    with pytest.raises(EngineError, match="died"):
        against(fake("sys.exit()", f"print('id name {name}')"), **values)
    assert heard(tmp_path)[-1] == request_


def test_stockfish_may_reach_the_depth_at_which_it_chooses():
    """Its levels by `Skill` in its search.cpp: that of versions 11 to 15, and that of 16 on."""
    for elo in range(1320, 3191, 10):
        share = (elo - 1320) / (3190 - 1320)
        new = min(19, ((37.2473 * share - 40.8525) * share + 22.2943) * share - 0.311438)
        old = min(20, (max(0, elo - 1346.6) / 143.4) ** (1 / 0.806))
        depth = search_limit(ChessSettings(engine_elo=elo), "Stockfish").depth
        assert depth >= 1 + math.ceil(max(old, new))


def test_the_path_in_the_settings_is_never_started(fake, tmp_path):
    with pytest.raises(EngineError, match="absent"):
        against(str(tmp_path / "absent"), engine_path=fake())
    assert heard(tmp_path) == []


@pytest.mark.parametrize(("stage", "line"), [("answer", "go depth 3"), ("greeting", "uci")])
def test_closing_from_another_thread_interrupts(fake, tmp_path, stage, line):
    settings = ChessSettings(opponent="engine")
    engine = Engine(fake(**{stage: "time.sleep(60)"}), settings)

    def interrupt():
        deadline = time.monotonic() + 30
        while line not in heard(tmp_path) and time.monotonic() < deadline:
            time.sleep(0.01)
        engine.close()

    playing, other = Runner(CHESS, begin(settings), engine), threading.Thread(target=interrupt)
    other.start()
    with pytest.raises(EngineError, match="has been stopped"):
        playing.finish()
    other.join()
    assert_ended(tmp_path)
