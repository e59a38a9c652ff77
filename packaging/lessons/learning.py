"""The first three lessons: the game, Q-learning, and what one Q-table cannot do."""

from typing import Any

import numpy as np
from lessons.runs import PRIZE, as_run, domination, prize_learners, share, typical_prize_learners
from lessons.script import Lesson, ask, columns, over_seeds, point, span

from qtviz.agents.schema import Mode
from qtviz.agents.why import Update
from qtviz.domination.lead import play_of
from qtviz.domination.spaces import spaces_of
from qtviz.domination.why import why
from qtviz.files.store.contents import Contents
from qtviz.runs.formatting import counted, number
from qtviz.runs.run import Run


def _first_run() -> tuple[Run[Any], str]:
    simple = {"reward": "utility", "shared_actions": True, "gamma": 0.5}
    run = domination("One learner", agent="retaliate", opponent="greedy", games=6, **simple)
    return run, (
        "This is seed 0, against an opponent that we chose because learning shows. The learner is "
        "the paper's, with a simpler reward, fewer actions and γ = 0.5. Blue takes "
        f"{share(run):.0%} of the points in 6 games, and the next 20 seeds take "
        f"{span(over_seeds(run, share))}."
    )


def the_game() -> Contents:
    run, typical = _first_run()
    lesson, spaces = Lesson(run, "domination", "arena"), spaces_of(run.settings)
    lesson.add(run, typical)
    steps = [why(run, step) for step in range(run.steps)]
    lesson.stop(
        "This course shows how a program learns a game, and how it reuses what it learned. It "
        "takes about twenty minutes, and assumes nothing.\n\n"
        "The game is **domination**. Blue and orange each have three bots. A team owns a "
        "**location** from the moment its bots stand there alone. Owned locations earn points, "
        "and 200 points win. A × is a bot that was shot, and will soon be back.\n\n"
        "Orange, called greedy, follows a fixed plan. Blue, called retaliate, is the **learner**: "
        "it improves by trial and error over a series of games, called a **run**.",
        heading="Two teams, three locations",
        cursor=4,
        play=4,
        pointers=(point("arena", "A location", part="location 1"), point("arena", part="score")),
        details="A **seed** fixes a run's luck, so other seeds show what usually happens. A "
        "**preset** is a set of settings: “paper” is the learner as it was published, and "
        "“refined” has our changes.",
    )
    at = next(s for s in range(4, run.steps) if spaces.states[steps[s].next_state] == "E F F")
    lesson.stop(
        "The learner does not see the map or the bots. It sees only the **state**: who owns each "
        "location.\n\nA state is written as three letters, for locations 1, 2 and 3. **F** is "
        "friendly (blue), **E** is enemy (orange), and **U** is unowned.",
        heading="A state is what the learner sees",
        cursor=at + 1,
        pointers=tuple(point("arena", part=f"location {n}") for n in (1, 2, 3)),
        question=ask(
            "Read the three labels. What is the state now?",
            ("F F E", "E F F", "F E F"),
            "E F F",
            "Location 1 is the enemy's, and 2 and 3 are friendly. There are 3 × 3 × 3 = 27 states.",
        ),
    )
    at = next(
        s
        for s in range(at + 1, run.steps)
        if steps[s].update.reward == 1 and len(set(spaces.destinations[steps[s].action])) == 2
    )
    step = steps[at]
    action, after = spaces.actions[step.action], spaces.states[step.next_state]
    places = action.split("·")
    lesson.stop(
        "Every four seconds of game time, the learner makes a **decision**. It chooses an "
        "**action**: a location for each of its three bots.\n\n"
        f"Here it chose **{action}**, which has one digit for each bot. The bots then walk there "
        "and fight by themselves.",
        heading="An action is what it does",
        cursor=at + 1,
        play=1,
        pointers=tuple(
            point("arena", f"{counted(places.count(n), 'bot')} sent here", part=f"location {n}")
            for n in sorted(set(places))
        ),
        task="Press → to watch the next decision, and ← to go back.",
    )
    lesson.stop(
        "Nobody tells the learner which action was right. After each decision it gets only a "
        "number, the **reward**: how many locations are friendly, minus how many are the enemy's.",
        heading="A reward says how it went",
        cursor=at + 1,
        pointers=tuple(
            point("arena", {"F": "+1", "E": "−1"}[owner], part=f"location {n}")
            for n, owner in enumerate(after.split(), start=1)
        ),
        question=ask(
            f"That action led to the state {after}. What is the reward?",
            ("−1", "+1", "+2"),
            number(step.update.reward, signed=True),
            "Two friendly, minus one enemy. Next, see how the learner turns rewards into skill.",
        ),
    )
    return lesson.contents


