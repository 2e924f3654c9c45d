"""Says which part of a request made the engine refuse its searches."""

from esrec.errors import EngineError, EsrecError, InvalidRequest, MissingIndex
from esrec.model.request import Request


def blamed_on(request: Request, index: str, error: EngineError | MissingIndex) -> EsrecError:
    """The error as it is, if the request is not at fault."""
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
