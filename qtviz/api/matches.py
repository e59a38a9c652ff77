"""Playing games, and reading what was played."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

from qtviz.agents.plugins import NO_PLUGINS, given_again
from qtviz.agents.retrieval_log import retrieval_log
from qtviz.api.findings import Findings, frame
from qtviz.api.tables import read_cases
from qtviz.chess.pgn.format import write_pgn
from qtviz.files.store.contents import Contents
from qtviz.files.store.reader import Reader
from qtviz.files.store.writer import locked, write_file
from qtviz.qcases.base import CaseBase
from qtviz.qcases.log import case_base
from qtviz.runs.errors import QtvizError, SettingError
from qtviz.runs.formatting import counted
from qtviz.runs.game import ExternalPolicy, Game
from qtviz.runs.output import refuse_existing
from qtviz.runs.progress import silent
from qtviz.runs.registry import file_formats, game_named
from qtviz.runs.run import Run
from qtviz.runs.runner import is_finished
from qtviz.session.document import document_for
from qtviz.session.loop import RunLoop, playable
from qtviz.session.opening import file_format_of, read_starting_cases

if TYPE_CHECKING:
    from pandas import DataFrame

    from qtviz.qcases.analysis import Analysis
    from qtviz.runs.what_if import WhatIf

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Match:
    """A run of any game. It never changes: `fork` gives a new one."""

    run: Run[Any]
    """The settings and the record."""
    annotations: Mapping[int, str] = field(default_factory=dict)
    """By game, from 0: the PGN movetext of chess games that were annotated in the window."""

    def __repr__(self) -> str:
        return f"<Match: {self.run.name}, {counted(len(self.run.record['games']), 'game')}>"

    @property
    def games(self) -> DataFrame:
        """A row per finished game."""
        return frame(self._require(self._game.results, "table of games")(self.run))

    @property
    def decisions(self) -> DataFrame:
        """A row per decision, in games that record them, such as domination."""
        return frame(self._require(self._game.decisions, "table of decisions")(self.run))

    def cases(self, step: int | None = None) -> CaseBase:
        """The Q-table cases after `step` steps; by default, at the end."""
        self._require(self._game.has_qtables, "Q-tables")
        return case_base(self.run, self._cursor(step))

    def fork(self, step: int | None = None, **changes: Any) -> Match:
        """Play on from `step`, by default the end, with some live settings changed."""
        if self._game.simulate is None:
            raise SettingError(f"{self.run.name} has no games to play: it can only be viewed.")
        run = given_again(self.run, changes)
        described = ", ".join(
            f"{name} = {getattr(value, '__name__', value)}" for name, value in changes.items()
        )
        branch = playable(run.branch(self._cursor(step), described))
        self._game.take_fork_arguments(branch, changes)
        return finished_match(
            branch, external_policy=self._game.take_policy(changes), changes=changes
        )

    def retrievals(self, *, regret: bool = True, seed: int = 0) -> DataFrame:
        """A row per store and retrieval. For the `regret`, cases play on `seed` and the next."""
        log = retrieval_log(self.run)
        return frame(log.columns(log.regrets(seed) if regret else None))

    def confusion(self, *, chance: bool = False) -> DataFrame:
        """Retrievals by the situation then (rows) and the case's (columns), or as by `chance`."""
        found = retrieval_log(self.run).confusion()
        values = found.chance if chance else found.counts
        table = frame(dict(zip(found.names, values.T, strict=True)))
        return table.set_axis(found.names[: len(values)])

    def what_if(self, step: int, *, seeds: int | None = None, length: int | None = None) -> WhatIf:
        """Play on from a retrieval with and without it, on common seeds.

        `step` is as in `retrievals`. `length` counts decisions, or a Gymnasium run's episodes.
        In chess, the last of `step` steps is a move from a case, and `length` counts moves.
        """
        play = resolve_name(self._require(self._game.what_if, "retrievals to undo"))
        found: WhatIf = play(self.run, self._cursor(step), seeds, length)
        return found

    def save(self, path: Path | str, *, force: bool = False) -> None:
        """Write a .qtviz file, or one in the game's own format, such as .pgn for chess."""
        refuse_existing(path := Path(path), force=force, remedy="pass force=True")
        if self.annotations and path.suffix.lower() == ".pgn":
            write_pgn(self.run, path, notes=self.annotations)
        elif _is_game_file(path):
            file_format_of(self.run.game, path.suffix).write(self.run, path, silent)
        else:
            with locked(path):
                write_file(path, self.added_to(Contents()))

    def added_to(self, contents: Contents) -> Contents:
        for game, movetext in self.annotations.items():
            contents = contents.with_game(self.run.id, game, movetext)
        return contents.with_run(self.run)

    @property
    def _game(self) -> Game[Any]:
        return game_named(self.run.game)

    def _cursor(self, step: int | None) -> int:
        if step is None:
            return self.run.steps
        if not isinstance(step, Integral) or not 0 <= step <= self.run.steps:
            raise SettingError(f"step cannot be {step!r}: the run has {self.run.steps:,} steps.")
        return int(step)

    def _require(self, part: T | None, what: str) -> T:
        if not part:
            raise SettingError(f"A {self.run.game} run has no {what}.")
        return part


