"""Derive fields from columns that hold them indirectly: dates, links, notes, marks of retraction and the like."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from esrec.formats.field_names import name_key
from esrec.formats.values import lists
from esrec.formats.values.fields import PLAUSIBLE_YEARS, READERS, read_identifiers
from esrec.formats.values.lists import text_of
from esrec.formats.values.notation import BLANKS, Notation, Unreadable, read_date, read_number
from esrec.formats.values.text import plain_abstract
from esrec.formats.values.vocabulary import NOTICE_OF
from esrec.types.article import Article
from esrec.types.identity import arxiv_id, normal_doi
from esrec.types.notices import LABELS, NOTICES, says_withdrawn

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
_NOTED_IDENTIFIER = re.compile(r"\b(?:PMID: ?|PMC)\d+")
_NOTED_REFERENCES = re.compile(r"^References: (.+)", re.DOTALL)
_ROUNDED = re.compile(r"\d[.,]\d{1,5}E\+\d+")  # as Excel shows and saves 9781402894626: 9.7814E+12


class PartlyRead(Unreadable):
    """Signal that a value gave only some of the fields that it should. Those are in `found`."""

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
    """Take the month from a column of years, which may hold whole dates."""
    is_date = type(value) is not int and "year" in article and len(text_of(value)) > 4
    return _from_date(value, notation, article) if is_date else {}


def _from_citation(value: Any, notation: Notation, article: Article) -> Article:
    cited_date = _CITED_DATE.search(text_of(value))
    return _from_date(cited_date[1], notation, article) if cited_date else {}


def _from_link(value: Any, notation: Notation, article: Article) -> Article:
    links = [link.removesuffix(" [doi]") for link in _texts(value)]
    naming = [link for link in links if "handle" in link or "ncbi" in link]
    found: Article = {"identifiers": read_identifiers(naming, notation)} if naming else {}
    return found if "doi" in article else found | {"doi": READERS["doi"](next(filter(normal_doi, links), ""), notation)}


def _from_identifier(scheme: str, value: Any, notation: Notation, article: Article) -> Article:
    """Read a column of PMIDs, PMCIDs or ISBNs, which a spreadsheet or pandas may have saved as numbers."""
    if _ROUNDED.fullmatch(text_of(value).strip()):
        raise Unreadable("has lost digits in a spreadsheet: format its column as text")
    with suppress(Unreadable):  # such as 31,978,945 or 31978945.0
        value = str(read_number(value, notation, whole=True))
        if scheme == "isbn" and len(value) in (8, 9):  # it has lost its leading zeros
            value = value.zfill(10)
    identifiers = read_identifiers(value, notation, scheme)
    if not identifiers and scheme != "isbn":  # most formats keep a journal's ISSN in the field for ISBNs
        raise Unreadable(f"is not a {scheme.upper()}")
    return {"identifiers": identifiers}


def _from_parallel(field: str, value: Any, notation: Notation, article: Article) -> Article:
    """Keep a title or an abstract in another language. Only the one that the article has already is left out."""
    own = article.get(field, "").casefold()
    texts = (READERS[field](text, notation) for text in _texts(value))
    return {f"other_{field}s": [text for text in texts if text not in BLANKS and text.casefold() not in own]}


def _from_note(value: Any, notation: Notation, article: Article) -> Article:
    found: Article = {}
    for note in _texts(value):
        if references := _NOTED_REFERENCES.match(note):
            found["references"] = lists.read_references(references[1], notation)
            continue
        for field, pattern in _NOTED_COUNTS.items():
            if count := pattern.search(note):
                found.setdefault(field, READERS["citations"](count[count.lastindex or 0], Notation(".")))
        found |= _notice_in_note(note)
        if identifiers := read_identifiers(_NOTED_IDENTIFIER.findall(note), notation):
            found["identifiers"] = [*found.get("identifiers", ()), *identifiers]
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
    """Rebuild an abstract from OpenAlex's inverted index, which gives each word with its positions."""
    try:
        words = sorted((position, word) for word, positions in value.items() for position in positions)
    except (AttributeError, TypeError):
        raise Unreadable("is not an inverted index") from None
    return {"abstract": plain_abstract(" ".join(word for _, word in words))}


