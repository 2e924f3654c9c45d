"""Reduce text to what is compared, and write stems and counts as people do."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

_NOT_WORD = re.compile(r"[\W_]+")

_RETRACTED = re.compile(r"^(?:retracted|withdrawn)(?: article| chapter| paper)?: ", re.IGNORECASE)
_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Return lower-case words with no accents or punctuation, for comparing names and titles."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _NOT_WORD.sub(" ", text.casefold()).strip()


def title_key(title: str) -> str:
    title = _RETRACTED.sub("", title) or title
    if "+" in title or "#" in title:  # C, C++ and C# are three subjects
        title = title.replace("++", " plus plus ").replace("C#", "C sharp ").replace("c#", "c sharp ")
    return fold(title).replace(" ", "") or title


LONGEST_ENDING = 7
_WORD = re.compile(r"[^\W_]+")
_ENDINGS_BEHIND = {"i": ("y",), "e": ("ing", "ed"), "l": ("ility",)}  # by a stem's last letter, which they replace


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_for(stem: str, text: str) -> str | None:
    """Find the shortest word of the text that an English stemmer could have cut to this stem."""
    starts = [stem, *(stem[:-1] + ending for ending in _ENDINGS_BEHIND.get(stem[-1:], ()))]
    longest, text = len(stem) + (LONGEST_ENDING if len(stem) > 3 else 2), text.lower()
    words = [word for start in starts for word in _words_from(start, text) if len(word) <= longest]
    return min(words, key=len, default=None)


def _words_from(start: str, text: str) -> Iterator[str]:
    place = -1
    while (place := text.find(start, place + 1)) >= 0:
        if not text[place - 1 : place].isalnum() and (word := _WORD.match(text, place)):
            yield word[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def did_you_mean(given: object, known: Iterable[str]) -> str:
    """Return a sentence to add to an error, if something known is spelt nearly like what was given."""
    return "".join(f" Did you mean {close!r}?" for close in get_close_matches(str(given), list(known), 1))
