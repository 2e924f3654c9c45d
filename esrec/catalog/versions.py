"""Link the versions of one work: a preprint and its published form, two versions on arXiv, one paper at two venues.

Each version stays an article of its own. Its `work` holds the ids of them all, one to a line, beginning with the one to
show. If that one is retracted, every version's `work_notice` says so, and so does that of any article which a
retraction names. All versions have the `arrived` of the first, because the work is not new again.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.formats.level_matching import is_side_event
from esrec.types.article import FROM_VERSIONS, Article
from esrec.types.identity import arxiv_doi, arxiv_id, digest, normal_doi
from esrec.types.people import given_names_differ, surname, surname_as_written
from esrec.types.text import fold, title_key

LEAST_TITLE_BYTES = 18  # a shorter title, such as "Introduction", names many works
MOST_YEARS_APART = 4
MOST_VERSIONS = 50
RETRACTS = "retracts:"  # and a DOI make the key by which a retraction and its paper find each other
FIELDS_READ = (
    *("id", "doi", "title", "abstract", "authors", "year", "venue", "type", "url", "notice"),
    *("month", "version_order", "arrived", "work_keys", *FROM_VERSIONS),
)

Precedence: TypeAlias = tuple[bool, bool, bool, bool, tuple[int, int, str], str]


def work_keys(article: Article) -> list[str]:
    """Return the keys that tie versions together: they share one, or one's key is the other's DOI."""
    keys = [_arxiv_doi_of(article), article.get("published_as"), *article.get("version_of", ())]
    keys += [RETRACTS + doi for doi in article.get("retracts", ())]
    title = title_key(article.get("title", ""))
    if "authors" in article and len(title.encode()) >= LEAST_TITLE_BYTES:
        first = article["authors"][0]
        keys += [digest(title, name) for name in dict.fromkeys([surname_as_written(first), surname(first)])]
    return [key for key in keys if key]


def is_preprint(article: Article) -> bool:
    on_arxiv = article.get("doi", "").startswith("10.48550/") or "arxiv" in article.get("venue", "").lower()
    return on_arxiv or article.get("type") == "preprint"


def are_versions(one: Article, other: Article) -> bool:
    ones, others = (set(article.get("work_keys") or work_keys(article)) for article in (one, other))
    shared = ones & others
    if one.get("doi") in others or other.get("doi") in ones or any(key.startswith("10.") for key in shared):
        return True
    is_notice = any(article.get("notice", "retracted") != "retracted" for article in (one, other))
    is_another_paper = is_notice or _recurs(one, other) or first_authors_differ(one, other)
    return bool(shared) and years_apart(one, other) <= MOST_YEARS_APART and not is_another_paper


def first_authors_differ(one: Article, other: Article) -> bool:
    """Return whether the first authors are two people. One abstract outweighs given names, as of Bill and William."""
    if "authors" not in one or "authors" not in other:
        return False
    first, others_first = one["authors"][0], other["authors"][0]
    if surname(first) != surname(others_first):
        return True
    share_abstract = "abstract" in one and "abstract" in other and not abstracts_differ(one, other)
    return not share_abstract and given_names_differ(first, others_first)


def years_apart(one: Article, other: Article) -> int:
    return abs(int(one["year"] - other["year"])) if "year" in one and "year" in other else 0


def abstracts_differ(one: Article, other: Article) -> bool:
    fewer, more = sorted((set(fold(article["abstract"]).split()) for article in (one, other)), key=len)
    return len(fewer & more) <= len(fewer) / 2


def link_all(index: ArticleIndex, removed: Sequence[Article]) -> None:
    tying = [key for key, holders in index.values("work_keys") if holders > 1 or _names_another(key)]
    linked_so_far = [work for work, _ in index.values("work")]
    marked_so_far = [article["id"] for article in index.having_field("work_notice")]
    of_removed = [key for article in removed for key in links_of(article)]
    link(index, [*tying, *linked_so_far, *marked_so_far, *of_removed], removed)


def link(index: ArticleIndex, keys: Iterable[str], removed: Sequence[Article]) -> None:
    """Update the links of the works that have these keys. A key may be a work key, a DOI or lines of ids.

    `removed` are the articles that were removed by hand. A retracted one goes on marking its preprint.
    """
    for batch in batched(keys, ARTICLES_PER_BATCH):
        articles, gone = _with_all_related(index, {line for key in batch for line in key.split("\n")}, removed)
        retracted_dois = {doi for article in articles for doi in _retracted_by(article)}
        retracted = [article for article in gone if _is_retracted(article, retracted_dois)]
        stale = {
            version["id"]: fields
            for work in _works(articles)
            for version, fields in _linked(work, retracted_dois, retracted)
            if any(version.get(key) != value for key, value in fields.items())
        }
        if stale:
            index.update(stale)
            index.refresh()


def links_of(article: Article) -> set[str]:
    """Return every key, DOI and id by which another version, or a retraction, may be tied to the article."""
    ids = (article.get("work") or "").split("\n")
    by_doi = [article["doi"], RETRACTS + article["doi"]] if "doi" in article else []
    return set(filter(None, [*article.get("work_keys", ()), *by_doi, *_retracted_by(article), *ids]))


def _retracted_by(notice: Article) -> list[str]:
    return [key.removeprefix(RETRACTS) for key in notice.get("work_keys", ()) if key.startswith(RETRACTS)]


def _names_another(key: str) -> bool:
    """Return whether the key names an article that does not hold the key itself, such as a published form."""
    return key.startswith(RETRACTS) or (bool(normal_doi(key)) and not arxiv_id(key))


def _with_all_related(
    index: ArticleIndex, keys: set[str], removed: Sequence[Article]
) -> tuple[list[Article], list[Article]]:
    """Return all that is tied to the keys, at any remove: the catalogue's articles, and the removed ones."""
    found: dict[str, Article] = {}
    gone: list[Article] = []
    sought: set[str] = set()
    while keys:
        found |= index.holding(("work_keys", "doi", "id"), keys, FIELDS_READ)
        sought |= keys
        gone = [article for article in removed if links_of(article) & sought]
        keys = {key for article in (*found.values(), *gone) for key in links_of(article)} - sought
    return list(found.values()), gone


