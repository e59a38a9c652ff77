"""Edits a game's movetext. What an edit does not concern stays as it was written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import chess

from qtviz.chess.lines import Line, Place, Stroke
from qtviz.chess.pgn.annotated import DEEPEST_VARIATION, MOST_VARIATION_MOVES
from qtviz.chess.pgn.movetext import MAX_COMMENT, end_of_variation
from qtviz.chess.pgn.syntax import COMMAND, TOKEN
from qtviz.chess.pgn.tokens import meaning
from qtviz.runs.errors import SettingError

_WIDTH = 79
_NAG_GROUPS = (range(1, 7), range(10, 22))
"""A move has one verdict on itself, and one on its position."""


@dataclass(eq=False)
class _Move:
    token: str
    parts: list[str | _Moves] = field(default_factory=list)
    """The glyphs, comments and variations that follow it."""

    @property
    def variations(self) -> list[_Moves]:
        return [part for part in self.parts if isinstance(part, _Moves)]

    def add(self, part: str) -> None:
        """A glyph goes ahead of the comments, and a comment ahead of the variations."""
        later = (
            index
            for index, each in enumerate(self.parts)
            if isinstance(each, _Moves) or (_is_comment(each) and not _is_comment(part))
        )
        self.parts.insert(next(later, len(self.parts)), part)


@dataclass(eq=False)
class _Moves:
    """The text of a game or a variation. It is split, and laid out anew, only if it is edited."""

    text: str
    offset: int
    """The plies before its first move, counted from White's first move."""
    readable: int | None = None
    """How many of its moves can be played, if not all."""
    result: str = ""
    """As it is written, with the space before it."""
    rest: str = ""
    """What could not be read, or is prose after the game."""

    @cached_property
    def moves(self) -> list[_Move]:
        """By ply. Ply 0 has no token, and holds what comes before the first move."""
        moves, end, tokens = [_Move("")], 0, TOKEN.finditer(self.text)
        for match in tokens:
            token, stop = match[1], match.end()
            if token == "(":
                if (closing := end_of_variation(tokens)) is None:
                    break
                offset, stop = self.offset + max(0, len(moves) - 2), closing + 1
                moves[-1].parts.append(_Moves(self.text[match.end() : closing], offset))
            elif token.startswith((";", "%")) or (token.startswith("{") and token.endswith("}")):
                moves[-1].parts.append(token)
            elif not token or re.fullmatch(r"1\.|[1-9]\d*", token):
                continue
            elif (word := meaning(token)) and word.result:
                self.result += self.text[end:stop]
            elif word is None or (self.result and not word.nags):
                break
            elif not word.san:
                moves[-1].parts.append(token)
            elif len(moves) - 1 == self.readable:
                break
            else:
                moves.append(_Move(token))
            end = stop
        self.rest = self.text[end:]
        return moves

    def __str__(self) -> str:
        if "moves" not in vars(self):
            return self.text
        return _laid_out(self._words(), self.result + self.rest)

    def _words(self) -> Iterator[str]:
        interrupted = True
        for ply, move in enumerate(self.moves):
            number, black = divmod(self.offset + ply - 1, 2)
            if ply:
                numbered = f"{number + 1}{'...' if black else '.'} " * (interrupted or not black)
                yield numbered + move.token
            words = [f"({part})" if isinstance(part, _Moves) else part for part in move.parts]
            interrupted = not ply or any(word[0] in "({;" for word in words)
            yield from words


