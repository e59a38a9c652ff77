"""How events are marked."""

from qtviz.gui.widgets.legend import Shape
from qtviz.gui.widgets.theme import theme
from qtviz.runs.game import EventKind


def event_style(event: EventKind) -> tuple[str, Shape]:
    """An event looks the same on the timeline, in its menu and on curves."""
    colours = theme()
    styles: dict[str, tuple[str, Shape]] = {
        "store": (colours.finding, "up"),
        "win": (colours.ours, "up"),
        "retrieval": (colours.retrieval, "down"),
        "near-match": (colours.retrieval, "diamond"),
        "loss": (colours.theirs, "down"),
        "prize": (colours.highlight, "star"),
        "left-cases": (colours.finding, "diamond"),
    }
    return styles.get(event.name, (colours.muted, "diamond" if event.notable else "circle"))