def _works(articles: Collection[Article]) -> Iterator[list[Article]]:
    """Group the articles into works. One with no other version is a work of its own."""
    work_of = {article["id"]: [article] for article in articles}
    by_key = defaultdict(list)
    for article in articles:
        for key in {*article.get("work_keys", ()), article.get("doi")} - {None}:
            by_key[key].append(article)
    for sharing in (sharing for sharing in by_key.values() if len(sharing) <= MOST_VERSIONS):
        for one, other in combinations(sharing, 2):
            if work_of[one["id"]] is not work_of[other["id"]] and are_versions(one, other):
                joined = work_of[one["id"]] + work_of[other["id"]]
                work_of.update((article["id"], joined) for article in joined)
    return (work for id, work in work_of.items() if work[0]["id"] == id)


def _linked(
    work: list[Article], retracted_dois: set[str], retracted_and_removed: Sequence[Article]
) -> Iterator[tuple[Article, Article]]:
    """Yield each version with the fields that it should store. They are None where nothing is to be linked."""

    def precedence(article: Article) -> Precedence:
        return _precedence(article, _is_retracted(article, retracted_dois))

    versions = sorted(work, key=precedence, reverse=True)
    is_linked = 1 < len(work) <= MOST_VERSIONS
    shared: Article = {"work": "\n".join(version["id"] for version in versions) if is_linked else None}
    if is_linked:
        shared["arrived"] = min(version.get("arrived") or "" for version in work) or None
    removed = [article for article in retracted_and_removed if any(are_versions(article, other) for other in work)]
    foremost = max([versions[0], *removed], key=precedence)
    marks_all = (is_linked or foremost is not versions[0]) and _is_retracted(foremost, retracted_dois)
    for version in work:
        is_marked = marks_all or version.get("doi") in retracted_dois
        yield version, shared | {"work_notice": "retracted" if is_marked else None}


def _precedence(article: Article, is_retracted: bool) -> Precedence:
    """Return a sort key that prefers the published form, one not retracted, a main venue, a DOI, then the latest."""
    is_published = not is_preprint(article)
    stands = is_published and not is_retracted  # a second publication may be retracted for being one
    is_main = not is_side_event(article.get("venue", ""))
    date = article.get("year", 0), article.get("month", 0), article.get("version_order", "")
    id_by_its_numbers = re.sub(r"\d+", lambda number: number[0].zfill(12), article["id"])  # v10 follows v9
    return is_published, stands, is_main, "doi" in article, date, id_by_its_numbers


def _is_retracted(article: Article, retracted_dois: set[str]) -> bool:
    return article.get("notice") == "retracted" or article.get("doi") in retracted_dois


def _recurs(one: Article, other: Article) -> bool:
    """Return whether the title recurs in one venue, as that of a regular column or a yearly report does."""
    if one.get("venue", "one") != other.get("venue", "other"):
        return False
    return abstracts_differ(one, other) if "abstract" in one and "abstract" in other else years_apart(one, other) > 0


def _arxiv_doi_of(article: Article) -> str | None:
    names = (article.get(key, "") for key in ("doi", "id", "url", "venue"))
    return next(filter(None, map(arxiv_doi, names)), None)