def read_matches(path: Path | str) -> list[Match]:
    """The runs of a .qtviz file, oldest first."""
    contents = Reader(Path(path)).read()
    return [Match(run, contents.notes.games.get(id_, {})) for id_, run in contents.runs.items()]


def play_domination(
    *,
    opponent: str | Callable[..., Any] | None = None,
    cases: CaseBase | Findings | Match | Path | str | None = None,
    use: Collection[str] = ("cases",),
    out: Path | str | None = None,
    force: bool = False,
    **settings: Any,
) -> Match:
    """Play domination games. Settings are `qtviz domination`'s, as are `cases`, `use` and `out`.

    `opponent` is one or more team names, or a function from a `Situation` to each bot's location.
    `features`, `similarity`, `rule` and `learner` are plug-ins; see docs/plugins.md.
    """
    from qtviz.domination.external import take_opponent
    from qtviz.domination.game import begin
    from qtviz.domination.settings import DominationSettings
    from qtviz.domination.warm_start import advised

    if opponent is not None:
        settings["opponent"] = opponent
    external_policy, plugins = take_opponent(settings), NO_PLUGINS.taking(settings)
    checked, (found, uses) = DominationSettings.of(**settings), _to_learn_from(cases, use)
    run = (
        begin(checked, plugins=plugins) if found is None else advised(checked, found, uses, plugins)
    )
    return finished_match(run, out, force, external_policy)


def play_gym(
    env: Any = None,
    *,
    cases: CaseBase | Findings | Match | Path | str | None = None,
    use: Collection[str] = ("cases",),
    out: Path | str | None = None,
    force: bool = False,
    **settings: Any,
) -> Match:
    """Play a Gymnasium environment. Settings are `qtviz gym`'s, as are `cases`, `use` and `out`.

    `env` is an id, a shipped scenario, a scenario's file or a dict of its keys, a `gymnasium.Env`,
    or a function that makes one from the options. It takes the plug-ins of `play_domination`.
    """
    from qtviz.gym.arguments import settings_and_scenario
    from qtviz.gym.game import advised, begin

    plugins = NO_PLUGINS.taking(settings)
    if cases is not None or plugins:
        settings.setdefault("agent", "cbretaliate")
    (checked, scenario), (found, uses) = (
        settings_and_scenario(env, settings),
        _to_learn_from(cases, use),
    )
    if found is None:
        return finished_match(begin(checked, scenario=scenario, plugins=plugins), out, force)
    return finished_match(advised(checked, found, uses, scenario, plugins), out, force)


def _to_learn_from(
    cases: object, use: Collection[str]
) -> tuple[CaseBase | Analysis | None, list[str]]:
    uses = [use] if isinstance(use, str) else list(use)
    if isinstance(cases, Match):
        cases = cases.cases()
    elif isinstance(cases, Path | str):
        cases = read_cases(cases)
    if isinstance(cases, Findings):
        return cases.analysis, uses
    if isinstance(cases, CaseBase) or (cases is None and uses == ["cases"]):
        return cases, uses
    raise SettingError("cases must be a case base, findings, a match or a file to learn from.")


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
    from qtviz.chess.external import engine_at
    from qtviz.chess.game import begin
    from qtviz.chess.settings import ChessSettings

    if engine:
        settings = {"opponent": "engine", "engine_path": str(engine), **settings}
    checked = ChessSettings.of(**settings)
    if engine and "engine" not in checked.sides:
        raise SettingError("engine needs a side to play: leave out opponent.")
    if isinstance(cases, Path | str):
        cases = Match(read_starting_cases(Path(cases), "chess"))
    if not isinstance(cases, Match | None):
        raise SettingError("cases must be a chess match, a .qtviz file or a PGN file.")
    with ExitStack() as stack:
        external_policy = stack.enter_context(engine_at(str(engine), checked)) if engine else None
        return finished_match(
            begin(checked, cases.run if cases else None), out, force, external_policy
        )


def _is_game_file(path: Path) -> bool:
    return any(path.suffix.lower() == each.suffix for each in file_formats().values())


def finished_match(
    run: Run[Any],
    out: Path | str | None = None,
    force: bool = False,
    external_policy: ExternalPolicy | None = None,
    changes: dict[str, Any] | None = None,
) -> Match:
    path = Path(out) if out else None
    if path and _is_game_file(path):
        name = path.suffix[1:].upper()
        raise SettingError(
            f"out is a .qtviz file. For the games as {name}, use .save({str(path)!r})."
        )
    refuse_existing(path, force=force, remedy="pass force=True")
    with document_for(run, path) as document:
        loop = RunLoop(document, run, external_policy)
        if changes:
            loop.apply(lambda runner: runner.change(**changes))
        games = loop.run.settings_at(run.steps).games if "games" in (changes or ()) else None
        try:
            run = loop.finish(games=games)
        except QtvizError as error:
            error.match = Match(loop.run)
            error.add_note(f"The {counted(loop.run.steps, 'step')} before that are in error.match.")
            raise
    if not is_finished(run):
        raise SettingError(f"{run.name} waits for a person, an engine or a function to play.")
    return Match(run)
