"""Suggests another spelling of a query with a word that hardly any article has."""

import re

from esrec.context import Context
from esrec.criteria.similarity import SURE_COSINE
from esrec.engine.spelling import likelier_words
from esrec.ranking.candidates import Candidates
from esrec.retrieval.lineup import first_rows
from esrec.retrieval.meaning import Meaning
from esrec.retrieval.rare_words import RareWords
from esrec.types.request import MAX_QUERY


def suggestion_for(context: Context, candidates: Candidates) -> str | None:
    rare = candidates.sources.get(RareWords.name)
    if not rare or first_rows(candidates):
        return None
    likelier = likelier_words(context.stores.catalog, rare)
    suggestion = re.sub(r"\w+", lambda word: likelier.get(word[0], word[0]), context.request.query or "")
    return suggestion if likelier and len(suggestion) <= MAX_QUERY else None


def finds_nothing(candidates: Candidates) -> bool:
    """A word that no article has is no slip if the model is sure of what it means."""
    cosines = candidates.sources.get(Meaning.name, {})
    return not candidates.words.any() and all(cosines.get(id, 0) < SURE_COSINE for id in candidates.ids)
