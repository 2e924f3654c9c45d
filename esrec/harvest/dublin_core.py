"""Turn a record's Dublin Core into a row under esrec's field names.

Most elements hold several kinds of thing. They are read as arXiv, Digital Commons, DSpace, EPrints, InvenioRDM (which
Zenodo runs) and OJS fill them.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from esrec.formats.values.vocabulary import normal_language, normal_type
from esrec.types.article import Json
from esrec.types.identity import arxiv_doi, doi_in, normal_doi
from esrec.types.people import person_key
from esrec.types.text import fold

ELEMENTS = (
    *("title", "creator", "subject", "description", "publisher", "contributor", "date", "type", "format"),
    *("identifier", "source", "language", "relation", "coverage", "rights"),
)
TRANSLATED = ("title", "creator", "description", "publisher", "source")
NOT_PUBLISHED_ELSEWHERE = ("dataset", "software", "thesis")  # so a DOI or a journal in `relation` is another work's

_EU_REPO = "info:eu-repo/"
_LANGUAGE_MARK = re.compile(r"\[([a-z]{2})\] ")
_OTHER_SCRIPT = re.compile("[\u0370-\u1cff\u2e80-\ud7ff]")  # than Latin
_STATUS = re.compile(r"peer.?reviewed|version$|^text$", re.IGNORECASE)
_TIMESTAMP = re.compile(r"T\d\d:")  # DSpace lists the times of the deposit beside the date of issue
_BEFORE_A_DOI = re.compile(r"\A(?:doi://|https?://doi\.[\w.]+/|info:eu-repo/semantics/altIdentifier/doi/)")
_FILE = re.compile(r"\.(?:pdf|docx?|pptx?|xlsx?|txt|zip|ps|epub|jpe?g|png|mp[34])$|/bitstream/", re.IGNORECASE)
_NOT_A_NAME = re.compile(r"\d|\w+:\S|doi\b|is[sb]n\b|/\*ref", re.IGNORECASE)
_A_LINK = re.compile(r"\bdoi\b|https?:", re.IGNORECASE)
_ISSN = re.compile(r"(?:^|ISSN:? )(\d{4}-\d{3}[\dX])(?![\d-])")
_END_OF_VENUE = re.compile(r";|[,.]\s+(?=ISSN|\(?\d|(?:vol|v|pp?|art)\.)|\s(?=\d+\s?\(\d|vol\.)", re.IGNORECASE)
# As in OJS's "; Vol. 3 No. 2 (2019); 10-20", Zenodo's ", 3(2), 10-20, (2019)" and EPrints' ", 3 (2). pp. 10-20."
_AFTER_THE_VENUE = {
    "volume": re.compile(r"\b(?:vol|v|bd|том)\b\.? ?(\w+)|(?:^\W*|, )(\d+)(?= ?[(.])", re.IGNORECASE),
    "issue": re.compile(
        r"(?:\b(?:n[oºr]?|n[uú]m)\b|№)(?<!art\. no)\.? ?([\w-]+)|\d ?\((?!(?:19|20)\d\d\))([\w-]+)\)", re.IGNORECASE
    ),
    "pages": re.compile(r"[;,.:] (\d+-\d+)\b|; (\w+)$"),
}


class Value(NamedTuple):
    text: str
    language: str = ""


Elements: TypeAlias = dict[str, list[Value]]


def row_of(identifier: str, elements: Elements) -> Json:
    """Return the record's fields, not yet cleaned."""
    in_any_language = {name: list(map(_with_its_language, elements.get(name, ()))) for name in ELEMENTS}
    texts = _in_one_language(in_any_language)
    title, type = next(iter(texts["title"]), ""), _type(texts["type"])
    # InvenioRDM names a record by its OAI identifier too, and lists other works in `relation`.
    is_invenio = identifier in texts["identifier"]
    is_about_others = is_invenio or normal_type(type or "") in NOT_PUBLISHED_ELSEWHERE
    own_relations = [] if is_about_others else texts["relation"]
    doi = _doi(texts["identifier"], own_relations)
    comments = [text for text in texts["description"] if text.startswith("Comment:")]
    other_titles = [value.text for value in in_any_language["title"] if value.text != title]
    row = {
        "id": identifier,
        "doi": doi,
        "title": title,
        "abstract": max((text for text in texts["description"] if text not in comments), key=len, default=None),
        "comment": " ".join(comments).removeprefix("Comment:"),
        "authors": _each_once(texts["creator"], title) if other_titles else texts["creator"],
        "other_titles": other_titles,
        "other_abstracts": [v.text for v in in_any_language["description"] if v.text not in texts["description"]],
        "keywords": texts["subject"],
        "identifiers": texts["identifier"],
        "date": _date_of_issue(texts["date"]),
        "type": type,
        "language": texts["language"],
        "publisher": texts["publisher"],
        "url": _landing_page(identifier, texts["identifier"], texts["relation"]),
        "issn": [issn for text in texts["source"] + texts["identifier"] for issn in _ISSN.findall(text)],
        "version_of": _doi_of_all_versions(identifier, doi, texts["relation"]) if is_invenio else None,
        **_place(title, texts, own_relations),
    }
    if "arxiv.org" in identifier.lower() and (own := arxiv_doi(identifier)):  # any DOI there is the journal's
        row |= {"doi": own, "published_as": None if doi == own else doi, "type": "preprint", "venue": "arXiv"}
    return row


