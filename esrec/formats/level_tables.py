"""Read a table of levels: Scimago, CORE, a CNKI journal list, or the user's own two columns."""

import re
import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from esrec.formats.field_names import Names, name_key
from esrec.formats.files.input_file import InputFile
from esrec.formats.files.recognition import listed
from esrec.formats.files.tables import Table, is_empty, named_rows, open_table
from esrec.formats.level_matching import (
    acronym_entries,
    acronym_key,
    acronyms_in,
    affiliation_key,
    venue_key,
    without_brackets,
)
from esrec.formats.options import NO_OPTIONS, ReadOptions
from esrec.formats.values.lists import read_issns, text_of
from esrec.formats.values.notation import BLANKS, Notation, Unreadable, read_number
from esrec.formats.values.text import plain
from esrec.types.article import LevelKind, LevelTable
from esrec.types.people import person_key
from esrec.types.report import Problem

_COLUMNS = Names(
    name="""venue | journal | journal name | journal title | conference | source title | title | author | affiliation
        | institution | university | name | full name | 期刊名称 | 刊名 | 期刊 | 作者 | 姓名 | 机构 | 单位 | 名称""",
    level="""level | venue level | author rank | affiliation rank | SJR best quartile | SJR quartile | quartile | 等级
        | 级别 | tier | grade | rank | ranking | rating | score""",
    listings="收录信息 | 收录情况 | 收录 | 数据库收录 | 来源类别 | 核心收录",
    issn="issn | eissn | print issn | online issn | 国际标准刊号",
    acronym="acronym | abbreviation | short name | 简称",
    sjr="sjr",
    type="type",
    edition="source",
)
_CORE_HEADER = ["id", "title", "acronym", "source", "rank"]  # which the download lacks
_CORE_EDITION = re.compile(r"(?:I?CORE|ERA) ?(\d{4})")
_GRADES = {"Q1": 4, "Q2": 3, "Q3": 3, "Q4": 2, "A*": 4, "A": 3, "B": 2, "C": 2}
_TOP_LISTINGS = re.compile(r"顶级|权威|卓越|(?<![A-Z])(?:SCIE?|SSCI|A&?HCI)(?![A-Z])")
_CORE_LISTINGS = re.compile(r"北大核心|中文核心|核心期刊|(?<![A-Z])(?:CSSCI|CSCD|EI)(?![A-Z]|\W?扩展)")
_KEYS: dict[LevelKind, Callable[[str], str]] = {
    "venue": venue_key,
    "author": person_key,
    "affiliation": affiliation_key,
}


class Entry(NamedTuple):
    name: str
    level: float
    issns: list[str]
    acronym: str
    edition: str  # CORE's year


def read_levels(path: Path, kind: LevelKind, options: ReadOptions = NO_OPTIONS) -> tuple[LevelTable, list[Problem]]:
    """Return a table of levels from 0 to 4, and the rows left out. Raise BadFile if most rows have no level."""
    source = InputFile(path, options.encoding)
    mapping = {"name" if field == kind else field: column for field, column in options.mapping.items()}
    known = _COLUMNS.keys | set(map(name_key, mapping.values()))
    table, header = _with_header(open_table(source, options, known))
    entries: list[Entry] = []
    problems: list[Problem] = []
    columns: dict[str, list[str]] = {}
    for row in named_rows(source, table, known, header):
        if isinstance(row, Problem):
            problems.append(row)
            continue
        place, raw = row
        columns = columns or _columns(list(raw), mapping, source)
        try:
            entries.append(_entry(raw, columns))
        except Unreadable as fault:
            problems.append(Problem(source.name, place, str(fault)))
    if len(problems) > len(entries) or not entries:
        cause = f"{problems[0].place}: {problems[0].message}" if problems else "it has no rows"
        raise source.refusal(f"is not a table of levels from 0 to 4 ({cause})")
    return _index(entries, kind), problems + source.remarks


def _with_header(table: Table) -> tuple[Table, list[str] | None]:
    """Return the table, and a header for it if it has none."""
    rows = (row for row in table.cells if not is_empty(row.values))
    start = list(islice(rows, 5))
    table = table._replace(cells=chain(start, rows))
    first = [text_of(value).strip() for value in start[0].values] if start else []
    if len(first) >= 5 and first[0].isdigit() and _CORE_EDITION.fullmatch(first[3]):
        return table, _CORE_HEADER + [f"column {number}" for number in range(6, 20)]
    if len(first) >= 2 and is_empty(first[2:]) and (first[1] in _GRADES or re.fullmatch(r"[\d.,]+", first[1])):
        return table, ["name", "level"]
    return table, None


