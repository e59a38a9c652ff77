"""The game loop. A step is: choose, fight, update, then store or retrieve."""

from qtviz.domination.features import measure
from qtviz.domination.kernels.cases import slot_of
from qtviz.domination.kernels.cbretaliate import discard, is_due, mark_keyframe, review
from qtviz.domination.kernels.combat import fight, spawn
from qtviz.domination.kernels.dispatch import nearest_first
from qtviz.domination.kernels.retaliate import choose, copy_out, learn
from qtviz.domination.kernels.scripts import scripted_action
from qtviz.domination.kernels.state import (
    CHOICE_STREAM,
    SCHEDULE_STREAM,
    Ints,
    Learner,
    Row,
    Tape,
    World,
    whole,
)
from qtviz.domination.layout import (
    AGENT,
    NOBODY,
    OPPONENT,
    TICKS,
    TICKS_PER_POINT,
    Event,
    Mode,
    Outcome,
)
from qtviz.domination.teams import Team
from qtviz.qcases.log import Removal
from qtviz.runs.kernels.jit import entry, inner
from qtviz.runs.kernels.streams import Streams, below, mix, restart
from qtviz.runs.table import Rows

KEYFRAME_EVERY = 1024
"""Updates between keyframes, or half the table's listed cells if that is more.

A seek then reads an amount that depends on the table, not the run, and keyframes never take more
room than the updates between them.
"""

_measure = inner(measure)


@entry
def turn_after(rules: Rows, steps: Rows, last: int, turns: int, streams: Streams) -> int:
    """Which of the listed opponents plays the step after row `last`."""
    rule, before = rules[0], steps[last]
    every = rule["switch_every"]
    turn = (before["step"] + 1) // every if every else whole(before["game"]) + before["last"]
    if rule["shuffled"]:
        restart(streams, rule["seed"], turn)
        return below(streams, whole(SCHEDULE_STREAM), turns)
    return int(turn % turns)


@entry
def play(
    world: World, tape: Tape, agent: Learner, rival: Learner, unwanted: Ints, steps: int
) -> None:
    """Remove the unwanted cases and play up to `steps` steps.

    It stops after the last game, before a step that needs an input or more room in a pool, and
    after a step that calls for the weights to be learned again.
    """
    counts, mind = tape.counts[0], agent.mind[0]
    step = tape.steps[counts["steps"] - 1]["step"] + 1
    for id_ in unwanted:
        slot, reason = slot_of(agent.cases.ids, mind, id_), whole(Removal.USER.value)
        discard(agent.cases, mind, agent.notes.removals, agent.notes.counts[0], slot, step, reason)
    for _ in range(steps):
        last = counts["steps"] - 1
        before = tape.steps[last]
        if whole(before["game"]) + before["last"] >= world.rules[0]["games"]:
            return
        teams = world.turns[
            turn_after(world.rules, tape.steps, last, len(world.turns), world.streams)
        ]
        for side in range(2):
            learner = rival if side else agent
            if teams[side]["kind"] == Team.OUTSIDE and world.forced[side] == NOBODY:
                return
            if learner.mind[0]["pool_used"] + learner.mind[0]["listed"] >= len(learner.cases.pool):
                return
        row, count = tape.steps[last + 1], len(world.fighters)
        bots = tape.bots[(last + 1) * count : (last + 2) * count]
        _open(world, tape, teams, bots)
        for side in range(2):
            _decide(world, rival if side else agent, teams[side], side, row)
        fight(world, row, bots)
        for side in range(2):
            if _learns(teams[side]):
                _reflect(world, tape, rival if side else agent, teams[side], side)
        _close(tape, world.rules[0])
        if mind["next_id"] == mind["relearn_id"]:
            return


@inner
def _learns(team: Row) -> bool:
    return bool(team["kind"] == Team.RETALIATE or team["kind"] == Team.CBRETALIATE)


