"""Adds an engine's verdicts to games, beside all that they already have."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path

from chess.engine import Score

from qtviz.chess.analysis import AnalysisSettings, EnginePool
from qtviz.chess.lines import Place
from qtviz.chess.mistakes import JudgedMove, judge_games
from qtviz.chess.pgn.annotated import imported_line
from qtviz.chess.pgn.collection import GameCollection, open_pgn
from qtviz.chess.pgn.editing import GameEditor
from qtviz.chess.pgn.game import ImportedGame
from qtviz.chess.pgn.movetext import Annotation
from qtviz.chess.pgn.tokens import GLYPHS
from qtviz.chess.winning_chances import Severity
from qtviz.runs.errors import FileError
from qtviz.runs.formatting import counted
from qtviz.runs.output import checked_suffix, replacing
from qtviz.runs.progress import Progress, silent

TAG = "AnalysedBy"

_BETTER_LINE_PLIES = 8
_MOVE_GLYPHS = set(range(1, 7))
_VERDICT = re.compile(r"\b(?:Inaccuracy|Mistake|Blunder)\. \S+ was best\.")


@dataclass
class AnnotationReport:
    engine: str = ""
    games: int = 0
    annotated: int = 0
    already_annotated: int = 0
    """By the same engine with the same limit."""
    evaluations_kept: int = 0
    mistakes: Counter[str] = field(default_factory=Counter)
    """By "inaccuracy", "mistake" and "blunder"."""
    problems: list[str] = field(default_factory=list)
    """A sentence for each game that cannot be read to its end, and is copied unchanged."""
    written: bool = False

    def __str__(self) -> str:
        inaccuracies, mistakes, blunders = (self.mistakes[each.name.lower()] for each in Severity)
        text = (
            f"Annotated {self.annotated:,} of {counted(self.games, 'game')} with {self.engine}. "
            f"Inaccuracies: {inaccuracies:,}, mistakes: {mistakes:,}, blunders: {blunders:,}."
        )
        if self.already_annotated:
            text += f" Already annotated: {counted(self.already_annotated, 'game')}."
        if self.evaluations_kept:
            text += f" Kept {counted(self.evaluations_kept, 'evaluation')} that the file had."
        return text


def add_verdicts(editor: GameEditor, verdicts: Sequence[JudgedMove]) -> None:
    """A move of the main line gets only what it lacks, so adding them twice changes nothing."""
    for ply, verdict in enumerate(verdicts, 1):
        place, score = Place(editor.line, ply), verdict.after.score
        note = editor.line.note(ply)
        # Checkmate gets no evaluation, as "mate in 0" does not say who has won.
        if note.evaluation is None and score.mate() != 0:
            editor.add_comment(place, f"[%eval {_value(score)}]")
        if (severity := verdict.severity) and not _VERDICT.search(note.comment):
            fork, better = place.previous, verdict.before.moves[:_BETTER_LINE_PLIES]
            best = fork.board.san(better[0])
            editor.add_comment(place, f"{severity.name.capitalize()}. {best} was best.")
            if note.evaluation is not None:  # It may be another engine's, and show no such loss.
                values = f"{_value(verdict.before.score)} to {_value(score)}"
                editor.add_comment(place, f"(In this analysis, from {values}.)")
            if not _MOVE_GLYPHS.intersection(editor.nags(place)):
                editor.set_glyph(place, GLYPHS[severity.glyph])
            if not fork.after(better[0]):
                editor.add_moves(fork, better)


def _value(score: Score) -> str:
    centipawns = score.score()
    return f"#{score.mate()}" if centipawns is None else f"{centipawns / 100:.2f}"


def annotate_file(
    source: Path,
    out: Path,
    settings: AnalysisSettings,
    report: AnnotationReport,
    progress: Progress = silent,
) -> None:
    """Fills in `report` as it goes. If it is stopped, `out` has the other games unchanged."""
    checked_suffix(out, [".pgn"])
    (pgn := open_pgn(source)).index_all()
    edits, tag_edits = dict[int, str](), dict[int, dict[str, str]]()
    report.games, index, finished = len(pgn), 0, False

    def to_do() -> Iterator[ImportedGame]:
        for game in pgn.games(compiled=False):
            if game.problem:
                report.problems.append(game.problem)
            elif report.engine in _analysers(game) and _is_evaluated(game):
                report.already_annotated += 1
            elif game.moves:
                yield game

    try:
        with EnginePool(settings) as engines:
            report.engine = re.sub(r'["\\;]', "", engines.description(lambda: progress(0)))
            games, queued = tee(to_do())
            judged = judge_games(
                engines, queued, lambda share: progress((index + share) / len(pgn))
            )
            for game in games:
                index = game.number - 1
                verdicts = next(judged)
                add_verdicts(editor := GameEditor(imported_line(game)), verdicts)
                edits[index] = editor.movetext
                if report.engine not in (earlier := _analysers(game)):
                    tag_edits[index] = {TAG: "; ".join([*earlier, report.engine])}
                report.annotated += 1
                report.mistakes.update(v.severity.name.lower() for v in verdicts if v.severity)
                report.evaluations_kept += sum(
                    note.evaluation is not None for note in editor.line.notes.values()
                )
        finished = True
    finally:
        if finished or edits:
            pgn.edits, pgn.tag_edits = edits, tag_edits
            _write(source, out, pgn)
            report.written = True


def _write(source: Path, out: Path, pgn: GameCollection) -> None:
    in_place = out.exists() and source.exists() and out.samefile(source)
    if in_place and open_pgn(source).text != pgn.text:
        raise FileError(f"{out} was changed during the analysis, so it has been left as it is.")
    with replacing(out) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.writelines(pgn.pieces())


def _analysers(game: ImportedGame) -> list[str]:
    return game.tags[TAG].split("; ") if game.tags.get(TAG) else []


def _is_evaluated(game: ImportedGame) -> bool:
    """The last move may be a mate, which has no evaluation."""
    notes = (game.annotations.get(ply, Annotation()) for ply in range(1, len(game.moves)))
    return all("[%eval" in note.comment for note in notes)
