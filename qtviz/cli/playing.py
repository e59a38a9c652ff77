"""What `domination`, `chess` and `resume` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from qtviz.cli.printing import progress_bar, say
from qtviz.runs.errors import QtvizError
from qtviz.runs.run import Run
from qtviz.runs.runner import ExternalPolicy
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop


def play_and_report(
    document: Document,
    run: Run[Any],
    report: Callable[[Run[Any]], None],
    path: Path | None,
    external_policy: ExternalPolicy | None = None,
    games: int | None = None,
) -> None:
    """The finished games are kept and reported even if Ctrl+C or an error ends the run."""
    start = run.steps
    try:
        with document, progress_bar("Playing") as progress:
            run = RunLoop(document, run, external_policy).finish(progress, games)
    except (KeyboardInterrupt, QtvizError):
        run = document.contents.runs.get(run.id, run)
        if run.steps > start and len(run.record["games"]):
            report(run)
            if path:
                say(f"Stopped early. `qtviz resume {path}` continues the run.", aside=True)
        raise
    report(run)
