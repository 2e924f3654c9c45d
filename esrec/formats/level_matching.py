"""Look up an article's venue, authors and affiliations in a table of levels."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from esrec.types.article import LevelTable
from esrec.types.people import person_key
from esrec.types.text import fold

_FILLERS = frozenset({"the", "of", "on", "and", "in", "for", "at", "proceedings", "proc", "annual"})
_SPONSORS = frozenset({"ieee", "acm", "cvf", "rsj", "ifip", "siam", "usenix"})
_MEETINGS = frozenset({"conference", "symposium", "workshop", "meeting", "congress"})
_GENERAL = _FILLERS | _SPONSORS | _MEETINGS | {"international", "joint", "engineering", "systems", "computer"}
_EDITION = re.compile(
    r"(?:19|20)\d\d|\d+(?:st|nd|rd|th)|first|second|third|(?:twen|thir|for|fif|six)t(?:y|ieth)"
    r"|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|[a-z]+teen)th"
)
_BRACKETS = re.compile(r"\(([ -'*-~]*)\)")  # not "(社会科学版)", which names another journal
_SIDE_EVENT = re.compile(r"workshop|companion|adjunct|poster|extended abstracts|demonstration", re.IGNORECASE)
_YEAR = r"\s?(?:['’]\d\d|-?(?:19|20)\d\d)"
_ACRONYM = re.compile(rf"(?:(?:IEEE|ACM) |\d{{4}} )?([\w&+/-]{{2,20}}?)(?:{_YEAR})?")
_DATED_ACRONYM = re.compile(rf"(?<![\w-])([A-Za-z][A-Za-z&+-]{{1,19}}){_YEAR}\b")
_ABBREVIATIONS = {
    "univ": "university",
    "inst": "institute",
    "technol": "technology",
    "natl": "national",
    "acad": "academy",
    "sci": "science",
    "sciences": "science",
    "coll": "college",
    "hosp": "hospital",
    "ctr": "center",
    "centre": "center",
}
_CHINESE_INSTITUTION = re.compile("大学|学院|研究院|研究所|医院|公司")


def venue_level(table: LevelTable, venue: str | None, issns: Sequence[str]) -> float | None:
    """Look up a venue's level by ISSN, then by name, then by acronym."""
    if (level := _best(table.by_issn, issns)) is not None or not venue:
        return level
    names, acronyms = _venue_keys(venue, bool(issns))
    for levels, keys in ((table.by_name, names), (table.by_acronym, acronyms)):
        for key in keys:
            if key in levels:
                return levels[key]
    return None


def author_rank(table: LevelTable, authors: Sequence[str]) -> float | None:
    return _best(table.by_name, map(person_key, authors))


def affiliation_rank(table: LevelTable, affiliations: Sequence[str]) -> float | None:
    return _best(table.by_name, (key for affiliation in affiliations for key in _institutions(affiliation)))


def _best(levels: dict[str, float], keys: Iterable[str]) -> float | None:
    return max((levels[key] for key in keys if key in levels), default=None)


def venue_key(name: str) -> str:
    """Reduce a venue's name to what stays the same from year to year, and from one database to another."""
    words = [word for word in fold(name).split() if word not in _FILLERS]
    if not _MEETINGS.isdisjoint(words):  # "IEEE Software" is not "Software", so journals keep theirs
        words = [word for word in words if word not in _SPONSORS and not _EDITION.fullmatch(word)]
    return "".join(word for word in words if not (len(word) == 4 and word.isdigit())) or fold(name)


def is_side_event(venue: str) -> bool:
    return bool(_SIDE_EVENT.search(venue))


def is_meeting(venue: str) -> bool:
    return not _MEETINGS.isdisjoint(fold(venue).split())


def could_be_one_venue(one: str, other: str) -> bool:
    """Tell whether two names, however abbreviated, may mean one venue. A workshop is not its conference."""
    if is_side_event(without_brackets(one)) != is_side_event(without_brackets(other)):
        return False
    shorter, longer = sorted((one, other), key=lambda venue: len("".join(_naming_words(venue))))
    words, full = _naming_words(without_brackets(shorter)), _words(longer)
    found = [word for word in words if any(_abbreviates(word, full[start:]) for start in range(len(full)))]
    return len(found) > len(words) * 2 / 3 or not words


