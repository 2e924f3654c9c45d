"""Train a reader's model on the ALVectors of what they liked and disliked, and find their topics.

The model is a weighted sum of those ALVectors. A learner only decides each one's coefficient.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esrec.config import Learner
from esrec.ranking.alvectors import ALVectors, Details
from esrec.ranking.plan import Corpus
from esrec.ranking.terms import TermWeights, is_unspaced, key_of_word
from esrec.types.profile import LEADING_WORDS, Topic
from esrec.types.vectors import NO_KEY, Floats, SparseVector, Vector, as_bytes, unit_rows

DENSE_SHARE = 0.25  # of the kernel; the terms have the rest
PENALTY = 6
BACKGROUND_WEIGHT = 3.0  # of each article that stands for the catalogue, beside a like's 1
FULL_BACKGROUND_SIZE = 5000  # in a smaller catalogue they weigh less, because they are many of the candidates too
ENOUGH_DISLIKES = 5  # to need no background
ROCCHIO_B, ROCCHIO_C = 0.75, 0.25
TERM_RATE = 0.25
MOST_TERMS, MOST_TERMS_FOR_COSINES = 1000, 20_000

CLUSTERED_LIKES = 100
MOST_TOPICS = 5
LEAST_SHARE = 0.1
UNRELATED = 0.1  # of the closeness within groups, below which two groups are separate topics
LEAST_CLOSENESS = 0.05
QUERY_WORDS, LEAST_QUERY_WORDS = 40, 12
LABEL_WORDS, LABEL_TITLES = 10, 3
NO_LABEL = frozenset(("use", "used", "uses", "using", "based", "paper", "new"))  # they help to find, but name no topic


class Examples(NamedTuple):
    """Holds what a model is trained on: the reader's articles, oldest first, and then their stated interests."""

    features: ALVectors
    details: Sequence[Details]
    weights: Floats  # below 0 is a dislike
    targets: Floats  # the rating, scaled to 0..1
    stated: Sequence[str]
    muted: Sequence[str] = ()  # words and phrases


