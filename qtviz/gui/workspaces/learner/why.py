"""The "Why this action" panel: a sentence, the action values as bars, and then the arithmetic."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from qtviz.agents.advice import forbidden_cells
from qtviz.agents.qtable import table_at
from qtviz.agents.visits import exploration_bonus
from qtviz.agents.why import Choice, Update
from qtviz.gui.model.panel import Panel
from qtviz.gui.widgets.action_bars import ActionBars, ActionValues
from qtviz.gui.widgets.controls import checkbox, fill
from qtviz.gui.widgets.error_guard import catches_errors
from qtviz.gui.widgets.text import Explanation, tip
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.learner.model import LearnerModel
from qtviz.gui.workspaces.learner.sliders import LearningSliders
from qtviz.runs.run import Run


def action_values(
    run: Run[Any], cursor: int, state: int, choice: Choice, update: Update | None
) -> ActionValues:
    """What a learner chose from, given the cursor at which it chose."""
    table = table_at(run, cursor)
    visits, values = table.visits[state].clip(0), table.values[state]
    shown = ActionValues(
        run.about["cases"]["actions"],
        np.where(forbidden_cells(run)[state], np.nan, values),
        choice.column,
        update.new if update else choice.own.new if choice.own else None,
        (visits > 0) | (values != 0),
    )
    if bonus := choice.bonus:
        amounts = [exploration_bonus(bonus.weight, bonus.state_visits, n) for n in visits.tolist()]
        return replace(shown, bonuses=np.array(amounts))
    return shown


@catches_errors
class _Paragraphs(Explanation):
    """As tall as its text, but at least some lines tall, so that the bars seldom move."""

    def __init__(self, name: str, lines: int) -> None:
        super().__init__(name)
        self._lines = lines
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.document().documentLayout().documentSizeChanged.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        least = self._lines * (self.fontMetrics().height() + 2) + 8
        return QSize(200, max(least, int(self.document().size().height()) + 1))

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 2 * self.fontMetrics().height() + 8)


class WhyPanel(Panel):
    """A game's subclass implements `refresh`, by calling `show_step`."""

    depends_on_size = True

    def __init__(self, model: LearnerModel) -> None:
        self.sentence, self.text = _Paragraphs("Why this action", 2), _Paragraphs("The update", 3)
        self.bars, self.sliders = ActionBars(), LearningSliders(model.workspace)
        figure, view = QWidget(), QWidget()
        figure.setAccessibleName("Why this action")
        parts = self.sentence, self.bars, self.text
        fill(QVBoxLayout(figure), *parts, stretch=self.bars, margins=(0, 0, 0, 0), spacing=0)
        fill(
            QVBoxLayout(view), figure, self.sliders, stretch=figure, margins=(0, 0, 0, 0), spacing=2
        )
        self.details = checkbox("Details", self.invalidate)
        self.details.setToolTip(tip("Also show the random draw, the bonus and the step size."))
        title, corner = "Why this action", [self.details]
        super().__init__(model.workspace, "why-action", title, view, corner=corner, figure=figure)
        for each in (self.sentence, self.text):
            each.followed.connect(model.follow_link)

    def show_step(
        self, sentence: str, values: ActionValues | None = None, update: str = "", *, learns: bool
    ) -> None:
        """The texts are markup. A team that `learns` by our own rule has sliders."""
        size = theme().font(1.08).pixelSize()
        self.sentence.explain(f"<p style='font-size: {size}px'>{sentence}</p>")
        self.text.explain(update)
        self.text.setVisible(bool(update))
        if values is not None and np.isfinite(values.values).any():
            self.bars.show_values("Q-values: what it expects of each action here", values)
        else:
            self.bars.shown = None
            self.bars.show_message(" ")
        self.sliders.setVisible(learns)
        if learns:
            self.sliders.refresh()
