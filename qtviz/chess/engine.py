"""A UCI engine that gives the moves a run is waiting for."""

import asyncio
import concurrent.futures
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

import chess
import chess.engine

from qtviz.chess.encoding import move_code
from qtviz.chess.played import ChessRun, board_at
from qtviz.chess.settings import ChessSettings
from qtviz.runs.errors import QtvizError

T = TypeVar("T")

_EXIT_SECONDS = 2.0
_DEFAULT_DEPTH = 3
_RATED_SECONDS = 1.5
"""About a move's share of 60 s + 0.6 s, the clock at which Stockfish 15 calibrated `UCI_Elo`."""


class EngineError(QtvizError):
    """An engine that cannot start or go on. The run is left as it was before its move."""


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


class Engine:
    """An `ExternalPolicy`: `with Engine(path, settings) as uci: Runner(CHESS, run, uci)`.

    The program is the one at `path`, never `settings.engine_path`, which may come from a file.
    It starts when its first move is needed. With one thread and no memory of earlier moves, most
    engines answer a position alike every time, unless `engine_elo` is set.
    """

    def __init__(self, path: str, settings: ChessSettings) -> None:
        if not path:
            raise EngineError("No engine is chosen: give the path of a UCI engine's program.")
        self.path = path
        self._settings = settings
        self._process: asyncio.SubprocessTransport | None = None
        self._protocol: chess.engine.UciProtocol | None = None
        self._lock, self._closed = threading.Lock(), False
        # python-chess's blocking wrapper has no timeout for a search by depth, and cannot be
        # interrupted while the engine starts.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="engine", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __call__(self, run: ChessRun) -> int:
        board = board_at(run, run.steps)
        if self._protocol is None:
            self._ask("while starting", self._start)
        move = self._ask(f"in {board.fen()}", lambda: self._play(board))
        if not move:
            self.close()
            raise EngineError(f"The engine {self.path} gave no move in {board.fen()}.")
        return move_code(move)

    def close(self) -> None:
        """End the program. From another thread, this makes a waiting call raise `EngineError`."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
            asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _ask(self, when: str, request: Callable[[], Coroutine[Any, Any, T]]) -> T:
        timeout = self._settings.engine_timeout
        with self._lock:
            if self._closed:
                raise EngineError(f"The engine {self.path} has been stopped.")
            answer = asyncio.run_coroutine_threadsafe(request(), self._loop)
        try:
            return answer.result(timeout)
        except TimeoutError:
            fault = f"did not answer within {timeout:g} s {when}"
        except concurrent.futures.CancelledError:
            fault = "has been stopped"
        except OSError as error:
            fault = f"cannot be started: {error.strerror}"
        except chess.engine.EngineTerminatedError:
            fault = "has been stopped" if self._closed else f"died {when}"
        except (chess.engine.EngineError, ValueError) as error:
            fault = f"failed {when}: {error}"
        self.close()
        raise EngineError(f"The engine {self.path} {fault}.")

    async def _start(self) -> None:
        self._process, protocol = await chess.engine.UciProtocol.popen([self.path])
        self._exited = protocol.returncode
        await protocol.initialize()
        options: dict[str, int] = {"Threads": 1} if "Threads" in protocol.options else {}
        if self._settings.engine_elo:
            options |= {"UCI_LimitStrength": True, "UCI_Elo": self._settings.engine_elo}
        await protocol.configure(options)
        self._protocol = protocol

    async def _play(self, board: chess.Board) -> chess.Move | None:
        assert self._protocol is not None
        limit = search_limit(self._settings, self._protocol.id.get("name", ""))
        # A new game at every move clears the engine's tables, so a resumed run meets the same one.
        return (await self._protocol.play(board, limit, game=object())).move

    async def _stop(self) -> None:
        if self._process is not None:
            self._process.close()
            await asyncio.wait([self._exited], timeout=_EXIT_SECONDS)
        requests = asyncio.all_tasks() - {asyncio.current_task()}
        for request in requests:
            request.cancel()
        await asyncio.gather(*requests, return_exceptions=True)
