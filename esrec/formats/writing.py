"""Write articles as BibTeX, RIS or CSV, for reference managers and spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from anyascii import anyascii

from esrec.errors import InvalidRequest
from esrec.formats.level_matching import acronyms_in, is_meeting
from esrec.formats.values.fields import READERS
from esrec.formats.values.notation import Notation
from esrec.formats.values.text import one_line
from esrec.types.article import ARTICLE_KEYS, Article
from esrec.types.notices import LABELS
from esrec.types.people import surname
from esrec.types.text import fold

ArticleFormat: TypeAlias = Literal["bibtex", "ris", "csv"]

# For each type: BibTeX's entry, its field for the venue, and RIS's type.
_TYPES = {
    "article": ("article", "journal", "JOUR"),
    "review": ("article", "journal", "JOUR"),
    "editorial": ("article", "journal", "JOUR"),
    "letter": ("article", "journal", "JOUR"),
    "magazine": ("article", "journal", "MGZN"),
    "news": ("article", "journal", "NEWS"),
    "conference": ("inproceedings", "booktitle", "CONF"),
    "chapter": ("incollection", "booktitle", "CHAP"),
    "book": ("book", "booktitle", "BOOK"),
    "thesis": ("phdthesis", "journal", "THES"),
    "report": ("techreport", "journal", "RPRT"),
    "preprint": ("unpublished", "journal", "UNPB"),
    "dataset": ("dataset", "journal", "DATA"),
    "software": ("software", "journal", "COMP"),
    "patent": ("patent", "journal", "PAT"),
    "standard": ("standard", "journal", "STAND"),
    "webpage": ("online", "journal", "ELEC"),
}
_PUBLISHER_FIELDS = {"phdthesis": "school", "mastersthesis": "school", "techreport": "institution"}
_RIS_OF_AN_ENTRY = {"M3": "genre", "ET": "edition", "T3": "series", "CY": "address"}
_LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "%&$#_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",  # BibTeX counts "\{" as a brace
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)
_MASTERS = re.compile(r"master|\bm\.?(?:a|sc?)\b|硕士", re.IGNORECASE)
_LIGATURE = re.compile(r"([-`'])(?=\1)")
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def write_articles(articles: Iterable[Mapping[str, Any]], format: ArticleFormat) -> str:
    lists = ("keywords", "authors") if format == "csv" else ("keywords",)  # the others mark each author
    sealed = [_sealed(dict(article), lists) for article in articles]
    if format == "bibtex":
        return "\n".join(map(_bibtex, sealed, _citation_keys(sealed)))
    if format == "ris":
        return "\n".join(map(_ris, sealed))
    if format == "csv":
        return _csv(sealed)
    raise InvalidRequest(f"Unknown format {format!r}: use bibtex, ris or csv.", "format")


def _bibtex(article: Article, key: str) -> str:
    if written := _as_written(article, "bibtex"):
        return written.replace(f"{{{article.get('key', '')},", f"{{{key},", 1)
    entry, venue_field, _ = _type_of(article)
    if entry == "phdthesis" and _MASTERS.search(article.get("genre", "")):
        entry = "mastersthesis"
    fields = {
        "title": _latex(article.get("title")),
        "author": " and ".join(map(_bibtex_name, article.get("authors", ()))),
        "editor": " and ".join(map(_bibtex_name, article.get("editors", ()))),
        venue_field: _latex(article.get("venue")),
        "volume": _latex(article.get("volume")),
        "number": _latex(article.get("issue")),
        "pages": _latex(article.get("pages")).replace("-", "--"),
        _PUBLISHER_FIELDS.get(entry, "publisher"): _latex(article.get("publisher")),
        "note": LABELS.get(article.get("notice", "")),
        "annote": _latex(article.get("notes")),
        "type": _latex(article.get("genre")),
        **{field: _latex(article.get(field)) for field in ("year", "month", "abstract", "keywords", "affiliations")},
        **{field: _latex(article.get(field)) for field in ("language", "issn", "isbn", "edition", "series", "address")},
        **{field: _verbatim(article.get(field)) for field in ("doi", "url")},
        **{field: _latex(article.get(field)) for field in ("citations", "downloads")},
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{entry}{{{key},\n{lines}}}\n"


def _as_written(article: Article, format: ArticleFormat) -> str | None:
    written = article.get("written", {})
    return str(written["text"]) if written.get("format") == format else None


def _citation_keys(articles: Sequence[Article]) -> list[str]:
    """Give each article a key of its own. A reader's keys go first, because their manuscripts cite them."""
    keys, taken = [""] * len(articles), Counter[str]()
    for row in sorted(range(len(articles)), key=lambda row: "key" not in articles[row]):
        key = wanted = re.sub("[,{}\n]", "", articles[row].get("key", "")) or _made_up_key(articles[row])
        while taken[key.lower()]:  # BibTeX ignores case
            taken[wanted.lower()] += 1
            key = f"{wanted}-{taken[wanted.lower()]}"
        keys[row], taken[key.lower()] = key, 1
    return keys


