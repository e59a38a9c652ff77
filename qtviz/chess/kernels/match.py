"""The match loop: choosing moves, ending games and learning from them."""

import chess
import numpy as np
from chess import PAWN

from qtviz.chess import schema
from qtviz.chess.encoding import Position, position_of, type_at, unpack
from qtviz.chess.kernels import moves as movegen
from qtviz.chess.kernels import position as rules
from qtviz.chess.kernels.memory import GameResult, Memory, Ratings, match, rate, remember
from qtviz.chess.kernels.moves import ZERO, Moves, list_moves, make_move
from qtviz.chess.kernels.patterns import NOT_SEARCHED, keep_best_scored, rate_patterns
from qtviz.chess.kernels.position import Plies, load, store
from qtviz.chess.kernels.positional import best_moves
from qtviz.chess.kernels.search import SearchStack
from qtviz.chess.kernels.state import ENGINE, FIRST, HUMAN, RANDOM, UNOPENED, Buffers, Match
from qtviz.chess.schema import DRAW, LOSS, NO_CASE, NO_MOVE, WIN, Ending, Event, Source
from qtviz.chess.settings import ChessSettings, MoveOrder
from qtviz.runs.kernels.jit import entry, inner, small
from qtviz.runs.kernels.streams import Streams, below, mix, restart, uniform
from qtviz.runs.rows import Array, RowArray, choice_code

_START = Position(*(np.uint64(field) for field in position_of(chess.Board())))
_RESULT_EVENTS = np.array([Event.LOSS, Event.DRAW, Event.WIN], np.int64)
_FROM_REVERSED, _TO, _TO_REVERSED = (
    choice_code(ChessSettings, "move_order", order)
    for order in ("from-square-reversed", "to-square", "to-square-reversed")
)


@small
def _add_event(buffers: Buffers, step: int, kind: int) -> None:
    row = buffers.events[buffers.counts[0].events]
    row["step"], row["kind"] = step, kind
    buffers.counts[0].events += 1


@small
def _try_cases(matches: RowArray[schema.MatchRow], step: int, streams: Streams, side: int) -> int:
    """ACE's choice: the first case whose rating is above a number drawn for it, or `NO_CASE`."""
    chosen = NO_CASE
    for index in range(len(matches)):
        row = matches[index]
        row.step, row.draw = step, uniform(streams, side) if chosen == NO_CASE else np.nan
        if row.rating > row.draw:
            chosen = row.case
    return chosen


@small
def _first_in_order(tied: Moves, order: MoveOrder) -> int:
    first, least = NO_MOVE, 1 << 16
    for index in range(len(tied)):
        origin, target, promotion = unpack(tied[index])
        key = target << 9 | origin << 3 | promotion if order in (_TO, _TO_REVERSED) else tied[index]
        if order in (_FROM_REVERSED, _TO_REVERSED):
            key = -key
        if key < least:
            first, least = tied[index], key
    return first


@small
def _replayed(win: Array, plies: Plies) -> int:
    """The next move of a won game, or `NO_MOVE` if `plies` have left it."""
    for index in range(len(plies)):
        if win[index] != plies[index].move:
            return NO_MOVE
    return int(win[len(plies)])


