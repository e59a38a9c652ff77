"""`qtviz resume`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from qtviz.cli.options import AsJson, Force, Imports
from qtviz.cli.playing import play_and_report
from qtviz.runs.errors import SettingError
from qtviz.runs.modules import import_modules
from qtviz.runs.output import refuse_existing, refuse_same
from qtviz.runs.registry import game_named
from qtviz.session.document import FileDocument
from qtviz.session.loop import playable
from qtviz.session.opening import file_format_of, last_run


def resume(
    path: Path,
    /,
    *,
    games: Annotated[int | None, Parameter(alias="--episodes")] = None,
    imports: Imports = (),
    engine: str = "",
    pgn: Path | None = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Finish the newest run in a file, exactly as if it had never stopped.

    Args:
        path: A .qtviz file. The new games are added to it.
        games: Extend the run to this many games or episodes in all.
        engine: The UCI engine of a chess match. One that the file names is never started.
        pgn: Write all the games of a chess match to this PGN file.
    """
    refuse_same(path, pgn)
    refuse_existing(pgn, force=force)
    import_modules(imports)
    with FileDocument(path) as document:
        wanted = "run to play on: recorded episodes and tables can only be viewed"
        run = playable(last_run(document.contents, path, lambda game: game.simulate, wanted))
        open_engine = game_named(run.game).open_engine
        if pgn:
            file_format_of(run.game, ".pgn")  # raises before anything is played
        if engine and not open_engine:
            raise SettingError(f"--engine is not for {run.game} runs.")
        settings = run.settings_at(run.steps)
        with open_engine(settings, engine) if open_engine else nullcontext() as policy:
            play_and_report(document, run, path, as_json, policy, games, export=pgn)