def _with_its_language(value: Value) -> Value:
    """Normalise the value's language, which some repositories write before the text, as in "[pt] Título"."""
    if mark := _LANGUAGE_MARK.match(value.text):
        return Value(value.text[mark.end() :], mark[1])
    return Value(value.text, normal_language(value.language))


def _in_one_language(elements: Elements) -> dict[str, list[str]]:
    """Keep of each translated element the record's own language, or else that of its title, or else the first."""
    titles = [title.language for title in elements["title"]]
    stated = [normal_language(value.text) for value in elements["language"]]
    preferred = [language for language in stated if language in titles] + titles[:1]
    texts = {}
    for name, values in elements.items():
        given = [value.language for value in values]
        if name in TRANSLATED and len(set(titles)) > 1:
            chosen = next((language for language in preferred + given if language in given), "")
            values = [value for value in values if value.language in (chosen, "")]
        texts[name] = [value.text for value in values]
    return texts


def _each_once(authors: Sequence[str], title: str) -> list[str]:
    """Drop the repeats of a bilingual record that lists each author in both languages without saying which."""
    authors = list(dict.fromkeys(authors))
    as_the_title = [name for name in authors if bool(_OTHER_SCRIPT.search(name)) == bool(_OTHER_SCRIPT.search(title))]
    return as_the_title if len(as_the_title) * 2 == len(authors) else authors


def _dois(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (normal_doi(_BEFORE_A_DOI.sub("", text)) for text in texts))))


def _doi(identifiers: Sequence[str], relations: Sequence[str]) -> str | None:
    """Find the record's own DOI: an identifier, the only DOI among its relations, or the one in its citation."""
    related = _dois(relations)
    cited = [doi_in(text) for text in identifiers if " " in text]
    return next(filter(None, [*_dois(identifiers), *(related if len(related) == 1 else ()), *cited]), None)


def _doi_of_all_versions(identifier: str, doi: str | None, relations: Sequence[str]) -> str | None:
    """Find the DOI of a record's versions together. InvenioRDM lists it last, where it has minted the record's own."""
    last = next(iter(_dois(relations[-1:])), None)
    if not doi or not last or not doi.endswith(identifier.rpartition(":")[2]):
        return None
    return last if last.partition("/")[0] == doi.partition("/")[0] else None


def _landing_page(identifier: str, identifiers: Sequence[str], relations: Sequence[str]) -> str | None:
    """Prefer a page to a file. EPrints has the page among the relations, where it ends in the record's number."""
    links = [text for text in identifiers if text.startswith("http") and not _dois([text])]
    ending = f"/{identifier.rpartition(':')[2]}"
    links += [text for text in relations if text.startswith("http") and text.rstrip("/").endswith(ending)]
    return min(links, key=lambda link: bool(_FILE.search(link)), default=None)


def _date_of_issue(dates: Sequence[str]) -> str | None:
    """Return the earliest date, because arXiv lists one for each version. A timestamp is the last resort."""
    dates = [date for date in dates if date[:4].isdigit()]
    return min([date for date in dates if not _TIMESTAMP.search(date)] or dates, default=None)


def _type(types: Sequence[str]) -> str | None:
    names = [text.rpartition("/")[2] if text.startswith(_EU_REPO) else text for text in types]
    kinds = ["thesis" if name.endswith("Thesis") else name for name in names]
    return ";".join(kind for kind in kinds if not _STATUS.search(kind)) or None


def _place(title: str, texts: dict[str, list[str]], relations: Sequence[str]) -> Json:
    """Find the venue and the place in it: in EPrints' citation, DSpace's one relation in words, or the source."""
    named = [text for text in relations if not _NOT_A_NAME.match(text)]
    cited = [_after_the_title(title, text) for text in texts["identifier"] if " ISSN " in text]
    for citation in filter(None, [*cited, *(named if len(named) == 1 else ()), *texts["source"]]):
        venue = _END_OF_VENUE.split(citation, maxsplit=1)[0]
        if not _NOT_A_NAME.match(venue) and not _is_something_else(venue, title, texts, is_bare=venue == citation):
            rest = _A_LINK.split(citation[len(venue) :])[0]
            found = {field: pattern.search(rest) for field, pattern in _AFTER_THE_VENUE.items()}
            return {"venue": venue} | {field: match[match.lastindex or 0] for field, match in found.items() if match}
    return {}


def _after_the_title(title: str, citation: str) -> str:
    _, found, rest = " ".join(citation.split()).partition(" ".join(title.split()) or "\n")
    rest = rest.lstrip(". ")
    return rest if found and not rest.startswith(("In:", "[")) else ""


def _is_something_else(venue: str, title: str, texts: dict[str, list[str]], is_bare: bool) -> bool:
    """Tell whether a supposed venue is the title, an author, or the publisher. A journal may publish itself."""
    publishers = [fold(publisher) for publisher in texts["publisher"]]
    is_publisher = is_bare and venue in texts["source"] and any(name.startswith(fold(venue)) for name in publishers)
    return is_publisher or fold(venue) == fold(title) or person_key(venue) in map(person_key, texts["creator"])
