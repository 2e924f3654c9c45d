"""Correct and remove articles by hand. Such an edit outlasts any loading of the sources, until it is undone."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from esrec.catalog.change import Change
from esrec.catalog.documents import as_sourced, with_corrections
from esrec.catalog.overrides import Override, Overrides
from esrec.catalog.provenance import names_of
from esrec.engine.stores.article_writes import ArticleIndex
from esrec.engine.stores.state import StateStore
from esrec.errors import InvalidRequest
from esrec.formats.values.fields import READERS
from esrec.formats.values.notation import Notation, Unreadable
from esrec.types.article import ARTICLE_KEYS, FROM_VERSIONS, Article
from esrec.types.report import Difference, Edit

CORRECTABLE = [key for key in ARTICLE_KEYS if key != "id"]


def corrections_in(given: Mapping[str, Any]) -> Article:
    """Parse corrections as a file's values are parsed. An empty value clears its field."""
    if not given:
        raise InvalidRequest("Give at least one field to correct, such as year=2019.", "fields")
    corrections = {}
    for key, value in given.items():
        if key not in CORRECTABLE:
            raise InvalidRequest(f"{key!r} cannot be corrected: use {', '.join(CORRECTABLE)}.", key)
        try:
            read = None if value in (None, "", []) else READERS[key](value, Notation())
        except Unreadable as fault:
            raise InvalidRequest(f"{key} {value!r} {fault}.", key) from None
        corrections[key] = read if read or read == 0 else None
    if "title" in corrections and corrections["title"] is None:
        raise InvalidRequest("An article needs a title.", "title")
    return corrections


def correct(change: Change, id: str, corrections: Article) -> None:
    document = change.index.look_up((), [id])[id]
    if (doi := corrections.get("doi")) and doi != document.get("doi"):
        _check_is_free(change.index, doi)
    corrected = with_corrections(as_sourced(document), document.get("corrections", {}) | corrections, change.began)
    change.begin_edit([id])
    change.corrections.add([corrected], change.began)
    change.put(document, corrected)
    change.corrections.forget(document.get("corrected"))


def remove(change: Change, names: Sequence[str], require: Callable[[Sequence[str]], list[str]]) -> None:
    """Remove the named articles. `require` gives their ids, but for any that an interrupted removal has dealt with."""
    begun = change.edit.ids if change.edit else ()
    done = [name for name in names if (last := change.removals.latest_named(name)) and last.article["id"] in begun]
    documents = change.index.look_up((), sorted(set(require([name for name in names if name not in done])))).values()
    change.begin_edit([document["id"] for document in documents])
    change.removals.add(map(as_sourced, documents), change.began)
    change.delete(documents)


def undo(change: Change, name: str, id: str | None) -> str:
    """Undo the named article's corrections, or else its removal, and return its id.

    `id` is that of the article which has the name now, if any has.
    """
    document = change.index.look_up((), [id]).get(id) if id else None
    if document and "corrections" in document:
        change.begin_edit([document["id"]])
        change.put(document, with_corrections(as_sourced(document), {}, ""))
        change.corrections.forget(document["corrected"])
        return str(id)
    if removal := change.removals.latest_named(name):
        return _restore(change, removal)
    if waiting := change.corrections.latest_named(name):  # its article is not in the catalogue just now
        change.corrections.forget(waiting.time)
        return str(waiting.article["id"])
    raise InvalidRequest(f"{name!r} has not been corrected or removed. `esrec edits` lists what has.", "article")


def apply_overrides(change: Change) -> None:
    """Apply the overrides in force to an index that is older than some of them, or whose edit was cut short."""
    overrides = [*change.removals.all, *change.corrections.all]
    edited = change.index.look_up((), {override.article["id"] for override in overrides})
    documents = edited | {document["id"]: document for document in change.index.having_field("corrected")}
    by_time = {override.time: override for override in change.corrections.all}
    for document in documents.values():
        applied_at = document.get("corrected", "")
        in_force = change.corrections.latest_of(document) or by_time.get(applied_at)
        fields, time = (in_force.article["corrections"], in_force.time) if in_force else ({}, "")
        if change.removals.latest_of(document):
            change.delete([document])
        elif time != applied_at:
            change.put(document, with_corrections(as_sourced(document), fields, time))
        for replaced in change.corrections.all if in_force else ():
            if replaced.time < time and replaced.article["id"] == document["id"] and replaced.is_of(document):
                change.corrections.forget(replaced.time)


def edits_of(index: ArticleIndex, state: StateStore) -> list[Edit]:
    """Return the corrections and removals in force, oldest first."""
    edits = [Edit(r.article["id"], r.article["title"], r.time, removed=True) for r in Overrides(state, "removal").all]
    in_index = {document["corrected"]: as_sourced(document) for document in index.having_field("corrected")}
    for override in Overrides(state, "correction").all:
        sourced = in_index.get(override.time, override.article)
        corrected = sourced | sourced["corrections"]
        changed = [Difference(sourced["id"], key, sourced.get(key), corrected[key]) for key in sourced["corrections"]]
        edits.append(Edit(sourced["id"], corrected["title"], override.time, corrections=changed))
    return sorted(edits, key=lambda edit: (edit.time, edit.id))


def _check_is_free(index: ArticleIndex, doi: str) -> None:
    """Refuse a DOI that another article has, or that one's readers, citations and records could go to this one."""
    if holders := sorted(index.holding(["doi"], [doi])):
        raise InvalidRequest(
            f"{doi} is the DOI of {holders[0]!r}. If the two are one paper, remove one; if not, correct that first.",
            "doi",
        )


def _restore(change: Change, removal: Override) -> str:
    """Put a removed article back and return its id, which is a new one if another paper has taken the old."""
    article = {key: value for key, value in removal.article.items() if key not in FROM_VERSIONS}
    names = names_of(article)
    holders = [other for other in change.index.look_up(names).values() if names_of(other) & names]
    if not any(map(removal.is_of, holders)):  # else a run that was killed has not removed it yet
        if holders:
            article |= {"id": removal.lasting_name, "aliases": []}
        change.begin_edit([article["id"]])
        change.put(None, article)
    change.removals.forget(removal.time, removal.article["id"])
    return str(article["id"])
