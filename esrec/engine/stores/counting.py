"""Counts the readers of each article, from the profiles' pairs of year and article."""

from bisect import bisect_left
from datetime import UTC, datetime

from esrec.engine.connection import Connection, distinct_values
from esrec.engine.fields.mapping import keyword
from esrec.engine.queries.clauses import exists
from esrec.engine.stores.profile_documents import COUNTED_FOR_OTHERS
from esrec.errors import MissingIndex
from esrec.ranking.reader_counts import ReaderCounts
from esrec.types.history import History

# The community's present is the latest year since which this many readers were active.
LEAST_ACTIVE, LEAST_ACTIVE_SHARE = 10, 0.05


def count_readers(connection: Connection, alias: str, least: int) -> ReaderCounts:
    try:
        size = connection.count(alias, exists(keyword("by_year")))
    except MissingIndex:
        return ReaderCounts(least)
    counts = ReaderCounts(least, size, _present(connection, alias, size))
    counts.add((int(pair[:4]), pair[5:], readers) for pair, readers in distinct_values(connection, alias, "by_year"))
    return counts


def recount(counts: ReaderCounts, old: History, new: History) -> None:
    before, after = old.heaviest_by_year(COUNTED_FOR_OTHERS), new.heaviest_by_year(COUNTED_FOR_OTHERS)
    counts.size += bool(after) - bool(before)
    counts.add([*((*pair, -1) for pair in before - after), *((*pair, 1) for pair in after - before)])


def _present(connection: Connection, alias: str, size: int) -> int:
    def too_few_since(year: int) -> bool:
        active = connection.count(alias, {"range": {"by_year": {"gte": f"{year:04}"}}})
        return active < max(LEAST_ACTIVE, LEAST_ACTIVE_SHARE * size)

    years = range(1970, datetime.now(UTC).year + 1)
    if size < LEAST_ACTIVE or too_few_since(years[0]):
        return 0
    return years[bisect_left(years, True, key=too_few_since) - 1]
