"""Define articles and their keys, and the tables that give them levels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict
from urllib.parse import quote

# The keys below, and any extra field that was asked for. What is unknown is absent, never empty or None.
Article: TypeAlias = dict[str, Any]

PLACE_KEYS = ("volume", "issue", "pages", "publisher")
TEXT_KEYS = (
    "id",
    "doi",
    "title",
    "abstract",
    "venue",
    "type",
    "language",
    "url",
    *PLACE_KEYS,
    "notice",
    "published_as",
)
LIST_KEYS = (
    *("keywords", "authors", "affiliations", "references", "issn", "version_of", "retracts"),
    *("identifiers", "other_titles", "other_abstracts"),
)
COUNT_KEYS = ("citations", "downloads", "views", "browsing_time")
NUMBER_KEYS = ("year", "month", "venue_level", "author_rank", "affiliation_rank", *COUNT_KEYS)
ARTICLE_KEYS = (*TEXT_KEYS, *LIST_KEYS, *NUMBER_KEYS)

FROM_GRAPH = ("pagerank", "self_citations")  # absent where they are 0
FROM_VERSIONS = ("work", "work_notice")
# Stored with an article, and never shown.
BOOKKEEPING = {
    *("aliases", "fingerprint", "title_key", "published", "author_keys", "work_keys", "version_order", *FROM_VERSIONS),
    *("origin", "fed", "corrected", "corrections", "uncorrected", "esrec_card", "esrec_full_card"),
    *("plain_fingerprint", "title_language"),
}
DERIVED_KEYS = {*FROM_GRAPH, *BOOKKEEPING, "arrived", "versions", "text", "spelling"}


class ArticleFields(TypedDict, total=False):
    """Gives the type of each field of an article, which is a dict. What is unknown is absent.

    An article also has any extra field that was asked for when it was indexed.

    Attributes:
        id: The catalogue's name for it.
        doi: Bare and in lower case.
        identifiers: Its PMID, PMCID, ISBNs and handle, as in `pmid:31978945`.
        other_titles: Its title in other languages.
        other_abstracts: Its abstract in other languages.
        references: The ids and DOIs that it cites.
        notice: Why it is never recommended, such as `retracted`.
        versions: The ids of its other versions.
        published_as: The DOI of a preprint's published form.
        version_of: The DOIs of other versions, as its source gave them.
        retracts: The DOIs of the papers that it retracts.
        arrived: When it came into the catalogue, in ISO 8601.
    """

    id: str
    doi: str
    title: str
    abstract: str
    venue: str
    type: str
    language: str
    url: str
    volume: str
    issue: str
    pages: str
    publisher: str
    notice: str
    published_as: str
    arrived: str
    authors: list[str]
    affiliations: list[str]
    keywords: list[str]
    references: list[str]
    identifiers: list[str]
    other_titles: list[str]
    other_abstracts: list[str]
    issn: list[str]
    versions: list[str]
    version_of: list[str]
    retracts: list[str]
    year: int
    month: int
    citations: int
    self_citations: int
    downloads: int
    views: int
    browsing_time: float
    pagerank: float
    venue_level: float
    author_rank: float
    affiliation_rank: float


if TYPE_CHECKING:
    ShownArticle = ArticleFields
else:  # the HTTP API would drop the extra fields of a TypedDict
    ShownArticle = Article


class Origin(NamedTuple):
    """Name what a record comes from. Loaded again, the same origin can correct what it said before."""

    name: str
    has_stable_ids: bool = False  # as a repository has, and a sheet that numbers its rows has not
    selection: str = ""  # a hash of the part that was asked for, such as a set. Empty for all


class Record(NamedTuple):
    """Hold an article as it was read, and where. The article has an `id` only if its source gave one."""

    article: Article
    source: str  # as shown to the user, such as the file's path
    place: str  # within it, such as "line 12"
    origin: Origin
    row: Mapping[str, Any] = MappingProxyType({})  # as its file has it


LevelKind: TypeAlias = Literal["venue", "author", "affiliation"]


@dataclass
class LevelTable:
    """Hold levels from 0 to 4 of venues, authors or affiliations, under normalised keys."""

    by_name: dict[str, float] = field(default_factory=dict)
    by_issn: dict[str, float] = field(default_factory=dict)
    by_acronym: dict[str, float] = field(default_factory=dict)

    def updated(self, newer: "LevelTable") -> "LevelTable":
        return LevelTable(
            self.by_name | newer.by_name, self.by_issn | newer.by_issn, self.by_acronym | newer.by_acronym
        )


def united(first: list[str], second: list[str]) -> list[str]:
    """Join two lists, leaving out the second's values that the first already has, ignoring case."""
    known = {value.casefold() for value in first}
    return first + [value for value in second if value.casefold() not in known]


def link_of(article: Mapping[str, Any]) -> str | None:
    if "doi" in article:
        return f"https://doi.org/{quote(article['doi'])}"
    url: str = article.get("url", "")
    return url if url.lower().startswith(("http://", "https://")) else None


Json: TypeAlias = dict[str, Any]