class GameEditor:
    """Changes a game that was read as `line`. A refused edit raises `SettingError`.

    Places are those of `line`. They stay valid until something is promoted or deleted.
    """

    def __init__(self, line: Line) -> None:
        if line.problem and not line.moves:
            raise SettingError(f"A game that cannot be shown cannot be edited. {line.problem}")
        self.line, self._room = line, MOST_VARIATION_MOVES - _variation_moves(line)
        self._main = _Moves(line.movetext.lstrip(), line.offset, len(line.moves))
        moves = self._main.moves  # A match may have played on since its notes were written.
        moves += [_Move(line.san(ply)) for ply in range(len(moves), len(line.moves) + 1)]

    @property
    def movetext(self) -> str:
        old = self.line.movetext
        return (old.removesuffix(old.lstrip()) or "\n") + str(self._main).lstrip()

    def comment(self, place: Place) -> str:
        """Without its commands. At a variation's ply 0, it is the comment before the first move."""
        return " ".join(COMMAND.sub("", " ".join(self._comments(place))).split())

    def set_comment(self, place: Place, text: str) -> None:
        """Commands such as `[%clk 0:05:00]` stay."""
        if " ".join(text.split()) != self.comment(place):
            self._rewrite_comments(place, lambda old: " ".join(COMMAND.findall(old)))
            self.add_comment(place, text)

    def add_comment(self, place: Place, text: str) -> None:
        if "}" in text:
            raise SettingError("PGN has no way to write } in a comment.")
        if len(text) + sum(map(len, self._comments(place))) > MAX_COMMENT:
            raise SettingError(f"A comment can have at most {MAX_COMMENT:,} characters.")
        move = self._move(place)
        if not (words := " ".join(text.split())):
            return
        for index, part in enumerate(move.parts):
            if isinstance(part, _Moves):
                break
            if part[0] == "{":
                move.parts[index] = f"{part[:-1].rstrip()} {words} }}"
                return
        move.add(f"{{ {words} }}")

    def set_command(self, place: Place, name: str, value: str) -> None:
        """Set `[%name value]` in the comment; an empty value removes it."""
        self._rewrite_comments(place, lambda old: re.sub(rf"\[%{name}\s[^\[\]]*\] ?", "", old))
        self.add_comment(place, value and f"[%{name} {value}]")

    def set_drawn(self, place: Place, strokes: Iterable[Stroke]) -> None:
        rings, arrows = [], []
        for tail, head, colour in strokes:
            start = colour[0].upper() + chess.square_name(tail)
            rings.append(start) if tail == head else arrows.append(start + chess.square_name(head))
        self.set_command(place, "csl", ",".join(rings))
        self.set_command(place, "cal", ",".join(arrows))

    def nags(self, place: Place) -> list[int]:
        move = self._move(place)
        return [nag for part in [move.token, *move.parts] for nag in _nags_in(part)]

    def set_nags(self, place: Place, nags: Iterable[int]) -> None:
        move = self._move(place)
        if _nags_in(move.token):
            move.token = place.line.san(place.ply)
        move.parts = [part for part in move.parts if not _nags_in(part)]
        for nag in nags:
            move.add(f"${nag}")

    def set_glyph(self, place: Place, nag: int) -> None:
        """It replaces any other of its kind, as `!` does `?`."""
        rivals = next((group for group in _NAG_GROUPS if nag in group), [nag])
        self.set_nags(place, sorted([nag, *(n for n in self.nags(place) if n not in rivals)]))

    def add_moves(self, place: Place, moves: Sequence[chess.Move]) -> None:
        """Add legal moves that are played from a place, following those that are there already.

        A game that is over is not made longer: the new variation repeats its last move.
        """
        place, new = place if place.line.fork else Place(self.line, place.ply), list(moves)
        while new and (known := place.after(new[0])):
            place, new = known, new[1:]
        if not new:
            return
        line = place.line
        closed = line.played or line.problem or line.result != "*"
        if closed and 0 < place.ply == len(line.moves):
            place, new = place.previous, [line.moves[-1], *new]
        board, text = place.board, self._path(line)[-1]
        branches = place.ply + 1 < len(text.moves)
        self._room -= len(new) * bool(branches or line.fork)
        if self._room < 0 or len(line.address) + branches > DEEPEST_VARIATION:
            raise SettingError(
                f"No more can be added here: variations can lie {DEEPEST_VARIATION} deep, and "
                f"have {MOST_VARIATION_MOVES:,} moves in a game."
            )
        added = [_Move(board.san_and_push(move)) for move in new]
        if branches:
            variation = _Moves("", text.offset + place.ply)
            text.moves[place.ply + 1].parts.append(variation)
            text = variation
        text.moves.extend(added)

    def promote(self, place: Place, *, to_main_line: bool = False) -> None:
        """Swap a variation with the line that it leaves, and perhaps that with its own in turn."""
        if (fork := place.line.fork) is None:
            raise SettingError("This move is in the main line already.")
        level = 0 if to_main_line else len(fork.line.address)
        if not level:
            self._require_free_main_line()
        path = self._path(place.line)
        for depth in reversed(range(level, len(path) - 1)):
            _swap(path[depth], place.line.address[depth][0], path[depth + 1])

    def delete(self, place: Place) -> None:
        """Delete a move and all that follows from it. Its first alternative takes its place."""
        line, ply = place
        if not ply:
            raise SettingError("There is no move here to delete.")
        if not line.fork:
            self._require_free_main_line()
        *parents, text = self._path(line)
        addresses = {other.line.address for other in place.alternatives}
        heirs = (
            variation
            for index, variation in enumerate(text.moves[ply].variations)
            if (*line.address, (ply, index)) in addresses
        )
        if heir := next(heirs, None):
            _swap(text, ply, heir)
            text.moves[ply].parts.remove(heir)
        elif ply == 1 and parents:
            parents[-1].moves[line.address[-1][0]].parts.remove(text)
        else:
            del text.moves[ply:]

    def set_result(self, result: str) -> None:
        self._require_free_main_line()
        main = self._main
        main.result = f" {result}"
        if main.rest.strip() == self.line.tags.get("Result", "").strip():  # such as 0-0 or 1 - 0
            main.rest = main.rest.removeprefix(main.rest.rstrip())

    def cut(self, plies: int) -> None:
        """End the main line after some plies, and drop every variation on the later ones."""
        del self._main.moves[plies + 1 :]

    def _require_free_main_line(self) -> None:
        if self.line.played:
            raise SettingError(
                "The moves of a match are its record, and cannot be changed. To play another "
                "move in a branch, return to the game and make it on the board."
            )
        if self.line.problem:
            raise SettingError(
                "The main line cannot be changed, because the part that could not be read would "
                f"be lost. {self.line.problem}"
            )

    def _path(self, line: Line) -> list[_Moves]:
        """The texts from the game's down to the line's."""
        path = [self._main]
        for ply, index in line.address:
            path.append(path[-1].moves[ply].variations[index])
        return path

    def _move(self, place: Place) -> _Move:
        return self._path(place.line)[-1].moves[place.ply]

    def _comments(self, place: Place) -> list[str]:
        return [_inside(str(part)) for part in self._move(place).parts if _is_comment(part)]

    def _rewrite_comments(self, place: Place, rewrite: Callable[[str], str]) -> None:
        move, kept = self._move(place), list[str | _Moves]()
        for part in move.parts:
            if not _is_comment(part) or (new := rewrite(old := _inside(str(part)))) == old:
                kept.append(part)
            elif new := new.strip():
                kept.append(f"{{ {new} }}" if str(part)[0] == "{" else f"; {new}")
        move.parts = kept


