"""Run a sentence embedding model on ONNX Runtime, for the texts whose language it knows."""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from esrec.config import NO_MODEL
from esrec.embedding.files import DEFAULT_KEY, POOLINGS, ModelFiles, files_of
from esrec.errors import ModelUnavailable
from esrec.threads import new_lock
from esrec.types.identity import digest
from esrec.types.languages import is_english
from esrec.types.vectors import AS_THE_DEFAULT, Calibration, Vector, products, unit_rows

LONGEST_TEXT = 4000  # characters, which is more than a model's tokens hold
LEAST_MULTILINGUAL_VOCABULARY = 100_000
MOSTLY_FOREIGN = (
    "Most of the catalogue is in a language that the model does not know, so it is ranked by words alone. "
    'For meaning too, set `embedding_model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"`.'
)

# Queries that no catalogue answers. How close they come to its articles shows what a model's cosines are worth.
NONSENSE = (
    *("zqxv blorft", "purple spoon quarrel", "asdf qwer uiop", "my aunt lost her umbrella", "fnord wibble snark"),
    *("tuesday marmalade trombone", "please close the door", "velvet pickle parade"),
)
NOISE_OF_THE_DEFAULT = 0.2
DEVIATIONS = 3  # above the mean, where the noise ends


class Passage(NamedTuple):
    """Holds what a model reads of an article."""

    text: str
    language: str | None = None
    translation: str = ""  # for a model that does not know that language

    @property
    def hash(self) -> str:
        return digest(*self) if self.translation else digest(self.text, self.language)


class Model:
    def __init__(self, files: ModelFiles) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side instead, which scales better
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(files.weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
        self._usage, self._truncation = files.usage, Truncation(files.usage.most_tokens)
        self.is_multilingual = self._tokenizer.get_vocab_size() >= LEAST_MULTILINGUAL_VOCABULARY
        self.key = files.key
        self.dimensions = len(self._vector("dimensions"))
        self.vector_of_query = lru_cache(1000)(self.vector)

    def vector(self, query: str) -> Vector | None:
        """Embed a query at unit length. Return None for a language that the model does not know."""
        return self._vector_if_known(self._usage.query_prompt, query, None)

    def vectors(self, passages: Sequence[Passage]) -> list[Vector | None]:
        """Embed articles on all cores. Each runs alone, as a batch would change it."""
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return list(threads.map(self._vector_of_passage, passages))

    def calibration_on(self, articles: Vector) -> Calibration:
        """Calibrate the model's cosines, so that nonsense comes as close to these articles as under the default."""
        if self.key == DEFAULT_KEY:
            return AS_THE_DEFAULT
        cosines = products(articles, np.array(list(map(self.vector_of_query, NONSENSE))))
        noise = min(float(cosines.mean() + DEVIATIONS * cosines.std()), 0.99)
        return Calibration((1 - NOISE_OF_THE_DEFAULT) / (1 - noise))

    def _vector_of_passage(self, passage: Passage) -> Vector | None:
        vector = self._vector_if_known(self._usage.document_prompt, passage.text, passage.language)
        if vector is None and passage.translation:
            return self._vector_if_known(self._usage.document_prompt, passage.translation, None)
        return vector

    def _vector_if_known(self, prompt: str, text: str, language: str | None) -> Vector | None:
        text = text[:LONGEST_TEXT]
        return self._vector(prompt + text) if self.is_multilingual or is_english(text, language) else None

    def _vector(self, text: str) -> Vector:
        text = text.lower() if self._usage.in_lower_case else text
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [by_token] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        if by_token.ndim != 2:
            raise ModelUnavailable("it gives no vector for each token")
        return unit_rows(POOLINGS[self._usage.pooling](by_token))


# The runtime and the hub's client report by default, and read these on import. The first also aborts forked workers.
TELEMETRY_SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")

log = logging.getLogger("esrec")

_loading = new_lock()
_outcomes: dict[str, Model | ModelUnavailable] = {}


def load_model(name: str) -> Model:
    """Load a model once in a process, so that no request waits twice for a network that is not there."""
    with _loading:
        if name not in _outcomes:
            try:
                _outcomes[name] = _load(name)
            except ModelUnavailable as error:
                _outcomes[name] = error
    if isinstance(outcome := _outcomes[name], ModelUnavailable):
        raise ModelUnavailable(str(outcome))
    return outcome


def model_if_any(name: str) -> Model | None:
    if name == NO_MODEL:
        return None
    try:
        return load_model(name)
    except ModelUnavailable as error:
        _say_once(f'Ranking by words alone. {error} `embedding_model = "{NO_MODEL}"` ends this message.')
        return None


@cache
def _say_once(message: str) -> None:
    log.warning("%s", message)


def _load(name: str) -> Model:
    if name == NO_MODEL:
        raise ModelUnavailable(f'`embedding_model` is "{NO_MODEL}": name a model, or unset it.')
    for switch in TELEMETRY_SWITCHES:
        os.environ.setdefault(switch, "1")
    try:
        return Model(files_of(name))
    except ModuleNotFoundError:
        raise ModelUnavailable(
            "Meaning needs the 'meaning' extra: run pip install '.[meaning]' in esrec's folder."
        ) from None
    except ModelUnavailable as error:
        raise ModelUnavailable(f"The model '{name}' cannot be used: {error}.") from None
    except Exception as error:  # the hub, the runtime and the tokenizer share no base class
        reason = " ".join(str(error).split())[:200].rstrip(".")
        raise ModelUnavailable(
            f"Cannot load the model '{name}' ({reason}). Check the network, or name a folder that holds it."
        ) from error
