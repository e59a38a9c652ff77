"""What the Case base workspace and the analysis need to know about domination."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from qtviz.agents.plugins import why_own_learner_has_no_cases
from qtviz.agents.warm_start import USES
from qtviz.domination.arena import arena_of
from qtviz.domination.features import features_at
from qtviz.domination.game import begin
from qtviz.domination.schema import DominationRun
from qtviz.domination.settings import MAPS, DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.testbed import DominationTestbed
from qtviz.domination.warm_start import advised
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import CaseBase
from qtviz.qcases.hooks import CaseHooks, Purpose, RunStarter, StatePart
from qtviz.qcases.log import read_cases
from qtviz.qcases.testbed import Environment
from qtviz.qcases.wording import listed
from qtviz.runs.errors import SettingError
from qtviz.runs.run import Run
from qtviz.runs.settings import parse_options

_OWNERS = {"E": "enemy", "F": "ours", "U": "unowned"}
_LIVE_GAMES = 60
_NO_CASES = "This run's agent stores no cases. Start a run with cbretaliate as the agent."


def _recognises(base: CaseBase) -> bool:
    """The first labels tell the size of the game, to which all the others must belong."""
    try:
        locations, bots = len(base.states[0].split()), len(base.actions[0].split("·"))
        spaces = spaces_of(DominationSettings.of(locations=locations, bots=bots))
    except (IndexError, SettingError):
        return False
    return set(base.states) <= set(spaces.states) and set(base.actions) <= set(spaces.actions)


def _why_no_cases(run: DominationRun) -> str:
    return why_own_learner_has_no_cases(run) if run.settings.agent == "cbretaliate" else _NO_CASES


def _owners(base: CaseBase) -> list[StatePart]:
    owners = np.array([[list(_OWNERS).index(o) for o in state.split()] for state in base.states])
    names = tuple(_OWNERS.values())
    return [StatePart(f"location {n}", codes, names) for n, codes in enumerate(owners.T, 1)]


def _describe_rule(state: str, action: str, good: bool) -> str:
    return f"When {_situation(state)}, {'' if good else 'do not '}{_order(action)}."


def _numbers_of(item: str, items: list[str]) -> list[str]:
    return [str(number) for number, each in enumerate(items, 1) if each == item]


def _situation(state: str) -> str:
    """Locations that are not named are unowned."""
    holders = {"E": "the enemy holds", "F": "we hold"}
    held = {words: _numbers_of(owner, state.split()) for owner, words in holders.items()}
    parts = [f"{words} {listed(places)}" for words, places in held.items() if places]
    return " and ".join(parts) or "nobody holds a location"


def _order(action: str) -> str:
    places = action.split("·")
    if len(set(places)) == 1:
        return f"keep all bots at {places[0]}"
    teams = {place: _numbers_of(place, places) for place in places}
    parts = [f"bot{'s' * (len(bots) > 1)} {listed(bots)} to {to}" for to, bots in teams.items()]
    return f"send {listed(parts)}"


def _suggest(shown: DominationSettings | None, purpose: Purpose) -> DominationSettings:
    # A policy and a map file belong to the run that was given them.
    if shown is None or _has_policy_team(shown) or shown.map not in MAPS:
        shown = DominationSettings.of(games=_LIVE_GAMES, scenario="moving-prize", preset="refined")
    agents = {"plain": shown.agent, "findings": "cbretaliate", "policy": "policy"}
    return shown.changed(agent=agents[purpose])


def _has_policy_team(settings: DominationSettings) -> bool:
    return "policy" in (settings.agent, *settings.opponents)


def _warm_start(
    settings: DominationSettings, analysis: Analysis, uses: Collection[str]
) -> DominationRun:
    uses = [*uses, "policy"] if _has_policy_team(settings) else uses
    run = advised(settings, analysis, uses)
    return replace(run, name=f"{run.name}, advised") if uses else run


def _begin_in(environment: Environment, run: Run[Any]) -> DominationRun:
    """The options change the run's own settings, or else those that its labels imply."""
    labels, options = run.about["cases"], parse_options(environment.options)
    if isinstance(run.settings, DominationSettings):
        arena = None if options.keys() & {"map", "locations"} else arena_of(run)
        return begin(run.settings_at(run.steps).changed(**options), arena=arena)
    implied = {}
    if _recognises(read_cases(run, np.empty(0, np.int64))):
        locations, bots = len(labels["states"][0].split()), len(labels["actions"][0].split("·"))
        shared = len(labels["actions"]) < locations**bots
        implied = {"locations": locations, "bots": bots, "preset": "refined" if shared else "paper"}
    return begin(DominationSettings.of(**implied | options))


_TICKED_USES = {use: caption for use, caption in USES.items() if use != "policy"}
HOOKS = CaseHooks(
    recognises=_recognises,
    axis_titles=("State (who owns each location)", "Action (where each bot goes)"),
    describe_rule=_describe_rule,
    state_parts=_owners,
    query_at=features_at,
    why_no_cases=_why_no_cases,
    state_axis="qtviz.gui.widgets.arena_map:OwnersAxis",
    state_preview="qtviz.gui.workspaces.domination.situation:SituationInset",
    small_map="qtviz.gui.workspaces.domination.small_map:small_map",
    starter=RunStarter(_suggest, begin, _warm_start, _TICKED_USES, "domination", plays_policy=True),
    testbed=DominationTestbed,
    begin_in=_begin_in,
)
