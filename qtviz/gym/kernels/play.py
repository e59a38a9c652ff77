"""The game loop. A step is: choose, move, update and, after an episode, store or retrieve.

The move comes from a transition table or from Python, which the loop calls back. Calling Python
once from a kernel costs far less than calling the learner's kernels from Python.
"""

import math
from collections.abc import Callable

import numpy as np

from qtviz.agents.kernels.cases import remove_case, slot_of
from qtviz.agents.kernels.cbretaliate import review
from qtviz.agents.kernels.episodes import RecentEpisodes, add_episode, last_window
from qtviz.agents.kernels.qlearning import choose, end_step, is_ready, learn
from qtviz.agents.kernels.sarsa import choose_as_planned, learn_on_policy
from qtviz.agents.kernels.state import Learner, QLearner
from qtviz.agents.schema import NONE, Outcome
from qtviz.gym.kernels.state import (
    CHOICE_STREAM,
    DECOY_STREAM,
    MOVE_STREAM,
    NOISE_STREAM,
    ORDER_STREAM,
    START_STREAM,
    World,
)
from qtviz.gym.schema import ENDING, REWARD, STATE, Ending, Event, TransitionRow
from qtviz.qcases.log import Removal
from qtviz.runs.kernels.jit import calling_python, entry, inner
from qtviz.runs.kernels.streams import Streams, below, restart, uniform
from qtviz.runs.rows import Ints, as_int64

Reset = Callable[[int, int], None]
Step = Callable[[int], None]


@entry
def play(
    world: World,
    learner: Learner,
    recent: RecentEpisodes,
    unwanted: Ints,
    steps: int,
    reset: Reset,
    step: Step,
) -> None:
    """Remove the unwanted cases and play up to `steps` steps.

    It stops after the last episode, when the learner needs a new batch, and if Python fails.
    """
    status, q, streams = world.status[0], learner.q, world.streams[:START_STREAM]
    counters, on_policy, actor = q.counters[0], q.settings[0].on_policy, as_int64(CHOICE_STREAM)
    for id_ in unwanted:
        slot = slot_of(learner.cases.ids, counters, id_)
        remove_case(learner.cases, learner.buffers, counters, slot, status["step"], Removal.USER)
    for _ in range(steps):
        if status["episode"] >= status["episodes"] or not is_ready(q):
            return
        row = world.steps[status["new_steps"]]
        if not _begin_step(world, row, reset):
            return
        state, forced = as_int64(row["state"]), status["forced"]
        restart(streams, status["seed"], status["step"])
        if on_policy and status["step"] > status["first_step"]:
            row["action"], row["mode"] = choose_as_planned(q, state, forced, streams, actor)
        else:
            row["action"], row["mode"] = choose(q, state, forced, streams, actor)
        if not _move(world, row, step):
            return
        next_state, terminated = as_int64(row["next_state"]), row["ending"] == Ending.TERMINATED
        if on_policy:
            restart(streams, status["seed"], status["step"] + 1)
            learn_on_policy(q, row["reward"], next_state, terminated, streams, actor)
        else:
            learn(q, row["reward"], next_state, terminated)
        if row["ending"] != Ending.NONE and status["uses_cases"]:
            _review(world, learner, recent, as_int64(row["context"]))
        end_step(q, status["step"])
        _finish_step(world, row)


@entry
def begin_plugged_step(world: World, reset: Reset) -> bool:
    """This and the next three are the parts of `play` that an agent with plug-ins leaves alone."""
    return _begin_step(world, world.steps[world.status[0]["new_steps"]], reset)


@entry
def move_plugged(world: World, step: Step) -> bool:
    status = world.status[0]
    restart(world.streams[:START_STREAM], status["seed"], status["step"])
    return _move(world, world.steps[status["new_steps"]], step)


@entry
def fills_window(world: World, q: QLearner, recent: RecentEpisodes) -> bool:
    """Whether the episode that ends with this step completes a window, which is then measured."""
    status = world.status[0]
    is_full = add_episode(q, recent, status["first_step"], status["step"], status["total_reward"])
    if is_full:
        _measure(world, as_int64(world.steps[status["new_steps"]]["context"]))
    return is_full


@entry
def finish_plugged_step(world: World, outcome: int, removed: int) -> None:
    _review_events(world, outcome, removed)
    _finish_step(world, world.steps[world.status[0]["new_steps"]])


@calling_python
def play_in_python(
    world: World,
    learner: Learner,
    recent: RecentEpisodes,
    unwanted: Ints,
    steps: int,
    reset: Reset,
    step: Step,
) -> None:
    """`play`, for environments that have no exact table."""
    play(world, learner, recent, unwanted, steps, reset, step)


@entry
def episode_seed(streams: Streams, seed: int, episode: int) -> int:
    """What an episode's `reset` is given."""
    restart(streams, seed, episode)
    return below(streams, as_int64(START_STREAM), as_int64(2**31))


