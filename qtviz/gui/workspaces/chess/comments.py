"""A game's comments and variations, as paragraphs for the move list."""

from collections.abc import Iterator

from qtviz.chess.lines import Line, Place
from qtviz.gui.widgets.move_list import Paragraph, Word

_CHARACTERS = 30_000
"""Shared among a game's comments."""
_MIN_CHARACTERS = 36
_MOST_COMMENTS = 1500
"""With more, laying them out would stall the window, so each is only marked."""
_REPORTED_SHARE, _MIN_REPORTED = 0.9, 20
"""Comments on this much of a game are an engine's reports, which would bury the moves."""


def comments_on(line: Line) -> dict[int, list[Paragraph]]:
    """By the ply that they follow. A move in a variation leads to its `Place`."""
    commented = sum(bool(note.comment) for note in line.notes.values())
    reported = commented >= max(_MIN_REPORTED, _REPORTED_SHARE * len(line.moves))
    comments = max(1, _comments_in(line))
    longest = max(_MIN_CHARACTERS, 0 if reported else _CHARACTERS // comments)
    longest *= comments <= _MOST_COMMENTS
    last, remarks = len(line.moves), dict[int, list[Paragraph]]()
    for ply in sorted(line.notes.keys() | line.variations.keys()):
        own = remarks.setdefault(min(ply, last), [])
        if words := _words(line.note(ply).comment, longest):
            own.append(Paragraph(words))
        for variation in line.variations.get(ply, ()):
            own.extend(_variation_paragraphs(variation, 1, longest))
    if ending := line.problem or line.outcome:
        remarks.setdefault(last, []).append(Paragraph([Word(word) for word in ending.split()]))
    return remarks


def _comments_in(line: Line) -> int:
    within = (_comments_in(each) for lines in line.variations.values() for each in lines)
    return sum(bool(note.comment) for note in line.notes.values()) + sum(within)


def _words(comment: str, longest: int) -> list[Word]:
    if len(comment) > longest:
        comment = "".join(comment[:longest].rsplit(maxsplit=1)[:1]) + "…"
    return list(map(Word, comment.split()))


def _variation_paragraphs(line: Line, depth: int, longest: int) -> Iterator[Paragraph]:
    """A variation runs on until variations of its own interrupt it."""
    words = _words(line.note(0).comment, longest)
    for ply in range(1, len(line.moves) + 1):
        note, by_white = line.note(ply), (line.offset + ply) % 2
        numbered = by_white or not (words and words[-1].target)
        text = line.label(ply) if numbered else line.san(ply)
        words += [Word(text + note.glyphs, Place(line, ply)), *_words(note.comment, longest)]
        others = line.variations.get(ply, [])
        if ply == len(line.moves):
            others = others + line.variations.get(ply + 1, [])
        if others or ply == len(line.moves):
            yield Paragraph(words, depth)
            words = []
        for variation in others:
            yield from _variation_paragraphs(variation, depth + 1, longest)
