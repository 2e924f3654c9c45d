"""Define the options by which a user states what cannot be detected in a file."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from esrec.errors import InvalidRequest

DecimalMark: TypeAlias = Literal[".", ","]
DateOrder: TypeAlias = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class ReadOptions:
    mapping: Mapping[str, str] = field(default_factory=dict)  # field -> column; an unknown field is an extra one
    extras: Sequence[str] = ()  # extra fields to keep if the file has them
    encoding: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None  # a name, or a number from 1

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except (LookupError, ValueError):
                message = f"Unknown encoding {self.encoding!r}: use a name such as utf-8, cp1252 or gb18030."
                raise InvalidRequest(message, "encoding") from None


NO_OPTIONS = ReadOptions()
