"""The settings of a domination run."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from qtviz.domination.teams import FIXED_PREFIX, SCRIPTED, TEAMS, team_code
from qtviz.runs.settings import RunSettings, setting

MAPS = ("citadel", "canals", "warren")
"""The shipped maps."""

MAX_OPPONENTS = 256

_SCHEDULE, _ARENA, _LEARNING, _CASES = "Schedule", "Arena", "Learning", "Cases"


class DominationSettings(RunSettings):
    """Who plays, where, and how the agent learns."""

    REFINED: ClassVar[Mapping[str, Any]] = {
        "reward": "utility",
        "gamma": 0.2,
        "shared_actions": True,
        "nearest_bots": True,
        "step_size": "visits",
        "alpha": 0.02,
        "bonus": 0.8,
        "epsilon": 0.05,
        "living_cases": True,
        "feature_weights": "distances",
        "threshold": 0.88,
    }

    agent: Annotated[str, setting("Agent", "The team that is watched.", examples=list(TEAMS))] = (
        "cbretaliate"
    )
    opponents: Annotated[
        tuple[str, ...],
        setting(
            "Opponents",
            "The teams that take turns against it.",
            live=True,
            min_length=1,
            max_length=MAX_OPPONENTS,
            examples=[name for name in TEAMS if name != "per-opponent"],
        ),
    ] = SCRIPTED
    map: Annotated[
        str, setting("Map", "A shipped map, or the path of a map file.", examples=list(MAPS))
    ] = MAPS[0]
    bots: Annotated[int, setting("Bots", "Bots in each team.", ge=2, le=5)] = 3
    locations: Annotated[int, setting("Locations", "Locations to fight over.", ge=2, le=5)] = 3

    switch_every: Annotated[
        int,
        setting(
            "Change opponent every",
            "Decisions in an opponent's turn, also in mid-game; 0 gives each a whole game.",
            live=True,
            group=_SCHEDULE,
            unit="decisions",
            captions={0: "game"},
            ge=0,
            le=10**9,
        ),
    ] = 0
    order: Annotated[
        Literal["cycle", "random"],
        setting("Order", "Opponents come as listed, or by lot.", live=True, group=_SCHEDULE),
    ] = "cycle"
    opponent_preset: Annotated[
        Literal["paper", "refined"],
        setting("Opponent's preset", "How an opponent that learns does so.", group=_SCHEDULE),
    ] = "paper"
    replies: Annotated[
        tuple[str, ...],
        setting(
            "Replies",
            "The per-opponent agent's action against each opponent, as in hugger=223.",
            live=True,
            group=_SCHEDULE,
            max_length=MAX_OPPONENTS,
        ),
    ] = ()

    score_limit: Annotated[
        int,
        setting(
            "Score limit",
            "The points that win a game.",
            group=_ARENA,
            unit="points",
            ge=1,
            le=100_000,
        ),
    ] = 200
    time_limit: Annotated[
        int,
        setting(
            "Time limit", "The longest game, in seconds.", group=_ARENA, unit="s", ge=4, le=10**6
        ),
    ] = 1200
    walk_seconds: Annotated[
        float,
        setting(
            "Walk",
            "Seconds for the mean walk between two locations.",
            group=_ARENA,
            unit="s",
            ge=1,
            le=30,
        ),
    ] = 3.5
    weapon_range: Annotated[
        float,
        setting(
            "Weapon range",
            "How far bots shoot, as a share of that walk.",
            group=_ARENA,
            unit="of a walk",
            ge=0,
            le=10,
        ),
    ] = 0.3
    respawn_seconds: Annotated[
        float,
        setting("Respawn", "Seconds that a bot stays dead.", group=_ARENA, unit="s", ge=0.5, le=60),
    ] = 3.0

    alpha: Annotated[
        float,
        setting(
            "Learning rate α", "How far an update moves.", live=True, group=_LEARNING, ge=0, le=1
        ),
    ] = 0.2
    step_size: Annotated[
        Literal["constant", "visits"],
        setting(
            "Step size",
            "Always α, or large at a cell's first visits and then falling to α.",
            live=True,
            group=_LEARNING,
        ),
    ] = "constant"
    gamma: Annotated[
        float,
        setting(
            "Discount γ", "The weight of later rewards.", live=True, group=_LEARNING, ge=0, le=1
        ),
    ] = 1.0
    epsilon: Annotated[
        float,
        setting(
            "Exploration ε",
            "The chance of a random action.",
            live=True,
            group=_LEARNING,
            ge=0,
            le=1,
        ),
    ] = 0.1
    bonus: Annotated[
        float,
        setting(
            "Exploration bonus",
            "How strongly a choice favours actions that were seldom tried.",
            live=True,
            group=_LEARNING,
            ge=0,
            le=1000,
        ),
    ] = 0.0
    learning: Annotated[
        bool, setting("Learn", "Update the Q-table.", live=True, group=_LEARNING)
    ] = True
    reward: Annotated[
        Literal["difference", "utility"],
        setting("Reward", "U(s′) − U(s), as published, or U(s′).", group=_LEARNING),
    ] = "difference"
    shared_actions: Annotated[
        bool,
        setting("Share values", "One value for actions that only swap bots.", group=_LEARNING),
    ] = False
    nearest_bots: Annotated[
        bool,
        setting(
            "Send nearest bots",
            "Deal an action's locations to the bots so that they walk least.",
            live=True,
            group=_LEARNING,
        ),
    ] = False

    living_cases: Annotated[
        bool,
        setting(
            "Living cases",
            "Keep one case for each kind of situation, and revise it while that situation lasts.",
            group=_CASES,
        ),
    ] = False
    feature_weights: Annotated[
        Literal["equal", "distances"],
        setting(
            "First weights",
            "All features count equally, or only where the enemy's bots go.",
            group=_CASES,
        ),
    ] = "equal"
    storing: Annotated[
        bool, setting("Store", "Store the Q-table in cases.", live=True, group=_CASES)
    ] = True
    retrieving: Annotated[
        bool, setting("Retrieve", "Take up the Q-tables of cases.", live=True, group=_CASES)
    ] = True
    threshold: Annotated[
        float,
        setting(
            "Threshold",
            "The similarity that a case must pass.",
            live=True,
            group=_CASES,
            ge=0,
            le=1,
        ),
    ] = 0.75
    retrieval: Annotated[
        Literal["similar", "random"],
        setting(
            "Retrieval", "The most similar case or, as a control, any.", live=True, group=_CASES
        ),
    ] = "similar"
    window: Annotated[
        int,
        setting(
            "Window",
            "Decisions over which play is judged.",
            group=_CASES,
            unit="decisions",
            ge=1,
            le=200,
        ),
    ] = 10
    case_limit: Annotated[
        int, setting("Case limit", "The most cases kept.", group=_CASES, ge=1, le=100_000)
    ] = 5000
    case_megabytes: Annotated[
        float,
        setting(
            "Size limit",
            "The most megabytes of tables kept.",
            group=_CASES,
            unit="MB",
            gt=0,
            le=4000,
        ),
    ] = 100.0
    relearn_every: Annotated[
        int,
        setting(
            "Re-learn weights every",
            "Stored cases between two learnings of the feature weights; 0 never learns them.",
            group=_CASES,
            unit="cases",
            captions={0: "never"},
            ge=0,
            le=10**9,
        ),
    ] = 0
    local_weights: Annotated[
        bool, setting("Local weights", "Each case tunes its own weights when reused.", group=_CASES)
    ] = False
    local_rate: Annotated[
        float,
        setting(
            "Tuning rate", "How far one reuse moves them.", live=True, group=_CASES, ge=0, lt=1
        ),
    ] = 0.2

    @property
    def bonus_in_use(self) -> float:
        """Without learning, visits go uncounted, and a bonus would never wear off."""
        return self.bonus if self.learning else 0.0

    @property
    def reply_to(self) -> dict[str, str]:
        """The fixed team that the per-opponent agent becomes against each opponent."""
        pairs = (reply.partition("=") for reply in self.replies)
        return {name: FIXED_PREFIX + digits for name, _, digits in pairs}

    @field_validator("opponents", "replies", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if isinstance(value, str):
            return tuple(filter(None, map(str.strip, value.lower().split(","))))
        return value

    @field_validator("agent", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("agent", "opponents")
    @classmethod
    def _known(cls, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
        for name in [value] if isinstance(value, str) else value:
            team_code(name)
        return value

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        places = set("12345"[: self.locations])
        for name in (self.agent, *self.opponents, *self.reply_to.values()):
            digits = name.removeprefix(FIXED_PREFIX)
            if digits != name and (len(digits) != self.bots or not set(digits) <= places):
                raise ValueError(
                    f"The fixed action {digits!r:.20} must give each of {self.bots} bots "
                    f"a location from 1 to {self.locations}"
                )
        if "per-opponent" in self.opponents:
            raise ValueError("opponents cannot include per-opponent: only the agent can be that")
        unanswered = [name for name in self.opponents if name not in self.reply_to]
        if self.agent == "per-opponent" and unanswered:
            raise ValueError(
                f"replies has no action against {unanswered[0]}; "
                f"add one such as {unanswered[0]}={'1' * self.bots}"
            )
        return self
