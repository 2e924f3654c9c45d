"""esrec gives personalised, explained scholarly search and recommendations on Elasticsearch and OpenSearch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from esrec.errors import EsrecError
    from esrec.harvest.sources import oai_source, openalex_source
    from esrec.portal.wrapper import personalize
    from esrec.ranking.vikor import vikor
    from esrec.recommender import Recommender
    from esrec.types.alvector import ALVector
    from esrec.types.article import ArticleFields
    from esrec.types.auvector import AUVector
    from esrec.types.event import Event
    from esrec.types.result import Hit, Result

__all__ = [
    "ALVector",
    "AUVector",
    "ArticleFields",
    "EsrecError",
    "Event",
    "Hit",
    "Recommender",
    "Result",
    "oai_source",
    "openalex_source",
    "personalize",
    "vikor",
]

# Imported on first use, so that `import esrec` loads nothing heavy.
_MODULES = {
    "ALVector": "types.alvector",
    "AUVector": "types.auvector",
    "ArticleFields": "types.article",
    "EsrecError": "errors",
    "Event": "types.event",
    "Hit": "types.result",
    "Recommender": "recommender",
    "Result": "types.result",
    "oai_source": "harvest.sources",
    "openalex_source": "harvest.sources",
    "personalize": "portal.wrapper",
    "vikor": "ranking.vikor",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'esrec' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"esrec.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
