"""The settings of a learner. A game's settings inherit them."""

from functools import partial
from typing import Annotated, Literal

from qtviz.qcases.log import CELL
from qtviz.runs.settings import RunSettings, setting

learning_setting = partial(setting, group="Learning", live=True)
case_setting = partial(setting, group="Cases")
weight_setting = partial(setting, group="Weights")


class LearnerSettings(RunSettings):
    """The defaults are the paper's, where it gives any."""

    alpha: Annotated[
        float, learning_setting("Learning rate α", "How far an update moves a Q-value.", ge=0, le=1)
    ] = 0.2
    step_size: Annotated[
        Literal["constant", "visits"],
        learning_setting("Step size", "Always α, or larger at first and falling to α with visits."),
    ] = "constant"
    gamma: Annotated[
        float, learning_setting("Discount γ", "The weight of later rewards.", ge=0, le=1)
    ] = 1.0
    epsilon: Annotated[
        float, learning_setting("Exploration ε", "The chance of a random action.", ge=0, le=1)
    ] = 0.1
    bonus: Annotated[
        float,
        learning_setting(
            "Exploration bonus", "How strongly seldom-tried actions are favoured.", ge=0, le=1000
        ),
    ] = 0.0
    learning: Annotated[bool, learning_setting("Learn", "Update the Q-table.")] = True

    living_cases: Annotated[
        bool,
        case_setting(
            "Living cases",
            "Keep one case for each kind of situation, and revise it while that situation lasts.",
        ),
    ] = False
    storing: Annotated[bool, case_setting("Store", "Store the Q-table in cases.", live=True)] = True
    retrieving: Annotated[
        bool, case_setting("Retrieve", "Replace the Q-table with a matching case's.", live=True)
    ] = True
    retrieve_once: Annotated[
        bool,
        case_setting("Retrieve once", "After a retrieval, wait for a won window before another."),
    ] = False
    threshold: Annotated[
        float,
        case_setting("Threshold", "The similarity that a case must exceed.", live=True, ge=0, le=1),
    ] = 0.75
    retrieval: Annotated[
        Literal["similar", "random"],
        case_setting("Retrieval", "The most similar case or, as a control, any case.", live=True),
    ] = "similar"
    window: Annotated[
        int,
        case_setting("Window", "How much recent play is judged.", unit="decisions", ge=1, le=200),
    ] = 10
    case_limit: Annotated[
        int, case_setting("Case limit", "The most cases kept.", ge=1, le=100_000)
    ] = 5000
    case_megabytes: Annotated[
        float,
        case_setting("Size limit", "The most megabytes of tables kept.", unit="MB", gt=0, le=4000),
    ] = 100.0
    relearn_every: Annotated[
        int,
        weight_setting(
            "Re-learn weights every",
            "Learn the feature weights again after this many stored cases; 0 never learns them.",
            unit="cases",
            captions={0: "never"},
            ge=0,
            le=10**9,
        ),
    ] = 0
    local_weights: Annotated[
        bool,
        weight_setting("Local weights", "Each case tunes its own feature weights when reused."),
    ] = False
    local_rate: Annotated[
        float,
        weight_setting(
            "Tuning rate", "How far a reuse moves local weights.", live=True, ge=0, lt=1
        ),
    ] = 0.2

    @property
    def on_policy(self) -> bool:
        """Whether the learner is SARSA. A game overrides this and the next two as it needs."""
        return False

    @property
    def window_in_episodes(self) -> bool:
        """Whether `window` counts the record's games, not its steps."""
        return False

    @property
    def tie_wins(self) -> bool:
        """Whether a window that only reaches its par is won. Otherwise it is drawn."""
        return False

    @property
    def bonus_in_use(self) -> float:
        """Without learning, visits go uncounted, and a bonus would never wear off."""
        return self.bonus if self.learning else 0.0

    @property
    def cell_limit(self) -> int:
        """How many stored cells the tables of a case base may have together."""
        return int(self.case_megabytes * 1e6) // CELL.itemsize
