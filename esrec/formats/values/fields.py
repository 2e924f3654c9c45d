"""Read and check the value of each field of an article."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from typing import Any, TypeAlias

from esrec.errors import InvalidRequest
from esrec.formats.field_names import name_key
from esrec.formats.values import lists
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import Ambiguous, Notation, Unreadable, read_date, read_number
from esrec.formats.values.text import plain, plain_abstract
from esrec.formats.values.vocabulary import NOTICE_OF, normal_language, normal_type
from esrec.types.identity import doi_in, id_text, identifier_in, normal_doi
from esrec.types.notices import NOTICES

ValueReader: TypeAlias = Callable[[Any, Notation], Any]

PLAUSIBLE_YEARS = range(1000, date.today().year + 6)
_MAX_COUNT = 2**31
_BETWEEN_IDENTIFIERS = re.compile(r"[;,|()]|(?<=[\dXx]) (?=\D|\d[\d-]{8})")


def _id(value: Any, notation: Notation) -> str:
    if type(value) is not str and (isinstance(value, bool) or not isinstance(value, int | float)):
        raise InvalidRequest("The id must be a text or a number.", "id")
    text = (value if type(value) is str else text_of(value)).strip()
    if text:
        id_text(text, "id")
    return text


def _text(value: Any, notation: Notation) -> str:
    if isinstance(value, bool):
        raise Unreadable("is not text")
    return plain(value if type(value) is str else text_of(value))


def _abstract(value: Any, notation: Notation) -> str:
    if type(value) is not str:
        value = "\n".join(map(text_of, value)) if isinstance(value, list) else _text(value, notation)
    return plain_abstract(value)


def _doi(value: Any, notation: Notation) -> str | None:
    text = value if type(value) is str else text_of(value)
    doi = normal_doi(text) or doi_in(unicodedata.normalize("NFKC", text))
    if doi and doi.isprintable() and len(doi.encode()) <= 512:
        return doi
    if text.strip():
        raise Unreadable("is not a DOI")
    return None


def _dois(value: Any, notation: Notation) -> list[str]:
    return list(filter(None, map(normal_doi, lists.read_references(value, notation))))


def read_identifiers(value: Any, notation: Notation, scheme: str = "") -> list[str]:
    """Read the PMIDs, PMCIDs, ISBNs and handles in a value, and nothing else. `scheme` is that of bare numbers."""
    parts = (part for text in lists.read_texts(value, notation) for part in _BETWEEN_IDENTIFIERS.split(text))
    return list(dict.fromkeys(filter(None, (identifier_in(part, scheme) for part in parts))))


def _url(value: Any, notation: Notation) -> str | None:
    words = text_of(value).split()
    is_mailbox = bool(words) and "@" in words[0] and "/" not in words[0]
    return words[0].rstrip(";") if words and words[0].isprintable() and not is_mailbox else None


def _pages(value: Any, notation: Notation) -> str:
    return re.sub(r" ?[-‐–—]+ ?", "-", _text(value, notation)).strip("-")


def _type(value: Any, notation: Notation) -> str:
    return normal_type(_text(";".join(map(text_of, value)) if isinstance(value, list) else value, notation))


def _language(value: Any, notation: Notation) -> str:
    return normal_language(_text(value, notation))


def _notice(value: Any, notation: Notation) -> str | None:
    text = text_of(value).strip()
    if text and name_key(text) not in NOTICE_OF:
        raise Unreadable(f"is not one of {', '.join(NOTICES)}")
    return NOTICE_OF.get(name_key(text))


def _year(value: Any, notation: Notation) -> int | None:
    if type(value) is not int or value > 9999:
        if not (text := text_of(value)):
            return None
        grouped = re.fullmatch(r"([12])[,. \xa0\u202f'’](\d{3})", text)  # a spreadsheet's "2,019"
        value = int(grouped[1] + grouped[2]) if grouped else read_date(text, notation.date_order).year
    if value not in PLAUSIBLE_YEARS:
        raise Unreadable("is not a plausible year")
    return int(value)


def _month(value: Any, notation: Notation) -> int | None:
    if not (text := value if type(value) is str else text_of(value)):
        return None
    if not (month := read_date(text).month):
        raise Unreadable("is not a month")
    return month


def _count(value: Any, notation: Notation) -> int | None:
    if type(value) is not int:
        if value != value:  # NaN, from pandas
            return None
        value = read_number(value, notation, whole=True)
    if not 0 <= value < _MAX_COUNT:
        raise Unreadable("is not a count")
    return int(value)


def _level(value: Any, notation: Notation) -> float:
    level = read_number(value, notation)
    if not 0 <= level <= 4:
        raise Unreadable("is not a level from 0 to 4")
    return level


def _amount(value: Any, notation: Notation) -> float:
    if (amount := read_number(value, notation)) < 0:
        raise Unreadable("is below zero")
    return amount


def read_extra(value: Any, notation: Notation) -> float | str | list[str] | None:
    if isinstance(value, list | tuple):
        return [text for item in value if (text := plain(text_of(item)))]
    try:
        return read_number(value, notation)
    except Ambiguous:
        raise
    except Unreadable:
        text = plain(str(value).lower() if isinstance(value, bool) else text_of(value))
        return lists.read_keywords(text, Notation(commas_separate=False)) if ";" in text else text


READERS: dict[str, ValueReader] = {
    "id": _id,
    "doi": _doi,
    "title": _text,
    "abstract": _abstract,
    "venue": _text,
    "type": _type,
    "language": _language,
    "url": _url,
    "volume": _text,
    "issue": _text,
    "pages": _pages,
    "publisher": _text,
    "notice": _notice,
    "published_as": _doi,
    "other_titles": lists.read_texts,
    "other_abstracts": lists.read_texts,
    "identifiers": read_identifiers,
    "keywords": lists.read_keywords,
    "authors": lists.read_authors,
    "affiliations": lists.read_affiliations,
    "references": lists.read_references,
    "issn": lists.read_issns,
    "version_of": _dois,
    "retracts": _dois,
    "year": _year,
    "month": _month,
    "citations": _count,
    "downloads": _count,
    "views": _count,
    "browsing_time": _amount,
    "venue_level": _level,
    "author_rank": _amount,
    "affiliation_rank": _amount,
}
