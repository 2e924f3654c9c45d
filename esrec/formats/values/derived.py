"""Fields that are worked out from other sources: dates, links, notes and the like."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

from esrec.formats.values import lists, marks
from esrec.formats.values.fields import PLAUSIBLE_YEARS, READERS
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import BLANKS, Notation, Unreadable, read_date
from esrec.formats.values.text import plain_abstract
from esrec.types.article import Article
from esrec.types.identity import arxiv_id, normal_doi

Deriver: TypeAlias = Callable[[Any, Notation, Article], Article]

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
_CITED_DATE = re.compile(r"\. (\d{4}(?: [A-Z][a-z]{2})?)\b")  # PubMed's "Mar Drugs. 2020 Feb;18(2)"
_NOTED_DOI = re.compile(r"^DOI: ?(\S+)", re.IGNORECASE | re.MULTILINE)
# Zotero's CSV has its Extra on one line.
_DOI_IN_EXTRA = re.compile(r"(?<![Oo]riginal)(?:^|\s)DOI: ?(10\.\S+)")
_ARXIV_IN_EXTRA = re.compile(r"\barXiv: ?(\S+)")
_NOTED_REFERENCES = re.compile(r"^References: (.+)", re.DOTALL)


class PartlyRead(Unreadable):
    """A source that gave some fields, though not all that it should."""

    def __init__(self, message: str, found: Article) -> None:
        super().__init__(message)
        self.found = found


def _from_date(value: Any, notation: Notation, article: Article) -> Article:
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


def _from_year(value: Any, notation: Notation, article: Article) -> Article:
    """A column of years may hold whole dates."""
    is_date = type(value) is not int and "year" in article and len(text_of(value)) > 4
    return _from_date(value, notation, article) if is_date else {}


def _from_citation(value: Any, notation: Notation, article: Article) -> Article:
    cited_date = _CITED_DATE.search(text_of(value))
    return _from_date(cited_date[1], notation, article) if cited_date else {}


def _from_link(value: Any, notation: Notation, article: Article) -> Article:
    if "doi" in article:
        return {}
    links = (text_of(link).removesuffix(" [doi]") for link in (value if isinstance(value, list) else [value]))
    return {"doi": READERS["doi"](next(filter(normal_doi, links), ""), notation)}


def _from_note(value: Any, notation: Notation, article: Article) -> Article:
    found: Article = {}
    for note in map(text_of, value if isinstance(value, list) else [value]):
        if references := _NOTED_REFERENCES.match(note):
            found["references"] = lists.read_references(references[1], notation)
            continue
        for field, pattern in _NOTED_COUNTS.items():
            if count := pattern.search(note):
                found.setdefault(field, READERS["citations"](count[count.lastindex or 0], Notation(".")))
        found |= marks.notice_in_note(note)
        if doi := _NOTED_DOI.search(note):
            found["doi"] = READERS["doi"](doi[1], notation)
    return found


def _from_extra(value: Any, notation: Notation, article: Article) -> Article:
    doi, arxiv = _DOI_IN_EXTRA.search(text_of(value)), _ARXIV_IN_EXTRA.search(text_of(value))
    found = _from_eprint(arxiv[1], notation, article) if arxiv else {}
    return found | ({"doi": READERS["doi"](doi[1], notation)} if doi else {})


def _from_eprint(value: Any, notation: Notation, article: Article) -> Article:
    number = arxiv_id(text_of(value))
    return {"url": f"https://arxiv.org/abs/{number}"} if number else {}


def _from_last_page(value: Any, notation: Notation, article: Article) -> Article:
    first, last = article.get("pages", ""), READERS["pages"](value, notation)
    return {"pages": f"{first}-{last}"} if first and last not in ("", "+", first) and "-" not in first else {}


def _from_subtitle(value: Any, notation: Notation, article: Article) -> Article:
    subtitle, title = READERS["title"](value, notation), article.get("title")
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
    "dated_year": _from_year,
    "citation": _from_citation,
    "link": _from_link,
    "note": _from_note,
    "extra": _from_extra,
    "eprint": _from_eprint,
    "last_page": _from_last_page,
    "retracted_flag": lambda value, *_: marks.notice_if_set("retracted", value),
    "retraction_in": lambda *_: {"notice": "retracted"},
    "paratext_flag": lambda value, *_: marks.notice_if_set("front matter", value),
    "updates": lambda value, *_: marks.notice_if_updated(value),
    "marked_type": lambda value, *_: marks.notice_among(value),
    "host_type": lambda value, _, article: marks.conference_if_hosted(value, article),
    "conference": lambda value, _, article: marks.conference_if_venue(value, article),
    "subtitle": _from_subtitle,
    "inverted_abstract": _from_inverted_abstract,
    "subject_headings": lambda value, *_: {"keywords": lists.read_subject_headings(value)},
    "author_addresses": lambda value, *_: {"affiliations": lists.read_author_addresses(value)},
}
