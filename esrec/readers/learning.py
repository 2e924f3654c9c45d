"""Learn all that a profile holds from a reader's articles: their model and topics, their AUVector, and their ties."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import chain
from operator import itemgetter

import numpy as np

from esrec.config import Learner
from esrec.ranking.alvectors import ALVectors
from esrec.ranking.plan import Corpus
from esrec.ranking.terms import TermWeights
from esrec.readers.training import ROCCHIO_B, ROCCHIO_C, Examples, TrainingSet
from esrec.types.auvector import Weights
from esrec.types.people import person_key
from esrec.types.profile import Learned, ReaderModel
from esrec.types.vectors import Floats, SparseVector, keys_of

MOST_CITED = 1000
MOST_AUTHORS = 50
FIRST_AUTHORS = 10  # of each article
MOST_EXEMPLARS = 50
SIMILARITY_FLOOR = 0.25
WEIGHT_RATE = 0.05
HALF_TRUSTED = 20  # a history of this many articles moves the weights half as far as a very long one
HALF_CONVINCED = 3  # likes, with many dislikes, that take half the weight off an attribute which does not predict them
PREDICTIVE = 0.75  # the chance that a like has more of an attribute than a dislike, at which it keeps all its weight

Attributes = Mapping[str, Floats]  # by criterion, for each example; NaN where unknown


def learn(examples: Examples, background: ALVectors, corpus: Corpus, terms: TermWeights, learner: Learner) -> Learned:
    if not len(examples.weights):
        return Learned()
    training = TrainingSet(examples, background, corpus, terms)
    lexical, dense = training.fit(learner)
    model_terms = training.heaviest_terms(lexical)

    read = slice(len(examples.weights) - len(examples.stated))
    weights, features = examples.weights[read], examples.features
    rated = list(zip(features.ids[read], weights.tolist(), examples.details, strict=False))
    liked = [(weight, details) for _, weight, details in rated if weight > 0]
    authors = _heaviest(((details.authors[:FIRST_AUTHORS], weight) for weight, details in liked), MOST_AUTHORS)
    cited = _heaviest(((details.references, weight) for weight, details in liked), MOST_CITED)
    citers = Counter(chain.from_iterable(details.references for _, details in liked))
    by_author = SparseVector.summed(keys_of(map(person_key, authors)), np.array(list(authors.values())))
    embedded = {row.id: weight for row, weight in zip(features.rows, weights, strict=False) if row.embedding_scale > 0}

    attributes = {name: values[read] for name, values in corpus.scale.known(features.indicators).items()}
    if learner != "fitted":  # the paper's rules learn the weight of similarity too
        attributes["similarity"] = features.terms.dot(model_terms)[read] / (np.linalg.norm(model_terms.weights) or 1)
    categorical = {name: mix.field for name, mix in corpus.settings.all_criteria.items() if mix.field}
    return Learned(
        model=ReaderModel(model_terms, by_author.as_float32(), dense.astype(np.float32).tobytes()),
        topics=training.topics(lexical),
        disliked_words=training.disliked_words(lexical),
        weights=learned_weights(attributes, weights, examples.targets[read], learner, corpus.statistics.typical),
        trust=trust_in(attributes, weights) if learner == "fitted" else {},
        preferences={
            name: preference([(details.categories.get(field, ()), weight) for _, weight, details in rated])
            for name, field in categorical.items()
        },
        cited=cited,
        citers={name: citers[name] for name in cited},
        dois={
            name: weight
            for (id, weight, details), held in zip(rated, features.library_ids, strict=False)
            for name in (details.doi, id)
            if weight > 0 and name and name != held
        },
        authors=authors,
        exemplars=[id for id in nlargest(MOST_EXEMPLARS, embedded, key=embedded.__getitem__) if embedded[id] > 0],
    )


def learned_weights(
    attributes: Attributes, weights: Floats, targets: Floats, learner: Learner, typical: Mapping[str, float]
) -> Weights:
    """Learn the reader's AUVector by one of the paper's three rules, or their offset from the defaults by ours."""
    if not len(weights):
        return {}
    liked, disliked = _means(attributes, weights.clip(0)), _means(attributes, -weights.clip(None, 0))
    if learner == "fitted":  # how far their choices lie from the catalogue's mean, trusted more the more there are
        trust = len(weights) / (len(weights) + HALF_TRUSTED)
        return {
            name: trust * (liked.get(name, usual) - usual - ROCCHIO_C * (disliked.get(name, usual) - usual))
            for name, usual in typical.items()
        }
    learned = dict.fromkeys(("similarity", *typical), 1 / (len(typical) + 1))
    if learner == "history":  # each attribute's mean, and the remainder for similarity
        learned = {name: mean for name, mean in liked.items() if name != "similarity"}
        learned = {"similarity": 1 - sum(learned.values()), **learned}
    elif learner == "rocchio":  # u' = u + b * mean(liked) - c * mean(disliked)
        learned = {
            name: u + ROCCHIO_B * liked.get(name, 0) - ROCCHIO_C * disliked.get(name, 0) for name, u in learned.items()
        }
    else:  # Widrow-Hoff: w' = w - 2 * eta * (w.x - y) * x for each rating
        vector = np.array(list(learned.values()))
        known = np.nan_to_num([attributes.get(name, np.zeros(len(weights))) for name in learned])
        for example, target in zip(known.T, targets, strict=True):
            vector -= 2 * WEIGHT_RATE * (vector @ example - target) * example
        learned = dict(zip(learned, vector.tolist(), strict=True))
    return learned | {"similarity": max(learned["similarity"], SIMILARITY_FLOOR)}


def trust_in(attributes: Attributes, weights: Floats) -> Weights:
    """Say how much of its default weight each attribute keeps, by how well it tells the likes from the dislikes."""
    trust = {}
    for name, values in attributes.items():
        liked, disliked = (values[side & ~np.isnan(values)] for side in (weights > 0, weights < 0))
        if liked.size and disliked.size:
            chance_of_more = (1 + np.sign(liked[:, None] - disliked).mean()) / 2
            predicts = np.clip((chance_of_more - 0.5) / (PREDICTIVE - 0.5), 0, 1)
            evidence = liked.size * disliked.size / (liked.size + disliked.size)
            trust[name] = round(float(1 - (1 - predicts) * evidence / (evidence + HALF_CONVINCED)), 4)
    return trust


def preference(choices: Sequence[tuple[Sequence[str], float]]) -> Weights:
    """Rate each category from 0 to 1, given each article's categories and weight."""
    totals = _heaviest(choices, None)
    top = max(totals.values(), default=0)
    return {category: total / top for category, total in totals.items() if total > 0}


def _heaviest(weighted: Iterable[tuple[Sequence[str], float]], count: int | None) -> Weights:
    totals: Weights = defaultdict(float)
    for names, weight in weighted:
        for name in names:
            totals[name] += weight
    return {name: round(total, 3) for name, total in nlargest(count or len(totals), totals.items(), itemgetter(1, 0))}


def _means(attributes: Attributes, weights: Floats) -> Weights:
    masses = {name: weights[~np.isnan(values)].sum() for name, values in attributes.items()}
    return {name: float(np.nansum(weights * attributes[name]) / mass) for name, mass in masses.items() if mass}