def _from_marked_type(value: Any, notation: Notation, article: Article) -> Article:
    """Find the gravest notice among types such as "Article; Retracted Publication"."""
    found = {NOTICE_OF.get(name_key(part)) for text in _texts(value) for part in text.split(";")}
    return {"notice": next((notice for notice in NOTICES if notice in found), None)}


def _from_updates(value: Any, notation: Notation, article: Article) -> Article:
    """Mark a paper as retracted if a retraction was published about it. One that was only corrected still stands."""
    return {"notice": "retracted"} if _from_marked_type(value, notation, article)["notice"] == "retraction" else {}


def _from_update_to(value: Any, notation: Notation, article: Article) -> Article:
    """Find the papers that a notice in Crossref retracts."""
    updates = [update for update in (value if isinstance(value, list) else [value]) if isinstance(update, dict)]
    retracting = [update for update in updates if _from_updates(update.get("type"), notation, article)]
    return {"retracts": READERS["retracts"]([update.get("DOI") for update in retracting], notation)}


def _notice_in_note(note: str) -> Article:
    """Find a notice in a note, as esrec writes it or as EndNote and Zotero copy it from PubMed."""
    lines = set(map(str.strip, note.split("\n")))
    if not lines.isdisjoint(("Retracted Publication", "RETRACTED")):
        return {"notice": "retracted"}
    return next(({"notice": notice} for notice, label in LABELS.items() if label in lines), {})


def _notice_if_set(notice: str, flag: Any) -> Article:
    return {"notice": notice} if text_of(flag).strip().lower() in ("true", "yes", "y", "1") else {}


def _from_host_type(value: Any, notation: Notation, article: Article) -> Article:
    """Mark a conference paper by its venue's type, since OpenAlex calls the paper itself an article."""
    is_in_proceedings = text_of(value) in ("conference", "proceedings-article")
    return {"type": "conference"} if is_in_proceedings and article.get("type", "article") == "article" else {}


def _from_conference(value: Any, notation: Notation, article: Article) -> Article:
    """Mark an untyped paper whose venue is in a column of conferences. A sheet may say no more of the type."""
    is_venue = "type" not in article and text_of(value).strip() == article.get("venue")
    return {"type": "conference"} if is_venue else {}


def _texts(value: Any) -> list[str]:
    return [text_of(item) for item in (value if isinstance(value, list) else [value])]


DERIVERS: dict[str, Deriver] = {
    "date": _from_date,
    "dated_year": _from_year,
    "citation": _from_citation,
    "link": _from_link,
    "pmid": partial(_from_identifier, "pmid"),
    "pmcid": partial(_from_identifier, "pmcid"),
    "isbn": partial(_from_identifier, "isbn"),
    "note": _from_note,
    "extra": _from_extra,
    "eprint": _from_eprint,
    "last_page": _from_last_page,
    "retracted_flag": lambda value, *_: _notice_if_set("retracted", value),
    "retraction_in": lambda *_: {"notice": "retracted"},
    "paratext_flag": lambda value, *_: _notice_if_set("front matter", value),
    "updates": _from_updates,
    "update_to": _from_update_to,
    "comment": lambda value, *_: {"notice": "retracted"} if says_withdrawn(text_of(value)) else {},
    "marked_type": _from_marked_type,
    "host_type": _from_host_type,
    "conference": _from_conference,
    "subtitle": _from_subtitle,
    "inverted_abstract": _from_inverted_abstract,
    "parallel_title": partial(_from_parallel, "title"),
    "parallel_abstract": partial(_from_parallel, "abstract"),
    "subject_headings": lambda value, *_: {"keywords": lists.read_subject_headings(value)},
    "author_addresses": lambda value, *_: {"affiliations": lists.read_author_addresses(value)},
}
