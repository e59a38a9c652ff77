"""Playing a run of any game and printing its results, for the commands that play."""

from pathlib import Path
from typing import Any

from qtviz.chess.pgn.format import write_pgn
from qtviz.cli.printing import print_read_reports, print_report, progress_bar, say
from qtviz.files.exports.sheets import records
from qtviz.qcases.base import CaseBase
from qtviz.runs.errors import QtvizError, SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.game import ExternalPolicy, Report
from qtviz.runs.registry import file_formats, game_named
from qtviz.runs.run import Run
from qtviz.session.document import Document
from qtviz.session.loop import RunLoop
from qtviz.session.opening import read_case_base


def cases_to_use(cases: Path | None, use: str) -> tuple[CaseBase, list[str]] | None:
    """What the flags `--cases` and `--use` ask for."""
    if cases is None:
        if use != "cases":
            raise SettingError("--use needs --cases, the file to learn from.")
        return None
    imported = read_case_base([cases])
    print_read_reports(imported.reports)
    return imported.base, [each.strip() for each in use.split(",")]


def play_and_report(
    document: Document,
    run: Run[Any],
    path: Path | None,
    as_json: bool,
    external_policy: ExternalPolicy | None = None,
    games: int | None = None,
    export: Path | None = None,
) -> None:
    """The finished games are kept and reported even if Ctrl+C or an error ends the run.

    `path` is the document's. `export` is a file to write in the game's own format.
    """

    def report(run: Run[Any]) -> None:
        if export:
            with progress_bar("Writing the games") as progress:
                if notes := document.contents.notes.games.get(run.id):
                    write_pgn(run, export, progress, notes)
                else:
                    file_formats()[run.game].write(run, export, progress)
        print_report((game_named(run.game).report or _plain_report)(run), as_json)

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


def _plain_report(run: Run[Any]) -> Report:
    results = game_named(run.game).results
    columns = results(run) if results else {}
    games = list(records(columns))
    return Report(
        [name.replace("_", " ").capitalize() for name in columns],
        (list(game.values()) for game in games),
        f"{run.name} has played {counted(len(run.record['games']), 'game')}.",
        {"games": games},
    )
