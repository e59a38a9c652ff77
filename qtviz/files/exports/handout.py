"""Writes a handout: lessons, with their pictures, as one web page that needs no network."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree

from qtviz.files.store.contents import Bookmark
from qtviz.runs.formatting import valid_in_markup
from qtviz.runs.output import replacing
from qtviz.runs.resources import resource

_MARGIN_PIXELS = 9
_FRAME_COLOURS = 255

Pixels = NDArray[np.uint8]
"""Height × width × 4."""


class Ring(NamedTuple):
    """What a pointer means, in percent of its picture."""

    left: float
    top: float
    width: float
    height: float
    label: str


@dataclass
class Picture:
    """One panel at one stop. Images are data URLs, by the name of their theme."""

    title: str
    description: str
    size: tuple[int, int]
    rings: Sequence[Ring]
    still: dict[str, str] = field(default_factory=dict)
    frames: dict[str, list[str | int]] = field(default_factory=dict)
    """For each moment before the stop, the pixels that differ from the still, or the position of
    an earlier frame that is the same."""


@dataclass
class Stop:
    mark: Bookmark
    details: str
    pictures: list[Picture]
    moments: list[str]
    """Each frame's place in the run, in words, and then the stop's own."""
    frame_ms: int


class Lesson(NamedTuple):
    title: str
    stops: Sequence[Stop]


def image_url(pixels: Pixels, over: Pixels | None = None) -> str:
    """A lossless WebP image. One that lies `over` another is clear where the two agree.

    Such a frame has only its commonest colours, which halves it and changes only smoothed edges.
    """
    if over is not None:
        differs = (pixels.view(np.uint32) != over.view(np.uint32))[..., 0]
        if not differs.any():
            return ""
        # With no margin, what is covered would show at the edges once both images are scaled.
        kept, frame = maximum_filter(differs, _MARGIN_PIXELS), np.zeros_like(pixels)
        frame[kept] = _in_commonest_colours(pixels[kept])
        pixels = frame
    data = BytesIO()
    method, effort = (4, 60) if over is None else (1, 25)  # more effort hardly shrinks a frame
    Image.fromarray(pixels).save(data, "WEBP", lossless=True, method=method, quality=effort)
    return f"data:image/webp;base64,{b64encode(data.getbuffer()).decode()}"


def _in_commonest_colours(pixels: Pixels) -> Pixels:
    codes, which, counts = np.unique(
        pixels.view(np.uint32).ravel(), return_inverse=True, return_counts=True
    )
    colours = codes.view(np.uint8).reshape(-1, 4)
    palette = colours[np.argsort(counts)[-_FRAME_COLOURS:]]
    nearest: Pixels = palette[KDTree(palette).query(colours)[1]]
    return nearest[which]


def write_page(
    path: Path,
    title: str,
    lessons: Sequence[Lesson],
    themes: Sequence[str],
    caption_markup: Callable[[str], str],
) -> None:
    """The template escapes all text, and the page lets no script run but its own."""
    template, style, script = (
        resource("handout", f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["caption"] = lambda text: Markup(caption_markup(text))
    page = environment.from_string(template).render(
        title=title,
        lessons=lessons,
        themes=themes,
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    with replacing(path) as draft:
        draft.write_bytes(valid_in_markup(page).encode())