@inner
def _open(world: World, tape: Tape, teams: Rows, bots: Rows) -> None:
    """Begin the rows of the next step from those of the last, or with a new game."""
    index, fighters = tape.counts[0]["steps"], world.fighters
    before, row, count = tape.steps[index - 1], tape.steps[index], len(fighters)
    fresh = before["last"] != 0
    row["step"], row["game"] = before["step"] + 1, before["game"] + fresh
    row["decision"] = 0 if fresh else before["decision"] + 1
    row["state"] = 0 if fresh else before["states"][TICKS - 1]
    row["opponent"] = teams[OPPONENT]["code"]
    for side in range(2):
        row["held"][side] = 0 if fresh else before["held"][side]
    restart(world.streams, world.rules[0]["seed"], whole(row["step"]))
    for bot in range(count):
        fighter, earlier = fighters[bot], tape.bots[(index - 1) * count + bot]
        fighter["cell"], fighter["health"] = earlier["cells"][-1], earlier["health"][-1]
        if fresh:
            spawn(fighter, 2 * bot // count, world.spawn_cells, world.streams)
        bots[bot]["step"], bots[bot]["start"] = row["step"], fighter["cell"]


@inner
def _seen(mirrored: Ints, state: int, side: int) -> int:
    return whole(mirrored[state] if side == OPPONENT else whole(state))


@inner
def _decide(world: World, learner: Learner, team: Row, side: int, row: Row) -> None:
    state, action, mode = (
        _seen(world.mirrored, row["state"], side),
        world.forced[side],
        Mode.FORCED.value,
    )
    if _learns(team):
        note = learner.notes.updates[learner.notes.counts[0]["updates"]]
        traits, actor = learner.traits[0], CHOICE_STREAM + side
        action, mode = choose(learner.table, traits, state, action, world.streams, actor, note)
        if traits["nearest_bots"] and mode != Mode.FORCED:
            action = nearest_first(world, side, action)
    elif action == NOBODY:
        action, mode = scripted_action(world, team, side, state), Mode.SCRIPTED.value
    row["actions"][side], row["modes"][side], world.forced[side] = action, mode, NOBODY
    size = world.rules[0]["bots"]
    for bot in range(size):
        world.fighters[side * size + bot]["order"] = world.destinations[action, bot]


@inner
def _reflect(world: World, tape: Tape, learner: Learner, team: Row, side: int) -> None:
    """A learner's work once the step has been fought."""
    traits, mind, notes = learner.traits[0], learner.mind[0], learner.notes
    row, counts = tape.steps[tape.counts[0]["steps"]], notes.counts[0]
    step, note = whole(row["step"]), notes.updates[counts["updates"]]
    counts["updates"] += 1
    state = _seen(world.mirrored, row["state"], side)
    next_state = _seen(world.mirrored, row["states"][TICKS - 1], side)
    learn(learner.table, traits, mind, world.utility, state, next_state, note)
    unbroken = row["decision"] > 0 and mind["last_step"] == step - 1
    mind["watched"] = min(mind["watched"] + 1, traits["window"]) if unbroken else 1
    if team["kind"] == Team.CBRETALIATE and mind["watched"] == traits["window"]:
        _look_back(world, tape, learner, team, side)
    note["step"], note["watched"], mind["last_step"] = step, mind["watched"], step
    if mind["stale"] >= max(KEYFRAME_EVERY, mind["listed"] // 2):
        first = copy_out(learner.table, mind, learner.cases.pool, step) + mind["pool_shift"]
        mark_keyframe(notes.keyframes, counts, mind, step, first, mind["listed"])


@inner
def _look_back(world: World, tape: Tape, learner: Learner, team: Row, side: int) -> None:
    traits, mind, counts = learner.traits[0], learner.mind[0], learner.notes.counts[0]
    stop = tape.counts[0]["steps"] + 1
    first, row, removed = stop - traits["window"], tape.steps[stop - 1], counts["removals"]
    points = learner.notes.reviews[counts["reviews"]]["points"]
    for whose in range(2):
        scorer = side ^ whose
        points[whose] = row["held"][scorer] // TICKS_PER_POINT
        if tape.steps[first]["decision"] > 0:
            points[whose] -= tape.steps[first - 1]["held"][scorer] // TICKS_PER_POINT
    if not is_due(traits, mind, points[0] - points[1], whole(row["step"])):
        return
    bots = tape.bots[first * len(world.fighters) : stop * len(world.fighters)]
    query = learner.notes.queries[counts["reviews"]]
    _measure(tape.steps[first:stop], bots, side, world.owners, world.distances, query)
    outcome = review(learner, row, team["enemy_label"], mix(~world.streams[CHOICE_STREAM + side]))
    stored, retrieved = outcome == Outcome.STORED, outcome == Outcome.RETRIEVED
    if stored or retrieved or traits["living_cases"]:
        mind["watched"] = 0
    if side == AGENT:
        _flag(tape, Event.STORE, stored)
        _flag(tape, Event.RETRIEVAL, retrieved)
        _flag(tape, Event.EVICTION, counts["removals"] > removed + (outcome == Outcome.REVISED))


@inner
def _close(tape: Tape, rules: Row) -> None:
    counts = tape.counts[0]
    before, row = tape.steps[counts["steps"] - 1], tape.steps[counts["steps"]]
    captured = False
    for tick in range(TICKS):
        captured |= row["states"][tick] != row["state"]
    _flag(tape, Event.CAPTURE, captured)
    _flag(tape, Event.OPPONENT_CHANGE, row["step"] > 0 and row["opponent"] != before["opponent"])
    ours, theirs, played = row["held"][AGENT], row["held"][OPPONENT], row["decision"] + 1
    row["last"] = max(ours, theirs) >= rules["held_limit"] or played >= rules["decision_limit"]
    if row["last"]:
        game = tape.games[counts["games"]]
        counts["games"] += 1
        game["step"], game["opponent"], game["decisions"] = row["step"], row["opponent"], played
        score = game["score"]
        score[AGENT], score[OPPONENT] = ours // TICKS_PER_POINT, theirs // TICKS_PER_POINT
        _flag(tape, Event.LOSS, score[AGENT] < score[OPPONENT])
    counts["steps"] += 1


@inner
def _flag(tape: Tape, kind: Event, happened: bool) -> None:
    """Note an event of the step that is being played, if it happened."""
    counts = tape.counts[0]
    if happened:
        event = tape.events[counts["events"]]
        counts["events"] += 1
        event["step"], event["kind"] = tape.steps[counts["steps"]]["step"], kind.value
