"""What a reader reads about: TF-IDF vectors of articles become a few weighted lists of terms."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from esrec.config import Learner
from esrec.ranking.terms import dot, pairwise_dots, unit, weighted_mean
from esrec.ranking.vikor import Floats
from esrec.types.profile import Interest, Terms

MOST_LEARNED = 3
TERMS_IN_ALL = 50
LEAST_TERMS = 15
UNRELATED = 0.01  # mean cosine below which two groups of articles are separate interests
FAR_LOOSER = 0.12  # and so are groups this much less alike than their own articles are
LEAST_SHARE = 0.1
ROCCHIO_B, ROCCHIO_C = 0.75, 0.25
TERM_RATE = 0.25
DISLIKE_TERMS = 12


class Reading(NamedTuple):
    terms: Terms  # of unit length
    weight: float  # below 0 is a dislike
    target: float  # the rating, scaled to 0..1


def learn_interests(readings: Sequence[Reading], stated: Mapping[str, Terms], learner: Learner) -> list[Interest]:
    """Largest first. Each stated interest counts as much as the main learned one."""
    liked = [reading for reading in readings if reading.weight > 0 and reading.terms]
    disliked = [reading for reading in readings if reading.weight < 0]
    found = [
        (sum(reading.weight for reading in group), _content(group, disliked, learner), "") for group in _groups(liked)
    ]
    found += [(found[0][0] if found else 1.0, terms, text) for text, terms in stated.items() if terms]
    total = sum(mass for mass, _, _ in found)
    interests = [
        Interest(mass / total, unit(terms, max(LEAST_TERMS, round(TERMS_IN_ALL * mass / total))), text)
        for mass, terms, text in found
    ]
    return sorted((interest for interest in interests if interest.terms), key=lambda interest: -interest.share)


def marks_of_dislike(disliked: Terms, interests: Sequence[Interest]) -> list[str]:
    """The terms that set a disliked article apart from the reader's topics."""
    topical = {term for interest in interests for term in list(interest.terms)[:5]}
    return [term for term in unit(disliked) if term not in topical][:DISLIKE_TERMS]


def _content(liked: Sequence[Reading], disliked: Sequence[Reading], learner: Learner) -> Terms:
    if learner == "widrow-hoff":
        terms: Terms = defaultdict(float)
        for reading in (*liked, *disliked):
            step = 2 * TERM_RATE * abs(reading.weight) * (dot(reading.terms, terms) - reading.target)
            for term, value in reading.terms.items():
                terms[term] -= step * value
        return terms
    good = weighted_mean((reading.terms, reading.weight) for reading in liked)
    if learner == "history":
        return good
    bad = weighted_mean((reading.terms, -reading.weight) for reading in disliked)
    # A term keeps half its weight at least, so that a dislike cannot delete the topic.
    return {
        term: max(ROCCHIO_B * value - ROCCHIO_C * bad.get(term, 0), ROCCHIO_B * value / 2)
        for term, value in good.items()
    }


def _groups(liked: Sequence[Reading]) -> list[list[Reading]]:
    """Unrelated groups, largest first. Strays join the largest."""
    if not liked:
        return []
    mass = np.array([reading.weight for reading in liked])
    groups = sorted(
        _average_linkage(pairwise_dots([reading.terms for reading in liked])), key=lambda group: -mass[group].sum()
    )

    def is_stray(group: list[int]) -> bool:
        is_lone_among_many = len(group) == 1 and len(liked) > 5
        return is_lone_among_many or mass[group].sum() < LEAST_SHARE * mass.sum()

    apart = [group for group in groups[1:MOST_LEARNED] if not is_stray(group)]
    main = sorted(set(range(len(liked))).difference(*apart))
    return [[liked[row] for row in sorted(group)] for group in (main, *apart)]


def _average_linkage(closeness: Floats) -> list[list[int]]:
    groups = {row: [row] for row in range(len(closeness))}
    np.fill_diagonal(closeness, -np.inf)
    least, levels = UNRELATED, []
    while True:
        kept, joined = divmod(int(closeness.argmax()), len(closeness))
        if closeness[kept, joined] < least:
            return list(groups.values())
        levels.append(closeness.item(kept, joined))
        least = max(UNRELATED, FAR_LOOSER * sum(levels) / len(levels))
        share = len(groups[kept]) / (len(groups[kept]) + len(groups[joined]))
        closeness[kept] = closeness[:, kept] = share * closeness[kept] + (1 - share) * closeness[joined]
        closeness[joined] = closeness[:, joined] = -np.inf
        groups[kept] += groups.pop(joined)
