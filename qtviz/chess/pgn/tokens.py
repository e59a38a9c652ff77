"""What a word of movetext means: a move, a glyph, a result, or nothing."""

import re
from functools import lru_cache
from typing import NamedTuple

RESULTS = {
    **{result: result for result in ("1-0", "0-1", "1/2-1/2", "*")},
    **dict.fromkeys(("½-½", "½:½", "1/2:1/2", "0.5-0.5", "1/2", "½"), "1/2-1/2"),
    "1:0": "1-0",
    "0:1": "0-1",
}

GLYPHS = {
    **{"!": 1, "?": 2, "!!": 3, "??": 4, "!?": 5, "?!": 6, "□": 7, "=": 10, "∞": 13, "~": 13},
    **{"+=": 14, "+/=": 14, "⩲": 14, "=+": 15, "=/+": 15, "⩱": 15, "+/-": 16, "±": 16},
    **{"-/+": 17, "∓": 17, "+-": 18, "+--": 18, "-+": 19, "--+": 19, "N": 146, "TN": 146},
}
"""Symbols, and the numeric annotation glyphs that they stand for."""

_FILLER = re.compile(r"[1-9]\d*|[+#}]+|e\.?p\.?|(?:check)?mate|resigns|", re.IGNORECASE)
_SPELLINGS = str.maketrans("♔♕♖♗♘♚♛♜♝♞–—−‑×", "KQRBNKQRBN----x", "♙♟")
_MOVE = re.compile(
    r"""(?: (?P<castle>[O0o]-?[Oo]-?[Oo]|0-0-0) | (?P<short>[O0o]-?[Oo]|0-0)
        | (?P<null>--|Z0|0000|@@@@)
        | (?: P | (?P<piece>[NBRQKnrqk]) )? (?P<origin>[a-h]?[1-8]?) [-x:]? (?P<target>[a-h][1-8])
          (?: [=/(]? (?P<promotion>[QRBNqrbn]) \)? )?
        )
        (?: e\.?p\.? )? (?: [+\#†‡]{1,2}(?![-/=]) )? (?: e\.?p\.? )? (?P<mark>[!?]*) (?P<verdict>.*)
    """,
    re.VERBOSE,
)


class Word(NamedTuple):
    san: str = ""
    """A move as python-chess spells it, or empty."""
    nags: tuple[int, ...] = ()
    result: str = ""


def result_in(text: str) -> str:
    """The standard spelling of a result such as `½ – ½`, or empty if the text is none."""
    return RESULTS.get(text) or RESULTS.get("".join(text.translate(_SPELLINGS).split()), "")


@lru_cache(maxsize=1 << 15)
def meaning(token: str) -> Word | None:
    """None if any part of the token is not understood."""
    word = token.translate(_SPELLINGS)
    if word in RESULTS:
        return Word(result=RESULTS[word])
    if word in GLYPHS:
        return Word(nags=(GLYPHS[word],))
    if re.fullmatch(r"\$[0-9]{1,3}", word):
        return Word(nags=(int(word[1:]),))
    if _FILLER.fullmatch(word):
        return Word()
    move = _MOVE.fullmatch(word)
    if move is None:
        return None
    symbols = [symbol for symbol in (move["mark"][:2], move["verdict"]) if symbol]
    promotion = move["promotion"] or ""
    if promotion == "N" and move["target"][1] not in "18":
        promotion, symbols = "", [*symbols, "N"]
    if not all(symbol in GLYPHS for symbol in symbols):
        return None
    if move["target"]:
        san = (move["piece"] or "").upper() + move["origin"] + move["target"] + promotion
    else:
        san = "--" if move["null"] else "O-O" if move["short"] else "O-O-O"
    return Word(san, tuple(GLYPHS[symbol] for symbol in symbols))
