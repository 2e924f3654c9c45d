"""A web server's access log, in combined or common format, as events."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from esrec.errors import InvalidRequest
from esrec.formats.files.input_file import InputFile, Row
from esrec.types.report import Problem

# After any virtual host, the address and the identity: the user, time, request and status.
_LINE = re.compile(r'(?:\S+:\d+ )?\S+ \S+ ([^\[]+) \[([^\]]+)\] "((?:[^"\\]++|\\.)*+)" (\d{3}) ')
_DOWNLOAD = re.compile(r"\.pdf$|/download", re.IGNORECASE)
_SERVED = ("200", "206", "304")  # 206 is part of a PDF; 304 is a page that the browser had kept


def is_access_log(head: str) -> bool:
    return any(map(_LINE.match, head.split("\n", 20)[:20]))


def compile_url_pattern(pattern: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InvalidRequest(f"The URL pattern is not a regular expression: {error}.", "url_pattern") from None
    if "article" not in compiled.groupindex:
        message = "The URL pattern needs a group named article, as in '/record/(?P<article>[^/?]+)'."
        raise InvalidRequest(message, "url_pattern")
    return compiled


def log_rows(source: InputFile, pattern: re.Pattern[str]) -> Iterator[Row | Problem | None]:
    """None stands for a line that is no event: anonymous, failed, or for another URL."""
    for number, line in enumerate(source.lines(), 1):
        if match := _LINE.match(line):
            event = _event(pattern, *match.groups())
            yield (f"line {number}", event) if event else None
        elif line.strip():
            yield Problem(source.name, f"line {number}", "not a line of an access log in combined format")


def _event(pattern: re.Pattern[str], user: str, time: str, request: str, status: str) -> dict[str, str] | None:
    if status not in _SERVED or not request.startswith("GET "):
        return None
    url = request.split(" ", 2)[1]
    # Matched as logged first, since an encoded slash in a DOI is not a slash of the path.
    if not (match := pattern.search(url) or ("%" in url and pattern.search(unquote(url)))):
        return None
    groups = {name: unquote(value) if match.string is url else value for name, value in match.groupdict("").items()}
    reader = groups.get("user") or user
    if reader in ("-", '""') or not groups["article"]:
        return None
    action = groups.get("action") or ("download" if _DOWNLOAD.search(url.partition("?")[0]) else "view")
    return {"user": reader, "article": groups["article"], "action": action, "time": time}
