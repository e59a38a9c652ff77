"""A UCI engine's verdicts on games."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qtviz.api.matches import Match
from qtviz.runs.errors import SettingError
from qtviz.runs.output import refuse_existing

if TYPE_CHECKING:
    from qtviz.chess.annotate import AnnotationReport
    from qtviz.chess.case_quality import CaseQuality


def annotate(
    pgn: Path | str,
    out: Path | str,
    *,
    engine: Path | str = "",
    force: bool = False,
    **settings: Any,
) -> AnnotationReport:
    """Write a PGN file's games with evaluations and mistakes. Settings are `qtviz annotate`'s."""
    from qtviz.chess.analysis import AnalysisSettings
    from qtviz.chess.annotate import AnnotationReport, annotate_file

    refuse_existing(Path(out), force=force, remedy="pass force=True")
    checked, report = AnalysisSettings.of(engine=str(engine), **settings), AnnotationReport()
    annotate_file(Path(pgn), Path(out), checked, report)
    return report


def judge_cases(
    match: Match, *, engine: Path | str = "", sample: int = 300, **settings: Any
) -> CaseQuality:
    """Compare a chess match's moves from cases with the search's. Settings are `qtviz judge`'s."""
    from qtviz.chess import case_quality
    from qtviz.chess.analysis import AnalysisSettings

    if not isinstance(match, Match):
        raise SettingError("match must be a chess match, from play_chess or read_matches.")
    checked = AnalysisSettings.of(engine=str(engine), **settings)
    return case_quality.judge_cases(match.run, checked, sample)
