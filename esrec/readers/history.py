"""A reader's events, reduced to one verdict per article."""

from collections.abc import Iterable, Mapping

from esrec.model.event import Event
from esrec.model.profile import Verdict

SECONDS_PER_DAY = 86_400
FULL_READ_SECONDS = 120
LIKING_OF_RATING = {1: -1.0, 2: 0.4, 3: 1.0}
LIKING_OF_ACTION = {"view": 0.3, "download": 0.8, "save": 1.0, "dismiss": -1.0}
LEAST_DECAY = 0.01


def verdicts(events: Iterable[Event], ids: Mapping[str, str], half_life_days: float) -> list[Verdict]:
    """Oldest first. `ids` gives the catalogue's id for an article's other names.

    Age counts from the reader's latest event, so that a profile does not change while they are away.
    """
    deciding: dict[str, Event] = {}
    last_seen: dict[str, Event] = {}
    for event in events:
        article = ids.get(event.article, event.article)
        deciding[article] = max(deciding.get(article, event), event, key=_precedence)
        last_seen[article] = max(last_seen.get(article, event), event, key=_day)
    today = max(map(_day, last_seen.values()), default=0.0)
    history = []
    for article, event in deciding.items():
        seen = last_seen[article]
        kept = decay(today - _day(seen), half_life_days) if seen.time else 1.0
        weight = round(liking(event) * max(kept, LEAST_DECAY), 4)
        history.append(
            Verdict(article, weight, event.action, event.rating, seen.time.year if seen.time else 0, _day(seen))
        )
    return sorted(history, key=lambda verdict: (verdict.day, verdict.article))


def liking(event: Event) -> float:
    if event.rating:
        return LIKING_OF_RATING[event.rating]
    dwell = min((event.seconds or 0) / FULL_READ_SECONDS, 1) if event.action == "view" else 0
    return LIKING_OF_ACTION[event.action] + dwell / 2


def decay(days: float, half_life_days: float) -> float:
    return float(0.5 ** (days / half_life_days))


def _day(event: Event) -> float:
    return event.time.timestamp() / SECONDS_PER_DAY if event.time else 0.0


def _precedence(event: Event) -> tuple[bool, float, float]:
    """What a reader says beats what they do; their last word beats earlier ones; at a tie, a dislike wins."""
    if event.action in ("view", "download"):
        return False, liking(event), _day(event)
    return True, _day(event), -liking(event)
