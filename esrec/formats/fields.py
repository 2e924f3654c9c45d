"""How the value of each field is read, and the fields that are worked out from other sources."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from typing import Any, TypeAlias

from esrec.errors import InvalidRequest
from esrec.formats import lists
from esrec.formats.lists import doi_in, text_of
from esrec.formats.notation import BLANKS, Ambiguous, Notation, Unreadable, read_date, read_number
from esrec.formats.text import plain, plain_abstract
from esrec.formats.vocabulary import normal_language, normal_type
from esrec.identity import normal_doi
from esrec.model import Article, check_id

Reader: TypeAlias = Callable[[Any, Notation], Any]
Deriver: TypeAlias = Callable[[Any, Notation, Article], Article]

PLAUSIBLE_YEARS = range(1000, date.today().year + 6)
_MAX_COUNT = 2**31
_NOTED_COUNTS = {
    "citations": re.compile(
        r"(?:cited by|times cited(?: in [^:\n]{1,60})?|citation count|citations|ZSCC|被引(?:频次|次数|量)?)"
        r"\s{0,3}(?:\(since \d{4}\))?[:：]?\s{0,3}(\d+(?:,\d{3})*)|^(\d+) (?:cites|citations)\b",
        re.IGNORECASE | re.MULTILINE,
    ),
    "downloads": re.compile(
        r"(?:usage count \(?since 2013\)?|since 2013 usage count|downloads|下载(?:频次|次数|量)?)"
        r"[:：]\s{0,3}(\d+(?:,\d{3})*)",
        re.IGNORECASE,
    ),
}
_NOTED_DOI = re.compile(r"^DOI: ?(\S+)", re.IGNORECASE | re.MULTILINE)
_NOTED_REFERENCES = re.compile(r"^References: (.+)", re.DOTALL)


def _id(value: Any, notation: Notation) -> str:
    if type(value) is not str and (isinstance(value, bool) or not isinstance(value, int | float)):
        raise InvalidRequest("The id must be a text or a number.", "id")
    text = (value if type(value) is str else text_of(value)).strip()
    if text:
        check_id(text, "id")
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


def _url(value: Any, notation: Notation) -> str | None:
    words = text_of(value).split()
    is_mailbox = bool(words) and "@" in words[0] and "/" not in words[0]
    return words[0].rstrip(";") if words and words[0].isprintable() and not is_mailbox else None


def _type(value: Any, notation: Notation) -> str:
    return normal_type(_text(value, notation))


def _language(value: Any, notation: Notation) -> str:
    return normal_language(_text(value, notation))


def _year(value: Any, notation: Notation) -> int | None:
    if type(value) is not int:
        if not (text := text_of(value)):
            return None
        grouped = re.fullmatch(r"([12])[,. \xa0\u202f'’](\d{3})", text)  # a spreadsheet's "2,019"
        value = int(grouped[1] + grouped[2]) if grouped else read_date(text, notation.date_order).year
    if value not in PLAUSIBLE_YEARS:
        raise Unreadable("is not a plausible year")
    return int(value)


def _month(value: Any, notation: Notation) -> int | None:
    text = value if type(value) is str else text_of(value)
    if text and not (month := read_date(re.sub(r"[.,]0+$", "", text) if text[-1] == "0" else text).month):
        raise Unreadable("is not a month")
    return month if text else None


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


READERS: dict[str, Reader] = {
    "id": _id,
    "doi": _doi,
    "title": _text,
    "abstract": _abstract,
    "venue": _text,
    "type": _type,
    "language": _language,
    "url": _url,
    "keywords": lists.read_keywords,
    "authors": lists.read_authors,
    "affiliations": lists.read_affiliations,
    "references": lists.read_references,
    "issn": lists.read_issns,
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


def _from_date(value: Any, notation: Notation, article: Article) -> Article:
    if type(value) is int and "year" in article and value > 12:
        return {}
    if "month" in article and "year" in article:
        return {}
    if not (text := text_of(value)):
        return {}
    year, month, _, doubt = read_date(text, notation.date_order)
    if year is not None and year not in PLAUSIBLE_YEARS:
        raise Unreadable("is not a plausible year")
    if year is not None and article.get("year", year) != year:
        return {}  # the month of an issue printed in another year would misdate the article
    if doubt:
        raise PartlyRead(doubt, {"year": year})
    return {"year": year, "month": month}


class PartlyRead(Unreadable):
    """A source that gave some fields, though not all that it should."""

    def __init__(self, message: str, found: Article) -> None:
        super().__init__(message)
        self.found = found


def _from_link(value: Any, notation: Notation, article: Article) -> Article:
    if "doi" in article:
        return {}
    links = (text_of(link).removesuffix(" [doi]") for link in (value if isinstance(value, list) else [value]))
    return {"doi": _doi(next(filter(normal_doi, links), ""), notation)}


def _from_note(value: Any, notation: Notation, article: Article) -> Article:
    found: Article = {}
    for note in map(text_of, value if isinstance(value, list) else [value]):
        if references := _NOTED_REFERENCES.match(note):
            found["references"] = lists.read_references(references[1], notation)
            continue
        for field, pattern in _NOTED_COUNTS.items():
            if count := pattern.search(note):
                found.setdefault(field, _count(count[count.lastindex or 0], Notation(".")))
        if doi := _NOTED_DOI.search(note):
            found["doi"] = _doi(doi[1], notation)
    return found


def _from_subtitle(value: Any, notation: Notation, article: Article) -> Article:
    subtitle, title = _text(value, notation), article.get("title")
    if title and subtitle not in BLANKS and subtitle.casefold() not in title.casefold():
        return {"title": f"{title.rstrip(':')}: {subtitle}"}
    return {}


def _from_inverted_abstract(value: Any, notation: Notation, article: Article) -> Article:
    """OpenAlex gives each word with its positions."""
    try:
        words = sorted((position, word) for word, positions in value.items() for position in positions)
    except (AttributeError, TypeError):
        raise Unreadable("is not an inverted index") from None
    return {"abstract": plain_abstract(" ".join(word for _, word in words))}


DERIVERS: dict[str, Deriver] = {
    "date": _from_date,
    "link": _from_link,
    "note": _from_note,
    "subtitle": _from_subtitle,
    "inverted_abstract": _from_inverted_abstract,
    "subject_headings": lambda value, *_: {"keywords": lists.read_subject_headings(value)},
    "author_addresses": lambda value, *_: {"affiliations": lists.read_author_addresses(value)},
}
