"""Which records have fed an article, so that loading one again unchanged changes nothing, whatever came between.

An entry of its `fed` is a hash of the source and the record's own id, followed by a hash of the record's values.
"""

from hashlib import blake2b

import orjson

from esrec.types.article import Article, Origin
from esrec.types.identity import digest

KEY_LENGTH = 10


def key_of(source: str, id: str) -> str:
    return digest(source, id)[:KEY_LENGTH]


def entry_for(source: str, values: Article) -> str:
    content = blake2b(orjson.dumps(values, option=orjson.OPT_SORT_KEYS), digest_size=5).hexdigest()
    return key_of(source, values.get("id", "")) + content


def was_fed_by(article: Article, key: str) -> bool:
    return any(entry.startswith(key) for entry in article.get("fed", ()))


def fed_by_others(article: Article, key: str) -> list[str]:
    return [entry for entry in article.get("fed", ()) if not entry.startswith(key)]


def source_hash(origin: Origin) -> str:
    """As a stored article's `origin` lists it."""
    return digest(origin.name)[:10]
