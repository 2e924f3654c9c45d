"""A sentence embedding model, run by ONNX Runtime."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path

import numpy as np

from esrec.types.vectors import Vector, unit_rows
from esrec.types.identity import digest

MOST_TOKENS = 256
LONGEST_TEXT = 4000  # characters, which is more than those tokens hold
LEAST_MULTILINGUAL_VOCABULARY = 100_000


class Model:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, which scales better
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        self._truncation = Truncation(MOST_TOKENS)
        self._is_multilingual = self._tokenizer.get_vocab_size() >= LEAST_MULTILINGUAL_VOCABULARY
        self.key = digest(*map(_hash_of, (weights, tokenizer)))[:10]  # by content, so that two models never share one
        self.dimensions = len(self._vector("dimensions"))
        self.vector_of_query = lru_cache(1000)(self.vector)

    def vector(self, text: str, language: str | None = None) -> Vector | None:
        """Of unit length. None for a language that the model does not know, where it would be noise."""
        text = text[:LONGEST_TEXT]
        return self._vector(text) if self._is_multilingual or is_english(text, language) else None

    def vectors(self, texts: Sequence[tuple[str, str | None]]) -> list[Vector | None]:
        """Of texts with their languages, on all cores. Each runs alone: in a batch, its neighbours would change it."""
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return list(threads.map(lambda text: self.vector(*text), texts))

    def _vector(self, text: str) -> Vector:
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [by_token] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return unit_rows(by_token.mean(axis=0))


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


LEAST_LATIN_SHARE = 0.7
FOREIGN_LEAD = 2  # common words; names such as "van der Waals" have some
_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[a-z\u00df-\u024f]")
_ENGLISH = "the of and for with to on is are from by that this using at an"
_FOREIGN = """der die das und für von mit im zur zum den ein eine einer bei auf le la les des du de et pour dans une un
    sur aux par au el los las del y en para con por una um uma os da dos em na não il di della dei delle nel che het een
    van voor och att för av til ve bir için dan yang pada dalam w oraz się"""
_COMMON_WORDS = frozenset(_ENGLISH.split()), frozenset(_FOREIGN.split())


def is_english(text: str, language: str | None = None) -> bool:
    """The text decides, because many foreign articles are indexed by an English abstract.

    `language` settles a text that is too short to show it.
    """
    words = _WORD.findall(text.lower())
    letters = "".join(words)
    if not letters or (not letters.isascii() and len(_LATIN.findall(letters)) < LEAST_LATIN_SHARE * len(letters)):
        return False
    english, foreign = (sum(word in common for word in words) for common in _COMMON_WORDS)
    if foreign - english >= FOREIGN_LEAD:
        return False
    return english > 0 or language is None or language.lower().startswith("en")
