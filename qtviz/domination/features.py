"""The features that describe a situation: table 1 of Hogg et al., and what locations pay."""

import numpy as np

from qtviz.agents.plugins import own_feature_count
from qtviz.domination.arena import Arena, arena_of
from qtviz.domination.prize import prize_at
from qtviz.domination.schema import AGENT, TICKS, TICKS_PER_POINT, DominationRun, feature_count
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import FRIENDLY, UNOWNED, spaces_of
from qtviz.qcases.base import Feature
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.table import Rows

_TEAM_SIZE, _OWN_SCORE, _ENEMY_SCORE, _DISTANCES = range(4)


def features_of(settings: DominationSettings, arena: Arena) -> tuple[Feature, ...]:
    places = range(1, settings.locations + 1)
    return (
        Feature("team size", "team size"),
        Feature("own score", "score", float(settings.score_limit)),
        Feature("enemy score", "score", float(settings.score_limit)),
        *(
            Feature(f"enemy {bot} to location {place}", "distance", arena.diameter)
            for bot in range(1, settings.bots + 1)
            for place in places
        ),
        *(
            Feature(f"{owner} share of location {place}", "ownership", 1.0)
            for owner in ("own", "enemy")
            for place in places
        ),
        *(
            Feature(f"pay of location {place}", "pay", float(settings.prize_worth))
            for place in places
            if settings.has_prize
        ),
    )


def first_weights(settings: DominationSettings, own_features: int = 0) -> Floats:
    """Shape (features,): the weights of a learner that is given none. A user's features count."""
    used = np.full(feature_count(settings), settings.feature_weights == "equal")
    used[_DISTANCES : _DISTANCES + settings.bots * settings.locations] = True
    used[len(used) - settings.has_prize * settings.locations :] = True
    used = np.append(used, np.ones(own_features, bool))
    return np.where(used, 1 / used.sum(), 0.0)


def ownership_shares(settings: DominationSettings, features: Floats) -> Floats:
    """Shape (2, locations): the share of a window for which each side held each location."""
    first = _DISTANCES + settings.bots * settings.locations
    return features[first : first + 2 * settings.locations].reshape(2, -1)


def measure(
    settings: DominationSettings,
    steps: Rows,
    bots: Rows,
    side: int,
    owners: Ints,
    distances: Floats,
    features: Floats,
) -> None:
    """Fill `features` with how a side sees the window that these rows of the record cover.

    A location's pay is what the scoreboard shows it to have paid, a tick, to whoever owned it.
    Views run this as it is, and the simulation compiles it.
    """
    window, locations = len(steps), owners.shape[1]
    size = len(bots) // (2 * window)
    shares = _DISTANCES + size * locations
    for feature in range(len(features)):
        features[feature] = 0.0
    for row in range(window):
        for bot in range(size):
            cell = bots[(2 * row + 1 - side) * size + bot]["cells"][TICKS - 1]
            for place in range(locations):
                features[_DISTANCES + bot * locations + place] += distances[cell, place]
        prize = prize_at(settings, steps[row]["step"])
        for state in steps[row]["states"]:
            for place in range(locations):
                owner = owners[state, place]
                if owner != UNOWNED:
                    ours = (owner == FRIENDLY) == (side == AGENT)
                    features[shares + place + (0 if ours else locations)] += 1.0
                    if settings.has_prize:
                        pay = settings.prize_worth if place == prize else 1
                        features[shares + 2 * locations + place] += pay
    for feature in range(_DISTANCES, len(features)):
        features[feature] /= window if feature < shares else window * TICKS
    held = steps[window - 1]["held"]
    features[_TEAM_SIZE] = size
    features[_OWN_SCORE] = held[side] // TICKS_PER_POINT
    features[_ENEMY_SCORE] = held[1 - side] // TICKS_PER_POINT


def features_at(run: DominationRun, cursor: int, side: int = AGENT) -> Floats:
    """The moment when `cursor` steps had been played, as a query; all NaN before the first.

    Early in a game the window is as long as the game so far.
    """
    features = np.full(feature_count(run.settings), np.nan)
    own = np.full(own_feature_count(run) * (side == AGENT), np.nan)
    if cursor > 0:
        played = int(run.record["steps"].row(cursor - 1)["decision"]) + 1
        first = cursor - min(run.settings.window, played)
        steps, bots = (run.record[name].between(first, cursor) for name in ("steps", "bots"))
        owners = spaces_of(run.settings).owners
        measure(run.settings, steps, bots, side, owners, arena_of(run).distances, features)
        if len(own):
            own = run.record["samples"].column("values", first, cursor).mean(axis=0)
    return np.append(features, own)
