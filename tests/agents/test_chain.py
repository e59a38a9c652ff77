"""The learners, driven from plain Python in a chain of states that is no arena."""

from dataclasses import replace

import numpy as np
import pytest

from qtviz.agents.agent import Agent
from qtviz.agents.checks import check_learner
from qtviz.agents.kernels.state import BATCH, Window
from qtviz.agents.qtable import table_at
from qtviz.agents.schema import Mode, Outcome, learner_dtypes
from qtviz.agents.settings import LearnerSettings
from qtviz.agents.start import learner_about, opening_rows, starting_cases
from qtviz.agents.why import explain_step
from qtviz.qcases.base import CaseBase, Feature
from qtviz.qcases.log import case_base
from qtviz.qcases.tables import QTables
from qtviz.runs.errors import SettingError
from qtviz.runs.record import Record
from qtviz.runs.run import Run
from tests.records import rows_of

STATES, MIDDLE = 7, 3
WINDOW, TURN = 20, 400


def move(state, action, goal):
    """Left or right. Both ends finish the episode, and the one that is the goal pays."""
    after = max(state + 2 * action - 1, 0) if state < STATES - 1 else state
    return after, 1.0 if after == goal else -0.25, after in (0, STATES - 1)


def begin(**values):
    settings = LearnerSettings.of(**{"gamma": 0.9, **values})
    tables = QTables.from_dense(np.empty((0, STATES, 2)))
    empty = CaseBase.of(tables, features=[Feature("goal", scale=STATES), Feature("half", scale=1)])
    cases, record = starting_cases(settings, empty, None), Record.empty(**learner_dtypes(2))
    record = record.extended(opening_rows(record, cases, {}))
    return Run("chain", 1, "chain", settings, record, learner_about(cases, {}))


def recorded(run, agent):
    rows = agent.end_batch()
    steps = rows["updates"]["step"].astype(run.record["steps"].dtype)
    return replace(run, record=run.record.extended({**rows, "steps": steps}))


def play(run, steps, moving_goal=False):
    """Each window starts in the middle, so a run can be continued after any of them."""
    agent, log = Agent(run), []
    agent.begin_batch()
    for step in range(run.steps, run.steps + steps):
        if not agent.ready:
            run = recorded(run, agent)
            agent.begin_batch()
        if step % WINDOW == 0:
            state, points = MIDDLE, 0.0
        goal = 0 if moving_goal and step // TURN % 2 else STATES - 1
        action, mode = agent.choose(state)
        after, reward, ended = move(state, action, goal)
        points, window, features = points + reward, None, (goal, step // WINDOW % 2 / 4)
        if moving_goal and (step + 1) % WINDOW == 0:
            window = Window(step + 1 - WINDOW, step, points, 0.5)
        outcome = agent.learn(reward, after, ended, window, features)
        log.append((state, action, mode, reward, after, ended, window, features, outcome))
        state = MIDDLE if ended else after
    return recorded(run, agent), log


def test_q_learning_reaches_the_values_of_value_iteration():
    run, _ = play(begin(epsilon=1, alpha=0.5), 2 * BATCH)
    check_learner(run)
    expected = np.zeros((STATES, 2))
    for _ in range(100):
        for state in range(1, STATES - 1):
            for action in range(2):
                after, reward, ended = move(state, action, STATES - 1)
                expected[state, action] = reward + (0 if ended else 0.9 * expected[after].max())
    assert table_at(run, run.steps).values == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("terminated", "value"), [(True, 1.0), (False, 1.0 + 0.9 * 5)])
def test_only_termination_stops_bootstrapping(terminated, value):
    run = begin(alpha=1)
    agent = Agent(run)
    agent.begin_batch()
    for state, reward, ended in ((1, 5, True), (0, 1, terminated)):
        assert agent.choose(state, forced=1) == (1, Mode.FORCED)
        agent.learn(reward, 1, ended)
    assert table_at(recorded(run, agent), 2).values[0].tolist() == [0, value]


def test_storing_and_retrieving_agree_with_the_paper_written_out():
    run, log = play(begin(alpha=0.3, epsilon=0.2, threshold=0.8), 4 * TURN, moving_goal=True)
    table, cases, outcomes = np.zeros((STATES, 2)), [], set()
    for step, entry in enumerate(log):
        state, action, mode, reward, after, ended, window, features, outcome = entry
        assert mode == Mode.EXPLORE or table[state, action] == table[state].max()
        target = reward + (0 if ended else 0.9 * table[after].max())
        table[state, action] += 0.3 * (target - table[state, action])
        expected, case = Outcome.NOTHING, None
        if window and window.points > window.par:
            expected, case = Outcome.STORED, len(cases)
            cases.append((features, table.copy()))
        elif window and window.points < window.par:
            sims = [np.mean(1 - abs(np.subtract(features, own)) / (STATES, 1)) for own, _ in cases]
            expected = Outcome.NO_MATCH
            if max(sims, default=0) > 0.8:
                expected, case = Outcome.RETRIEVED, int(np.argmax(sims))
                table = cases[case][1].copy()
        choice, update, review = explain_step(run, step)
        assert (outcome, review and review.case) == (expected, case)
        assert (choice.column, update.reward) == (action, reward)
        assert review is None or review.points == (window.points, window.par)
        assert table_at(run, step + 1).values == pytest.approx(table)
        outcomes.add(outcome)
    assert outcomes == set(Outcome) - {Outcome.REVISED}
    assert case_base(run).feature_values.tolist() == [list(own) for own, _ in cases]


@pytest.mark.parametrize("living_cases", [False, True])
def test_a_learner_is_restored_from_its_record_alone(living_cases):
    start = begin(living_cases=living_cases, local_weights=True, case_limit=9, seed=4)
    whole, _ = play(start, 3 * TURN, moving_goal=True)
    assert len(whole.record["tunings"])
    run = start
    while run.steps < whole.steps:
        run, _ = play(run, WINDOW, moving_goal=True)
    assert rows_of(run) == rows_of(whole)


def test_bad_calls_never_reach_a_kernel_and_change_nothing():
    run = begin()
    agent = Agent(run)
    agent.begin_batch()
    for state, forced in ((STATES, -1), (-1, -1), (0, 2), (0, -2)):
        with pytest.raises(SettingError, match="no cell"):
            agent.choose(state, forced)
    with pytest.raises(RuntimeError, match="until an action"):
        agent.learn(0, 0, False)
    agent.choose(0)
    for arguments in (
        (0, STATES, False),
        (np.nan, 0, False),
        (1, 0, False, Window(0, 0, 1, 0), [1]),
        (1, 0, False, Window(0, 0, 1, 0), [1, np.inf]),
        (1, 0, False, Window(0, 5, 1, 0), [1, 1]),
        (1, 0, False, Window(0, 0, np.nan, 0), [1, 1]),
    ):
        with pytest.raises(SettingError):
            agent.learn(*arguments)
    for _ in range(BATCH):
        agent.choose(0)
        agent.learn(0, 0, False)
    with pytest.raises(RuntimeError, match="no more steps"):
        agent.choose(0)
    table = table_at(recorded(run, agent), BATCH)
    assert (table.visits.sum(), table.values.any()) == (BATCH, False)
