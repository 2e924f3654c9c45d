"""Match a record to the article that the catalogue has for the same paper, by provenance, DOI, id or fingerprint."""

import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from esrec.catalog.documents import forms_of
from esrec.catalog.provenance import KEY_LENGTH, has_provenance, names_of, qualified_id, record_ids
from esrec.catalog.versions import abstracts_differ, are_versions, first_authors_differ, years_apart
from esrec.formats.level_matching import could_be_one_venue
from esrec.types.article import Article
from esrec.types.identity import arxiv_id, fingerprint, plain_fingerprint
from esrec.types.languages import is_latin
from esrec.types.text import title_key

BY_PROVENANCE, BY_DOI, BY_ID, BY_FINGERPRINT = 10, 4, 3, 1  # strengths of a match; 0 is another paper
SLIP, REWORDED = 0.9, 0.6  # the least likeness of two titles that differ by a typo, and by rewording


class Arrival(NamedTuple):
    """An arrival is a record to be matched, together with its provenance."""

    article: Article
    source: str  # the source's hash
    entry: str  # for the article's provenance
    is_repeat: Callable[[Article], bool]  # has another record of this source been that article?
    has_stable_id: bool = False

    @property
    def key(self) -> str:
        return self.entry[:KEY_LENGTH]

    @property
    def qualified_ids(self) -> list[str]:
        return [qualified_id(self.source, self.article["id"])] if self.has_stable_id else []


