"""The parts of the retrieval view, for a run's own retrieval and for a user's query alike."""

import math
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

import numpy as np

from qtviz.agents.regret import MARGIN, Worth, worth
from qtviz.agents.why import Candidate
from qtviz.gui.widgets.retrieval_figure import Row, Section, Side, SmallMap
from qtviz.gui.widgets.theme import theme
from qtviz.qcases.base import UNKNOWN, CaseBase, Feature
from qtviz.qcases.competence import Evaluator
from qtviz.qcases.hooks import game_hooks
from qtviz.qcases.origins import case_situations, first_versions, window_situations
from qtviz.qcases.testbed import Testbed
from qtviz.qcases.wording import score_decimals, score_text
from qtviz.runs.errors import SettingError
from qtviz.runs.estimates import ROUNDING
from qtviz.runs.formatting import number
from qtviz.runs.progress import Progress
from qtviz.runs.record import PROLOGUE
from qtviz.runs.registry import game_named
from qtviz.runs.rows import Floats
from qtviz.runs.run import Run

WORTH = "Its worth"

Played = tuple[Worth, CaseBase, int, Testbed, int]
"""The arguments of `worth_section`."""


def value_text(feature: Feature, value: float) -> str:
    if np.isnan(value):
        return "–"
    if feature.levels:
        return feature.levels[int(value)] if int(value) in range(len(feature.levels)) else "other"
    return number(value, max(2, len(f"{abs(value):.0f}") + (abs(value) >= 1)))


def differences(
    features: Sequence[Feature], query: Floats, case: Candidate, *, own: bool = False
) -> Section:
    """`own` means that a user's function compared them, with weights that nobody knows."""
    lost, rows = (1 - case.local_similarities) * (1 if own else case.weights), []
    for index in _largest(lost):
        feature, local = features[index], case.local_similarities[index]
        now, then = (value_text(feature, values[index]) for values in (query, case.features))
        detail = f"{local:.0%} similar" + (not own) * (
            f", with weight {number(case.weights[index], 3)}, costs {lost[index]:.3f} of similarity"
        )
        rows.append(
            Row(feature.name, lost[index], f"{now} now, {then} then", theme().muted, detail=detail)
        )
    bars = "share of range" if own else "similarity lost"
    return Section(
        f"Features that differ most ({bars})",
        rows,
        f"None{'' if own else ' that has weight'} differs." * (not rows),
    )


def deciders(
    features: Sequence[Feature], first: Candidate, second: Candidate, name: Callable[[int], str]
) -> Section:
    """What each feature added to the lead of the first case over the second."""
    lead, rows = first.contributions - second.contributions, []
    for index in _largest(np.abs(lead)):
        ahead = first if lead[index] > 0 else second
        colour = theme().retrieval if ahead is first else theme().muted
        text = f"{number(abs(lead[index]), 2)} for {name(ahead.id)}"
        rows.append(Row(features[index].name, lead[index], text, colour, case=ahead.id))
    gap = abs(first.similarity - second.similarity)
    digits = max(3, math.ceil(-math.log10(gap))) if gap > ROUNDING else 3
    one, other = (
        f"{each.similarity:.{digits}f}"
        + f" × weight {number(each.case_weight, 2)}" * (each.case_weight != 1)
        for each in (first, second)
    )
    if gap <= ROUNDING and first.case_weight == second.case_weight:
        title = f"{name(first.id)} tied with {name(second.id)} at {one}"
        return Section(title, rows, "The older case wins a tie.")
    return Section(f"Why {name(first.id)} beat {name(second.id)}, {one} to {other}", rows)


def play(
    evaluator: Evaluator,
    base: CaseBase,
    case: int,
    situation: int,
    replaced: Floats | None,
    progress: Progress,
) -> Played:
    """The worker's half of `worth_section`."""
    if situation == UNKNOWN:
        raise SettingError(evaluator.testbed.left_out or "The query's situation is not this run's.")
    found = worth(evaluator, base, case, situation, replaced, progress)
    return found, base, case, evaluator.testbed, situation


def worth_section(
    found: Worth, base: CaseBase, case: int, testbed: Testbed, situation: int
) -> Section:
    """`case` is a position in the base."""
    colours, ids = theme(), base.ids.tolist()
    entries = (
        (base.names[case], colours.retrieval, ids[case]),
        (f"{base.names[found.best]}, best in the base", colours.finding, ids[found.best]),
        ("the table that it replaced", colours.muted, None),
    )
    means, margins = found.scores.mean, MARGIN * found.scores.error
    decimals = score_decimals(means)
    rows = [
        Row(label, mean, score_text(mean, decimals, testbed.unit, margin), colour, margin, id_)
        for (label, colour, id_), mean, margin in zip(entries, means, margins, strict=False)
    ]
    if found.best == case:
        rows[:2] = [rows[1]._replace(colour=colours.retrieval)]
    where = within(testbed.run, testbed.situations[situation].name)
    lucky = "The best was chosen on other games, and luck can reverse the order."
    return Section(
        f"{WORTH} {where} (frozen {testbed.measure})", rows, lucky * bool(means[1] < means[0])
    )


def within(run: Run[Any], situation: str) -> str:
    """Such as "against hugger" and "in the context west"."""
    labels = run.about["cases"]
    if labels.get("opponent_name") != "context":
        return f"against {situation}"
    return f"in the context {situation}" if len(labels["opponents"]) > 1 else "in this environment"


def moment_side(run: Run[Any], step: int, features: Floats) -> Side:
    """The window that ends with a step."""
    label = int(window_situations(run, np.array([step]))[0, -1])
    caption = f"{_window_text(run, step)}, {_game_text(run, step)}"
    return Side("Now", caption, _colour(label), _small_map(run, step, features, label))


def case_side(run: Run[Any], title: str, id_: int, features: Floats) -> Side:
    """A revised case is drawn as its first version, whose features it has."""
    ids, cases = np.array([id_]), run.record["cases"]
    label, step = int(case_situations(run, ids)[0]), None
    caption = "" if label == UNKNOWN else run.about["cases"]["opponents"][label]
    if game_named(run.game).situations_at:
        first, last = (int(cases.row(i)["step"]) for i in (first_versions(run.record, ids)[0], id_))
        if first == PROLOGUE:
            caption = ", ".join(filter(None, [caption, "from before this run"]))
        else:
            step, caption = first, f"{_window_text(run, first)}, {_game_text(run, first)}"
        caption += f"; revised in {_game_text(run, last)}" * (last != first)
    return Side(title, caption, _colour(label), _small_map(run, step, features, label))


def _largest(values: Floats) -> list[int]:
    return [
        index for index in np.argsort(-values, kind="stable").tolist() if values[index] > ROUNDING
    ]


def _window_text(run: Run[Any], step: int) -> str:
    """The window's situation or, if it straddles a change, the first and the last."""
    names, window = run.about["cases"]["opponents"], window_situations(run, np.array([step]))[0]
    if (window == window[0]).all():
        return str(names[window[0]])
    shares = {label: np.mean(window == label) for label in window.tolist()}
    return ", then ".join(f"{share:.0%} {names[label]}" for label, share in shares.items())


def _game_text(run: Run[Any], step: int) -> str:
    return f"{game_named(run.game).game_name}\N{NO-BREAK SPACE}{run.record.game_at(step + 1) + 1:,}"


def _colour(label: int) -> str:
    return theme().muted if label == UNKNOWN else theme().group(label)


def _small_map(run: Run[Any], step: int | None, features: Floats, label: int) -> SmallMap | None:
    hook = game_hooks(run.game).small_map
    return resolve_name(hook)(run, step, features, label) if hook else None
