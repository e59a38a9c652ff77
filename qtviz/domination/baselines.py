"""Baseline teams that play the best fixed actions, found in trials on a separate seed."""

from itertools import combinations_with_replacement

from qtviz.domination.game import begin
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.domination.study_base import map_stamp
from qtviz.domination.teams import FIXED_PREFIX
from qtviz.runs.settings import group_of
from qtviz.runs.sharing import shared
from qtviz.runs.study import MAX_SEED, RunContext

CALIBRATION_GAMES = 30
CALIBRATION_SEED = MAX_SEED + 1

Shares = dict[str, float]
"""Each fixed action's score share against one opponent."""


def best_reply(settings: DominationSettings, context: RunContext) -> DominationSettings:
    """The same games for a team that plays the best fixed action against the present opponent."""
    shares = _shares_by_opponent(settings, context)
    replies = [f"{name}={max(row, key=row.__getitem__)}" for name, row in shares.items()]
    return _without_learner(settings).changed(agent="per-opponent", replies=replies)


def best_fixed(settings: DominationSettings, context: RunContext) -> DominationSettings:
    """The same games for a team that has one action for all opponents."""
    shares = _shares_by_opponent(settings, context)
    actions = shares[settings.opponents[0]]
    best = max(actions, key=lambda action: sum(shares[name][action] for name in settings.opponents))
    return _without_learner(settings).changed(agent=FIXED_PREFIX + best)


def _without_learner(settings: DominationSettings) -> DominationSettings:
    """Without the learner's own settings, so that all conditions share one baseline."""
    kept = {"opponents", "scenario", "map", "bots", "locations", "games", "seed", "window"}
    fields = DominationSettings.model_fields
    groups = ("Arena", "Schedule", "Moving prize")
    kept |= {name for name, field in fields.items() if group_of(field) in groups}
    return DominationSettings.of(**settings.model_dump(include=kept - {"replies"}))


def trials_of(settings: DominationSettings) -> dict[str, DominationSettings]:
    """For each opponent, the games in which every fixed action is tried against it."""
    trial = _without_learner(settings).changed(
        games=CALIBRATION_GAMES, seed=CALIBRATION_SEED, switch_every=0, order="cycle"
    )
    return {name: trial.changed(opponents=name) for name in settings.opponents}


def _shares_by_opponent(settings: DominationSettings, context: RunContext) -> dict[str, Shares]:
    trials = trials_of(settings).items()
    return {name: action_shares(trial, context.stage(0, 0)) for name, trial in trials}


@shared(1024, map_stamp)
def action_shares(trial: DominationSettings, context: RunContext) -> Shares:
    """Each fixed action's share. Bots are interchangeable, so their order is ignored."""
    actions = combinations_with_replacement("12345"[: trial.locations], trial.bots)
    return {
        digits: mean_share(trial.changed(agent=FIXED_PREFIX + digits), context)
        for digits in map("".join, actions)
    }


@shared(1024, map_stamp)
def mean_share(settings: DominationSettings, context: RunContext) -> float:
    run = context.play(begin(settings))
    return float(game_results(run).shares.mean())
