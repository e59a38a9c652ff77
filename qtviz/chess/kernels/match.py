"""The match loop: choosing moves, ending games and learning from them."""

from typing import Any

import chess
import numpy as np
from chess import PAWN

from qtviz.chess.codes import Position, position_of
from qtviz.chess.kernels.memory import BOTH_COLORS, Memory, Verdict, match, rate, remember
from qtviz.chess.kernels.moves import (
    EVERY_MOVE,
    MAX_MOVES,
    ZERO,
    Moves,
    generate,
    has_move,
    is_among,
    played,
    sort,
)
from qtviz.chess.kernels.patterns import NOT_SEARCHED, narrow, rate_patterns
from qtviz.chess.kernels.position import (
    checkers,
    is_insufficient,
    is_same,
    load,
    parts,
    store,
    taken,
    type_at,
)
from qtviz.chess.kernels.search import Stack, best_moves
from qtviz.chess.kernels.state import ENGINE, FIRST, HUMAN, RANDOM, UNOPENED, Match, Sheet
from qtviz.chess.layout import DRAW, LOSS, NO_CASE, NO_MOVE, WIN, Ending, Event, Source
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.kernels.streams import below, mix, restart, uniform
from qtviz.runs.table import Rows

_START = Position(*(np.uint64(field) for field in position_of(chess.Board())))
_RESULT_EVENTS = np.array([Event.LOSS, Event.DRAW, Event.WIN], np.int64)


@small
def _note(events: Rows, filled: Any, step: int, kind: int) -> None:
    events[filled.events].step, events[filled.events].kind = step, kind
    filled.events += 1


@small
def _try_cases(matches: Rows, step: int, streams: Any, side: int) -> int:
    """The first case whose rating is above a number drawn for it, or `NO_CASE`."""
    chosen = NO_CASE
    for index in range(len(matches)):
        row = matches[index]
        row.step, row.draw = step, uniform(streams, side) if chosen == NO_CASE else np.nan
        if row.rating > row.draw:
            chosen = row.case
    return chosen


@small
def _first_in_order(tied: Moves, state: Any) -> int:
    first, least = NO_MOVE, 1 << 16
    for index in range(len(tied)):
        origin, target, promotion = parts(tied[index])
        key = target << 9 | origin << 3 | promotion if state.by_target else tied[index]
        if state.reversed:
            key = -key
        if key < least:
            first, least = tied[index], key
    return first


@small
def _replayed(win: Any, plies: Rows) -> int:
    """The next move of a won game, or `NO_MOVE` if `plies` have strayed from it."""
    for index in range(len(plies)):
        if win[index] != plies[index].move:
            return NO_MOVE
    return int(win[len(plies)])


@inner
def _choose(game: Match, memory: Memory, stack: Stack, sheet: Sheet, side: int) -> bool:
    """Fill in the step's move and its reasons. False, with nothing done, if they do not fit."""
    state, player, filled = game.state[0], game.players[side], sheet.filled[0]
    row, position = sheet.steps[filled.steps], load(game.plies[state.plies])
    restart(game.streams, state.seed, state.step)
    if player.replays:
        row.move = _replayed(game.first_wins[side, state.game % 2], game.plies[: state.plies])
        if row.move != NO_MOVE:
            row.source = Source.REPLAY.value
            return True
    found = 0
    if player.learns:
        legal = stack.moves[: generate(position, stack.moves, ZERO, EVERY_MOVE)]
        matches = sheet.matches[filled.matches :]
        found = match(memory, side, position, player.near, legal, matches)
        if found > len(matches):
            return False
        filled.matches += found
        row.case = _try_cases(matches[:found], state.step, game.streams, side)
        if row.case != NO_CASE:
            exact = is_same(load(memory.cases[row.case]), position)
            row.move = memory.cases[row.case].move
            row.source = Source.CASE.value if exact else Source.NEAR_CASE.value
            return True
        if player.fallback == RANDOM:
            sort(legal)
            row.move, row.source = legal[below(game.streams, side, len(legal))], Source.RANDOM.value
            return True
    count, row.value = best_moves(position, state.depth, stack)
    tied, row.source = stack.moves[:count], Source.SEARCH.value
    for index in range(count):
        tie = sheet.ties[filled.ties + index]
        tie.step, tie.move = state.step, tied[index]
    filled.ties += count
    game.values[state.plies] = value = ZERO + row.value
    # Where cases were passed over, patterns would only choose their moves again.
    if player.patterns and count > 1 and not found:
        count = narrow(game.patterns, side, game.plies[: state.plies + 1], tied, value, state)
        if count < len(tied):
            row.source = Source.PATTERN.value
    if player.fallback == FIRST:
        row.move = _first_in_order(tied, state)
    else:
        row.move = tied[below(game.streams, side, count)]
    return True


@small
def _ending(plies: Rows, last: int, quiet_plies: int, moves: Moves) -> int:
    position = load(plies[last])
    can_move = has_move(position, moves, ZERO)
    if not can_move and checkers(position):
        return Ending.CHECKMATE.value
    if is_insufficient(position):
        return Ending.INSUFFICIENT_MATERIAL.value
    if not can_move:
        return Ending.STALEMATE.value
    seen = 1
    for back in range(2, quiet_plies + 1, 2):
        seen += is_same(load(plies[last - back]), position)
    if seen >= 3:
        return Ending.THREEFOLD_REPETITION.value
    return Ending.FIFTY_MOVES.value if quiet_plies >= 100 else Ending.NONE.value