def find_match(arrival: Arrival, stored: Iterable[Article]) -> Article | None:
    """Return the best match for the record, if any, among articles that share its id, DOI or fingerprint."""
    matches = [(strength, old) for old in stored for form in forms_of(old) if (strength := _strength(arrival, form))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def could_be(one: Article, other: Article) -> bool:
    """Return whether two records with one title are the same paper, or versions of it."""
    if one.get("type") == "book" and _differ(one, other, "volume"):
        return False
    is_same = years_apart(one, other) <= 1 and not _differ(one, other, "doi") and not first_authors_differ(one, other)
    return is_same or are_versions(one, other)


def find_overridden(arrival: Arrival, edited: Iterable[Article]) -> Article | None:
    """Match the record among overridden articles that are not in the index, whose ids may have been reused."""
    new = arrival.article

    def is_still_named(old: Article) -> bool:
        return arrival.has_stable_id or "title" not in new or has_own_doi(new, old) or titles_are_alike(new, old)

    possible = [old for old in edited if is_still_named(old) and not is_another_record(arrival.source, new, old)]
    by_id = (old for old in possible if names_of(new) & names_of(old) and not first_authors_differ(new, old))
    return find_match(arrival, possible) or next(by_id, None)


def is_another_record(source: str, new: Article, old: Article) -> bool:
    """Return whether the source has supplied the old article, but only under other ids than this record's."""
    ids = record_ids(source, old)
    return bool(ids) and "id" in new and new["id"] not in ids


def has_own_doi(new: Article, old: Article) -> bool:
    return "doi" in new and new["doi"] == old.get("doi")


def titles_are_alike(one: Article, other: Article) -> bool:
    return not retitled(one, other) or _likeness(one, other) >= SLIP


def retitled(old: Article, new: Article) -> bool:
    """Return whether the titles differ by more than spelling or a subtitle."""
    shorter, longer = sorted((title_key(old["title"]), title_key(new["title"])), key=len)
    gained_subtitle = len(shorter) >= 20 and longer.startswith(shorter) and len(longer) > len(shorter) + 8
    return shorter != longer and not gained_subtitle


def is_translation(one: str, other: str) -> bool:
    """Return whether two titles or abstracts of one paper are in two scripts."""
    return is_latin(one) != is_latin(other)


def _strength(arrival: Arrival, old: Article) -> float:
    """Score how surely the record is this article. 0 means that it is another paper."""
    new = arrival.article
    if arrival.entry in old.get("fed", ()) or (arrival.has_stable_id and has_provenance(old, arrival.key)):
        return BY_PROVENANCE
    if _differ(new, old, "doi") or _are_two_on_arxiv(new, old):
        return 0
    same_id = bool(names_of(new) & names_of(old))
    same_doi = "doi" in new and "doi" in old
    if "title" not in new:
        return 2 * same_doi + same_id
    same_title = title_key(new["title"]) == title_key(old["title"])
    if arrival.is_repeat(old) and not same_title:
        return 0  # one file lists both, as a book's chapters share its DOI
    if same_doi:
        has_own_id = same_id and new["id"] != new["doi"]
        return 0 if not has_own_id and _are_two_chapters(new, old) else BY_DOI + same_id + 2 * same_title
    if same_id:
        return BY_ID + 2 * same_title if _is_revision(arrival, old) else 0
    if _shares_fingerprint(arrival, old):
        agreeing = sum(new.get(key) == old.get(key) for key in ("abstract", "venue", "url"))
        return BY_FINGERPRINT + agreeing / 4
    return 0


def _is_revision(arrival: Arrival, old: Article) -> bool:
    """Return whether a record with the article's id is the same paper. Two sheets may both number rows from 1."""
    new, same_file = arrival.article, arrival.source in old.get("origin", ())
    conflicts = _differ(new, old, "year") + first_authors_differ(new, old)
    if title_key(new["title"]) == title_key(old["title"]):
        return same_file or conflicts < 2
    same_abstract = "abstract" in new and new["abstract"] == old.get("abstract")
    return not conflicts and (same_file or same_abstract or not retitled(old, new))


def _shares_fingerprint(arrival: Arrival, old: Article) -> bool:
    """Return whether title, year and first author match. A title alone will do only if nothing better can be had."""
    new = arrival.article
    if plain_fingerprint(new) != plain_fingerprint(old) or first_authors_differ(new, old):
        return False
    is_correction = has_provenance(old, arrival.key) and not arrival.is_repeat(old)
    if not is_correction and _are_at_two_venues(new, old):
        return False
    if arrival.is_repeat(old) and ("id" in new or _told_apart(new, old)):
        return False
    both_anonymous = "id" not in new and "doi" not in new and old["id"] == fingerprint(new)
    return arrival.source in old.get("origin", ()) or both_anonymous or ("year" in new and "authors" in new)


def _told_apart(one: Article, other: Article) -> bool:
    """Return whether one file's records with the same title, year and author are two papers, as editorials are."""
    if "abstract" in one and "abstract" in other:
        return abstracts_differ(one, other)
    return _differ(one, other, "venue") or _differ(one, other, "url")


def _are_at_two_venues(one: Article, other: Article) -> bool:
    if "venue" not in one or "venue" not in other:
        return False
    share_issn = not set(one.get("issn", ())).isdisjoint(other.get("issn", ()))
    return not share_issn and not could_be_one_venue(one["venue"], other["venue"])


def _are_two_on_arxiv(one: Article, other: Article) -> bool:
    """Return whether the ids name two versions on arXiv, such as 2101.00001v1 and 2101.00001v2."""
    if not _differ(one, other, "id") or not (arxiv_id(one["id"]) and arxiv_id(other["id"])):
        return False
    versions = [re.search(r"v\d+$", article["id"]) for article in (one, other)]
    return len({version[0] for version in versions if version}) == 2


def _are_two_chapters(one: Article, other: Article) -> bool:
    """Return whether records with one DOI are two chapters of a book."""
    if not retitled(one, other) or is_translation(one["title"], other["title"]):
        return False
    if first_authors_differ(one, other):
        return _likeness(one, other) < SLIP
    is_in_a_book = "chapter" in (one.get("type"), other.get("type"))
    return is_in_a_book and _likeness(one, other) < REWORDED


def _likeness(one: Article, other: Article) -> float:
    return SequenceMatcher(None, title_key(one["title"])[:199], title_key(other["title"])[:199]).ratio()


def _differ(one: Article, other: Article, key: str) -> bool:
    return key in one and key in other and one[key] != other[key]