def _columns(header: list[str], mapping: dict[str, str], source: InputFile) -> dict[str, list[str]]:
    columns = {field: found for field in _COLUMNS.fields if (found := _COLUMNS.columns(field, header))}
    for field in mapping.keys() & _COLUMNS.fields.keys():
        columns[field] = [name for name in header if name_key(name) == name_key(mapping[field])]
        if not columns[field]:
            raise source.refusal(f"has no column {mapping[field]!r}: it has {listed(header)}")
    if len(header) == 2 and "listings" not in columns:
        level = columns.setdefault("level", [name for name in header if [name] != columns.get("name")][-1:])
        columns["name"] = [name for name in header if name != level[0]]
    if columns.keys().isdisjoint(("name", "issn", "acronym")) or columns.keys().isdisjoint(("level", "listings")):
        raise source.refusal(f"needs a column called name and one called level: it has {listed(header)}")
    return columns


def _entry(raw: dict[str, Any], columns: dict[str, list[str]]) -> Entry:
    cells = defaultdict(str, {field: plain(text_of(raw.get(names[0]))) for field, names in columns.items()})
    issns = [issn for column in columns.get("issn", ()) for issn in read_issns(raw.get(column))]
    if re.fullmatch(r"\d{4}-?\d{3}[\dXx]", cells["name"]):
        issns += read_issns(cells.pop("name"))
    if not (cells["name"] or issns or cells["acronym"]):
        raise Unreadable("the row has no name")
    edition = _CORE_EDITION.fullmatch(cells["edition"])
    if "sjr" in columns and "quartile" in name_key(columns["level"][0]):
        level = _scimago_level(cells["level"], cells["type"], cells["sjr"])
    elif edition:
        level = _GRADES.get(cells["level"], 2)  # national and unranked ones are still conferences
    elif "level" in columns:
        level = _own_level(cells["level"])
    else:
        level = _level_of_listings(cells["listings"])
    return Entry(cells["name"], float(level), issns, cells["acronym"], edition[1] if edition else "")


def _level_of_listings(listings: str) -> float:
    if _TOP_LISTINGS.search(listings):
        return 4
    return 3 if _CORE_LISTINGS.search(listings) else 2


def _scimago_level(quartile: str, kind: str, sjr: str) -> float:
    if kind == "trade journal":
        return 1
    if quartile in _GRADES:
        return _GRADES[quartile]
    # Conferences have no quartile, so their SJR stands in.
    score = 0 if sjr in BLANKS else _number(sjr)
    return 4 if score >= 1 else 3 if score >= 0.25 else 2


def _own_level(text: str) -> float:
    level = _GRADES.get(text.upper()) or _number(text)
    if not 0 <= level <= 4:
        raise Unreadable(f"{text} is not a level from 0 (lowest) to 4 (highest)")
    return level


def _number(text: str) -> float:
    """Read a level or an SJR. Neither is ever in the thousands, so a comma is always a decimal mark."""
    try:
        return read_number(text.replace(",", "."), Notation("."))
    except Unreadable:
        raise Unreadable(f"{reprlib.repr(text)} is not a level from 0 to 4, a quartile or a CORE rank") from None


def _index(entries: list[Entry], kind: LevelKind) -> LevelTable:
    table = LevelTable()
    for entry in sorted(entries, key=lambda entry: (entry.edition, entry.level)):  # the newest and best is kept
        table.by_issn.update(dict.fromkeys(entry.issns, entry.level))
        if key := _KEYS[kind](entry.name):
            table.by_name[key] = entry.level
    if kind == "venue":
        bare = ((venue_key(without_brackets(entry.name)), entry) for entry in entries)
        table.by_name = _undisputed(bare) | table.by_name
        table.by_acronym = _undisputed((key, entry) for entry in entries for key in _acronyms(entry))
    return table


def _acronyms(entry: Entry) -> list[str]:
    acronyms = [acronym_key(entry.acronym)] if entry.acronym else acronyms_in(entry.name)
    return [key for acronym in acronyms for key in acronym_entries(acronym, entry.name)]


def _undisputed(keyed: Iterable[tuple[str, Entry]]) -> dict[str, float]:
    """Map each key to its level, leaving out a key if the entries of its newest edition disagree."""
    editions: dict[str, dict[str, set[float]]] = defaultdict(lambda: defaultdict(set))
    for key, entry in keyed:
        editions[key][entry.edition].add(entry.level)
    newest = {key: levels[max(levels)] for key, levels in editions.items() if key}
    return {key: min(levels) for key, levels in newest.items() if len(levels) == 1}
