"""How exporters mark retracted papers, notices and papers of conferences, beside or within the type."""

from typing import Any

from esrec.formats.field_names import Names, name_key
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import Notation, Unreadable
from esrec.types.article import LABELS, NOTICES, Article

_TYPES = Names(
    retracted="retracted | retracted publication | retracted article | withdrawn | withdrawn publication | tombstone",
    retraction="retraction | retraction of publication | retraction notice | item withdrawal | withdrawal | removal",
    correction="correction | correction notice | correction, addition | erratum | published erratum | corrigendum",
    concern="concern | expression of concern",
    **{"front matter": "front matter | back matter | paratext | journal issue"},
)
_NOTICE_OF = {name_key(name): notice for notice, names in _TYPES.fields.items() for name in names}
_YES = ("true", "yes", "y", "1")


def read_notice(value: Any, notation: Notation) -> str | None:
    text = text_of(value).strip()
    if text and name_key(text) not in _NOTICE_OF:
        raise Unreadable(f"is not one of {', '.join(NOTICES)}")
    return _NOTICE_OF.get(name_key(text))


def notice_among(types: Any) -> Article:
    """From types such as "Article; Retracted Publication". The gravest counts."""
    texts = map(text_of, types if isinstance(types, list) else [types])
    found = {_NOTICE_OF.get(name_key(part)) for text in texts for part in text.split(";")}
    return {"notice": next((notice for notice in NOTICES if notice in found), None)}


def notice_if_updated(updates: Any) -> Article:
    """From the kinds of notice that were published about a paper. One that was only corrected still stands."""
    return {"notice": "retracted"} if notice_among(updates)["notice"] == "retraction" else {}


def notice_in_note(note: str) -> Article:
    """As esrec writes it, or EndNote and Zotero copy it from PubMed."""
    lines = set(map(str.strip, note.split("\n")))
    if not lines.isdisjoint(("Retracted Publication", "RETRACTED")):
        return {"notice": "retracted"}
    return next(({"notice": notice} for notice, label in LABELS.items() if label in lines), {})


def notice_if_set(notice: str, flag: Any) -> Article:
    return {"notice": notice} if text_of(flag).strip().lower() in _YES else {}


def conference_if_hosted(host_type: Any, article: Article) -> Article:
    """OpenAlex calls a conference's paper an article, and says what it is beside the venue."""
    is_in_proceedings = text_of(host_type) in ("conference", "proceedings-article")
    return {"type": "conference"} if is_in_proceedings and article.get("type", "article") == "article" else {}


def conference_if_venue(conference: Any, article: Article) -> Article:
    """From a column of conferences, which is all that a sheet may say of the type."""
    is_venue = "type" not in article and text_of(conference).strip() == article.get("venue")
    return {"type": "conference"} if is_venue else {}
