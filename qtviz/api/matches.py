"""Playing either game, and reading what was played."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qtviz.api.findings import Findings, frame
from qtviz.files.exports import games as sheets
from qtviz.files.output import refuse_existing
from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import locked, write_file
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import case_base
from qtviz.runs.errors import SettingError
from qtviz.runs.run import Run
from qtviz.runs.runner import Outsider, is_finished
from qtviz.runs.words import counted
from qtviz.session.document import document_for
from qtviz.session.loop import RunLoop, playable
from qtviz.session.opening import read_chess_cases

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Match:
    """A run of either game. It never changes: `fork` gives a new one."""

    run: Run[Any]
    """The settings and the record."""

    def __repr__(self) -> str:
        return f"<Match: {self.run.name}, {counted(len(self.run.record['games']), 'game')}>"

    @property
    def games(self) -> DataFrame:
        """A row per finished game."""
        self._require("domination", "chess")
        return frame(sheets.games_sheet(self.run))

    @property
    def decisions(self) -> DataFrame:
        """A row per decision of a domination run."""
        self._require("domination")
        return frame(sheets.decisions_sheet(self.run))

    def cases(self, step: int | None = None) -> CaseBase:
        """The Q-table cases after `step` steps; by default, at the end."""
        self._require("domination", "tables")
        return case_base(self.run, step)

    def fork(self, step: int | None = None, **changes: Any) -> Match:
        """Play on from `step`, by default the end, with some live settings changed."""
        self._require("domination", "chess")
        step = self.run.steps if step is None else step
        if not 0 <= step <= self.run.steps:
            raise SettingError(f"step cannot be {step}: the run has {self.run.steps:,} steps.")
        told = ", ".join(f"{name} = {value}" for name, value in changes.items())
        return _played(playable(self.run.branch(step, told)), changes=changes)

    def save(self, path: Path | str, *, force: bool = False) -> None:
        """Write a .qtviz file or, of a chess match, a .pgn file."""
        refuse_existing(path := Path(path), force=force, remedy="pass force=True")
        if path.suffix.lower() == ".pgn":
            self._require("chess")
            sheets.write_pgn(self.run, path)
        else:
            with locked(path):
                write_file(path, Contents().with_run(self.run))

    def _require(self, *games: str) -> None:
        if self.run.game not in games:
            raise SettingError(f"That is for {' and '.join(games)} runs, not {self.run.game}.")


def read_matches(path: Path | str) -> list[Match]:
    """The runs of a .qtviz file, oldest first."""
    return [Match(run) for run in Reader(Path(path)).read().runs.values()]


def play_domination(
    *,
    opponent: str | Callable[..., Any] | None = None,
    cases: CaseBase | Findings | None = None,
    use: Collection[str] = ("cases",),
    out: Path | str | None = None,
    force: bool = False,
    **settings: Any,
) -> Match:
    """Play domination games. Settings are `qtviz domination`'s, as are `cases`, `use` and `out`.

    `opponent` is one or more team names, or a function from a `Situation` to each bot's location.
    """
    from qtviz.domination.game import begin
    from qtviz.domination.outsiders import as_outsider
    from qtviz.domination.settings import DominationSettings
    from qtviz.session.advising import advised

    outsider = as_outsider(opponent) if callable(opponent) else None
    if opponent is not None:
        settings["opponents"] = "outside" if outsider else opponent
    checked = DominationSettings.of(**settings)
    found = cases.analysis if isinstance(cases, Findings) else cases
    uses = [use] if isinstance(use, str) else use
    return _played(
        begin(checked) if found is None else advised(checked, found, uses), out, force, outsider
    )


def play_chess(
    *,
    cases: Match | Path | str | None = None,
    engine: Path | str | None = None,
    out: Path | str | None = None,
    force: bool = False,
    **settings: Any,
) -> Match:
    """Play a chess match. Settings are `qtviz chess`'s.

    `cases` is an earlier match, a .qtviz file or a PGN file to learn from. `engine` is a UCI
    program, which becomes the opponent.
    """
    from qtviz.chess.game import begin
    from qtviz.chess.settings import ChessSettings
    from qtviz.session.engines import engine_at

    if engine:
        settings = {"opponent": "engine", "engine_path": str(engine), **settings}
    checked = ChessSettings.of(**settings)
    if isinstance(cases, Path | str):
        cases = Match(read_chess_cases(Path(cases)))
    with ExitStack() as stack:
        outsider = stack.enter_context(engine_at(str(engine), checked)) if engine else None
        return _played(begin(checked, cases.run if cases else None), out, force, outsider)


def _played(
    run: Run[Any],
    out: Path | str | None = None,
    force: bool = False,
    outsider: Outsider | None = None,
    changes: dict[str, Any] | None = None,
) -> Match:
    path = Path(out) if out else None
    refuse_existing(path, force=force, remedy="pass force=True")
    with document_for(path) as document:
        loop = RunLoop(document, run, outsider)
        if changes:
            loop.steer(lambda runner: runner.change(**changes))
        run = loop.finish()
    if not is_finished(run):
        raise SettingError(f"{run.name} waits for a person, an engine or a function to play.")
    return Match(run)
