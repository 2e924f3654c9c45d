"""Normalise and check what identifies an article: ids, DOIs and fingerprints."""

import re
from collections.abc import Callable
from hashlib import blake2b
from numbers import Integral
from typing import TypeAlias
from urllib.parse import unquote

from esrec.errors import InvalidRequest
from esrec.types.article import Article
from esrec.types.people import surname, surname_as_written
from esrec.types.text import title_key

UserId: TypeAlias = str | int

MAX_ID_BYTES = 512  # the engine's limit on a document id
WORK = "work:"  # begins the id under which libraries hold a portal's work, so that it is never taken for a record's

KEY_FIELDS = ("id", "doi", "aliases", "fingerprint", "plain_fingerprint")  # any of them names a stored article
NAME_FIELDS = (*KEY_FIELDS, "work_keys")  # and this one may, where no article has the name as its own

_DOI = re.compile(
    r"(?:(?P<resolver>(?:https?://)?(?:dx\.|www\.)?doi\.org/)|(?:info:)?doi\s*+[:/]?\s*+)*(?P<doi>10\.\d{4,9}(?:\.\d+)*/\S+)"
)
_DOI_IN_TEXT = re.compile(r"(?<![\w.])10\.\d{4,9}(?:/|%2[fF])[^\s\"”]+")
_AFTER_A_DOI = re.compile(r"[/?#&'>]|v\d+(?=\.[a-z]|[?#]|$)|\.(?:pdf|full|abstract|short|html?|xml)\b")
MOST_ENDINGS = 8
_DIGIT = re.compile("[0-9]")
_IDENTIFIERS = {
    "pmid": re.compile(r"(?P<label>pmid:? ?|\S*pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)?(?P<value>[0-9]{1,9})/?"),
    "pmcid": re.compile(r"(?:pmcid:? ?|\S*/articles/)?(?P<label>pmc|(?<=pmcid:))(?P<value>[0-9]{1,9})/?"),
    "isbn": re.compile(r"(?P<label>(?:urn:)?isbn(?:-1[03])?:? ?|(?=97[89]))?(?P<value>[0-9][0-9 -]{8,15}[0-9x])"),
    "hdl": re.compile(r"(?P<label>hdl: ?|\S*(?:hdl\.handle\.net|/handle)/)?(?P<value>[0-9][0-9.]*/[^\s/?#]{1,200})/?"),
}
_ARXIV = re.compile(
    r"(?:(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf)/|oai:arxiv\.org:|10\.48550/arxiv\."
    r"|(?:arxiv preprint )?arxiv: ?)?"
    r"(?P<number>\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z-]{2,9}(?:\.[a-z]{2})?/\d{7})(?:v\d+)?(?:\.pdf)?(?: \[.*\])?"
)


def arxiv_id(text: str) -> str | None:
    """Return the unversioned arXiv id in an id, a link, a DOI or a citation such as "arXiv:2101.00001v2 [cs]"."""
    match = _ARXIV.fullmatch(normal_doi(text) or text.strip().lower())
    return match["number"] if match else None


def arxiv_doi(text: str) -> str | None:
    """Return the DOI of an arXiv paper, which is the same for every spelling that `arxiv_id` reads."""
    return f"10.48550/arxiv.{number}" if (number := arxiv_id(text)) else None


def normal_doi(text: str) -> str | None:
    """Return the bare lower-case DOI from any of its spellings, or None if the text is not a DOI."""
    if "10." not in text:
        return None
    text = text.strip().lower()
    if "%2f" in text or "doi.org" in text:
        text = unquote(text).lower()
    match = _DOI.fullmatch(text)
    return match["doi"].rstrip(".,;") if match else None


def doi_in(text: str) -> str | None:
    """Return the first DOI in a citation or a link."""
    if not (match := _DOI_IN_TEXT.search(text)):
        return None
    doi = match[0].rstrip(".,;")
    for opening, closing in ("[]", "()"):
        if doi.endswith(closing) and doi.count(closing) > doi.count(opening):
            doi = doi[:-1]
    return normal_doi(doi)


def dois_meant(text: str) -> list[str]:
    """Return the DOIs that a link or a citation may mean, the longest first. A publisher's link goes on after it."""
    if not (doi := doi_in(text)):
        return []
    ends = [ending.start() for ending in _AFTER_A_DOI.finditer(doi, doi.index("/") + 2)]
    return [doi, *(doi[:end] for end in reversed(ends[:MOST_ENDINGS]))]


def identifier_in(text: str, scheme: str = "") -> str | None:
    """Normalise a PMID, PMCID, ISBN or handle, such as to "pmid:31978945". A bare number needs its `scheme`."""
    text = text.strip().lower()
    for name, pattern in _IDENTIFIERS.items():
        if (match := pattern.fullmatch(text)) and (match["label"] or name == scheme):
            value = _isbn_13(match["value"]) if name == "isbn" else match["value"]
            return f"{name}:{value}" if value else None
    return None


def identifiers_meant(text: str) -> list[str]:
    """Return the identifiers that a query may be."""
    if not _DIGIT.search(text):
        return []
    return list(dict.fromkeys(filter(None, (identifier_in(text, scheme) for scheme in _IDENTIFIERS))))


def _isbn_13(isbn: str) -> str | None:
    """Return the 13 digits of an ISBN of either length."""
    digits = re.sub("[- ]", "", isbn)
    if len(digits) != 10:
        return digits if len(digits) == 13 and digits.startswith(("978", "979")) else None
    stem = "978" + digits[:9]
    return stem + str(-sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(stem)) % 10)


def normal_name(name: str) -> str:
    """Normalise a DOI, and return any other id as it is."""
    return normal_doi(name) or name


def spellings_of(name: str) -> list[str]:
    """Return the spellings under which an id or DOI may be stored, the most exact first."""
    return list(dict.fromkeys(filter(None, [name, normal_doi(name), arxiv_doi(name)])))


def digest(*parts: object) -> str:
    return blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=10).hexdigest()


def title_digest(title: str) -> str:
    return digest(title_key(title))


def fingerprint(article: Article, surname_of: Callable[[str], str] = surname_as_written) -> str:
    """Hash the title, year and first author. It is the id of an article that has no other, so it must never change."""
    authors = article.get("authors")
    return digest(title_key(article["title"]), article.get("year", ""), surname_of(authors[0]) if authors else "")


def plain_fingerprint(article: Article) -> str:
    """Return the fingerprint that the article has with its author in plain letters, as every export of it agrees."""
    return fingerprint(article, surname)


def article_id(article: Article) -> str:
    """Return the file's own id, or else the DOI, or else the fingerprint."""
    return str(article.get("id") or article.get("doi") or fingerprint(article))


def id_text(value: object, name: str, field: str = "") -> str:
    """Check an id, and return it as text. A whole number is the same id as its digits."""
    if not isinstance(value, str | bool) and isinstance(value, Integral):
        return str(value)
    if not isinstance(value, str) or not value.strip():
        raise InvalidRequest(f"The {name} must be a whole number, or a text that is not empty.", field or name)
    if not value.isprintable() or len(value.encode()) > MAX_ID_BYTES:
        raise InvalidRequest(f"The {name} must be printable text of at most {MAX_ID_BYTES} bytes.", field or name)
    return value
