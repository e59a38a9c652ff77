"""Scores every state of a case base in every form, so that any threshold can be tried."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qtviz.qcases.agreement_forms import Agreement, best_agreement, policy_agreement, row_agreement
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.checkpoints import runs_of
from qtviz.qcases.consensus import avoided_actions, verdicts, voted_actions
from qtviz.qcases.evidence import Evidence, gather_evidence
from qtviz.qcases.invariants import FORMS, VERDICT, FormScores, StateScores
from qtviz.qcases.settings import DEFAULTS, AnalysisSettings
from qtviz.qcases.tables import QTables
from qtviz.runs.progress import Progress, silent, stage

_MAX_SHUFFLES = 10
_SHUFFLED_VALUES = 2_000_000
_GATHERING = 0.05


def score_states(
    base: CaseBase, settings: AnalysisSettings = DEFAULTS, progress: Progress = silent
) -> StateScores:
    """How well the cases agree in each state.

    For a cluster or a selection, pass `base.take(positions)`. The form and the threshold play no
    part here: see `StateScores.judge`.
    """
    tables = base.tables.checked()
    states, actions = tables.shape
    span = settings.span or tables.span()
    # The scores of many rows hardly vary from one shuffle to the next.
    shuffles = min(max(_SHUFFLED_VALUES // max(len(base) * states * actions, 1), 1), _MAX_SHUFFLES)
    forms = {
        form: FormScores(
            scores=np.full(states, -np.inf),
            worst_pairs=np.full((states, 2), UNKNOWN),
            worst=np.full(states, -np.inf),
            shuffled=np.full((shuffles, states), -np.inf),
        )
        for form in FORMS
    }
    support, runs = np.zeros(states, np.int64), np.zeros(states, np.int64)
    means, tried = np.zeros((states, actions)), np.zeros((states, actions), bool)
    contrasts, batches = np.zeros(states), [np.empty(0, VERDICT)]
    best, avoided, voted = np.zeros_like(tried), np.zeros_like(tried), _only_actions(tables)
    random, of_case = np.random.default_rng(0), runs_of(base)
    grouped = len(np.unique(of_case)) < len(base)
    known_runs = np.where(grouped | (base.origins["run"] != UNKNOWN), of_case, UNKNOWN)

    def score_shuffled(evidence: Evidence) -> None:
        for shuffle in range(shuffles):
            found, _ = _in_every_form(_shuffled(evidence, random), span, settings, False, silent)
            for form, agreement in zip(forms.values(), found, strict=True):
                form.shuffled[shuffle, evidence.states] = agreement.scores

    gathered = gather_evidence(tables, of_case, settings, stage(progress, 0.0, _GATHERING))
    # The shuffles are half of the work or more, so a second thread does them.
    with ThreadPoolExecutor(1, "qtviz shuffles") as pool:
        for evidence in gathered:
            batch, shuffling = evidence.states, pool.submit(score_shuffled, evidence)
            done = _GATHERING + (1 - _GATHERING) * batch[0] / states
            found, best[batch] = _in_every_form(
                evidence, span, settings, True, stage(progress, done, done)
            )
            avoided[batch] = avoided_actions(evidence, found[FORMS.index("shape")].scores)
            for form, agreement in zip(forms.values(), found, strict=True):
                judged = np.isfinite(agreement.scores)
                form.scores[batch], form.worst[batch[judged]] = (
                    agreement.scores,
                    agreement.worst[judged],
                )
                pairs = base.ids[evidence.cases[agreement.pairs[judged]]]
                form.worst_pairs[batch[judged]] = np.sort(pairs, axis=1)
            present = ~np.isnan(evidence.centred)
            counts = np.maximum(evidence.total(present), 1)
            values = np.where(present, evidence.centred, 0.0)
            means[batch] = evidence.total(values) / counts
            contrasts[batch] = (evidence.total(np.abs(values)) / counts).mean(axis=1) / span
            tried[batch] = evidence.total(evidence.tried) > 0
            support[batch] = np.diff(evidence.bounds)
            runs[batch] = _count_runs(evidence, known_runs[evidence.cases])
            voted[batch] = voted_actions(evidence)
            batches.append(verdicts(evidence))
            shuffling.result()
    return StateScores(
        forms, np.concatenate(batches), support, runs, contrasts, means, tried, best, avoided, voted
    )


def _in_every_form(
    rows: Evidence, span: float, settings: AnalysisSettings, name_pairs: bool, progress: Progress
) -> tuple[list[Agreement], NDArray[np.bool_]]:
    """The agreement in each of the `FORMS`, and each state's set of best actions."""
    shape, value = row_agreement(rows, span, settings.pair_share, name_pairs, progress)
    policy, (on_best, chosen) = policy_agreement(rows), best_agreement(rows)
    for form in (on_best, value, policy):
        form.scores[~np.isfinite(shape.scores)] = -np.inf
    return [on_best, shape, value, policy], chosen


def _only_actions(tables: QTables) -> NDArray[np.int64]:
    """For each state, its only action if all others are missing in every table, or UNKNOWN."""
    lacking = np.bincount(tables.cells[np.isnan(tables.values)], minlength=np.prod(tables.shape))
    states, actions = np.nonzero(lacking.reshape(tables.shape) < len(tables))
    only = np.full(tables.shape[0], UNKNOWN)
    only[states] = actions
    return np.where(np.bincount(states, minlength=len(only)) == 1, only, UNKNOWN)


def _shuffled(evidence: Evidence, random: np.random.Generator) -> Evidence:
    """Each row with its actions in a random order."""
    places = np.arange(evidence.values.size).reshape(evidence.values.shape)
    random.permuted(places, axis=1, out=places)
    return evidence._replace(
        values=evidence.values.take(places),
        centred=evidence.centred.take(places),
        tried=evidence.tried.take(places),
        best=evidence.best.take(places),
        nearly_best=evidence.nearly_best.take(places),
    )


def _count_runs(evidence: Evidence, runs: NDArray[Any]) -> NDArray[np.int64]:
    known = runs > UNKNOWN
    pairs = np.unique(evidence.groups[known] << 32 | runs[known])
    return np.bincount(pairs >> 32, minlength=len(evidence.states))
