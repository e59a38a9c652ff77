"""`qtviz annotate` and `qtviz judge`"""

from dataclasses import asdict
from math import isfinite
from pathlib import Path

from qtviz.chess.analysis import AnalysisSettings
from qtviz.chess.annotate import AnnotationReport, annotate_file
from qtviz.cli.options import AsJson, Force, flags_from
from qtviz.cli.printing import print_json, print_table, progress_bar, say
from qtviz.runs.output import refuse_existing


@flags_from("settings", AnalysisSettings, "Analysis")
def annotate(
    pgn: Path,
    /,
    *,
    settings: AnalysisSettings,
    out: Path,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Add evaluations, glyphs for mistakes and better lines, and keep all that was there.

    The automatic depth is 14. Ctrl+C keeps the finished games; annotate the output to go on.

    Args:
        pgn: A PGN file, compressed or not.
        out: The PGN file to write. With --force it may be the same file.
    """
    refuse_existing(out, force=force)
    report = AnnotationReport()
    try:
        with progress_bar("Analysing") as progress:
            annotate_file(pgn, out, settings, report, progress)
    finally:
        for problem in report.problems:
            say(f"{problem} It is copied unchanged.", aside=True)
        if report.written:
            print_json(vars(report)) if as_json else say(str(report))


@flags_from("settings", AnalysisSettings, "Analysis")
def judge(
    path: Path, /, *, settings: AnalysisSettings, sample: int = 300, as_json: AsJson = False
) -> None:
    """Are moves from cases better than searched ones, or only better against this opponent?

    The automatic depth is 8.

    Args:
        path: A .qtviz file, whose newest chess match is judged.
        sample: The most moves of each kind that the engine judges.
    """
    from qtviz.chess.case_quality import Mean, judge_cases
    from qtviz.files.store.reader import Reader
    from qtviz.session.opening import last_run

    run = last_run(Reader(path).read(), path, lambda game: game.name == "chess", "chess match")
    with progress_bar("Judging") as progress:
        found = judge_cases(run, settings, sample, progress)
    if as_json:
        means = {
            name: {key: part if isfinite(part) else None for key, part in value._asdict().items()}
            for name, value in vars(found).items()
            if isinstance(value, Mean)
        }
        print_json({"answer": found.answer, **asdict(found), **means})
    else:
        header = ["Points of winning chances", "Mean", "From", "To", "Moves", "Games"]
        print_table(header, [(": ".join(names), *mean) for names, mean in found.rows.items()])
        say(f"{found} Judged by {found.engine}.")
