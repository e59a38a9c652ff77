"""A learner's choice, update and use of cases, in words. Every number comes from the record."""

from qtviz.agents.schema import Mode, Outcome
from qtviz.agents.visits import PRIOR_VISITS
from qtviz.agents.why import Choice, Review, Update
from qtviz.gui.widgets.text import coloured
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.plugin_explanations import (
    case_link,
    explain_own_choice,
    explain_own_rule,
)
from qtviz.runs.formatting import counted, number


def explain_review(review: Review, episodes: int = 0) -> str:
    """`episodes` is the window's length, in a game that counts it in episodes."""
    length = counted(episodes, "episode") if episodes else counted(len(review.window), "decision")
    ours, theirs = review.points
    score = f"it scored {ours} to {theirs}"
    if episodes:
        score = f"its mean return was {number(ours)}, against a par of {number(theirs)}"
    if review.living:
        text = _by_situation(review, f"It compared the last {length} with its cases.")
    else:
        text = _by_score(review, f"Over the last {length} {score}")
    if review.evicted:
        text += f" To make room, {', '.join(map(case_link, review.evicted))} left the base."
    return f"<p>{text}</p>"


def _by_situation(review: Review, window: str) -> str:
    best = review.candidates[0] if review.candidates else None
    threshold = f"the threshold is {review.threshold:g}"
    if best is None:
        found = "It had no case yet"
    elif review.at_random:
        found = f"{window} A different case matched best"
    else:
        name = f"case {best.id}" if review.outcome == Outcome.REVISED else case_link(best.id)
        found = f"{window} The best, {name}, has similarity {best.similarity:.3f}, and {threshold}"
    if review.case is None:
        off = "storing" if review.outcome == Outcome.NO_MATCH else "storing or retrieving"
        return f"{found}. With {off} off, it keeps its table."
    case = case_link(review.case)
    if review.outcome == Outcome.STORED:
        stored = coloured("stored", theme().finding, bold=True)
        return f"{found}. The situation is new, so it {stored} its table as {case}."
    if review.outcome == Outcome.REVISED:
        revised = coloured("revised", theme().finding, bold=True)
        return f"{found}. That is the case in use, so it {revised} it with its table, as {case}."
    retrieved = coloured("retrieved", theme().retrieval, bold=True)
    if review.at_random:
        return f"{found}, so it {retrieved} {case} at random."
    return f"{found}. That is not the case in use, so it {retrieved} it."


def _by_score(review: Review, window: str) -> str:
    best = review.candidates[0] if review.candidates else None
    if review.rule:
        text = f"{window}. {explain_own_rule(review)}"
    elif review.outcome == Outcome.STORED and review.case is not None:
        stored = coloured("stored", theme().finding, bold=True)
        text = f"{window}, so it {stored} its table as {case_link(review.case)}."
    elif review.outcome == Outcome.RETRIEVED and review.case is not None and best:
        retrieved = coloured("retrieved", theme().retrieval, bold=True)
        how = (
            "at random"
            if review.at_random
            else f"with similarity {best.similarity:.3f}, over the threshold {review.threshold:g}"
        )
        text = f"{window}, so it {retrieved} {case_link(review.case)}, {how}."
    elif review.outcome == Outcome.NO_MATCH and best:
        text = (
            f"{window} and looked for a case. The best, {case_link(best.id)}, has similarity "
            f"{best.similarity:.3f}, and the threshold is {review.threshold:g}: it keeps its table."
        )
    elif review.outcome == Outcome.NO_MATCH:
        text = f"{window}, but it has no case to retrieve."
    elif review.held_back:
        text = f"{window}. It retrieves once until it wins a window again, so it keeps its table."
    else:
        text = f"{window}; it neither stored nor retrieved a case."
    return text


def reason_for(mode: Mode, choice: Choice | None) -> str:
    """Completes a sentence that says which action was taken."""
    if mode == Mode.FORCED:
        return "because it was told to."
    if choice is None:
        return "as its script says. It does not learn."
    if choice.own:
        return "as your own code chose."
    if mode == Mode.EXPLORE:
        return f"<b>at random</b>: it explores {100 * choice.epsilon:.3g}% of the time."
    if choice.bonus and choice.value < choice.bonus.best_value:
        return "because it has <b>seldom tried</b> that here."
    if choice.ties > 1:
        return f"one of {choice.ties:,} actions that are <b>tied for best</b> here."
    return "which has the <b>highest value</b> here."


def explain_choice(mode: Mode, choice: Choice | None) -> str:
    if mode == Mode.FORCED or choice is None:
        return ""
    if choice.own:
        return explain_own_choice(choice, choice.own)
    draw, epsilon = f"{choice.draw:.3f}", f"ε = {choice.epsilon:g}"
    if mode == Mode.EXPLORE:
        return f"It explored: its draw, {draw}, was below {epsilon}."
    text = f"It exploited: its draw, {draw}, was not below {epsilon}."
    if bonus := choice.bonus:
        formula = f"{bonus.weight:g} · √(√{bonus.state_visits:,} / {bonus.visits + 1:,})"
        text += (
            f" Tried in {bonus.visits:,} of {counted(bonus.state_visits, 'visit')}, the action had "
            f"a bonus of {unbroken(formula)} = {number(bonus.amount)}."
        )
    return text


def explain_step_size(update: Update) -> str:
    """Nothing, unless it falls with the visits."""
    if update.least_alpha is None:
        return ""
    return (
        f" α = max({update.least_alpha:g}, 1 / ({update.visits:,} + "
        f"{PRIOR_VISITS})) = {update.alpha:.4g}, as it falls with visits."
    )


def explain_rule(update: Update, next_value: str = "max Q(s′, ·)") -> str:
    """The update's formula, and then its numbers."""
    old, best, gained = (number(value) for value in (update.old, update.next_best, update.reward))
    result = coloured(number(update.new), theme().highlight, bold=True)
    visit = coloured(f"(visit\N{NO-BREAK SPACE}{update.visits:,})", theme().muted)
    rule = coloured(f"Q ← Q + α · (R + γ · {next_value} − Q)", theme().muted)
    worked = (
        f"= {old} + {update.alpha:.4g} · ({gained} + {update.gamma:g} · {bracketed(best)} − "
        f"{bracketed(old)})"
    )
    return f"<p>{rule}<br>{unbroken(worked)} =&nbsp;{result} {visit}</p>"


def unbroken(text: str) -> str:
    """Markup that does not wrap."""
    return text.replace(" ", "&nbsp;")


def bracketed(text: str) -> str:
    """A negative number goes in brackets after an operator."""
    return f"({text})" if text.startswith("−") else text
