"""Every criterion, in the order that results show them."""

from esrec.config import Settings
from esrec.criteria.categorical import Categorical
from esrec.criteria.coread import Coread
from esrec.criteria.criterion import Criterion
from esrec.criteria.indicators import Indicators
from esrec.criteria.links import Links
from esrec.criteria.similarity import Similarity


def criteria_of(settings: Settings) -> list[Criterion]:
    configured: list[Criterion] = [
        Categorical(name, mix.field, mix.prefer) if mix.field else Indicators(name, mix)
        for name, mix in settings.all_criteria.items()
    ]
    return [Similarity(), *configured, Coread(), Links()]
