"""Lessons in the Case base workspace."""

from dataclasses import replace
from typing import Any

import numpy as np
from lessons.script import Lesson, domination, over_seeds

import qtviz
from qtviz.files.store.contents import Contents
from qtviz.qcases.analysis import Analysis, analyze
from qtviz.qcases.game import tables_run
from qtviz.qcases.log import case_base
from qtviz.qcases.rules import control_rules
from qtviz.qcases.settings import AnalysisSettings
from qtviz.qcases.wording import agreement
from qtviz.runs.formatting import counted, number
from qtviz.runs.run import Run
from qtviz.session.analyses import finished_analyses

# Table 2 of Hogg et al., "Discovering Feature Weights for Feature-based Indexing of Q-tables".
TABLE_2 = [
    [[47, -10, -23, 45, 15], [3, -7, 15, 10, -41], [37, -26, 8, 13, -5]],
    [[20, 5, 15, -35, -10], [12, -32, 27, -14, 5], [21, 30, -12, -42, 17]],
    [[36, -14, -30, 40, 11], [0, 2, 17, 18, -20], [23, -17, 12, 7, -8]],
]


def two_similarities() -> Contents:
    base = qtviz.case_base(TABLE_2, names=["A", "B", "C"])
    run = tables_run(base, "Table 2 of the paper")
    run = replace(run, about={**run.about, "analysis": {"span": 100}})
    with_b, with_c = (qtviz.compare(TABLE_2[0], other, span=100) for other in TABLE_2[1:])
    real = domination(games=12)
    lesson = Lesson(run, "cases", "pair", beside=real)
    lesson.stop(
        "These are tables A and B of the paper's Table 2, compared with the paper preset. They "
        "agree on the best action in 2 of 3 states, so their policy similarity is "
        f"{with_b.policy:.1%}. Their values differ a lot: {with_b.value:.2%} similar.",
        cases=(0, 1),
    )
    lesson.stop(
        f"A and C look alike, and their value similarity is {with_c.value:.2%}. Yet narrow leads "
        f"change hands in two states, so their policy similarity is only {with_c.policy:.1%}. The "
        "two measures disagree about which table is closer to A.",
        cases=(0, 2),
    )
    lesson.stop(
        "Try it: press E, and change C's 36 in state 0 to 41. One small step doubles the policy "
        "similarity and hardly moves the value similarity. That is why the paper clusters by "
        "value.",
        cases=(0, 2),
    )

    def least(run: Run[Any]) -> float:
        return float(qtviz.analyze(case_base(run), invariants=False).similarities.to_numpy().min())

    floor = np.floor(over_seeds(real, least).min() * 100)
    lesson.stop(
        "Where it fails: the paper's tables are made up, and full. Real ones are mostly unvisited, "
        f"so even the least alike two here have a value similarity of {least(real):.1%}. This is "
        f"seed 0; in the next 20 seeds no pair falls below {floor:.0f}%.",
        source=real.id,
        cursor=real.steps,
        panels=("dendrogram", "heatmap"),
    )
    return replace(lesson.contents, analyses=finished_analyses(real) | finished_analyses(run))


def analysed(run: Run[Any], **settings: Any) -> Analysis:
    return analyze(case_base(run), AnalysisSettings(**settings))


def clusters_to_weights() -> Contents:
    run = domination(games=36)
    found, lesson = analysed(run), Lesson(run, "cases", "weights", "distribution")
    effects, features = found.effects, found.base.features
    gains, strongest = found.gains.weights.shares, int(effects.effects.argmax())
    lesson.stop(
        f"With the paper preset, this run stored {len(found.base)} cases. The tree joins the most "
        f"similar Q-tables first, and the dashed line cuts it into {found.cut.count} clusters. "
        "Drag the line, and the paper's weights in the grey column follow.",
        panels=("dendrogram", "weights"),
    )
    lesson.stop(
        "The paper's weight is how much a feature tells about a case's cluster. The heaviest is "
        f"“{features[gains.argmax()].name}”, with {gains.max():.0%}; equal weights would give "
        "it 5.6%. “team size” never changes, so it gets 0."
    )
    lesson.stop(
        "The coloured bars need no cut. Each is the share of the tables' variance that a feature "
        f"explains: {effects.effects[strongest]:.0%} for “{features[strongest].name}”. Its tick is "
        f"what luck could reach, and {effects.above_chance.sum()} of the 18 features beat it."
    )
    agreement = over_seeds(run, lambda other: analysed(other, invariants=False).opponent_agreement)
    lesson.stop(
        "Where it fails: tables are alike mostly because one was copied from the other, so the "
        "clusters barely follow the opponents. The adjusted Rand index is "
        f"{number(round(found.opponent_agreement, 2))}, where 1 is a match. This is seed 0; the "
        f"next 20 seeds give {number(round(agreement.min(), 2))} to "
        f"{number(round(agreement.max(), 2))}.",
        panels=("dendrogram", "weights"),
    )
    return replace(lesson.contents, analyses=finished_analyses(run))


def invariants() -> Contents:
    run = domination(games=36)
    found, lesson = analysed(run), Lesson(run, "cases", "invariants", "heatmap")
    verdicts, states = found.invariants, found.base.states
    support, best = verdicts.scores.support, verdicts.scores.forms["best"]
    state = int(np.where(verdicts.invariant, support, -1).argmax())
    lesson.stop(
        "A state is invariant when the cases agree on its best action. In this run with "
        f"the paper preset, {verdicts.judged.sum()} of the 27 states were visited enough to "
        f"judge, and the cases agree in {verdicts.invariant.sum()} of those. {states[state]} has "
        f"the most support: {support[state]} different rows, which all "
        f"{agreement(verdicts, state, found.base.actions)}.",
        state=state,
        panels=("invariants", "state-rows"),
    )
    varying = int(np.where(verdicts.judged & ~verdicts.agreed, support, -1).argmax())
    pair = tuple(sorted(best.worst_pairs[varying].tolist()))
    lesson.stop(
        f"{states[varying]} varies: what works there differs from case to case. Cases {pair[0]} "
        f"and {pair[1]}, for example, choose differently.",
        state=varying,
        cases=pair,
        panels=("pair", "invariants"),
    )
    lesson.stop(
        f"What the cases agree on gives {counted(len(control_rules(verdicts)), 'control rule')}: "
        "to take an action that all rank best, or to avoid one that always did worse than the "
        "others tried. An untried action gets no rule.",
        panels=("rules", "invariants"),
    )
    strict = analysed(run, strict=True, invariant_form="value", invariant_threshold=0.95).invariants
    again = over_seeds(run, lambda other: analysed(other).invariants.invariant[state])
    lesson.stop(
        f"Where it fails: {(~verdicts.judged).sum()} states have too few visits to judge, yet "
        f"the paper's test at 95% passes {(strict.invariant & ~verdicts.judged).sum()} of them, "
        "because empty rows agree. Here they are counted under “No evidence”. "
        f"This is seed 0; {states[state]} is invariant in {again.sum()} of the next 20 seeds."
    )
    return replace(lesson.contents, analyses=finished_analyses(run))
