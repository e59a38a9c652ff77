"""`qtviz gym`"""

from pathlib import Path

from qtviz.cli.options import AsJson, Force, Imports, flags_from
from qtviz.cli.playing import cases_to_use, play_and_report
from qtviz.gym.arguments import import_typed_module
from qtviz.gym.game import advised, begin
from qtviz.gym.settings import SCENARIOS, GymSettings
from qtviz.runs.modules import import_modules
from qtviz.runs.output import refuse_existing
from qtviz.session.document import document_for


@flags_from("settings", GymSettings, "Run", aliases={"games": "--episodes"}, without=["env"])
def gym(
    env: str = SCENARIOS[0],
    /,
    *,
    settings: GymSettings,
    imports: Imports = (),
    cases: Path | None = None,
    use: str = "cases",
    out: Path | None = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Play a Gymnasium environment, or a scenario that changes it over time.

    For a plain environment, the defaults are 3,000 episodes, alpha 0.2, gamma 0.99 and epsilon 0.1.

    Args:
        env: An id such as Taxi-v4 or module:Name-v0, a scenario file, or a shipped scenario:
            corners, ring, thin-ice, bridge or taxi-weather.
        cases: Start from the case base in this file.
        use: What to take from those cases, separated by commas: cases, weights, prune-actions,
            starting-table, weigh-cases, prune-cases.
        out: Write the run and its cases to this .qtviz file.
    """
    refuse_existing(out, force=force)
    settings = GymSettings.of(**settings.model_dump(exclude_unset=True), env=env)
    import_modules(imports)
    import_typed_module(env)
    start = cases_to_use(cases, use)
    run = advised(settings, *start) if start else begin(settings)
    play_and_report(document_for(run, out), run, out, as_json)
