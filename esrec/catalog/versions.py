"""Link the versions of one work: a preprint and its published form, two versions on arXiv, one paper at two venues.

Each version stays an article of its own. Its `work` holds the ids of them all, one to a line, beginning with the one to
show. If that one is retracted, every version's `work_notice` says so.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations

from esrec.engine.connection import batched
from esrec.engine.stores.article_writes import ARTICLES_PER_BATCH, ArticleIndex
from esrec.formats.level_matching import is_side_event
from esrec.types.article import FROM_VERSIONS, Article
from esrec.types.identity import arxiv_doi, arxiv_id, digest, normal_doi
from esrec.types.people import surname
from esrec.types.text import fold, title_key

LEAST_TITLE_BYTES = 18  # a shorter title, such as "Introduction", names many works
MOST_YEARS_APART = 4
MOST_VERSIONS = 50
FIELDS_READ = (
    *("id", "doi", "title", "abstract", "authors", "year", "venue", "type", "url", "notice"),
    *("work_keys", *FROM_VERSIONS),
)


def work_keys(article: Article) -> list[str]:
    """Return the keys that tie versions together: they share one, or one's key is the other's DOI."""
    keys = [_arxiv_doi_of(article), article.get("published_as")]
    title = title_key(article.get("title", ""))
    if "authors" in article and len(title.encode()) >= LEAST_TITLE_BYTES:
        keys.append(digest(title, surname(article["authors"][0])))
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
    return bool(shared) and years_apart(one, other) <= MOST_YEARS_APART and not (is_notice or _recurs(one, other))


def years_apart(one: Article, other: Article) -> int:
    return abs(int(one["year"] - other["year"])) if "year" in one and "year" in other else 0


def abstracts_differ(one: Article, other: Article) -> bool:
    fewer, more = sorted((set(fold(article["abstract"]).split()) for article in (one, other)), key=len)
    return len(fewer & more) <= len(fewer) / 2


def link_all(index: ArticleIndex) -> None:
    tying = [key for key, holders in index.values("work_keys") if holders > 1 or _names_published_form(key)]
    linked_so_far = [work for work, _ in index.values("work")]
    link(index, [*tying, *linked_so_far])


def link(index: ArticleIndex, keys: Iterable[str]) -> None:
    """Update the links of the works that have these keys. A key may be a work key, a DOI or lines of ids."""
    for batch in batched(keys, ARTICLES_PER_BATCH):
        articles = _with_all_related(index, {line for key in batch for line in key.split("\n")})
        stale: dict[str, Article] = {}
        for work in _works(articles):
            shared = _shared_by(work)
            for version in work:
                if any(version.get(key) != value for key, value in shared.items()):
                    stale[version["id"]] = shared
        if stale:
            index.update(stale)
            index.refresh()


def links_of(article: Article) -> set[str]:
    """Return every key, DOI and id by which another version may be tied to the article."""
    ids = (article.get("work") or "").split("\n")
    return set(filter(None, [*article.get("work_keys", ()), article.get("doi"), *ids]))


def _names_published_form(key: str) -> bool:
    """Return whether the key is the DOI of a preprint's published form, which does not hold the key itself."""
    return bool(normal_doi(key)) and not arxiv_id(key)


def _with_all_related(index: ArticleIndex, keys: set[str]) -> list[Article]:
    found: dict[str, Article] = {}
    sought: set[str] = set()
    while keys:
        found |= index.holding(("work_keys", "doi", "id"), keys, FIELDS_READ)
        sought |= keys
        keys = {key for article in found.values() for key in links_of(article)} - sought
    return list(found.values())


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


def _shared_by(work: list[Article]) -> Article:
    """Return the fields that all of the work's versions store. They are None where nothing is to be linked."""
    if not 1 < len(work) <= MOST_VERSIONS:
        return dict.fromkeys(FROM_VERSIONS)
    versions = sorted(work, key=_precedence, reverse=True)
    return {
        "work": "\n".join(version["id"] for version in versions),
        "work_notice": "retracted" if _is_retracted(versions[0]) else None,
    }


def _precedence(article: Article) -> tuple[bool, bool, bool, bool, int, str]:
    """Return a sort key that prefers the published form, one not retracted, a main venue, a DOI, then the latest."""
    is_published = not is_preprint(article)
    stands = is_published and not _is_retracted(article)  # a second publication may be retracted for being one
    is_main = not is_side_event(article.get("venue", ""))
    return is_published, stands, is_main, "doi" in article, article.get("year", 0), article["id"]


def _is_retracted(article: Article) -> bool:
    return article.get("notice") == "retracted"


def _recurs(one: Article, other: Article) -> bool:
    """Return whether the title recurs in one venue, as that of a regular column or a yearly report does."""
    if one.get("venue", "one") != other.get("venue", "other"):
        return False
    return abstracts_differ(one, other) if "abstract" in one and "abstract" in other else years_apart(one, other) > 0


def _arxiv_doi_of(article: Article) -> str | None:
    names = (article.get(key, "") for key in ("doi", "id", "url", "venue"))
    return next(filter(None, map(arxiv_doi, names)), None)