def _variation_moves(line: Line) -> int:
    variations = (each for lines in line.variations.values() for each in lines)
    return sum(len(each.moves) + _variation_moves(each) for each in variations)


def _swap(parent: _Moves, written_at: int, variation: _Moves) -> None:
    """The variation's moves go into the parent, and it holds those that they replace."""
    parent.moves[written_at].parts.remove(variation)
    ply = max(1, written_at)
    (before, *promoted), demoted = variation.moves, parent.moves[ply:]
    siblings = demoted[0].variations
    demoted[0].parts = [part for part in demoted[0].parts if part not in siblings]
    promoted[0].parts += [variation, *siblings]
    parent.moves[ply:], variation.moves[:] = promoted, [_Move(""), *demoted]
    if ply == 1 and parent.readable is None:  # Each of two variations keeps its introduction.
        parent.moves[0], variation.moves[0] = before, parent.moves[0]
    else:
        promoted[0].parts[:0] = [part for part in before.parts if _nags_in(part)]
        parent.moves[ply - 1].parts += filter(_is_comment, before.parts)
        promoted[0].parts += before.variations


def _is_comment(part: str | _Moves) -> bool:
    return isinstance(part, str) and part[0] in "{;%"


def _inside(comment: str) -> str:
    """A line that starts with % is for programs, and says nothing."""
    return {"{": comment[1:-1], ";": comment[1:], "%": ""}[comment[0]]


def _nags_in(part: str | _Moves) -> tuple[int, ...]:
    word = isinstance(part, str) and part and not _is_comment(part) and meaning(part)
    return word.nags if word else ()


def _laid_out(words: Iterable[str], ending: str) -> str:
    """Lines are broken between words, before one that starts with %, and after that or a `;`."""
    pieces, column, must_break = list[str](), 0, False
    for word in words:
        first, _, _ = word.partition("\n")
        if must_break or word[0] == "%" or (pieces and column + len(first) >= _WIDTH):
            word, column = f"\n{word}", 0
        elif pieces:
            word = f" {word}"
        pieces.append(word)
        column = len(word.rpartition("\n")[2]) + column * ("\n" not in word)
        must_break = word.lstrip()[0] in ";%"
    if must_break and not ending.startswith("\n"):
        pieces.append("\n")
    elif pieces and ending[:1].strip():
        pieces.append(" ")
    return "".join([*pieces, ending])
