"""Bring sources up to date. A page is written before its cursor is, so a kill at any point loses nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from esrec.catalog.change import Change
from esrec.catalog.sources import HarvestSource, store_source, stored_sources
from esrec.catalog.writer import Writer
from esrec.engine.stores.bundle import Stores
from esrec.errors import HarvestError
from esrec.types.article import Record
from esrec.types.clock import now_as_text
from esrec.types.report import Problem, Progress

if TYPE_CHECKING:
    from esrec.harvest.service import Page

Announce: TypeAlias = Callable[[str, int], None]  # a source's name and its number of records. It may raise, to stop


class Harvester:
    def __init__(self, stores: Stores, change: Change, progress: Progress, announce: Announce) -> None:
        self._settings, self._state = stores.settings, stores.state
        self._change = change
        self._progress = progress
        self._announce = announce

    def harvest(self, sources: Sequence[HarvestSource], full: bool) -> None:
        """Harvest these sources, or all stored ones if none is given. A source that fails stops no other."""
        stored = stored_sources(self._state)
        for source in sources or stored.values():
            known = stored.get(source.name)
            start = known if known and known.wanted == source.wanted and not full else source.restarted()
            try:
                self._harvest(start)
            except HarvestError as error:
                self._change.report.note(Problem("", "", f"{source.name}: {error}"))

    def _harvest(self, source: HarvestSource) -> None:
        began = source.cursor.get("began") or now_as_text()
        done, expected = source.cursor.get("done", 0), source.cursor.get("expected", 0)
        self._progress(f"Harvesting {source.name}", done, expected)
        for page in self._pages(source):
            if page.expected is not None:
                done, expected = 0, page.expected
                self._announce(source.name, expected)
            Writer(self._change).write(page.items)
            self._change.drop_records(source.origin, page.deleted)
            done += len(page.deleted) + sum(isinstance(item, Record) for item in page.items)
            cursor = page.cursor | {"began": began, "done": done, "expected": expected}
            store_source(self._state, replace(source, cursor=cursor))
            self._progress(f"Harvesting {source.name}", done, expected)
        store_source(self._state, replace(source, harvested=began, cursor={}))

    def _pages(self, source: HarvestSource) -> Iterator["Page"]:
        # Imported here, because they need the `harvest` extra.
        from esrec.harvest.oai import oai_pages
        from esrec.harvest.openalex import OpenAlex

        return oai_pages(source) if source.kind == "oai" else OpenAlex(self._settings).pages(source)
