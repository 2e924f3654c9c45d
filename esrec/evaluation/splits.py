"""Divide events into those to learn from and those to predict."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from esrec.types.event import Event
from esrec.types.identity import digest

TRAINING_SHARE = 0.8


class Split(NamedTuple):
    train: Sequence[Event]
    test: Sequence[Event]
    by_time: bool


def hold_out(events: Sequence[Event], share: float = TRAINING_SHARE, salt: str = "") -> Split:
    """Hold out the latest events where there are times, else a fixed random part.

    The cut is one moment for all readers: with a cut each, one reader's future would be another's co-reading.
    """
    times = sorted(event.time for event in events if event.time)
    if len(times) > len(events) / 2 and times[0] != times[-1]:
        cut = max(times[int(len(times) * share)], next(time for time in times if time > times[0]))
        return _divided(events, [not event.time or event.time < cut for event in events], True)
    return _divided(events, [int(digest(salt, e.user, e.article)[:8], 16) < share * 16**8 for e in events], False)


def points_in_time(events: Sequence[Event]) -> list[Split]:
    """Split the first fifth of the events, the first two fifths, and so on."""
    starts = [hold_out(events, fifths / 5, "growth").train for fifths in range(1, 5)]
    return [hold_out(start) for start in (*starts, events)]


def _divided(events: Sequence[Event], early: Sequence[bool], by_time: bool) -> Split:
    late = [not is_early for is_early in early]
    return Split(list(compress(events, early)), list(compress(events, late)), by_time)
