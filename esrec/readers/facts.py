"""Fetches what learning needs to know of articles, and remembers it while the catalogue stays the same."""

import math
from collections.abc import Collection, Sequence

from esrec.engine.stores.articles import Description
from esrec.engine.stores.bundle import Stores
from esrec.engine.terms import Vectoriser
from esrec.ranking.scaling import known_values
from esrec.ranking.terms import unit
from esrec.readers.study import Facts
from esrec.types.identity import digest
from esrec.types.profile import Terms

TERMS_PER_ARTICLE = 30
FIRST_AUTHORS = 10
LONGEST_KEPT = 2000  # characters
REMEMBERED = 10_000  # articles, and as many texts


class FactFinder:
    """Threads share one, so what it remembers is replaced whole, never emptied."""

    def __init__(self, stores: Stores, description: Description) -> None:
        self.description = description
        self._stores = stores
        self._vectoriser = Vectoriser(stores.connection, description.schema)
        self._articles: dict[str, Facts] = {}
        self._texts: dict[str, Terms] = {}

    def of_articles(self, ids: Collection[str]) -> dict[str, Facts]:
        """Those that the catalogue has and shows."""
        remembered = self._articles
        known = {id: remembered[id] for id in ids if id in remembered}
        if unknown := sorted(id for id in ids if id not in known):
            known |= self._fetch(unknown)
            self._articles = known | remembered if len(remembered) < REMEMBERED else dict(known)
        return known

    def terms_of(self, texts: Sequence[str]) -> list[Terms]:
        """For texts from outside the catalogue. They are remembered by their hashes."""
        remembered, by_key = self._texts, {digest(text): text for text in texts}
        known = {key: remembered[key] for key in by_key if key in remembered}
        if unknown := [key for key in by_key if key not in known]:
            known |= zip(unknown, self._terms([by_key[key] for key in unknown], least_documents=1), strict=True)
            self._texts = known | remembered if len(remembered) < REMEMBERED else known
        return [known[digest(text)] for text in texts]

    def _fetch(self, ids: Sequence[str]) -> dict[str, Facts]:
        settings, schema = self._stores.settings, self.description.schema
        hits = list(self._stores.catalog.hits(ids).values())
        found = schema.candidates(hits, self.description.columns)
        values = {
            name: column.tolist()
            for name, column in known_values(found, self.description.statistics.spans, settings).items()
        }
        categories = {
            name: found.lists[mix.field] for name, mix in settings.criteria.items() if mix.field in found.lists
        }
        references, dois = (found.lists.get(role, [[]] * len(hits)) for role in ("references", "doi"))
        texts = [schema.content(hit) for hit in hits]
        terms = self._terms(texts, least_documents=2)
        return {
            id: Facts(
                terms=terms[row],
                text=texts[row][:LONGEST_KEPT],
                values={name: column[row] for name, column in values.items() if not math.isnan(column[row])},
                categories={name: cells[row] for name, cells in categories.items()},
                references=references[row],
                doi=next(iter(dois[row]), None),
                authors=schema.article(hits[row]).get("authors", [])[:FIRST_AUTHORS],
            )
            for row, id in enumerate(found.ids)
        }

    def _terms(self, texts: Sequence[str], least_documents: int) -> list[Terms]:
        return [unit(vector, TERMS_PER_ARTICLE) for vector in self._vectoriser.vectors(texts, least_documents)]
