"""Turn text into terms, and weigh them by TF-IDF.

esrec has a tokeniser of its own, so that every index gives the same terms, whatever its analyser, and no request to the
engine is needed.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from esrec.types.scripts import OPTIONAL_MARKS, UNSPACED, plain_letters
from esrec.types.text import fold
from esrec.types.vectors import Floats, Keys, SparseRows, SparseVector, Vector, key_of

LONGEST_TEXT = 20_000  # characters
LONGEST_WORD = 40
MOST_REPEATS = 255
FREQUENCY_SLOTS = 1 << 22
RARE = 2  # articles; a rarer word costs the engine next to nothing
MOST_QUERY_WORDS = 200
LONG_QUERY = 25  # words; a longer query ranks better as a text
UNSPACED_TERM = 0.25  # of a word, since Chinese makes about four terms where English makes one
RARITY_POWER = 0.5

_VOWEL_SIGNS = f"{OPTIONAL_MARKS}\u0900-\u0963\u0966-\u0eff"  # which \w leaves out
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WORD = re.compile(rf"(?:[^\W_{UNSPACED}]|[{_VOWEL_SIGNS}]){{2,}}")
_ASCII_WORD = re.compile("[a-z0-9]{2,}")  # the same for most texts, and far quicker
_STOP_WORDS = """about after all also among an and any are as at be been before being between both but by can could did
    do does during each for from further had has have he her here his how however if in into is it its may more most no
    not of on only or other our over own same she should so some such than that the their them then there these they
    this those through thus to under up upon us very via was we were what when where whether which while who whose why
    will with within without would you your"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_STEMMER = Stemmer("english", 0)


class TermCounts(NamedTuple):
    """Holds the terms of one text. Each list has one entry for each term."""

    keys: list[int]
    words: list[str]  # as the text first writes it
    counts: list[int]
    in_title: list[bool]


def count_terms(text: str, title: str = "") -> TermCounts:
    """Count the terms of a text, which includes its title."""
    words: dict[int, str] = {}
    counts: dict[int, int] = {}
    for word, count in Counter(words_of(text[:LONGEST_TEXT])).items():
        key = key_of_word(word)
        words.setdefault(key, word)
        counts[key] = min(counts.get(key, 0) + count, MOST_REPEATS)
    of_title = set(map(key_of_word, words_of(title[:LONGEST_TEXT])))
    return TermCounts(list(words), list(words.values()), list(counts.values()), [key in of_title for key in words])


def words_of(text: str) -> list[str]:
    """Split a text into lower-case words. A script with no spaces gives its characters and their pairs."""
    if text.isascii():
        words = _ASCII_WORD.findall(text.lower())
    else:
        text = unicodedata.normalize("NFKC", text).lower()
        words = _WORD.findall(text)
        for run in _UNSPACED_RUN.findall(text):
            words += [*map(add, run, run[1:]), *run]
    return [word for word in words if word not in STOP_WORDS and len(word) <= LONGEST_WORD]


def is_long(query: str) -> bool:
    return len(query) > 2 * LONG_QUERY and sum(map(_share_of_a_word, words_of(query))) > LONG_QUERY


def _share_of_a_word(word: str) -> float:
    return UNSPACED_TERM if is_unspaced(word) else 1


def term_of(word: str) -> str:
    """Return the word's stem, without accents."""
    return str(_STEMMER.stemWord(word if word.isascii() else fold(plain_letters(word)) or word))


@lru_cache(maxsize=100_000)
def key_of_word(word: str) -> int:
    return key_of(term_of(word))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_UNSPACED_RUN.match(word))


class TermWeights:
    """Weighs terms by how many of a sample of the catalogue's articles have them."""

    def __init__(self, holders: SparseVector, articles: int, as_in_the_paper: bool) -> None:
        self._holders = np.zeros(FREQUENCY_SLOTS, np.uint16)
        np.maximum.at(self._holders, holders.keys % FREQUENCY_SLOTS, holders.weights.astype(np.uint16))
        self._idf = np.log1p(max(articles, 1) / np.arange(articles + 2).clip(1))  # by the number of holders
        self._as_in_the_paper = as_in_the_paper

    def holders(self, keys: Keys) -> NDArray[np.uint16]:
        return self._holders.take(keys % FREQUENCY_SLOTS)

    def idf(self, keys: Keys) -> Floats:
        idf: Floats = self._idf.take(self.holders(keys))
        return idf

    def weigh(self, terms: SparseRows, counts: NDArray[Any], in_title: NDArray[Any]) -> Vector:
        """Return the terms' weights, at unit length for each row.

        The paper's weight is `tf * idf`. The default is `(1 + ln tf) * sqrt(idf)`, where the title counts twice.
        """
        if self._as_in_the_paper:
            weights = counts * self.idf(terms.keys)
        else:
            weights = (1 + np.log(np.add(counts, in_title, dtype=np.float32).clip(1))) * np.sqrt(self.idf(terms.keys))
            weights *= counts > 0
        lengths = np.sqrt(np.add.reduceat(weights**2, terms.starts)).clip(1e-9)
        units: Vector = (weights / lengths.repeat(terms.lengths)).astype(np.float32)
        return units

    def likeness(self, examples: SparseRows, words: Sequence[str], count: int) -> tuple[SparseVector, dict[str, float]]:
        """Return the terms to compare candidates with, at unit length, and `count` words to find them by.

        `words` has one word for each of the examples' terms.
        """
        keys, first_places, columns = np.unique(examples.keys, return_index=True, return_inverse=True)
        weights = np.bincount(columns, examples.weights).astype(float)
        if not self._as_in_the_paper:  # a rare term that is shared says most
            weights *= self.idf(keys) ** RARITY_POWER
        weights /= np.sqrt(weights @ weights) or 1
        own_words = [words[place] for place in first_places.tolist()]
        return SparseVector(keys, weights), self.query_words(own_words, weights, keys, count)

    def query_words(self, words: Sequence[str], weights: Floats, keys: Keys, count: int) -> dict[str, float]:
        """Choose about `count` of the heaviest words, for the engine to find candidates by. Rare ones do not count."""
        chosen: dict[str, float] = {}
        room, is_rare = float(count), (self.holders(keys) < RARE).tolist()
        heaviest = np.argsort(-weights, kind="stable")[:MOST_QUERY_WORDS]
        for place, weight in zip(heaviest.tolist(), weights[heaviest].tolist(), strict=True):
            if room <= 0 or weight <= 0:
                break
            chosen[words[place]] = round(weight, 4)
            if not is_rare[place]:
                room -= _share_of_a_word(words[place])
        return chosen
