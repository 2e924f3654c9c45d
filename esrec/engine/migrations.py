"""Bring what an earlier release stored up to the present format.

An index gains the fields that it lacks when it is first written to. A document is converted each time it is read,
until it is next written. Readers of a document ignore keys that they do not know.
"""

from datetime import UTC, datetime

from esrec.config import FORMAT
from esrec.types.article import Json, LevelTable
from esrec.types.history import DISMISSED, SAVED, History, Verdict
from esrec.types.profile import Profile
from esrec.types.scripts import plain_letters

FIRST_MOMENT = "1970-01-01T00:00:00+00:00"


def mapping_upgrade(mapping: Json, template: Json) -> Json | None:
    """Return what to put to an index's mapping, if anything."""
    mark, known = mapping["_meta"]["esrec"], mapping.get("properties", {})
    missing = {name: field for name, field in template.get("properties", {}).items() if name not in known}
    for name, field in missing.items():
        if "analyzer" in field:  # an index has only the analysers that it was created with
            missing[name] = field | _analyzers_of(known["abstract"])
    if mark["format"] == FORMAT and not missing:
        return None
    return {"_meta": {"esrec": mark | {"format": FORMAT}}} | ({"properties": missing} if missing else {})


def _analyzers_of(field: Json) -> Json:
    analyzer = field.get("analyzer", "standard")
    return {"analyzer": analyzer, "search_analyzer": field.get("search_analyzer", analyzer)}


def current_author_levels(table: LevelTable) -> LevelTable:
    """Convert a table of authors, whose keys kept such letters as ø and ł before format 3."""
    return LevelTable({plain_letters(key): level for key, level in table.by_name.items()})


def current_event(source: Json) -> Json:
    """Convert an event. Format 1 did not say when it was received, so a time in the future cannot be trusted."""
    is_unchecked = "time" in source and "received" not in source
    if is_unchecked and datetime.fromisoformat(source["time"]) > datetime.now(UTC):
        return source | {"received": FIRST_MOMENT}
    return source


def format_1_profile(stored: Json) -> Profile:
    """Keep what the reader stated, and enough of their history to be counted. The rest is rebuilt from events."""
    verdicts = [
        Verdict(article, mark=SAVED if weight > 0 else DISMISSED, day=day, weight=weight)
        for article, weight, _action, _rating, _year, day in stored["history"]
    ]
    return Profile(stored["user"], stored["stated_weights"], stored["stated_interests"], history=History.of(verdicts))


def blocked_writes(draft_mapping: Json) -> bool:
    """Tell whether a draft is of format 1, whose rebuild blocked writes to the current index."""
    return "builder" in draft_mapping.get("_meta", {}).get("esrec", {})
