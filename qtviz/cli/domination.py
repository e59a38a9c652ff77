"""`qtviz domination`"""

from functools import partial
from pathlib import Path

from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.playing import play_and_report
from qtviz.cli.printing import print_json, print_read_reports, print_table, say
from qtviz.domination.game import begin
from qtviz.domination.schema import DominationRun
from qtviz.domination.scores import game_results
from qtviz.domination.settings import DominationSettings
from qtviz.domination.warm_start import advised
from qtviz.qcases.log import present_ids
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.output import refuse_existing
from qtviz.session.document import document_for
from qtviz.session.opening import read_case_base


@flags_from("settings", DominationSettings, "Game", aliases={"opponents": "--opponent"})
def domination(
    *,
    settings: DominationSettings,
    cases: Path | None = None,
    use: str = "cases",
    out: Path | None = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Play domination games. Several opponents, separated by commas, take turns.

    Args:
        cases: Start from the case base in this file.
        use: What to take from those cases, separated by commas: cases, weights, prune-actions,
            starting-table, weigh-cases, prune-cases, policy.
        out: Write the run and its cases to this .qtviz file.
    """
    refuse_existing(out, force=force)
    refuse_outsiders(settings)
    if cases:
        imported = read_case_base([cases])
        print_read_reports(imported.reports)
        run = advised(settings, imported.base, [each.strip() for each in use.split(",")])
    elif use == "cases":
        run = begin(settings)
    else:
        raise SettingError("--use needs --cases, the file to learn from.")
    play_and_report(document_for(run, out), run, partial(report, as_json=as_json), out)


def refuse_outsiders(settings: DominationSettings) -> None:
    if "outside" in (settings.agent, *settings.opponents):
        raise SettingError("An outside team takes its actions from the window or from Python.")


def report(run: DominationRun, *, as_json: bool) -> None:
    results, cases = game_results(run), len(present_ids(run.record, run.steps))
    games = list(
        zip(
            results.opponents.tolist(),
            results.scores.tolist(),
            results.decisions.tolist(),
            strict=True,
        )
    )
    if as_json:
        listed = [{"opponent": name, "score": score, "decisions": n} for name, score, n in games]
        print_json({"games": listed, "cases": cases})
        return
    rows = ((index + 1, name, *score, n) for index, (name, score, n) in enumerate(games))
    print_table(["Game", "Opponent", "Ours", "Theirs", "Decisions"], rows)
    say(
        f"{run.settings.agent} won {(results.shares > 0.5).sum():,} of "
        f"{counted(len(games), 'game')} with {results.shares.mean():.1%} of the points, "
        f"and has {counted(cases, 'case')}."
    )