def _is_first_gain(update: Update) -> bool:
    return update.reward > 0 and update.old == update.next_best == 0


def one_update() -> Contents:
    run, typical = _first_run()
    lesson, spaces = Lesson(run, "domination", "qtable"), spaces_of(run.settings)
    lesson.add(run, typical)
    steps = [why(run, step) for step in range(run.steps)]

    def cell(at: int, label: str) -> Any:
        row, column = spaces.states[steps[at].state], spaces.actions[steps[at].action]
        return point("qtable", label, row=row, column=column)

    end = run.record.game_span(0).stop
    latest = {(step.state, step.action): at for at, step in enumerate(steps[:end])}
    best = max(latest.values(), key=lambda at: steps[at].update.new)
    lesson.stop(
        "All that the learner knows is in this **Q-table**. It has a row for each state that it "
        "has met, and a column for each action. It does not matter which bot goes where.\n\n"
        "Each cell holds a **Q-value**: how much reward the learner expects, now and later, if it "
        "takes that action in that state. Green is good, violet is bad, and a blank cell has not "
        "been tried.\n\n"
        f"After one game, its best cell says that action {spaces.actions[steps[best].action]} in "
        f"state {spaces.states[steps[best].state]} is worth {number(steps[best].update.new, 3)}.",
        heading="A Q-value is a guess at an action's worth",
        cursor=end,
        pointers=(cell(best, f"One Q-value: {number(steps[best].update.new, 3)}"),),
        task="Hover over a cell to see its state and action on a small map.",
    )
    at = next(at for at, step in enumerate(steps) if _is_first_gain(step.update))
    update = steps[at].update
    lesson.stop(
        "This is the start of that game again, when every Q-value was 0.\n\n"
        "After each decision the learner makes one **update**, to the cell of that state and "
        "action. It moves the Q-value part of the way towards what happened. That part is the "
        "**learning rate** α, here one fifth.",
        heading="One update changes one cell",
        cursor=at + 1,
        play=1,
        pointers=(cell(at, f"0 → {number(update.new)}"),),
        question=ask(
            f"An untried action earns a reward of {number(update.reward)}. What does its Q-value "
            "become?",
            [number(part * update.reward) for part in (0, 0.2, 1)],
            number(update.new),
            f"One fifth of the way from 0 to {number(update.reward)} is {number(update.new)}. "
            "Small steps keep one lucky fight from counting too much.",
        ),
    )
    at = next(
        at
        for at, step in enumerate(steps)
        if step.update.next_best > 0.5 and step.update.reward > 0 and not step.update.old
    )
    update = steps[at].update
    reward, ahead = number(update.reward), f"{update.next_best:.3f}"
    lesson.stop(
        "An action can also be good because of what follows. So “what happened” is the reward, "
        "plus a part of the best Q-value in the next state. That part is the **discount** γ, here "
        "one half.\n\n"
        f"This untried action earned {reward}, and led to a state whose best Q-value is {ahead}. "
        f"{reward} plus half of {ahead} makes {update.reward + update.next_best / 2:.3f}, and one "
        f"fifth of it is {update.new:.3f}.\n\nLearning in this way is called **Q-learning**.",
        heading="Value flows backwards",
        cursor=at + 1,
        pointers=(
            cell(at, f"0 → {update.new:.3f}"),
            point("qtable", "The next state", row=spaces.states[steps[at].next_state]),
        ),
    )
    at = next(
        at
        for at, step in enumerate(steps)
        if at > end and step.mode == Mode.EXPLORE and step.choice.value < 0
    )
    blind = over_seeds(run, share, epsilon=1)
    lesson.stop(
        "The bars are one row of the table. Usually the learner takes the action with the highest "
        "Q-value. But sometimes, as here, it **explores**: it tries an action at random, which "
        "may turn out better. The chance of this is **ε**, here one in ten.\n\n"
        "The curve is its **lead**: blue's points minus orange's, from 0 in each game. Over six "
        f"games it takes {share(run):.0%} of the points. If it always acts at random, it takes "
        f"about {blind.mean():.0%}.",
        heading="It mostly takes the best action",
        cursor=at + 1,
        layout=columns((1, {"why-action": 3, "score": 2})),
        options={"score.games": 6},
        pointers=(point("why-action", "Tried at random", part="chosen"),),
        task="Drag ε to 1. A copy of the run plays on from here, ignoring its table.",
        details="Under the bars is the update in symbols. R, or U(s′), is the reward, and "
        "max Q(s′, ·) is the best Q-value in the next state. "
        f"With ε = 1, seeds 1 to 20 take {span(blind)} of the points.",
    )
    return lesson.contents


