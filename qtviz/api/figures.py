"""Saves a view as a figure or a video from a script."""

import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qtviz.api.showing import Showable, contents_and_paths
from qtviz.files.store.writer import write_file
from qtviz.runs.errors import QtvizError


def save_figure(
    *items: Showable,
    out: Path | str,
    view: str = "window",
    size: str | tuple[float, float] | None = None,
    cases: Sequence[str | int] = (),
    options: Mapping[str, Any] | None = None,
    imports: Sequence[str] = (),
    **flags: Any,
) -> Path:
    """Draw a view of whatever `show` takes, as `qtviz figure` does. Returns the path.

    Other keywords are that command's flags, such as `font_size`, `title`, `state` or `clusters`.
    Qt runs in a process of its own, so this is safe in any thread and beside other toolkits.
    """
    contents, paths = contents_and_paths(items)
    size = size if size is None or isinstance(size, str) else "x".join(map(str, size))
    arguments = [
        *_flags({"out": out, "view": view, "size": size, **flags}),
        *(f"--import={name}" for name in ([imports] if isinstance(imports, str) else imports)),
        *(f"--case={case}" for case in cases),
        *(f"--option={name}={value}" for name, value in (options or {}).items()),
    ]
    with TemporaryDirectory() as folder:
        if contents.runs:
            paths.insert(0, Path(folder, "figure.qtviz"))
            write_file(paths[0], contents)
        files = (str(path.resolve()) for path in paths)
        command = [sys.executable, "-X", "utf8", "-P", "-m", "qtviz", "figure", *files, *arguments]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
    said = done.stderr.strip().removeprefix("qtviz: ")
    if done.returncode:
        raise QtvizError(said)
    if said:
        warnings.warn(said, stacklevel=2)
    return Path(out)


def _flags(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, Mapping):
            yield f"{flag}={','.join(f'{key}={each}' for key, each in value.items())}"
        elif isinstance(value, list | tuple):
            yield f"{flag}={','.join(map(str, value))}"
        elif value is not None:
            yield from (flag, "") if value == "" else [f"{flag}={value}"]
