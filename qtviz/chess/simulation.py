"""A chess match in progress, rebuilt from its record. Importing this loads Numba."""

from itertools import product
from typing import Any

import chess
import numpy as np

from qtviz.chess.cases import removed_ids
from qtviz.chess.checks import MOVE_CODES, limits
from qtviz.chess.encoding import board_of, color_of, legal_move, move_of, position_in
from qtviz.chess.kernels.match import advance, replay
from qtviz.chess.kernels.memory import Memory, new_memory, with_room
from qtviz.chess.kernels.patterns import NOT_SEARCHED
from qtviz.chess.kernels.position import plies_of
from qtviz.chess.kernels.search import new_stack
from qtviz.chess.kernels.state import FALLBACKS, LONGEST_GAME, UNOPENED, new_buffers, new_match
from qtviz.chess.patterns import patterns_at
from qtviz.chess.played import ChessRun, move_rows
from qtviz.chess.schema import NO_CASE, NO_MOVE, Ending, Side, Source
from qtviz.chess.settings import PLAYERS, ChessSettings
from qtviz.chess.summary import first_win
from qtviz.runs.errors import SettingError
from qtviz.runs.progress import Progress
from qtviz.runs.record import Batch, InputKind
from qtviz.runs.rows import settings_rows
from qtviz.runs.table import Rows
from qtviz.runs.validation import require_ranges


def _require(condition: Any, problem: str) -> None:
    if not np.all(condition):
        raise ValueError(problem)


def _rebuilt_memory(run: ChessRun) -> Memory:
    cases, allowed = run.record["cases"].read(), limits(run)
    require_ranges("cases", cases, allowed["cases"])
    memory = new_memory(cases)
    for rows in run.record["ratings"].pieces():
        require_ranges("ratings", rows, allowed["ratings"])
        for name in ("rating", "wins", "draws", "losses"):
            memory.stats[name][rows["case"]] = rows[name]
    removed = removed_ids(run, run.steps)
    _require((removed >= 0) & (removed < len(cases)), "it removes a case that it lacks")
    memory.stats["removed"][removed] = True
    return memory


