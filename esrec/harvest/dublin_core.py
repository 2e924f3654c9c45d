"""Dublin Core as arXiv, DSpace, EPrints, OJS and Zenodo fill it. Most of its elements hold several kinds of thing."""

import re
from collections.abc import Mapping, Sequence

from esrec.types.article import Json
from esrec.types.identity import arxiv_doi, normal_doi

_EU_REPO = "info:eu-repo/"
_STATUS = re.compile(r"peer.?reviewed|version$|^text$", re.IGNORECASE)
_TIMESTAMP = re.compile(r"T\d\d:")  # DSpace lists the times of the deposit beside the date of issue
_ISSUE = re.compile(  # OJS's "Journal; Vol. 3 No. 2 (2019); 10-20"
    r"(?P<venue>[^;]+);(?:\s*Vol\.? ?(?P<volume>\w+))?(?:,?\s*No\.? ?(?P<issue>[\w-]+))?.*?(?:;\s*(?P<pages>[\w-]+))?"
)


def row_of(identifier: str, elements: Mapping[str, Sequence[str | None]]) -> Json:
    """Under esrec's own names, but not yet cleaned."""

    def values(name: str) -> list[str]:
        return [text.strip() for text in elements.get(name, ()) if text and text.strip()]

    names = values("identifier")
    doi = next(filter(None, map(normal_doi, names)), None)
    descriptions = [text for text in values("description") if not text.startswith("Comment:")]
    links = [name for name in names if name.startswith("http") and not normal_doi(name)]
    row = {
        "id": identifier,
        "doi": doi,
        "title": values("title"),
        "abstract": max(descriptions, key=len, default=None),
        "authors": values("creator"),
        "keywords": values("subject"),
        "date": _date_of_issue(values("date")),
        "type": _type(values("type")),
        "language": values("language"),
        "publisher": values("publisher"),
        "url": links[0] if links else None,
        "issn": [text for text in values("source") if len(text) == 9],
        **_place(values("source")),
    }
    if "arxiv.org" in identifier.lower() and (own := arxiv_doi(identifier)):  # any DOI there is the journal's
        row |= {"doi": own, "published_as": None if doi == own else doi, "type": "preprint", "venue": "arXiv"}
    return row


def _date_of_issue(dates: Sequence[str]) -> str | None:
    """arXiv lists one for each version."""
    dates = [date for date in dates if date[:4].isdigit()]
    return min([date for date in dates if not _TIMESTAMP.search(date)] or dates, default=None)


def _type(types: Sequence[str]) -> str | None:
    names = [text.rpartition("/")[2] if text.startswith(_EU_REPO) else text for text in types]
    kinds = ["thesis" if name.endswith("Thesis") else name for name in names]
    return ";".join(kind for kind in kinds if not _STATUS.search(kind)) or None


def _place(sources: Sequence[str]) -> Json:
    named = next((text for text in sources if not re.match(r"\d|http|info:", text)), None)
    issue = _ISSUE.fullmatch(named or "")
    return issue.groupdict() if issue else {"venue": named}
