"""The settings of a chess match."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from qtviz.chess.schema import TENTHS
from qtviz.runs.settings import RunSettings, setting

PlayerName = Literal["ab", "abr", "ace", "mace1", "mace2", "mace3", "replay", "human", "engine"]
MoveOrder = Literal["from-square", "from-square-reversed", "to-square", "to-square-reversed"]
Evaluation = Literal["material", "positional"]
RatingRule = Literal["halfway", "mean", "backup"]

MAX_DEPTH = 6
"""A search cannot be interrupted, and a deeper one can take seconds."""
CAPTURE_PLIES = 8
"""How far the positional search follows captures past its depth."""
MAX_PLIES = MAX_DEPTH + CAPTURE_PLIES
REPETITION_PLIES = 2
"""How far ahead the positional search sees that a position of the game comes again."""


class PlayerKind(NamedTuple):
    """What sets one kind of player apart."""

    label: str
    fallback: Literal["first", "tied", "random", "human", "engine"]
    """Where a move comes from when no case gives one."""
    learns: bool = False
    learns_from_both: bool = False
    """Whether it also stores and rates its opponent's moves."""
    near: bool = False
    replays: bool = False
    """Whether it repeats its first win with each colour."""


PLAYERS: dict[PlayerName, PlayerKind] = {
    "ab": PlayerKind("AB", "first"),
    "abr": PlayerKind("ABR", "tied"),
    "ace": PlayerKind("ACE", "random", learns=True, learns_from_both=True),
    "mace1": PlayerKind("MACE1", "tied", learns=True, learns_from_both=True),
    "mace2": PlayerKind("MACE2", "tied", learns=True, learns_from_both=True, near=True),
    "mace3": PlayerKind("MACE3", "tied", learns=True),
    "replay": PlayerKind("Replay", "tied", replays=True),
    "human": PlayerKind("Human", "human"),
    "engine": PlayerKind("Engine", "engine"),
}
PLAYER_LABELS = {name: kind.label for name, kind in PLAYERS.items()}

_player_setting = partial(setting, live=True, captions=PLAYER_LABELS)
_search_setting = partial(setting, group="Search", live=True)
_learning_setting = partial(setting, group="Learning", live=True)
_engine_setting = partial(setting, group="Engine")


class ChessSettings(RunSettings):
    """A match between two players. Colours alternate, and `player` has White first."""

    REFINED: ClassVar[Mapping[str, Any]] = {
        "rating_rule": "backup",
        "patterns": True,
        "pattern_neighbours": True,
        "pattern_repeats": True,
    }

    games: Annotated[
        int, setting("Games", "How many games to play.", live=True, ge=1, le=10_000_000)
    ] = 100
    player: Annotated[
        PlayerName, _player_setting("Player", "Has White first. Results are from its side.")
    ] = "mace2"
    opponent: Annotated[
        PlayerName, _player_setting("Opponent", "An opponent that learns has its own cases.")
    ] = "ab"
    depth: Annotated[
        int, _search_setting("Depth", "How far alpha-beta looks.", unit="plies", ge=1, le=MAX_DEPTH)
    ] = 3
    evaluation: Annotated[
        Evaluation,
        _search_setting(
            "Evaluation",
            "What the search counts: material alone, or also where the pieces stand once the "
            "captures have been played out.",
        ),
    ] = "material"
    opponent_evaluation: Annotated[
        Literal["same", "material", "positional"],
        _search_setting("Opponent's evaluation", "Lets the opponent's search count otherwise."),
    ] = "same"
    move_order: Annotated[
        MoveOrder,
        _search_setting("AB's move order", "Of tied best moves, AB plays the first in this order."),
    ] = "from-square"
    rating_rule: Annotated[
        RatingRule,
        _learning_setting(
            "Rating rule",
            "After a game a rating moves halfway to the score, is the mean of all scores, or is "
            "backed up from the best case of the next position.",
        ),
    ] = "halfway"
    patterns: Annotated[
        bool,
        _learning_setting(
            "Pattern cases",
            "A MACE learns what each piece is worth on each rank and file, and chooses among the "
            "search's tied moves by that.",
        ),
    ] = False
    pattern_neighbours: Annotated[
        bool,
        _learning_setting("Neighbour patterns", "Patterns also cover pairs of adjacent pieces."),
    ] = False
    pattern_repeats: Annotated[
        bool, _learning_setting("Repetition patterns", "Patterns also cover repeating a position.")
    ] = False
    engine_path: Annotated[str, _engine_setting("Engine", "The program file of a UCI engine.")] = ""
    engine_depth: Annotated[
        int,
        _engine_setting(
            "Engine depth",
            "The most plies it searches; 0 means 3, or as many as the engine Elo needs.",
            unit="plies",
            captions={0: "automatic"},
            ge=0,
            le=99,
        ),
    ] = 0
    engine_nodes: Annotated[
        int,
        _engine_setting(
            "Engine nodes",
            "The most positions it searches for a move; 0 sets no limit.",
            captions={0: "no limit"},
            ge=0,
            le=10**9,
        ),
    ] = 0
    engine_elo: Annotated[
        int,
        _engine_setting(
            "Engine Elo",
            "Asks it to play at this rating, by unrepeatable mistakes; 0 does not ask. A limit on "
            "depth or nodes can make it weaker than that.",
            captions={0: "not set"},
            ge=0,
            le=4000,
        ),
    ] = 0
    engine_timeout: Annotated[
        float,
        _engine_setting(
            "Engine timeout", "Seconds to wait for an answer.", unit="s", gt=0, le=3600
        ),
    ] = 20.0

    @property
    def sides(self) -> tuple[PlayerName, PlayerName]:
        """The player and the opponent, indexed by `Side`."""
        return self.player, self.opponent

    def evaluation_of(self, side: int) -> Evaluation:
        other = self.opponent_evaluation
        return other if side and other != "same" else self.evaluation

    def pawn_value(self, side: int) -> int:
        """What a pawn counts in the values of a side's search."""
        return TENTHS if self.evaluation_of(side) == "positional" else 1

    def uses_patterns(self, side: int) -> bool:
        """Patterns choose among tied moves, so only a learner that searches has them."""
        kind = PLAYERS[self.sides[side]]
        return self.patterns and kind.learns and kind.fallback == "tied"