class TrainingSet:
    """Holds the examples, and any background, as one matrix of terms and one of centred embeddings."""

    def __init__(self, examples: Examples, background: ALVectors, corpus: Corpus, term_weights: TermWeights) -> None:
        from scipy.sparse import csr_array  # slow to import, and most processes never train

        self._examples, self._corpus, self._term_weights = examples, corpus, term_weights
        self._size = len(examples.weights)
        everything = ALVectors([*examples.features.rows, *background.rows], list(background.indicators))
        terms = everything.terms
        self._keys, self._first_places, columns = np.unique(terms.keys, return_index=True, return_inverse=True)
        self._terms: Any = csr_array((np.asarray(terms.weights), columns, np.append(terms.starts, len(columns))))
        self._words = [word for details in examples.details for word in details.words or [""]]

        self._embeddings = everything.embeddings
        self._centred: Vector = np.zeros((len(everything), 0), np.float32)
        if corpus.mean_embedding is not None and not np.isnan(self._embeddings[: self._size]).all():
            self._centred = unit_rows(np.nan_to_num(self._embeddings - corpus.mean_embedding))
        self._dense_share = DENSE_SHARE if self._centred.size else 0.0

    def fit(self, learner: Learner) -> tuple[Floats, Vector]:
        """Return the model's weight for each term of the matrix, and for each dimension of the embeddings."""
        coefficients = np.zeros(len(self._centred), np.float32)
        if learner == "fitted":
            coefficients = self._ridge()
        else:
            coefficients[: self._size] = self._widrow_hoff() if learner == "widrow-hoff" else self._rocchio(learner)
        lexical = (1 - self._dense_share) * (coefficients @ self._terms)
        return lexical, self._dense_share * np.einsum("i,ij", coefficients, self._centred)

    def heaviest_terms(self, weights: Floats) -> SparseVector:
        """Keep the model's heaviest terms. Where similarity is a cosine, they get unit length."""
        by_cosine = self._corpus.settings.similarity == "cosine"
        order = np.argsort(-np.abs(weights), kind="stable")[: MOST_TERMS_FOR_COSINES if by_cosine else MOST_TERMS]
        kept = np.sort(order[(weights[order] != 0) & (self._keys[order] != NO_KEY)])
        length = np.linalg.norm(weights[kept]) if by_cosine and kept.size else 1
        return SparseVector(self._keys[kept], (weights[kept] / length).astype(np.float32))

    def disliked_words(self, weights: Floats) -> list[str]:
        of_dislikes = self._mean_terms(np.flatnonzero(self._examples.weights < 0))
        return list(self._query_words(-weights * (of_dislikes > 0), LABEL_WORDS))[:LABEL_WORDS]

    def topics(self, weights: Floats) -> list[Topic]:
        """Describe each group of liked articles and each stated interest, which counts as much as the main group."""
        examples, first_stated = self._examples, self._size - len(self._examples.stated)
        groups = self._groups(np.flatnonzero(examples.weights[:first_stated] > 0))
        masses = [examples.weights[group].sum() for group in groups]
        masses += [max(masses, default=1.0)] * len(examples.stated)
        means = [self._mean_terms(group) for group in groups]
        topics = []
        for number, rows in enumerate([*groups, *np.arange(first_stated, self._size)[:, None]]):
            share, is_stated = float(masses[number] / sum(masses)), number >= len(groups)
            own = self._mean_terms(rows)
            if not is_stated:  # its part of what the model makes of each term, which allows for the dislikes
                own = np.where(weights.clip(0) @ own > 0, weights.clip(0) * own / np.maximum(sum(means), 1e-9), own)
            words = self._query_words(own, max(round(QUERY_WORDS * share), LEAST_QUERY_WORDS))
            embeddings = np.nan_to_num(self._embeddings[rows])
            centre = np.einsum("i,ij", examples.weights[rows], embeddings)
            stated = examples.stated[number - len(groups)] if is_stated else ""
            label = self._label(words, rows)
            topics.append(Topic(share, words, as_bytes(centre).tobytes() if centre.any() else b"", stated, label))
        findable = [topic for topic in topics if topic.words or topic.centre or topic.search.wanted]
        return _with_muted(sorted(findable, key=lambda topic: -topic.share), examples.muted)

    def _ridge(self) -> Vector:
        """Solve ridge regression in its dual form. A like has the target 1, and a dislike or the background 0."""
        from scipy.sparse.linalg import LinearOperator, cg

        weights, size = self._examples.weights, len(self._centred)
        of_background = BACKGROUND_WEIGHT * min(max(self._corpus.statistics.size, 1) / FULL_BACKGROUND_SIZE, 1)
        importance, targets = np.full(size, of_background, np.float32), np.zeros(size, np.float32)
        importance[: self._size], targets[: self._size] = np.abs(weights), weights > 0
        root, by_term = np.sqrt(importance), self._terms.T

        def penalised_kernel(vector: Vector) -> Vector:
            scaled = root * vector
            lexical = self._terms @ (by_term @ scaled)
            dense = np.einsum("ij,j", self._centred, np.einsum("i,ij", scaled, self._centred))
            product: Vector = root * ((1 - self._dense_share) * lexical + self._dense_share * dense) + PENALTY * vector
            return product

        solution, _ = cg(LinearOperator((size, size), penalised_kernel, dtype=np.float32), root * targets, rtol=1e-3)
        coefficients: Vector = root * solution
        return coefficients

    def _rocchio(self, learner: Learner) -> Floats:
        """Take the mean of the likes, which is the paper's history rule. Rocchio's takes some of the dislikes off."""
        liked, disliked = self._examples.weights.clip(0), -self._examples.weights.clip(None, 0)
        against = ROCCHIO_C / ROCCHIO_B if learner == "rocchio" else 0
        coefficients: Floats = liked / (liked.sum() or 1) - against * disliked / (disliked.sum() or 1)
        return coefficients

    def _widrow_hoff(self) -> Floats:
        """Apply w' = w - 2 * eta * (w.x - y) * x for each example in turn."""
        examples, coefficients = self._examples, np.zeros(self._size)
        kernel = self._kernel(np.arange(self._size))
        for row, (weight, target) in enumerate(zip(examples.weights, examples.targets, strict=True)):
            coefficients[row] = -2 * TERM_RATE * min(abs(weight), 1) * (kernel[row] @ coefficients - target)
        return coefficients

    def _kernel(self, rows: NDArray[np.intp]) -> Floats:
        terms, dense = self._terms[rows], self._centred[rows]
        lexical = (terms @ terms.T).toarray()
        kernel: Floats = (1 - self._dense_share) * lexical + self._dense_share * np.einsum("ik,jk", dense, dense)
        return kernel

    def _groups(self, liked: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        """Cluster the heaviest likes into unrelated groups, the largest first. Strays join the largest."""
        from scipy.cluster.hierarchy import fcluster, linkage

        weights = self._examples.weights
        rows = np.sort(liked[np.argsort(-weights[liked], kind="stable")[:CLUSTERED_LIKES]])
        if len(rows) < 2 or self._corpus.settings.method == "paper":
            return [liked] if len(liked) else []
        # What any two articles of the catalogue share does not make them related.
        usual = self._terms[self._size :].mean(axis=0) if len(self._centred) > self._size else np.zeros(len(self._keys))
        with_usual = (1 - self._dense_share) * (self._terms[rows] @ usual)
        expected = with_usual + with_usual[:, None] - (1 - self._dense_share) * (usual @ usual)
        kernel = self._kernel(rows) - expected.clip(0)
        tree = linkage((1 - kernel[np.triu_indices(len(rows), 1)]).clip(0), "average")
        within = max(float(np.median(1 - tree[:, 2])), LEAST_CLOSENESS)
        labels = fcluster(tree, 1 - UNRELATED * within, "distance")
        groups = sorted((rows[labels == label] for label in np.unique(labels)), key=lambda group: -weights[group].sum())

        def is_stray(group: NDArray[np.intp]) -> bool:
            is_lone_among_many = len(group) == 1 and len(rows) > 5
            return is_lone_among_many or bool(weights[group].sum() < LEAST_SHARE * weights[rows].sum())

        apart = [group for group in groups[1:MOST_TOPICS] if not is_stray(group)]
        return [np.setdiff1d(rows, np.concatenate([[], *apart])), *apart]

    def _mean_terms(self, rows: NDArray[np.intp]) -> Floats:
        coefficients = np.zeros(len(self._centred))
        coefficients[rows] = np.abs(self._examples.weights[rows])
        total: Floats = coefficients @ self._terms
        return total

    def _query_words(self, weights: Floats, count: int) -> dict[str, float]:
        columns = np.flatnonzero((weights > 0) & (self._first_places < len(self._words)) & (self._keys != NO_KEY))
        words = [self._words[place] for place in self._first_places[columns].tolist()]
        heaviest = weights[columns].max(initial=0) or 1
        return self._term_weights.query_words(words, weights[columns] / heaviest, self._keys[columns], count)

    def _label(self, words: dict[str, float], rows: NDArray[np.intp]) -> tuple[str, ...]:
        """Choose the words that people are shown. Chinese terms are fragments, so it shows keywords, or else titles."""
        main = [word for word in words if word not in NO_LABEL][:LABEL_WORDS]
        if sum(map(is_unspaced, main)) <= len(main) / 2:
            return tuple(word for word in main if not is_unspaced(word) and not word.isdigit())
        details = [self._examples.details[row] for row in rows]
        phrases = Counter(keyword for article in details for keyword in article.keywords)
        phrases = phrases or Counter(article.title for article in details if article.title)

        def weight(phrase: str) -> float:
            of_its_words = sum(value for word, value in words.items() if word in phrase)
            return phrases[phrase] * of_its_words / math.sqrt(len(phrase))

        count = LABEL_WORDS if any(article.keywords for article in details) else LABEL_TITLES
        return tuple(sorted(phrases, key=weight, reverse=True)[:count])


def _with_muted(topics: Sequence[Topic], muted: Sequence[str]) -> list[Topic]:
    """Give the share of each learned topic that is led by muted words to the other topics."""
    muted_terms = [set(map(key_of_word, words.lower().split())) for words in muted]

    def is_wanted(topic: Topic) -> bool:
        leading = {key_of_word(word) for words in topic.label[:LEADING_WORDS] for word in words.lower().split()}
        return bool(topic.stated) or not any(terms <= leading for terms in muted_terms)

    total = sum(topic.share for topic in topics if is_wanted(topic))
    return [topic._replace(share=topic.share / total if is_wanted(topic) else 0.0) for topic in topics]
