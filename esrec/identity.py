"""What makes two records the same paper: DOIs, folded titles and names."""

import re
import unicodedata
from hashlib import blake2b
from urllib.parse import unquote

from esrec.model import Article

_DOI = re.compile(
    r"(?:(?P<resolver>(?:https?://)?(?:dx\.|www\.)?doi\.org/)|(?:info:)?doi\s*+[:/]?\s*+)*(?P<doi>10\.\d{4,9}(?:\.\d+)*/\S+)"
)
_NOT_WORD = re.compile(r"[\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_INITIALS = re.compile(r"(?:[A-Z][.\-]*){1,3}")


def normal_doi(text: str) -> str | None:
    """The bare lower-case DOI, from any of its spellings; None if the text is not one."""
    if "10." not in text:
        return None
    text = text.strip().lower()
    if "%2f" in text or "doi.org" in text:
        text = unquote(text).lower()
    match = _DOI.fullmatch(text)
    return match["doi"].rstrip(".,;") if match else None


def fold(text: str) -> str:
    """Lower-case words with no accents or punctuation, for comparing names and titles."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return _NOT_WORD.sub(" ", text.casefold()).strip()


def title_key(title: str) -> str:
    if "+" in title or "#" in title:  # C, C++ and C# are three subjects
        title = title.replace("++", " plus plus ").replace("C#", "C sharp ").replace("c#", "c sharp ")
    return fold(title).replace(" ", "") or title


def surname(author: str) -> str:
    """The last word of the family name in "Rao, K.", "Kiran Rao" or "Rao KV"."""
    words = author.partition(",")[0].split()
    while len(words) > 1 and "," not in author and _INITIALS.fullmatch(words[-1]) and not words[0].endswith("."):
        words.pop()
    return fold(words[-1]).rpartition(" ")[2] if words else ""


def digest(*parts: object) -> str:
    return blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=10).hexdigest()


def fingerprint(article: Article) -> str:
    """A hash of title, year and first author, which is the same in every export of a paper."""
    authors = article.get("authors")
    return digest(title_key(article["title"]), article.get("year", ""), surname(authors[0]) if authors else "")


def article_id(article: Article) -> str:
    """The file's own id, else the DOI, else a stable hash."""
    return str(article.get("id") or article.get("doi") or fingerprint(article))