@inner
def _context_of(world: World, episode: int) -> int:
    status, count = world.status[0], len(world.labels)
    turn = episode // status["switch_every"]
    if status["shuffled"]:
        restart(world.streams, status["seed"], turn)
        return below(world.streams, as_int64(ORDER_STREAM), count)
    return turn % count


@inner
def _begin_step(world: World, row: TransitionRow, reset: Reset) -> bool:
    """Fill in the step, the context and the state, after a reset if need be. False on failure."""
    status = world.status[0]
    context, state = status["context"], status["state"]
    if state == NONE:
        context = _context_of(world, status["episode"])
        if status["exact"]:
            restart(world.streams, status["seed"], status["episode"])
            draw, state = uniform(world.streams, as_int64(START_STREAM)), 0
            while world.starts[context, state] <= draw:
                state += 1
        else:
            world.reply[STATE] = NONE
            reset(context, episode_seed(world.streams, status["seed"], status["episode"]))
            state = as_int64(world.reply[STATE])
    row["step"], row["context"], row["state"] = status["step"], context, state
    return state != NONE


@inner
def _move(world: World, row: TransitionRow, step: Step) -> bool:
    """Fill in what the row's action leads to. False on failure."""
    status, reply, context = world.status[0], world.reply, row["context"]
    if status["exact"]:
        results, which = world.results[context, row["state"], row["action"]], 0
        draw = uniform(world.streams, as_int64(MOVE_STREAM))
        while results[which]["limit"] <= draw:
            which += 1
        result = results[which]
        row["next_state"], row["reward"] = result["next_state"], result["reward"]
        row["ending"] = Ending.TERMINATED.value if result["terminated"] else Ending.NONE.value
    else:
        reply[STATE] = NONE
        step(as_int64(row["action"]))
        if reply[STATE] == NONE:
            return False
        row["next_state"], row["reward"], row["ending"] = reply[STATE], reply[REWARD], reply[ENDING]
    out_of_time = status["step"] + 1 - status["first_step"] >= world.step_limits[context]
    if out_of_time and row["ending"] == Ending.NONE:
        row["ending"] = Ending.TRUNCATED.value
    status["total_reward"] += row["reward"]
    _event_if(
        status["context"] != NONE and context != status["context"], world, Event.CONTEXT_CHANGE
    )
    _event_if(status["tile_moved"], world, Event.TILE_MOVED)
    return True


@inner
def _measure(world: World, context: int) -> None:
    """The features of this episode: the context's with fresh noise, and the turn's decoys."""
    status, streams, features, own = (
        world.status[0],
        world.streams,
        world.features,
        len(world.noise),
    )
    features[0] = status["episode"] + 1  # stays only in a scenario with no features or decoys
    restart(streams, status["seed"], status["episode"] // status["switch_every"])
    for decoy in range(status["decoys"]):
        features[own + decoy] = uniform(streams, as_int64(DECOY_STREAM))
    restart(streams, status["seed"], status["episode"])
    for feature in range(own):
        # The Box–Muller transform.
        radius = math.sqrt(-2 * math.log(1 - uniform(streams, as_int64(NOISE_STREAM))))
        normal = radius * math.cos(2 * np.pi * uniform(streams, as_int64(NOISE_STREAM)))
        features[feature] = world.values[context, feature] + world.noise[feature] * normal


@inner
def _review(world: World, learner: Learner, recent: RecentEpisodes, context: int) -> None:
    """Let the learner judge the window, if one is full now that this episode is over."""
    status, counters = world.status[0], learner.q.counters[0]
    step, removed = status["step"], counters["new_removals"]
    if not fills_window(world, learner.q, recent):
        return
    window = last_window(recent, step, world.labels[context])
    outcome = review(learner, window, world.features, world.streams, as_int64(CHOICE_STREAM))
    _review_events(world, outcome, counters["new_removals"] - removed)


@inner
def _review_events(world: World, outcome: int, removed: int) -> None:
    _event_if(outcome == Outcome.STORED, world, Event.STORE)
    _event_if(outcome == Outcome.RETRIEVED, world, Event.RETRIEVAL)
    _event_if(removed > (outcome == Outcome.REVISED), world, Event.EVICTION)


@inner
def _finish_step(world: World, row: TransitionRow) -> None:
    status = world.status[0]
    status["context"], status["state"] = row["context"], row["next_state"]
    status["forced"], status["tile_moved"] = NONE, False
    status["step"] += 1
    status["new_steps"] += 1
    if row["ending"] != Ending.NONE:
        episode = world.episodes[status["new_episodes"]]
        episode["step"], episode["total_reward"] = row["step"], status["total_reward"]
        episode["context"], episode["ending"] = row["context"], row["ending"]
        status["state"], status["total_reward"], status["first_step"] = NONE, 0.0, status["step"]
        status["episode"] += 1
        status["new_episodes"] += 1


@inner
def _event_if(happened: bool, world: World, kind: Event) -> None:
    """Record an event of the step that is being played."""
    status = world.status[0]
    if happened:
        event = world.events[status["new_events"]]
        event["step"], event["kind"] = status["step"], kind.value
        status["new_events"] += 1
