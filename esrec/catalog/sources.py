"""Store the services that the catalogue is harvested from, and how far each harvest has come."""

from dataclasses import dataclass, field, replace
from typing import Literal

from esrec.engine.stores.state import StateStore
from esrec.types.article import Json, Origin


@dataclass(frozen=True)
class HarvestSource:
    name: str
    kind: Literal["oai", "openalex"]
    wanted: Json  # what to ask the service for
    harvested: str | None = None  # when the last harvest that came to its end began
    cursor: Json = field(default_factory=dict)  # of one that is under way

    @property
    def origin(self) -> Origin:
        """Return the service as the origin, because its records are the same whichever source finds them."""
        return Origin(self.wanted["url"] if self.kind == "oai" else self.kind, has_stable_ids=True)

    def restarted(self) -> "HarvestSource":
        return replace(self, harvested=None, cursor={})


def stored_sources(state: StateStore) -> dict[str, HarvestSource]:
    stored = sorted(state.all("source"), key=lambda source: source["name"])
    return {s["name"]: HarvestSource(s["name"], s["kind"], s["wanted"], s["harvested"], s["cursor"]) for s in stored}


def store_source(state: StateStore, source: HarvestSource) -> None:
    progress = {"harvested": source.harvested, "cursor": source.cursor}
    state.put("source", {source.name: {"name": source.name, "kind": source.kind, "wanted": source.wanted, **progress}})


def restart_harvests(state: StateStore) -> None:
    """Make every harvest start over, because the catalogue may no longer hold what they brought."""
    for source in stored_sources(state).values():
        store_source(state, source.restarted())
