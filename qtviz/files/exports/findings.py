"""What an analysis found, as sheets and files."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.lib.format import write_array_header_1_0
from numpy.typing import NDArray

from qtviz.files.exports.convergence import convergence_sheet, settling_sheet
from qtviz.files.exports.sheets import KINDS, Sheet, distinct, write_sheet
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import UNKNOWN, CaseBase
from qtviz.qcases.decisions import DecisionTree, decision_tree
from qtviz.qcases.heatmaps import centroid_map
from qtviz.qcases.invariants import FORMS, Invariants
from qtviz.qcases.rules import control_rules
from qtviz.qcases.similarity import similarities
from qtviz.qcases.state_rows import find_state, state_rows
from qtviz.qcases.wording import sentences
from qtviz.runs.errors import SettingError
from qtviz.runs.output import checked_suffix, replacing
from qtviz.runs.progress import Progress, silent, stage

_LARGEST_MATRIX = 10_000


def cases_sheet(base: CaseBase, notes: Mapping[int, str] | None = None) -> Sheet:
    """Names, whatever is known of origins, and features."""
    origins, sheet = base.origins, dict[str, Sequence[Any] | NDArray[Any]](case=base.names)
    sheet["id"] = base.ids
    for name, first in (("run", 0), ("game", 1), ("decision", 1), ("parent", 0)):
        if (origins[name] != UNKNOWN).any():
            sheet[name] = [None if n == UNKNOWN else n + first for n in origins[name].tolist()]
    if (origins["opponent"] != UNKNOWN).any():
        sheet["opponent"] = _names_of(origins["opponent"], base.opponents)
    if notes:
        sheet["note"] = [notes.get(id_, "") for id_ in base.ids.tolist()]
    names = distinct((feature.name for feature in base.features), sheet)
    for name, feature, values in zip(names, base.features, base.feature_values.T, strict=True):
        levels = feature.levels
        sheet[name] = _names_of(np.nan_to_num(values, nan=UNKNOWN), levels) if levels else values
    return sheet


def clusters_sheet(analysis: Analysis) -> Sheet:
    base, tree = analysis.base, analysis.tree
    sample = {"in_sample": np.isin(np.arange(len(base)), tree.leaves)} if tree.sampled else {}
    return {"case": base.names, "id": base.ids, "cluster": analysis.cut.labels, **sample}


def weights_sheet(analysis: Analysis) -> Sheet:
    features = analysis.base.features
    return {
        "feature": [feature.name for feature in features],
        "category": [feature.category for feature in features],
        "weight": analysis.weights.shares,
        "effect": analysis.effects.effects,
        "chance": analysis.effects.chance,
        "above_chance": analysis.effects.above_chance,
        "gain_bits": analysis.gains.bits,
        "gain_weight": analysis.gains.weights.shares,
    }


def groups_sheet(analysis: Analysis) -> Sheet:
    """A row per state: whether the groups differ there, and each group's best actions."""
    base, found = analysis.base, analysis.differences
    head: Sheet = {
        "state": base.states,
        "policy_differs": found.in_policy,
        "values_differ": found.in_values,
    }
    titles = distinct((found.grouping.titles[group] for group in found.groups), head)
    actions = np.array(base.actions, object)
    best = [
        [" or ".join(actions[row > 0]) or None for row in policy.values]
        for policy in found.policies
    ]
    return {**head, **dict(zip(titles, best, strict=True))}


def group_means_sheet(analysis: Analysis) -> Sheet:
    """A row per group and state, and a column per action, of the groups' mean Q-values."""
    base, grouping = analysis.base, analysis.grouping
    means = [centroid_map(base.tables, grouping.members(g), "raw") for g in range(len(grouping))]
    values = np.vstack([np.where(mean.missing, np.nan, mean.values) for mean in means])
    head: Sheet = {
        "group": [title for title in grouping.titles for _ in base.states],
        "state": base.states * len(grouping),
    }
    return {**head, **dict(zip(distinct(base.actions, head), values.T, strict=True))}


