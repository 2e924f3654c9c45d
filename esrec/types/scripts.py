"""Convert between the ways in which one letter may be written: with accents or without, wide or narrow, and so on."""

import re
import unicodedata
from functools import cache
from itertools import chain
from typing import Any

from anyascii import anyascii

HAN = "\u3400-\u9fff\uf900-\ufaff"
UNSPACED = f"\u3040-\u30ff\uac00-\ud7af{HAN}"  # Chinese, Japanese and Korean
# Accents, Hebrew's points and Arabic's vowel signs, which writers leave out as they please.
OPTIONAL_MARKS = "\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"

_HAN = re.compile(f"[{HAN}]")
_OPTIONAL_MARK = re.compile(f"[{OPTIONAL_MARKS}]")
_SPECIAL_LATIN = re.compile("[\u00c0-\u024f\u1e00-\u1eff]")
_INTERCHANGED = str.maketrans("ςٱىة", "σايه")
_FULL_WIDTH = range(0xFF01, 0xFF5F)
_NARROW = {code: unicodedata.normalize("NFKC", chr(code)) for code in (*_FULL_WIDTH, 0x3000)}
_GREEK_TO_ARABIC, _POLYTONIC_GREEK = range(0x0386, 0x06D4), range(0x1F00, 0x1FFD)


def narrowed(text: str) -> str:
    """Replace full-width letters, signs and spaces with the usual ones."""
    return text if text.isascii() else text.translate(_NARROW)


def plain_letters(text: str) -> str:
    """Write a text as it would be typed in haste: with no accents or vowel marks, ø as o, and in simplified Chinese."""
    if text.isascii():
        return text
    text = _SPECIAL_LATIN.sub(lambda letter: anyascii(letter[0]), _unmarked(text))
    return str(_converter("t2s").convert(text)) if _HAN.search(text) else text


def plain_forms() -> dict[str, str]:
    """Return the plain form of each letter and mark that an engine's `asciifolding` leaves as it is."""
    letters = (chr(code) for code in chain(_GREEK_TO_ARABIC, _POLYTONIC_GREEK))
    forms = {letter: _unmarked(letter) for letter in letters if unicodedata.category(letter)[0] in "LM"}
    forms |= {chr(code): _NARROW[code] for code in _FULL_WIDTH}
    return {letter: form for letter, form in forms.items() if form != letter}


def chinese_forms(text: str) -> list[str]:
    """Return a text in simplified and in both usual kinds of traditional characters, if it has any Chinese."""
    if text.isascii() or not _HAN.search(text):
        return []
    simplified = _converter("t2s").convert(text)
    return [simplified, _converter("s2t").convert(simplified), _converter("s2tw").convert(simplified)]


def _unmarked(text: str) -> str:
    bare = _OPTIONAL_MARK.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_INTERCHANGED)


@cache
def _converter(direction: str) -> Any:
    from opencc import OpenCC  # it reads its dictionaries, which most catalogues never need

    return OpenCC(direction)
