"""One round trip to the engine, for the searches of several askers."""

from collections.abc import Sequence
from itertools import chain, islice

from esrec.context import Context
from esrec.engine.connection import Search
from esrec.engine.replies import blamed_on
from esrec.errors import EngineError, MissingIndex
from esrec.types.article import Json


def send_together(context: Context, groups: Sequence[Sequence[Search]]) -> list[list[Json]]:
    """The replies of each group."""
    try:
        replies = iter(context.stores.connection.searches(list(chain.from_iterable(groups)), context.preference))
    except (EngineError, MissingIndex) as error:
        raise blamed_on(context.request, context.settings.index, error) from None
    return [list(islice(replies, len(group))) for group in groups]