@inner
def _choose(game: Match, memory: Memory, stack: SearchStack, buffers: Buffers, side: int) -> bool:
    """Fill in the step's move and its reasons. False, with nothing done, if they do not fit."""
    state, player, counts = game.state[0], game.players[side], buffers.counts[0]
    row, position = buffers.steps[counts.steps], load(game.plies[state.plies])
    settings = game.settings[0]
    restart(game.streams, settings.seed, state.step)
    if player.replays:
        row.move = _replayed(game.first_wins[side, state.game % 2], game.plies[: state.plies])
        if row.move != NO_MOVE:
            row.source = Source.REPLAY.value
            return True
    found = 0
    if player.learns:
        legal = stack.moves[: list_moves(position, stack.moves)]
        matches = buffers.matches[counts.matches :]
        if state.step != state.step_without_cases:
            found = match(memory, side, position, player.near, legal, matches)
        if found > len(matches):
            return False
        counts.matches += found
        row.case = _try_cases(matches[:found], state.step, game.streams, side)
        if row.case != NO_CASE:
            exact = rules.is_same(load(memory.cases[row.case]), position)
            row.move = memory.cases[row.case].move
            row.source = Source.CASE.value if exact else Source.NEAR_CASE.value
            return True
        if player.fallback == RANDOM:
            movegen.sort(legal)
            row.move, row.source = legal[below(game.streams, side, len(legal))], Source.RANDOM.value
            return True
    history = game.plies[state.plies - state.quiet_plies : state.plies + 1]
    count, row.value = best_moves(history, position, settings.depth, player.positional, stack)
    tied, row.source = stack.moves[:count], Source.SEARCH.value
    for index in range(count):
        tie = buffers.ties[counts.ties + index]
        tie.step, tie.move = state.step, tied[index]
    counts.ties += count
    value = ZERO + row.value
    game.values[state.plies] = value / (schema.TENTHS if player.positional else 1)
    # If matching cases were all rejected, patterns would only choose their moves again.
    if player.patterns and count > 1 and not found:
        ratings, plies = game.patterns.rows[side], game.plies[: state.plies + 1]
        count = keep_best_scored(ratings, game.patterns.found, plies, tied, value, settings)
        if count < len(tied):
            row.source = Source.PATTERN.value
    if player.fallback == FIRST:
        row.move = _first_in_order(tied, settings.move_order)
    else:
        row.move = tied[below(game.streams, side, count)]
    return True


@small
def _ending(plies: Plies, last: int, quiet_plies: int, moves: Moves) -> int:
    position = load(plies[last])
    can_move = movegen.has_move(position, moves, ZERO)
    if not can_move and rules.checkers(position):
        return Ending.CHECKMATE.value
    if rules.is_insufficient(position):
        return Ending.INSUFFICIENT_MATERIAL.value
    if not can_move:
        return Ending.STALEMATE.value
    if rules.repetitions(plies[:last], position, quiet_plies) >= 2:
        return Ending.THREEFOLD_REPETITION.value
    return Ending.FIFTY_MOVES.value if quiet_plies >= 100 else Ending.NONE.value


@inner
def _finish_game(game: Match, memory: Memory, buffers: Buffers, ending: int) -> None:
    """Record the game that has just ended, and let the learners rate their cases."""
    settings, state, counts = game.settings[0], game.state[0], buffers.counts[0]
    plies, row = game.plies[: state.plies], buffers.games[counts.games]
    counts.games += 1
    white_score = DRAW
    if ending in (Ending.CHECKMATE.value, Ending.RESIGNATION.value):
        white_score = WIN if state.plies % 2 else LOSS
    row.step, row.ending, row.line = state.step, ending, np.uint64(0)
    row.score = WIN - white_score if state.game % 2 else white_score
    _add_event(buffers, state.step, _RESULT_EVENTS[row.score])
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
        colors = schema.BOTH_COLORS if player.learns_from_both else 1 << turn
        result = GameResult(state.step, state.game, white_score, side, colors, settings.rating_rule)
        if player.patterns:
            rate_patterns(game.patterns, result, plies, game.values, settings)
            buffers.patterns[counts.patterns] = game.patterns.rows[side]
            counts.patterns += 1
        if player.learns:
            counts.ratings += rate(memory, plies, result, buffers.ratings[counts.ratings :])
    state.game, state.plies = state.game + 1, UNOPENED


