"""An article as its sources give it, and the document that is stored: with what is derived, and any corrections.

A corrected document keeps the sources' values in `uncorrected`. Records are matched and merged with those.
"""

from itertools import chain

from esrec.catalog.levels import Levels
from esrec.catalog.works import work_keys
from esrec.types.article import Article, notice_in_title
from esrec.types.identity import KEY_FIELDS, fingerprint, title_digest
from esrec.types.people import keys_of_author

DERIVED = ("title_key", "fingerprint", "author_keys", "published", "work_keys")


def with_derived(article: Article, levels: Levels) -> Article:
    derived: Article = {"title_key": title_digest(article["title"]), "fingerprint": fingerprint(article)}
    if "authors" in article:
        derived["author_keys"] = list(dict.fromkeys(chain.from_iterable(map(keys_of_author, article["authors"]))))
    if "year" in article:
        derived["published"] = article["year"] * 100 + article.get("month", 0)
    if keys := work_keys(article):
        derived["work_keys"] = keys
    return levels.given_to(article | derived)


def as_sourced(document: Article) -> Article:
    if "uncorrected" not in document:
        return document
    return _without_blanks(document | document["uncorrected"] | {"uncorrected": None})


def as_stored(sourced: Article, levels: Levels) -> Article:
    if not (corrections := sourced.get("corrections")):
        return sourced
    underived = _without_blanks(levels.taken_from(sourced) | dict.fromkeys(DERIVED) | corrections)
    corrected = _without_blanks(with_derived(underived, levels) | corrections)
    if corrected["fingerprint"] != sourced["fingerprint"]:  # the sources' records must go on finding it
        corrected["aliases"] = [*sourced.get("aliases", ()), sourced["fingerprint"]]
    changed = {key for key in sourced.keys() | corrected.keys() if sourced.get(key) != corrected.get(key)}
    return corrected | {"uncorrected": {key: sourced.get(key) for key in sorted(changed)}}


def forms_of(sourced: Article) -> list[Article]:
    """Those in which a record may recognise it. A DOI that was corrected away is another paper's."""
    if not (corrections := sourced.get("corrections")):
        return [sourced]
    corrected = _without_blanks(sourced | corrections)
    as_given = _without_blanks(sourced | {"doi": None}) if "doi" in corrections else sourced
    return [as_given, corrected | {"fingerprint": fingerprint(corrected)}]


def with_corrections(sourced: Article, corrections: Article, time: str) -> Article:
    """In place of any that it has."""
    return _without_blanks(sourced | {"corrections": corrections or None, "corrected": time if corrections else None})


def refreshed(document: Article, levels: Levels) -> Article:
    """With all that is derived worked out again."""
    sourced = as_sourced(document)
    marked = {"notice": notice} if (notice := notice_in_title(sourced["title"])) else {}
    return as_stored(with_derived(marked | sourced, levels), levels)


def keys_of(article: Article) -> set[str]:
    return {*article.get("aliases", ()), *(article[key] for key in KEY_FIELDS if key in article and key != "aliases")}


def _without_blanks(article: Article) -> Article:
    return {key: value for key, value in article.items() if value is not None}
