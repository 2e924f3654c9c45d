"""One change to the catalogue, and what must follow from it: the links between versions, and the citation graph.

A small change is followed up by itself. The whole catalogue is read again after a large one, after one that was
killed, and once small ones add up to a tenth of it.
"""

from collections.abc import Collection, Sequence

from esrec.catalog.citations import update_authority
from esrec.catalog.documents import as_sourced, as_stored
from esrec.catalog.levelling import apply_new_tables
from esrec.catalog.levels import Levels
from esrec.catalog.matching import names_of
from esrec.catalog.nearby_citations import Revision, adjust_authority, articles_in
from esrec.catalog.overrides import Overrides
from esrec.catalog.provenance import key_of, source_hash
from esrec.catalog.works import link, link_all, links_of
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.state import StateStore
from esrec.types.article import Article, Origin
from esrec.types.clock import now_as_text
from esrec.types.report import IndexReport, Progress

SMALL_SHARE = 0.1
MOST_FOLLOWED = 20_000  # articles
LEAST_TO_SPARE = 1000  # a catalogue of fewer articles is as quick to read whole
FOLLOWED = ("id", "doi", "aliases", "authors", "references", "work_keys", "year", "venue", "type", "notice")


class Change:
    def __init__(self, index: ArticleIndex, state: StateStore, levels: Levels, report: IndexReport) -> None:
        self.index = index
        self.levels = levels
        self.removals, self.corrections = Overrides(state, "removal"), Overrides(state, "correction")
        self.report = report
        self.began = now_as_text()
        self.deleted: list[str] = []
        self._state = state
        graph = state.get("graph") or {"unsettled": False, "followed": 0}
        self._is_unsettled: bool = graph["unsettled"]
        self._followed: int = graph["followed"]
        self._touched: dict[str, Revision] | None = {}  # None where the whole must be read
        self._is_graph_current = False
        if self._is_unsettled:
            self._touched = report.ids = None
        index.refresh()

    def note(self, revisions: Sequence[Revision]) -> None:
        """Before they are written."""
        self._is_graph_current = False
        for before, after in revisions:
            if self._touched is not None and _followed_of(before) != _followed_of(after):
                id = (before or after or {})["id"]
                earliest = self._touched[id][0] if id in self._touched else before
                self._touched[id] = _slim(earliest), _slim(after)
        if self._touched and len(self._touched) > MOST_FOLLOWED:
            self._touched = None
        if self._touched != {} and not self._is_unsettled:
            self._mark(unsettled=True)

    def note_graph_is_current(self) -> None:
        """Every article was written with its rank, as in a first loading that went as forecast."""
        self._is_graph_current = True

    def put(self, before: Article | None, sourced: Article) -> None:
        after = as_stored(self.levels.given_to(sourced), self.levels)
        self.note([(before, after)])
        self.index.overwrite([after])
        self.index.refresh()
        self.report.note_id(after["id"])

    def delete(self, documents: Collection[Article]) -> None:
        self.note([(document, None) for document in documents])
        self.index.delete([document["id"] for document in documents])
        self.deleted += [document["id"] for document in documents]

    def drop_records(self, origin: Origin, ids: Collection[str]) -> None:
        """Their source has deleted them. An article that something else has fed stays."""
        source = source_hash(origin)
        for document in self.index.look_up(ids).values():
            dropped = tuple(key_of(source, name) for name in names_of(document).intersection(ids))
            entries = [entry for entry in document.get("fed", ()) if not entry.startswith(dropped)]
            if entries == document.get("fed", []):
                continue
            sources = [other for other in document["origin"] if other != source]
            if entries or sources:
                self.put(document, as_sourced(document) | {"fed": entries, "origin": sources})
            else:
                self.delete([document])
                self.report.deleted += 1

    def settle(self, progress: Progress, whole: bool = False) -> None:
        total = self.report.total = self.index.count()
        apply_new_tables(self.index, self.levels, self.report, progress)
        if self._touched == {} and not whole:
            return
        revisions = list((self._touched or {}).values())
        self._followed += len(revisions)
        is_small = self._touched is not None and total >= LEAST_TO_SPARE and self._followed <= SMALL_SHARE * total
        if whole or not is_small:
            link_all(self.index)
            if not self._is_graph_current:
                update_authority(self.index, progress)
            self._followed = 0
        else:
            link(self.index, {key for article in articles_in(revisions) for key in links_of(article)})
            adjust_authority(self.index, revisions)
        self._mark(unsettled=False)

    def _mark(self, unsettled: bool) -> None:
        self._is_unsettled = unsettled
        self._state.put("graph", {"": {"unsettled": unsettled, "followed": self._followed}})


def _followed_of(article: Article | None) -> list[object]:
    return list(map((article or {}).get, FOLLOWED))


def _slim(article: Article | None) -> Article | None:
    return article and {key: article[key] for key in (*FOLLOWED, "work", "pagerank") if key in article}
