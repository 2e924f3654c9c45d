"""Read reference managers' files as rows: tagged text such as RIS and MEDLINE, and BibTeX.

In tagged text, each line starts with the name of its field. In BibTeX, bibtexparser finds the entries and fields, and
their values are worked out here.
"""

import logging
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from esrec.formats import field_names
from esrec.formats.field_names import Names, name_key
from esrec.formats.files.input_file import MAX_RECORD, InputFile, Row, Rows
from esrec.formats.values.text import from_bibtex, symbol_for
from esrec.types.report import Problem


class Layout(NamedTuple):
    format: str
    names: Names
    line: re.Pattern[str]  # gives the tag and the value
    first: tuple[str, ...]  # tags that open a record
    last: str = ""  # the tag that closes one
    wrapped: bool = False  # a line with no tag goes on with the value, where otherwise it is the next item
    listed: tuple[str, ...] = ()  # exceptions to that


_DASH = "[-–—]"  # web pages and word processors lengthen one that stands between spaces
LAYOUTS = [
    Layout("RIS", field_names.RIS, re.compile(rf"\s{{0,4}}([A-Z][A-Z\d])\s{{1,3}}{_DASH}(?:\s|$)(.*)"), ("TY",), "ER"),
    Layout(
        "MEDLINE",
        field_names.MEDLINE,
        re.compile(rf"(?=.{{4}}{_DASH})([A-Z]{{2,4}}) *{_DASH}(.*)"),
        ("PMID",),
        wrapped=True,
    ),
    Layout(
        "Web of Science tagged",
        field_names.WEB_OF_SCIENCE,
        re.compile(r"([A-Z][A-Z\d])(?: |$)(.*)"),
        ("PT",),
        "ER",
        wrapped=True,
        listed=("AU", "AF", "BA", "BF", "CA", "GP", "C1", "CR"),
    ),
    Layout("EndNote tagged", field_names.ENDNOTE, re.compile(r"(%\S)(?: |$)(.*)"), ("%0",)),
    Layout("RefWorks", field_names.REFWORKS, re.compile(r"([A-Z][A-Z\d]|vo)(?: |$)(.*)"), ("RT",)),
    Layout("NoteExpress", field_names.NOTEEXPRESS, re.compile(r"\{([^{}]{1,40})\}[:：](.*)"), ("Reference Type",)),
    Layout(
        "CNKI E-Study",
        field_names.COLUMNS,
        re.compile(r"(DataType|[A-Za-z]{2,20}-[\w/]{1,12})[:：](.*)"),
        ("DataType", "SrcDatabase-来源库"),
    ),
]
_FILE_TAGS = ("FN", "VR", "EF")  # Web of Science puts them around the records


def layout_of(head: str) -> Layout | None:
    """Detect the layout of tagged text: an early line must open a record, and a tagged line must follow it."""
    lines = [line for line in map(str.rstrip, head.split("\n", 200)[:200]) if line]
    for line, following in pairwise(lines[:30]):
        for layout in LAYOUTS:
            if (match := layout.line.match(line)) and match[1] in layout.first and layout.line.match(following):
                return layout._replace(first=(match[1],))
    return None


def tagged_rows(source: InputFile, layout: Layout) -> Rows:
    record: dict[str, list[list[str]]] = {}  # for each tag, the lines of each of its values
    value: list[str] = []
    start = length = 0
    for number, line in enumerate(source.lines(), 1):
        if not (line := line.rstrip()):
            continue
        match = layout.line.match(line)
        tag = match[1] if match else None
        if record and (tag == layout.last or tag in layout.first):
            yield _tagged_row(record, layout, start)
            record = {}
        if not record:
            if tag is None or tag == layout.last or tag in _FILE_TAGS:
                continue
            start, length = number, 0
        if (length := length + len(line)) > MAX_RECORD:
            raise source.refusal(f"has a record over the limit of {MAX_RECORD:,} characters, at line {start}")
        if match:
            value = []
            record.setdefault(match[1], []).append(value)
        value.append((match[2] if match else line).strip())
    if record:
        yield _tagged_row(record, layout, start)


def _tagged_row(record: dict[str, list[list[str]]], layout: Layout, start: int) -> Row:
    row: dict[str, Any] = {}
    for tag, values in record.items():
        joint = " " if layout.wrapped and tag not in layout.listed else "\n"
        texts = [joint.join(lines) for lines in values]
        row[tag] = texts[0] if len(texts) == 1 else texts
    return f"line {start}", row


_ENTRY = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_LOST_ENTRY = re.compile(r"^[ \t]*title\s*=", re.MULTILINE | re.IGNORECASE)
_GROUPING = r'\\.|[{}"]'
_CONCATENATION = re.compile(_GROUPING + "|#")
_AND = re.compile(_GROUPING + r"|(?<=\s)and(?=\s)", re.IGNORECASE)
_VERBATIM = ("doi", "url", "crossref", "ee", "eprint")
_SIGN = re.compile(r"\\(text(?:less|greater|underscore)|[lg]t)\s?")
_ONE_PER_LINE = ("cited-references", "affiliation")  # as Web of Science writes them


