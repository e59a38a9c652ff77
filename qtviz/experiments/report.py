"""A study's report: one HTML file that needs no other, and asks for none."""

import base64
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

from qtviz.experiments.folder import FIGURES, REPORT
from qtviz.experiments.plan import Figure, Part
from qtviz.experiments.report_style import STYLE
from qtviz.experiments.results import MeasureResults, PartResults, StudyResults
from qtviz.experiments.tables import HEADER, FormattedRow, describe_size, formatted_rows
from qtviz.experiments.verdicts import verdicts
from qtviz.runs.formatting import counted, valid_in_markup
from qtviz.runs.output import replacing
from qtviz.runs.text_files import read_bytes

_HEAD = f"""<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>{STYLE}</style>"""
_CAUTION = (
    "“Above” and “below” are said where a difference is clear: its 95% interval leaves out zero. "
    "With no true difference, about one in twenty is clear by chance. One that is not clear may "
    "still be real. A difference that is the same in every run played has no interval, and says "
    "little if the runs are few."
)
_METHOD = (
    "Every condition of a part plays the same seeds, and the independent run is the unit: games "
    "within a run are never counted as samples. Intervals are Student's t at 95%, cut to the "
    "possible values. A yes or no has Wilson's interval, and a difference of two has Bonett and "
    "Price's. A difference is paired by seed, and is in points where the measure is a "
    "percentage. A star marks a clear one, with no correction for the number of comparisons."
)
_NUMBER, _INTERVAL = "number", "number note"
_CELL_CLASSES = ("", _NUMBER, _NUMBER, _INTERVAL, _NUMBER, "base note", _NUMBER, _INTERVAL)
"""By column of `HEADER`."""


def write_report(results: StudyResults, folder: Path) -> Path:
    """It takes in whichever of the study's SVG figures are in the folder."""
    plan, played = results.plan, len(results.outcomes)
    runs = f"{played:,} of " * (not results.finished) + counted(plan.size, "run")
    page = [
        _HEAD,
        _text("title", plan.title),
        _text("h1", plan.title),
        _text("p", plan.question, "question"),
        _text("p", f"{runs}, played by {plan.version}.", "note"),
        *_overview(results),
    ]
    for index, result in enumerate(results.parts):
        page += _section(index, result, plan.figures(index), folder)
    page += [_text("h2", "Method"), _text("p", _METHOD), "</html>\n"]
    with replacing(folder / REPORT) as draft:
        draft.write_text(valid_in_markup("\n".join(page)), "utf-8")
    return folder / REPORT


def _overview(results: StudyResults) -> Iterator[str]:
    yield '<section class="findings"><h2>Findings</h2>'
    for index, result in enumerate(results.parts):
        measured = result.measures[result.part.measures[0]]
        title = escape(result.part.titled(measured.measure.label))
        meaning = _text("span", measured.measure.meaning, "note")
        yield f'<h3><a href="#part{index + 1}">{title}</a> {meaning}</h3>{_sentences(measured)}'
    yield f"{_text('p', _CAUTION, 'note')}</section>"


def _section(index: int, result: PartResults, figures: list[Figure], folder: Path) -> Iterator[str]:
    part, (means, *curves) = result.part, figures
    yield f'<h2 id="part{index + 1}">{escape(part.name or "Results")}</h2>'
    yield _text("p", describe_size(part), "note")
    for name, measured in result.measures.items():
        label, first = measured.measure.label, name == means.name
        lead = _images({means: part.titled(label)}, folder) if first else _sentences(measured)
        yield _collapsible(
            label, measured.measure.meaning, lead + _results_table(measured), shown=first
        )
    for place, (name, curve) in enumerate(part.spec_class.CURVES.items()):
        own = {each: f"{curve.label} {each.group}".strip() for each in curves if each.name == name}
        if images := _images(own, folder):
            yield _collapsible(f"Curves: {curve.label}", curve.meaning, images, shown=not place)
    yield _collapsible("Settings", "", _settings(part), shown=False)


def _sentences(measured: MeasureResults) -> str:
    return f"<ul>{''.join(_text('li', each) for each in verdicts(measured))}</ul>"


def _results_table(measured: MeasureResults) -> str:
    """A block of rows for each point of the grid."""
    cells, blocks = measured.part.cells, dict.fromkeys(measured.part.groups, "")
    for row, formatted in zip(measured.rows(), formatted_rows(measured), strict=True):
        clear = bool(row.difference and row.difference.clear)
        blocks[cells[row.cell].group] += _row(cells[row.cell].condition, formatted, clear=clear)
    head = "".join(map(_text, ["th"] * len(HEADER), HEADER, _CELL_CLASSES))
    title = f'<tr><th scope="rowgroup" colspan="{len(HEADER)}">{{}}</th></tr>'
    body = "".join(
        f"<tbody>{group and title.format(escape(group))}{rows}</tbody>"
        for group, rows in blocks.items()
    )
    return f'<table class="results"><thead><tr>{head}</tr></thead>{body}</table>'


def _row(condition: str, formatted: FormattedRow, *, clear: bool) -> str:
    classes = [*_CELL_CLASSES]
    classes[FormattedRow._fields.index("difference")] += " clear" * clear
    cells = "".join(_text("td", *each) for each in zip(formatted[1:], classes[1:], strict=True))
    return f'<tr><th scope="row">{escape(condition)}</th>{cells}</tr>'


def _images(described: Mapping[Figure, str], folder: Path) -> str:
    images = "".join(
        f'<img alt="{escape(description)}" '
        f'src="data:image/svg+xml;base64,{base64.b64encode(read_bytes(path)).decode()}">'
        for figure, description in described.items()
        if (path := folder / FIGURES / f"{figure.stem}.svg").is_file()
    )
    return images and f'<div class="figures">{images}</div>'


def _settings(part: Part) -> str:
    """What most conditions share, and then where each departs from that."""
    written = [_assignments(cell.spec.reported_settings()) for cell in part.cells]
    counts = Counter(each for own in written for each in own)
    usual = [each for each, count in counts.items() if count > len(written) / 2]
    owners = [("Unless listed below", usual)] + [
        (cell.name, [each for each in own if each not in usual])
        for cell, own in zip(part.cells, written, strict=True)
    ]
    rows = "".join(
        f'<tr><th scope="row">{escape(owner)}</th><td>{" ".join(values)}</td></tr>'
        for owner, values in owners
        if values
    )
    return f'<table class="settings">{rows}</table>'


def _assignments(values: Mapping[str, object]) -> list[str]:
    return [
        _text("span", f"{name} = {json.dumps(value, ensure_ascii=False)}")
        for name, value in values.items()
    ]


def _collapsible(title: str, meaning: str, body: str, *, shown: bool) -> str:
    summary = f"<summary>{_text('b', title)} {_text('span', meaning, 'note')}</summary>"
    return f"<details{' open' * shown}>{summary}{body}</details>"


def _text(tag: str, text: str, classes: str = "") -> str:
    attribute = f' class="{classes}"' if classes else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"
