"""A decision in words and numbers. Every number comes from the record."""

from html import escape

from qtviz.domination.layout import Mode, Outcome
from qtviz.domination.settings import DominationSettings
from qtviz.domination.spaces import spaces_of
from qtviz.domination.why import Candidate, Choice, Review, Update, Why
from qtviz.gui.widgets.text import coloured, link, markup_table
from qtviz.gui.widgets.theme import theme
from qtviz.runs.words import counted, number


def explain_decision(why: Why, settings: DominationSettings) -> str:
    spaces = spaces_of(settings)
    state, action = spaces.states[why.state], spaces.actions[why.action]
    parts = [
        f"<p>In <b>{state}</b>, {escape(why.team)} sent its bots to <b>{action}</b>. "
        f"{_reason(why.mode, why.choice)}</p>"
    ]
    if why.update:
        parts.append(_update(why, why.update, settings))
    elif why.choice:
        parts.append("<p>Learning is off, so the table did not change.</p>")
    if why.review:
        parts.append(f"<h4>Cases</h4>{explain_review(why.review)}")
    return "".join(parts)


def explain_review(review: Review) -> str:
    ours, theirs = review.points
    window = f"Over the last {counted(len(review.window), 'decision')} it scored {ours} to {theirs}"
    best = review.candidates[0] if review.candidates else None
    if review.outcome == Outcome.STORED and review.case is not None:
        stored = coloured("stored", theme().finding, bold=True)
        text = f"{window}, so it {stored} its table as {_case(review.case)}."
    elif review.outcome == Outcome.RETRIEVED and review.case is not None and best:
        retrieved = coloured("retrieved", theme().retrieval, bold=True)
        how = (
            "by lot"
            if review.at_random
            else f"with similarity {best.similarity:.3f}, over the threshold {review.threshold:g}"
        )
        text = f"{window}, so it {retrieved} {_case(review.case)}, {how}."
    elif review.outcome == Outcome.NO_MATCH and best:
        text = (
            f"{window} and looked for a case. The best, {_case(best.id)}, has similarity "
            f"{best.similarity:.3f}, and the threshold is {review.threshold:g}: it keeps its table."
        )
    elif review.outcome == Outcome.NO_MATCH:
        text = f"{window}, but it has no case to retrieve."
    else:
        text = f"{window}; it neither stored nor retrieved a case."
    if review.evicted:
        text += f" To make room, {', '.join(map(_case, review.evicted))} left the base."
    return f"<p>{text}</p>"


def explain_ranking(review: Review) -> str:
    """The best case and its runners-up, with what each feature adds to each one's similarity."""
    ranked = review.candidates
    if not ranked:
        return ""

    def cell(candidate: Candidate, feature: int) -> str:
        poor = candidate.local_similarities[feature] < 0.75
        return coloured(
            f"{candidate.contributions[feature]:.3f}",
            theme().theirs if poor else theme().text,
            bold=poor,
        )

    rows = [["<b>Similarity</b>", "", *(f"<b>{each.similarity:.3f}</b>" for each in ranked)]]
    if any(each.case_weight != 1 for each in ranked):
        rows.append(["Case weight", "", *(number(each.case_weight, 3) for each in ranked)])
    rows += [
        [
            escape(feature.name).replace(" ", "&nbsp;"),
            number(review.query[index], 3),
            *(cell(each, index) for each in ranked),
        ]
        for index, feature in enumerate(review.features)
    ]
    header = ["Feature", "now", *(link(f"#{each.id}", f"case:{each.id}") for each in ranked)]
    note = coloured("Bold: the feature is less than 75% similar.", theme().muted)
    return f"<h4>What each feature contributes</h4>{markup_table(header, rows)}<p>{note}</p>"


def _reason(mode: Mode, choice: Choice | None) -> str:
    if mode == Mode.FORCED:
        return "That action was given from outside."
    if choice is None:
        return "It follows a script, and does not learn."
    draw, epsilon = f"{choice.draw:.3f}", f"ε = {choice.epsilon:g}"
    if mode == Mode.EXPLORE:
        explored = coloured("explored", theme().highlight, bold=True)
        return f"It {explored}: its draw, {draw}, was below {epsilon}, so it acted at random."
    tied = f", one of {choice.ties} tied" if choice.ties > 1 else ""
    return (
        f"It {coloured('exploited', theme().ours, bold=True)}: its draw, {draw}, was not below "
        f"{epsilon}, so it took the best action (Q = {number(choice.value)}{tied})."
    )


def _update(why: Why, update: Update, settings: DominationSettings) -> str:
    before, after = (number(utility) for utility in why.utilities)
    spaces, difference = spaces_of(settings), settings.reward == "difference"
    reward = f"U(s′) − U(s) = {after} − {_term(before)}" if difference else "U(s′)"
    old, best, gained = (number(value) for value in (update.old, update.next_best, update.reward))
    result = coloured(number(update.new), theme().highlight, bold=True)
    return (
        f"<h4>Q update</h4><p>That led to <b>{spaces.states[why.next_state]}</b>. "
        f"R = {reward} = <b>{gained}</b>.</p>"
        f"<p>{coloured('Q ← Q + α · (R + γ · max Q(s′, ·) − Q)', theme().muted)}</p>"
        f"<p>= {old} + {update.alpha:g} · "
        f"({gained} + {update.gamma:g} · {_term(best)} − {_term(old)}) "
        f"= {result} {coloured(f'(visit {update.visits:,})', theme().muted)}</p>"
    )


def _term(text: str) -> str:
    return f"({text})" if text.startswith("−") else text


def _case(id_: int) -> str:
    return link(f"case {id_}", f"case:{id_}")
