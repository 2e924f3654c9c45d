"""Suggest another spelling of a query that has a word which hardly any article has, and no dictionary either.

The engine's suggester also knows the words of hidden records. So each of its words is sought among the visible ones,
and taken from there.
"""

import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from esrec.engine.connection import Search, Steps
from esrec.engine.queries.clauses import restricted
from esrec.engine.queries.content import with_word
from esrec.engine.replies import hits_of, total_in
from esrec.engine.stores.articles import Catalog
from esrec.ranking.plan import Case
from esrec.ranking.terms import STOP_WORDS, key_of_word
from esrec.retrieval.query import Query, Retrieval
from esrec.types.request import MAX_QUERY
from esrec.types.text import word_for

if TYPE_CHECKING:
    from spellchecker import SpellChecker

MOST_CHECKED_WORDS = 8
RARE = 3  # articles; a common typo is in a few
CHOICES = 4
CHOICES_AMONG_SECRETS = 25  # so that the words of hidden records crowd no other out
FAR_COMMONER = 10
SURE_LIKENESS = 0.8  # one slip in five letters, or two in ten
SURELY_COMMONER = 100

# A name such as UpSet, an acronym, and a part of a link or a code are meant as they are.
_CHECKED_WORD = re.compile(r"(?<![^\s(\"“-])(?:[A-Za-z][a-z]{3,}|[A-Z]{7,})(?=[,.;:?!)\"”]*(?:[\s-]|$))")


class Suggestion(NamedTuple):
    query: str
    is_sure: bool  # so that it is searched for instead


class _Likelier(NamedTuple):
    word: str
    is_sure: bool


def rare_words(query: Query) -> Steps[Retrieval]:
    """Learn which words of the query hardly any article has. It finds no candidates."""
    features = query.features
    typed = [word for word in _CHECKED_WORD.findall(query.plan.request.parsed.words) if word.lower() not in STOP_WORDS]
    keys = np.array([key_of_word(word.lower()) for word in typed], np.uint32)
    in_sample = zip(typed, features.metadata.terms.weights.holders(keys).tolist(), strict=True)
    words = list(dict.fromkeys(word for word, count in in_sample if count <= RARE))[:MOST_CHECKED_WORDS]
    replies = yield [query.scope.count(with_word(features.schema, word), RARE + 1) for word in words]
    counts = zip(words, map(total_in, replies), strict=True)
    query.candidates.rare_words = {word: count for word, count in counts if count <= RARE}
    return Retrieval()


def suggestion_for(catalog: Catalog, case: Case) -> Suggestion | None:
    """Respell a query, if common words are spelt nearly like its rare ones."""
    if case.first_rows or case.candidates.recalled:
        return None
    slips = {word: count for word, count in case.candidates.rare_words.items() if word not in _dictionary()}
    likelier = _likelier_words(catalog, slips) if slips else {}
    typed = case.plan.request.query or ""
    respelled = re.sub(r"\w+", lambda match: likelier[match[0]].word if match[0] in likelier else match[0], typed)
    if respelled == typed or len(respelled) > MAX_QUERY:
        return None
    return Suggestion(respelled, all(word.is_sure for word in likelier.values()))


@cache
def _dictionary() -> "SpellChecker":
    from spellchecker import SpellChecker  # it takes a fifth of a second to load, and few queries have a rare word

    return SpellChecker("en")


def _likelier_words(catalog: Catalog, counts: Mapping[str, int]) -> dict[str, _Likelier]:
    schema, index = catalog.schema, catalog.settings.index
    field = schema.unstemmed or (schema.titles or schema.text)[0]
    size = CHOICES_AMONG_SECRETS if catalog.hides_records else CHOICES
    options = {"field": field.path, "suggest_mode": "always", "size": size, "max_term_freq": 0.99}
    asked = {str(number): {"text": word, "term": options} for number, word in enumerate(counts)}
    suggested = catalog.connection.search(index, {"size": 0, "track_total_hits": False, "suggest": asked}, partial=True)
    choices = [
        (word, option["text"], option["score"])
        for number, word in enumerate(counts)
        for token in suggested.get("suggest", {}).get(str(number), ())
        for option in token["options"]
    ]
    queries = [restricted(field.within({"term": {field.path: term}}), catalog.visible) for _, term, _ in choices]
    replies = catalog.connection.searches([Search(index, {"query": query, "size": 1}) for query in queries])
    closest_then_commonest = sorted(zip(choices, replies, strict=True), key=lambda p: (-p[0][2], -total_in(p[1]), p[0]))

    likelier: dict[str, _Likelier] = {}
    for (word, term, likeness), reply in closest_then_commonest:
        if word not in likelier and total_in(reply) > FAR_COMMONER * counts[word]:
            [hit] = hits_of(reply)
            text = " ".join([schema.content(hit), *schema.article(hit).get("authors", ())])
            # A word that a few articles have may be the name of a method, which is short or has a capital.
            could_be_a_name = counts[word] and (len(word) < 8 or not word.islower())
            is_sure = likeness >= SURE_LIKENESS and total_in(reply) > SURELY_COMMONER * counts[word]
            if written := word_for(term, text):
                likelier[word] = _Likelier(written, is_sure and not could_be_a_name)
    return likelier
