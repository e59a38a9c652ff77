"""What users' plug-ins did, in words. The record has their answers, but not their reasons."""

from html import escape

from qtviz.agents.schema import Outcome
from qtviz.agents.why import Choice, OwnStep, Review
from qtviz.gui.widgets.text import coloured, link
from qtviz.gui.widgets.theme import theme
from qtviz.runs.formatting import counted, number


def case_link(id_: int) -> str:
    return link(f"case {id_}", f"case:{id_}")


def explain_own_rule(review: Review) -> str:
    """The sentence that follows the window's result."""
    rule, best = f"Your rule <b>{escape(review.rule)}</b>", next(iter(review.candidates), None)
    if review.case is None:
        seen = best and f" The most similar was {case_link(best.id)}, at {best.similarity:.3f}."
        off = f", with {review.switched_off} off" if review.switched_off else ""
        return f"{rule} was asked, and no case was stored or retrieved{off}.{seen or ''}"
    case = case_link(review.case)
    if review.outcome != Outcome.RETRIEVED:
        if review.outcome == Outcome.REVISED and best:
            revised = coloured("revised", theme().finding, bold=True)
            return f"{rule} {revised} case {best.id} with the present table, as {case}."
        return f"{rule} {coloured('stored', theme().finding, bold=True)} the table as {case}."
    text = f"{rule} {coloured('retrieved', theme().retrieval, bold=True)} {case}"
    if chosen := next((one for one in review.candidates if one.id == review.case), None):
        text += f", with similarity {chosen.similarity:.3f}"
    if best and best is not chosen:
        text += f", although {case_link(best.id)} ranked first, at {best.similarity:.3f}"
    return f"{text}."


def explain_own_choice(choice: Choice, own: OwnStep) -> str:
    if choice.value < own.best_value:
        rank = f"below the best, {number(own.best_value)}"
    else:
        rank = "the best" + (f", one of {choice.ties} tied" if choice.ties > 1 else "")
    return f"In its table that action had Q = {number(choice.value)}, {rank}."


def explain_own_update(choice: Choice, own: OwnStep) -> str:
    """The sentences that follow what the step led to."""
    if own.new is None:
        return "Learning is off, so your learner was not told."
    new = coloured(number(own.new), theme().highlight, bold=True)
    change = "left Q at" if own.new == choice.value else f"changed Q from {number(choice.value)} to"
    others = f" It changed {counted(own.other_cells, 'other value')}." if own.other_cells else ""
    return f"Your learner {change} {new}.{others}"
