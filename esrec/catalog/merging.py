"""Turn each record into the article to store: merge it into its match, or add it under a free id.

A stored article's `origin` lists the sources that changed it. A source with two records of it is listed twice.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from esrec.catalog.change import Change
from esrec.catalog.documents import as_sourced, forms_of, keys_of, with_derived
from esrec.catalog.matching import Arrival, find_match, find_overridden, is_another_record, is_translation, retitled
from esrec.catalog.provenance import names_of, provenance_entry, provenance_without, source_hash
from esrec.catalog.versions import is_preprint
from esrec.types.article import BOOKKEEPING, COUNT_KEYS, Article, Record, united
from esrec.types.identity import digest
from esrec.types.report import Problem, differences
from esrec.types.text import title_key

INHERITED_IN_A_REBUILD = ("arrived", "corrections", "corrected")
MOST_NAMESAKES = 20  # with one title, year and first author, that a record is compared with
UNITED = ("keywords", "references", "issn", "version_of", "retracts", "identifiers", "other_titles", "other_abstracts")
FULLEST = ("authors", "affiliations")


class KnownArticles:
    """This lookup holds the articles that a batch may touch, as their sources gave them."""

    def __init__(self, documents: Iterable[Article]) -> None:
        self._by_key: dict[str, dict[str, None]] = defaultdict(dict)  # also by the entries of their provenance
        self._latest: dict[str, Article] = {}
        for document in documents:
            self.add(as_sourced(document))

    def add(self, article: Article) -> None:
        self._latest[article["id"]] = article
        for key in chain(article.get("fed", ()), *map(keys_of, forms_of(article))):
            self._by_key[key][article["id"]] = None

    def related(self, arrival: Arrival) -> list[Article]:
        """Return the articles that share a key with a record, or have its entry of provenance."""
        keys = (*keys_of(arrival.article), *arrival.qualified_ids, arrival.entry) if self._latest else ()
        ids = {id for key in keys for id in islice(self._by_key.get(key, ()), MOST_NAMESAKES)}
        return [self._latest[id] for id in sorted(ids)]


class RecordMerger:
    """A merger serves one run, and remembers which articles each source has supplied in it."""

    def __init__(self, change: Change, arrived: str) -> None:
        self._change = change
        self._levels, self._removals, self._report = change.levels, change.removals, change.report
        self._corrections, self._arrived = change.corrections, arrived
        self._hash_of = cache(source_hash)
        self._seen: set[int] = set()  # hashes of the (source, article id) pairs that this run has met

    def article_for(
        self, record: Record, arrival: Arrival, known: KnownArticles, former: KnownArticles
    ) -> Article | None:
        """Return the article to store for a record, or None if the record is unchanged, removed or unusable.

        `former` holds articles of the index that a rebuild replaces.
        """
        new, related = arrival.article, known.related(arrival)
        taken = {name for article in related for name in names_of(article)}
        old = find_match(arrival, related)
        if gone := self._removed(arrival, [*related, *former.related(arrival)]):
            self._keep_current(gone, arrival)
            self._report.kept_out += 1
            return None
        if not old and "title" not in new:
            message = f"It has no title, and no article has the id or DOI {new.get('id') or new.get('doi')!r}."
            self._note(record, message, dropped=True)
            return None
        article = self._merged(record, arrival, old, taken) if old else self._new(record, arrival, taken, former)
        self._seen.add(hash((arrival.source, article["id"])))
        self._report.note_id(article["id"])
        return None if article is old else article

    def _removed(self, arrival: Arrival, present: list[Article]) -> Article | None:
        """Return the record's best match if that was removed by hand. Removing a duplicate must spare its twin."""
        gone = find_overridden(arrival, self._removals.related(arrival.article))
        best_match = find_match(arrival, [*present, gone]) if gone else None
        return gone if best_match is None or best_match is gone else None

    def _keep_current(self, gone: Article, arrival: Arrival) -> None:
        """Merge a record into a removed article, so that `undo` brings it back with any retraction since."""
        if arrival.entry not in gone.get("fed", ()):
            merged = self._with_values_of(arrival, gone)
            if merged["fingerprint"] != gone["fingerprint"]:  # its other sources' records must go on finding it
                merged["aliases"] = [*gone.get("aliases", ()), gone["fingerprint"]]
            self._change.note([(None, merged)])
            self._removals.revise(gone, _with_provenance(merged, gone, arrival))
        self._seen.add(hash((arrival.source, gone["id"])))

    def _with_values_of(self, arrival: Arrival, old: Article) -> Article:
        # Either one's venue or authors may lose, so the tables' levels are given again afterwards.
        bare_old, bare_new = self._levels.taken_from(old), self._levels.taken_from(arrival.article)
        return with_derived(_merge(bare_old, arrival._replace(article=bare_new)), self._levels)

    def arrival_of(self, record: Record) -> Arrival:
        new = with_derived(record.article, self._levels) if "title" in record.article else record.article
        source = self._hash_of(record.origin)
        entry = provenance_entry(source, record.article, record.origin.selection)
        if record.origin.has_stable_ids:
            # It asks the article and not the run, so a harvest gives the same articles however often it is stopped.
            return Arrival(new, source, entry, partial(is_another_record, source, new), has_stable_id=True)
        return Arrival(new, source, entry, lambda old: hash((source, old["id"])) in self._seen)

    def _merged(self, record: Record, arrival: Arrival, old: Article, taken: set[str]) -> Article:
        """Merge the record into its match and report what changed. Return `old` itself for an unchanged record."""
        new, is_repeat = arrival.article, arrival.is_repeat(old)
        if is_repeat and "doi" not in new and "id" not in new:
            self._note(
                record, f"It repeats an earlier record's title, year and first author, and is merged into {old['id']}."
            )
        if arrival.entry in old.get("fed", ()):
            self._report.unchanged += 1
            return old
        merged = self._with_values_of(arrival, old)
        if "id" in new and new["id"] not in names_of(old):
            names = arrival.qualified_ids if new["id"] in taken else [new["id"]]
            if unknown := [name for name in names if name not in names_of(old)]:
                merged["aliases"] = [*old.get("aliases", ()), *unknown]
        if retitled(old, merged):
            self._note(record, f"The title of {old['id']} was {old['title']!r}, and is now {merged['title']!r}.")
        keys, corrected = dict.fromkeys([*record.article, "notice"]), old.get("corrections", ())
        shown = [key for key in keys if key not in corrected and key not in BOOKKEEPING]
        self._report.note_update(differences(old, merged, shown))
        return _with_provenance(merged, old, arrival)

    def _new(self, record: Record, arrival: Arrival, taken: set[str], former: KnownArticles) -> Article:
        """Make an article of the record under a free id, with what it inherits from a former index or an override."""
        new, replaced = arrival.article, former.related(arrival)
        wanted = [new[key] for key in ("id", "doi", "fingerprint") if key in new]
        choices, former_names, carried = wanted, [], {"arrived": self._arrived}
        if twin := find_match(arrival, replaced):  # in a rebuild, readers' events must go on naming the same paper
            carried = {key: twin[key] for key in INHERITED_IN_A_REBUILD if key in twin}
            former_names = [name for name in (twin["id"], *twin.get("aliases", ())) if name not in taken]
            if any(wanted[0] in names_of(other) for other in replaced if other is not twin):
                choices = former_names + wanted[1:]
        if not twin and (edited := find_overridden(arrival, self._corrections.related(new))):
            carried |= {key: edited[key] for key in ("corrections", "corrected")}
        free = [name for name in choices if name not in taken]
        id = free[0] if free else digest(*wanted, *sorted(taken), record.place)
        if id != wanted[0] and len(wanted) > 1:
            self._note(record, f"The id {wanted[0]!r} belongs to another paper, so this one is stored as {id!r}.")
        self._report.added += 1
        article = {**new, **carried, "id": id, "origin": [arrival.source], "fed": [arrival.entry]}
        aliases = [name for name in former_names if name not in (id, *wanted)]
        aliases += [name for name in arrival.qualified_ids if id != wanted[0] and name not in aliases]
        return article | {"aliases": aliases} if aliases else article

    def _note(self, record: Record, message: str, dropped: bool = False) -> None:
        self._report.note(Problem(record.source, record.place, message, dropped))


