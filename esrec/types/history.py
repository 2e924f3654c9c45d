"""Sum up what one reader's events say of each article. They may be taken in any order, and more than once."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from esrec.threads import lazy
from esrec.types.event import Event
from esrec.types.result import Feedback

SECONDS_PER_DAY = 86_400
FULL_READ_SECONDS = 120
LIKING_OF_RATING = {1: -1.0, 2: 0.4, 3: 1.0}
LIKING_OF_USE = {"view": 0.3, "download": 0.8}
SAVED, DISMISSED = 1, -1


class Verdict(NamedTuple):
    """Holds a reader's last word on one article. A save, a dismissal or a rating ends any that it contradicts."""

    article: str
    mark: int = 0  # SAVED or DISMISSED
    marked_at: float = 0.0  # seconds since 1970
    rating: int = 0
    rated_at: float = 0.0
    use: float = 0.0  # the liking that the strongest view or download shows
    downloaded: bool = False  # the strongest use was a download
    day: float = 0.0  # of the latest event, since 1970; 0 if none has a time
    weight: float = 0.0  # its liking, shrunk by age. A `History` sets it

    def after(self, event: Event) -> "Verdict":
        """Add an event. Of two statements at one moment, the dislike wins."""
        said_at, happened_at = event.said_at, event.happened_at
        verdict = self._replace(day=max(self.day, happened_at / SECONDS_PER_DAY))
        if event.rating:
            is_later = not self.rating or (said_at, -event.rating) > (self.rated_at, -self.rating)
            return verdict._replace(rating=int(event.rating), rated_at=said_at) if is_later else verdict
        if event.action in LIKING_OF_USE:
            use, downloaded = max((self.use, self.downloaded), (_liking_of_use(event), event.action == "download"))
            return verdict._replace(use=use, downloaded=downloaded)
        mark = SAVED if event.action == "save" else DISMISSED
        is_later = not self.mark or (said_at, -mark) > (self.marked_at, -self.mark)
        return verdict._replace(mark=mark, marked_at=said_at) if is_later else verdict

    @property
    def action(self) -> str:
        """Return the action that decides: what a reader says beats what they do, and a later word an earlier one."""
        if self.rating and (not self.mark or self._is_rated_last):
            return "rate"
        if self.mark:
            return "save" if self.mark == SAVED else "dismiss"
        return "download" if self.downloaded else "view"

    @property
    def liking(self) -> float:
        """Return how much the reader likes the article, from -1 to 1."""
        return LIKING_OF_RATING[self.rating] if self.action == "rate" else self.mark or self.use

    @property
    def feedback(self) -> Feedback:
        """Return what the reader has said, as far as it agrees with their last word."""
        is_liked = self.liking > 0
        rating = self.rating if self.rating and (LIKING_OF_RATING[self.rating] > 0) == is_liked else None
        return Feedback(self.action, rating, self.mark == SAVED and is_liked, self.mark == DISMISSED and not is_liked)

    @property
    def _is_rated_last(self) -> bool:
        return (self.rated_at, -LIKING_OF_RATING[self.rating]) > (self.marked_at, -self.mark)


def _liking_of_use(event: Event) -> float:
    dwell = min((event.seconds or 0) / FULL_READ_SECONDS, 1) if event.action == "view" else 0
    return LIKING_OF_USE[event.action] + dwell / 2


LEAST_DECAY = 0.01
WEIGHT_DIGITS = 4

# A verdict's fields after `article`, then two that are derived from them. Profiles store rows in this layout.
ROW = np.dtype(
    [
        ("mark", "i1"),
        ("marked_at", "<f8"),
        ("rating", "i1"),
        ("rated_at", "<f8"),
        ("use", "<f8"),
        ("downloaded", "?"),
        ("day", "<f8"),
        ("weight", "<f8"),
        ("liking", "<f8"),
        ("lot", "<u4"),  # settles ties, so that a cut is spread over a library that has no dates
    ]
)


