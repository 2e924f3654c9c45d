"""Read JSON as rows: JSON Lines, an array, a single record, or an API's reply around them."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from esrec.formats.files.input_file import InputFile, Rows
from esrec.types.report import Problem

_START = re.compile(r'\s*(?:\[\s*[{\]]|\{\s*["}])')
_SPACE = re.compile(r"\s*")
_ENVELOPES = ("message", "items", "results", "data", "records", "articles", "papers", "works", "events", "hits")
_RECORD_KEYS = ("title", "id", "doi", "DOI", "user", "Title")
# These stand around a record, as in DataCite's replies.
_JSON_API_KEYS = {"id", "type", "attributes", "relationships", "links", "meta"}


def json_format(head: str) -> str | None:
    """Detect JSON. It is JSON Lines if the first line or most are objects, so a broken line spoils only itself."""
    lines = [line for line in map(str.strip, head.split("\n", 40)[:40]) if line]
    is_object = [bool(_START.match(line)) and line[0] == "{" and line[-1] == "}" for line in lines]
    if len(lines) > 1:
        most_are_objects, opens_a_list = sum(is_object) * 2 >= len(lines), lines[0].endswith("[")
        if is_object[0] or (most_are_objects and not opens_a_list):
            return "JSON Lines"
    return "JSON" if _START.match(head) else None


def json_lines(source: InputFile) -> Rows:
    for number, line in enumerate(source.lines(), 1):
        try:
            value = _parse(line)
        except ValueError as error:
            yield Problem(source.name, f"line {number}", f"not valid JSON: {getattr(error, 'msg', error)}")
            continue
        if type(value) is dict and "title" in value:
            yield f"line {number}", value
        else:
            yield from _rows(source, value, f"line {number}")


def json_document(source: InputFile) -> Rows:
    text = source.text()
    try:
        value = _parse(text)
    except ValueError as error:
        raise source.refusal(f"is not valid JSON: {error}") from None
    yield from _rows(source, value, "")


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return _parse_leniently(text)


def _parse_leniently(text: str) -> list[Any]:
    """Parse what Python and jq write beyond the standard: NaN, half a surrogate pair, several values in a row."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
    values, position = [], 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = decoder.raw_decode(text, space.end())
            values.append(value)
        return list(orjson.loads(json.dumps(values, ensure_ascii=False).encode(errors="ignore")))
    except RecursionError:
        raise ValueError("nested deeper than the limit of about 1,000 levels") from None


def _rows(source: InputFile, value: Any, line: str) -> Rows:
    for number, record in enumerate(_records(value), 1):
        place = f"record {number}"
        if line:
            place = line if number == 1 else f"{line}, {place}"
        if isinstance(record, dict) and record.keys() <= _JSON_API_KEYS and isinstance(record.get("attributes"), dict):
            record = record["attributes"]
        yield (place, record) if isinstance(record, dict) else Problem(source.name, place, "not a JSON object")


def _records(value: Any, depth: int = 0) -> Iterator[Any]:
    if isinstance(value, dict) and value.keys().isdisjoint(_RECORD_KEYS):
        value = next((value[key] for key in _ENVELOPES if isinstance(value.get(key), list | dict)), [value])
        if isinstance(value, list):
            yield from value
        elif depth < 4:
            yield from _records(value, depth + 1)
        else:
            yield value
    elif isinstance(value, list) and depth < 4:
        for item in value:
            yield from _records(item, depth + 1)
    else:
        yield value
