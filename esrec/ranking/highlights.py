"""Find a query's words in the titles and abstracts of its hits."""

import re
from collections.abc import Iterator

from esrec.ranking.terms import is_unspaced, key_of_word, term_of, words_of
from esrec.types.article import Article
from esrec.types.query import ParsedQuery, spellings
from esrec.types.result import Highlight
from esrec.types.scripts import OPTIONAL_MARKS, UNSPACED, plain_letters

FIELDS = ("title", "abstract")
LONGEST_TEXT = 5000
STEMS_START = 4  # letters, which a stemmer leaves as they are but for the last

_LETTER = rf"(?:[^\W_{UNSPACED}]|[{OPTIONAL_MARKS}])"
_WORD = re.compile(f"{_LETTER}+")
_ACCENTED = re.compile("[\u00c0-\u024f]")
_ASCII_WORD = re.compile("[a-z0-9]+")


class Highlighter:
    """Marks every form of the query's words, as esrec's own terms have them. So it needs no request to the engine."""

    def __init__(self, query: ParsedQuery) -> None:
        words = {word for text in spellings(query.words) for word in words_of(text)}
        unspaced = set(filter(is_unspaced, words))
        self._unspaced = {pair for pair in unspaced if len(pair) > 1} or unspaced
        self._keys = set(map(key_of_word, words - unspaced))
        self._truncated = tuple(plain_letters(text.lower()) for text in query.truncated_words)
        stems = map(term_of, words - unspaced)
        self._starts = {*self._truncated, *(stem[: min(STEMS_START, len(stem) - 1) or 1] for stem in stems)}

    def of(self, article: Article) -> dict[str, list[Highlight]]:
        """Return the start and the end of each match, by field."""
        spans = {field: self._spans(article.get(field, "")[:LONGEST_TEXT]) for field in FIELDS}
        return {field: found for field, found in spans.items() if found}

    def _spans(self, text: str) -> list[Highlight]:
        found = [word.span() for word in self._likely_words(text) if self._matches(word[0].lower())]
        found += [(place, place + len(part)) for part in self._unspaced for place in _places_of(part, text)]
        joined: list[Highlight] = []
        for start, end in sorted(found):
            if joined and start <= joined[-1][1]:
                start, end = joined[-1][0], max(end, joined.pop()[1])
            joined.append((start, end))
        return joined

    def _likely_words(self, text: str) -> Iterator[re.Match[str]]:
        """Yield at least the words that match. Looking at every word would cost more than ranking does."""
        if not all(map(str.isascii, self._starts)):
            yield from _WORD.finditer(text)
            return
        lowered = _ACCENTED.sub(lambda letter: plain_letters(letter[0])[0], text).lower()  # of the same length
        for start in self._starts:
            for place in _places_of(start, lowered):
                if not _ASCII_WORD.match(lowered[place - 1 : place]) and (word := _WORD.match(text, place)):
                    yield word

    def _matches(self, word: str) -> bool:
        return key_of_word(word) in self._keys or plain_letters(word).startswith(self._truncated)


def _places_of(part: str, text: str) -> Iterator[int]:
    place = -1
    while (place := text.find(part, place + 1)) >= 0:
        yield place
