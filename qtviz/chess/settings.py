"""The settings of a chess match."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import model_validator

from qtviz.runs.settings import RunSettings, setting

PlayerName = Literal["ab", "abr", "ace", "mace1", "mace2", "mace3", "replay", "human", "engine"]
MoveOrder = Literal["from-square", "from-square-reversed", "to-square", "to-square-reversed"]
RatingRule = Literal["halfway", "mean", "backup"]

MAX_DEPTH = 6
"""A search cannot be interrupted, and a deeper one can take seconds."""


class Traits(NamedTuple):
    """What sets one kind of player apart."""

    label: str
    fallback: Literal["first", "tied", "random", "human", "engine"]
    """Where a move comes from when no case gives one."""
    learns: bool = False
    watches: bool = False
    """Whether it also stores and rates its opponent's moves."""
    near: bool = False
    replays: bool = False
    """Whether it repeats its first win with each colour."""


PLAYERS: dict[PlayerName, Traits] = {
    "ab": Traits("AB", "first"),
    "abr": Traits("ABR", "tied"),
    "ace": Traits("ACE", "random", learns=True, watches=True),
    "mace1": Traits("MACE1", "tied", learns=True, watches=True),
    "mace2": Traits("MACE2", "tied", learns=True, watches=True, near=True),
    "mace3": Traits("MACE3", "tied", learns=True),
    "replay": Traits("Replay", "tied", replays=True),
    "human": Traits("Human", "human"),
    "engine": Traits("Engine", "engine"),
}
PLAYER_LABELS = {name: traits.label for name, traits in PLAYERS.items()}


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
        PlayerName,
        setting(
            "Player",
            "Has White first. Results are from its side.",
            live=True,
            captions=PLAYER_LABELS,
        ),
    ] = "mace2"
    opponent: Annotated[
        PlayerName,
        setting(
            "Opponent", "A learner here has cases of its own.", live=True, captions=PLAYER_LABELS
        ),
    ] = "ab"
    depth: Annotated[
        int,
        setting(
            "Depth",
            "Plies that alpha-beta sees.",
            live=True,
            group="Search",
            unit="plies",
            ge=1,
            le=MAX_DEPTH,
        ),
    ] = 3
    move_order: Annotated[
        MoveOrder,
        setting(
            "AB's move order",
            "AB plays the first of its tied best moves in this order.",
            live=True,
            group="Search",
        ),
    ] = "from-square"
    rating_rule: Annotated[
        RatingRule,
        setting(
            "Rating rule",
            "After a game a rating moves halfway to the score, is the mean of all scores, or is "
            "backed up from the best case of the next position.",
            live=True,
            group="Learning",
        ),
    ] = "halfway"
    patterns: Annotated[
        bool,
        setting(
            "Pattern cases",
            "A MACE learns what each piece is worth on each rank and file, and chooses among the "
            "search's tied moves by that.",
            live=True,
            group="Learning",
        ),
    ] = False
    pattern_neighbours: Annotated[
        bool,
        setting(
            "Neighbour patterns",
            "Pattern cases also cover every two pieces that touch.",
            live=True,
            group="Learning",
        ),
    ] = False
    pattern_repeats: Annotated[
        bool,
        setting(
            "Repetition patterns",
            "Pattern cases also cover a return to an earlier position of the game.",
            live=True,
            group="Learning",
        ),
    ] = False
    engine_path: Annotated[
        str, setting("Engine", "The program file of a UCI engine.", group="Engine")
    ] = ""
    engine_depth: Annotated[
        int,
        setting(
            "Engine depth",
            "The most plies it searches; 0 means 3, or as many as the engine Elo needs.",
            group="Engine",
            unit="plies",
            captions={0: "automatic"},
            ge=0,
            le=99,
        ),
    ] = 0
    engine_nodes: Annotated[
        int,
        setting(
            "Engine nodes",
            "The most positions it searches for a move; 0 sets no limit.",
            group="Engine",
            captions={0: "no limit"},
            ge=0,
            le=10**9,
        ),
    ] = 0
    engine_elo: Annotated[
        int,
        setting(
            "Engine Elo",
            "Asks it to play at this rating, by unrepeatable mistakes; 0 does not ask. A limit on "
            "depth or nodes can make it weaker than that.",
            group="Engine",
            captions={0: "not set"},
            ge=0,
            le=4000,
        ),
    ] = 0
    engine_timeout: Annotated[
        float,
        setting(
            "Engine timeout",
            "Seconds to wait for an answer before giving up on it.",
            group="Engine",
            unit="s",
            gt=0,
            le=3600,
        ),
    ] = 20.0

    @property
    def sides(self) -> tuple[PlayerName, PlayerName]:
        """The player and the opponent, indexed by `Side`."""
        return self.player, self.opponent

    def uses_patterns(self, side: int) -> bool:
        """Patterns choose among tied moves, so only a learner that searches has them."""
        traits = PLAYERS[self.sides[side]]
        return self.patterns and traits.learns and traits.fallback == "tied"

    @model_validator(mode="after")
    def _one_outsider(self) -> Self:
        if set(self.sides) == {"human", "engine"}:
            raise ValueError("A human cannot play an engine: choose a built-in player for one side")
        return self
