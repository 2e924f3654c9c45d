"""Read BibTeX as exporters write it, with any key, any field name and unescaped signs.

No library does this here. pybtex refuses such files, and bibtexparser 2 cannot be installed beside InvenioRDM.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from esrec.formats.field_names import name_key
from esrec.formats.files.input_file import MAX_RECORD, AsWritten, InputFile, Rows
from esrec.formats.values.text import from_bibtex, symbol_for
from esrec.types.report import Problem

_ENTRY = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_LOST_ENTRY = re.compile(r"^[ \t]*title\s*=", re.MULTILINE | re.IGNORECASE)
_GROUPING = r'\\.|[{}"]'
_OPENING = re.compile(r"^[ \t]*%.*|@(?P<kind>[A-Za-z]+)[ \t]*(?P<bracket>[{(])", re.MULTILINE)  # or a comment line
_PUNCTUATION = re.compile(_GROUPING + "|[,)]")
_EQUALS = re.compile(_GROUPING + "|=")
_COMMENT = re.compile(_GROUPING + r"|\s%")
_CONCATENATION = re.compile(_GROUPING + "|#")
_AND = re.compile(r"\\.|[{}]|(?<=\s)and(?=\s)", re.IGNORECASE)
_VERBATIM = ("doi", "url", "crossref", "ee", "eprint")
_SIGN = re.compile(r"\\(text(?:less|greater|underscore)|[lg]t)\s?")
_ONE_PER_LINE = ("cited-references", "affiliation")  # as Web of Science writes them


class _Block(NamedTuple):
    line: int
    kind: str  # such as "article" or "string"
    parts: list[str] | None  # what stands between its commas; None if it is broken


def is_bibtex(head: str, columns: Collection[str]) -> bool:
    """Tell whether an entry starts a line. One in a cell, under a header of known columns, does not count."""
    if not (entry := _ENTRY.search(head)):
        return False
    first_line = head[: entry.start()].lstrip().partition("\n")[0]
    return sum(name_key(cell) in columns for cell in re.split("[,;\t]", first_line)) < 2


def bibtex_rows(source: InputFile) -> Rows:
    strings: dict[str, str] = {}
    for line, kind, parts in _blocks(source.text()):
        place, is_string = f"line {line}", kind == "string"
        if kind in ("comment", "preamble"):
            continue
        if parts and sum(map(len, parts)) > MAX_RECORD:
            yield Problem(source.name, place, f"the entry is over the limit of {MAX_RECORD:,} characters")
        elif parts is None or (fields := _fields(parts if is_string or "=" in parts[0] else parts[1:])) is None:
            yield Problem(source.name, place, "not a valid BibTeX entry: check its braces, quote marks and commas")
        elif is_string:
            strings |= {name: _expanded(value, strings, source) for name, value in fields}
        else:
            key = "" if "=" in parts[0] else parts[0].strip()
            yield place, _row(kind, key, fields, strings, source)


def _blocks(text: str) -> Iterator[_Block]:
    """Find the entries. One that starts a line ends any that is still open, so a lost brace costs one entry only."""
    line = 1
    for start, end in pairwise([0, *(entry.start() for entry in _ENTRY.finditer(text)), len(text)]):
        while start < end:
            opening = next((found for found in _OPENING.finditer(text, start, end) if found["kind"]), None)
            between = text[start : opening.start() if opening else end]
            if _LOST_ENTRY.search(between):
                yield _Block(line + between[: -len(between.lstrip())].count("\n"), "", None)
            block_start = after = start + len(between)
            line += between.count("\n")
            if opening:
                parts, after = _parts(text, opening, end)
                yield _Block(line, opening["kind"].lower(), parts)
            line, start = line + text.count("\n", block_start, after), after


def _parts(text: str, opening: re.Match[str], end: int) -> tuple[list[str] | None, int]:
    """Split a block at its own commas, and say where it ends. One that is not closed by `end` has no parts."""
    closing, start, parts = "}" if opening["bracket"] == "{" else ")", opening.end(), []
    for mark in _outer(_PUNCTUATION.finditer(text, start, end)):
        if mark[0] in (",", closing):
            parts.append(text[start : mark.start()])
            start = mark.end()
        if mark[0] == closing:
            return parts, start
    return None, end


def _fields(parts: list[str]) -> list[tuple[str, str]] | None:
    """Read each part as a name and a value. Return None if one is neither that nor a comment."""
    fields = []
    for part in filter(str.strip, parts):
        name, equals, value = part.partition("=")
        name = name.strip().rpartition("\n")[2].strip().lower()  # a comment line may come first
        value = (next(_split(value, _COMMENT)) if "%" in value else value).strip()
        if name.startswith("%"):
            continue
        lacks_a_comma = value.startswith(("{", '"')) and "=" in value and any(_outer(_EQUALS.finditer(value)))
        if not equals or lacks_a_comma:
            return None
        fields.append((name, value))
    return fields


def _row(kind: str, key: str, fields: list[tuple[str, str]], strings: dict[str, str], source: InputFile) -> AsWritten:
    row, lines = AsWritten({"@type": kind, "@key": key}), []
    for name, written in fields:
        text = _expanded(written, strings, source)
        needs_no_strings = written.isalnum() and text == written  # as a year, or a month such as `mar`
        lines.append(f"  {name} = {written if needs_no_strings else '{' + text + '}'},\n")
        value = _bibtex_value(name, text)
        if not row.get(name):
            row[name] = value
        elif name == "keywords":  # of any other repeated field, the first counts
            row[name] += f";{value}"
    if "unique-id" in row and "affiliation" in row:
        row["affiliation"] = _addresses(row["affiliation"])
    row.format, row.text = "bibtex", f"@{kind}{{{key},\n{''.join(lines)}}}\n"
    return row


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
    if name in ("author", "editor"):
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
    start = 0
    for mark in _outer(marks.finditer(value)):
        yield value[start : mark.start()]
        start = mark.end()
    yield value[start:]


def _outer(marks: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Yield the marks that stand outside braces and quote marks, and any brace that closes what came before them."""
    depth, quoted = 0, False
    for mark in marks:
        if mark[0] == "{" or (mark[0] == "}" and depth):
            depth += 1 if mark[0] == "{" else -1
        elif mark[0] == '"':
            quoted ^= depth == 0
        elif depth == 0 and not quoted and not mark[0].startswith("\\"):
            yield mark