def _merge(old: Article, arrival: Arrival) -> Article:
    """Merge a record into an article. A corrected file or a file of counts replaces values; others erase nothing."""
    new = arrival.article
    if "title" not in new:
        return old | new | {"id": old["id"]}
    if _is_correction(old, arrival):  # it may also take back a notice
        return {key: value for key, value in old.items() if key != "notice"} | new | {"id": old["id"]}
    merged = old | new if _takes_the_lead(old, arrival) else new | old
    for key in old.keys() & new.keys():
        merged[key] = _combined(key, old[key], new[key], merged[key])
    return merged | _translations(merged, old, new) | {"id": old["id"]}


def _translations(merged: Article, old: Article, new: Article) -> Article:
    """Keep the title and the abstract that lost, if they are in another script than those that won."""
    kept = {}
    for key, others in (("title", "other_titles"), ("abstract", "other_abstracts")):
        if lost := [one[key] for one in (old, new) if key in one and is_translation(one[key], merged[key])]:
            kept[others] = [text for text in united(merged.get(others, []), lost) if text != merged[key]]
    return kept


def _with_provenance(merged: Article, old: Article, arrival: Arrival) -> Article:
    shares_its_key = arrival.is_repeat(old) and "id" not in arrival.article  # as all of a source's with no id do
    earlier = old.get("fed", []) if shares_its_key else provenance_without(old, arrival.key)
    origin = old.get("origin", []) if merged == old else _origin_after(old, arrival)
    return merged | {"origin": origin, "fed": [*earlier, arrival.entry]}


