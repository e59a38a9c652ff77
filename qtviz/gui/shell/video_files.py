"""Encodes frames as an animated GIF or as an MP4 video."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from qtviz.runs.errors import SettingError
from qtviz.runs.output import replacing

if TYPE_CHECKING:
    from PIL.Image import Image

KINDS = {".mp4": "MP4 video", ".gif": "Animated GIF"}
FRAME_RATES = {".mp4": 25.0, ".gif": 12.5}

Frames = Iterator[tuple["Image", float]]
"""Pictures of one size, each with the seconds for which it is shown."""

_BT709, _LIMITED_RANGE = 1, 1


def check_encoder(kind: str) -> None:
    if kind == ".mp4" and not find_spec("av"):
        remedy = (
            "which this bundled program lacks. Install qtviz with pip and its extra “video”"
            if getattr(sys, "frozen", False)
            else "which is qtviz's extra “video”: pip install av"
        )
        raise SettingError(f"An MP4 needs the package av, {remedy}. A GIF needs nothing more.")


def write_video(frames: Frames, path: Path, kind: str) -> None:
    with replacing(path) as draft:
        (_write_mp4 if kind == ".mp4" else _write_gif)(frames, draft)


def _write_gif(frames: Frames, path: Path) -> None:
    def pictures() -> Iterator["Image"]:
        for picture, seconds in frames:
            picture.info["duration"] = 10 * round(100 * seconds)
            yield picture

    rest = pictures()
    next(rest).save(path, "GIF", save_all=True, append_images=rest, loop=0)


def _write_mp4(frames: Frames, path: Path) -> None:
    """H.264 in yuv420p at a constant frame rate, which PowerPoint and all browsers play."""
    import av

    rate, written, elapsed = int(FRAME_RATES[".mp4"]), 0, 0.0
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "+faststart"}) as video:
        stream = video.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast"})
        codec = stream.codec_context
        codec.pix_fmt, codec.color_range = "yuv420p", _LIMITED_RANGE
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        for picture, seconds in frames:
            if not codec.is_open:
                codec.width, codec.height = picture.size
            frame = av.VideoFrame.from_image(picture).reformat(
                format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            elapsed += seconds
            for _ in range(max(round(elapsed * rate) - written, 1)):
                frame.pts, written = written, written + 1
                video.mux(stream.encode(frame))
        video.mux(stream.encode())
