"""Finds no candidates, but shares their round trip to learn which words of a query hardly any article has."""

import re
from collections.abc import Sequence

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.queries.words import with_word
from esrec.engine.replies import total_in
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json

MOST_WORDS = 8
RARE = 3  # articles; a common typo is in a few
_WORD = re.compile(r"(?<![\w'’])[a-z]{4,}(?![\w'’])", re.IGNORECASE)


class RareWords:
    name = "rare words"

    def applies(self, context: Context) -> bool:
        return context.kind == "search" and not context.is_portals and not context.request.doi

    def searches(self, context: Context) -> Sequence[Search]:
        return [context.scope.count(with_word(context.schema, word), RARE + 1) for word in _words(context)]

    def read(self, context: Context, replies: Sequence[Json], earlier: Findings) -> Finding:
        counts = zip(_words(context), map(total_in, replies), strict=True)
        return Finding(scores={word: count for word, count in counts if count <= RARE})


def _words(context: Context) -> list[str]:
    """One in capitals throughout is more likely an acronym than a slip."""
    words = (word for word in _WORD.findall(context.request.parsed.words) if not (word.isupper() and len(word) < 7))
    return list(dict.fromkeys(words))[:MOST_WORDS]
