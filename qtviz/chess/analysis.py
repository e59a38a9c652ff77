"""What a UCI engine thinks of positions, one at a time or on every core."""

import os
import queue
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import chess
from chess.engine import INFO_PV, INFO_SCORE, Cp, Limit, Mate, PovScore, Score

from qtviz.chess.external import find_engine
from qtviz.chess.uci import EngineError, UciProcess
from qtviz.runs.settings import Settings, setting

DEFAULT_DEPTH = 14

_MOST_PROCESSES = 16
_POLL_SECONDS = 0.05
_TASKS_AHEAD = 4
"""For each process, so that none is idle while a slow task holds up the results."""


class AnalysisSettings(Settings):
    """No limit is a time, so the same engine always gives the same result."""

    engine: Annotated[
        str,
        setting("Engine", "A UCI engine's program; by default the window's, or one on the PATH."),
    ] = ""
    depth: Annotated[
        int, setting("Depth", "Plies to search in each position; 0 is automatic.", ge=0, le=99)
    ] = 0
    nodes: Annotated[
        int, setting("Nodes", "The most nodes for each position; 0 sets no limit.", ge=0, le=10**10)
    ] = 0
    processes: Annotated[
        int, setting("Processes", "Engines to run at once; 0 is one for each core.", ge=0, le=256)
    ] = 0
    timeout: Annotated[
        float, setting("Timeout", "Seconds for which an engine may be silent.", gt=0, le=3600)
    ] = 30.0


class Evaluation(NamedTuple):
    score: Score
    """From White's side."""
    moves: Sequence[chess.Move] = ()
    """The line that leads to it; empty if the game is over."""
    depth: int = 0


def final_evaluation(board: chess.Board) -> Evaluation | None:
    """That of a position in which the game is over, where engines answer in all sorts of ways."""
    if (outcome := board.outcome()) is None:
        return None
    return Evaluation(PovScore(Cp(0) if outcome.winner is None else Mate(0), board.turn).white())


class Analyser(UciProcess):
    @property
    def name(self) -> str:
        return self.started().id.get("name") or Path(self.path).name

    @property
    def most_lines(self) -> int:
        option = self.started().options.get("MultiPV")
        return (option and option.max) or 1

    def analyse(
        self,
        board: chess.Board,
        limit: Limit,
        *,
        lines: int = 1,
        game: object = None,
        whole_lines: bool = True,
        report: Callable[[list[Evaluation]], object] = lambda found: None,
        check: Callable[[], object] = lambda: None,
    ) -> list[Evaluation]:
        """The best lines, best first. The engine forgets earlier searches unless `game` is theirs.

        `report` gets the lines at each depth, on another thread. `check` may raise to cancel.
        Reading `whole_lines`, and not just the best move, costs more than a shallow search.
        """
        if final := final_evaluation(board):
            return [final]
        uci = self.started(check)
        wanted = min(lines, self.most_lines, board.legal_moves.count())

        parts = INFO_SCORE | INFO_PV if whole_lines else INFO_SCORE

        async def search() -> list[Evaluation]:
            complete: list[Evaluation] = []
            found: list[Evaluation] = []
            with await uci.analysis(
                board, limit, multipv=wanted, game=game or object(), info=parts
            ) as analysis:
                async for info in analysis:
                    if "score" not in info or info.keys() & {"lowerbound", "upperbound"}:
                        continue
                    moves, depth = info.get("pv", []), info.get("depth", 0)
                    found = found[: info.get("multipv", 1) - 1]
                    found.append(Evaluation(info["score"].white(), moves, depth))
                    if len(found) >= min(wanted, len(complete)):
                        report(complete := found)
                best = (await analysis.wait()).move
            if complete and best and not complete[0].moves:
                return [complete[0]._replace(moves=[best])]
            return complete

        if not (answer := self.ask(f"in {board.fen()}", search, check, patient=True)):
            raise EngineError(f"The engine {self.path} gave no evaluation of {board.fen()}.")
        return answer


class EnginePool:
    """Engine processes that share some work. Each starts when it is first needed."""

    def __init__(self, settings: AnalysisSettings, default_depth: int = DEFAULT_DEPTH) -> None:
        path = find_engine(settings.engine)
        depth = settings.depth or (None if settings.nodes else default_depth)
        self._limit = Limit(depth=depth, nodes=settings.nodes or None)
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        count = settings.processes or min(cores or 1, _MOST_PROCESSES)
        self._engines = [Analyser(path, settings.timeout) for _ in range(count)]
        self._idle: queue.LifoQueue[Analyser] = queue.LifoQueue()
        for engine in reversed(self._engines):
            self._idle.put(engine)
        self._threads = ThreadPoolExecutor(count, "analysis")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for engine in self._engines:
            engine.close()
        self._threads.shutdown()

    def description(self, check: Callable[[], object]) -> str:
        """Such as "Stockfish 17, depth 14". Ask before any work, as this starts an engine."""
        (engine := self._engines[0]).started(check)
        depth, nodes = self._limit.depth, self._limit.nodes
        parts = [engine.name, f"depth {depth}" if depth else "", f"{nodes} nodes" if nodes else ""]
        return ", ".join(filter(None, parts))

    def evaluate(
        self,
        tasks: Iterable[Sequence[chess.Board]],
        check: Callable[[], object],
        *,
        whole_lines: bool = True,
    ) -> Iterator[list[Evaluation]]:
        """Each task's evaluations in turn. `check` is called often, and may raise to cancel.

        One engine searches a task's positions in order, and remembers nothing of other tasks. The
        results therefore do not depend on the number of processes.
        """
        submitted = (self._threads.submit(self._evaluate, whole_lines, task) for task in tasks)
        ahead: deque[Future[list[Evaluation]]] = deque(
            islice(submitted, _TASKS_AHEAD * len(self._engines))
        )
        while ahead:
            check()
            if wait([ahead[0]], _POLL_SECONDS).done:
                yield ahead.popleft().result()
                ahead.extend(islice(submitted, 1))

    def _evaluate(self, whole_lines: bool, boards: Sequence[chess.Board]) -> list[Evaluation]:
        engine, game = self._idle.get(), object()
        try:
            return [
                engine.analyse(board, self._limit, game=game, whole_lines=whole_lines)[0]
                for board in boards
            ]
        finally:
            self._idle.put(engine)
