"""A game of a run as PGN."""

from functools import lru_cache

from qtviz.chess.encoding import color_of
from qtviz.chess.lines import Place, played_line
from qtviz.chess.pgn.annotated import with_notes
from qtviz.chess.pgn.editing import GameEditor
from qtviz.chess.pgn.export import in_export_format, tag_section, wrapped
from qtviz.chess.played import ChessRun, move_rows, names_in, outcome_of
from qtviz.chess.schema import NO_CASE, Side, Source
from qtviz.chess.settings import PLAYERS
from qtviz.runs.errors import FileError
from qtviz.runs.record import InputKind
from qtviz.runs.table import Rows

_CASE_SOURCES = [source for source in Source if source.is_case]
_GAP = "\0"
"""Stands for the spaces of a comment, so that no line ends inside it."""
_LABELS = [source.label.replace(" ", _GAP) for source in Source]


def pgn_text(run: ChessRun, game: int, notes: str = "") -> str:
    """Each move's comment names its source, and for a case the id and the rating that it had.

    `notes` is the movetext that holds the user's comments and variations.
    """
    from qtviz.chess.notation import write_sans

    rows = move_rows(run, game)
    sans, tags = write_sans(rows["move"]), _tags(run, game, rows)
    if len(sans) < len(rows):
        raise FileError(f"{run.name} is damaged: game {game + 1} has an illegal move.")
    if notes and not run.steps:  # the moves that were tried on a learned case base
        return in_export_format({"Event": run.name}, notes)
    if notes:
        editor = GameEditor(with_notes(played_line(run, game), notes))
        for ply, comment in enumerate(_comments(run, game, rows), 1):
            source = f"({comment})" if editor.line.note(ply).comment else comment
            editor.add_comment(Place(editor.line, ply), source.replace(_GAP, " "))
        return f"{tag_section(tags)}{editor.movetext.strip()} {tags['Result']}"
    moves = [
        f"{number} {san} {{{_GAP}{comment}{_GAP}}} "
        for number, san, comment in zip(
            _move_numbers(len(sans)), sans, _comments(run, game, rows), strict=True
        )
    ]
    return tag_section(tags) + wrapped("".join([*moves, tags["Result"]])).replace(_GAP, " ")


@lru_cache(maxsize=512)
def _move_numbers(plies: int) -> tuple[str, ...]:
    return tuple(f"{ply // 2 + 1}{'...' if ply % 2 else '.'}" for ply in range(plies))


def _tags(run: ChessRun, game: int, rows: Rows) -> dict[str, str]:
    (black, white), (result, ending) = names_in(run, game), outcome_of(run, game)
    tags = {
        "Event": run.name,
        "Site": "qtviz",
        "Date": "????.??.??",
        "Round": str(game + 1),
        "White": white,
        "Black": black,
        "Result": result,
        "PlyCount": str(len(rows)),
        "Seed": str(run.settings.seed),
    }
    if ending:
        tags["Ending"] = ending
    if PLAYERS["human"].label in (black, white):
        tags["Termination"] = "normal" if ending else "unterminated"
    for side in Side:
        sources = rows["source"][rows["side"] == side].tolist()
        from_cases = sum(map(sources.count, _CASE_SOURCES))
        colour = "White" if color_of(side, game) else "Black"
        tags[f"{colour}CaseMoves"] = f"{from_cases}/{len(sources)}"
    return tags


def _comments(run: ChessRun, game: int, rows: Rows) -> list[str]:
    span = run.record.game_span(game)
    matches = run.record["matches"].between(span.start, span.stop)
    ratings = {(step, case): rating for step, case, rating, _ in matches.tolist()}
    comments, declined = [_LABELS[source] for source in rows["source"].tolist()], set()
    for ply, (step, case) in enumerate(rows[["step", "case"]].tolist()):
        if case > NO_CASE:
            if (rating := ratings.get((step, case))) is None:
                raise FileError(f"{run.name} is damaged: it plays a case that did not match.")
            comments[ply] += f"{_GAP}{case},{_GAP}rated{_GAP}{rating:.3f}"
    for step, kind, accepted in run.record["inputs"].between(span.start, span.stop).tolist():
        if kind == InputKind.OFFER_DRAW and not accepted:
            declined.add(step - span.start - 1)
    for ply in declined & set(range(len(comments))):
        comments[ply] += ", after a draw offer was declined".replace(" ", _GAP)
    return comments
