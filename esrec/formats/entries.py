"""Turn the entries of a reader's bibliography into events, which keep all that is needed to give each entry back."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from esrec.formats.field_names import Names, name_key
from esrec.formats.files.input_file import AsWritten
from esrec.formats.values.fields import READERS
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import Notation
from esrec.types.article import ARTICLE_KEYS, Article, Record
from esrec.types.event import Event
from esrec.types.identity import digest, fingerprint

# What a reference manager holds beside an article's fields, as BibTeX, RIS, CSL and Zotero's tables name it.
_OWN_FIELDS = Names(
    key="@key | citation key | bibtex key",
    editors="editor | editors | ED | A3",
    notes="note | notes | annote | annotation | N1",
    genre="genre | M3",
    edition="edition | ET",
    series="series | collection-title | T3",
    address="address | place | publisher-place | CY",
    isbn="isbn",
)
_PINNED_KEY = re.compile(r"^(?:citation key|bibtex): *(\S+)", re.IGNORECASE | re.MULTILINE)  # in Zotero's Extra
_ISBN = re.compile(r"(?:\d-?){9}[\dX -]*")
_SETTING_APART = ("type", "venue", "volume")
OF_ESRECS_EXPORT = frozenset(("action", "saved", "dismissed"))  # columns


class Bibliography:
    """Reads one reader's entries in the order of their file."""

    def __init__(self, user: str, library: str | None) -> None:
        self._user = user
        self._library = library
        self._by_name: dict[str, dict[str, int]] = defaultdict(dict)  # the number of each distinct entry with a name
        self._first_places: dict[str, str] = {}

    def events(self, record: Record) -> Iterator[Event]:
        """Yield the save of an entry. A row of esrec's own export gives all that the reader had said of it."""
        saved = self.save(record)
        row = {name_key(key): str(value or "").lower() for key, value in record.row.items()}
        if not row.keys() >= OF_ESRECS_EXPORT:
            yield saved
            return
        said = [saved] if row["saved"] == "true" else []
        said += [replace(saved, action="dismiss")] if row["dismissed"] == "true" else []
        said += [replace(saved, rating=int(rating)) for rating in "123" if rating == row.get("rating")]
        uses = [replace(saved, action=action) for action in ("view", "download") if action == row["action"]]
        yield from sorted(said, key=lambda event: event.action == row["action"]) or uses or [saved]

    def save(self, record: Record) -> Event:
        """Make the event of an entry. It carries the entry, to be matched whenever its article is indexed."""
        entry = _entry_of(record)
        name = entry.get("doi") or (fingerprint(entry) if "title" in entry else record.article["id"])
        place = digest(*map(entry.get, _SETTING_APART))
        if self._first_places.setdefault(name, place) != place and "doi" not in entry:
            name = digest(name, place)  # another volume, or a journal paper with a conference paper's title
        namesakes = self._by_name[name]
        if number := namesakes.setdefault(digest(entry), len(namesakes)):
            entry["namesake"] = number  # its key may be cited too
        text = " ".join([entry.get("title", ""), entry.get("abstract", ""), *entry.get("keywords", ())])
        return Event(self._user, name, text=text.strip() or None, entry=entry, library=self._library)


def _entry_of(record: Record) -> Article:
    entry = {key: value for key, value in record.article.items() if key in ARTICLE_KEYS}
    for key in ("id", "references"):
        entry.pop(key, None)
    entry |= _own_fields(record.row)
    if isinstance(record.row, AsWritten):
        entry["written"] = {"format": record.row.format, "text": record.row.text}
    return entry


def _own_fields(row: Mapping[str, Any]) -> Article:
    own: Article = {}
    for field in _OWN_FIELDS.fields:
        values = (row[column] for column in _OWN_FIELDS.columns(field, row))
        if value := next(filter(None, values), None):
            own[field] = _people(value) if field == "editors" else text_of(value)
    if key := row.get("ID") if "TY" in row else row.get("key"):  # of RIS, and of esrec's own table
        own.setdefault("key", text_of(key))
    if "TY" in row and (isbn := _ISBN.search(text_of(row.get("SN", "")))):  # RIS has one tag for it and the ISSN
        own["isbn"] = isbn[0]
    if pinned := _PINNED_KEY.search(str(row.get("Extra") or row.get("note") or "")):
        own.setdefault("key", pinned[1])
    if row.get("@type") == "mastersthesis":
        own.setdefault("genre", "Master's thesis")
    elif row.get("Item Type") and row.get("Type"):
        own.setdefault("genre", row["Type"])
    return own


def _people(value: Any) -> list[str]:
    people: list[str] = READERS["authors"](value, Notation(commas_separate=False))
    return people
