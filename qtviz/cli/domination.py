"""`qtviz domination`"""

from pathlib import Path

from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.playing import play_and_report
from qtviz.cli.printing import print_read_reports
from qtviz.domination.external import refuse_outside_team
from qtviz.domination.game import begin
from qtviz.domination.settings import DominationSettings
from qtviz.domination.warm_start import advised
from qtviz.runs.errors import SettingError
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
    refuse_outside_team(settings)
    if cases:
        imported = read_case_base([cases])
        print_read_reports(imported.reports)
        run = advised(settings, imported.base, [each.strip() for each in use.split(",")])
    elif use == "cases":
        run = begin(settings)
    else:
        raise SettingError("--use needs --cases, the file to learn from.")
    play_and_report(document_for(run, out), run, out, as_json)
