"""Parse people's names in the forms that exports give, and make the keys that they are matched by."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from esrec.types.scripts import plain_letters
from esrec.types.text import fold

_INITIALS = re.compile(r"(?:[A-Z][.-]*){1,3}")
_CHINESE = re.compile(r"[\u3400-\u9fff,\s]+")
# nameparser cannot do this: InvenioRDM pins its version 1, which takes "Wm." and "Md." for titles.
_EXTRAS = re.compile(
    r"""
    \b(?:Dr|Prof|Professor|Sir|Mrs?|Ms)\b\.?\s+(?=\w)      # a title
    | [,\s]+(?:[JjSs]n?r|III|2nd|3rd)\.?(?=\s*(?:,|$))     # a generation
    | [,\s]+Ph\.?\s?D\b.*                                  # degrees
    | \s+(?:\([^()]*\)|"[^"]*"|“[^”]*”)                    # a nickname or a place
    """,
    re.VERBOSE,
)
_GENERATION_OR_INITIALS = ("II", "IV")
LONGEST_NAME = 100
RESPELLED = 0.7  # the least likeness of two spellings of a given name


class Name(NamedTuple):
    given: list[str]
    family: list[str]


def split_name(name: str) -> Name:
    """Split a name such as "Rao, Kiran V.", "Dr. Kiran V. Rao Jr." or "Rao KV" into given and family names."""
    return _split_by_position(_without_extras(name) if len(name) <= LONGEST_NAME else name)


def surname(name: str) -> str:
    """Return the last word of the family name in plain letters, which every form of a name agrees on."""
    return _last_word(split_name(plain_letters(name)))


def surname_as_written(name: str) -> str:
    """Return the word that stands where a surname does, even if it is "Jr.". Stored ids are made of this."""
    return _last_word(_split_by_position(name))


@lru_cache(maxsize=1 << 16)
def person_key(name: str) -> str:
    """Return the first given name, or its initial, and the surname. Stored tables of levels depend on this."""
    return _key_of(plain_letters(name))


@lru_cache(maxsize=1 << 16)
def keys_of_author(name: str) -> tuple[str, ...]:
    """Return an author's index keys: "rao", "rao k" and "rao kiran", or "rao k." if only the initial is known.

    A family name of several words has such keys as a whole and for each of its words.
    """
    given, _, last = person_key(name).rpartition(" ")
    if not given:
        return (last,)
    families = dict.fromkeys([last, *_other_family_names(plain_letters(name))])
    endings = ["", f" {given[0]}", f" {given}" + "." * (len(given) == 1)]
    return tuple(family + ending for family in families for ending in endings)


@lru_cache(maxsize=1 << 12)
def keys_sought(name: str) -> tuple[str, ...]:
    """Return the index keys of the authors whom a typed name may mean, with the family name first, last or alone."""
    words = name.split()
    readings = [name]
    if "," not in name and len(words) > 1:
        readings.append("".join(words))
        if all(len(fold(word)) == 1 for word in words[2:]):
            readings.append(f"{words[0]}, {' '.join(words[1:])}")
        if all(map(str.islower, words[:-1])) and words[-1].istitle():  # "van der Kolk" may be filed under K
            readings.append(words[-1])
    keys = []
    for key_of in (person_key, _key_of):  # a catalogue of format 2 has its keys with ø and ł
        for given, _, family in (key_of(reading).rpartition(" ") for reading in readings):
            keys += [f"{family} {given}", f"{family} {given[0]}."] if given else [family]
    return tuple(dict.fromkeys(keys))


def _without_extras(name: str) -> str:
    """Drop titles, generations, degrees, nicknames, and whatever follows a second comma."""
    bare = ",".join(_EXTRAS.sub("", name).split(",")[:2])
    before, _, last = bare.rpartition(" ")
    if last in _GENERATION_OR_INITIALS and " " in before:  # in "Ivanov II" they are initials
        bare = before.rstrip(",")
    return bare or name


def _split_by_position(name: str) -> Name:
    before, comma, after = name.partition(",")
    words = before.split()
    if comma:
        return Name(after.split(), words)
    end = len(words)
    while end > 1 and _INITIALS.fullmatch(words[end - 1]) and not words[0].endswith("."):
        end -= 1
    return Name(words[end:], words[:end]) if end < len(words) else Name(words[:-1], words[-1:])


def _last_word(name: Name) -> str:
    return fold(name.family[-1]).rpartition(" ")[2] if name.family else ""


def _key_of(name: str) -> str:
    if _CHINESE.fullmatch(name):
        return _closed_up(name)
    given, family = split_name(name)
    words = [*given, *family]
    if len(words) < 2:
        return _closed_up("".join(words))
    first, last = words[0], words[-1]
    in_capitals = len(first) >= 3 and last.isupper()  # "ANN LIND" has no initials
    if _INITIALS.fullmatch(first) and not in_capitals:
        first = first[0]
    return f"{_closed_up(first)} {_closed_up(last)}"


def _other_family_names(name: str) -> list[str]:
    """Return what else may be typed for a family name: "ortega" and "ortegasalas" for Ortega Salas, Marta."""
    given, family = split_name(name)
    parts = fold(" ".join(word for word in family if not word.islower())).split()
    if "," not in name:  # then a middle name may belong to it
        family = [word for word in given[1:] if not _INITIALS.fullmatch(word)] + family
    tails = [_closed_up("".join(family[start:])) for start in range(max(len(family) - 4, 0), len(family) - 1)]
    return [part for part in (*parts, *tails) if len(part) > 1]


def given_names_differ(one: str, other: str) -> bool:
    """Tell whether two names have no given name that could be the same, whether shortened or spelled another way."""
    ones, others = _given_names(one), _given_names(other)
    return bool(ones and others) and not any(_could_be_one(a, b) for a in ones for b in others)


def _given_names(name: str) -> list[str]:
    given = split_name(name).given
    apart = [" ".join(word) if _INITIALS.fullmatch(word) else word for word in given]
    return fold(plain_letters(" ".join(apart))).split()


def _could_be_one(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one) or SequenceMatcher(None, one, other).ratio() >= RESPELLED


def could_be_full_name(text: str) -> bool:
    if _CHINESE.fullmatch(text):
        return 2 <= len(text) <= 4
    return 2 <= len(text.replace(",", " ").split()) <= 4 and not any(map(str.isdigit, text))


def _closed_up(text: str) -> str:
    return fold(text).replace(" ", "")
