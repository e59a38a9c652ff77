"""What a domination record from a file must satisfy."""

import numpy as np

from qtviz.agents.checks import check_learner, learner_limits
from qtviz.agents.plugins import own_feature_count
from qtviz.agents.schema import NONE, Mode, table_shape
from qtviz.domination import schema
from qtviz.domination.arena import arena_of
from qtviz.domination.prize import situation_names
from qtviz.domination.schema import AGENT, OPPONENT, RIVAL, DominationRun, learner_run
from qtviz.domination.spaces import spaces_of
from qtviz.domination.teams import Team
from qtviz.runs.validation import COUNT, Limits, index, require_ranges, require_tables


def check(run: DominationRun) -> None:
    try:
        _check_parts(run)
    except (KeyError, TypeError, IndexError, AttributeError, OverflowError) as error:
        raise ValueError(f"part of it is missing or malformed ({error})") from error


def _check_parts(run: DominationRun) -> None:
    settings, record = run.settings, run.record
    require_tables(record, schema.record_dtypes(settings, own_feature_count(run)))
    if len(arena_of(run).routes) != settings.locations:
        raise ValueError("its map has the wrong number of locations")
    if len(record["bots"]) != run.steps * 2 * settings.bots:
        raise ValueError("its table of bots has the wrong length")
    for side in (AGENT, OPPONENT):
        own = learner_run(run, side)
        labels, needed = own.about["cases"], spaces_of(own.settings).shape
        features = schema.feature_count(settings) + own_feature_count(own)
        if table_shape(own) != needed or len(labels["features"]) != features:
            raise ValueError("the labels of its cases do not fit its settings")
        if not set(situation_names(settings, "fixed")) <= set(labels["opponents"]):
            raise ValueError("the labels of its cases are incomplete")
        check_learner(own)
    require_ranges("games", record["games"].read(), limits(run)["games"])


def limits(run: DominationRun) -> Limits:
    settings, spaces = run.settings, spaces_of(run.settings)
    state, cell = index(len(spaces.states)), index(arena_of(run).walls.size)
    opponent = index(Team.FIXED, -np.iinfo(np.int32).max)
    rival = learner_limits(learner_run(run, OPPONENT))
    return {
        "steps": {
            "game": (0, len(run.record["games"])),
            "decision": index(run.steps),
            "opponent": opponent,
            "held": (0, settings.score_limit * schema.TICKS_PER_POINT),
            "actions": index(len(spaces.actions)),
            "modes": index(len(Mode)),
            "state": state,
            "states": state,
        },
        "bots": {"start": cell, "cells": cell, "targets": index(settings.bots, NONE)},
        "games": {"opponent": opponent, "score": (0, settings.score_limit), "decisions": COUNT},
        **learner_limits(run),
        **{RIVAL + name: ranges for name, ranges in rival.items()},
    }
