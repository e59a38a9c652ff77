"""A domination decision in words and numbers. Every number comes from the record."""

from html import escape

from qtviz.agents.schema import Mode
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import OWNER_LETTERS, Spaces, spaces_of
from qtviz.domination.why import Why
from qtviz.gui.widgets.arena_map import owner_colour
from qtviz.gui.widgets.text import coloured
from qtviz.gui.workspaces.learner.explanations import (
    bracketed,
    explain_choice,
    explain_review,
    explain_rule,
    explain_step_size,
    reason_for,
)
from qtviz.gui.workspaces.learner.plugin_explanations import explain_own_update
from qtviz.runs.formatting import number


def decision_sentence(why: Why, settings: DominationSettings) -> str:
    spaces = spaces_of(settings)
    team = "you" if why.team == "outside" else escape(why.team)
    reason = "as ordered." if why.team == "outside" else reason_for(why.mode, why.choice)
    return (
        f"In state {state_markup(spaces.states[why.state])}, {team} sent the bots to "
        f"locations <b>{_chosen(why, spaces)}</b>, {reason}"
    )


def _chosen(why: Why, spaces: Spaces) -> str:
    """The action as its bar and its column name it, before the bots are dealt to its locations."""
    learned = why.choice if why.mode != Mode.FORCED else None
    return spaces.columns[learned.column] if learned else spaces.actions[why.action]


def state_markup(state: str) -> str:
    """Each location's letter, in its owner's colour."""
    letters = state.split()
    return "&nbsp;".join(
        coloured(each, owner_colour(OWNER_LETTERS.index(each)), bold=True) for each in letters
    )


def explain_decision(why: Why, settings: DominationSettings, *, details: bool) -> str:
    spaces = spaces_of(settings)
    how, after = explain_choice(why.mode, why.choice), state_markup(spaces.states[why.next_state])
    if (played := spaces.actions[why.action]) != _chosen(why, spaces):
        how += f" It is played as {played}, so that the bots walk least."
    parts = [f"<p>{how}</p>"] * bool(how and details)
    if why.update:
        before, now = map(number, why.utilities)
        difference = settings.reward == "difference"
        reward = f"U(s′) − U(s) = {now} − {bracketed(before)}" if difference else "U(s′)"
        gained = number(why.update.reward)
        parts.append(
            f"<p>That led to {after}, so the reward R = {reward} =&nbsp;<b>{gained}</b>."
            f"{explain_step_size(why.update) * details}</p>{explain_rule(why.update)}"
        )
    elif why.choice and why.choice.own:
        own = why.choice.own
        result = f"That led to {after}, with R = <b>{number(own.reward)}</b>."
        parts.append(f"<p>{result} {explain_own_update(why.choice, own)}</p>")
    elif why.choice:
        parts.append("<p>Learning is off, so the table did not change.</p>")
    return "".join(parts) + (explain_review(why.review) if why.review else "")