def is_bibtex(head: str, columns: Collection[str]) -> bool:
    """Tell whether an entry starts a line. One in a cell, under a header of known columns, does not count."""
    if not (entry := _ENTRY.search(head)):
        return False
    first_line = head[: entry.start()].lstrip().partition("\n")[0]
    return sum(name_key(cell) in columns for cell in re.split("[,;\t]", first_line)) < 2


def bibtex_rows(source: InputFile) -> Rows:
    from bibtexparser import model
    from bibtexparser.entrypoint import parse_string

    logging.getLogger("bibtexparser").addHandler(logging.NullHandler())
    strings: dict[str, str] = {}
    for found in parse_string(source.text(), parse_stack=[]).blocks:
        block: Any = found
        place = f"line {(block.start_line or 0) + 1}"
        while getattr(block, "ignore_error_block", None):  # set aside for a repeated key or field
            block = block.ignore_error_block
        if len(block.raw or "") > MAX_RECORD:
            yield Problem(source.name, place, f"the entry is over the limit of {MAX_RECORD:,} characters")
        elif isinstance(block, model.String):
            strings[block.key.lower()] = _expanded(block.value, strings, source)
        elif isinstance(block, model.Entry):
            row: dict[str, Any] = {"@type": block.entry_type}
            for field in block.fields:
                name = field.key.rpartition("\n")[2].strip().lower()  # a comment line may come before it
                value = _bibtex_value(name, _expanded(field.value, strings, source))
                if not row.get(name):
                    row[name] = value
                elif name == "keywords":  # of any other repeated field, the first counts
                    row[name] += f";{value}"
            if "unique-id" in row and "affiliation" in row:
                row["affiliation"] = _addresses(row["affiliation"])
            yield place, row
        elif isinstance(block, model.ParsingFailedBlock) or (
            isinstance(block, model.ImplicitComment) and _LOST_ENTRY.search(block.comment)
        ):
            yield Problem(source.name, place, "not a valid BibTeX entry: check its braces, quote marks and commas")


def _expanded(value: str, strings: dict[str, str], source: InputFile) -> str:
    """Strip a BibTeX value's delimiters, and resolve its `@string` abbreviations and `#` concatenations."""
    parts = [part.strip() for part in (_split(value, _CONCATENATION) if "#" in value else [value])]
    texts = [part[1:-1] if part[:1] + part[-1:] in ("{}", '""') else strings.get(part.lower(), part) for part in parts]
    if sum(map(len, texts)) > max(len(value), 10_000):  # abbreviations of abbreviations can grow without end
        raise source.refusal("has a @string that expands to over the limit of 10,000 characters")
    return "".join(texts)


def _bibtex_value(name: str, value: str) -> str | list[str]:
    if name == "doi":
        value = _SIGN.sub(lambda sign: symbol_for(sign[1]), value).replace("$", "")
    if name in _VERBATIM:
        return re.sub(r"[\\{}]", "", value)
    if name == "author":
        return _authors(value)
    if name in _ONE_PER_LINE:
        return from_bibtex(re.sub(r"(?<!\.)\n", " ", value))
    return from_bibtex(value if name in ("note", "annote") else value.replace("\n", " "))


def _authors(value: str) -> str | list[str]:
    """Split authors at BibTeX's "and". A field that does not use it is returned as text, to be split later."""
    parts = list(_split(value, _AND))
    if len(parts) == 1 and value.count(",") > 2:
        parts = re.split(r",  (?=\S)", value)  # SciELO's separator
    people = [from_bibtex(" ".join(part.split())) for part in parts]
    is_one_name = value.strip().startswith("{") or (value.count(",") < 2 and value.isascii())
    return people if len(people) > 1 or is_one_name else people[0]


def _addresses(value: str) -> list[str]:
    """Strip the authors that Web of Science puts before each address: "Rao, K; Lind, S, Univ Oslo, Norway."."""
    return [line.rpartition(";")[2].split(",", 2)[-1].strip(" .") for line in value.split("\n")]


def _split(value: str, marks: re.Pattern[str]) -> Iterator[str]:
    """Split at the marks that are outside braces. A `#` must be outside quote marks too."""
    start, depth, quoted = 0, 0, False
    for mark in marks.finditer(value):
        if mark[0] in "{}":
            depth += 1 if mark[0] == "{" else -1
        elif mark[0] == '"':
            quoted ^= depth == 0 and marks is _CONCATENATION
        elif depth == 0 and not quoted and not mark[0].startswith("\\"):
            yield value[start : mark.start()]
            start = mark.end()
    yield value[start:]
