"""A chess match in progress, rebuilt from its record. Importing this loads Numba."""

from typing import Any

import chess
import numpy as np

from qtviz.chess.cases import removed_ids
from qtviz.chess.codes import Position, board_of, legal_move, move_of, position_in, position_of
from qtviz.chess.kernels.match import advance, replay
from qtviz.chess.kernels.memory import Memory, new_memory, with_room
from qtviz.chess.kernels.search import new_stack
from qtviz.chess.kernels.state import FALLBACKS, HUMAN, LONGEST_GAME, UNOPENED, new_match, new_sheet
from qtviz.chess.layout import NO_CASE, NO_MOVE, STANDING, Side
from qtviz.chess.played import ChessRun
from qtviz.chess.settings import PLAYERS, ChessSettings
from qtviz.runs.errors import SettingError
from qtviz.runs.record import Batch, InputKind

_MAX_CODE = 1 << 15


def _require(condition: Any, fault: str) -> None:
    if not np.all(condition):
        raise ValueError(fault)


def _rebuilt_memory(run: ChessRun) -> Memory:
    cases = run.record["cases"].read()
    _require(cases["side"] <= 1, "a case belongs to neither side")
    _require(cases["turn"] <= 1, "a case has neither colour to move")
    memory = new_memory(cases)
    for rows in run.record["ratings"].pieces():
        _require((rows["case"] >= 0) & (rows["case"] < len(cases)), "it rates a case that it lacks")
        _require((rows["rating"] >= 0) & (rows["rating"] <= 1), "a rating lies outside 0 to 1")
        for count in ("wins", "draws", "losses"):
            _require(rows[count] >= 0, f"a case has a negative number of {count}")
        for name, _ in STANDING:
            memory.standings[name][rows["case"]] = rows[name]
    removed = removed_ids(run, run.steps)
    _require((removed >= 0) & (removed < len(cases)), "it removes a case that it lacks")
    memory.standings["removed"][removed] = True
    return memory


class ChessSimulation:
    """Implements `Simulation`. Raises `ValueError` for a record that no match could have left."""

    def __init__(self, run: ChessRun) -> None:
        self._match, self._stack, self._sheet = new_match(), new_stack(), new_sheet()
        self._state, self._memory = self._match.state[0], _rebuilt_memory(run)
        size = self._memory.size[0]
        kept = self._memory.cases["side"][:size][~self._memory.standings["removed"][:size]]
        self._match.players["cases"] = np.bincount(kept, minlength=len(Side))
        self._state["step"], self._state["game"] = run.steps, len(run.record["games"])
        self._reopen_game(run)
        self.configure(run.settings_at(run.steps))

    def _reopen_game(self, run: ChessRun) -> None:
        span = run.record.game_span(len(run.record["games"]))
        _require(len(span) <= LONGEST_GAME, "its last game is longer than the rules allow")
        self._state["plies"] = len(span) - 1 if span else UNOPENED
        if not span:
            return
        rows = run.record["steps"].read(span.start + 1)
        known = (rows["case"] >= NO_CASE) & (rows["case"] < self._memory.size[0])
        _require(known, "a move comes from a case that it lacks")
        board, plies = chess.Board(), self._match.plies[: len(span)]
        plies[list(Position._fields)][0] = position_of(board)
        plies["move"][:-1], plies["case"][:-1] = rows["move"], rows["case"]
        _require(replay(plies, self._stack.moves) == len(rows), "its last game has an illegal move")
        # The kernel counts on a game that is still open: it has a move, and a bounded length.
        for code in rows["move"].tolist():
            board.push(move_of(code))
            _require(board.halfmove_clock < 100, "its last game goes on past fifty quiet moves")
        over = board.is_game_over() or board.is_repetition()
        _require(not over, "its last game is over but has no result")
        self._state["quiet_plies"] = board.halfmove_clock
        for side, player in enumerate(self._match.players):
            own = rows["case"][(self._state["game"] + side) % 2 :: 2]
            player["moves"], player["case_moves"] = len(own), np.count_nonzero(own != NO_CASE)

    @property
    def _in_game(self) -> bool:
        return bool(self._state["plies"] != UNOPENED)

    @property
    def waiting(self) -> InputKind | None:
        state = self._state
        if not self._in_game or state["given"] != NO_MOVE:
            return None
        mover = self._match.players[(state["game"] + state["plies"]) % 2]
        return InputKind.PLAY if mover["fallback"] >= HUMAN else None

    def advance(self, steps: int) -> Batch:
        self._memory = memory = with_room(self._memory, len(Side))
        stored, sheet = int(memory.size[0]), self._sheet
        sheet.filled[0] = 0
        advance(self._match, memory, self._stack, sheet, int(min(steps, len(sheet.steps))))
        filled = dict(zip(sheet._fields, sheet.filled.item(), strict=False))
        playable = steps > 0 and self._state["game"] < self._state["games"]
        if playable and not filled["steps"] and self.waiting is None:
            self._sheet = new_sheet(matches=2 * len(sheet.matches))
            return self.advance(steps)
        batch = {name: getattr(sheet, name)[:count] for name, count in filled.items()}
        return {**batch, "cases": memory.cases[stored : memory.size[0]]}

    def configure(self, settings: ChessSettings) -> None:
        state = self._state
        state["seed"], state["games"], state["depth"] = (
            settings.seed,
            settings.games,
            settings.depth,
        )
        state["by_target"] = settings.move_order.startswith("to-square")
        state["reversed"] = settings.move_order.endswith("reversed")
        state["by_mean"] = settings.rating_rule == "mean"
        for player, name in zip(self._match.players, settings.sides, strict=True):
            traits = PLAYERS[name]
            player["fallback"], player["near"] = FALLBACKS[traits.fallback], traits.near
            player["learns"], player["watches"] = traits.learns, traits.watches

    def give(self, kind: InputKind, value: int) -> None:
        if kind == InputKind.PLAY:
            self._play(value)
        elif kind == InputKind.REMOVE_CASE:
            self._remove(value)
        else:
            raise SettingError("In chess a move can only be given for the side that is to move.")

    def _play(self, code: int) -> None:
        if not self._in_game:
            raise SettingError("No game is open: step on to the next one before giving a move.")
        board = board_of(position_in(self._match.plies[self._state["plies"]]))
        if legal_move(board, code) is None:
            known = 0 <= code < _MAX_CODE and code & 7 <= chess.KING
            name = move_of(code).uci() if known else f"Move {code}"
            raise SettingError(f"{name} is not a legal move in {board.epd()}.")
        self._state["given"] = code

    def _remove(self, case: int) -> None:
        memory = self._memory
        if not 0 <= case < memory.size[0] or memory.standings["removed"][case]:
            raise SettingError(f"There is no case {case} to remove at this moment.")
        memory.standings["removed"][case] = True
        self._match.players["cases"][memory.cases["side"][case]] -= 1
