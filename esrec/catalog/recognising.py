"""Decides whether a record is a paper that the catalogue has."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from esrec.model.article import Article
from esrec.model.folding import fold, title_key
from esrec.model.identity import fingerprint
from esrec.model.people import surname

BY_DOI, BY_ID, BY_FINGERPRINT = 4, 3, 1  # strengths of a match; 0 is another paper


class Arrival(NamedTuple):
    """A record, with where it comes from."""

    article: Article
    file: str
    is_repeat: Callable[[str], bool]  # has an earlier record of this file, in this run, been the article with this id?


def same_paper(arrival: Arrival, stored: Iterable[Article]) -> Article | None:
    """`stored` holds the articles that share an id, a DOI or a fingerprint with the record."""
    matches = [(strength, old) for old in stored if (strength := _strength(arrival, old))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def could_be(one: Article, other: Article) -> bool:
    """For two records of one title. A preprint may be a year older."""
    years = abs(one["year"] - other["year"]) if "year" in one and "year" in other else 0
    return years <= 1 and not _differ(one, other, "doi") and not _other_author(one, other)


def retitled(old: Article, new: Article) -> bool:
    """The titles differ by more than spelling or a subtitle."""
    shorter, longer = sorted((title_key(old["title"]), title_key(new["title"])), key=len)
    gained_subtitle = len(shorter) >= 20 and longer.startswith(shorter) and len(longer) > len(shorter) + 8
    return shorter != longer and not gained_subtitle


def names_of(article: Article) -> set[str]:
    return {article["id"], *article.get("aliases", ())} if "id" in article else set()


def _strength(arrival: Arrival, old: Article) -> float:
    new = arrival.article
    if _differ(new, old, "doi"):
        return 0
    same_id = bool(names_of(new) & names_of(old))
    same_doi = "doi" in new and "doi" in old
    if "title" not in new:
        return 2 * same_doi + same_id
    same_title = title_key(new["title"]) == title_key(old["title"])
    if arrival.is_repeat(old["id"]) and not same_title:
        return 0  # one file lists both, as a book's chapters share its DOI
    if same_doi:
        return BY_DOI + same_id + 2 * same_title
    if same_id:
        return BY_ID if _is_revision(arrival, old) else 0
    if _shares_fingerprint(arrival, old):
        agreeing = sum(new.get(key) == old.get(key) for key in ("abstract", "venue", "url"))
        return BY_FINGERPRINT + agreeing / 4
    return 0


def _is_revision(arrival: Arrival, old: Article) -> bool:
    """Two sheets may both number their rows from 1, so an id alone proves little."""
    new, same_file = arrival.article, arrival.file in old.get("origin", ())
    conflicts = _differ(new, old, "year") + _other_author(new, old)
    if title_key(new["title"]) == title_key(old["title"]):
        return same_file or conflicts < 2
    same_abstract = "abstract" in new and new["abstract"] == old.get("abstract")
    return not conflicts and (same_file or same_abstract or not retitled(old, new))


def _shares_fingerprint(arrival: Arrival, old: Article) -> bool:
    """A title alone is enough only where nothing better can be had."""
    new = arrival.article
    if fingerprint(new) != fingerprint(old):
        return False
    if arrival.is_repeat(old["id"]) and ("id" in new or _told_apart(new, old)):
        return False
    both_anonymous = "id" not in new and "doi" not in new and old["id"] == fingerprint(new)
    return arrival.file in old.get("origin", ()) or both_anonymous or ("year" in new and "authors" in new)


def _told_apart(one: Article, other: Article) -> bool:
    """For two records of one file with the same title, year and author, such as two editorials."""
    if "abstract" in one and "abstract" in other:
        fewer, more = sorted((set(fold(article["abstract"]).split()) for article in (one, other)), key=len)
        return len(fewer & more) <= len(fewer) / 2
    return _differ(one, other, "venue") or _differ(one, other, "url")


def _differ(one: Article, other: Article, key: str) -> bool:
    return key in one and key in other and one[key] != other[key]


def _other_author(one: Article, other: Article) -> bool:
    return "authors" in one and "authors" in other and surname(one["authors"][0]) != surname(other["authors"][0])
