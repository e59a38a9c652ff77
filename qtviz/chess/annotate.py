"""A game of a run as a python-chess game, ready to be written as PGN."""

import chess.pgn

from qtviz.chess.layout import Ending, Side
from qtviz.chess.played import ChessRun, played_game
from qtviz.runs.errors import FileError


def pgn_game(run: ChessRun, game: int) -> chess.pgn.Game:
    """Each move's comment names its source, and for a case the id and the rating that it had."""
    played, span = played_game(run, game), run.record.game_span(game)
    matches = run.record["matches"].between(span.start, span.stop)
    ratings = {(step, case): rating for step, case, rating, _ in matches.tolist()}
    written = chess.pgn.Game()
    written.headers.update(
        Event=run.name,
        Site="qtviz",
        Round=str(game + 1),
        White=played.white,
        Black=played.black,
        Result=played.result,
        PlyCount=str(len(played.moves)),
        Seed=str(run.settings.seed),
    )
    if played.ending != Ending.NONE:
        written.headers["Ending"] = played.ending.label
    tags = ("White", "Black") if played.player_color else ("Black", "White")
    for side, tag in zip(Side, tags, strict=True):
        from_cases = [move.source.is_case for move in played.moves if move.side == side]
        written.headers[f"{tag}CaseMoves"] = f"{sum(from_cases)}/{len(from_cases)}"
    node: chess.pgn.GameNode = written
    for move in played.moves:
        comment = move.source.label
        if move.case is not None:
            if (rating := ratings.get((move.step, move.case))) is None:
                raise FileError(f"{run.name} is damaged: it plays a case that did not match.")
            comment += f" {move.case}, rated {rating:.3f}"
        node = node.add_variation(move.move, comment=comment)
    return written
