"""What an article is known by: ids, DOIs and fingerprints."""

import re
from hashlib import blake2b
from urllib.parse import unquote

from esrec.errors import InvalidRequest
from esrec.model.article import Article
from esrec.model.folding import title_key
from esrec.model.people import surname

MAX_ID_BYTES = 512  # the engine's limit on a document id

KEY_FIELDS = ("id", "doi", "aliases", "fingerprint")  # any of them names a stored article

_DOI = re.compile(
    r"(?:(?P<resolver>(?:https?://)?(?:dx\.|www\.)?doi\.org/)|(?:info:)?doi\s*+[:/]?\s*+)*(?P<doi>10\.\d{4,9}(?:\.\d+)*/\S+)"
)


def normal_doi(text: str) -> str | None:
    """The bare lower-case DOI, from any of its spellings; None if the text is not one."""
    if "10." not in text:
        return None
    text = text.strip().lower()
    if "%2f" in text or "doi.org" in text:
        text = unquote(text).lower()
    match = _DOI.fullmatch(text)
    return match["doi"].rstrip(".,;") if match else None


def normal_name(name: str) -> str:
    """An id as it is, and a DOI in its one spelling."""
    return normal_doi(name) or name


def digest(*parts: object) -> str:
    return blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=10).hexdigest()


def title_digest(title: str) -> str:
    return digest(title_key(title))


def fingerprint(article: Article) -> str:
    """A hash of title, year and first author, which is the same in every export of a paper."""
    authors = article.get("authors")
    return digest(title_key(article["title"]), article.get("year", ""), surname(authors[0]) if authors else "")


def article_id(article: Article) -> str:
    """The file's own id, else the DOI, else a stable hash."""
    return str(article.get("id") or article.get("doi") or fingerprint(article))


def check_id(value: object, name: str, field: str = "") -> None:
    if not isinstance(value, str) or not value.strip():
        raise InvalidRequest(f"The {name} must be a text that is not empty.", field or name)
    if not value.isprintable() or len(value.encode()) > MAX_ID_BYTES:
        raise InvalidRequest(f"The {name} must be printable text of at most {MAX_ID_BYTES} bytes.", field or name)
