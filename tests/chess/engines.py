"""Stockfish, if it is installed, and small programs that stand in for UCI engines."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

STOCKFISH = shutil.which("stockfish", path=os.pathsep.join([*os.get_exec_path(), "/usr/games"]))
needs_stockfish = pytest.mark.skipif(STOCKFISH is None, reason="Stockfish is not installed")

SCRIPTED = """#!{python} -S
import os, sys, time
log = open(__file__ + ".log", "w", buffering=1)
print(os.getpid(), file=log)
for line in sys.stdin:
    log.write(line)
    word = line.split()[0]
    if word == "uci":
        {greeting}
        print("option name UCI_LimitStrength type check default false")
        print("option name UCI_Elo type spin default 1500 min 1000 max 2000\\nuciok", flush=True)
    elif word == "isready":
        print("readyok", flush=True)
    elif word == "go":
        {answer}
"""

GREEDY = """#!{python}
import os, sys, time, chess
with open(__file__ + ".pids", "a") as pids:
    print(os.getpid(), file=pids)
WORTH, lines = [0, 100, 300, 300, 500, 900, 0], 1
for line in sys.stdin:
    word, *rest = line.split()
    if word == "uci":
        print("id name Greedy")
        if {multipv}:
            print("option name MultiPV type spin default 1 min 1 max 9")
        print("option name UCI_Chess960 type check default false\\nuciok", flush=True)
    elif word == "isready":
        print("readyok", flush=True)
    elif rest[:2] == ["name", "MultiPV"]:
        lines = int(rest[-1])
    elif word == "position":
        board = chess.Board() if rest[0] == "startpos" else chess.Board(" ".join(rest[1:7]))
        board.chess960 = board.has_chess960_castling_rights()
        for move in rest[rest.index("moves") + 1 :] if "moves" in rest else ():
            board.push_uci(move)
    elif word == "go":
        {trouble}
        lead = sum(
            WORTH[piece.piece_type] * (1 if piece.color == board.turn else -1)
            for piece in board.piece_map().values()
        )
        moves = board.legal_moves
        found = sorted((-WORTH[board.piece_type_at(m.to_square) or 0], m.uci()) for m in moves)
        for rank, (gain, move) in enumerate(found[:lines], 1):
            print("info depth 1 multipv", rank, "score cp", lead - gain, "pv", move)
        print("bestmove", found[0][1], flush=True)
"""


def _program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def scripted_engine(folder, answer="pass", greeting="pass"):
    """It runs a statement on `uci` and one on `go`, and logs its process id and its input."""
    text = SCRIPTED.format(python=sys.executable, answer=answer, greeting=greeting)
    return _program(folder / "a fake engine", text)


def greedy_engine(folder, trouble="pass", *, multipv=True, name="greedy"):
    """It takes the dearest piece, or else plays its first move in alphabetical order, and scores
    the material that is then left. It runs `trouble` before each search.
    """
    text = GREEDY.format(python=sys.executable, trouble=trouble, multipv=multipv)
    return _program(folder / name, text)


def started(engine):
    """The process ids of a greedy engine."""
    path = Path(f"{engine}.pids")
    return [int(pid) for pid in path.read_text().split()] if path.exists() else []


def is_running(pid):
    """An orphan that was killed may stay a zombie, if the first process does not reap it."""
    try:
        os.kill(pid, 0)
        status = Path(f"/proc/{pid}/stat")
        return not (status.exists() and ") Z " in status.read_text())
    except (ProcessLookupError, FileNotFoundError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def assert_all_ended(engine):
    assert started(engine)
    assert not any(map(is_running, started(engine)))
