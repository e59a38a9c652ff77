"""Control rules and invariants in words."""

import re
from collections.abc import Sequence

import numpy as np

from qtviz.qcases.base import CaseBase
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.naming import state_phrase
from qtviz.qcases.rules import Rule

OWNERS = {"E": "enemy", "F": "ours", "U": "unowned"}

_STATE = re.compile(r"[EFU]( [EFU])+")
_ACTION = re.compile(r"[1-9](·[1-9])+")


def is_domination(base: CaseBase) -> bool:
    """Whether the states read like `E F U` and the actions like `1·1·3`."""
    return (
        all(map(_STATE.fullmatch, base.states))
        and all(map(_ACTION.fullmatch, base.actions))
        and len(set(map(len, base.states))) == 1
    )


def sentences(rules: Sequence[Rule], base: CaseBase) -> list[str]:
    """Each rule in plain text, in the game's own words if the labels are domination's."""
    domination, text = is_domination(base), []
    for rule in rules:
        state, action = state_phrase(base, rule.state), base.actions[rule.action]
        if domination:
            text.append(
                f"When {_situation(state)}, {'' if rule.good else 'do not '}{_order(action)}."
            )
        else:
            where = f"At {state}" if base.axes else f"In state {state}"
            text.append(f"{where}, {'prefer' if rule.good else 'avoid'} action {action}.")
    return text


def agreement(invariants: Invariants, state: int, actions: Sequence[str], most: int = 3) -> str:
    """What a state's rows agree on, such as "choose up or left" or "avoid down"; or nothing."""
    for verb, cells, word in (
        ("choose", invariants.best, "or"),
        ("avoid", invariants.avoided, "and"),
    ):
        if names := [actions[action] for action in np.flatnonzero(cells[state]).tolist()]:
            rest = [f"{len(names) - most + 1} others"]
            return (
                f"{verb} {_listed(names if len(names) <= most else names[: most - 1] + rest, word)}"
            )
    return ""


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]


def _numbers_of(item: str, items: Sequence[str]) -> list[str]:
    return [str(number) for number, each in enumerate(items, 1) if each == item]


def _situation(state: str) -> str:
    """Locations that are not named are unowned."""
    holders = {"E": "the enemy holds", "F": "we hold"}
    held = {words: _numbers_of(owner, state.split()) for owner, words in holders.items()}
    parts = [f"{words} {_listed(places)}" for words, places in held.items() if places]
    return " and ".join(parts) or "nobody holds a location"


def _order(action: str) -> str:
    places = action.split("·")
    if len(set(places)) == 1:
        return f"keep all bots at {places[0]}"
    teams = {place: _numbers_of(place, places) for place in places}
    parts = [f"bot{'s' * (len(bots) > 1)} {_listed(bots)} to {to}" for to, bots in teams.items()]
    return f"send {_listed(parts)}"
