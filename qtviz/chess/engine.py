"""A UCI engine that gives the moves a run is waiting for."""

import chess.engine

from qtviz.chess.encoding import move_code
from qtviz.chess.played import ChessRun, board_at, to_move
from qtviz.chess.settings import ChessSettings
from qtviz.chess.uci import EngineError, UciProcess

_DEFAULT_DEPTH = 3
_RATED_SECONDS = 1.5
"""About a move's share of 60 s + 0.6 s, the clock at which Stockfish 15 calibrated `UCI_Elo`."""


def search_limit(settings: ChessSettings, engine_name: str) -> chess.engine.Limit:
    """An engine reaches its `UCI_Elo` only if it is given the time to search."""
    depth, nodes = settings.engine_depth or None, settings.engine_nodes or None
    if depth or not settings.engine_elo:
        return chess.engine.Limit(depth=depth or _DEFAULT_DEPTH, nodes=nodes)
    if engine_name.startswith("Stockfish"):
        # It turns the rating into a skill level, and chooses its move at depth 1 + level however
        # long it goes on. This line lies above that depth, so low ratings need not wait.
        depth = 2 + max(0, settings.engine_elo - 1300) // 80
    seconds = min(_RATED_SECONDS, settings.engine_timeout / 2)
    return chess.engine.Limit(time=seconds, depth=depth, nodes=nodes)


class Engine(UciProcess):
    """An `ExternalPolicy`: `with Engine(path, settings) as uci: Runner(CHESS, run, uci)`.

    The program is the one at `path`, never `settings.engine_path`, which may come from a file.
    It starts when its first move is needed. With one thread and no memory of earlier moves, most
    engines answer a position alike every time, unless `engine_elo` is set.
    """

    def __init__(self, path: str, settings: ChessSettings) -> None:
        rating = {"UCI_LimitStrength": True, "UCI_Elo": settings.engine_elo}
        super().__init__(path, settings.engine_timeout, rating if settings.engine_elo else None)
        self._settings = settings

    def has_turn(self, run: ChessRun) -> bool:
        return to_move(run, run.steps) == "engine"

    def __call__(self, run: ChessRun) -> int:
        board, uci = board_at(run, run.steps), self.started()
        limit = search_limit(self._settings, uci.id.get("name", ""))
        # A new game at every move clears the engine's tables, so a resumed run meets the same one.
        move = self.ask(f"in {board.fen()}", lambda: uci.play(board, limit, game=object())).move
        if not move:
            self.close()
            raise EngineError(f"The engine {self.path} gave no move in {board.fen()}.")
        return move_code(move)
