"""Recognise a file's format and the program that exported it, and open it as rows. Its name plays no part."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from esrec.formats.field_names import BIBTEX, COLUMNS, WEB_OF_SCIENCE, Names, name_key
from esrec.formats.files.bibtex import bibtex_rows, is_bibtex
from esrec.formats.files.input_file import InputFile, Rows
from esrec.formats.files.json_records import json_document, json_format, json_lines
from esrec.formats.files.tables import named_rows, open_table
from esrec.formats.files.tagged import layout_of, tagged_rows
from esrec.formats.files.workbooks import is_workbook
from esrec.formats.options import ReadOptions
from esrec.types.report import Problem


class Dialect(NamedTuple):
    """Describe how one exporter names and writes its fields."""

    exporter: str = ""
    names: Names = COLUMNS
    ignored: tuple[str, ...] = ()  # names that mean something else here
    blank_is_zero: bool = False  # for citations
    family_first: bool = False  # so "García Ruiz, Ana Sofía" is one author, not two


_CSL = Dialect("CSL", ignored=("id", "source", "references"))  # its id is a citation key

# Each with the columns that give it away.
_SIGNATURES = [
    (Dialect("Web of Science", WEB_OF_SCIENCE, family_first=True), ["PT TI", "AU TI"]),
    (Dialect("Web of Science", family_first=True), ["UT(UniqueWOSID)", "UT(UniqueID)", "TimesCited,WoSCore"]),
    (Dialect("Scopus", ignored=("source",), blank_is_zero=True), ["EID CitedBy", "Author(s)ID", "SourceTitle CitedBy"]),
    (Dialect("IEEE Xplore", blank_is_zero=True), ["DocumentTitle ArticleCitationCount"]),
    (Dialect("Dimensions", family_first=True), ["PublicationID PubYear"]),
    (Dialect("Lens"), ["LensID"]),
    (Dialect("Zotero", family_first=True), ["Key ItemType"]),
    (Dialect("DSpace", family_first=True), ["collection dc.title"]),
    (Dialect("RefWorks", family_first=True), ["TitlePrimary"]),
    (Dialect("PubMed"), ["PMID Journal/Book"]),
    (Dialect("OpenAlex"), ["cited_by_count publication_year", "authorships"]),
    (Dialect("Crossref", ignored=("id", "source")), ["is-referenced-by-count"]),
    (Dialect("DataCite", ignored=("id", "source"), family_first=True), ["titles creators types"]),
    (Dialect("CNKI"), ["题名 文献来源"]),
]

# Formats that would pass for a table, each with how it begins.
_UNREAD = {
    "binary MARC": re.compile(r"\d{5}[a-z ]{2}.{3}22\d{5}.{7}\d{12}"),
    "MARC as MarcEdit text": re.compile(r"\s*=(?:LDR|00\d)  "),
}


def _dialect_of(sample: Sequence[Mapping[str, Any]]) -> Dialect:
    keys = {name_key(key) for key in set().union(*sample)}
    for dialect, signatures in _SIGNATURES:
        if any(keys.issuperset(map(name_key, signature.split())) for signature in signatures):
            return dialect
    return _CSL if any(map(_is_csl, sample)) else Dialect()


def _is_csl(record: Mapping[str, Any]) -> bool:
    authors = record.get("author")
    first = authors[0] if isinstance(authors, list) and authors else None
    return (
        isinstance(record.get("issued"), dict)
        or (isinstance(first, dict) and ("family" in first or "literal" in first))
        or not record.keys().isdisjoint(("container-title", "citation-key", "title-short"))
    )


SAMPLE_ROWS = 1000


class Contents(NamedTuple):
    format: str
    dialect: Dialect
    rows: Rows
    sample: list[dict[str, Any]]  # the first rows, which show how each column is written

    @property
    def header(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.sample)))


def read_contents(source: InputFile, options: ReadOptions, known: Collection[str]) -> Contents:
    """Open a file in whichever format it has. `known` holds the `name_key`s by which a table's header is found."""
    known = {*known, *map(name_key, options.mapping.values())}
    format, dialect, rows = _recognise(source, options, known)
    start = list(islice(rows, SAMPLE_ROWS))
    if not start:
        raise source.refusal(f"has no records (read as {format})")
    sample = [row[1] for row in start if not isinstance(row, Problem)]
    if dialect is None:
        dialect = _dialect_of(sample)
        format = f"{dialect.exporter} {format}".strip()
    if not is_workbook(source) and not source.encoding.lower().startswith("utf"):
        format += f" in {source.encoding}"  # so that a wrong guess can be seen
    contents = Contents(format, dialect, chain(start, rows), sample)
    keys = set(map(name_key, contents.header))
    for field, column in options.mapping.items():
        if sample and keys.isdisjoint((name_key(column), name_key(column.partition(".")[0]))):
            raise source.refusal(f"has no column {column!r} for --map {field}: it has {listed(contents.header)}")
    return contents


def listed(header: list[str]) -> str:
    return ", ".join(repr(name[:40]) for name in header[:30]) + (" and more" if len(header) > 30 else "")


def _recognise(source: InputFile, options: ReadOptions, known: Collection[str]) -> tuple[str, Dialect | None, Rows]:
    if not is_workbook(source):
        if not source.head.strip() and source.size < 1000:
            raise source.refusal("is empty")
        if unread := next((name for name, start in _UNREAD.items() if start.match(source.head)), None):
            raise source.refusal(f"is {unread}: export it as CSV, RIS, BibTeX or JSON")
        if format := json_format(source.head):
            return format, None, json_document(source) if format == "JSON" else json_lines(source)
        if layout := layout_of(source.head):
            return layout.format, Dialect(names=layout.names, family_first=True), tagged_rows(source, layout)
        if is_bibtex(source.head, known):
            return "BibTeX", Dialect(names=BIBTEX, family_first=True), bibtex_rows(source)
    table = open_table(source, options, known)
    return table.format, None, named_rows(source, table, known)
