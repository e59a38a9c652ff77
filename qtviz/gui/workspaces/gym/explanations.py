"""A step of a Gymnasium run in words and numbers. Every number comes from the record."""

from html import escape

import numpy as np

from qtviz.agents.why import Update
from qtviz.gui.widgets.text import coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.gym.model import Moment
from qtviz.gui.workspaces.learner.explanations import (
    explain_choice,
    explain_review,
    explain_rule,
    explain_step_size,
    reason_for,
    unbroken,
)
from qtviz.gui.workspaces.learner.plugin_explanations import explain_own_update
from qtviz.gym.recorded import ObservedStep
from qtviz.gym.schema import Ending
from qtviz.gym.why import Why
from qtviz.runs.formatting import number

_ENDINGS = {
    Ending.NONE: "",
    Ending.TERMINATED: " The episode <b>terminated</b>.",
    Ending.TRUNCATED: " The episode was <b>truncated</b>.",
}
_NEXT_VALUE = {
    Ending.NONE: "",
    Ending.TERMINATED: " Nothing follows, so the next state counts as 0.",
    Ending.TRUNCATED: " It could have gone on, so the next state still counts.",
}
_SARSA = " SARSA uses the value of a′, the action that it has chosen there, best or not."


def decision_sentence(moment: Moment, step: Why | ObservedStep) -> str:
    action = escape(moment.run.about["cases"]["actions"][step.action])
    taken = f"At <b>{escape(moment.state_name(step.state))}</b>, the action was <b>{action}</b>"
    return (
        f"{taken}, {reason_for(step.mode, step.choice)}" if isinstance(step, Why) else f"{taken}."
    )


def explain_decision(moment: Moment, why: Why, *, details: bool) -> str:
    settings, own = moment.run.settings_at(why.step), why.choice.own if why.choice else None
    planned = "SARSA chose it during the last update. " * (why.planned and not own)
    how = planned + explain_choice(why.mode, why.choice)
    how += explain_step_size(why.update) if why.update else ""
    parts = [f"<p>{how}</p>"] * bool(how and details)
    if why.update:
        parts.append(_update(moment, why, why.update, on_policy=settings.on_policy))
    elif why.choice and own:
        parts.append(f"<p>{_result(moment, why)} {explain_own_update(why.choice, own)}</p>")
    else:
        parts.append(f"<p>{_result(moment, why)} Learning is off, so the table did not change.</p>")
    return "".join(parts) + (explain_review(why.review, settings.window) if why.review else "")


def describe_observed(moment: Moment, step: ObservedStep) -> str:
    """What was seen of someone's own agent. Its reasons are not in the record."""
    by_episode = moment.run.about["q_read"] == "episode"
    result, old = _result(moment, step), step.values[step.action]
    if not by_episode and abs(step.new_value - old) > 0:
        new = coloured(number(step.new_value), theme().highlight, bold=True)
        change = f"went from {number(old)} to {new}"
        if number(old) == number(step.new_value):
            change = f"changed by {number(step.new_value - old)}"
        result += f" That action's Q-value then {change}."
    elif not by_episode and np.isnan(old) and not np.isnan(step.new_value):
        result += f" That action had no Q-value, and then got {number(step.new_value)}."
    note = "This agent was only recorded, so its reasons are not known."
    note += " The Q-values are those before this episode." * by_episode
    return f"<p>{result}</p><p>{coloured(note, theme().muted)}</p>"


def _result(moment: Moment, step: Why | ObservedStep) -> str:
    place = f"led to <b>{escape(moment.state_name(step.next_state))}</b>"
    if step.next_state == step.state:
        place = "left the state as it was"
    reward = unbroken(f"R = <b>{number(step.reward)}</b>")
    return f"That {place}, with {reward}.{_ENDINGS[step.ending]}"


def _update(moment: Moment, why: Why, update: Update, *, on_policy: bool) -> str:
    sarsa = _SARSA * (on_policy and why.ending != Ending.TERMINATED)
    text = f"{_result(moment, why)}{_NEXT_VALUE[why.ending]}{sarsa}"
    rule = explain_rule(update, "Q(s′, a′)") if on_policy else explain_rule(update)
    return f"<p>{text}</p>{rule}"
