"""What a game can add to the analysis of its cases. The defaults suit any Q-tables."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Generic, Literal, NamedTuple

from qtviz.qcases.analysis import Analysis
from qtviz.qcases.base import CaseBase
from qtviz.qcases.testbed import Environment, Testbed
from qtviz.runs.registry import game_named, game_names
from qtviz.runs.rows import Floats, Ints
from qtviz.runs.run import Run, S

Purpose = Literal["plain", "findings", "policy"]
"""A new run uses no analysis, or some of its findings, or is played by its decision tree."""


class StatePart(NamedTuple):
    """Something about a state that a decision tree can ask."""

    name: str
    codes: Ints
    """Its value in each state."""
    levels: tuple[str, ...]
    """The values' names."""
    ordered: bool = False


@dataclass(frozen=True)
class RunStarter(Generic[S]):
    """How the window starts a run of a game."""

    suggest: Callable[[S | None, Purpose], S]
    """The settings to offer, given those of the game's run on screen."""
    begin: Callable[[S], Run[S]]
    warm_start: Callable[[S, Analysis, Collection[str]], Run[S]]
    """A run that makes these uses of an analysis, or `SettingError`."""
    uses: Mapping[str, str] = field(default_factory=dict)
    """The caption of each use that the user can tick."""
    workspace: Any = "cases"
    """The key of the workspace that shows a warm-started run."""
    plays_policy: bool = False
    """Whether a decision tree can play the game."""
    slow: bool = False
    """Whether `begin` can take long, so that a worker must call it."""
    speed: float = 0
    """The multiple of real time at which a new run plays, if not the usual one."""
    dialog: str = ""
    """The dialog, as "module:NAME", that sets a run up, if a form of the settings is not enough."""


@dataclass(frozen=True)
class CaseHooks:
    recognises: Callable[[CaseBase], bool] = lambda base: False
    """Whether the states and actions are the game's own, even in a merged or imported base."""
    axis_titles: tuple[str, str] = "State", "Action"
    describe_rule: Callable[[str, str, bool], str] | None = None
    """A sentence, given a state's label, an action's, and whether that is good or bad there."""
    state_parts: Callable[[CaseBase], list[StatePart]] | None = None
    query_at: Callable[[Run[Any], int], Floats] | None = None
    """The features of a run's situation at a cursor."""
    why_no_cases: Callable[[Run[Any]], str] = lambda run: ""
    """A message, if the run will never store a case."""
    state_axis: str = ""
    """The kind of axis, as "module:NAME", that draws states in place of their labels."""
    state_preview: str = ""
    """The widget, as "module:NAME", that draws the state and action under the pointer."""
    small_map: str = ""
    """As "module:NAME", `f(run, step, features, label)`, which draws a window for the retrieval
    view. The step is None for a case from before the run."""
    starter: RunStarter[Any] | None = None
    testbed: Callable[[Run[Any]], Testbed] | None = None
    """The situations of one of the game's runs, in which frozen tables can play."""
    begin_in: Callable[[Environment, Run[Any]], Run[Any]] | None = None
    """A run with no steps, in the environment that a user has named for another run's tables."""


NO_HOOKS = CaseHooks()


def game_hooks(game: str) -> CaseHooks:
    name = game_named(game).case_hooks
    return resolve_name(name) if name else NO_HOOKS


def games_that_recognise(base: CaseBase) -> Iterator[str]:
    return (game for game in game_names() if game_hooks(game).recognises(base))


def base_hooks(base: CaseBase) -> CaseHooks:
    """Those of the game whose states and actions the base has."""
    return next(map(game_hooks, games_that_recognise(base)), NO_HOOKS)
