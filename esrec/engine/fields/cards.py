"""What ranking needs of an article, packed into one binary doc value. It comes back far faster than a dozen fields.

A card has the numbers, and then the texts with tabs between them. The full card also has the references, which most
searches can do without. Both are derived whenever an article is written, and left out of its source.
"""

import math
import struct
from base64 import b64encode
from collections.abc import Collection, Sequence

import numpy as np

from esrec.engine.replies import binary_values
from esrec.ranking.candidates import Cells
from esrec.ranking.vikor import Floats
from esrec.types.article import FROM_GRAPH, Article, Json

CARD, FULL_CARD = "esrec_card", "esrec_full_card"
# The order of both is stored: change it only under new names for the fields.
NUMBERS = (
    *("date", "citations", "self_citations", "pagerank", "venue_level", "author_rank", "affiliation_rank"),
    *("downloads", "views", "browsing_time"),
)
TEXTS = ("doi", "versions", "references")
LONGEST_REFERENCE = 128  # a longer one is a citation in words, which names no article

_KEYS = ("published", *NUMBERS[1:])
_BLANKS = [0.0 if key in ("published", *FROM_GRAPH) else math.nan for key in _KEYS]
_PACKING = struct.Struct(f"<{len(NUMBERS)}d")
_BLANK_CARD = _PACKING.pack(*_BLANKS) + b"\t\t"


def cards_of(article: Article) -> Json:
    numbers = _PACKING.pack(*map(article.get, _KEYS, _BLANKS))
    card = numbers + f"{article.get('doi', '')}\t{article.get('work') or ''}\t".encode()
    references = sorted(name for name in article.get("references", ()) if len(name) <= LONGEST_REFERENCE)
    return {CARD: b64encode(card).decode(), FULL_CARD: b64encode(card + "\n".join(references).encode()).decode()}


def card_for(roles: Collection[str]) -> str:
    return FULL_CARD if "references" in roles else CARD


def cards_in(hits: Sequence[Json]) -> list[bytes]:
    field = FULL_CARD if any(FULL_CARD in hit["fields"] for hit in hits) else CARD
    return [card or _BLANK_CARD for card in binary_values(hits, field)]


def numbers_on(cards: Sequence[bytes]) -> dict[str, Floats]:
    """By role. The date is as it is stored."""
    size = _PACKING.size
    table = np.frombuffer(b"".join([card[:size] for card in cards])).reshape(-1, len(NUMBERS))
    return dict(zip(NUMBERS, table.T.copy(), strict=True))


def texts_on(cards: Sequence[bytes], roles: Collection[str]) -> dict[str, Cells]:
    """For those of the roles that are texts."""
    size, wanted = _PACKING.size, [role for role in TEXTS if role in roles]
    cells = b"\t".join([card[size:] for card in cards]).decode().split("\t") if wanted else []

    def column(role: str) -> Cells:
        return [cell.split("\n") if cell else () for cell in cells[TEXTS.index(role) :: len(TEXTS)]]

    return {role: column(role) for role in wanted}
