"""The lessons on what a case base can tell: similarity, weights and invariants."""

from dataclasses import replace

import numpy as np
from lessons.retrieving import CHOSEN
from lessons.runs import (
    PRIZE,
    above_chance,
    as_run,
    bridge_learners,
    domination,
    first_rescue,
    moving_prize,
    on_the_bridge,
    prize_learners,
    share,
    typical_bridge_learners,
    typical_prize,
    typical_prize_learners,
)
from lessons.script import Lesson, ask, columns, over_seeds, point, span

import qtviz
from qtviz.files.store.contents import Contents
from qtviz.qcases.game import tables_run
from qtviz.qcases.rules import control_rules

# Table 2 of Hogg et al., "Discovering Feature Weights for Feature-based Indexing of Q-tables".
TABLE_2 = [
    [[47, -10, -23, 45, 15], [3, -7, 15, 10, -41], [37, -26, 8, 13, -5]],
    [[20, 5, 15, -35, -10], [12, -32, 27, -14, 5], [21, 30, -12, -42, 17]],
    [[36, -14, -30, 40, 11], [0, 2, 17, 18, -20], [23, -17, 12, 7, -8]],
]


def similarity() -> Contents:
    run = moving_prize()
    lesson, rescue = Lesson(run, "cases", "pair"), first_rescue(run)
    lesson.add(run, typical_prize(run))
    found = qtviz.Match(run).retrievals(regret=False).set_index("step").loc[rescue.retrieved]
    lesson.stop(
        "This is the retrieval that you just saw. The learner compares the last 10 decisions "
        "(left) with what a case remembers (right). Each feature scores 1 if it is equal, and 0 "
        "if it is as different as can be.\n\n"
        "The average of those scores is the case's **similarity**. "
        f"Case {found.case} scored {found.similarity_1:.2f} and the runner-up "
        f"{found.similarity_2:.2f}. The pink bars show which features decided it.\n\n"
        "A feature's **weight** is how much it counts in that average. We set these weights by "
        "hand. To learn them instead, we first need to say when two tables are alike.",
        heading="How alike are two situations?",
        workspace="domination",
        cursor=rescue.retrieved,
        panels=("retrieval",),
        details=f"The stars are for you: the learner sees only what each location paid. {CHOSEN}",
    )
    tables = tables_run(qtviz.case_base(TABLE_2, names=["A", "B", "C"]), "Three small tables")
    lesson.add(tables := replace(tables, about={**tables.about, "analysis": {"span": 100}}))
    with_b, with_c = (qtviz.compare(TABLE_2[0], other, span=100) for other in TABLE_2[1:])
    shown = {"source": tables.id, "cursor": tables.steps}
    source = (
        "The tables are Table 2 of Hogg, Lee-Urban, Auslander and Muñoz-Avila, “Discovering "
        "Feature Weights for Feature-based Indexing of Q-tables”."
    )
    lesson.stop(
        "Here are two made-up Q-tables, A and B, with three states and five actions. Each row's "
        "best action is outlined. A table's best actions are its **policy**.\n\n"
        f"**Value similarity** asks how close the numbers are: here {with_b.value:.0%}.\n\n"
        "**Policy similarity** asks how often the best action is the same: here in two states of "
        f"three, or {with_b.policy:.0%}.",
        heading="How alike are two tables?",
        cases=(0, 1),
        pointers=(
            point("pair", "Only here do the best actions differ", y=(2, 3)),
            point("pair", part=f"Value: {with_b.value:.2%}"),
            point("pair", part=f"Policy: {with_b.policy:.2%}"),
        ),
        details=source,
        **shown,
    )
    lesson.stop(
        f"A and C have nearly the same numbers: their value similarity is {with_c.value:.0%}. Yet "
        "a close second overtakes the best action in two states, so their policy similarity is "
        "only "
        f"{with_c.policy:.0%}.\n\n"
        "A small change can flip a policy, while the values hardly move. So the next lesson "
        "groups tables by their values. It uses the **cosine**, which asks if the same cells are "
        "high and low: 1 (100%) for the same pattern, and −1 for the opposite.",
        heading="The two measures can disagree",
        cases=(0, 2),
        options={"pair.cell": [2, 0, 0]},
        pointers=(point("pair", "Change this", x=(6, 7), y=(0, 1)),),
        task="Press E, type 41 in place of C's 36, and press Enter. Which similarity jumps?",
        details=source,
        **shown,
    )
    return lesson.contents


