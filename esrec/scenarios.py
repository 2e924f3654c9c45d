"""Hold the table of scenarios: the retrievers, default weights and rules of order for each kind of request.

All that differs between the kinds of request is written here. The retrievers are in `retrieval/retrievers.py`, the
criteria in `ranking/criteria.py` and the rules in `ranking/rank.py`.
"""

from typing import Literal, NamedTuple

from esrec.types.profile import Fit
from esrec.types.request import Request


class Scenario(NamedTuple):
    name: str  # under which `esrec tune` stores its fit
    label: str  # for people
    basis: str  # what its list is based on
    similar_to: Literal["query", "examples", "reader"]  # examples are liked articles or a text
    retrievers: tuple[str, ...]  # in the order that settles ties
    defaults: Fit
    rules: tuple[str, ...]  # that override the order of Q, each over those before it
    fallbacks: tuple[str, ...] = ()  # retrievers for a list that the others leave short
    leaves_out: Literal["nothing", "disliked", "seen"] = "nothing"  # of the reader's history
    added_interest: float = 0  # the weight of `interest` beside the defaults, for a reader of whom something is known
    stand_in: str | None = None  # takes the default weight of a criterion that the catalogue has no data for

    @property
    def is_search(self) -> bool:
        """Tell whether the hits must answer a query. Otherwise they are recommendations."""
        return self.similar_to == "query"


def _fit(v: float = 1, **weights: float) -> Fit:
    return Fit(weights, v)


# The default weights were chosen on requests made from the training files of two public data sets: see docs/figures.md.
SEARCH = Scenario(
    name="search",
    label="searches",
    basis="the query",
    similar_to="query",
    retrievers=(
        *("lexical", "known item", "author", "rare words", "counts"),
        *("dense", "reader's matches", "coread", "cocited"),
    ),
    defaults=_fit(similarity=0.76, authority=0.1, popularity=0.08, recentness=0.06),
    rules=("floor", "known items"),
)
PERSONAL = SEARCH._replace(
    name="personal",
    label="readers' searches",
    defaults=_fit(
        similarity=0.3, authority=0.02, popularity=0.07, recentness=0.24, interest=0.17, coread=0.13, links=0.07
    ),
    stand_in="interest",
)
TEXT = Scenario(
    name="text",
    label="texts",
    basis="the text",
    similar_to="examples",
    retrievers=("lexical", "dense", "cited by the closest"),
    defaults=_fit(similarity=0.5, authority=0.08, popularity=0.04, recentness=0.23, cocited=0.15),
    rules=("variety", "floor"),
    leaves_out="disliked",
    added_interest=0.1,
    stand_in="similarity",
)
RELATED = TEXT._replace(
    name="related",
    label="related articles",
    basis="the liked articles",
    retrievers=("lexical", "dense", "coread", "cocited", "shared references", "cited by the closest"),
    defaults=_fit(
        similarity=0.31,
        authority=0.07,
        popularity=0.04,
        recentness=0.23,
        links=0.08,
        cocited=0.18,
        shared_references=0.09,
    ),
)
READER = Scenario(
    name="reader",
    label="readers' lists",
    basis="this reader",
    similar_to="reader",
    retrievers=("topics", "dense", "coread", "cocited"),
    fallbacks=("most read", "leading"),
    defaults=_fit(
        similarity=0.06, authority=0.08, popularity=0.19, recentness=0.32, interest=0.13, coread=0.12, links=0.1
    ),
    rules=("variety", "floor", "topics", "good matches"),
    leaves_out="seen",
    stand_in="similarity",
)
SCENARIOS = {scenario.name: scenario for scenario in (SEARCH, PERSONAL, TEXT, RELATED, READER)}
# A portal's own search supplies the candidates.
PORTAL_SEARCH, PORTAL_PERSONAL = SEARCH._replace(retrievers=()), PERSONAL._replace(retrievers=())

PAPERS_EXAMPLE = _fit(similarity=0.5, authority=0.1, popularity=0.025, recentness=0.375, v=0.5)


def scenario_of(request: Request, knows_reader: bool) -> Scenario:
    if request.query is not None:
        return PERSONAL if knows_reader else SEARCH
    if request.like:
        return RELATED
    return TEXT if request.text else READER


def as_in_the_paper(scenario: Scenario) -> Scenario:
    """Return the published method: the candidates are the best by their words, and the order is that of Q."""
    by_words = tuple(name for name in scenario.retrievers if name in ("lexical", "topics", "counts"))
    return scenario._replace(retrievers=by_words, defaults=PAPERS_EXAMPLE, rules=(), added_interest=0)
