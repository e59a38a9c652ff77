"""The size and lettering of an exported figure. It needs no Qt, so commands can check it first."""

import re
from dataclasses import dataclass

from qtviz.runs.errors import SettingError

SCREEN_FONT = 11.0
"""The size of labels on screen, in pixels. At this font size, a point of a figure is a pixel."""
FONT_SIZES = 4.0, 48.0

_POINTS_PER_UNIT = {"pt": 1.0, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0}
_LENGTH = r"\s*(\d*\.?\d+)\s*(pt|mm|cm|in)?\s*"
_SIDES = 100, 9999
_COLUMN_FONT, _SMALLEST_FONT = 7.0, 5.0
_FONTS_PER_WIDTH = 64
_LEAST_ROOM = 160, 110
"""In pixels of the screen. No plot can be made smaller."""


@dataclass(frozen=True)
class FigureStyle:
    """Sizes are in points, 72 to the inch."""

    width: int
    height: int
    font_size: float | None = None
    """Of the labels. Titles and running text are a little larger."""
    title: str | None = None
    """Replaces the view's own title. An empty one removes it."""
    printed: bool = True
    """Whether to leave out cursor lines, controls and hints."""

    def __post_init__(self) -> None:
        if (size := self.font_size) is None:
            return
        shares = self.width / _LEAST_ROOM[0], self.height / _LEAST_ROOM[1]
        least, most = FONT_SIZES[0], min(FONT_SIZES[1], int(SCREEN_FONT * min(shares)))
        if not least <= size <= most:
            raise SettingError(
                f"The font size cannot be {size:g}: in a figure of {self.width} × {self.height} "
                f"points it must be from {least:g} to {most:g}."
            )

    def font_sizes(self) -> list[float]:
        """The sizes to try, largest first. Smaller ones serve only if some text does not fit."""
        if self.font_size:
            return [self.font_size]
        usual = min(max(_COLUMN_FONT, round(self.width / _FONTS_PER_WIDTH)), SCREEN_FONT)
        usual = min(usual, SCREEN_FONT * self.height // _LEAST_ROOM[1])
        usual = min(usual, SCREEN_FONT * self.width // _LEAST_ROOM[0])
        smaller = [size for size in (usual - 1, usual - 2) if size >= _SMALLEST_FONT]
        return [usual, *smaller] if self.printed else [usual]


def parse_size(text: str) -> tuple[int, int]:
    """Width and height to the nearest point, from "252x190", "89x67mm" or "3.5in x 2.6in"."""
    if match := re.fullmatch(f"{_LENGTH}[x×]{_LENGTH}", text.lower()):
        across, first_unit, down, last_unit = match.groups()
        width = float(across) * _POINTS_PER_UNIT[first_unit or last_unit or "pt"]
        height = float(down) * _POINTS_PER_UNIT[last_unit or first_unit or "pt"]
        if _SIDES[0] <= min(width, height) and max(width, height) <= _SIDES[1]:
            return round(width), round(height)
    raise SettingError(
        f"size cannot be {text!r}: give a width and a height from {_SIDES[0]} to {_SIDES[1]} "
        "points, as in 252x190, 89x67mm or 3.5x2.6in."
    )
