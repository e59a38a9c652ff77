"""An oracle for stale pictures: what is on screen must be what a fresh start would draw."""

import numpy as np
from PIL import Image

from qtviz.gui.widgets.cell_editor import CellEditor
from qtviz.gui.widgets.table_view import TableView
from qtviz.gui.widgets.text import Explanation
from tests.gui.driving import pixels


def pictures(user):
    """By key. Scrolling, typing and picking rows are the user's, so they are undone first."""
    user.settle()
    for editor in user.workspace.findChildren(CellEditor):
        editor.hide()
    user.window.pages.setFocus()
    user.settle()
    shown = [each for each in user.workspace.panels.values() if each.in_front and each.isVisible()]
    for panel in shown:
        for listing in panel.findChildren(TableView):
            listing.select_rows([])
            listing.selectionModel().clearCurrentIndex()
        for area in panel.findChildren(TableView) + panel.findChildren(Explanation):
            area.verticalScrollBar().setValue(0)
            area.horizontalScrollBar().setValue(0)
    return {panel.key: pixels(panel.figure) for panel in shown}


def redraw(workspace):
    """Have everything that workers found be worked out again, and every panel be painted."""
    for each in workspace._async_values:
        each.forget()
    for panel in workspace.panels.values():
        panel._shown = ()
    workspace.invalidate()


def stale_panels(user, folder=None):
    """The keys of the panels that a redraw changes. Nothing may be playing.

    Their pictures, before and after, are saved in `folder`.
    """
    before = pictures(user)
    redraw(user.workspace)
    after = pictures(user)
    stale = [key for key in before if not np.array_equal(before[key], after.get(key))]
    for name, taken in {"before": before, "after": after}.items() if folder else ():
        for key in taken.keys() & stale:
            Image.fromarray(taken[key].astype(np.uint8)).save(folder / f"{key}-{name}.png")
    return stale
