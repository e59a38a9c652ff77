"""The lessons on storing and retrieving cases, and on what that gains."""

from typing import Any

import numpy as np
from lessons.runs import domination, events, first_rescue, moving_prize, share, typical_prize
from lessons.script import Lesson, ask, columns, over_seeds, point, span

import qtviz
from qtviz.domination.lead import aligned_play, play_of
from qtviz.domination.prize import prize_at
from qtviz.domination.schema import Event
from qtviz.domination.why import why
from qtviz.files.store.contents import Contents
from qtviz.runs.formatting import number
from qtviz.runs.run import Run

CHOSEN = (
    "We chose this moment: it is the run's first won game in which a move of the prize costs blue "
    "its lead and a retrieval follows."
)


def recognising() -> Contents:
    run = moving_prize()
    lesson, rescue = Lesson(run, "domination", "arena"), first_rescue(run)
    lesson.add(run, typical_prize(run))
    stores, match = events(run, Event.STORE), qtviz.Match(run)
    lesson.stop(
        "This learner, cbretaliate, has a memory. A **case** is a saved Q-table, together with a "
        "description of the situation in which it was learned.\n\n"
        "The description is a list of measurements called **features**: what each location paid "
        "over the last 10 decisions, how far the enemy's bots stood from it, and so on.\n\n"
        "Here it stores (▲) its Q-table in its memory, as its first case.",
        heading="A case is a table with a description",
        cursor=stores[0],
        play=4,
        layout=columns((1, {"arena": 3, "qtable": 2})),
        pointers=(point("arena", part="memory"), point("arena", part="announcement")),
    )
    lesson.stop(
        "The prize moves every 100 decisions. When the features match no case in memory, the "
        "learner stores a new one. It now has three, and together they are its **case base**.\n\n"
        "Each tile is a case. As the learner improves a case's table, the case gets a new "
        "number.\n\n"
        "The labels, such as “prize at 3”, are for you. The learner has only the features.",
        heading="A new situation gets a new case",
        cursor=stores[2],
        play=12,
        pointers=(point("arena", part="memory"), point("arena", part="location 3")),
    )
    base, case = match.cases(rescue.retrieved), why(run, rescue.retrieved - 1).review.case
    old, new = (prize_at(run.settings, rescue.moved + at) + 1 for at in (-1, 0))
    places = base.origins["opponent"] + 1
    choices = [f"The one for the prize at {place}" for place in (1, 2, 3)]
    lesson.stop(
        f"In game {rescue.game + 1}, the prize moves from location {old} to "
        f"{new}.\n\nThe learner keeps comparing its recent features with each case's. When another "
        "case matches best, it swaps its Q-table for that case's. That is a **retrieval** (▼).",
        heading="A retrieval brings a table back",
        cursor=rescue.retrieved,
        play=rescue.retrieved - rescue.moved + 2,
        pointers=(point("arena", part="memory"), point("arena", part="announcement")),
        question=ask(
            "Which case will it retrieve?",
            choices,
            choices[places[base.ids == case].item() - 1],
            f"It retrieves case {case} just {rescue.retrieved - rescue.moved} decisions after the "
            "move. Nobody told it that the prize had moved. It noticed which location was paying.",
        ),
        details=CHOSEN,
    )
    ghost = match.fork(0, retrieving=False, games=13).run
    behind = aligned_play(run, play_of(run, range(rescue.game, rescue.game + 1)), ghost).leads
    (before, low, last), moved = rescue.leads, rescue.moved
    lesson.stop(
        "Read the solid curve, blue's lead, from left to right.\n\n"
        f"**1.** The prize moves while blue leads by {before}.\n"
        f"**2.** Its table is now wrong, and it falls {-low} behind. At ▼ it retrieves case "
        f"{case}.\n**3.** The lead recovers, and blue wins by {last}.\n\n"
        "The dashed curve is the same learner, never allowed to retrieve. Over the same "
        f"decisions it falls {-behind[-1]:.0f} behind.",
        heading="Here a case helped",
        cursor=rescue.end,
        panels=("score",),
        options={"score.ghost": True, "score.games": 1},
        pointers=(
            point("score", "1", x=(moved, moved), y=(before, before)),
            point("score", "2. A case is retrieved", x=(rescue.retrieved,) * 2, y=(low, low)),
            point("score", "3. Blue wins", x=(rescue.end,) * 2, y=(last, last)),
            point("score", "Without retrieval", x=(rescue.end,) * 2, y=(behind[-1],) * 2),
        ),
        task="Choose “12 games” above the chart, and look at what follows each ▼.",
        details=f"{CHOSEN} The dashed run has had no retrieval since its first game, so it is "
        "behind before this move too.",
    )
    found = match.what_if(rescue.retrieved)
    lesson.stop(
        "One game could be luck. So go back to the moment of that retrieval, and play on "
        f"{len(found.taken)} times with the case and {len(found.other)} times with the table that "
        "it replaced.\n\n"
        f"After 50 decisions, blue is on average {found.difference.mean:.0f} points better off "
        "with the case. Each curve is the average lead gained since that moment, and its band "
        "holds most of the replays.\n\n"
        "But how did it pick the right case? The next lesson looks inside.",
        heading="It was not luck",
        cursor=rescue.retrieved,
        panels=("what-if",),
        pointers=tuple(
            point("what-if", label, x=(35, 35), y=(leads[:, 35].mean(),) * 2)
            for label, leads in (("With the case", found.taken), ("Without it", found.other))
        ),
    )
    return lesson.contents


