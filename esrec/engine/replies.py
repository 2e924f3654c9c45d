"""Read the engine's replies, and turn its errors into esrec's."""

from binascii import a2b_base64
from collections.abc import Sequence
from typing import Any

from esrec.errors import AccessDenied, EngineError, EngineUnavailable, EsrecError, InvalidRequest, MissingIndex
from esrec.types.article import Json
from esrec.types.request import Request

BUSY = (429, 502, 503, 504)
STATUS_OF_ERROR = {"security": 403, "rejected": 429, "circuit": 429, "shard": 503, "node": 503, "connect": 503}
_NO_VALUE = ("",)
# Every write gives its document a higher sequence number, so any change moves their sum or their count.
OF_VERSION: Json = {"size": 0, "track_total_hits": True, "aggs": {"_version": {"sum": {"field": "_seq_no"}}}}
DOC_VALUES_ONLY = {"_source": False, "stored_fields": "_none_", "track_total_hits": False}


def hits_of(reply: Json) -> list[Json]:
    hits: list[Json] = reply.get("hits", {}).get("hits", [])
    return hits


def total_in(reply: Json) -> int:
    return int(reply["hits"]["total"]["value"])


def binary_values(hits: Sequence[Json], field: str) -> list[bytes]:
    """Decode a binary doc value, which is empty for a hit that has none. The engine may leave out the padding."""
    return [a2b_base64(hit.get("fields", {}).get(field, _NO_VALUE)[0] + "==") for hit in hits]


def is_partial(reply: Json) -> bool:
    shards = reply["_shards"]  # one that is down may count as neither successful nor failed
    return bool(reply["timed_out"] or shards["successful"] < shards["total"])


def version_in(reply: Json) -> str:
    """Read the version of all the documents that a search with `OF_VERSION` matched."""
    return f"{total_in(reply)} {reply.get('aggregations', {}).get('_version', {}).get('value', 0):.0f}"


def version_of(document: Json) -> Json:
    """Return what makes a write conditional on nobody having changed the document since."""
    return {"if_seq_no": document["_seq_no"], "if_primary_term": document["_primary_term"]}


def failure(status: int, reply: Any) -> EsrecError:
    error = reply.get("error") if isinstance(reply, dict) else None
    if status in (401, 403) and "cluster_block" not in str(error):
        fix = "Check ESREC_API_KEY, or ESREC_USERNAME and ESREC_PASSWORD" if status == 401 else "Grant the privilege"
        action = f": {error['reason']}" if status == 403 and isinstance(error, dict) else ""
        return AccessDenied(f"The engine refused the credentials (HTTP {status}{action}). {fix}.", status)
    if not isinstance(error, dict):
        if status in BUSY:
            return EngineUnavailable(f"The engine is busy or down (HTTP {status}). Try again shortly.", status)
        return EngineError(f"The reply (HTTP {status}) is not a search engine's. Check the URL.", status)
    cause = (error.get("root_cause") or [error])[0]
    kind, said = cause.get("type", ""), cause.get("reason") or cause.get("caused_by", {}).get("reason")
    reason = " ".join(str(said).split())[:300]
    if kind == "index_not_found_exception":
        return MissingIndex(
            f"There is no index '{cause.get('index')}'. Create it with `esrec index FILE`, or set --index."
        )
    if kind == "cluster_block_exception" and status == 403:
        return EngineError(f"An administrator has blocked the index ({reason}). Ask them to lift that.", status, kind)
    if status in BUSY:
        return EngineUnavailable(f"The engine cannot answer now ({kind}: {reason}). Try again shortly.", status, kind)
    return EngineError(f"The engine refused the request ({kind}: {reason}).", status, kind)


def status_of(error: Json) -> int:
    """Guess the status of an item of a multi-get, which has none of its own."""
    kinds = f"{error.get('type')} {[cause.get('type') for cause in error.get('root_cause', ())]}"
    return next((status for kind, status in STATUS_OF_ERROR.items() if kind in kinds), 400)


def is_busy(item: Json) -> bool:
    return item["status"] in BUSY and item["error"]["type"] != "cluster_block_exception"


def blamed_on(request: Request, index: str, error: EngineError | MissingIndex) -> EsrecError:
    """Say which part of a request made the engine refuse it. If none did, return the error as it is."""
    if isinstance(error, MissingIndex):
        if request.filter and f"'{index}'" not in str(error):
            return InvalidRequest("The filter looks terms up in an index that does not exist.", "filter")
        return error
    if "window is too large" in str(error):
        return InvalidRequest(
            f"t ({request.t:,}) is above the index's max_result_window (10,000 by default): lower t.", "t"
        )
    if "too_many" in str(error) or "maxClauseCount" in str(error):
        return InvalidRequest("The query has more words or filters than the engine allows: shorten it.", "query")
    if request.filter and error.status == 400:
        return InvalidRequest(f"{error} Check the filter.", "filter")
    return error
