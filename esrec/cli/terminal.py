"""All that commands print goes through here, so that no text from a file or a reader can control the terminal."""

import re
from collections.abc import Iterable
from typing import Any

import click
import orjson
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CONTROLS_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]")  # the others are escaped already


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def say(text: str, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def print_json(value: Any, indent: bool = True) -> None:
    encoded = orjson.dumps(value, lambda named_tuple: named_tuple._asdict(), orjson.OPT_INDENT_2 if indent else 0)
    click.echo(_CONTROLS_IN_JSON.sub(lambda control: b"\\u%04x" % ord(control[0].decode()), encoded))


def print_file(text: str) -> None:
    """In UTF-8, whatever the terminal's encoding."""
    click.echo(printable(text).encode(), nl=False)


class _Screen(Console):
    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else Segment(printable(segment.text), segment.style)


def console(stderr: bool = False) -> Console:
    """Titles and ids are never read as markup."""
    return _Screen(stderr=stderr, markup=False, emoji=False, highlight=False)
