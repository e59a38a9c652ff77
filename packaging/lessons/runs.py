"""The runs that the demo and the lessons share, and how typical each is."""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from lessons.script import over_seeds, span

import qtviz
from qtviz.domination.lead import play_of
from qtviz.domination.schema import Event
from qtviz.domination.scores import game_results
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import CaseBase
from qtviz.qcases.game import tables_run
from qtviz.qcases.merge import merge_titled
from qtviz.runs.resources import resource
from qtviz.runs.run import Run

PRIZE: dict[str, Any] = {"scenario": "moving-prize", "preset": "refined"}
LEARNERS, OTHER_SETS = 24, range(1, 11)


def domination(name: str, **settings: Any) -> Run[Any]:
    return replace(qtviz.play_domination(**settings).run, name=name)


def share(run: Run[Any]) -> float:
    return float(game_results(run).shares.mean())


def events(run: Run[Any], kind: Event) -> list[int]:
    """The cursor just after each event of a kind."""
    rows = run.record["events"].read()
    return [step + 1 for step in rows["step"][rows["kind"] == kind].tolist()]


def moving_prize(games: int = 12) -> Run[Any]:
    return domination("The moving prize", games=games, **PRIZE)


def typical_prize(run: Run[Any]) -> str:
    own, without = over_seeds(run, share), over_seeds(run, share, retrieving=False)
    return (
        "We built the moving prize to show cases working, and chose an opponent that suits them. "
        f"This is seed 0 with the refined preset, and blue takes {share(run):.0%} of the points in "
        f"{run.settings.games} games. The next 20 seeds take {span(own)}, and without retrieval "
        f"{span(without)}. Without a prize, retrieval gains little or nothing."
    )


class Rescue(NamedTuple):
    """Cursors within one game, and the lead at each."""

    game: int
    moved: int
    retrieved: int
    end: int
    leads: tuple[int, int, int]


def first_rescue(run: Run[Any]) -> Rescue:
    """The first won game in which a move of the prize cost the lead, and a retrieval followed."""
    record, leads = run.record, play_of(run, range(run.settings.games)).leads.astype(int).tolist()
    for retrieved in events(run, Event.RETRIEVAL):
        game, moved = record.game_at(retrieved), retrieved - retrieved % run.settings.prize_every
        steps = record.game_span(game)
        before, low, last = (leads[cursor - 1] for cursor in (moved, retrieved, steps.stop))
        if steps.start < moved and before > 0 > low and last > 0:
            return Rescue(game, moved, retrieved, steps.stop, (before, low, last))
    raise LookupError("This run has no rescue.")


def _pooled(play: Callable[[int, int], qtviz.Match], index: int) -> CaseBase:
    """The last case of each of some learners, which take the three situations in turn."""
    bases = [play(each % 3, index * LEARNERS + each).cases() for each in range(LEARNERS)]
    pooled = merge_titled([("", base.take([len(base) - 1])) for base in bases])
    names = tuple(f"learner {each + 1}" for each in range(LEARNERS))
    return replace(pooled, ids=np.arange(LEARNERS), names=names, origins=_unrelated(pooled))


def _unrelated(base: CaseBase) -> np.ndarray:
    origins = base.origins.copy()
    origins["parent"] = -1
    return origins


@cache
def prize_learners(index: int = 0) -> Analysis:
    def play(place: int, seed: int) -> qtviz.Match:
        held = {"prize_every": 0, "prize_location": place + 1}
        return qtviz.play_domination(games=20, seed=seed, **held, **PRIZE)

    return qtviz.analyze(_pooled(play, index), preset="refined").analysis


def on_the_bridge(goal: int, seed: int) -> qtviz.Match:
    scenario = tomllib.loads(resource("scenarios", "bridge.toml").read_text("utf-8"))
    scenario["contexts"] = dict([list(scenario["contexts"].items())[goal]])
    return qtviz.play_gym(scenario, agent="cbretaliate", retrieving=False, episodes=1000, seed=seed)


@cache
def bridge_learners(index: int = 0) -> Analysis:
    return qtviz.analyze(_pooled(on_the_bridge, index), preset="refined").analysis


def as_run(found: Analysis, name: str) -> Run[Any]:
    run = tables_run(found.base, name)
    return replace(run, about={**run.about, "analysis": {"preset": "refined"}})


def above_chance(found: Analysis) -> set[str]:
    return {found.base.features[index].name for index in np.flatnonzero(found.effects.above_chance)}


def _in_other_sets(learners: Callable[[int], Analysis], holds: Callable[[Analysis], Any]) -> int:
    return sum(bool(holds(learners(index))) for index in OTHER_SETS)


def typical_prize_learners() -> str:
    pay = {f"pay of location {place}" for place in (1, 2, 3)}
    exact, only, none = (
        _in_other_sets(prize_learners, holds)
        for holds in (
            lambda found: found.opponent_agreement == 1,
            lambda found: set() < above_chance(found) <= pay,
            lambda found: not found.invariants.invariant.any(),
        )
    )
    return (
        "Each learner played 20 games with the prize held still, with the refined preset and seeds "
        f"0 to 23. We made 10 more sets from the next seeds. The clusters are exactly the prize's "
        f"places in {exact} of them, only pay features beat chance in {only}, and no state is "
        f"invariant in {none}."
    )


def typical_bridge_learners() -> str:
    bridge = [bridge_learners().base.states.index(f"({row}, 3)") for row in range(4, 8)]
    exact, only, crossing = (
        _in_other_sets(bridge_learners, holds)
        for holds in (
            lambda found: found.opponent_agreement == 1,
            lambda found: above_chance(found) == {"goal_row", "goal_col"},
            lambda found: found.invariants.invariant[bridge].all(),
        )
    )
    return (
        "Each learner crosses a bridge to an island, where its goal lies west, north or east. We "
        "built this scenario to have clear answers. Each played 1,000 episodes, with seeds 0 to "
        f"23. We made 10 more sets from the next seeds. The clusters are exactly the goals in "
        f"{exact} of them, the goal's row and column beat chance and no decoy does in {only}, and "
        f"the whole bridge is invariant in {crossing}."
    )


def corners() -> tuple[Run[Any], str]:
    def steps(run: Run[Any]) -> float:
        return float(qtviz.Match(run).games["steps"][-1500:].mean())

    run = replace(qtviz.play_gym("corners", episodes=3000).run, name="The moving goal")
    own, without = over_seeds(run, steps), over_seeds(run, steps, retrieving=False)
    return run, (
        "We built this scenario to show cases working. The shortest path takes 8 steps. This is "
        f"seed 0, whose last 1,500 episodes take {steps(run):.0f} steps on average. The next 20 "
        f"seeds take {span(own, '.0f')}, and without retrieval {span(without, '.0f')}."
    )


def mace(opponent: str) -> Run[Any]:
    match = qtviz.play_chess(player="mace3", opponent=opponent, evaluation="positional", games=60)
    return match.run


def late_score(run: Run[Any]) -> float:
    return float(qtviz.Match(run).games["score"][-20:].mean())


@cache
def typical_mace(opponent: str) -> str:
    run = mace(opponent)
    return (
        "This is seed 0 with the paper preset, but with our positional evaluation, so that the "
        f"games look like chess. MACE3 scores {late_score(run):.0%} in its last 20 games. The next "
        f"20 seeds score {span(over_seeds(run, late_score))}."
    )
