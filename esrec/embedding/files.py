"""Find a model's files in a folder or on the hub, and read from them how the model must be used."""

import re
from collections.abc import Callable, Mapping
from hashlib import file_digest
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from esrec.config import DEFAULT_MODEL
from esrec.errors import ModelUnavailable
from esrec.types.identity import digest
from esrec.types.vectors import Vector

DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_KEY = "f3c3493df1"  # of its files, in whatever folder they lie
MOST_TOKENS = 256

WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
# The files in which sentence-transformers describes a model.
CONFIG, MODULES, POOLING = "config.json", "modules.json", "1_Pooling/config.json"
LIMITS, PROMPTS = "sentence_bert_config.json", "config_sentence_transformers.json"
DESCRIPTIONS = (CONFIG, MODULES, POOLING, LIMITS, PROMPTS)
KNOWN_MODULES = ("Transformer", "Pooling", "Normalize")

POOLINGS: dict[str, Callable[[Vector], Vector]] = {
    "mean": lambda by_token: by_token.mean(axis=0),
    "max": lambda by_token: by_token.max(axis=0),
    "cls": lambda by_token: by_token[0],
    "lasttoken": lambda by_token: by_token[-1],
}


class Usage(NamedTuple):
    """Says how a model was trained to be used."""

    pooling: str = "mean"
    query_prompt: str = ""
    document_prompt: str = ""
    most_tokens: int = MOST_TOKENS
    in_lower_case: bool = False


# By their names, for the models that say it only on their cards, and for ONNX copies that leave the files out.
USAGE_OF_FAMILY = {
    re.compile(r"\be5-(?:small|base|large)(?!.*instruct)"): Usage("mean", "query: ", "passage: "),
    re.compile(r"\b(?:all|paraphrase)-.*(?:minilm|mpnet)"): Usage(),
    re.compile(r"\bbge-"): Usage("cls"),
}


class ModelFiles(NamedTuple):
    weights: Path
    tokenizer: Path
    usage: Usage
    key: str  # a hash of all three, so that two models never share an index


def files_of(name: str) -> ModelFiles:
    folder = Path(name).expanduser()
    if folder.is_dir():
        name = folder.resolve().name
        paths = {file: folder / file for file in (*WEIGHTS, TOKENIZER, *DESCRIPTIONS) if (folder / file).is_file()}
    else:
        paths = _from_the_hub(name)
    weights, tokenizer = paths[_best_weights(paths)], paths.get(TOKENIZER, folder / TOKENIZER)
    key = digest(*map(_hash_of, (weights, tokenizer)))[:10]
    described = {file: orjson.loads(paths[file].read_bytes()) for file in DESCRIPTIONS if file in paths}
    usage = Usage() if key == DEFAULT_KEY else _usage(name, described)
    return ModelFiles(weights, tokenizer, usage, key if usage == Usage() else digest(key, *usage)[:10])


def _usage(name: str, described: Mapping[str, Any]) -> Usage:
    for module in described.get(MODULES, ()):
        if not module["type"].endswith(KNOWN_MODULES):
            raise ModelUnavailable(f"esrec cannot run its layer {module['type']}")
    names = f"{name} {described.get(CONFIG, {}).get('_name_or_path', '')}".lower()
    family = next((usage for pattern, usage in USAGE_OF_FAMILY.items() if pattern.search(names)), None)
    if not family and POOLING not in described:
        raise ModelUnavailable(f"it does not say how its tokens are pooled. Put the original's {POOLING} beside it")
    usual, limits = family or Usage(), described.get(LIMITS, {})
    prompts = {kind: prompt for kind, prompt in described.get(PROMPTS, {}).get("prompts", {}).items() if prompt}
    return Usage(
        pooling=_pooling(described[POOLING]) if POOLING in described else usual.pooling,
        query_prompt=prompts.get("query", usual.query_prompt),
        document_prompt=prompts.get("document") or prompts.get("passage", usual.document_prompt),
        most_tokens=min(limits.get("max_seq_length") or MOST_TOKENS, MOST_TOKENS),
        in_lower_case=limits.get("do_lower_case", False),
    )


def _pooling(config: Mapping[str, Any]) -> str:
    flags = (re.fullmatch(r"pooling_mode_(\w+?)(?:_tokens?)?", key) for key, is_set in config.items() if is_set)
    pooling = str(config.get("pooling_mode") or " and ".join(flag[1] for flag in flags if flag))
    if pooling not in POOLINGS or not config.get("include_prompt", True):
        raise ModelUnavailable(f"esrec pools all tokens by one of {', '.join(POOLINGS)}, and it asks for another way")
    return pooling


def _from_the_hub(name: str) -> dict[str, Path]:
    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    revision = DEFAULT_REVISION if name == DEFAULT_MODEL else None
    needed = (*WEIGHTS, TOKENIZER) if revision else (*WEIGHTS, TOKENIZER, *DESCRIPTIONS)
    cached = {file: try_to_load_from_cache(name, file, revision=revision) for file in needed}
    paths = {file: Path(path) for file, path in cached.items() if isinstance(path, str)}
    is_whole = TOKENIZER in paths and not paths.keys().isdisjoint(WEIGHTS) and (revision or CONFIG in paths)
    if is_whole:  # it then stays the same, and the hub hears of no further use
        return paths
    present = dict.fromkeys(file for file in list_repo_files(name, revision=revision) if file in needed)
    # The configuration comes last, so that a download that was cut short is not taken for a whole one.
    files = [_best_weights(present), TOKENIZER, *(file for file in reversed(DESCRIPTIONS) if file in present)]
    return {file: Path(hf_hub_download(name, file, revision=revision)) for file in files}


def _best_weights(present: Mapping[str, object]) -> str:
    for file in filter(present.__contains__, WEIGHTS):
        return file
    raise ModelUnavailable(f"it has no {' or '.join(WEIGHTS[:2])}")


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
