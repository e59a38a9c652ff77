"""`qtviz analyze` and `qtviz compare`"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from cyclopts import Parameter

from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.printing import print_json, print_read_reports, print_table, progress_bar, say
from qtviz.files.exports import findings as sheets
from qtviz.files.exports.convergence import convergence_sheet, settling_sheet
from qtviz.files.exports.findings import EXPORTS, Export
from qtviz.files.exports.sheets import Sheet, records
from qtviz.files.tables.options import ReadOptions
from qtviz.qcases import analysis as stages
from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import CaseBase
from qtviz.qcases.differences import caveat
from qtviz.qcases.grids import parse_slice
from qtviz.qcases.learning_curves import summary_of
from qtviz.qcases.naming import Naming, named
from qtviz.qcases.policy_maps import as_text, sliced_map
from qtviz.qcases.settings import AnalysisSettings, TieRule
from qtviz.qcases.similarity import compare_cases
from qtviz.runs.errors import FileError, SettingError
from qtviz.runs.formatting import counted, number
from qtviz.runs.output import checked_suffix, refuse_existing
from qtviz.session.opening import describe_tables, read_case_base

_MAX_ROWS = 20


@flags_from("read_options", ReadOptions, "Reading")
def compare(
    first: Path,
    second: Path,
    /,
    *,
    span: float | None = None,
    ties: TieRule = "partial",
    read_options: ReadOptions,
    as_json: AsJson = False,
) -> None:
    """Give the value, policy and cosine similarity of two Q-tables.

    Args:
        span: D, the largest possible difference of two values. By default, the range of the data.
        ties: What policy similarity gives a row with tied best actions.
    """
    settings = AnalysisSettings.of(span=span, ties=ties)
    imported = read_case_base([first, second], read_options)
    if len(imported.base) != 2:
        raise FileError(
            f"{first} and {second} hold {counted(len(imported.base), 'table')}, and compare takes "
            "one from each. Use analyze for more."
        )
    print_read_reports(imported.reports)
    found = compare_cases(imported.base.tables, 0, 1, settings)
    if as_json:
        print_json(found._asdict())
    else:
        print_table(["Value", "Policy", "Cosine", "Span"], [found])


@flags_from("settings", AnalysisSettings, "Analysis")
@flags_from("naming", Naming, "Names")
@flags_from("read_options", ReadOptions, "Reading")
def analyze(
    *paths: Path,
    features: Path | None = None,
    export: tuple[str, ...] = (),
    state: str | None = None,
    slice_: Annotated[str | None, Parameter(name="--slice")] = None,
    settings: AnalysisSettings,
    naming: Naming,
    read_options: ReadOptions,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Cluster Q-tables, weigh their features and find their invariant states.

    Args:
        paths: Files or folders of Q-tables, or .qtviz files.
        features: A table with a `case` column of file names and a column per feature.
        export: A file to write, named after what it holds (weights.csv) or given as WHAT=FILE.
            WHAT is clusters, weights, groups, group_means, invariants, rules, decisions, policy,
            convergence, settling, cases or similarities (.csv, .json), tables (.npz) or tree (.nwk,
            .npy). May be repeated.
        slice_: Give the last case's policy map with these axes fixed: passenger=0,destination=1.
        state: Also list each case's row for this state, given by its label or position.
    """
    if not paths:
        raise SettingError("analyze needs a file or a folder of Q-tables.")
    if state is not None and not settings.invariants:
        raise SettingError("state cannot be given with --no-invariants.")
    exports = [_parse_export(request, settings) for request in export]
    refuse_existing(*(path for path, _ in exports), force=force)
    with progress_bar("Reading") as progress:
        imported = read_case_base(paths, read_options, features, progress)
    print_read_reports(imported.reports)
    base = named(imported.base, naming)
    policy_map = _policy_map(base, slice_ or "") if slice_ is not None or naming.axes else None
    with progress_bar("Analysing") as progress:
        found = stages.analyze(base, settings, progress)
    rows = {} if state is None else sheets.state_rows_sheet(found, state)
    for path, each in exports:
        with progress_bar(f"Writing {path.name}") as progress:
            each.write(found, path, progress)
    if found.tree.note:
        say(found.tree.note, aside=True)
    if as_json:
        requested = {"state_rows": list(records(rows)), "policy_map": policy_map}
        print_json(_as_json(found) | {key: value for key, value in requested.items() if value})
        return
    _print_analysis(found)
    if policy_map:
        _print_map(policy_map)
    if rows:
        say()
        say(f"Q − row mean in state {state}:")
        _print_sheet(rows, limit=None, headings=["Case", "Best", *found.base.actions])


def _policy_map(base: CaseBase, fixed: str) -> dict[str, Any]:
    grid, part, found = sliced_map(base, range(len(base))[-1:], parse_slice(fixed))
    rows, columns = (grid.axes[axis]._asdict() for axis in (part.down, part.across))
    return {
        "case": base.names[-1],
        "at": grid.values_at(part),
        "rows": rows,
        "columns": columns,
        "best_actions": as_text(found.best, base.actions),
        "values": np.where(np.isnan(found.values), np.array(None), found.values).tolist(),
    }


def _print_map(policy_map: dict[str, Any]) -> None:
    rows, columns = policy_map["rows"], policy_map["columns"]
    where = ", ".join(f"{name} {value}" for name, value in policy_map["at"].items())
    say()
    say(f"Best actions of {policy_map['case']}{where and f', at {where}'}:")
    lines = zip(rows["levels"], policy_map["best_actions"], strict=True)
    headings = [f"{rows['name']} \\ {columns['name']}", *columns["levels"]]
    print_table(headings, [[level, *cells] for level, cells in lines])


