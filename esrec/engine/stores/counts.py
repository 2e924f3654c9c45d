"""Count the readers of each article, from the profiles' pairs of year and article.

Counting a large community takes seconds, so its counts are stored, and a process starts from those.
"""

import time
import zlib
from base64 import b64decode, b64encode
from bisect import bisect_left
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from esrec.engine.cache import Cached
from esrec.engine.connection import Connection, batched, distinct_values
from esrec.engine.fields.mapping import keyword
from esrec.engine.queries.clauses import exists
from esrec.engine.replies import OF_VERSION, total_in, version_in
from esrec.engine.stores.profile_documents import COUNTED_FOR_OTHERS
from esrec.engine.stores.state import StateStore
from esrec.errors import AccessDenied, MissingIndex
from esrec.ranking.coreading import CountTable, ReaderCounts
from esrec.types.article import Json
from esrec.types.history import History

# The community's present is the latest year since which this many readers were active.
LEAST_ACTIVE, LEAST_ACTIVE_SHARE = 10, 0.05
PAIRS_PER_STEP = 100_000
LARGE_COMMUNITY = 1000  # readers
OLDEST_SERVED, OLDEST_TO_START_FROM = 300, 86_400  # seconds, for stored counts that have been overtaken


class CountsCache(Cached[ReaderCounts]):
    def __init__(self, connection: Connection, alias: str, least: int, state: StateStore | None) -> None:
        """Count the profiles in `alias`. With no `state`, nothing is stored."""
        super().__init__(self._counts)
        self._connection = connection
        self._alias = alias
        self._least = least
        self._state = state
        self._version = ""  # of the profiles that the counts in memory are from

    def note(self, old: History, new: History) -> None:
        """Keep this process's counts right after it has saved a profile, until they are next loaded."""
        if self.current:
            _recount(self.current, old, new)

    def leave_out(self, history: History) -> None:
        """Take a reader who is about to be erased out of the stored counts."""
        if stored := self._stored():
            counts = self._unpacked(stored)
            _recount(counts, history, History())
            self._store(counts, "", stored["time"])

    def count_again(self) -> None:
        """Store the counts anew after a change to many profiles, so that no request has to."""
        self.forget()
        self._counts(oldest=0)

    def _counts(self, oldest: float | None = None) -> ReaderCounts:
        try:
            reply = self._connection.search(self._alias, {"query": exists(keyword("by_year")), **OF_VERSION})
        except MissingIndex:
            return ReaderCounts(self._least)
        size, version = total_in(reply), version_in(reply)
        if self.current and version == self._version:
            return self.current
        if oldest is None:
            oldest = OLDEST_SERVED if self.current else OLDEST_TO_START_FROM
        stored = self._stored() if size > LARGE_COMMUNITY else None
        if stored and (stored["version"] == version or time.time() - stored["time"] < oldest):
            self._version = stored["version"]
            return self._unpacked(stored)
        counts = ReaderCounts(self._least, size, self._present_year(size))
        pairs = distinct_values(self._connection, self._alias, "by_year")
        for batch in batched(pairs, PAIRS_PER_STEP):
            counts.add([(int(pair[:4]), pair[5:], readers) for pair, readers in batch])
        if size > LARGE_COMMUNITY:
            self._store(counts, version, time.time())
        self._version = version
        return counts

    def _present_year(self, size: int) -> int:
        def too_few_since(year: int) -> bool:
            active = self._connection.count(self._alias, {"range": {"by_year": {"gte": f"{year:04}"}}})
            return active < max(LEAST_ACTIVE, LEAST_ACTIVE_SHARE * size)

        years = range(1970, datetime.now(UTC).year + 1)
        if size < LEAST_ACTIVE or too_few_since(years[0]):
            return 0
        return years[bisect_left(years, True, key=too_few_since) - 1]

    def _stored(self) -> Json | None:
        with suppress(AccessDenied):
            return self._state.get("readers") if self._state else None
        return None

    def _store(self, counts: ReaderCounts, version: str, counted_at: float) -> None:
        _, articles, table = counts.table
        is_held = table[:, 0] > 0
        packed = {"articles": "\n".join(articles[is_held]).encode(), "table": table[is_held].astype("<f8").tobytes()}
        stored = {name: b64encode(zlib.compress(data, 1)).decode() for name, data in packed.items()}
        if self._state:
            with suppress(AccessDenied):  # credentials that may only read count for themselves
                self._state.prepare()
                about = {"version": version, "time": counted_at, "size": counts.size, "year": counts.year}
                self._state.put("readers", {"": about | stored})

    def _unpacked(self, stored: Json) -> ReaderCounts:
        articles = zlib.decompress(b64decode(stored["articles"])).decode().split("\n")
        table = np.frombuffer(zlib.decompress(b64decode(stored["table"])), "<f8").reshape(-1, 2)
        counts = ReaderCounts(self._least, stored["size"], stored["year"])
        counts.include(CountTable.of(articles[: len(table)], table))
        return counts


def _recount(counts: ReaderCounts, old: History, new: History) -> None:
    before, after = old.heaviest_by_year(COUNTED_FOR_OTHERS), new.heaviest_by_year(COUNTED_FOR_OTHERS)
    counts.size += bool(after) - bool(before)
    counts.add([*((*pair, -1) for pair in before - after), *((*pair, 1) for pair in after - before)])
