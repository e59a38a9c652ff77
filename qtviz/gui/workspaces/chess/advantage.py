"""Who is ahead after each move of the game on the board."""

import chess
import numpy as np

from qtviz.chess.advantage import advantage
from qtviz.chess.lines import Line
from qtviz.chess.winning_chances import marked_mistakes
from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.theme import theme
from qtviz.gui.workspaces.chess.marks import evaluation, mistake_colour
from qtviz.gui.workspaces.chess.model import ChessModel
from qtviz.gui.workspaces.chess.moment import Moment
from qtviz.gui.workspaces.chess.panel import ChessPanel
from qtviz.runs.formatting import counted
from qtviz.runs.rows import Ints

_DECISIVE = 10
"""In pawns. A greater lead, or a mate, is drawn at it."""
_LEAST_SCALE = 3


class AdvantagePanel(ChessPanel):
    def __init__(self, model: ChessModel) -> None:
        self.curves = Curves("White's advantage", "Ply", "White's lead in pawns")
        super().__init__(model, "advantage", "Advantage", self.curves)
        self._counted: tuple[Line, Ints] | None = None
        self.curves.clicked.connect(lambda point: model.show_ply(round(point.x())))

    def show_moment(self, moment: Moment) -> None:
        if not (line := moment.line).moves:
            self.curves.show_message("Who is ahead after each move will be drawn here.")
            return
        if self._counted is None or self._counted[0] is not line:
            self._counted = line, advantage(line.start, line.moves)
        leads = self._counted[1]
        drawn = leads.clip(-_DECISIVE, _DECISIVE)
        series = [Series("material after exchanges", np.arange(len(leads)), drawn, theme().ours)]
        limit = 100 * _DECISIVE
        scores = {
            ply: max(-limit, min(note.evaluation.score(mate_score=10 * limit), limit)) / 100
            for ply, note in line.notes.items()
            if note.evaluation is not None
        }
        if scores:
            plies, pawns = np.array(sorted(scores.items())).T
            series.append(Series("evaluation", plies, pawns, theme().text, "dashes"))
        marked = marked_mistakes(line)
        for severity in sorted(set(marked.values())):
            at = [ply for ply, each in marked.items() if each == severity]
            heights = np.array([scores.get(ply, drawn[ply]) for ply in at])
            colour = mistake_colour(severity)
            series.append(
                Series(severity.glyph, np.array(at), heights, colour, "circle", valued=False)
            )
        ply, title = min(moment.ply, len(line.moves)), "Material is level"
        if lead := int(leads[ply]):
            side = chess.COLOR_NAMES[lead > 0].title()
            title = f"{side} is {counted(abs(lead), 'pawn')} ahead in material"
        if score := evaluation(line.note(ply)):
            title += f"; the evaluation is {score}"
        scale = max(_LEAST_SCALE, *(np.ceil(np.abs(each.y).max()) for each in series))
        if line.played and line.result == "*":  # so that it stays still during play
            scale = _DECISIVE
        self.curves.show_series(title, series, cursor=moment.ply, y=(-scale, scale))
