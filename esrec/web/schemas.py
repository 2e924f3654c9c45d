"""Define what the API accepts, its limits, and what it returns beside the library's own types such as `Result`."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Body
from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, Tag

from esrec.errors import InvalidRequest
from esrec.formats.writing import ArticleFormat
from esrec.types.article import LIST_KEYS, NUMBER_KEYS, TEXT_KEYS, Json
from esrec.types.event import MOST_SECONDS, Action
from esrec.types.identity import MAX_ID_BYTES
from esrec.types.request import MAX_INTERESTS, MAX_LIKED, MAX_QUERY, MAX_TEXT, Options

MAX_K = 100
MAX_T = 1000
MAX_EXCLUDED = 1000
MAX_EVENTS = 1000
MAX_LIBRARY_PAGE = 1000
MAX_VALUES = 50  # of one filter, and of weights
MAX_TOKEN_SECONDS = 7 * 86_400


def _digits(value: object) -> object:
    return str(value) if type(value) is int else value


Name = Annotated[str, Field(min_length=1, max_length=MAX_ID_BYTES)]
User = Annotated[
    Name,
    BeforeValidator(_digits, json_schema_input_type=Name | int),
    Field(description="The reader. A reader token implies it.", examples=["u1"]),
]
ArticleId = Annotated[Name, Field(description="An id, or a DOI in any spelling.", examples=["10.1007/bf02478259"])]
Library = Annotated[Name, Field(description="One of the reader's named libraries.", examples=["thesis"])]
Words = Annotated[str, Field(min_length=1, max_length=MAX_QUERY)]
Year = Annotated[int, Field(ge=1, le=9999)]
Names = Annotated[list[Name], Field(max_length=MAX_VALUES)]
WeightsText = Annotated[Words, Field(description="A preset's name, or text such as `similarity=2,recentness=-1`.")]
WeightsByName = Annotated[dict[Name, Annotated[float, Field(allow_inf_nan=False)]], Field(max_length=MAX_VALUES)]


Restricted = Annotated[bool, Field(description="`like` may name hidden records. Needs the service token.")]
Arrived = Annotated[
    Name | bool,
    Field(description="Only what has arrived since then. `true` is the latest week of arrivals.", examples=["7d"]),
]


def arrived_since(given: str | bool | None) -> str | bool | None:
    """Read "true" and "false" as booleans, since everything in a URL is text."""
    return {"true": True, "false": False}.get(str(given).lower(), given)


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user: User | None = None


class Listing(Input):
    library: Library | None = None
    weights: WeightsText | None = None
    k: int | None = Field(None, ge=1, le=MAX_K, description="Hits on a page.")
    t: int | None = Field(None, ge=1, le=MAX_T, description="Candidates to rank. Keep it the same for all pages.")
    v: float | None = Field(None, ge=0, le=1, description="1 ranks by total regret, 0 by the worst regret.")
    page: int = Field(1, ge=1, le=MAX_T)
    year_from: Year | None = None
    year_to: Year | None = None
    since: Name | None = Field(None, description="A year, month or day.", examples=["2016-06"])
    new: Arrived | None = None
    author: Names = []
    venue: Names = []
    type: Names = []
    language: Names = []
    exclude: list[ArticleId] = Field([], max_length=MAX_EXCLUDED)
    visitor: Name | None = Field(
        None, description="Any name for an anonymous visit, so that it can take part in an experiment."
    )

    def options(self) -> Options:
        if self.year_from and self.year_to and self.year_from > self.year_to:
            raise InvalidRequest("`year_from` is after `year_to`: swap them.", "year_from")
        return Options(
            library=self.library,
            weights=self.weights,
            k=self.k,
            t=self.t,
            v=self.v,
            page=self.page,
            years=(self.year_from, self.year_to),
            since=self.since,
            new=arrived_since(self.new),
            author=self.author,
            venue=self.venue,
            type=self.type,
            language=self.language,
            exclude=self.exclude,
            visitor=self.visitor,
        )


class Searching(Listing):
    as_typed: bool = Field(False, description="Neither correct the spelling nor relax a query that finds nothing.")
    facets: bool = Field(True, description="`false` saves counting the matches, for `total` and `facets`.")


class SearchListing(Searching):
    query: Words = Field(examples=["neural networks"])


class RelatedListing(Listing):
    like: list[ArticleId] = Field(min_length=1, max_length=MAX_LIKED, examples=[["10.1007/bf02478259"]])
    restricted: Restricted = False


class AnyListing(Searching):
    """With `query` it is a search. With `like` or `text` it finds related articles. With none it is "for you"."""

    query: Words | None = None
    like: list[ArticleId] = Field([], max_length=MAX_LIKED)
    text: str | None = Field(None, min_length=1, max_length=MAX_TEXT)
    weights: WeightsByName | WeightsText | None = None  # type: ignore[assignment]
    filter: Json | None = Field(None, description="In the engine's query language. Needs the service token.")
    restricted: Restricted = False


class GivenEvent(Input):
    article: ArticleId
    action: Action = "save"
    rating: int | None = Field(None, ge=1, le=3, strict=True, description="From poor to good. Makes the action `rate`.")
    seconds: float | None = Field(None, ge=0, lt=MOST_SECONDS, description="Browsing time, of a view.")
    time: datetime | None = Field(None, description="With it, a repeat is stored once. Needs the service token.")
    request: Name | None = Field(None, description="Of the list that showed the article. It makes this a click too.")
    library: Library | None = None


class GivenClick(BaseModel):
    model_config = ConfigDict(extra="forbid")

    request: Name
    article: ArticleId


ONE, SEVERAL = "<one>", "<several>"
OneOrMoreEvents = Annotated[
    Annotated[GivenEvent, Tag(ONE)]
    | Annotated[list[GivenEvent], Field(min_length=1, max_length=MAX_EVENTS), Tag(SEVERAL)],
    Discriminator(lambda given: SEVERAL if isinstance(given, list) else ONE),
    Body(),
]


class ProfileChange(Input):
    """An empty value clears a field. One that is left out stays as it is."""

    weights: WeightsByName | WeightsText | None = None
    interests: list[Words] | None = Field(None, max_length=MAX_INTERESTS)
    add_interests: list[Words] = Field([], max_length=MAX_INTERESTS, description="Keeps the others, whoever set them.")
    remove_interests: list[Words] = Field([], max_length=MAX_INTERESTS)
    mute_topics: list[int] = Field([], max_length=MAX_INTERESTS, description="By their numbers in `topics`.")


class TokenOrder(Input):
    user: Name
    seconds: int = Field(3600, ge=1, le=MAX_TOKEN_SECONDS, description="How long the token lasts.")


# Documented but not enforced: an article may carry extra fields of any type.
ARTICLE_SCHEMA = {
    "title": "Article",
    "description": "What is unknown is absent. Values are plain text from the catalogue: escape them to show them.",
    "type": "object",
    "properties": {
        **{key: {"type": "string"} for key in (*TEXT_KEYS, "arrived")},
        **{key: {"type": "array", "items": {"type": "string"}} for key in (*LIST_KEYS, "versions")},
        **{key: {"type": "number"} for key in NUMBER_KEYS},
    },
}
ARTICLE_REFERENCE = {"$ref": "#/components/schemas/Article"}


class CatalogOverview(BaseModel):
    articles: int
    criteria: list[str]
    presets: dict[str, dict[str, float]]
    t: int = Field(description="Candidates from each source, unless a request says otherwise.")
    venues: list[str] = Field(description="The commonest first.")
    years: list[int] = Field(description="The first and the last, or none if no article has a date.")
    v: float = Field(description="Send it with stated weights, for an order that is close to the default's.")
    longest_text: int = Field(description="The characters of a text that are compared.")
    token_reader: str | None = Field(description="The reader whose token was sent.")


class Export(BaseModel):
    format: int
    user: str
    stated: Json
    learned: Json
    events: list[Json]
    impressions: list[Json] = Field(description="Lists shown and clicks, as documents of User Behavior Insights.")


class Deletion(BaseModel):
    events: int = Field(description="How many were deleted.")


class Withdrawal(Deletion):
    receipt: str = Field(description="Give it to `/v1/feedback/restore` to undo this.")


class Restoration(Input):
    receipt: str


class ArticleExport(BaseModel):
    model_config = ConfigDict(extra="forbid")

    articles: list[ArticleId] = Field(min_length=1, max_length=MAX_T)
    format: ArticleFormat = "bibtex"


class LibraryImport(BaseModel):
    added: int
    repeated: int = Field(description="Were saved already.")
    removed: int
    unmatched: list[str] = Field(description="Titles of the first entries that the catalogue lacks. They are kept.")
    unindexed: int = Field(description="How many entries it lacks.")
    dropped: int = Field(description="How many were left out.")
    problems: list[str] = Field(description="Why entries were left out.")


class ReaderToken(BaseModel):
    token: str
    expires: datetime
    page: str = Field(description="Opens the page as this reader. Browsers never send the part with the token.")


class FeedAddress(BaseModel):
    url: str = Field(description="Needs no token, so keep it private.")
    path: str = Field(description="The same, from the server's root.")


class Status(BaseModel):
    status: Literal["alive", "ready"]


def describe_articles(openapi: Json) -> None:
    """Add an article's fields to the OpenAPI document, as the library's types say only that it is a dict."""
    schemas = openapi["components"]["schemas"]
    schemas["Article"] = ARTICLE_SCHEMA
    schemas["Hit"]["properties"]["article"] = ARTICLE_REFERENCE
    for field in ("article", "own_entry"):
        schemas["LibraryEntry"]["properties"][field] = {"anyOf": [ARTICLE_REFERENCE, {"type": "null"}]}