def _made_up_key(article: Article) -> str:
    first_author = surname(article["authors"][0]) if article.get("authors") else ""
    first_word = next((word for word in fold(article.get("title", "")).split() if len(word) > 3), "")
    if first_word >= "\u3040":  # Chinese and Japanese have no spaces, and most words have two characters
        first_word = first_word[:2]
    key = anyascii(f"{first_author}{article.get('year', '')}{first_word}").lower()
    return re.sub("[^a-z0-9]", "", key) or "article"


def _bibtex_name(name: str) -> str:
    is_group = " and " in name.lower() or name.count(",") > 1
    return f"{{{_latex(name)}}}" if is_group else _latex(name)


def _latex(value: Any) -> str:
    return _LIGATURE.sub(r"\1{}", _text(value).translate(_LATEX_ESCAPES))


def _verbatim(value: Any) -> str:
    return re.sub(r"[\\{}]", lambda sign: f"%{ord(sign[0]):02X}", _text(value))


def _ris(article: Article) -> str:
    if written := _as_written(article, "ris"):
        return written
    year, month = article.get("year"), article.get("month")
    notes = (("Cited by", "citations"), ("Downloads", "downloads"))
    first_page, _, last_page = _text(article.get("pages")).partition("-")
    tags = {
        "TY": _type_of(article)[2],
        "ID": article.get("key"),
        "TI": article.get("title"),
        "AU": article.get("authors"),
        "ED": article.get("editors"),
        **{tag: article.get(key) for tag, key in _RIS_OF_AN_ENTRY.items()},
        "T2": article.get("venue"),
        "VL": article.get("volume"),
        "IS": article.get("issue"),
        "SP": first_page,
        "EP": last_page,
        "PB": article.get("publisher"),
        "PY": year,
        "DA": f"{year}/{month:02}//" if year and month else None,
        "AB": article.get("abstract"),
        "KW": article.get("keywords"),
        "AD": article.get("affiliations"),
        "LA": article.get("language"),
        "SN": [*article.get("issn", ()), article.get("isbn")],
        "DO": article.get("doi"),
        "UR": article.get("url"),
        "N1": [
            article.get("notes"),
            LABELS.get(article.get("notice", "")),
            *(f"{label}: {article[key]}" for label, key in notes if key in article),
        ],
    }
    values = ((tag, item) for tag, value in tags.items() for item in (value if isinstance(value, list) else [value]))
    return "".join(f"{tag}  - {_text(value)}\n" for tag, value in values if value) + "ER  - \n"


def _csv(articles: list[Article]) -> str:
    present = dict.fromkeys(key for article in articles for key in article)
    header = [key for key in ARTICLE_KEYS if key in present or key == "title"]
    header += [key for key in present if key not in ARTICLE_KEYS]
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    rows: list[list[Any]] = [header, *([article.get(key) for key in header] for article in articles)]
    for row in rows:
        writer.writerow(f"'{text}" if _FORMULA.match(text) else text for text in map(_text, row))
    return output.getvalue()


def _type_of(article: Article) -> tuple[str, str, str]:
    return _TYPES.get(article.get("type") or _type_by_venue(article), ("misc", "journal", "GEN"))


def _type_by_venue(article: Article) -> str:
    """Guess the type from the venue. A bare acronym is not enough: it may be a journal's or a conference's."""
    venue = article.get("venue", "")
    if is_meeting(venue):
        return "conference"
    is_acronym = bool(acronyms_in(venue)) or (venue.islower() and " " not in venue)
    has_issues = "issn" in article or "volume" in article
    return "article" if venue and (has_issues or not is_acronym) else "other"


def _sealed(article: Article, keys: tuple[str, ...]) -> Article:
    """Put a semicolon after a lone keyword or author that would otherwise be split at its comma when read back."""
    lone = {key: article[key][0] for key in keys if len(article.get(key, ())) == 1}
    return article | {key: [f"{item};"] for key, item in lone.items() if len(READERS[key](item, Notation())) > 1}


def _text(value: Any) -> str:
    """Return a value as one line of text, so that no value can start a tag, an entry or a row."""
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return "" if value is None else one_line(str(value))
