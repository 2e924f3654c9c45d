"""Events of User Behavior Insights (UBI) as rows of reader, article, action and time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from esrec.formats.files.input_file import Row
from esrec.types.report import Problem

UBI_ACTIONS = {
    **dict.fromkeys(("click_through", "item_click", "result_click", "watch"), "view"),
    **dict.fromkeys(("add_to_cart", "add_to_list"), "save"),
    "purchase": "download",
}


def is_ubi(sample: Iterable[Mapping[str, Any]]) -> bool:
    return any("action_name" in row.get("_source", row) and _who(row.get("_source", row)) for row in sample)


def ubi_rows(rows: Iterable[Row | Problem], is_action: Callable[[str], bool]) -> Iterator[Row | Problem | None]:
    """None stands for one that is no reading, such as an impression, a search or a scroll. Rows may be hits."""
    for row in rows:
        if isinstance(row, Problem):
            yield row
            continue
        place, event = row[0], row[1].get("_source", row[1])
        attributes = event.get("event_attributes")
        thing = attributes.get("object") if isinstance(attributes, dict) else None
        article = thing.get("object_id") if isinstance(thing, dict) else event.get("event_attributes.object.object_id")
        name = str(event.get("action_name")).lower()
        action = UBI_ACTIONS.get(name, name)
        if article not in (None, "") and is_action(action):
            yield place, {"user": _who(event), "article": article, "action": action, "time": event.get("timestamp")}
        else:
            yield None


def _who(event: Mapping[str, Any]) -> Any:
    return event.get("user_id") or event.get("client_id")
