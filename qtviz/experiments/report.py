"""A study's report: one HTML file that needs no other."""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

from qtviz.experiments.findings import Findings, PartFindings
from qtviz.experiments.folder import FIGURES, REPORT
from qtviz.experiments.measures import CURVES, MEASURES
from qtviz.experiments.plan import Part, Plan
from qtviz.experiments.tables import HEADER, spelled_rows, spelled_seeds
from qtviz.files.output import replacing
from qtviz.files.text import read_bytes

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b2330; background: white; max-width: 64em;
  margin: 2em auto; padding: 0 1em; }
h2 { border-top: 1px solid #d2d8e1; padding-top: 1em; margin-top: 1.5em; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: .5em 0; }
th, td { padding: .15em .8em; text-align: right; border-bottom: 1px solid #eceff4; }
th:first-child, td:first-child, .words td, .words th { text-align: left; }
th, .note { color: #5a6577; font-weight: normal; }
img { width: 31em; max-width: 100%; }
summary { cursor: pointer; margin: .4em 0; }
"""
_METHOD = (
    "The independent run is the unit, and conditions share their seeds. Intervals are Student's t "
    "at 95%, or Wilson's for a yes or no. A difference is paired by seed, and in points where the "
    "measure is a percentage; * marks one whose interval leaves out zero, with no "
    "correction for the number of comparisons."
)


class Figure(NamedTuple):
    """The curves of one group or, with no group, every cell's mean on a measure."""

    stem: str
    part: int
    name: str
    group: str | None


def figures_of(plan: Plan) -> list[Figure]:
    figures = []
    for index, part in enumerate(plan.parts):
        stem, first = f"part{index + 1}", part.measures[0]
        figures.append(Figure(f"{stem}-{first}-means", index, first, None))
        figures += [
            Figure(f"{stem}-{name}-group{number}", index, name, group)
            for name in CURVES[part.kind]
            for number, group in enumerate(part.groups, 1)
        ]
    return figures


def write_report(findings: Findings, folder: Path) -> Path:
    """It takes in whichever of the study's SVG figures are in the folder."""
    plan, figures = findings.plan, figures_of(findings.plan)
    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(plan.title)}</title><style>{_STYLE}</style>",
        f"<h1>{escape(plan.title)}</h1><p>{escape(plan.question)}</p>",
        f'<p class="note">{len(findings.outcomes):,} of {plan.size:,} runs, by '
        f"{escape(plan.version)}. {_METHOD}</p>",
    ]
    for index, found in enumerate(findings.parts):
        page += _section(found, [each for each in figures if each.part == index], folder)
    with replacing(folder / REPORT) as draft:
        draft.write_text("\n".join([*page, "</html>\n"]), "utf-8")
    return folder / REPORT


def _section(found: PartFindings, figures: list[Figure], folder: Path) -> Iterator[str]:
    part = found.part
    yield f"<h2>{escape(part.name or 'Results')}</h2>"
    yield f'<p class="note">Seeds {spelled_seeds(part.seeds)}.</p>'
    for place, (name, measured) in enumerate(found.measures.items()):
        measure = MEASURES[part.kind][name]
        about = f'<b>{measure.label}</b> <span class="note">{escape(measure.meaning)}</span>'
        yield _folded(about, _table(HEADER, spelled_rows(measured, name)), shown=not place)
    yield _images((each for each in figures if each.group is None), folder)
    for place, (name, curve) in enumerate(CURVES[part.kind].items()):
        chosen = (each for each in figures if each.group is not None and each.name == name)
        if images := _images(chosen, folder):
            yield _folded(f"<b>Curves: {curve.label.lower()}</b>", images, shown=not place)
    yield _folded("<b>Settings</b>", _settings(part), shown=False)


def _images(figures: Iterable[Figure], folder: Path) -> str:
    return "".join(
        f'<img alt="{escape(f"{figure.name} {figure.group or str()}".strip())}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(read_bytes(path)).decode()}">'
        for figure in figures
        if (path := folder / FIGURES / f"{figure.stem}.svg").is_file()
    )


def _settings(part: Part) -> str:
    """What all conditions share, and then what each has of its own."""
    written = [cell.recipe.as_written() for cell in part.cells]
    common = {k: v for k, v in written[0].items() if all(w.get(k) == v for w in written)}
    owners = [("All", common)] + [
        (cell.name, {name: value for name, value in own.items() if name not in common})
        for cell, own in zip(part.cells, written, strict=True)
    ]
    rows = [
        [owner, ", ".join(f"{name} = {json.dumps(value)}" for name, value in values.items())]
        for owner, values in owners
    ]
    return f'<div class="words">{_table(("Condition", "Settings"), rows)}</div>'


def _folded(summary: str, body: str, *, shown: bool) -> str:
    return f"<details{' open' * shown}><summary>{summary}</summary>{body}</details>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"
