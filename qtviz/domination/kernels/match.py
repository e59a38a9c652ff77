"""The game loop. A step is: choose, fight, update, then store or retrieve."""

from qtviz.agents.kernels.cases import remove_case, slot_of
from qtviz.agents.kernels.cbretaliate import extend_window, needs_review, review
from qtviz.agents.kernels.qlearning import choose, end_step, is_ready, learn
from qtviz.agents.kernels.state import Learner, QLearner, Window
from qtviz.agents.schema import NONE, Mode, Outcome
from qtviz.domination.features import measure
from qtviz.domination.kernels.assignment import assign_nearest
from qtviz.domination.kernels.combat import fight, spawn
from qtviz.domination.kernels.scripts import scripted_action
from qtviz.domination.kernels.state import CHOICE_STREAM, SCHEDULE_STREAM, Buffers, Lineup, World
from qtviz.domination.prize import prize_at, reward_for
from qtviz.domination.schema import AGENT, OPPONENT, TICKS, TICKS_PER_POINT, DecisionRow, Event
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import Team
from qtviz.qcases.log import Removal
from qtviz.runs.kernels.jit import entry, inner, shared
from qtviz.runs.kernels.streams import Streams, below, restart
from qtviz.runs.rows import Ints, RowArray, as_int64, choice_code

_SHUFFLED = choice_code(DominationSettings, "order", "random")
_DIFFERENCE = choice_code(DominationSettings, "reward", "difference")

_measure = inner(measure)
shared(reward_for)


@entry
def next_opponent(
    sides: RowArray[DominationSettings], rows: RowArray[DecisionRow], count: int, streams: Streams
) -> int:
    """Which of the `count` listed opponents plays the step after these rows."""
    rules, before = sides[AGENT], rows[-1]
    every = rules.switch_every
    turn = (before["step"] + 1) // every if every else as_int64(before["game"]) + before["last"]
    if rules.order == _SHUFFLED:
        restart(streams, rules.seed, turn)
        return below(streams, as_int64(SCHEDULE_STREAM), count)
    return turn % count


