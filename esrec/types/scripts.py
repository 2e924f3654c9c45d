"""Knows the letters that are written in more than one way, and what a text's letters say of its language."""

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


LEAST_SHARE_OF_LETTERS = 0.25  # a Chinese character says as much as several Latin letters
LEAST_LATIN_SHARE = 0.7
FOREIGN_LEAD = 2  # common words; names such as "van der Waals" have some
_LETTERS_OF = {  # Japanese and Korean have Chinese characters too, so they come first
    "ja": re.compile(f"[{HAN}]*+[\u3040-\u30ff]+"),
    "ko": re.compile("[\uac00-\ud7af]+"),
    "zh": re.compile(f"[{HAN}]+"),
    "el": re.compile("[\u0386-\u03ce\u1f00-\u1ffc]{2,}"),
    "he": re.compile("[\u0591-\u05f4]+"),
    "th": re.compile("[\u0e01-\u0e5b]+"),
}
_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[a-z\u00df-\u024f]")
_ENGLISH = "the of and for with to on is are from by that this using at an"
_FOREIGN = """der die das und für von mit im zur zum den ein eine einer bei auf le la les des du de et pour dans une un
    sur aux par au el los las del y en para con por una um uma os da dos em na não il di della dei delle nel che het een
    van voor och att för av til ve bir için dan yang pada dalam w oraz się"""
_COMMON_WORDS = frozenset(_ENGLISH.split()), frozenset(_FOREIGN.split())


def language_of(title: str) -> str | None:
    """Tell a title's language where its letters or its English words show it. Cyrillic and Arabic serve too many."""
    for language, letters in () if title.isascii() else _LETTERS_OF.items():
        if len("".join(letters.findall(title))) >= LEAST_SHARE_OF_LETTERS * len(title):
            return language
    return "en" if is_english(title, language="unknown") else None


def foreign_language_of(title: str, stated: str | None) -> str | None:
    """Return the language of a title that is not in English. A foreign article may be listed by an English title."""
    if title.isascii() and stated in (None, "en"):
        return None
    language = language_of(title) or stated or ""
    return language if len(language) == 2 and language != "en" else None


def is_english(text: str, language: str | None = None) -> bool:
    """Tell English by the text itself, because many foreign articles are indexed by an English abstract.

    `language` settles a text that is too short to show it.
    """
    words = _WORD.findall(text.lower())
    letters = "".join(words)
    if not letters or (not letters.isascii() and len(_LATIN.findall(letters)) < LEAST_LATIN_SHARE * len(letters)):
        return False
    english, foreign = (sum(map(common.__contains__, words)) for common in _COMMON_WORDS)
    if foreign - english >= FOREIGN_LEAD:
        return False
    return english > 0 or language is None or language.lower().startswith("en")
