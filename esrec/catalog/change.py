"""Track one change to the catalogue, and then bring version links and PageRank up to date.

A small change relinks only the versions that it touches, and leaves PageRank and self-citations as they are. The whole
citation graph is read once changes add up to a tenth of the catalogue (as a first loading does), after a rebuild or a
change that was killed, and after any change to a small catalogue.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from esrec.catalog.citations import update_pagerank
from esrec.catalog.documents import Levels, apply_level_tables, as_stored
from esrec.catalog.overrides import Overrides
from esrec.catalog.versions import link, link_all, links_of
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.state import StateStore
from esrec.types.article import Article
from esrec.types.clock import now_as_text
from esrec.types.report import IndexReport, Progress

MOST_STALE_SHARE = 0.1  # of the catalogue, that may change before PageRank is worked out again
SMALL_CATALOGUE = 1000  # with fewer articles, reading the whole graph is quick
MOST_RELINKED = 20_000  # for more articles, relink the whole catalogue rather than remember their keys
LINKING_FIELDS = (
    *("id", "doi", "aliases", "authors", "references", "work_keys", "year", "month", "version_order"),
    *("venue", "type", "notice"),
)
EMBEDDED_FIELDS = ("title", "abstract", "keywords", "other_titles", "other_abstracts")


class EditMark(NamedTuple):
    """Says what an edit by hand, or a rollback, concerns. It is stored until all that follows from it is done."""

    ids: Sequence[str] = ()
    everything: bool = False
    rollback_to: str | None = None  # the index
    time: str = ""


class Change:
    """A change holds what one run of the indexer writes with, and notes what it has written."""

    def __init__(
        self,
        index: ArticleIndex,
        state: StateStore,
        levels: Levels,
        report: IndexReport,
        drop_embeddings: Callable[[Sequence[str]], None] = lambda ids: None,
    ) -> None:
        self._drop_embeddings = drop_embeddings
        self.index = index
        self.levels = levels
        self.removals, self.corrections = Overrides(state, "removal"), Overrides(state, "correction")
        self.report = report
        self.began = now_as_text()
        self.deleted: list[str] = []
        self._state = state
        graph = state.get("graph") or {"unsettled": False, "followed": 0}
        self._follows_a_kill: bool = graph["unsettled"]
        self._revised_earlier: int = graph["followed"]  # articles, since the whole graph was last read
        self._revised = 0
        self._version_keys: set[str] = set()
        if self._follows_a_kill:
            report.ids = None  # the killed change touched articles that nobody has listed
        self.edit = EditMark(**stored) if (stored := state.get("edit")) else None
        index.refresh()

    def begin_edit(self, ids: Collection[str], rollback_to: str | None = None) -> None:
        """Leave a mark before an edit's first write. If the edit is cut short, the next change finishes it."""
        earlier = self.edit or EditMark()
        everything = earlier.everything or bool(rollback_to)
        self.edit = EditMark(sorted({*earlier.ids, *ids}), everything, rollback_to, self.began)
        self._state.put("edit", {"": self.edit._asdict()})

    def note(self, revisions: Sequence[tuple[Article | None, Article | None]]) -> None:
        """Record each article's form before and after a write. Call it first, so that a kill leaves a mark."""
        # A missing embedding is noticed by the next run, and an outdated one would not be.
        if reworded := [before["id"] for before, after in revisions if before and after and _reworded(before, after)]:
            self._drop_embeddings(reworded)
        for before, after in revisions:
            if _linking_values(before) == _linking_values(after):
                continue
            if not self._revised:
                self._store_state(unsettled=True, revised=self._revised_earlier)
            self._revised += 1
            if self._revised <= MOST_RELINKED:
                self._version_keys |= links_of(before or {}) | links_of(after or {})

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

    def settle(self, progress: Progress, whole: bool = False) -> None:
        """Apply new level tables, link versions, and work out PageRank if it is due or `whole` is set."""
        total = self.report.total = self.index.count()
        apply_level_tables(self.index, self.levels, self.report, progress)
        if not (self._revised or self._follows_a_kill or whole):
            return
        revised = self._revised_earlier + self._revised
        is_due = whole or self._follows_a_kill or total < SMALL_CATALOGUE or revised > MOST_STALE_SHARE * total
        removed = [as_stored(removal.article, self.levels) for removal in Overrides(self._state, "removal").all]
        if is_due or self._revised > MOST_RELINKED:
            link_all(self.index, removed)
        else:
            link(self.index, self._version_keys, removed)
        if is_due:
            update_pagerank(self.index, progress)
        self._store_state(unsettled=False, revised=0 if is_due else revised)

    def _store_state(self, unsettled: bool, revised: int) -> None:
        self._state.put("graph", {"": {"unsettled": unsettled, "followed": revised}})


def _linking_values(article: Article | None) -> list[object]:
    return list(map((article or {}).get, LINKING_FIELDS))


def _reworded(before: Article, after: Article) -> bool:
    return any(before.get(field) != after.get(field) for field in EMBEDDED_FIELDS)