def _origin_after(old: Article, arrival: Arrival) -> list[str]:
    origin: list[str] = old.get("origin", [])
    is_second_record = arrival.is_repeat(old) or not names_of(old) >= names_of(arrival.article)
    if arrival.source not in origin or (is_second_record and len(origin) == 1):
        return [*origin, arrival.source]
    return origin


def _is_correction(old: Article, arrival: Arrival) -> bool:
    """Return whether this is the one record that the article came from, loaded again."""
    new = arrival.article
    from_its_only_source = old.get("origin") == [arrival.source] and not arrival.is_repeat(old)
    return from_its_only_source and names_of(old) >= names_of(new) and is_preprint(new) <= is_preprint(old)


def _takes_the_lead(old: Article, arrival: Arrival) -> bool:
    """Return whether the record's values win where the two disagree."""
    new = arrival.article
    if is_preprint(new) and not is_preprint(old):
        return False
    if arrival.is_repeat(old):
        return "doi" in new and "doi" not in old
    has_only_a_title = "doi" not in new and not names_of(new) & names_of(old)
    return not (has_only_a_title and "doi" in old)


def _combined(key: str, old: Any, new: Any, leading: Any) -> Any:
    if key in UNITED:
        return united(old, new)
    if key in FULLEST:
        return max(old, new, key=lambda names: (len(names), len("".join(names))))
    if key in COUNT_KEYS:
        return max(old, new)
    if key in ("title", "abstract") and _one_begins_the_other(old, new):
        return max(old, new, key=lambda text: len(title_key(text)))
    return leading


def _one_begins_the_other(one: str, other: str) -> bool:
    shorter, longer = sorted((title_key(one), title_key(other)), key=len)
    return longer.startswith(shorter)
