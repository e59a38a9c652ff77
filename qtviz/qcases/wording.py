"""Control rules and invariants in words."""

from collections.abc import Sequence

import numpy as np

from qtviz.qcases.base import CaseBase
from qtviz.qcases.hooks import base_hooks
from qtviz.qcases.invariants import Invariants
from qtviz.qcases.naming import state_phrase
from qtviz.qcases.rules import Rule
from qtviz.runs.rows import Floats


def sentences(rules: Sequence[Rule], base: CaseBase) -> list[str]:
    """Each rule in plain text, in a game's own words if the states and actions are that game's."""

    def plainly(state: str, action: str, good: bool) -> str:
        where = f"At {state}" if base.axes else f"In state {state}"
        return f"{where}, {'prefer' if good else 'avoid'} action {action}."

    describe = base_hooks(base).describe_rule or plainly
    return [describe(state_phrase(base, r.state), base.actions[r.action], r.good) for r in rules]


def agreement(invariants: Invariants, state: int, actions: Sequence[str], most: int = 3) -> str:
    """What a state's rows agree on, such as "choose up or left" or "avoid action 4", if any."""
    for verb, cells, word in (
        ("choose", invariants.best, "or"),
        ("avoid", invariants.avoided, "and"),
    ):
        if names := [actions[action] for action in np.flatnonzero(cells[state]).tolist()]:
            kind = "action " * all(name.isdecimal() for name in names)
            if len(names) > most:
                names[most - 1 :] = [f"{len(names) - most + 1} others"]
            return f"{verb} {kind}{listed(names, word)}"
    return ""


def listed(items: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else items[0]


def score_decimals(scores: Floats) -> int:
    """Enough for three digits of the largest score, and at least one."""
    largest = np.fmax.reduce(np.abs(scores), axis=None, initial=0)
    return max(2 - int(np.log10(largest or 1) // 1), 1)


def score_text(score: float, decimals: int, unit: str = "", margin: float = 0) -> str:
    """Such as "61.3% ± 0.8". A margin that rounds to 0 is left out."""
    spread = f" ± {margin:,.{decimals}f}" if round(margin, decimals) else ""
    return f"{score:z,.{decimals}f}{unit}{spread}".replace("-", "−")