def invariants_sheet(analysis: Analysis) -> Sheet:
    base, invariants = analysis.base, _invariants(analysis)
    scores, chosen = invariants.scores, invariants.scores.forms[invariants.form]
    names = dict(zip(base.ids.tolist(), base.names, strict=True))
    first, second = ([names.get(id_) for id_ in ids] for ids in chosen.worst_pairs.T.tolist())
    forms = {
        str(form): np.where(invariants.judged, scores.forms[form].scores, np.nan) for form in FORMS
    }
    best = forms.pop("best")
    return {
        "state": base.states,
        "status": invariants.statuses,
        **forms,
        "support": scores.support,
        "runs": scores.runs,
        "worst_case": first,
        "worst_other": second,
        "best": best,
        "best_actions": _marked_names(invariants.best, base.actions),
        "avoided_actions": _marked_names(invariants.avoided, base.actions),
    }


def state_rows_sheet(analysis: Analysis, state: str | int) -> Sheet:
    """One state's mean row, and then each case's that counts, in the tree's order; all centred."""
    base, settings = analysis.base, analysis.settings
    index = find_state(base.states, state)
    visits = 1 if settings.strict else settings.min_visits
    rows = state_rows(base.tables, index, analysis.tree.layout.order, visits)
    invariants = _invariants(analysis)
    mean = invariants.scores.means[index] if len(rows.cases) else [np.nan] * len(base.actions)
    sheet: dict[str, Sequence[Any] | NDArray[Any]] = {
        "case": ["mean", *(base.names[case] for case in rows.cases.tolist())],
        "best_actions": _marked_names(np.vstack([invariants.best[index], rows.best]), base.actions),
    }
    values = np.vstack([mean, rows.centred]).T
    return sheet | dict(zip(distinct(base.actions, sheet), values, strict=True))


def rules_sheet(analysis: Analysis) -> Sheet:
    base, rules = analysis.base, control_rules(_invariants(analysis))
    return {
        "rule": sentences(rules, base),
        "state": [base.states[rule.state] for rule in rules],
        "action": [base.actions[rule.action] for rule in rules],
        "kind": ["positive" if rule.good else "negative" for rule in rules],
        "margin": [rule.margin for rule in rules],
        "support": [rule.support for rule in rules],
        "runs": [rule.runs for rule in rules],
    }


def _decisions(analysis: Analysis) -> DecisionTree:
    return decision_tree(analysis.base, _invariants(analysis), analysis.settings.decisions_from)


def policy_of(analysis: Analysis) -> dict[str, str | None]:
    """The decision tree's action in each state; None throughout if nothing gives it a start."""
    base = analysis.base
    actions = _names_of(_decisions(analysis).policy, base.actions)
    return dict(zip(distinct(base.states), actions, strict=True))


def policy_sheet(analysis: Analysis) -> Sheet:
    return {"state": analysis.base.states, "action": list(policy_of(analysis).values())}


def decisions_sheet(analysis: Analysis) -> Sheet:
    """The decision tree, a row per leaf."""
    base = analysis.base
    nodes = _decisions(analysis).nodes
    paths: list[list[str]] = []
    for node in nodes:
        step = f"{nodes[node.parent].question}: {node.answer}"
        paths.append([] if node.parent == UNKNOWN else [*paths[node.parent], step])
    leaves = [(node, path) for node, path in zip(nodes, paths, strict=True) if not node.question]
    return {
        "when": ["; ".join(path) or "always" for _, path in leaves],
        "action": _names_of(np.array([node.action for node, _ in leaves]), base.actions),
        "states": [node.support for node, _ in leaves],
        "rules": [node.rules for node, _ in leaves],
    }


def similarities_sheet(analysis: Analysis, progress: Progress = silent) -> Sheet:
    base, every = analysis.base, np.arange(len(analysis.base))
    if len(base) > _LARGEST_MATRIX:
        raise SettingError(f"Similarities can be exported for {_LARGEST_MATRIX:,} cases at most.")
    matrix = similarities(
        base.tables, every, every, analysis.settings, progress, base.own_similarity
    )
    return {"case": base.names, **dict(zip(distinct(base.names, ["case"]), matrix, strict=True))}


