"""Retaliate and CBRetaliate in plain Python, replayed against a record.

It takes from the record only what happened in the arena and which actions were taken.
"""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from pytest import approx  # noqa: PT013

from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Mode, Outcome
from qtviz.domination.arena import arena_of
from qtviz.domination.schema import learner_run
from qtviz.domination.why import why
from qtviz.qcases.analysis import learned_weights
from qtviz.qcases.log import case_base
from qtviz.runs.record import InputKind


@dataclass
class Case:
    features: list
    table: dict
    """(state, column) → (value, visits)"""
    useful: int
    boost: float = 1.0
    weights: list = field(default_factory=list)
    label: str = ""


def listed(values, visits):
    cells = np.argwhere((values != 0) | (visits != 0)).tolist()
    return {(s, a): (values[s, a], visits[s, a]) for s, a in cells}


class Oracle:
    def __init__(self, run, side=0, cases=None, advice=None):
        self.run, self.side, self.own = run, side, learner_run(run, side)
        self.settings = s = self.own.settings
        self.steps = run.record["steps"].read()
        self.bots = run.record["bots"].read().reshape(-1, 2, s.bots)
        self.states = list(itertools.product("UEF" if side else "UFE", repeat=s.locations))
        self.own_states = list(itertools.product("UFE", repeat=s.locations))
        self.actions = list(itertools.product(range(s.locations), repeat=s.bots))
        self.columns = [a for a in self.actions if not s.shared_actions or list(a) == sorted(a)]
        rows = run.about["map"]["rows"]
        self.width = len(rows[0])
        marks = {(x, y): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
        self.places = [p for n in "12345"[: s.locations] for p in marks if marks[p] == n]
        floor = np.array([p for p in marks if marks[p] != "#"]) @ [1, 1j]
        self.scales = [0, s.score_limit, s.score_limit]
        self.scales += [abs(floor[:, None] - floor).max()] * (s.bots * s.locations)
        self.scales += [1] * (2 * s.locations)
        self.paid = s.locations if s.scenario == "moving-prize" else 0
        self.scales += [s.prize_worth] * self.paid
        self.weights = [1 / len(self.scales)] * len(self.scales)
        if s.feature_weights == "distances":
            used = [0] * 3 + [1] * s.bots * s.locations + [0] * 2 * s.locations + [1] * self.paid
            self.weights = [one / sum(used) for one in used]
        self.walks = arena_of(run).path_lengths
        self.table, self.cases, self.forbidden = {}, {}, set()
        self.window, self.parent, self.trial, self.seen = [], -1, None, Counter()
        if cases is not None:
            dense = zip(cases.tables.dense(), cases.tables.dense_visits(), strict=True)
            for id_, table in enumerate(dense):
                self.cases[id_] = Case(list(cases.feature_values[id_]), listed(*table), -1)
                self.cases[id_].label = cases.opponents[cases.origins["opponent"][id_]]
        self.next_id = len(self.cases)
        if advice is not None:
            self.weights = [w / sum(advice.weights) for w in advice.weights]
            self.table = listed(advice.table, np.zeros(advice.table.shape, int))
            self.forbidden = set(map(tuple, np.argwhere(advice.forbidden).tolist()))
            for id_, boost in enumerate(advice.case_weights):
                self.cases[id_].boost = boost

    def replay(self):
        """Check every step, and return how often each kind of thing happened."""
        for step in range(self.run.steps):
            self.settings = self.own.settings_at(step)
            for given in self.run.record["inputs"].between(step, step + 1):
                if given["kind"] == InputKind.REMOVE_CASE and not self.side:
                    del self.cases[given["value"]]
            told = why(self.run, step, self.side)
            if self.steps[step]["decision"] == 0 or told.choice is None:
                self.window = []
            assert (told.choice is not None) == told.team.endswith("retaliate")
            if told.choice is not None:
                self.learn(step, told)
                self.window = [*self.window, step][-self.settings.window :]
                full = len(self.window) == self.settings.window
                if full and told.team == "cbretaliate":
                    self.review(step, told.review)
                else:
                    assert told.review is None
            if step % 37 == 0:
                self.assert_table(table_at(learner_run(self.run, self.side), step + 1))
                assert case_base(self.own, step + 1).ids.tolist() == sorted(self.cases)
        return self.seen

    def assert_table(self, live):
        assert listed(live.values, live.visits) == self.table

    def row(self, state):
        columns = [a for a in range(len(self.columns)) if (state, a) not in self.forbidden]
        return {a: self.table.get((state, a), (0, 0))[0] for a in columns}

    def learn(self, step, told):
        s, row = self.settings, self.steps[step]
        owners = [self.states[row["state"]], self.states[row["states"][-1]]]
        state, after = map(self.own_states.index, owners)
        signs = [[(owner == "F") - (owner == "E") for owner in one] for one in owners]
        utilities = tuple(np.dot(signs, self.pay(step)))
        action = self.actions[row["actions"][self.side]]
        if s.nearest_bots and told.mode != Mode.FORCED:
            action = self.dealt_from(step, action, self.columns[told.choice.column])
        column = self.columns.index(tuple(sorted(action)) if s.shared_actions else action)
        assert (told.state, told.next_state, told.utilities) == (state, after, utilities)
        old, visits = self.table.get((state, column), (0, 0))
        values, choice = self.row(state), told.choice
        if s.bonus and s.learning:
            values = self.with_bonuses(state, values, told)
        else:
            assert choice.bonus is None
        best = [a for a in values if values[a] == max(values.values())]
        assert (choice.column, choice.ties, choice.value) == (column, len(best), old)
        if told.mode != Mode.FORCED:
            assert told.mode == (Mode.EXPLORE if choice.draw < s.epsilon else Mode.EXPLOIT)
            assert column in (values if told.mode == Mode.EXPLORE else best)
        self.seen[told.mode.name] += 1
        if not s.learning:
            assert told.update is None
            return
        reward = utilities[1] - (utilities[0] if s.reward == "difference" else 0)
        next_best = max(self.row(after).values())
        least = s.alpha if s.step_size == "visits" else None
        alpha = s.alpha if least is None else max(least, 1 / (visits + 10))
        new = old + alpha * (reward + s.gamma * next_best - old)
        self.table[state, column] = (new, visits + 1)
        expected = (old, alpha, reward, s.gamma, next_best, new, visits + 1, least)
        assert tuple(vars(told.update).values()) == expected

    def dealt_from(self, step, played, chosen):
        """Check that the bots went to the chosen places by the shortest walks, and return those."""
        bots, fresh = self.bots[step, self.side], self.steps[step]["decision"] == 0
        alive = [fresh or bot["health"][-1] > 0 for bot in self.bots[step - 1, self.side]]

        def walk(places):
            legs = zip(places, bots["start"], alive, strict=True)
            return sum(self.walks[place, cell] for place, cell, counts in legs if counts)

        assert played == min(itertools.permutations(chosen), key=walk)
        self.seen["dealt"] += played != chosen
        return chosen

    def with_bonuses(self, state, values, told):
        weight, column = self.settings.bonus, told.choice.column
        tries = [self.table.get((state, a), (0, 0))[1] for a in range(len(self.columns))]
        bonuses = [weight * math.sqrt(math.sqrt(sum(tries)) / (n + 1)) for n in tries]
        top = max(values.values())
        expected = (bonuses[column], weight, sum(tries), tries[column], top)
        assert tuple(vars(told.choice.bonus).values()) == expected
        self.seen["swayed"] += told.mode == Mode.EXPLOIT and values[column] < top
        return {a: value + bonuses[a] for a, value in values.items()}

    def scores(self, step):
        return [int(self.steps[step]["held"][side]) // 10 for side in (self.side, 1 - self.side)]

    def query(self):
        features = [self.settings.bots, *self.scores(self.window[-1])]
        for bot, place in itertools.product(range(self.settings.bots), self.places):
            cells = [self.bots[step, 1 - self.side, bot]["cells"][-1] for step in self.window]
            gaps = [math.dist(divmod(int(cell), self.width)[::-1], place) for cell in cells]
            features.append(sum(gaps) / len(gaps))
        ticks = [self.states[one] for step in self.window for one in self.steps[step]["states"]]
        for owner, place in itertools.product("FE", range(len(self.places))):
            features.append(sum(tick[place] == owner for tick in ticks) / len(ticks))
        for place in range(self.paid):
            paid = [
                self.pay(step)[place] * (self.states[one][place] != "U")
                for step in self.window
                for one in self.steps[step]["states"]
            ]
            features.append(sum(paid) / len(paid))
        return features

    def pay(self, step):
        s = self.run.settings
        pay = [s.prize_worth if self.paid else 1] + [1] * (s.locations - 1)
        return np.roll(pay, s.prize_location - 1 + (s.prize_every and step // s.prize_every))

    def matches(self, query, case):
        parts = zip(query, case.features, self.scales, strict=True)
        return [1 - abs(x - y) / scale if scale else float(x == y) for x, y, scale in parts]

    def contributions(self, query, case):
        parts = zip(case.weights or self.weights, self.matches(query, case), strict=True)
        return [weight * match for weight, match in parts]

    def review(self, step, told):
        s, first, query = self.settings, self.window[0], self.query()
        before = self.scores(first - 1) if self.steps[first]["decision"] else [0, 0]
        own, enemy = (now - then for now, then in zip(self.scores(step), before, strict=True))
        on_trial = self.trial is not None and self.trial[0] == first - 1
        storing, retrieving = own > enemy and s.storing, own < enemy and s.retrieving
        if s.living_cases:
            storing, retrieving = s.storing, s.retrieving
        assert (told is not None) == (storing or retrieving or on_trial)
        if told is None:
            return
        assert (told.points, list(told.window)) == ((own, enemy), self.window)
        assert told.query.tolist() == approx(query)
        self.assert_table(told.before)
        assert told.judged == (self.parent if on_trial and self.parent in self.cases else None)
        if told.judged is not None:
            self.judge(step, self.cases[self.parent], own - enemy)
        assert told.living == s.living_cases
        if s.living_cases:
            self.recognise(step, told, query)
        elif storing:
            self.store(step, told, query)
        elif retrieving:
            self.retrieve(step, told, query)
        else:
            assert told.outcome == Outcome.NOTHING
        self.assert_table(told.after)
        self.seen[told.outcome.name] += 1

    def recognise(self, step, told, query):
        s, (ranking, passing) = self.settings, self.ranked(query, told)
        in_use = passing and ranking[0] == self.parent
        self.window = []
        if passing and not in_use and s.retrieving:
            self.retrieve(step, told, query)
            return
        self.assert_ranking(told, query, ranking)
        if s.storing and (in_use or not passing):
            self.store(step, told, query, self.cases.pop(self.parent) if in_use else None)
            self.parent = told.case
        else:
            expected = Outcome.NOTHING if passing else Outcome.NO_MATCH
            assert (told.outcome, told.case) == (expected, None)

    def judge(self, step, case, lead):
        if lead > 0:
            case.useful = step
        if lead and self.settings.local_weights:
            rate = math.copysign(self.settings.local_rate, lead)
            parts = zip(
                case.weights or self.weights, self.matches(self.trial[1], case), strict=True
            )
            moved = [weight * (1 + rate * match) for weight, match in parts]
            case.weights = [weight / sum(moved) for weight in moved]
            self.seen["tuned"] += 1

    def store(self, step, told, query, revised=None):
        s, evicted = self.settings, []
        while self.cases:
            size = 20 * (len(self.table) + sum(len(case.table) for case in self.cases.values()))
            if len(self.cases) < s.case_limit and size <= s.case_megabytes * 1e6:
                break
            evicted.append(min(self.cases, key=lambda id_: (self.cases[id_].useful, id_)))
            del self.cases[evicted[-1]]
        outcome = Outcome.REVISED if revised else Outcome.STORED
        assert (told.outcome, told.case) == (outcome, self.next_id)
        assert list(told.evicted) == evicted
        self.seen["evicted"] += len(evicted)
        self.cases[self.next_id] = case = Case(query, dict(self.table), step)
        if revised:
            case.features, case.weights = revised.features, revised.weights
            self.seen["inherited"] += bool(revised.weights)
        self.next_id, self.window = self.next_id + 1, []
        base = case_base(self.own, step + 1)
        stored, row = base.take([len(base) - 1]), self.steps[step]
        assert listed(stored.tables.dense()[0], stored.tables.dense_visits()[0]) == self.table
        assert stored.feature_values[0].tolist() == approx(case.features)
        _, game, decision, opponent, parent = stored.origins[0].tolist()
        assert (game, decision, parent) == (row["game"], row["decision"], self.parent)
        situations = Counter(
            why(self.run, each, 1 - self.side).team
            + f", prize at {self.pay(each).argmax() + 1}" * bool(self.paid)
            for each in range(step + 1 - s.window, step + 1)
        )
        case.label = revised.label if revised else situations.most_common(1)[0][0]
        assert base.opponents[opponent] == case.label
        if (
            s.relearn_every
            and (self.seen["STORED"] + self.seen["REVISED"] + 1) % s.relearn_every == 0
        ):
            self.weights = learned_weights(base).tolist()
            self.seen["relearned"] += 1

    def ranked(self, query, told):
        """All ids from the best down, and those that may be retrieved."""
        sums = {id_: sum(self.contributions(query, case)) for id_, case in self.cases.items()}
        # Rounding orders cases that are equally far in different ways; `assert_ranking` bounds it.
        recorded = {candidate.id: candidate.similarity for candidate in told.candidates}
        sums = {id_: recorded.get(id_, total - 1e-12) for id_, total in sums.items()}
        merits = {id_: sums[id_] * case.boost for id_, case in self.cases.items()}
        passing = [id_ for id_ in sums if sums[id_] > self.settings.threshold and merits[id_]]
        failing = sorted(sums.keys() - passing, key=lambda id_: (-sums[id_], id_))
        return sorted(passing, key=lambda id_: (-merits[id_], id_)) + failing, passing

    def assert_ranking(self, told, query, ranking):
        assert [candidate.id for candidate in told.candidates] == ranking[:5]
        assert told.threshold == self.settings.threshold
        for candidate in told.candidates:
            parts = self.contributions(query, self.cases[candidate.id])
            assert np.allclose(candidate.contributions, parts, rtol=1e-9)
            assert candidate.similarity == approx(sum(parts), abs=1e-12)
            assert candidate.case_weight == self.cases[candidate.id].boost

    def retrieve(self, step, told, query):
        ranking, passing = self.ranked(query, told)
        assert told.at_random == bool(self.settings.retrieval == "random" and self.cases)
        if told.at_random:
            assert told.case in self.cases
            ranking = passing = [told.case]
        self.assert_ranking(told, query, ranking)
        if not passing:
            assert (told.outcome, told.case) == (Outcome.NO_MATCH, None)
            return
        assert (told.outcome, told.case) == (Outcome.RETRIEVED, ranking[0])
        self.parent, self.trial, self.window = ranking[0], (step, query), []
        self.table = dict(self.cases[self.parent].table)