def weights() -> Contents:
    found = prize_learners()
    run = as_run(found, "24 prize learners")
    lesson, features = Lesson(run, "cases", "dendrogram"), found.base.features
    lesson.add(run, typical_prize_learners())
    assert found.opponent_agreement == 1
    lesson.stop(
        f"At the foot of this tree are the cases of {len(found.base)} learners. Each learned with "
        "the prize in one place. The more similar two Q-tables are, the lower they join.\n\n"
        f"Cutting at the dashed line leaves {found.cut.count} groups, called **clusters**. One "
        "is ringed. The tree saw only Q-values, yet each cluster is exactly one place of the "
        "prize.",
        heading="Similar tables form clusters",
        options={"dendrogram.with_matrix": False},
        pointers=(point("dendrogram", x=(0, len(found.base) // 3), y=(0, 1)),),
        question=ask(
            f"Which of the {len(features)} features tell the clusters apart?",
            choices := ("The scores", "Where the enemy stands", "What each location pays"),
            choices[2],
            "Pay shows where the prize is. The next picture finds that without being told.",
        ),
    )
    names = [feature.name for feature in features]
    pay = [index for index, feature in enumerate(features) if feature.category == "pay"]
    assert above_chance(found) == {names[index] for index in pay}
    learned = found.effects.effects / found.effects.effects.sum()
    lesson.stop(
        "Each row is a feature. It deserves a large **weight** if cases that differ in it have "
        "different tables. Its bar shows how much of the tables' differences it explains, and the "
        "upright tick how far luck alone could reach.\n\n"
        "Only the three pay features pass their ticks. We share out the weight by the bars' "
        f"lengths, so these three get {learned[pay].sum():.0%} of it. With equal weights they "
        f"would get {len(pay) / len(names):.0%}.\n\n"
        "The grey column is another way to share it out, which we do not use here.",
        heading="A weight says how much a feature counts",
        panels=("weights",),
        pointers=(point("weights", "The features that matter", y=(pay[0], pay[-1] + 1)),),
        details="A bar is the share of the tables' variance that the feature explains. The paper's "
        "own weight, in the grey column, is the information that it gives about the cluster.",
    )
    advice = {"cases": qtviz.Findings(found), "use": "weights"}
    equal = domination("equal weights", games=24, feature_weights="equal", **PRIZE)
    advised = domination("learned weights", games=24, feature_weights="equal", **advice, **PRIZE)
    before, after = over_seeds(equal, share), over_seeds(advised, share, **advice)
    by_hand = over_seeds(equal, share, feature_weights="distances")
    lesson.add(equal)
    lesson.add(
        advised,
        f"This is seed 0 with the refined preset. The next 20 seeds take {span(before)} with equal "
        f"weights, {span(after)} with learned ones, and {span(by_hand)} with those that we set by "
        "hand. In the plain arena, which has no prize, learned weights gained nothing in our "
        "studies.",
    )
    lesson.stop(
        "Now two new learners play the moving prize, each with an empty memory. One counts all "
        "features equally, and the other uses the weights that we just learned. Each curve is "
        "blue's share of the points in its last few games.\n\n"
        f"Over all 24 games, blue takes {share(equal):.0%} of the points with equal weights. With "
        f"learned weights, it takes {share(advised):.0%}.\n\n"
        "Weights come from where the tables differ. Next, look at where they all agree.",
        heading="Better weights win more points",
        source=advised.id,
        cursor=advised.steps,
        workspace="domination",
        panels=("branches",),
    )
    return lesson.contents


def invariants() -> Contents:
    found, walk = bridge_learners(), replace(on_the_bridge(0, 0).run, name="One bridge learner")
    run, verdicts = as_run(found, "24 bridge learners"), found.invariants
    lesson = Lesson(run, "cases", "value-map")
    lesson.add(run, typical_bridge_learners())
    lesson.add(walk, "This is seed 0, the first of the 24 learners.")
    agreed = [found.base.states[state] for state in np.flatnonzero(verdicts.invariant)]
    assert agreed == [f"({row}, 3)" for row in range(3, 8)], agreed
    lesson.stop(
        "In this smaller game, a state is a square and an action is a step. The learner starts at "
        "S, and crosses a bridge between holes to the star. Every step costs reward, so all "
        "Q-values are violet. Arrows show the best actions.\n\n"
        f"We trained {len(found.base)} learners, with the star in the west, north or east.",
        heading="A bridge to an island",
        source=walk.id,
        cursor=walk.steps - 1,
        play=6,
        workspace="gym",
        panels=("world",),
        question=ask(
            "Where will all of them choose the same action?",
            choices := ("Everywhere", "On the bridge", "Next to the star"),
            choices[1],
            "Wherever the star is, the way to it starts by going up the bridge.",
        ),
        details="An **episode** is one game, and its **return** is the sum of its rewards.",
    )
    lesson.stop(
        "Each learner's table is now a case, and its situation is its goal: the place of the "
        "star.\n\nEach map is the average of the cases with one goal, which is the blank square "
        "on the island.\n\n"
        "On the island the arrows differ from map to map, because the goals do. Red outlines mark "
        "the clearest differences. On the bridge they all point up.",
        heading="Three goals, one bridge",
        options={"analysis.group_by": "opponent"},
    )
    lesson.stop(
        "A state is **invariant** when all the cases agree on its best action, whatever their "
        "situation.\n\n"
        f"The {len(agreed)} squares that are outlined in green or pink are invariant: the bridge, "
        "and the square at its end.\n\n"
        "The table shows the pink square, with a row for each case. Green marks a row's better "
        "actions, and the best is always “up”.",
        heading="An invariant holds in every case",
        layout=columns((1, {"value-map": 1}), (1, {"state-rows": 1})),
        state=found.base.states.index("(5, 3)"),
        pointers=(point("state-rows", "All go up", x=(3, 4)),),
        task="Click a square in the island's top row, and see the cases disagree.",
        details="A learner also agrees if that action is nearly tied for its best, as happens on "
        "the square where the bridge meets the island.",
    )
    rules = control_rules(verdicts)
    good = sum(rule.good for rule in rules)
    lesson.stop(
        "What holds in every case need not be learned again. It can be written as a **rule**, and "
        "given to a new learner. Cases can also agree on what to avoid, as they do on the orange "
        "squares.\n\n"
        f"These cases give {good} rules that prefer an action, and {len(rules) - good} that avoid "
        "one, such as stepping off the bridge. A rule's **support** is how many cases back it.",
        heading="Invariants become rules",
        layout=columns((1, {"rules": 1}), (1, {"value-map": 1})),
        pointers=(point("rules", row="At row 5, column 3, prefer action up."),),
    )
    prize = prize_learners()
    lesson.add(pooled := as_run(prize, "24 prize learners"), typical_prize_learners())
    judged = prize.invariants.judged
    assert not prize.invariants.invariant.any()
    lesson.stop(
        f"Back to the prize, and the average table of its {len(prize.base)} cases. They disagree "
        f"on the best action in all {judged.sum()} states that they visited often. So the last "
        "column says “varies” in every row, and there is no invariant.\n\n"
        f"The other {(~judged).sum()} states were seldom or never visited, and are not shown. "
        "Their empty rows would look alike, but that is no evidence that the cases agree.\n\n"
        "So far we have judged cases by their numbers. Next, let them play.",
        heading="There may be none",
        source=pooled.id,
        cursor=pooled.steps,
        panels=("invariants",),
    )
    return lesson.contents
