"""`qtviz chess`"""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path

from qtviz.chess.external import engine_at
from qtviz.chess.game import begin
from qtviz.chess.played import ChessRun
from qtviz.chess.schema import Ending
from qtviz.chess.settings import PLAYERS, ChessSettings
from qtviz.chess.summary import summarise
from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.playing import play_and_report
from qtviz.cli.printing import print_json, print_table, progress_bar, say
from qtviz.runs.errors import SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.output import refuse_existing
from qtviz.runs.runner import ExternalPolicy
from qtviz.session.document import document_for
from qtviz.session.opening import read_chess_cases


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
    with opponent_engine(settings, settings.engine_path) as engine:
        with progress_bar("Reading the cases") as progress:
            run = begin(settings, read_chess_cases(cases, progress) if cases else None)
        reporting = partial(report, as_json=as_json, pgn=pgn)
        play_and_report(document_for(run, out), run, reporting, out, engine)


def opponent_engine(
    settings: ChessSettings, path: str
) -> AbstractContextManager[ExternalPolicy | None]:
    if "human" in settings.sides:
        raise SettingError("A human plays in the window: run qtviz and open the Chess workspace.")
    if "engine" in settings.sides and not path:
        raise SettingError("A match with an engine needs its program: add --engine PATH.")
    if path and "engine" not in settings.sides:
        raise SettingError("--engine needs a side to play: add --opponent engine.")
    return engine_at(path, settings) if path else nullcontext()


def report(run: ChessRun, *, as_json: bool, pgn: Path | None) -> None:
    if pgn:
        from qtviz.files.exports.games import write_pgn

        with progress_bar("Writing the games") as progress:
            write_pgn(run, pgn, progress)
    summary = summarise(run)
    games = list(
        zip(
            summary.score.tolist(), summary.moves.tolist(), summary.case_moves.tolist(), strict=True
        )
    )
    cases = int(summary.cases[-1])
    if as_json:
        listed = [
            {"score": score, "moves": moves, "case_moves": used} for score, moves, used in games
        ]
        print_json({"games": listed, "cases": cases})
        return
    rows = (
        (
            index + 1,
            "White" if summary.white[index] else "Black",
            *game,
            Ending(summary.ending[index]).label,
        )
        for index, game in enumerate(games)
    )
    print_table(["Game", "Colour", "Score", "Moves", "From cases", "Ending"], rows)
    case_use = summary.case_moves.sum() / max(1, summary.moves.sum())
    say(
        f"{PLAYERS[run.settings.player].label} scored {summary.score.mean():.1%} in "
        f"{counted(len(games), 'game')}, took {case_use:.1%} of its moves from cases, "
        f"and has {counted(cases, 'case')}."
    )
