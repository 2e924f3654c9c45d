"""Match a record to the article that the catalogue has for the same paper, by provenance, DOI, id or fingerprint.

An article's provenance is stored in `fed`, so that loading a record again unchanged changes nothing, whatever came
between. Each entry is a key (a hash of the source and the record's own id), followed by a hash of the record's values.
"""

import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from hashlib import blake2b
from typing import NamedTuple

import orjson

from esrec.catalog.documents import forms_of
from esrec.catalog.versions import abstracts_differ, are_versions, years_apart
from esrec.formats.levels.matching import could_be_one_venue
from esrec.types.article import Article, Origin
from esrec.types.identity import arxiv_id, digest, fingerprint
from esrec.types.people import surname
from esrec.types.text import title_key

FED_BY_IT, BY_DOI, BY_ID, BY_FINGERPRINT = 10, 4, 3, 1  # strengths of a match; 0 is another paper
SLIP, REWORDED = 0.9, 0.6  # how alike two titles of one paper are at least
KEY_LENGTH = 10


class Arrival(NamedTuple):
    """A record, with where it comes from."""

    article: Article
    source: str  # its hash
    entry: str  # for the article's `fed`
    is_repeat: Callable[[Article], bool]  # has another record of this source been that article?
    has_stable_id: bool = False

    @property
    def key(self) -> str:
        return self.entry[:KEY_LENGTH]


def same_paper(arrival: Arrival, stored: Iterable[Article]) -> Article | None:
    """`stored` holds the articles that share an id, a DOI or a fingerprint with the record."""
    matches = [(strength, old) for old in stored for form in forms_of(old) if (strength := _strength(arrival, form))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def could_be(one: Article, other: Article) -> bool:
    """For two records of one title: they are the same paper, or versions of it."""
    is_same = years_apart(one, other) <= 1 and not _differ(one, other, "doi") and not _other_author(one, other)
    return is_same or are_versions(one, other)


def edited_paper(arrival: Arrival, edited: Iterable[Article]) -> Article | None:
    """Among articles that were edited by hand and are not in the index. Their id may be another paper's by now."""
    new = arrival.article

    def is_still_named(old: Article) -> bool:
        return arrival.has_stable_id or "title" not in new or has_own_doi(new, old) or titles_are_alike(new, old)

    possible = [old for old in edited if is_still_named(old) and not is_another_record(arrival.source, new, old)]
    by_id = (old for old in possible if names_of(new) & names_of(old) and not _other_author(new, old))
    return same_paper(arrival, possible) or next(by_id, None)


def is_another_record(source: str, new: Article, old: Article) -> bool:
    """The source has fed that article, but under other ids than this record's."""
    names = {name for name in names_of(old) if was_fed_by(old, key_of(source, name))}
    return bool(names) and "id" in new and new["id"] not in names


def has_own_doi(new: Article, old: Article) -> bool:
    return "doi" in new and new["doi"] == old.get("doi")


def titles_are_alike(one: Article, other: Article) -> bool:
    return not retitled(one, other) or _likeness(one, other) >= SLIP


def retitled(old: Article, new: Article) -> bool:
    """The titles differ by more than spelling or a subtitle."""
    shorter, longer = sorted((title_key(old["title"]), title_key(new["title"])), key=len)
    gained_subtitle = len(shorter) >= 20 and longer.startswith(shorter) and len(longer) > len(shorter) + 8
    return shorter != longer and not gained_subtitle


def names_of(article: Article) -> set[str]:
    return {article["id"], *article.get("aliases", ())} if "id" in article else set()


def _strength(arrival: Arrival, old: Article) -> float:
    new = arrival.article
    if arrival.entry in old.get("fed", ()) or (arrival.has_stable_id and was_fed_by(old, arrival.key)):
        return FED_BY_IT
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
    """Two sheets may both number their rows from 1, so an id alone proves little."""
    new, same_file = arrival.article, arrival.source in old.get("origin", ())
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
    is_correction = was_fed_by(old, arrival.key) and not arrival.is_repeat(old)
    if not is_correction and _are_at_two_venues(new, old):
        return False
    if arrival.is_repeat(old) and ("id" in new or _told_apart(new, old)):
        return False
    both_anonymous = "id" not in new and "doi" not in new and old["id"] == fingerprint(new)
    return arrival.source in old.get("origin", ()) or both_anonymous or ("year" in new and "authors" in new)


def _told_apart(one: Article, other: Article) -> bool:
    """For two records of one file with the same title, year and author, such as two editorials."""
    if "abstract" in one and "abstract" in other:
        return abstracts_differ(one, other)
    return _differ(one, other, "venue") or _differ(one, other, "url")


def _are_at_two_venues(one: Article, other: Article) -> bool:
    if "venue" not in one or "venue" not in other:
        return False
    share_issn = not set(one.get("issn", ())).isdisjoint(other.get("issn", ()))
    return not share_issn and not could_be_one_venue(one["venue"], other["venue"])


def _are_two_on_arxiv(one: Article, other: Article) -> bool:
    """Such as 2101.00001v1 and 2101.00001v2."""
    if not _differ(one, other, "id") or not (arxiv_id(one["id"]) and arxiv_id(other["id"])):
        return False
    versions = [re.search(r"v\d+$", article["id"]) for article in (one, other)]
    return len({version[0] for version in versions if version}) == 2


def _are_two_chapters(one: Article, other: Article) -> bool:
    """For two records with one DOI. A title in another script is a translation."""
    if not retitled(one, other) or title_key(one["title"]).isascii() != title_key(other["title"]).isascii():
        return False
    if _other_author(one, other):
        return _likeness(one, other) < SLIP
    is_in_a_book = "chapter" in (one.get("type"), other.get("type"))
    return is_in_a_book and _likeness(one, other) < REWORDED


def _likeness(one: Article, other: Article) -> float:
    return SequenceMatcher(None, title_key(one["title"])[:199], title_key(other["title"])[:199]).ratio()


def _differ(one: Article, other: Article, key: str) -> bool:
    return key in one and key in other and one[key] != other[key]


def _other_author(one: Article, other: Article) -> bool:
    return "authors" in one and "authors" in other and surname(one["authors"][0]) != surname(other["authors"][0])


def key_of(source: str, id: str) -> str:
    return digest(source, id)[:KEY_LENGTH]


def entry_for(source: str, values: Article) -> str:
    content = blake2b(orjson.dumps(values, option=orjson.OPT_SORT_KEYS), digest_size=5).hexdigest()
    return key_of(source, values.get("id", "")) + content


def was_fed_by(article: Article, key: str) -> bool:
    return any(entry.startswith(key) for entry in article.get("fed", ()))


def fed_by_others(article: Article, key: str) -> list[str]:
    return [entry for entry in article.get("fed", ()) if not entry.startswith(key)]


def source_hash(origin: Origin) -> str:
    """As a stored article's `origin` lists it."""
    return digest(origin.name)[:10]
