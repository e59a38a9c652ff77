"""The settings of a domination run."""

import math
from collections.abc import Collection, Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import field_validator, model_validator

from qtviz.agents.settings import LearnerSettings, learning_setting, weight_setting
from qtviz.domination.teams import FIXED_PREFIX, SCRIPTED, TEAMS, team_code
from qtviz.runs.settings import RunSettings, setting

MAPS = ("citadel", "canals", "warren")
"""The shipped maps."""

MAX_OPPONENTS = 256
MOST_LOCATIONS = 5

STEP_SECONDS = 4

_schedule_setting = partial(setting, group="Schedule", live=True)
_arena_setting = partial(setting, group="Arena")
_prize_setting = partial(setting, group="Moving prize")


class ArenaSettings(RunSettings):
    """Who plays, where, and by what rules."""

    agent: Annotated[
        str, setting("Agent", "The team that is watched.", examples=list(TEAMS), meanings=TEAMS)
    ] = "cbretaliate"
    opponents: Annotated[
        tuple[str, ...],
        setting(
            "Opponents",
            "The teams that take turns against the agent.",
            live=True,
            min_length=1,
            max_length=MAX_OPPONENTS,
            examples=[name for name in TEAMS if name != "per-opponent"],
            meanings=TEAMS,
        ),
    ] = SCRIPTED
    scenario: Annotated[
        Literal["plain", "moving-prize"],
        setting(
            "Scenario",
            "All locations pay the same, or one holds a prize, which moves. The state never says "
            "where the prize is, so one Q-table cannot suit all its places.",
        ),
    ] = "plain"
    map: Annotated[
        str, setting("Map", "A shipped map, or the path of a map file.", examples=list(MAPS))
    ] = MAPS[0]
    bots: Annotated[int, setting("Bots", "Bots in each team.", ge=2, le=5)] = 3
    locations: Annotated[int, setting("Locations", "Locations to fight over.", ge=2, le=5)] = 3

    switch_every: Annotated[
        int,
        _schedule_setting(
            "Change opponent every",
            "Decisions in an opponent's turn, also in mid-game; 0 gives each a whole game.",
            unit="decisions",
            captions={0: "game"},
            ge=0,
            le=10**9,
        ),
    ] = 0
    order: Annotated[
        Literal["cycle", "random"],
        _schedule_setting("Order", "Opponents come as listed, or at random."),
    ] = "cycle"
    opponent_preset: Annotated[
        Literal["paper", "refined"],
        _schedule_setting("Opponent's preset", "The preset of a learning opponent.", live=False),
    ] = "paper"
    replies: Annotated[
        tuple[str, ...],
        _schedule_setting(
            "Replies",
            "The per-opponent agent's action against each opponent, as in hugger=223.",
            max_length=MAX_OPPONENTS,
        ),
    ] = ()

    score_limit: Annotated[
        int,
        _arena_setting("Score limit", "The score that wins a game.", unit="points", ge=1, le=10**5),
    ] = 200
    time_limit: Annotated[
        int, _arena_setting("Time limit", "The longest game, in seconds.", unit="s", ge=4, le=10**6)
    ] = 1200
    walk_seconds: Annotated[
        float, _arena_setting("Walk", "Mean walking time between locations.", unit="s", ge=1, le=30)
    ] = 3.5
    weapon_range: Annotated[
        float,
        _arena_setting(
            "Weapon range",
            "How far bots shoot, as a share of the mean walk between locations.",
            unit="of a walk",
            ge=0,
            le=10,
        ),
    ] = 0.3
    respawn_seconds: Annotated[
        float, _arena_setting("Respawn", "Seconds that a bot stays dead.", unit="s", ge=0.5, le=60)
    ] = 3.0
    prize_worth: Annotated[
        int,
        _prize_setting("Prize", "How many times more the prize pays.", unit="times", ge=2, le=10),
    ] = 4
    prize_every: Annotated[
        int,
        _prize_setting(
            "Move the prize every",
            "Decisions until the prize moves to the next location; 0 leaves it where it is.",
            unit="decisions",
            captions={0: "never"},
            ge=0,
            le=10**9,
        ),
    ] = 100
    prize_location: Annotated[
        int, _prize_setting("First location", "Where the prize starts.", ge=1, le=5)
    ] = 1

    @property
    def has_prize(self) -> bool:
        return self.scenario == "moving-prize"

    @property
    def prize_places(self) -> int:
        """How many ways the locations' pay can be arranged."""
        return self.locations if self.has_prize else 1

    @property
    def decision_limit(self) -> int:
        return math.ceil(self.time_limit / STEP_SECONDS)

    @property
    def reply_to(self) -> dict[str, str]:
        """The fixed team that the per-opponent agent becomes against each opponent."""
        pairs = (reply.partition("=") for reply in self.replies)
        return {name: FIXED_PREFIX + digits for name, _, digits in pairs}

    @classmethod
    def filled_by(cls, name: str) -> Collection[str]:
        return ("opponents",) if name == "scenario" else super().filled_by(name)

    @model_validator(mode="before")
    @classmethod
    def _fill_from_scenario(cls, values: Any) -> Any:
        """`spread` treats all locations alike and ignores the state, so it gives nothing away."""
        if isinstance(values, dict) and values.get("scenario") == "moving-prize":
            return {"opponents": ("spread",), **values}
        return values

    @field_validator("opponents", "replies", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if isinstance(value, str):
            return tuple(filter(None, map(str.strip, value.lower().split(","))))
        return value

    @field_validator("agent", mode="before")
    @classmethod
    def _lower_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator("agent", "opponents")
    @classmethod
    def _known_teams(cls, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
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
        if self.has_prize and self.prize_location > self.locations:
            raise ValueError(f"prize_location must be a location from 1 to {self.locations}")
        if "per-opponent" in self.opponents:
            raise ValueError("opponents cannot include per-opponent: only the agent can be that")
        unanswered = [name for name in self.opponents if name not in self.reply_to]
        if self.agent == "per-opponent" and unanswered:
            raise ValueError(
                f"replies has no action against {unanswered[0]}; "
                f"add one such as {unanswered[0]}={'1' * self.bots}"
            )
        return self


class DominationSettings(LearnerSettings, ArenaSettings):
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

    reward: Annotated[
        Literal["difference", "utility"],
        learning_setting("Reward", "U(s′) − U(s), as published, or U(s′).", live=False),
    ] = "difference"
    shared_actions: Annotated[
        bool,
        learning_setting("Share values", "One value for actions that only swap bots.", live=False),
    ] = False
    nearest_bots: Annotated[
        bool, learning_setting("Send nearest bots", "Assign locations so that the bots walk least.")
    ] = False
    feature_weights: Annotated[
        Literal["equal", "distances"],
        weight_setting(
            "First weights",
            "All features count equally, or only the enemy's distances and what locations pay.",
        ),
    ] = "equal"
