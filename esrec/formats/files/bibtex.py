"""BibTeX entries as rows. The library finds the entries and fields; their values are worked out here."""

import logging
import re
from collections.abc import Collection, Iterator
from typing import Any

from esrec.formats.field_names import name_key
from esrec.formats.files.input_file import MAX_RECORD, InputFile, Rows
from esrec.formats.values.latex import from_bibtex, symbol_for
from esrec.types.report import Problem

_ENTRY = re.compile(r"^[ \t]*@[A-Za-z]+[ \t]*[{(]", re.MULTILINE)
_LOST_ENTRY = re.compile(r"^[ \t]*title\s*=", re.MULTILINE | re.IGNORECASE)
_GROUPING = r'\\.|[{}"]'
_CONCATENATION = re.compile(_GROUPING + "|#")
_AND = re.compile(_GROUPING + r"|(?<=\s)and(?=\s)", re.IGNORECASE)
_VERBATIM = ("doi", "url", "crossref", "ee", "eprint")
_SIGN = re.compile(r"\\(text(?:less|greater|underscore)|[lg]t)\s?")
_ONE_PER_LINE = ("cited-references", "affiliation")  # as Web of Science writes them


def is_bibtex(head: str, columns: Collection[str]) -> bool:
    """Whether an entry starts a line, other than in a cell under a header of known columns."""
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
                value = _plain(name, _expanded(field.value, strings, source))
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
    """Without its delimiters, and with abbreviations and `#` resolved."""
    parts = [part.strip() for part in (_split(value, _CONCATENATION) if "#" in value else [value])]
    texts = [part[1:-1] if part[:1] + part[-1:] in ("{}", '""') else strings.get(part.lower(), part) for part in parts]
    if sum(map(len, texts)) > max(len(value), 10_000):  # abbreviations of abbreviations can grow without end
        raise source.refusal("has a @string that expands to over the limit of 10,000 characters")
    return "".join(texts)


def _plain(name: str, value: str) -> str | list[str]:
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
    """A list; or text, for a field that ignores BibTeX's "and" and so has yet to be split."""
    parts = list(_split(value, _AND))
    if len(parts) == 1 and value.count(",") > 2:
        parts = re.split(r",  (?=\S)", value)  # SciELO's separator
    people = [from_bibtex(" ".join(part.split())) for part in parts]
    is_one_name = value.strip().startswith("{") or (value.count(",") < 2 and value.isascii())
    return people if len(people) > 1 or is_one_name else people[0]


def _addresses(value: str) -> list[str]:
    """Web of Science starts each with its authors: "Rao, K; Lind, S, Univ Oslo, Norway."."""
    return [line.rpartition(";")[2].split(",", 2)[-1].strip(" .") for line in value.split("\n")]


def _split(value: str, marks: re.Pattern[str]) -> Iterator[str]:
    """At the marks that are outside braces, and for `#` outside quotes too."""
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
