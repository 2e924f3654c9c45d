"""Tells English from the languages that an English model would make nonsense of."""

import re

LEAST_LATIN_SHARE = 0.7
FOREIGN_LEAD = 2  # common words; names such as "van der Waals" have some
_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[a-z\u00df-\u024f]")
_ENGLISH = "the of and for with to on is are from by that this using at an"
_FOREIGN = """der die das und für von mit im zur zum den ein eine einer bei auf le la les des du de et pour dans une un
    sur aux par au el los las del y en para con por una um uma os da dos em na não il di della dei delle nel che het een
    van voor och att för av til ve bir için dan yang pada dalam w oraz się"""
_COMMON_WORDS = frozenset(_ENGLISH.split()), frozenset(_FOREIGN.split())


def is_english(text: str, language: str | None = None) -> bool:
    """The text decides, because many foreign articles are indexed by an English abstract.

    `language` settles a text that is too short to show it.
    """
    words = _WORD.findall(text.lower())
    letters = "".join(words)
    if not letters or (not letters.isascii() and len(_LATIN.findall(letters)) < LEAST_LATIN_SHARE * len(letters)):
        return False
    english, foreign = (sum(word in common for word in words) for common in _COMMON_WORDS)
    if foreign - english >= FOREIGN_LEAD:
        return False
    return english > 0 or language is None or language.lower().startswith("en")
