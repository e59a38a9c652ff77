"""Rebuilds the compiled loop's state from a record, checking every value that it will use."""

import numpy as np

from qtviz.agents.kernels.episodes import RecentEpisodes, recent_episodes
from qtviz.agents.kernels.state import BATCH
from qtviz.agents.schema import NONE
from qtviz.gym.checks import limits
from qtviz.gym.features import context_values, features_of
from qtviz.gym.kernels.state import STREAMS, Status, World
from qtviz.gym.scenario import Scenario
from qtviz.gym.schema import Ending, EpisodeRow, Event, GymRun, TransitionRow
from qtviz.gym.transitions import RESULT
from qtviz.runs.record import EVENT, EventRow
from qtviz.runs.rows import new_rows
from qtviz.runs.table import Rows
from qtviz.runs.validation import require_ranges


def episode_steps(run: GymRun, episode: int) -> Rows:
    """An episode's checked rows; those so far, if it is not over."""
    span = run.record.game_span(episode)
    steps = run.record["steps"].read(span.start, span.stop)
    require_ranges("steps", steps, limits(run)["steps"])
    return steps


def restore_world(run: GymRun, scenario: Scenario) -> World:
    """All but what only the environments can tell: tables, step limits and replies."""
    record, status, count = run.record, new_rows(Status, 1), len(scenario.contexts)
    own, episode = status[0], len(record["games"])
    own["seed"], own["episodes"] = run.settings.seed, run.settings_at(run.steps).games
    own["switch_every"], own["shuffled"] = scenario.switch_every, scenario.order == "random"
    own["decoys"], own["exact"] = scenario.decoys, run.about["exact"]
    own["uses_cases"] = run.settings.agent == "cbretaliate"
    steps = episode_steps(run, episode)
    own["step"], own["episode"], own["first_step"] = run.steps, episode, run.steps - len(steps)
    own["context"] = own["state"] = own["forced"] = NONE
    for last in episode_steps(run, record.game_at(run.steps))[-1:]:
        if (last["ending"] == Ending.NONE) != bool(len(steps)):
            raise ValueError("its steps and its episodes disagree")
        own["context"], own["state"] = last["context"], last["next_state"] if len(steps) else NONE
    # Unlike `sum`, `cumsum` adds in the kernel's order.
    own["total_reward"] = np.append(0.0, steps["reward"]).cumsum()[-1]
    values, features = context_values(scenario), features_of(scenario)
    scales = np.array([feature.scale for feature in features[: values.shape[1]]], np.float64)
    return World(
        status=status,
        streams=np.zeros(STREAMS, np.uint64),
        step_limits=np.zeros(count, np.int64),
        labels=np.array([run.about["cases"]["opponents"].index(n) for n in scenario.contexts]),
        values=values,
        noise=scenario.feature_noise * scales,
        features=np.zeros(len(features)),
        results=np.zeros((0, 0, 0, 0), RESULT),
        starts=np.zeros((0, 0)),
        reply=np.zeros(3),
        steps=new_rows(TransitionRow, BATCH, record["steps"].dtype),
        episodes=new_rows(EpisodeRow, BATCH, record["games"].dtype),
        events=new_rows(EventRow, BATCH * len(Event), EVENT),
    )


def restore_window(run: GymRun, scenario: Scenario) -> RecentEpisodes:
    games = run.record["games"]
    returns, last_steps = games.column("total_reward"), games.column("step").astype(np.int64)
    return recent_episodes(run.settings.window, scenario.par, returns, last_steps)
