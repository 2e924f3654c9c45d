"""Tell a text's language, as far as its letters and its commonest words show it."""

import re

from esrec.types.scripts import HAN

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
    if not words or not is_latin(text):
        return False
    english, foreign = (sum(map(common.__contains__, words)) for common in _COMMON_WORDS)
    if foreign - english >= FOREIGN_LEAD:
        return False
    return english > 0 or language is None or language.lower().startswith("en")


def is_latin(text: str) -> bool:
    """Tell whether most of a text's letters are Latin ones."""
    if text.isascii():
        return True
    letters = "".join(_WORD.findall(text.lower()))
    return len(_LATIN.findall(letters)) >= LEAST_LATIN_SHARE * len(letters)
