"""`qtviz resume`"""

from functools import partial
from pathlib import Path

from qtviz.cli.options import AsJson, Force
from qtviz.cli.playing import play_and_report
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing, refuse_same
from qtviz.session.document import FileDocument
from qtviz.session.loop import playable
from qtviz.session.opening import last_run


def resume(
    path: Path,
    /,
    *,
    games: int | None = None,
    engine: str = "",
    pgn: Path | None = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Finish the newest run in a file, exactly as if it had never stopped.

    Args:
        path: A .qtviz file. The new games are added to it.
        games: Extend the run to this many games in all.
        engine: The UCI engine of a chess match. One that the file names is never started.
        pgn: Write all the games of a chess match to this PGN file.
    """
    refuse_same(path, pgn)
    refuse_existing(pgn, force=force)
    with FileDocument(path) as document:
        run = playable(last_run(document.contents, ["domination", "chess"], path))
        settings = run.settings_at(run.steps)
        if run.game == "chess":
            from qtviz.cli import chess

            with chess.opponent_engine(settings, engine) as external_policy:
                report = partial(chess.report, as_json=as_json, pgn=pgn)
                play_and_report(document, run, report, path, external_policy, games)
        else:
            from qtviz.cli import domination

            if engine or pgn:
                raise SettingError(
                    f"--engine and --pgn are for chess, and {path} holds domination."
                )
            domination.refuse_outsiders(settings)
            play_and_report(
                document, run, partial(domination.report, as_json=as_json), path, None, games
            )