class History:
    """Holds one reader's verdicts as columns, so that a long history costs little more than a short one."""

    def __init__(self, articles: Sequence[str] = (), rows: NDArray[np.void] | None = None) -> None:
        """Take sorted articles, and one row for each."""
        self.articles = list(articles)
        self.rows = np.empty(0, ROW) if rows is None else rows

    @classmethod
    def of(cls, verdicts: Iterable[Verdict]) -> "History":
        ordered = sorted(verdicts)
        rows = [(*verdict[1:], verdict.liking, crc32(verdict.article.encode())) for verdict in ordered]
        return cls([verdict.article for verdict in ordered], np.array(rows, ROW))

    def after(self, events: Iterable[Event], ids: Mapping[str, str], half_life_days: float) -> "History":
        """Add events. `ids` gives the catalogue's id for an article's other names."""
        changed: dict[str, Verdict] = {}
        for event in events:
            article = ids.get(event.article, event.article)
            changed[article] = (changed.get(article) or self.get(article) or Verdict(article)).after(event)
        merged = self._with(History.of(changed.values()))
        merged.rows["weight"] = _aged(merged.rows["liking"], merged.rows["day"], half_life_days)
        return merged

    def liking_only(self, articles: Collection[str]) -> "History":
        """Take the weight off all other likes. They still count as read, and dislikes keep their weight."""
        rows = self.rows.copy()
        is_other = np.array([article not in articles for article in self.articles], bool)
        rows["weight"][is_other & (rows["weight"] > 0)] = 0
        return History(self.articles, rows)

    def get(self, article: str) -> Verdict | None:
        row = bisect_left(self.articles, article)
        return self._verdicts([row])[0] if self.articles[row : row + 1] == [article] else None

    @lazy
    def weights(self) -> dict[str, float]:
        return dict(zip(self.articles, self.rows["weight"].tolist(), strict=True))

    @lazy
    def dislikes(self) -> set[str]:
        return {self.articles[row] for row in np.flatnonzero(self.rows["weight"] < 0).tolist()}

    def heaviest(self, count: int) -> dict[str, float]:
        """Return the weights of the liked articles that count most."""
        rows = self._liked_by_weight[:count]
        return dict(zip(map(self.articles.__getitem__, rows.tolist()), self.rows["weight"][rows].tolist(), strict=True))

    def strongest(self, likes: int, dislikes: int) -> dict[str, float]:
        """Return the weights of the heaviest likes and the latest dislikes."""
        rows = self._latest_dislikes(dislikes).tolist()
        return self.heaviest(likes) | {self.articles[row]: self.rows["weight"].item(row) for row in rows}

    def most_telling(self, likes: int, dislikes: int) -> list[Verdict]:
        """Return the heaviest likes and the latest dislikes, oldest first."""
        rows = np.concatenate([self._liked_by_weight[:likes], self._latest_dislikes(dislikes)])
        return self._verdicts(self._by_time(np.sort(rows)).tolist())

    def latest(self, start: int = 0, end: int | None = None) -> list[Verdict]:
        """Return some of the verdicts, newest first."""
        return self._verdicts(self._by_time(np.arange(len(self)))[::-1][start:end].tolist())

    def heaviest_by_year(self, count: int) -> set[tuple[int, str]]:
        """Return the liked articles that count most, each with the year of its latest event, or 0."""
        rows = self._liked_by_weight[:count]
        days = self.rows["day"][rows]
        years = np.where(days, days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970, 0)
        return set(zip(years.tolist(), map(self.articles.__getitem__, rows.tolist()), strict=True))

    @property
    def last_day(self) -> float:
        return float(self.rows["day"].max(initial=0))

    def __len__(self) -> int:
        return len(self.articles)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History) and self.articles == other.articles and np.array_equal(self.rows, other.rows)

    @lazy
    def _liked_by_weight(self) -> NDArray[np.intp]:
        weights = self.rows["weight"]
        by_weight_then_lot = self.rows["lot"] / 2**32 / 10**WEIGHT_DIGITS - weights
        return np.argsort(by_weight_then_lot)[: np.count_nonzero(weights > 0)]

    def _latest_dislikes(self, count: int) -> NDArray[np.intp]:
        return self._by_time(np.flatnonzero(self.rows["weight"] < 0))[-count:]

    def _by_time(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        return rows[np.argsort(self.rows["day"][rows], kind="stable")]

    def _verdicts(self, rows: Sequence[int]) -> list[Verdict]:
        return [
            Verdict(self.articles[row], *cells[:-2]) for row, cells in zip(rows, self.rows[rows].tolist(), strict=True)
        ]

    def _with(self, newer: "History") -> "History":
        if not self:
            return newer
        articles, rows = self.articles.copy(), self.rows.copy()
        inserted: list[int] = []
        places = [bisect_left(self.articles, article) for article in newer.articles]
        for number, (article, place) in enumerate(zip(newer.articles, places, strict=True)):
            if self.articles[place : place + 1] == [article]:
                rows[place] = newer.rows[number]
            else:
                articles.insert(place + len(inserted), article)
                inserted.append(number)
        return History(articles, np.insert(rows, [places[number] for number in inserted], newer.rows[inserted]))


def _aged(likings: NDArray[np.float64], days: NDArray[np.float64], half_life_days: float) -> NDArray[np.float64]:
    """Shrink likings by their age at the reader's latest event, so that nothing changes while they are away."""
    kept = np.where(days, 0.5 ** ((days.max(initial=0) - days) / half_life_days), 1)
    return (likings * np.maximum(kept, LEAST_DECAY)).round(WEIGHT_DIGITS)