def _parse_export(request: str, settings: AnalysisSettings) -> tuple[Path, Export]:
    what, _, name = request.partition("=")
    if what not in EXPORTS or not name:
        what, name = Path(request).stem, request
    if what not in EXPORTS:
        raise SettingError(
            f"export cannot be {request!r}: name the file after one of {', '.join(EXPORTS)}, "
            f"or write weights={request}."
        )
    if EXPORTS[what].needs_invariants and not settings.invariants:
        raise SettingError(f"export cannot be {request!r} with --no-invariants.")
    checked_suffix(Path(name), EXPORTS[what].kinds)
    return Path(name), EXPORTS[what]


def _as_json(found: Analysis) -> dict[str, Any]:
    names = [feature.name for feature in found.base.features]
    invariants = found.invariants
    return {
        "cases": found.base.names,
        "labels": found.cut.labels.tolist(),
        "weights": dict(zip(names, found.weights.shares.tolist(), strict=True)),
        "states": list(records(sheets.invariants_sheet(found))) if invariants else [],
        "features": list(records(sheets.weights_sheet(found))),
        "effects_adjusted": found.effects.adjusted,
        "runs": found.effects.runs.codes.tolist(),
        "groups": _groups_as_json(found) if found.settings.group_by else None,
        "convergence": _convergence_as_json(found),
        "rules": list(records(sheets.rules_sheet(found))) if invariants else [],
        "policy": sheets.policy_of(found) if invariants else {},
        "sampled": found.tree.sampled,
        "sample_size": len(found.tree.leaves),
        "threshold": float(found.cut.threshold),
        "invariant_threshold": invariants and invariants.threshold,
        "invariant_when_shuffled": invariants and invariants.shuffled_level,
        "opponent_agreement": found.opponent_agreement,
    }


def _groups_as_json(found: Analysis) -> dict[str, Any]:
    grouping = found.grouping
    return {
        "by": grouping.name,
        "sizes": dict(zip(grouping.titles, grouping.sizes.tolist(), strict=True)),
        "states": list(records(sheets.groups_sheet(found))),
    }


def _convergence_as_json(found: Analysis) -> dict[str, Any] | None:
    if found.convergence is None:
        return None
    return {
        "answer": summary_of(found.convergence, found.run_groups),
        "unit": found.convergence.clock.unit,
        "runs": list(records(settling_sheet(found))),
        "checkpoints": list(records(convergence_sheet(found))),
    }


def _print_analysis(found: Analysis) -> None:
    base, labels = found.base, found.cut.labels
    say(f"{describe_tables(base)}, in {counted(found.cut.count, 'cluster')}.")
    if found.convergence:
        say(summary_of(found.convergence, found.run_groups))
    if found.opponent_agreement is not None:
        say(f"Adjusted Rand index against the opponents: {number(found.opponent_agreement, 2)}.")
    members = [np.flatnonzero(labels == label) for label in range(min(found.cut.count, _MAX_ROWS))]
    names = [
        ", ".join(base.names[case] for case in cases[:4]) + ", …" * (len(cases) > 4)
        for cases in members
    ]
    _print_sheet(
        {"cluster": range(len(members)), "cases": list(map(len, members)), "members": names},
        found.cut.count,
    )
    weights = sheets.weights_sheet(found)
    hidden = {"gain_bits", "category"}
    _print_sheet({name: weights[name] for name in weights if name not in hidden}, limit=None)
    if base.features:
        say(f"{found.effects.summary(base.features)}. {found.effects.method}")
    if found.weights.reason:
        say(found.weights.reason)
    if found.settings.group_by:
        _print_groups(found)
    if invariants := found.invariants:
        say()
        say(
            f"Invariant in the {invariants.form} form at {number(invariants.threshold)}: "
            f"{invariants.invariant.sum():,} of {counted(len(base.states), 'state')} "
            f"({number(invariants.shuffled_level, 3)} with the actions shuffled); "
            f"{(~invariants.judged).sum():,} have no evidence."
        )
        if avoiding := int(invariants.avoid_only.sum()):
            say(f"In {counted(avoiding, 'other state')} the cases agree only on what to avoid.")
        value, policy = (invariants.in_form(form).invariant.sum() for form in ("value", "policy"))
        say(f"In the paper's forms, {value:,} pass by value and {policy:,} by policy.")
        states = sheets.invariants_sheet(found)
        agreed = invariants.ranking[: invariants.agreed.sum()]
        columns = ("state", "status", "best_actions", "avoided_actions", "support")
        _print_sheet({name: [states[name][state] for state in agreed.tolist()] for name in columns})
        rules = sheets.rules_sheet(found)
        _print_sheet({name: rules[name] for name in ("rule", "margin", "support")})


def _print_groups(found: Analysis) -> None:
    differences, sheet = found.differences, sheets.groups_sheet(found)
    say()
    say(f"{differences.summary(policy=True)}.")
    if warning := caveat(found.grouping, len(differences.groups)):
        say(warning)
    titles, differing = list(sheet)[3:], np.flatnonzero(differences.in_policy).tolist()
    columns = {name: [sheet[name][state] for state in differing] for name in ("state", *titles)}
    _print_sheet(columns, headings=["State", *titles])


def _print_sheet(
    sheet: Sheet, total: int = 0, limit: int | None = _MAX_ROWS, headings: Sequence[str] = ()
) -> None:
    rows = [["–" if cell is None else cell for cell in row.values()] for row in records(sheet)]
    if not rows:
        return
    say()
    print_table(headings or [name.replace("_", " ").capitalize() for name in sheet], rows[:limit])
    if more := max(total, len(rows)) - len(rows[:limit]):
        say(f"… and {more:,} more; --json or --export gives them all.")
