"""`qtviz domination`"""

from pathlib import Path

from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.playing import cases_to_use, play_and_report
from qtviz.domination.external import refuse_outside_team
from qtviz.domination.game import begin
from qtviz.domination.settings import DominationSettings
from qtviz.domination.warm_start import advised
from qtviz.runs.output import refuse_existing
from qtviz.session.document import document_for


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
    start = cases_to_use(cases, use)
    run = advised(settings, *start) if start else begin(settings)
    play_and_report(document_for(run, out), run, out, as_json)
