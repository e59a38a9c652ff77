"""Two sets of continuations as two bands, under a sentence that compares them."""

import numpy as np

from qtviz.gui.widgets.curves import Curves, Series
from qtviz.gui.widgets.plot import Footnote
from qtviz.gui.widgets.theme import theme
from qtviz.runs.what_if import BAND, WhatIf, band


class Bands(Curves):
    def __init__(self, name: str) -> None:
        super().__init__(name, "", "")
        self.shown: WhatIf | None = None
        self.sentence, self.note = Footnote(), Footnote()
        self.move_cell(self._head, 3, 0, columns=3)
        self.cells.addItem(self.sentence, 0, 0, colspan=3)
        self.cells.addItem(self.note, 4, 0, colspan=3)

    def show_what_if(self, found: WhatIf, note: str = "", colour: str = "") -> None:
        """`note` says how the continuations were played. `colour` is that of what was taken."""
        self.shown, x = found, np.arange(found.taken.shape[1])
        taken, other = (f"with {name}" for name in found.names)
        colour = colour or theme().retrieval
        series = [
            Series(taken, x, found.taken.mean(0), colour, "line", band(found.taken)),
            Series(other, x, found.other.mean(0), theme().muted, "dashes", band(found.other)),
        ]
        self.bottom.title = f"Further {found.step_name}s"
        self.left.title = found.measure[:1].upper() + found.measure[1:]
        self.show_series("", series)
        self.sentence.set_text(found.sentence)
        self.note.set_text(f"Lines are means, and bands hold the middle {BAND:.0%}. {note}".strip())
        self.setAccessibleDescription(found.sentence)
