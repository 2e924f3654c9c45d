"""What criteria ask about the candidates. Where their ids are foreseen, it shares a round trip with other searches."""

from collections.abc import Collection, Sequence

from esrec.context import Context
from esrec.engine.connection import Search, batched
from esrec.engine.stores.articles import LOOKUP_BATCH
from esrec.pipeline.sending import send_together
from esrec.ranking.candidates import Fetched
from esrec.types.article import Json


class Lookups:
    """Those of one request, and their answers so far."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._covered: set[str] = set()
        self._answers: Fetched = {}

    def send_with(self, others: Sequence[Sequence[Search]], ids: Collection[str]) -> list[list[Json]]:
        """Looks up those of the ids that are new. Returns the replies of each group of the other searches."""
        context, new = self._context, [id for id in ids if id not in self._covered]
        asked = [
            (lookup, search)
            for batch in batched(new, LOOKUP_BATCH)
            for lookup in context.lookups
            if (search := lookup.search(context, batch))
        ]
        *theirs, own = send_together(context, [*others, [search for _, search in asked]])
        for (lookup, _), reply in zip(asked, own, strict=True):
            self._answers.setdefault(lookup.name, {}).update(lookup.read(context, reply))
        self._covered.update(new)
        return theirs

    def answers_for(self, ids: Collection[str]) -> Fetched:
        self.send_with([], ids)
        return self._answers
