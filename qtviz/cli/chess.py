"""`qtviz chess`"""

from pathlib import Path

from qtviz.chess.external import find_engine, open_engine
from qtviz.chess.game import begin
from qtviz.chess.settings import ChessSettings
from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.playing import play_and_report
from qtviz.cli.printing import progress_bar
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing
from qtviz.session.document import document_for
from qtviz.session.opening import read_starting_cases


@flags_from("settings", ChessSettings, "Match", aliases={"engine_path": "--engine"})
def chess(
    *,
    settings: ChessSettings,
    cases: Path | None = None,
    out: Path | None = None,
    pgn: Path | None = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Play a chess match. The player has White first.

    Args:
        cases: Start from the case base in this .qtviz file, or from one learned from this PGN file.
        out: Write the match and its cases to this .qtviz file.
        pgn: Write the games, with each move's source, to this PGN file.
    """
    if out and out.suffix.lower() == ".pgn":
        raise SettingError(f"--out writes a .qtviz file. For the games as PGN, use --pgn {out}.")
    refuse_existing(out, pgn, force=force)
    if "engine" in settings.sides and not settings.engine_path:
        settings = settings.changed(engine_path=find_engine(""))
    with open_engine(settings, settings.engine_path) as engine:
        with progress_bar("Reading the cases") as progress:
            run = begin(settings, read_starting_cases(cases, "chess", progress) if cases else None)
        play_and_report(document_for(run, out), run, out, as_json, engine, export=pgn)
