"""Make ALVectors from records and texts, as the bytes that are stored, and unpack those for the cache.

The stored form has raw counts and indicators, so no other article's arrival makes it stale. Terms are weighted as they
are unpacked, and indicators are scaled as they are ranked.
"""

import math
import struct
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import orjson

from esrec.embedding.model import Passage
from esrec.engine.fields.schema import Schema, Version
from esrec.ranking.alvectors import PackedALVector
from esrec.ranking.terms import TermWeights, count_terms
from esrec.types.article import Article, Json
from esrec.types.people import person_key
from esrec.types.text import title_key
from esrec.types.vectors import NO_KEY, SparseRows, key_of

MOST_AUTHORS = 50
MOST_REFERENCES = 1000
LONGEST_REFERENCE = 128  # a longer one is a citation in words, which names no article
LONGEST_TITLE = 300
MOST_KEYWORDS = 20


class Parts(NamedTuple):
    """Holds the parts of a stored ALVector. Their order is stored: change it only along with `config.FORMAT`."""

    id: bytes
    version: bytes
    embedded_text: bytes  # a hash, which tells whether an embedding is of this text
    numbers: bytes
    terms: bytes
    counts: bytes
    in_title: bytes
    authors: bytes
    references: bytes
    names: bytes
    work: bytes
    texts: bytes

    @classmethod
    def split(cls, stored: bytes) -> "Parts":
        return cls._make([stored[start:end] for start, end in pairwise((_ENDS.size, *_ENDS.unpack_from(stored)))])

    def joined(self) -> bytes:
        _, *ends = accumulate(map(len, self), initial=_ENDS.size)
        return b"".join([_ENDS.pack(*ends), *self])


_ENDS = struct.Struct(f"<{len(Parts._fields)}I")


def parts_of_records(schema: Schema, hits: Sequence[Json], versions: Sequence[str]) -> list[Parts]:
    indicators = np.array(list(schema.numbers(hits).values())).reshape(-1, len(hits)).T.tolist() if hits else []
    lists = {role: schema.texts(hits, role) for role in (*schema.categories, "versions")}
    made = []
    for row, (id, hit) in enumerate(zip(schema.ids(hits), hits, strict=True)):
        article, content = schema.article({"_source": {}} | hit) | {"id": id}, schema.content(hit)
        categories = {field: lists[field][row] for field in schema.categories}
        parts = _parts(article, content, indicators[row], categories, lists["versions"][row])
        embedded = text_to_embed(article, content).hash
        made.append(parts._replace(version=versions[row].encode(), embedded_text=embedded.encode()))
    return made


def parts_of_text(schema: Schema, id: str, text: str) -> Parts:
    """Make the ALVector of a text from outside the catalogue, which has no attributes."""
    return _parts({"id": id}, text, [math.nan] * len(schema.indicators), {}, ())


def text_to_embed(article: Article, content: str) -> Passage:
    """Return what a model reads of an article. The title comes first, because it reads only the start."""
    parts = [article.get("title"), article.get("abstract"), ", ".join(article.get("keywords", ()))]
    translated = [*article.get("other_titles", ())[:1], *article.get("other_abstracts", ())[:1]]
    return Passage(_as_sentences(parts) or content, article.get("language"), _as_sentences(translated))


def _as_sentences(parts: Iterable[str | None]) -> str:
    return ". ".join(part.rstrip(" .") for part in parts if part)


def unpack(
    stored: Sequence[Parts], versions: Sequence[Version], weights: TermWeights, embeddings: Sequence[bytes]
) -> list[PackedALVector]:
    """Weigh the terms of stored ALVectors, and add their embeddings, which are all 0 where there is none."""
    if not stored:
        return []
    columns = Parts._make(map(b"".join, zip(*stored, strict=True)))
    lengths = np.array([len(parts.counts) for parts in stored])
    ends = lengths.cumsum()
    terms = SparseRows(np.frombuffer(columns.terms, np.uint32), lengths, ends - lengths)
    counts, in_title = np.frombuffer(columns.counts, np.uint8), np.frombuffer(columns.in_title, np.uint8)
    weighted = weights.weigh(terms, counts, in_title).tobytes()
    own_weights = [weighted[start:end] for start, end in pairwise((0, *(4 * ends).tolist()))]

    dimensions = np.frombuffer(b"".join(embeddings), np.int8).reshape(len(stored), -1).astype(np.float32)
    scales = [
        1 / length if length else math.nan for length in np.sqrt(np.einsum("ij,ij->i", dimensions, dimensions)).tolist()
    ]
    return [
        PackedALVector(
            parts.id.decode(),
            version,
            parts.numbers,
            parts.terms,
            own,
            parts.authors,
            parts.references,
            parts.names,
            embedding,
            scale,
            tuple(parts.work.decode().split("\n")) if parts.work else (),
            parts.texts,
        )
        for parts, version, own, embedding, scale in zip(stored, versions, own_weights, embeddings, scales, strict=True)
    ]


def _parts(
    article: Article,
    content: str,
    indicators: list[float],
    categories: Mapping[str, Sequence[str]],
    work: Sequence[str],
) -> Parts:
    title, authors = article.get("title", ""), article.get("authors", [])[:MOST_AUTHORS]
    terms = count_terms(content, title)
    cited = dict.fromkeys(name for name in article.get("references", ()) if len(name) <= LONGEST_REFERENCE)
    references = list(cited)[:MOST_REFERENCES]
    names = filter(None, [article["id"], article.get("doi"), *work])
    keys = [array("I", terms.keys or [NO_KEY]), _keys(map(person_key, authors)), _keys(references), _keys(names)]
    book = article.get("venue", "") if article.get("type") == "chapter" else ""
    numbers = [*map(len, keys), key_of(title_key(title)), key_of(book), *indicators]
    keywords = article.get("keywords", [])[:MOST_KEYWORDS]
    details = [
        " ".join(terms.words),
        keywords,
        title[:LONGEST_TITLE],
        authors,
        references,
        article.get("doi"),
        categories,
    ]
    term_keys, author_keys, reference_keys, name_keys = (column.tobytes() for column in keys)
    return Parts(
        id=article["id"].encode(),
        version=b"",
        embedded_text=b"",
        numbers=array("d", numbers).tobytes(),
        terms=term_keys,
        counts=bytes(terms.counts or [0]),
        in_title=bytes(terms.in_title or [False]),
        authors=author_keys,
        references=reference_keys,
        names=name_keys,
        work="\n".join(work).encode(),
        texts=bytes(memoryview(orjson.dumps(details))),  # a copy, because orjson's own keeps kilobytes of spare room
    )


def _keys(names: Iterable[str]) -> "array[int]":
    return array("I", dict.fromkeys(map(key_of, names)) or [NO_KEY])
