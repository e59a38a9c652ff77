"""What the panels read from the record for one cursor, read once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from qtviz.domination.frames import Frames, frames_of
from qtviz.domination.orders import person_side
from qtviz.domination.schema import OPPONENT, DominationRun
from qtviz.domination.spaces import Spaces, spaces_of
from qtviz.domination.why import Why, why
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.model import LearnerModel
from qtviz.runs.record import InputKind


@dataclass(frozen=True, eq=False)
class Moment:
    run: DominationRun
    cursor: int

    @property
    def spaces(self) -> Spaces:
        return spaces_of(self.run.settings)

    @cached_property
    def frames(self) -> Frames | None:
        return frames_of(self.run, self.cursor - 1) if self.cursor else None

    @cached_property
    def why(self) -> Why | None:
        return why(self.run, self.cursor - 1) if self.cursor else None


class DominationModel(LearnerModel):
    _moment: Moment | None = None

    @property
    def moment(self) -> Moment:
        player, known = self.player, self._moment
        if known is None or known.run is not player.run or known.cursor != player.cursor:
            known = self._moment = Moment(player.run, player.cursor)
        return known

    @property
    def forced_input(self) -> InputKind:
        """A person who plays the opponent gives that side's actions, and not the learner's."""
        player = self.player
        if person_side(player.run.settings_at(player.cursor)) == OPPONENT:
            return InputKind.OPPONENT_PLAY
        return super().forced_input

    @property
    def action_names(self) -> Sequence[str]:
        return self.moment.spaces.actions


def display_name(name: str) -> str:
    """A team's or a situation's. In the window, the outside team is the user."""
    return re.sub(r"^outside(?=,|$)", "you", name)


def situation_colour(run: DominationRun, name: str) -> str:
    """The same as in the Case base. A bare opponent gets that of its first situation."""
    known = run.about["cases"]["opponents"]
    name = re.sub(r"^fixed-\d+", "fixed", name) if name not in known else name
    found = (index for index, each in enumerate(known) if name in (each, each.partition(",")[0]))
    return theme().group(next(found, len(known)))
