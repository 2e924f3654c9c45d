"""A JSON object, as the engine and the files give it."""

from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]