def worth() -> Contents:
    run = moving_prize(24)
    lesson = Lesson(run, "cases", "competence")
    lesson.add(run, typical_prize(run))
    scores = qtviz.evaluate(qtviz.Match(run)).scores.to_numpy()
    base = qtviz.Match(run).cases()
    home = np.eye(3, dtype=bool)[base.origins["opponent"]]
    plain = domination("The plain arena", games=24)
    lesson.stop(
        "A similar case is not always a good one. To find what a case is **worth**, let its "
        "table play **frozen**, without learning, and count its share of the points.\n\n"
        "Each column is one of the moving prize's cases, and each row is a situation. A case takes "
        f"{scores[home].mean():.0f}% of the points in the situation that it was stored in "
        f"(ringed), and {scores[~home].mean():.0f}% in the others.\n\n"
        "So here it pays to choose the right case.",
        heading="Test every case in every situation",
        options={"competence.colour": "score"},
        pointers=tuple(
            point("competence", row=base.opponents[at], column=f"case {case}")
            for case, at in zip(base.ids, base.origins["opponent"], strict=True)
        ),
        task="Click a cell to watch that case play in that situation.",
    )
    own, without, blind = (
        over_seeds(plain, share, **changes)
        for changes in ({}, {"retrieving": False}, {"retrieval": "random"})
    )
    lesson.add(
        plain,
        f"This is seed 0 with the paper preset. Blue takes {share(plain):.0%} of the points in 24 "
        f"games. The next 20 seeds take {span(own)}, without retrieval {span(without)}, and with "
        f"random retrieval {span(blind)}.",
    )
    lesson.stop(
        "We built the moving prize to suit cases. This is the **plain arena**, with the learner as "
        "it was first published. There is no prize, and the situation is which of six opponents "
        "it faces.\n\nThis learner stores many cases against each opponent, so it has plenty to "
        "choose from.",
        heading="Now take the prize away",
        source=plain.id,
        cursor=plain.record.game_span(18).start + 8,
        play=8,
        workspace="domination",
        panels=("arena",),
        pointers=(point("arena", part="memory"),),
        question=ask(
            "Does the most similar case do better here than a random one?",
            choices := ("Yes, the most similar does better", "No, a random one does as well"),
            choices[int(blind.mean() > own.mean())],
            f"Over 20 runs, similar cases take {own.mean():.1%} of the points and random ones "
            f"{blind.mean():.1%}. With no retrieval it is {without.mean():.1%}. Similarity gains "
            "nothing here.",
        ),
    )
    lesson.stop(
        "This is the same test in the plain arena, with a thin column for each case and a row for "
        "each opponent. Green is better than the average case, and violet is worse. A line under "
        "a case marks where it was stored.\n\n"
        f"Where it was stored, a case takes only {number(round(_edge(plain), 1))}"
        " percentage points more than the average case. In the moving prize, that gap was "
        f"{number(round(_edge(run), 1))}.\n\n"
        "Cases help when situations need different tables, the state hides the situation, and the "
        "features reveal it. Otherwise one table may do as well.",
        heading="Where cases do not help",
        source=plain.id,
        cursor=plain.steps,
    )
    return lesson.contents


def _edge(run: Run[Any]) -> float:
    match = qtviz.Match(run)
    scores, base = qtviz.evaluate(match).scores, match.cases()
    leads = scores - scores.mean()
    stored_in = (base.opponents[label] for label in base.origins["opponent"])
    return float(np.mean([leads[name].iloc[case] for case, name in enumerate(stored_in)]))
