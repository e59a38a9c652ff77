"""A domination decision in words and numbers. Every number comes from the record."""

from html import escape

from qtviz.agents.schema import Mode
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.why import Why
from qtviz.gui.workspaces.learner.explanations import (
    bracketed,
    explain_choice,
    explain_review,
    explain_update,
    unbroken,
)
from qtviz.gui.workspaces.learner.plugin_explanations import explain_own_update
from qtviz.runs.formatting import number


def explain_decision(why: Why, settings: DominationSettings) -> str:
    spaces = spaces_of(settings)
    state, action = unbroken(spaces.states[why.state]), spaces.actions[why.action]
    if why.choice and why.mode != Mode.FORCED and spaces.columns[why.choice.column] != action:
        column = spaces.columns[why.choice.column]
        assigned = f" (action <b>{column}</b>, with the bots assigned so that they walk least)"
    else:
        assigned = ""
    parts = [explain_review(why.review)] if why.review else []
    parts.append(
        f"<p>In <b>{state}</b>, {escape(why.team)} sent its bots to <b>{action}</b>{assigned}. "
        f"{explain_choice(why.mode, why.choice)}</p>"
    )
    if why.update:
        before, now = map(number, why.utilities)
        difference = settings.reward == "difference"
        reward = f"U(s′) − U(s) = {now} − {bracketed(before)}" if difference else "U(s′)"
        parts.append(explain_update(why.update, spaces.states[why.next_state], reward))
    elif why.choice and why.choice.own:
        own, after = why.choice.own, unbroken(spaces.states[why.next_state])
        result = f"That led to <b>{after}</b>, with R = <b>{number(own.reward)}</b>."
        parts.append(f"<p>{result} {explain_own_update(why.choice, own)}</p>")
    elif why.choice:
        parts.append("<p>Learning is off, so the table did not change.</p>")
    return "".join(parts)