@entry
def play(
    world: World, buffers: Buffers, agent: Learner, rival: Learner, unwanted: Ints, steps: int
) -> None:
    """Remove the agent's unwanted cases and play up to `steps` steps.

    It stops after the last game, and before a step that needs an input or a new batch. If the
    agent's action was `chosen` in Python, it stops where the agent would learn.
    """
    counts, counters, rules = buffers.counts[0], agent.q.counters[0], world.settings[AGENT]
    step = buffers.steps[counts["steps"] - 1]["step"] + 1
    ours, theirs, plugged = as_int64(AGENT), as_int64(OPPONENT), world.chosen[0] != NONE
    for id_ in unwanted:
        slot = slot_of(agent.cases.ids, counters, id_)
        remove_case(agent.cases, agent.buffers, counters, slot, step, Removal.USER)
    for _ in range(steps):
        played, row = buffers.steps[: counts["steps"]], buffers.steps[counts["steps"]]
        if as_int64(played[-1]["game"]) + played[-1]["last"] >= rules.games:
            return
        turn = next_opponent(world.settings, played, len(world.matchups) // 2, world.streams)
        teams = world.matchups[2 * turn :]
        for side in range(2):
            waiting = teams[side]["kind"] == Team.OUTSIDE and world.forced[side] == NONE
            if waiting or not is_ready(rival.q if side else agent.q):
                return
        _begin_step(world, buffers, teams[OPPONENT])
        # Written out for each side: choosing between whole learners would copy them.
        _give_orders(world, agent.q, teams[AGENT], ours, row)
        _give_orders(world, rival.q, teams[OPPONENT], theirs, row)
        fight(world, row, buffers.bots[counts["steps"] * len(world.bots) :])
        if teams[AGENT]["learns"] and not plugged:
            _learn(world, buffers, agent, teams[AGENT], ours)
        if teams[OPPONENT]["learns"]:
            _learn(world, buffers, rival, teams[OPPONENT], theirs)
        if plugged:
            return
        _finish_step(buffers, rules)


@entry
def measured_window(world: World, buffers: Buffers) -> Window:
    """The agent's window that ends with the step under way. Its features go to `world.features`."""
    played, side = buffers.steps[: buffers.counts[0]["steps"]], as_int64(AGENT)
    turn = next_opponent(world.settings, played, len(world.matchups) // 2, world.streams)
    length = world.settings[AGENT].window
    _measure_window(world, buffers, len(played), length, side)
    return _score_window(world, buffers, length, world.matchups[2 * turn], side)


@entry
def measure_moment(world: World, buffers: Buffers, new_game: bool) -> int:
    """Fill `world.features` for the game so far, up to a window. Returns the row of the moment.

    That is the last step's or, for a `new_game`, a made-up one with each bot where it will spawn.
    """
    last, count = buffers.counts[0]["steps"] - 1, len(world.bots)
    if new_game:
        _begin_step(world, buffers, world.matchups[OPPONENT])
        last += 1
        for tick in range(TICKS):
            buffers.steps[last]["states"][tick] = 0
        for number in range(count):
            row, bot = buffers.bots[last * count + number], world.bots[number]
            row["cells"][TICKS - 1], row["health"][TICKS - 1] = bot["cell"], bot["health"]
    length = min(world.settings[AGENT].window, as_int64(buffers.steps[last]["decision"]) + 1)
    _measure_window(world, buffers, last, length, as_int64(AGENT))
    return last


@entry
def finish_plugged_step(
    buffers: Buffers, sides: RowArray[DominationSettings], outcome: int, removed: int
) -> None:
    """Finish the step at which `play` stopped, in which the agent `removed` so many cases."""
    _review_events(buffers, outcome, removed)
    _finish_step(buffers, sides[AGENT])


@inner
def _begin_step(world: World, buffers: Buffers, opponent: Lineup) -> None:
    """Begin the rows of the next step from those of the last, or with a new game."""
    index, count = buffers.counts[0]["steps"], len(world.bots)
    before, row, bot_rows = buffers.steps[index - 1], buffers.steps[index], buffers.bots
    new_game = before["last"] != 0
    row["step"], row["game"] = before["step"] + 1, before["game"] + new_game
    row["decision"] = 0 if new_game else before["decision"] + 1
    row["state"] = 0 if new_game else before["states"][TICKS - 1]
    row["opponent"] = opponent["code"]
    for side in range(2):
        row["held"][side] = 0 if new_game else before["held"][side]
    restart(world.streams, world.settings[AGENT].seed, as_int64(row["step"]))
    for number in range(count):
        bot, now = world.bots[number], bot_rows[index * count + number]
        earlier = bot_rows[(index - 1) * count + number]
        bot["cell"], bot["health"] = earlier["cells"][-1], earlier["health"][-1]
        if new_game:
            spawn(bot, 2 * number // count, world.spawn_cells, world.streams)
        now["step"], now["start"] = row["step"], bot["cell"]


@inner
def _give_orders(world: World, q: QLearner, team: Lineup, side: int, row: DecisionRow) -> None:
    state = world.seen_by[side, row["state"]]
    action, mode, size = world.forced[side], Mode.FORCED.value, world.settings[AGENT].bots
    if team["learns"]:
        column, mode = world.chosen[0], world.chosen[1]
        if column == NONE or side != AGENT:
            forced = NONE if action == NONE else world.column_of[side, action]
            column, mode = choose(q, state, forced, world.streams, CHOICE_STREAM + side)
        if action == NONE:
            action = world.action_of[side, column]
            if world.settings[side].nearest_bots:
                action = assign_nearest(world, side, action)
    elif action == NONE:
        action, mode = scripted_action(world, team, side, state), Mode.SCRIPTED.value
    row["actions"][side], row["modes"][side], world.forced[side] = action, mode, NONE
    for bot in range(size):
        world.bots[side * size + bot]["destination"] = world.destinations[action, bot]


@inner
def _learn(world: World, buffers: Buffers, learner: Learner, team: Lineup, side: int) -> None:
    """Tell a learner what the step brought. Its table carries over, so no game's end is final."""
    q, row = learner.q, buffers.steps[buffers.counts[0]["steps"]]
    step, state = as_int64(row["step"]), world.seen_by[side, row["state"]]
    next_state = world.seen_by[side, row["states"][TICKS - 1]]
    difference = world.settings[side].reward == _DIFFERENCE
    earned = world.earnings[prize_at(world.settings[AGENT], step)]
    learn(q, reward_for(earned, state, next_state, difference), next_state, False)
    is_full = extend_window(q.settings[0], q.counters[0], step, row["decision"] == 0)
    if is_full and team["kind"] == Team.CBRETALIATE:
        _review(world, buffers, learner, team, side)
    end_step(q, step)


@inner
def _points(steps: RowArray[DecisionRow], first: int, last: int, side: int) -> int:
    """What a side scored in these rows of one game."""
    before = steps[first - 1]["held"][side] if steps[first]["decision"] else 0
    return int(steps[last]["held"][side] // TICKS_PER_POINT - before // TICKS_PER_POINT)


@inner
def _review(world: World, buffers: Buffers, learner: Learner, team: Lineup, side: int) -> None:
    """Score and measure the window that ends with this step, for a learner to act on."""
    settings, counters = learner.q.settings[0], learner.q.counters[0]
    window = _score_window(world, buffers, settings.window, team, side)
    removed = counters["new_removals"]
    if not needs_review(settings, counters, window):
        return
    _measure_window(world, buffers, buffers.counts[0]["steps"], settings.window, side)
    outcome = review(learner, window, world.features, world.streams, CHOICE_STREAM + side)
    if side == AGENT:
        _review_events(buffers, outcome, counters["new_removals"] - removed)


@inner
def _score_window(world: World, buffers: Buffers, length: int, team: Lineup, side: int) -> Window:
    steps, last = buffers.steps, buffers.counts[0]["steps"]
    first, row = last + 1 - length, steps[last]
    span = as_int64(steps[first]["step"]), as_int64(row["step"])
    points = _points(steps, first, last, side), _points(steps, first, last, 1 - side)
    label = team["labels"][prize_at(world.settings[AGENT], row["step"])]
    origin = as_int64(row["game"]), as_int64(row["decision"]), label
    return Window(*span + points + origin)


@inner
def _measure_window(world: World, buffers: Buffers, last: int, length: int, side: int) -> None:
    stop, count = last + 1, len(world.bots)
    steps = buffers.steps[stop - length : stop]
    bots = buffers.bots[(stop - length) * count : stop * count]
    rules = world.settings[AGENT]
    _measure(rules, steps, bots, side, world.owners, world.distances, world.features)


@inner
def _review_events(buffers: Buffers, outcome: int, removed: int) -> None:
    _event_if(outcome == Outcome.STORED, buffers, Event.STORE)
    _event_if(outcome == Outcome.RETRIEVED, buffers, Event.RETRIEVAL)
    _event_if(removed > (outcome == Outcome.REVISED), buffers, Event.EVICTION)


@inner
def _finish_step(buffers: Buffers, rules: DominationSettings) -> None:
    counts = buffers.counts[0]
    before, row = buffers.steps[counts["steps"] - 1], buffers.steps[counts["steps"]]
    captured = False
    for tick in range(TICKS):
        captured |= row["states"][tick] != row["state"]
    _event_if(captured, buffers, Event.CAPTURE)
    switched = row["step"] > 0 and row["opponent"] != before["opponent"]
    _event_if(switched, buffers, Event.OPPONENT_CHANGE)
    moved = row["step"] > 0 and prize_at(rules, row["step"]) != prize_at(rules, before["step"])
    _event_if(moved, buffers, Event.PRIZE_MOVE)
    ours, theirs = row["held"][AGENT] // TICKS_PER_POINT, row["held"][OPPONENT] // TICKS_PER_POINT
    played = row["decision"] + 1
    row["last"] = max(ours, theirs) >= rules.score_limit or played >= rules.decision_limit
    if row["last"]:
        game = buffers.games[counts["games"]]
        counts["games"] += 1
        game["step"], game["opponent"], game["decisions"] = row["step"], row["opponent"], played
        game["score"][AGENT], game["score"][OPPONENT] = ours, theirs
        _event_if(ours < theirs, buffers, Event.LOSS)
    counts["steps"] += 1


@inner
def _event_if(happened: bool, buffers: Buffers, kind: Event) -> None:
    """Record an event of the step that is being played."""
    counts = buffers.counts[0]
    if happened:
        event = buffers.events[counts["events"]]
        counts["events"] += 1
        event["step"], event["kind"] = buffers.steps[counts["steps"]]["step"], kind.value