class ChessSimulation:
    """Implements `Simulation`. Raises `ValueError` for a record that no match could have left."""

    def __init__(self, run: ChessRun) -> None:
        self._match, self._stack = new_match(run.settings), new_stack()
        self._buffers = new_buffers()
        self._state, self._memory = self._match.state[0], _rebuilt_memory(run)
        size = self._memory.size[0]
        kept = self._memory.cases["side"][:size][~self._memory.stats["removed"][:size]]
        self._match.players["cases"] = np.bincount(kept, minlength=len(Side))
        self._state.step, self._state.game = run.steps, len(run.record["games"])
        self._restore_patterns(run)
        self._restore_first_wins(run)
        self._reopen_game(run)
        self.configure(run.settings_at(run.steps))

    def _restore_patterns(self, run: ChessRun) -> None:
        allowed = limits(run)["patterns"]
        for rows in run.record["patterns"].pieces():
            require_ranges("patterns", rows, allowed)
        for side in Side:
            for row in patterns_at(run.record, run.steps, side):
                self._match.patterns.rows[side] = row

    def _restore_first_wins(self, run: ChessRun) -> None:
        for side, parity in product(Side, range(2)):
            if (game := first_win(run, run.steps, side, color_of(side, parity))) is not None:
                moves = self._load_game(run, game, f"game {game + 1}")["move"]
                self._match.first_wins[side, parity, : len(moves)] = moves

    def _load_game(self, run: ChessRun, game: int, name: str) -> Rows:
        """Fill the plies from a game that has been opened, and return the steps of its moves."""
        span = run.record.game_span(game)
        _require(len(span) <= LONGEST_GAME, f"{name} is longer than the rules allow")
        rows = move_rows(run, game)
        plies = self._match.plies[: len(rows) + 1]
        plies[:] = plies_of(chess.Board(), rows["move"])
        plies["case"][:-1] = rows["case"]
        _require(replay(plies, self._stack.moves) == len(rows), f"{name} has an illegal move")
        return rows

    def _reopen_game(self, run: ChessRun) -> None:
        span = run.record.game_span(len(run.record["games"]))
        self._state.plies = len(span) - 1 if span else UNOPENED
        if not span:
            return
        rows = self._load_game(run, len(run.record["games"]), "its last game")
        known = (rows["case"] >= NO_CASE) & (rows["case"] < self._memory.size[0])
        _require(known, "a move comes from a case that it lacks")
        searched = np.isin(rows["source"], [source for source in Source if source.is_searched])
        pawn = [
            run.settings_at(step).pawn_value(side) for step, side in rows[["step", "side"]].tolist()
        ]
        self._match.values[: len(rows)] = np.where(searched, rows["value"] / pawn, NOT_SEARCHED)
        board = chess.Board()
        # The kernel counts on a game that is still open: it has a move, and a bounded length.
        for code in rows["move"].tolist():
            board.push(move_of(code))
            _require(board.halfmove_clock < 100, "its last game goes on past fifty quiet moves")
        over = board.is_game_over() or board.is_repetition()
        _require(not over, "its last game is over but has no result")
        self._state.quiet_plies = board.halfmove_clock
        for side, player in enumerate(self._match.players):
            own = rows["case"][(self._state.game + side) % 2 :: 2]
            player.moves, player.case_moves = len(own), np.count_nonzero(own != NO_CASE)

    @property
    def waiting(self) -> InputKind | None:
        state = self._state
        if state.plies == UNOPENED or state.given != NO_MOVE:
            return None
        mover = self._match.players[(state.game + state.plies) % 2]
        return InputKind.PLAY if mover.fallback >= FALLBACKS["human"] else None

    def advance(self, steps: int, progress: Progress) -> Batch:
        self._memory = memory = with_room(self._memory, len(Side))
        stored, buffers = int(memory.size[0]), self._buffers
        buffers.counts[0] = 0
        advance(self._match, memory, self._stack, buffers, int(min(steps, len(buffers.steps))))
        counts = dict(zip(buffers._fields, buffers.counts.item(), strict=False))
        playable = steps > 0 and self._state.game < self._match.settings[0].games
        if playable and not counts["steps"] and self.waiting is None:
            self._buffers = new_buffers(matches=2 * len(buffers.matches))
            return self.advance(steps, progress)
        batch = {name: getattr(buffers, name)[:count] for name, count in counts.items()}
        return {**batch, "cases": memory.cases[stored : memory.size[0]]}

    def configure(self, settings: ChessSettings) -> None:
        self._match.settings[:] = settings_rows(ChessSettings, settings)
        for side, player in enumerate(self._match.players):
            kind = PLAYERS[settings.sides[side]]
            player.patterns, player.replays = settings.uses_patterns(side), kind.replays
            player.positional = settings.evaluation_of(side) == "positional"
            player.fallback, player.near = FALLBACKS[kind.fallback], kind.near
            player.learns, player.learns_from_both = kind.learns, kind.learns_from_both

    def give(self, kind: InputKind, value: int) -> None:
        if kind == InputKind.PLAY:
            self._play(value)
        elif kind == InputKind.REMOVE_CASE:
            self._remove(value)
        elif kind in (InputKind.RESIGN, InputKind.OFFER_DRAW):
            self._require_open_game()
            draw = Ending.AGREEMENT if value else Ending.NONE
            self._state.given = -(Ending.RESIGNATION if kind == InputKind.RESIGN else draw)
        else:
            raise SettingError("In chess a move can only be given for the side that is to move.")

    def _require_open_game(self) -> None:
        if self._state.plies == UNOPENED:
            raise SettingError("No game is open: step on to the next one before giving a move.")

    def _play(self, code: int) -> None:
        self._require_open_game()
        board = board_of(position_in(self._match.plies[self._state.plies]))
        if legal_move(board, code) is None:
            known = 0 <= code < MOVE_CODES and code & 7 <= chess.KING
            name = move_of(code).uci() if known else f"Move {code}"
            raise SettingError(f"{name} is not a legal move in {board.epd()}.")
        self._state.given = code

    def _remove(self, case: int) -> None:
        memory = self._memory
        if not 0 <= case < memory.size[0] or memory.stats["removed"][case]:
            raise SettingError(f"There is no case {case} to remove at this moment.")
        memory.stats["removed"][case] = True
        self._match.players["cases"][memory.cases["side"][case]] -= 1
