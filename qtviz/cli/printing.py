"""Results go to standard output; progress and remarks go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from qtviz.files.tables.report import ReadReport, summaries
from qtviz.runs.formatting import number
from qtviz.runs.game import Report
from qtviz.runs.progress import Progress, silent

# Text from a file must not send control codes to the terminal.
_CONTROLS = dict.fromkeys((*range(32), *range(127, 160)), "�")


def print_json(result: object) -> None:
    print(json.dumps(result, allow_nan=False))


def say(line: str = "", *, aside: bool = False) -> None:
    stream = sys.stderr if aside else sys.stdout
    if not (stream.encoding or "utf-8").lower().startswith("utf"):
        line = line.replace("−", "-")  # a number must keep its sign
    print(line.translate(_CONTROLS), file=stream)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. Rich takes a millisecond a row, and a match can have a million."""
    listed = list(rows)
    numeric = [type(cell) in (int, float) for cell in (listed or [header])[0]]
    lines = [list(header), *([_formatted(cell) for cell in row] for row in listed)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        say("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in cells).rstrip())


def print_report(report: Report, as_json: bool) -> None:
    if as_json:
        print_json(report.data)
    else:
        print_table(report.header, report.rows)
        say(report.summary)


def print_read_reports(reports: Sequence[ReadReport]) -> None:
    """How files were read, once for all those that were read alike."""
    for line in summaries(reports):
        say(line, aside=True)


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar with the time left, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1)
        yield lambda share: bar.update(task, completed=share)


def _formatted(cell: object) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return number(cell) if isinstance(cell, float) else str(cell)
