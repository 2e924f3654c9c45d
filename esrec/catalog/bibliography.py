"""Finds the entries of a reader's bibliography in the catalogue."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from esrec.catalog.recognising import could_be
from esrec.engine.stores.articles import Catalog
from esrec.errors import MissingIndex
from esrec.model.article import Article
from esrec.model.folding import title_key


def match_entries(catalog: Catalog, entries: Sequence[Article]) -> list[str | None]:
    """The id of each entry, by DOI or else by title."""
    by_doi = catalog.resolve([entry["doi"] for entry in entries if "doi" in entry])
    titles = [entry["title"] for entry in entries if "title" in entry and entry.get("doi") not in by_doi]
    by_title = defaultdict(list)
    with suppress(MissingIndex):
        for article in catalog.titled(titles):
            by_title[title_key(article.get("title", ""))].append(article)

    def namesake(entry: Article) -> str | None:
        articles = by_title[title_key(entry.get("title", ""))]
        return min((article["id"] for article in articles if could_be(entry, article)), default=None)

    return [by_doi.get(entry.get("doi", "")) or namesake(entry) for entry in entries]
