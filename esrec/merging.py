"""Decides whether a record is a paper that the catalogue has, and what the two make together."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from esrec.identity import fingerprint, surname, title_key
from esrec.model import Article

UNITED = ("keywords", "references", "issn")
FULLEST = ("authors", "affiliations")
NEAR_TITLE = 0.9


class Origin(NamedTuple):
    """Where a stored article last came from."""

    file: str
    run: str


def find(new: Article, origin: Origin, stored: Iterable[Article]) -> Article | None:
    """`stored` holds the articles that share an id, a DOI or a fingerprint with `new`."""
    matches = [(strength, old) for old in stored if (strength := _strength(new, origin, old))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def merge(old: Article, new: Article, origin: Origin) -> Article:
    """New values win, but a sparser record from another file erases nothing."""
    merged = old | new | {"id": old["id"]}
    if _origin(old).file == origin.file and _origin(old).run != origin.run and _ids(old) >= _ids(new):
        return merged  # the same file, corrected
    for key in UNITED:
        if key in old and key in new:
            known = {value.casefold() for value in old[key]}
            merged[key] = old[key] + [value for value in new[key] if value.casefold() not in known]
    for key in FULLEST:
        if key in old and key in new:
            merged[key] = max(old[key], new[key], key=lambda names: (len(names), len("".join(names))))
    for key in ("title", "abstract"):
        if key in old and key in new and title_key(old[key]).startswith(title_key(new[key])):
            merged[key] = old[key]
    return merged


def could_be(one: Article, other: Article) -> bool:
    """For two records of one title. A preprint may be a year older."""
    years = abs(one["year"] - other["year"]) if "year" in one and "year" in other else 0
    return years <= 1 and not _differ(one, other, "doi") and not _other_author(one, other)


def retitled(old: Article, new: Article) -> bool:
    """The titles differ by more than a typo or a subtitle."""
    if "title" not in new:
        return False
    shorter, longer = sorted((title_key(old["title"]), title_key(new["title"])), key=len)
    if shorter == longer or (len(shorter) >= 20 and longer.startswith(shorter) and len(longer) - len(shorter) > 8):
        return False
    numbered_alike = re.findall(r"\d+", shorter) == re.findall(r"\d+", longer)
    return not numbered_alike or SequenceMatcher(None, shorter[:300], longer[:300]).ratio() < NEAR_TITLE


def _strength(new: Article, origin: Origin, old: Article) -> int:
    """0 for another paper."""
    if _differ(new, old, "doi"):
        return 0
    same_id = bool(_ids(new) & _ids(old))
    same_doi = "doi" in new and "doi" in old
    if "title" not in new:
        return 2 * same_doi + same_id
    same_title = title_key(new["title"]) == title_key(old["title"])
    if not same_title and _origin(old) == origin:
        return 0  # one file lists both, as a book's chapters share its DOI
    if same_doi:
        return 4 + same_id + 2 * same_title
    if same_id:
        return 3 * _is_revision(new, origin, old)
    if fingerprint(new) != fingerprint(old):
        return 0
    if "id" in new and _origin(old) == origin:
        return 0  # the file tells them apart
    stored_by_hash = old["id"] == fingerprint(new) and ("id" not in new or _origin(old).file == origin.file)
    return int((stored_by_hash and "doi" not in new) or ("year" in new and "authors" in new))


def _is_revision(new: Article, origin: Origin, old: Article) -> bool:
    """Two sheets may both number their rows from 1, so an id alone proves little."""
    conflicts = _differ(new, old, "year") + _other_author(new, old)
    same_file = _origin(old).file == origin.file
    if "abstract" in new and new["abstract"] == old.get("abstract") and not conflicts:
        return True
    if retitled(old, new):
        return same_file and not conflicts
    return same_file or conflicts < 2


def _ids(article: Article) -> set[str]:
    return {article["id"], *article.get("aliases", ())} if "id" in article else set()


def _origin(article: Article) -> Origin:
    return Origin(*article.get("origin", ("", "")))


def _differ(one: Article, other: Article, key: str) -> bool:
    return key in one and key in other and one[key] != other[key]


def _other_author(one: Article, other: Article) -> bool:
    return "authors" in one and "authors" in other and surname(one["authors"][0]) != surname(other["authors"][0])