def write_tables(base: CaseBase, path: Path, progress: Progress = silent) -> None:
    """An .npz file of `values` (cases, states…, actions), `names`, `states` and `actions`."""
    shape = (len(base), *(base.grid or base.tables.shape[:1]), len(base.actions))
    labels = {"names": distinct(base.names), "states": base.states, "actions": base.actions}
    with (
        replacing(path) as temporary,
        ZipFile(temporary, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, texts in labels.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, np.array(texts, str))
        # A table at a time: sparse tables may not fit in memory as one array.
        with archive.open("values.npy", "w", force_zip64=True) as member:
            write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": shape})
            for case in range(len(base)):
                progress(case / len(base))
                member.write(base.tables.take([case]).dense().astype("<f8").tobytes())


def _write_tree(analysis: Analysis, path: Path, progress: Progress) -> None:
    with replacing(path) as temporary:
        if path.suffix.lower() == ".npy":
            with temporary.open("wb") as file:
                np.save(file, analysis.tree.linkage_array())
        else:
            temporary.write_text(analysis.tree.newick(analysis.base.names) + "\n", encoding="utf-8")


def _write_similarities(analysis: Analysis, path: Path, progress: Progress) -> None:
    sheet = similarities_sheet(analysis, stage(progress, 0, 0.2))
    write_sheet(sheet, path, stage(progress, 0.2, 1))


class Export(NamedTuple):
    title: str
    kinds: Mapping[str, str]
    """Descriptions, by suffix."""
    writer: Callable[[Analysis, Path, Progress], None]
    needs_invariants: bool = False
    needs_checkpoints: bool = False

    def write(self, analysis: Analysis, path: Path, progress: Progress = silent) -> None:
        checked_suffix(path, self.kinds)
        self.writer(analysis, path, progress)


def _sheet_export(title: str, make: Callable[[Analysis], Sheet], **needs: bool) -> Export:
    def write(analysis: Analysis, path: Path, progress: Progress) -> None:
        write_sheet(make(analysis), path, progress)

    return Export(title, KINDS, write, **needs)


EXPORTS = {
    "clusters": _sheet_export("Cluster membership", clusters_sheet),
    "weights": _sheet_export("Feature weights", weights_sheet),
    "groups": _sheet_export("Where the groups differ", groups_sheet),
    "group_means": _sheet_export("The groups' mean tables", group_means_sheet),
    "invariants": _sheet_export("Invariants", invariants_sheet, needs_invariants=True),
    "rules": _sheet_export("Control rules", rules_sheet, needs_invariants=True),
    "decisions": _sheet_export("Decision tree", decisions_sheet, needs_invariants=True),
    "policy": _sheet_export("The decision tree's policy", policy_sheet, needs_invariants=True),
    "convergence": _sheet_export(
        "Convergence, by checkpoint", convergence_sheet, needs_checkpoints=True
    ),
    "settling": _sheet_export("Convergence, by run", settling_sheet, needs_checkpoints=True),
    "cases": _sheet_export("Cases and their features", lambda found: cases_sheet(found.base)),
    "similarities": Export("Similarities", KINDS, _write_similarities),
    "tables": Export(
        "Q-tables",
        {".npz": "NumPy archive"},
        lambda found, path, progress: write_tables(found.base, path, progress),
    ),
    "tree": Export("The tree", {".nwk": "Newick", ".npy": "SciPy linkage"}, _write_tree),
}


def _invariants(analysis: Analysis) -> Invariants:
    if analysis.invariants is None:
        raise SettingError("There are no invariants or rules to export: invariants are turned off.")
    return analysis.invariants


def _marked_names(cells: NDArray[np.bool_], names: Sequence[str]) -> list[str | None]:
    """For each row, the names of its marked columns."""
    listed: list[str | None] = [None] * len(cells)
    for row, column in np.argwhere(cells).tolist():
        listed[row] = names[column] if listed[row] is None else f"{listed[row]}; {names[column]}"
    return listed


def _names_of(codes: NDArray[Any], names: Sequence[str]) -> list[str | None]:
    return [None if code == UNKNOWN else names[int(code)] for code in codes.tolist()]
