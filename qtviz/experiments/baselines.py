"""Teams that never learn but know the answers, which they get from games on a seed of their own."""

from itertools import combinations_with_replacement

from qtviz.domination.game import begin
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.domination.teams import FIXED_PREFIX
from qtviz.experiments.recipe import MAX_SEED
from qtviz.experiments.sharing import shared
from qtviz.runs.progress import Progress, stage
from qtviz.runs.settings import group_of
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop

CALIBRATION_GAMES = 30
CALIBRATION_SEED = MAX_SEED + 1

Shares = dict[str, float]
"""Each fixed action's score share against one opponent."""


def best_reply(settings: DominationSettings, progress: Progress) -> DominationSettings:
    """The same games for a team that plays the best fixed action against the present opponent."""
    shares = _shares_by_opponent(settings, progress)
    replies = [f"{name}={max(row, key=row.__getitem__)}" for name, row in shares.items()]
    return _bare(settings).changed(agent="per-opponent", replies=replies)


def best_fixed(settings: DominationSettings, progress: Progress) -> DominationSettings:
    """The same games for a team that has one action for all opponents."""
    shares = _shares_by_opponent(settings, progress)
    actions = shares[settings.opponents[0]]
    best = max(actions, key=lambda action: sum(shares[name][action] for name in settings.opponents))
    return _bare(settings).changed(agent=FIXED_PREFIX + best)


def _bare(settings: DominationSettings) -> DominationSettings:
    """Without the learner's own settings, so that all conditions share one yardstick."""
    kept = {"opponents", "map", "bots", "locations", "games", "seed", "window"}
    fields = DominationSettings.model_fields
    kept |= {name for name, field in fields.items() if group_of(field) in ("Arena", "Schedule")}
    return DominationSettings.of(**settings.model_dump(include=kept - {"replies"}))


def trials_of(settings: DominationSettings) -> dict[str, DominationSettings]:
    """For each opponent, the games in which every fixed action is tried against it."""
    trial = _bare(settings).changed(
        games=CALIBRATION_GAMES, seed=CALIBRATION_SEED, switch_every=0, order="cycle"
    )
    return {name: trial.changed(opponents=name) for name in settings.opponents}


def _shares_by_opponent(settings: DominationSettings, progress: Progress) -> dict[str, Shares]:
    trials = trials_of(settings).items()
    return {name: shares_in(trial, stage(progress, 0, 0)) for name, trial in trials}


@shared(most=1024)
def shares_in(trial: DominationSettings, progress: Progress) -> Shares:
    """A team's bots are alike, so their order is left out."""
    actions = combinations_with_replacement("12345"[: trial.locations], trial.bots)
    return {
        digits: mean_share(trial.changed(agent=FIXED_PREFIX + digits), progress)
        for digits in map("".join, actions)
    }


@shared(most=1024)
def mean_share(settings: DominationSettings, progress: Progress) -> float:
    run = RunLoop(Document(), begin(settings)).finish(progress)
    return float(game_results(run).shares.mean())
