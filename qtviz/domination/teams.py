"""Who can play a side, and how the record names them."""

import re
from enum import IntEnum


class Team(IntEnum):
    """The values are part of the file format."""

    RANDOM = 0
    HUGGER = 1
    FIRST_HALF = 2
    SECOND_HALF = 3
    SPREAD = 4
    OPPORTUNIST = 5
    GREEDY = 6
    RETALIATE = 7
    CBRETALIATE = 8
    POLICY = 9
    OUTSIDE = 10
    PER_OPPONENT = 11
    FIXED = 12


TEAMS = {
    "cbretaliate": "Q-learning that stores winning tables and retrieves one when it is losing.",
    "retaliate": "Q-learning on one table.",
    "hugger": "Sends every bot to location 1.",
    "first-half": "Guards just over half of the locations, from the first.",
    "second-half": "Guards just over half of the locations, from the last.",
    "spread": "Sends one bot to each location.",
    "opportunist": "Spreads over the locations that it does not own.",
    "greedy": "Sends each bot to its nearest location that the team does not own.",
    "random": "Takes any action, each as likely as the next.",
    "policy": "Plays the policy that the run was given, such as a decision tree.",
    "outside": "Is played by you in the window, or by a Python function.",
    "per-opponent": "A baseline that is told who the opponent is and plays a fixed reply.",
}
"""What each named team does. Besides these, `fixed-113` always sends its bots to 1, 1 and 3."""

SCRIPTED = ("hugger", "first-half", "second-half", "spread", "opportunist", "greedy")
LEARNERS = ("retaliate", "cbretaliate")
FIXED_PREFIX = "fixed-"

_FIXED = re.compile(FIXED_PREFIX + "[1-5]{2,5}")


def team_code(name: str) -> int:
    """A team as the record holds it: its `Team`, or minus the digits of a fixed action."""
    if _FIXED.fullmatch(name):
        return -int(name.removeprefix(FIXED_PREFIX))
    if name not in TEAMS:
        raise ValueError(
            f"{name!r:.30} is not a team; there are {', '.join(TEAMS)} "
            "and fixed actions such as fixed-113"
        )
    return Team[name.upper().replace("-", "_")].value


def describe_team(name: str) -> str:
    fixed = f"Always sends its bots to {'·'.join(name.removeprefix(FIXED_PREFIX))}."
    return TEAMS.get(name, fixed)


def team_name(code: int) -> str:
    return f"{FIXED_PREFIX}{-code}" if code < 0 else Team(code).name.lower().replace("_", "-")
