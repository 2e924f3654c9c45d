"""The schema of a catalogue that esrec wrote, once every article in it has its cards."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from esrec.engine.fields.cards import NUMBERS, TEXTS, card_for, cards_in, numbers_on, texts_on
from esrec.engine.fields.own import OwnSchema
from esrec.ranking.candidates import Candidates
from esrec.types.article import Json

ON_CARDS = {*NUMBERS, *TEXTS}


class CardedSchema(OwnSchema):
    def by_author(self, name: str) -> Json:
        return self.by_author_keys(name)

    def fetching(self, names: Iterable[str], engine_ids: bool = False) -> Json:
        wanted = list(names)
        body = super().fetching([name for name in wanted if name not in ON_CARDS], engine_ids)
        if not ON_CARDS.isdisjoint(wanted):
            body["docvalue_fields"].append(card_for(wanted))
        return body

    def candidates(self, hits: Sequence[Json], names: Collection[str]) -> Candidates:
        if not hits or "fields" not in hits[0]:  # they have their whole source instead
            return super().candidates(hits, names)
        found, cards = super().candidates(hits, [name for name in names if name not in ON_CARDS]), cards_in(hits)
        numbers = {name: column for name, column in numbers_on(cards).items() if name in names}
        if "date" in numbers:
            numbers["date"] = np.fromiter(map(self._date_of_doc_value, numbers["date"].tolist()), float, len(hits))
        return Candidates(found.ids, found.words, found.indicators | numbers, found.lists | texts_on(cards, names))