@inner
def _conclude(game: Match, memory: Memory, sheet: Sheet, ending: int) -> None:
    """Record the game that has just ended, and let the learners rate their cases."""
    state, filled = game.state[0], sheet.filled[0]
    plies, row = game.plies[: state.plies], sheet.games[filled.games]
    filled.games += 1
    white_score = DRAW
    if ending == Ending.CHECKMATE.value:
        white_score = WIN if state.plies % 2 else LOSS
    row.step, row.ending, row.line = state.step, ending, 0
    row.score = WIN - white_score if state.game % 2 else white_score
    _note(sheet.events, filled, state.step, _RESULT_EVENTS[row.score])
    for index in range(len(plies)):
        row.line = mix(row.line + np.uint64(plies[index].move))
    for side in range(2):
        player = game.players[side]
        row.moves[side], row.case_moves[side] = player.moves, player.case_moves
        row.cases[side], player.moves, player.case_moves = player.cases, 0, 0
        turn, score = (state.game + side + 1) % 2, WIN - row.score if side else row.score
        win = game.first_wins[side, state.game % 2]
        if score == WIN and win[0] == NO_MOVE:
            for index in range(len(plies)):
                win[index] = plies[index].move
        if player.patterns:
            written = sheet.patterns[filled.patterns]
            written.step, written.side = state.step, side
            rate_patterns(game.patterns, side, plies, game.values, turn, score, state, written)
            filled.patterns += 1
        if player.learns:
            colors = BOTH_COLORS if player.watches else 1 << turn
            verdict = Verdict(state.step, state.game, white_score, side, colors, state.rating_rule)
            filled.ratings += rate(memory, plies, verdict, sheet.ratings[filled.ratings :])
    state.game, state.plies = state.game + 1, UNOPENED


@small
def _make(game: Match, memory: Memory, sheet: Sheet, side: int) -> None:
    """Play the step's move, and store it wherever it is learned."""
    state, player, filled = game.state[0], game.players[side], sheet.filled[0]
    row, ply = sheet.steps[filled.steps], game.plies[state.plies]
    position, move = load(ply), ZERO + row.move
    for owner in range(2):
        if game.players[owner].learns if owner == side else game.players[owner].watches:
            game.players[owner].cases += remember(memory, owner, position, move, state.step)
    if player.learns and row.case == NO_CASE and player.case_moves == player.moves:
        _note(sheet.events, filled, state.step, ZERO + Event.LEFT_CASES.value)
    if row.source == Source.NEAR_CASE.value:
        _note(sheet.events, filled, state.step, ZERO + Event.NEAR_MATCH.value)
    captured = taken(position, move)
    if captured:
        _note(sheet.events, filled, state.step, ZERO + Event.CAPTURE.value)
    player.moves += 1
    player.case_moves += row.case != NO_CASE
    zeroing = captured or type_at(position, parts(move)[0]) == PAWN
    state.quiet_plies = 0 if zeroing else state.quiet_plies + 1
    ply.move, ply.case = move, row.case
    state.plies += 1
    store(game.plies[state.plies], played(position, move))


@small
def _has_room(plies: int, memory: Memory, sheet: Sheet) -> bool:
    """For any one step. The tables of games and events cannot fill before that of steps."""
    filled = sheet.filled[0]
    return bool(
        filled.steps < len(sheet.steps)
        and filled.ties + MAX_MOVES <= len(sheet.ties)
        and filled.ratings + 4 * (plies + 1) <= len(sheet.ratings)
        and filled.patterns + 2 <= len(sheet.patterns)
        and memory.size[0] + 2 <= len(memory.cases)
    )


@entry
def advance(game: Match, memory: Memory, stack: Stack, sheet: Sheet, steps: int) -> None:
    """Play up to `steps` steps. Stops after the last game, when full, or when a move is needed."""
    state, filled = game.state[0], sheet.filled[0]
    while filled.steps < steps and state.game < state.games:
        if not _has_room(state.plies, memory, sheet):
            return
        row, side = sheet.steps[filled.steps], (state.game + max(state.plies, 0)) % 2
        row.step, row.side, row.move, row.case, row.value = state.step, side, NO_MOVE, NO_CASE, 0
        fallback = game.players[side].fallback
        if state.plies == UNOPENED:
            row.source, state.plies, state.quiet_plies = Source.START.value, 0, 0
            store(game.plies[0], _START)
        else:
            game.values[state.plies] = NOT_SEARCHED
            if state.given != NO_MOVE:
                row.move, row.source, state.given = state.given, Source.FORCED.value, NO_MOVE
                if fallback >= HUMAN:
                    row.source = Source.ENGINE.value if fallback == ENGINE else Source.HUMAN.value
            elif fallback >= HUMAN or not _choose(game, memory, stack, sheet, side):
                return
            _make(game, memory, sheet, side)
            ending = _ending(game.plies, state.plies, state.quiet_plies, stack.moves)
            if ending:
                _conclude(game, memory, sheet, ending)
        state.step += 1
        filled.steps += 1


@entry
def replay(plies: Rows, moves: Moves) -> int:
    """Fill in the positions that follow the first, from the moves of all rows but the last.

    Returns how many moves were legal; it stops at one that is not.
    """
    for index in range(len(plies) - 1):
        position, move = load(plies[index]), plies[index].move
        if not is_among(move, moves[: generate(position, moves, ZERO, EVERY_MOVE)]):
            return index
        store(plies[index + 1], played(position, move))
    return len(plies) - 1


@entry
def study(memory: Memory, plies: Rows, verdict: Verdict, ratings: Rows) -> int:
    """Store and rate the moves of a replayed game. Returns how many ratings it wrote."""
    for index in range(len(plies)):
        remember(memory, verdict.side, load(plies[index]), plies[index].move, verdict.step)
    return rate(memory, plies, verdict, ratings)