def one_table() -> Contents:
    move = 500
    run = domination("One table", agent="retaliate", games=12, prize_every=move, **PRIZE)
    lesson = Lesson(run, "domination", "arena")

    def gains(run: Run[Any]) -> tuple[float, float]:
        gained = play_of(run, range(12)).gains
        return gained[move - 100 : move].sum(), gained[move : move + 100].sum()

    (before, after), others = gains(run), over_seeds(run, gains)
    lesson.add(
        run,
        f"This is seed 0 with the refined preset, and the prize moves after {move} decisions. In "
        f"{((others[:, 0] > 0) & (others[:, 1] < 0)).sum()} of the next 20 seeds, blue also gains "
        "in the 100 decisions before the move and loses in the 100 after it.",
    )
    lesson.stop(
        "Now one location holds a **prize**. It **pays** its owner four times as much as the "
        "others, in points and in the reward. Orange, now called spread, ignores it and sends one "
        "bot to each location.\n\n"
        "The prize has been at location 1 for several games, and blue has learned to fight for "
        "it.\n\nWe built this variant to show where one table fails, and what can fix it.",
        heading="Add a prize",
        cursor=move - 2,
        play=6,
        pointers=(point("arena", "Pays four times as much", part="location 1"),),
        details="From here on the learner is our refined one. Its reward is what its locations "
        "pay less what the enemy's do. Its learning rate falls with experience, and it favours "
        "actions that it has seldom tried.",
    )
    places = spaces_of(run.settings).destinations
    sent = np.bincount(
        places[[why(run, move + at).action for at in range(20)]].ravel(), minlength=3
    )
    lesson.stop(
        "Now the prize moves from location 1 to 2. Remember that the state says only who owns "
        "each location. It does not say where the prize is.",
        heading="Move the prize",
        cursor=move + 20,
        play=22,
        pointers=(
            point("arena", f"{sent[0]} of 60 sent here", part="location 1"),
            point("arena", f"{sent[1]} of 60 sent here", part="location 2"),
        ),
        question=ask(
            "Over the next 20 decisions, where will blue send more bots?",
            choices := ("To the old place, location 1", "To the prize, at location 2"),
            choices[int(sent[1] > sent[0])],
            f"Each decision sends 3 bots. Of those 60, {sent[0]} go to location 1 and {sent[1]} to "
            "the prize. The states look the same as before, so its table gives the same advice.",
        ),
    )
    lesson.stop(
        "This is blue's lead over twelve games.\n\n"
        f"In the 100 decisions before the move, blue outscores orange by {before:.0f}. In the 100 "
        f"after it, blue is outscored by {-after:.0f}.\n\n"
        "It can learn again, but slowly, and each update overwrites what it knew about the old "
        "place.",
        heading="What it knew is now wrong",
        cursor=move,
        panels=("score",),
        options={"score.games": 12},
        pointers=(point("score", "After the prize moves", x=(move, move + 100)),),
    )
    found = prize_learners()
    lesson.add(pooled := as_run(found, "24 prize learners"), typical_prize_learners())
    rows = found.base.tables.dense()[:, found.base.states.index("E E E")]
    best = [int(rows[place::3].mean(axis=0).argmax()) for place in range(3)]
    actions = [found.base.actions[column] for column in best]
    lefts = [place * (rows.shape[1] + 1) + column for place, column in enumerate(best)]
    lesson.stop(
        "What the state leaves out is called the **situation**. Here it is the prize's place.\n\n"
        "We trained eight learners in each situation, and these are their average tables. Green "
        "marks the better actions of each row.\n\n"
        "In state E E E, the best action is {} with the prize at 1, {} with it at 2, and "
        "{} with it at 3. One table cannot hold all three answers.\n\n".format(*actions)
        + "So keep a table for each situation, and work out which one you are in. That is the "
        "next lesson.",
        heading="Each situation needs its own table",
        source=pooled.id,
        cursor=pooled.steps,
        workspace="cases",
        panels=("centroids",),
        options={"analysis.group_by": "opponent"},
        pointers=tuple(
            point("centroids", action, row="E E E", x=(left, left + 1))
            for action, left in zip(actions, lefts, strict=True)
        ),
    )
    return lesson.contents
