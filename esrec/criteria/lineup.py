"""Every criterion, in the order that results show them."""

from esrec.config import Settings
from esrec.criteria.categorical import Categorical
from esrec.criteria.cocited import Cocited
from esrec.criteria.coread import Coread
from esrec.criteria.criterion import Criterion
from esrec.criteria.indicators import Indicators
from esrec.criteria.interest import ReaderInterest
from esrec.criteria.links import Links
from esrec.criteria.shared_references import SharesReferences
from esrec.criteria.similarity import Similarity


def criteria_of(settings: Settings) -> list[Criterion]:
    """One in the settings replaces a built-in one of its name."""
    configured: list[Criterion] = [
        Categorical(name, mix.field, mix.prefer) if mix.field else Indicators(name, mix)
        for name, mix in settings.all_criteria.items()
    ]
    further: list[Criterion] = [ReaderInterest(), Coread(), Links(), Cocited(), SharesReferences()]
    return [Similarity(), *configured, *(criterion for criterion in further if criterion.name not in settings.criteria)]
