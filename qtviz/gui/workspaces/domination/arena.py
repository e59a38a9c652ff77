"""The Arena panel: what it announces, the cases that it shows, and playing by hand."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from qtviz.agents.plugins import agent_name
from qtviz.domination.arena import arena_of
from qtviz.domination.game import DOMINATION, begin
from qtviz.domination.orders import person_side, repeat_orders, send_bot, standing_orders
from qtviz.domination.prize import prize_at
from qtviz.domination.schema import DominationRun, Event
from qtviz.domination.teams import LEARNERS, describe_team, team_name
from qtviz.gui.model.async_value import AsyncValue
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.arena import Announcement, ArenaView, Person, Scene
from qtviz.gui.widgets.case_memory import CaseGroup
from qtviz.gui.widgets.controls import button
from qtviz.gui.widgets.events import event_style
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.domination.model import DominationModel, display_name
from qtviz.gui.workspaces.run_dialog import titled, usual_settings
from qtviz.qcases.base import UNKNOWN
from qtviz.qcases.log import present_ids
from qtviz.qcases.origins import case_situations
from qtviz.runs.game import ExternalPolicy

ANNOUNCED_DECISIONS = 5
"""An event is announced for this many decisions."""
PLAY_YOURSELF = "Play against the learner"
_PERSON_SPEED = 2


def announcements(
    run: DominationRun, cursor: int, memory: Sequence[CaseGroup]
) -> list[Announcement]:
    """The newest of each kind within the last few decisions, oldest first."""
    record, found = run.record, {}
    for step, kind in (
        record["events"].between(max(0, cursor - ANNOUNCED_DECISIONS), cursor).tolist()
    ):
        case = None
        if kind == Event.OPPONENT_CHANGE:
            name = display_name(team_name(int(record["steps"].row(step)["opponent"])))
            texts = f"New opponent: {name}", f"Now: {name}"
        elif kind == Event.PRIZE_MOVE:
            place = prize_at(run.settings, step) + 1
            texts = f"The prize moved to location {place}", f"Prize to {place}"
        elif kind in (Event.STORE, Event.RETRIEVAL):
            case = int(record["reviews"].between(step, step + 1)["case"][0])
            texts = f"Stored its Q-table as case {case}", f"Stored case {case}"
            if kind == Event.RETRIEVAL:
                origin = "".join(f", learned against {g.name}" for g in memory if case in g.ids)
                texts = f"Retrieved case {case}{origin}", f"Retrieved case {case}"
        else:
            continue
        found[kind] = step, Announcement(*texts, *event_style(DOMINATION.events[kind]), case)
    return [each for _, each in sorted(found.values(), key=lambda pair: pair[0])]


def cases_by_situation(run: DominationRun, cursor: int) -> dict[int, tuple[int, ...]]:
    ids = present_ids(run.record, cursor)
    codes = case_situations(run, ids)
    return {code: tuple(ids[codes == code].tolist()) for code in np.unique(codes).tolist()}


def _colour(run: DominationRun, situation: int) -> str:
    return theme().muted if situation == UNKNOWN else theme().group(situation)


def _situation(run: DominationRun, code: int) -> str:
    return (
        "an unknown team"
        if code == UNKNOWN
        else display_name(run.about["cases"]["opponents"][code])
    )


class ArenaPanel(Panel):
    depends_on_size = True

    def __init__(self, model: DominationModel) -> None:
        self.model = model
        self.view = ArenaView()
        about = "Start a new run in which you command the orange bots."
        self.play = button(PLAY_YOURSELF, self.play_yourself, help_=about)
        super().__init__(model.workspace, "arena", "Arena", self.view, corner=[self.play])
        self._bot = 0
        self._cases: AsyncValue[dict[int, tuple[int, ...]]] = self.async_value("")
        self.view.bot_picked.connect(self._pick)
        self.view.location_picked.connect(self.send_picked_bot)
        self.view.case_clicked.connect(lambda case: model.follow_link(f"case:{case}"))

    @property
    def person_side(self) -> int | None:
        """The side that the user plays at the cursor, if any."""
        player = self.workspace.player
        return person_side(player.run.settings_at(player.cursor)) if player else None

    def play_yourself(self) -> None:
        """Against a new learner with the settings of the run on screen."""
        usual = usual_settings(app := self.workspace.app, "domination")
        agent = usual.agent if usual.agent in LEARNERS else "cbretaliate"
        settings = usual.changed(agent=agent, opponents="outside")
        run = replace(begin(settings), name=f"{agent} against you")
        app.start(titled(run)).set_speed(_PERSON_SPEED)

    def keep_orders_standing(self) -> None:
        """Where the user plays, the run repeats the last orders instead of waiting for new ones."""
        if (player := self.workspace.player) and player.game.simulate:
            plays = person_side(player.run.settings_at(player.run.steps)) is not None
            if plays != (player.external_policy is not None):
                player.use_external_policy(_standing_orders if plays else None)

    def send_picked_bot(self, location: int) -> None:
        """From a moment in the past, this starts a branch. The next bot is picked afterwards."""
        if (side := self.person_side) is None:
            return
        player, bots = self.model.player, self.model.player.run.settings.bots
        bot, self._bot = self._bot % bots, (self._bot + 1) % bots
        if not (player.finished and player.cursor == player.run.steps):
            order = partial(send_bot, side=side, bot=bot, location=location)
            self.workspace.app.intervene(player, "new orders", order).play()
        self.invalidate()

    def refresh(self) -> None:
        moment, player = self.model.moment, self.model.player
        run, cursor, frames = moment.run, moment.cursor, moment.frames
        settings, step = run.settings, max(cursor - 1, 0)
        opponent = frames.teams[1] if frames else run.settings_at(0).opponents[0]
        about, person = "Learns too." if opponent in LEARNERS else describe_team(opponent), None
        caption = f"The opponent {about[0].lower()}{about[1:]}"
        if (side := self.person_side) is not None:
            person = Person(side, standing_orders(run, cursor, side), self._bot % settings.bots)
            keys = f"Drag a bot to a location. Keys 1 to {settings.locations} send the ringed one."
            caption = keys if theme().hints else ""
        memory = self._case_groups(run, cursor) if settings.agent == "cbretaliate" else None
        scene = Scene(
            arena_of(run),
            (display_name(agent_name(run)), display_name(opponent)),
            (describe_team(settings.agent), describe_team(opponent)),
            settings.score_limit,
            frames.at(player.phase) if frames else None,
            frames.orders if frames else None,
            (prize_at(settings, step), settings.prize_worth) if settings.has_prize else None,
            announcements(run, cursor, memory or ()),
            caption,
            memory,
            person,
        )
        rule = f"Holding locations earns points, and {settings.score_limit:,} wins"
        self.view.show_scene(rule, scene)
        self.play.setVisible(person is None)

    def _case_groups(self, run: DominationRun, cursor: int) -> list[CaseGroup]:
        """A worker reads them, whenever a case has come or gone."""
        counts = tuple(run.record[name].count_before(cursor) for name in ("cases", "removals"))
        held = self._cases.get(counts, lambda _: cases_by_situation(run, cursor)) or {}
        return [CaseGroup(_situation(run, code), _colour(run, code), held[code]) for code in held]

    def _pick(self, bot: int) -> None:
        self._bot = bot
        self.invalidate()


def _standing_orders() -> nullcontext[ExternalPolicy]:
    return nullcontext(repeat_orders)
