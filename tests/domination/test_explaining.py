import math
import re
from html import unescape

import pytest

from qtviz.agents.schema import Mode, Outcome
from qtviz.domination.spaces import spaces_of
from qtviz.domination.why import why
from qtviz.gui.workspaces.domination.explanations import decision_sentence, explain_decision
from qtviz.gui.workspaces.learner.retrieval_content import differences
from tests.domination.playing import play

pytestmark = pytest.mark.usefixtures("qapp")


def told(**settings):
    run = play(preset="refined", games=3, **settings)
    for step in range(run.steps):
        reason, now = why(run, step), run.settings_at(step)
        markup = f"{decision_sentence(reason, now)} {explain_decision(reason, now, details=True)}"
        text = unescape(re.sub("<[^>]*>", "", markup))
        text = text.replace("−", "-").replace("\N{NO-BREAK SPACE}", " ")
        yield reason, text, spaces_of(run.settings)


def test_the_text_gives_the_bonus_the_step_size_and_the_deal_of_its_step():
    swayed = dealt = 0
    for reason, text, spaces in told():
        choice, update = reason.choice, reason.update
        least, visits, prior, alpha = map(
            float, re.search(r"α = max\((\S+), 1 / \((\d+) \+ (\d+)\)\) = (\S+),", text).groups()
        )
        assert max(least, 1 / (visits + prior)) == update.alpha == pytest.approx(alpha, rel=1e-3)
        assert ("walk least" in text) == (reason.action != spaces.action_of[choice.column])
        assert f"to locations {spaces.columns[choice.column]}," in text
        assert ("bonus" in text) == (reason.mode == Mode.EXPLOIT)
        if reason.mode == Mode.EXPLOIT:
            weight, total, own = map(float, re.search(r"(\S+) · √\(√(\d+) / (\d+)", text).groups())
            assert weight * math.sqrt(math.sqrt(total) / own) == choice.bonus.amount
            assert ("seldom tried" in text) == (choice.value < choice.bonus.best_value)
        swayed, dealt = swayed + ("seldom tried" in text), dealt + ("walk least" in text)
    assert swayed * dealt


def test_the_text_says_what_became_of_a_living_case():
    phrases = {
        Outcome.STORED: "The situation is new, so it stored its table as case {}.",
        Outcome.REVISED: "revised it with its table, as case {}.",
        Outcome.RETRIEVED: "The best, case {}, has similarity",
    }
    reviews = [(reason.review, text) for reason, text, _ in told(switch_every=40) if reason.review]
    assert {review.outcome for review, _ in reviews} == set(phrases)
    for review, text in reviews:
        assert phrases[review.outcome].format(review.case) in text
        assert "scored" not in text
    review = next(review for review, _ in reviews if review.outcome == Outcome.RETRIEVED)
    rows = differences(review.features, review.query, review.candidates[0]).rows
    assert [" to location " in row.label for row in rows] == [True] * 9
