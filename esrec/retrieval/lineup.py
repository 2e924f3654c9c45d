"""Every source, in the order that settles ties."""

from esrec.ranking.candidates import Candidates
from esrec.retrieval.citations import CitedByClosest, Cocitations, SharedReferences
from esrec.retrieval.interests import Interests
from esrec.retrieval.known_item import KnownItem
from esrec.retrieval.meaning import Meaning
from esrec.retrieval.named_author import NamedAuthor
from esrec.retrieval.neighbours import Neighbours
from esrec.retrieval.popular import Leading, MostRead
from esrec.retrieval.rare_words import RareWords
from esrec.retrieval.reader_matches import ReaderMatches
from esrec.retrieval.source import Source
from esrec.retrieval.words import Words

SOURCES: list[Source] = [
    Words(),
    Interests(),
    KnownItem(),
    NamedAuthor(),
    RareWords(),
    Meaning(),
    ReaderMatches(),
    Neighbours(),
    Cocitations(),
    SharedReferences(),
    CitedByClosest(),
]

# For a reader's list that the others leave short.
FALLBACKS: list[Source] = [MostRead(), Leading()]


def first_rows(candidates: Candidates) -> list[int]:
    """What the query names, which comes first under any weights."""
    return [*candidates.rows_from(KnownItem.name), *candidates.rows_from(NamedAuthor.name)]
