"""Decides whether a record is a paper that the catalogue has, and what the two make together.

A stored article's `origin` lists the files that fed it; a file that holds it twice is listed twice.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from esrec.identity import fingerprint, fold, surname, title_key
from esrec.model import COUNT_KEYS, Article

UNITED = ("keywords", "references", "issn")
FULLEST = ("authors", "affiliations")


class Arrival(NamedTuple):
    """A record, with where it comes from."""

    article: Article
    file: str
    is_repeat: Callable[[str], bool]  # has an earlier record of this file, in this run, been the article with this id?


def find(arrival: Arrival, stored: Iterable[Article]) -> Article | None:
    """`stored` holds the articles that share an id, a DOI or a fingerprint with the record."""
    matches = [(strength, old) for old in stored if (strength := _strength(arrival, old))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def merge(old: Article, arrival: Arrival) -> Article:
    """A corrected file and a file of counts replace values. Any other record erases nothing."""
    new, repeat = arrival.article, arrival.is_repeat(old["id"])
    if "title" not in new or (old.get("origin") == [arrival.file] and not repeat and names_of(old) >= names_of(new)):
        return old | new | {"id": old["id"]}
    # The newer record leads, unless it is a repeat; but one with a DOI leads one that has only a title to go by.
    named = "doi" in new or bool(names_of(new) & names_of(old))
    leads = named if "doi" in old and not repeat else ("doi" in new and "doi" not in old) or not repeat
    merged = (old | new if leads and new.get("type") != "preprint" else new | old) | {"id": old["id"]}
    for key in old.keys() & new.keys():
        if key in UNITED:
            known = {value.casefold() for value in old[key]}
            merged[key] = old[key] + [value for value in new[key] if value.casefold() not in known]
        elif key in FULLEST:
            merged[key] = max(old[key], new[key], key=lambda names: (len(names), len("".join(names))))
        elif key in COUNT_KEYS:
            merged[key] = max(old[key], new[key])
        elif key in ("title", "abstract") and _one_begins_the_other(old[key], new[key]):
            merged[key] = max(old[key], new[key], key=lambda text: len(title_key(text)))
    return merged


def origin_after(old: Article, arrival: Arrival) -> list[str]:
    origin: list[str] = old.get("origin", [])
    second = arrival.is_repeat(old["id"]) or not names_of(old) >= names_of(arrival.article)
    return [*origin, arrival.file] if arrival.file not in origin or (second and len(origin) == 1) else origin


def could_be(one: Article, other: Article) -> bool:
    """For two records of one title. A preprint may be a year older."""
    years = abs(one["year"] - other["year"]) if "year" in one and "year" in other else 0
    return years <= 1 and not _differ(one, other, "doi") and not _other_author(one, other)


def retitled(old: Article, new: Article) -> bool:
    """The titles differ by more than spelling or a subtitle."""
    shorter, longer = sorted((title_key(old["title"]), title_key(new["title"])), key=len)
    return shorter != longer and not (
        len(shorter) >= 20 and longer.startswith(shorter) and len(longer) > len(shorter) + 8
    )


def names_of(article: Article) -> set[str]:
    return {article["id"], *article.get("aliases", ())} if "id" in article else set()


def _strength(arrival: Arrival, old: Article) -> float:
    """0 for another paper."""
    new = arrival.article
    if _differ(new, old, "doi"):
        return 0
    same_id = bool(names_of(new) & names_of(old))
    same_doi = "doi" in new and "doi" in old
    if "title" not in new:
        return 2 * same_doi + same_id
    same_title = title_key(new["title"]) == title_key(old["title"])
    repeat, same_file = arrival.is_repeat(old["id"]), arrival.file in old.get("origin", ())
    if repeat and not same_title:
        return 0  # one file lists both, as a book's chapters share its DOI
    if same_doi:
        return 4 + same_id + 2 * same_title
    if same_id:
        return 3 * _is_revision(new, old, same_file)
    if fingerprint(new) != fingerprint(old) or (repeat and ("id" in new or _told_apart(new, old))):
        return 0
    anonymous = "id" not in new and "doi" not in new and old["id"] == fingerprint(new)
    if same_file or anonymous or ("year" in new and "authors" in new):
        return 1 + sum(new.get(key) == old.get(key) for key in ("abstract", "venue", "url")) / 4
    return 0


def _is_revision(new: Article, old: Article, same_file: bool) -> bool:
    """Two sheets may both number their rows from 1, so an id alone proves little."""
    conflicts = _differ(new, old, "year") + _other_author(new, old)
    if title_key(new["title"]) == title_key(old["title"]):
        return same_file or conflicts < 2
    same_abstract = "abstract" in new and new["abstract"] == old.get("abstract")
    return not conflicts and (same_file or same_abstract or not retitled(old, new))


def _told_apart(one: Article, other: Article) -> bool:
    """For two records of one file with the same title, year and author, such as two editorials."""
    if "abstract" in one and "abstract" in other:
        fewer, more = sorted((set(fold(article["abstract"]).split()) for article in (one, other)), key=len)
        return len(fewer & more) <= len(fewer) / 2
    return _differ(one, other, "venue") or _differ(one, other, "url")


def _one_begins_the_other(one: str, other: str) -> bool:
    shorter, longer = sorted((title_key(one), title_key(other)), key=len)
    return longer.startswith(shorter)


def _differ(one: Article, other: Article, key: str) -> bool:
    return key in one and key in other and one[key] != other[key]


def _other_author(one: Article, other: Article) -> bool:
    return "authors" in one and "authors" in other and surname(one["authors"][0]) != surname(other["authors"][0])
