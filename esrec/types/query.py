"""Parses a query as scholars type it: words, "a phrase", -word and author:Name. Anything else is just words."""

import re
import unicodedata
from typing import NamedTuple

_CLAUSE = re.compile(
    r"""(?<![^\s(])(?P<sign>-(?=["“„]|[^\W\d])|author:\s*)?(?:["“„](?P<quoted>[^"“”„]+)["“”]|(?(sign)(?P<bare>[^\s"“”]+)|(?!)))""",
    re.IGNORECASE,
)
_HYPHEN = re.compile(r"(?<=\w)[-‐‑](?=\w)")


class ParsedQuery(NamedTuple):
    words: str = ""  # what is scored: the phrases too, but not the rest
    phrases: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()

    @property
    def has_clauses(self) -> bool:
        return bool(self.phrases or self.without or self.authors)

    @property
    def only_mutes(self) -> bool:
        return bool(self.without) and not (self.words or self.authors)


def parse_query(text: str) -> ParsedQuery:
    phrases: list[str] = []
    without: list[str] = []
    authors: list[str] = []

    def take(clause: re.Match[str]) -> str:
        value = clause["quoted"] or clause["bare"]
        if not clause["sign"]:
            phrases.append(value)
            return value
        (without if clause["sign"] == "-" else authors).append(value)
        return ""

    words = " ".join(_CLAUSE.sub(take, unicodedata.normalize("NFC", text)).split())
    return ParsedQuery(words, tuple(phrases), tuple(without), tuple(authors))


def spellings(words: str) -> list[str]:
    """Return the words as typed, and also without their hyphens if they have any."""
    return list(dict.fromkeys([words, _HYPHEN.sub("", words)]))
