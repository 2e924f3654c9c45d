"""Finds the model that `embedding_model` names, in a folder or on the model hub."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from esrec.config import NO_MODEL
from esrec.embedding.model import Model
from esrec.errors import ModelUnavailable

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"

log = logging.getLogger("esrec")

_loading = threading.Lock()
_outcomes: dict[str, Model | ModelUnavailable] = {}


def load_model(name: str) -> Model:
    """Tried once in a process, so that no request waits twice for a network that is not there."""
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
    try:
        return Model(*_files_of(name))
    except ModuleNotFoundError:
        raise ModelUnavailable(
            "Meaning needs the 'meaning' extra: run pip install '.[meaning]' in esrec's folder."
        ) from None
    except Exception as error:  # the hub, the runtime and the tokenizer share no base class
        reason = " ".join(str(error).split())[:200].rstrip(".")
        raise ModelUnavailable(
            f"Cannot load the model '{name}' ({reason}). Check the network, or name a folder that holds it."
        ) from error


def _files_of(name: str) -> tuple[Path, Path]:
    if (folder := Path(name).expanduser()).is_dir():
        return folder / _best(lambda file: (folder / file).is_file()), folder / TOKENIZER
    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    cached = {
        file: Path(path)
        for file in (*WEIGHTS, TOKENIZER)
        if isinstance(path := try_to_load_from_cache(name, file), str)
    }
    if TOKENIZER in cached and len(cached) > 1:  # it then stays the same, and the hub hears of no further use
        return cached[_best(cached.__contains__)], cached[TOKENIZER]
    weights = _best(list_repo_files(name).__contains__)
    return Path(hf_hub_download(name, weights)), Path(hf_hub_download(name, TOKENIZER))


def _best(exists: Callable[[str], bool]) -> str:
    for file in filter(exists, WEIGHTS):
        return file
    raise FileNotFoundError(f"it has no {' or '.join(WEIGHTS[:2])}")