def _words(venue: str) -> list[str]:
    return ["arxiv" if word == "corr" else word for word in fold(venue[:300]).split()]  # DBLP's name for it


def _naming_words(venue: str) -> list[str]:
    words = (word for word in _words(venue) if word not in _FILLERS and word not in _SPONSORS)
    return [word for word in words if not _EDITION.fullmatch(word) and not word.isdigit()]


def _abbreviates(short: str, words: Sequence[str]) -> bool:
    """Tell whether `short` abbreviates the first word, as Natl does, or the starts of several, as NeurIPS does."""
    if not short or not words:
        return not short
    letters = iter(words[0])
    if short[0] == words[0][0] and all(letter in letters for letter in short):
        return True
    starts = [size for size in range(1, min(len(short), 5)) if words[0].startswith(short[:size])]
    skips = [0] if words[0] in _FILLERS else []
    return any(_abbreviates(short[size:], words[1:]) for size in starts + skips)


def without_brackets(name: str) -> str:
    return _BRACKETS.sub(" ", name)


def acronym_key(text: str) -> str:
    return fold(text).replace(" ", "")


def acronyms_in(name: str) -> list[str]:
    """Find the acronyms in a name such as "CHI", "CHI '21", "... (CHI)" or "..., CHI 2021, Yokohama"."""
    is_aside = is_side_event(name)  # which does not share the rank of the conference that it names
    bracketed = _BRACKETS.findall(name) if not is_aside or name.rstrip().endswith(")") else []
    found = [match[1] for text in (name, *bracketed[-2:]) if (match := _ACRONYM.fullmatch(text.strip()))]
    found += [] if is_aside else _DATED_ACRONYM.findall(name)
    return [acronym_key(word) for word in found if sum(map(str.isupper, word)) > 1 and word.lower() not in _SPONSORS]


@lru_cache(maxsize=1 << 16)
def _venue_keys(venue: str, has_issn: bool) -> tuple[list[str], list[str]]:
    bare = without_brackets(venue)
    names = [venue, bare]
    if is_meeting(bare) and not _SIDE_EVENT.search(bare):
        names += re.split(r"[,:]| - ", bare)[:2]  # before the place and the dates, or after "CHI '21:"
        names[2:] = [name for name in names[2:] if is_meeting(name)]
    acronyms = acronyms_in(venue)
    if word := _ACRONYM.fullmatch(venue):  # "acl" is an acronym; the journals "Networks" and "IEEE Micro" are not
        is_journal = venue.endswith(word[1]) and (has_issn or (word[1] != venue and word[1].istitle()))
        acronyms = [] if is_journal else [acronym_key(word[1])]
    keys = [key for acronym in acronyms for key in _acronym_lookups(acronym, venue)]
    return list(dict.fromkeys(map(venue_key, names))), keys


def acronym_entries(acronym: str, name: str) -> list[str]:
    """Return a venue's keys in `by_acronym`: the acronym alone, and with each topic of its name, or else with "*".

    Many conferences share an acronym, so a venue whose name is spelled out must share a topic too.
    """
    return [acronym, *(f"{acronym} {topic}" for topic in _topics(name, acronym) or ["*"])]


def _acronym_lookups(acronym: str, venue: str) -> list[str]:
    topics = _topics(venue, acronym)
    return [f"{acronym} {topic}" for topic in (*topics, "*")] if topics else [acronym]


def _topics(name: str, acronym: str) -> list[str]:
    """Return the first five letters of each word that says what a conference is about."""
    words = (word for word in fold(name).split() if word not in _GENERAL and not _EDITION.fullmatch(word))
    return [word[:5] for word in words if len(word) > 2 and not word.startswith(acronym) and word not in acronym]


def affiliation_key(name: str) -> str:
    return "".join(_ABBREVIATIONS.get(word, word) for word in fold(name).split() if word not in _FILLERS)


@lru_cache(maxsize=1 << 16)
def _institutions(affiliation: str) -> list[str]:
    """Return an address's keys, from whole parts only: Nanjing University is not Nanjing University of Posts."""
    parts = re.split(r"[,，()]", affiliation)
    pairs = map(" ".join, pairwise(parts))  # "University of California, Berkeley"
    starts = (affiliation[: end.end()] for end in _CHINESE_INSTITUTION.finditer(affiliation, 0, 100))
    return [affiliation_key(name) for name in (affiliation, *parts, *pairs, *starts)]