@small
def _play_step(game: Match, memory: Memory, buffers: Buffers, side: int) -> None:
    """Play the step's move, and store it wherever it is learned."""
    state, player, counts = game.state[0], game.players[side], buffers.counts[0]
    row, ply = buffers.steps[counts.steps], game.plies[state.plies]
    position, move = load(ply), ZERO + row.move
    for owner in range(2):
        learner = game.players[owner]
        if learner.learns if owner == side else learner.learns_from_both:
            learner.cases += remember(memory, owner, position, move, state.step)
    if player.learns and row.case == NO_CASE and player.case_moves == player.moves:
        _add_event(buffers, state.step, ZERO + Event.LEFT_CASES.value)
    if row.source == Source.NEAR_CASE.value:
        _add_event(buffers, state.step, ZERO + Event.NEAR_MATCH.value)
    captured = rules.captured_type(position, move)
    if captured:
        _add_event(buffers, state.step, ZERO + Event.CAPTURE.value)
    player.moves += 1
    player.case_moves += row.case != NO_CASE
    zeroing = captured or type_at(position, unpack(move)[0]) == PAWN
    state.quiet_plies = 0 if zeroing else state.quiet_plies + 1
    ply.move, ply.case = move, row.case
    state.plies += 1
    store(game.plies[state.plies], make_move(position, move))


@small
def _has_room(plies: int, memory: Memory, buffers: Buffers) -> bool:
    """Whether any one step fits. The games and events cannot fill up before the steps."""
    counts = buffers.counts[0]
    return bool(
        counts.steps < len(buffers.steps)
        and counts.ties + movegen.MAX_MOVES <= len(buffers.ties)
        and counts.ratings + 4 * (plies + 1) <= len(buffers.ratings)
        and counts.patterns + 2 <= len(buffers.patterns)
        and memory.size[0] + 2 <= len(memory.cases)
    )


@entry
def advance(game: Match, memory: Memory, stack: SearchStack, buffers: Buffers, steps: int) -> None:
    """Play up to `steps` steps. Stops after the last game, when full, or when a move is needed."""
    state, counts = game.state[0], buffers.counts[0]
    while counts.steps < steps and state.game < game.settings[0].games:
        if not _has_room(state.plies, memory, buffers):
            return
        row, side = buffers.steps[counts.steps], (state.game + max(state.plies, 0)) % 2
        row.step, row.side, row.move, row.case, row.value = state.step, side, NO_MOVE, NO_CASE, 0
        fallback, ending = game.players[side].fallback, ZERO
        if state.plies == UNOPENED:
            row.source, state.plies, state.quiet_plies = Source.START.value, 0, 0
            store(game.plies[0], _START)
        elif state.given < 0:
            row.source, ending, state.given = Source.END.value, -state.given, NO_MOVE
        else:
            game.values[state.plies] = NOT_SEARCHED
            if state.given != NO_MOVE:
                row.move, row.source, state.given = state.given, Source.FORCED.value, NO_MOVE
                if fallback >= HUMAN:
                    row.source = Source.ENGINE.value if fallback == ENGINE else Source.HUMAN.value
            elif fallback >= HUMAN or not _choose(game, memory, stack, buffers, side):
                return
            _play_step(game, memory, buffers, side)
            ending = _ending(game.plies, state.plies, state.quiet_plies, stack.moves)
        if ending:
            _finish_game(game, memory, buffers, ending)
        state.step += 1
        counts.steps += 1


@entry
def replay(plies: Plies, moves: Moves) -> int:
    """Fill in the positions that follow the first, from the moves of all rows but the last.

    Returns how many moves were legal; it stops at one that is not.
    """
    for index in range(len(plies) - 1):
        position, move = load(plies[index]), plies[index].move
        if move not in moves[: list_moves(position, moves)]:
            return index
        store(plies[index + 1], make_move(position, move))
    return len(plies) - 1


@entry
def learn_game(memory: Memory, plies: Plies, result: GameResult, ratings: Ratings) -> int:
    """Store and rate the moves of a replayed game. Returns how many ratings it wrote."""
    for index in range(len(plies)):
        remember(memory, result.side, load(plies[index]), plies[index].move, result.step)
    return rate(memory, plies, result, ratings)
