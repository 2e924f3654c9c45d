"""What the API returns, beside the library's own `Result` and `ReaderSummary`."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from esrec.types.article import LIST_KEYS, NUMBER_KEYS, TEXT_KEYS, Json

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


class LibraryImport(BaseModel):
    added: int
    repeated: int = Field(description="Were saved already.")
    removed: int
    unmatched: list[str] = Field(description="Titles of the entries that the catalogue lacks. They are kept.")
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
    """The library's types say only that an article is a dict."""
    schemas = openapi["components"]["schemas"]
    schemas["Article"] = ARTICLE_SCHEMA
    schemas["Hit"]["properties"]["article"] = ARTICLE_REFERENCE
    schemas["LibraryEntry"]["properties"]["article"] = {"anyOf": [ARTICLE_REFERENCE, {"type": "null"}]}
