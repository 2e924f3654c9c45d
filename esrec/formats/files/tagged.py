"""Read tagged text, such as RIS and MEDLINE, in which each line starts with the name of its field."""

import re
from itertools import pairwise
from typing import NamedTuple

from esrec.formats import field_names
from esrec.formats.field_names import Names
from esrec.formats.files.input_file import MAX_RECORD, AsWritten, InputFile, Row, Rows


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
    written: list[str] = []
    start = length = 0
    for number, line in enumerate(source.lines(), 1):
        if not (line := line.rstrip()):
            continue
        match = layout.line.match(line)
        tag = match[1] if match else None
        if record and (tag == layout.last or tag in layout.first):
            yield _tagged_row(record, layout, start, written)
            record = {}
        if not record:
            if tag is None or tag == layout.last or tag in _FILE_TAGS:
                continue
            start, length, written = number, 0, []
        if (length := length + len(line)) > MAX_RECORD:
            raise source.refusal(f"has a record over the limit of {MAX_RECORD:,} characters, at line {start}")
        written.append(line)
        if match:
            value = []
            record.setdefault(match[1], []).append(value)
        value.append((match[2] if match else line).strip())
    if record:
        yield _tagged_row(record, layout, start, written)


def _tagged_row(record: dict[str, list[list[str]]], layout: Layout, start: int, written: list[str]) -> Row:
    row = AsWritten()
    for tag, values in record.items():
        joint = " " if layout.wrapped and tag not in layout.listed else "\n"
        texts = [joint.join(lines) for lines in values]
        row[tag] = texts[0] if len(texts) == 1 else texts
    if layout.format == "RIS":
        row.format, row.text = "ris", "\n".join([*written, "ER  - \n"])
    return f"line {start}", row
