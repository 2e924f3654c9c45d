"""What a stored article and a new record of the same paper make together.

A stored article's `origin` lists the sources that changed it; one that holds it twice is listed twice.
"""

from typing import Any

from esrec.catalog.matching import Arrival, names_of
from esrec.catalog.works import is_preprint
from esrec.types.article import COUNT_KEYS, Article, united
from esrec.types.text import title_key

UNITED = ("keywords", "references", "issn")
FULLEST = ("authors", "affiliations")


def merge(old: Article, arrival: Arrival) -> Article:
    """A corrected file and a file of counts replace values. Any other record erases nothing."""
    new = arrival.article
    if "title" not in new:
        return old | new | {"id": old["id"]}
    if _is_correction(old, arrival):  # it may also take back its mark
        return {key: value for key, value in old.items() if key != "notice"} | new | {"id": old["id"]}
    merged = old | new if _takes_the_lead(old, arrival) else new | old
    for key in old.keys() & new.keys():
        merged[key] = _combined(key, old[key], new[key], merged[key])
    return merged | {"id": old["id"]}


def origin_after(old: Article, arrival: Arrival) -> list[str]:
    origin: list[str] = old.get("origin", [])
    is_second_record = arrival.is_repeat(old) or not names_of(old) >= names_of(arrival.article)
    if arrival.source not in origin or (is_second_record and len(origin) == 1):
        return [*origin, arrival.source]
    return origin


def _is_correction(old: Article, arrival: Arrival) -> bool:
    """It is the one record that the article came from, loaded again."""
    new = arrival.article
    from_its_only_source = old.get("origin") == [arrival.source] and not arrival.is_repeat(old)
    return from_its_only_source and names_of(old) >= names_of(new) and is_preprint(new) <= is_preprint(old)


def _takes_the_lead(old: Article, arrival: Arrival) -> bool:
    """Whether the record's values win where the two disagree."""
    new = arrival.article
    if is_preprint(new) and not is_preprint(old):
        return False
    if arrival.is_repeat(old):
        return "doi" in new and "doi" not in old
    has_only_a_title = "doi" not in new and not names_of(new) & names_of(old)
    return not (has_only_a_title and "doi" in old)


def _combined(key: str, old: Any, new: Any, leading: Any) -> Any:
    if key in UNITED:
        return united(old, new)
    if key in FULLEST:
        return max(old, new, key=lambda names: (len(names), len("".join(names))))
    if key in COUNT_KEYS:
        return max(old, new)
    if key in ("title", "abstract") and _one_begins_the_other(old, new):
        return max(old, new, key=lambda text: len(title_key(text)))
    return leading


def _one_begins_the_other(one: str, other: str) -> bool:
    shorter, longer = sorted((title_key(one), title_key(other)), key=len)
    return longer.startswith(shorter)
