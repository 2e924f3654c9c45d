"""What one reader's events say of one article. The events may be taken in any order, and more than once."""

from typing import NamedTuple

from esrec.model.event import Event
from esrec.model.result import Feedback

SECONDS_PER_DAY = 86_400
FULL_READ_SECONDS = 120
LIKING_OF_RATING = {1: -1.0, 2: 0.4, 3: 1.0}
LIKING_OF_USE = {"view": 0.3, "download": 0.8}
SAVED, DISMISSED = 1, -1


class Verdict(NamedTuple):
    """Saving or dismissing is one fact and rating another: each keeps the reader's last word."""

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
        """Of two statements at one moment, the dislike wins."""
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
        """The one that decides the liking: what a reader says beats what they do, and their last word earlier ones."""
        if self.rating and (
            not self.mark or (self.rated_at, -LIKING_OF_RATING[self.rating]) > (self.marked_at, -self.mark)
        ):
            return "rate"
        if self.mark:
            return "save" if self.mark == SAVED else "dismiss"
        return "download" if self.downloaded else "view"

    @property
    def liking(self) -> float:
        """From -1 to 1."""
        return LIKING_OF_RATING[self.rating] if self.action == "rate" else self.mark or self.use

    @property
    def feedback(self) -> Feedback:
        return Feedback(self.action, self.rating or None, saved=self.mark == SAVED, dismissed=self.mark == DISMISSED)


def _liking_of_use(event: Event) -> float:
    dwell = min((event.seconds or 0) / FULL_READ_SECONDS, 1) if event.action == "view" else 0
    return LIKING_OF_USE[event.action] + dwell / 2
