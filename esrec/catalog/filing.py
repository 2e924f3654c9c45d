"""Turns each record into the document to store: merged into its article, or new under an id that is free."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path

from esrec.catalog.levels import Levels
from esrec.catalog.merging import merge, origin_after
from esrec.catalog.recognising import Arrival, names_of, retitled, same_paper
from esrec.model.article import Article, Record
from esrec.model.identity import KEY_FIELDS, digest, fingerprint, title_digest
from esrec.model.people import keys_of_author
from esrec.model.report import IndexReport, Problem


def with_derived(article: Article, levels: Levels) -> Article:
    derived: Article = {"title_key": title_digest(article["title"]), "fingerprint": fingerprint(article)}
    if "authors" in article:
        derived["author_keys"] = list(dict.fromkeys(chain.from_iterable(map(keys_of_author, article["authors"]))))
    if "year" in article:
        derived["published"] = article["year"] * 100 + article.get("month", 0)
    return article | derived | levels.of(article)


def keys_of(article: Article) -> set[str]:
    return {*article.get("aliases", ()), *(article[key] for key in KEY_FIELDS if key in article and key != "aliases")}


class Known:
    """The stored articles that a batch may touch."""

    def __init__(self, articles: Iterable[Article]) -> None:
        self._by_key: dict[str, set[str]] = defaultdict(set)
        self._latest: dict[str, Article] = {}
        for article in articles:
            self.add(article)

    def add(self, article: Article) -> None:
        self._latest[article["id"]] = article
        for key in keys_of(article):
            self._by_key[key].add(article["id"])

    def related(self, article: Article) -> list[Article]:
        ids = {id for key in keys_of(article) for id in self._by_key.get(key, ())} if self._latest else ()
        return [self._latest[id] for id in sorted(ids)]


class Filer:
    """For one run."""

    def __init__(self, levels: Levels, report: IndexReport) -> None:
        self._levels = levels
        self._report = report
        self._file_of = cache(lambda source: digest(Path(source).resolve())[:10])
        self._filed: set[int] = set()  # hashes of (file, id)

    def document_for(self, record: Record, new: Article, known: Known, former: Known) -> Article | None:
        """The document to store, if the record adds anything."""
        file = self._file_of(record.source)
        arrival = Arrival(new, file, lambda id: hash((file, id)) in self._filed)
        related = known.related(new)
        taken = {name for article in related for name in names_of(article)}
        if old := same_paper(arrival, related):
            article = self._merged(record, arrival, old, taken)
        elif "title" in new:
            article = self._new(record, arrival, taken, former.related(new))
        else:
            self._note(
                record, f"It has no title, and no article has the id or DOI {new.get('id') or new.get('doi')!r}.", True
            )
            return None
        self._filed.add(hash((file, article["id"])))
        self._report.note_id(article["id"])
        self._report.unchanged += article is old
        return None if article is old else article

    def _merged(self, record: Record, arrival: Arrival, old: Article, taken: set[str]) -> Article:
        new, merged = arrival.article, with_derived(merge(old, arrival), self._levels)
        if "id" in new and new["id"] not in taken:
            merged["aliases"] = [*old.get("aliases", ()), new["id"]]
        if arrival.is_repeat(old["id"]) and "doi" not in new and "id" not in new:
            self._note(
                record, f"It repeats an earlier record's title, year and first author, and is merged into {old['id']}."
            )
        if merged == old:
            return old
        if retitled(old, merged):
            self._note(record, f"The title of {old['id']} was {old['title']!r}, and is now {merged['title']!r}.")
        return merged | {"origin": origin_after(old, arrival)}

    def _new(self, record: Record, arrival: Arrival, taken: set[str], former: list[Article]) -> Article:
        new = arrival.article
        wanted = [new[key] for key in ("id", "doi", "fingerprint") if key in new]
        choices, inherited = wanted, []
        if twin := same_paper(arrival, former):  # in a rebuild, readers' events must go on naming the same paper
            inherited = [name for name in (twin["id"], *twin.get("aliases", ())) if name not in taken]
            if any(wanted[0] in names_of(other) for other in former if other is not twin):
                choices = inherited + wanted[1:]
        id = next((name for name in choices if name not in taken), None) or digest(
            *wanted, *sorted(taken), len(self._filed)
        )
        if id != wanted[0] and len(wanted) > 1:
            self._note(record, f"The id {wanted[0]!r} belongs to another paper, so this one is stored as {id!r}.")
        aliases = [name for name in inherited if name not in (id, *wanted)]
        return {**new, "id": id, "origin": [arrival.file]} | ({"aliases": aliases} if aliases else {})

    def _note(self, record: Record, message: str, dropped: bool = False) -> None:
        self._report.note(Problem(record.source, record.place, message, dropped))
