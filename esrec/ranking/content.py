"""Measure the two criteria of content: `similarity` to what was asked for, and `interest` to the reader."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from esrec.ranking.alvectors import ALVectors
from esrec.ranking.plan import Case, Measure, Page, Reader
from esrec.ranking.scaling import relative, stretched
from esrec.ranking.terms import is_unspaced, key_of_word
from esrec.types.people import person_key
from esrec.types.vectors import Floats, SparseVector, Vector, keys_of, products, unit_rows

LEXICAL_SHARE = 0.4
LEAST_COSINE = 0.33  # something is always nearest, even to nonsense
CLOSE_SHARE = 0.6  # of the best cosine
NOISE_COSINE, SURE_COSINE = 0.3, 0.55
BEST_FEW, SHARE_OF_THE_BEST = 5, 0.4
AUTHORS_LIFT, AUTHORS_LIFT_IN_A_LIST = 0.3, 2.0
WHOLLY_MATCHED_WORDS = 3  # of a longer request, even the best match in its language has only some
LEAST_TO_MENTION = 0.3  # cosine
SHOWN_WORDS, LEAST_WORDS = 3, 2
PAST_TENSE = {"save": "saved", "rate": "rated", "download": "downloaded", "view": "viewed"}


def similarity(case: Case) -> Measure:
    """Measure how closely the candidates match the request, by their words and by their meaning."""
    plan = case.plan
    if plan.scenario.similar_to == "reader":
        return _with_followed(case, _to_reader(case))
    by_cosine = plan.corpus.settings.similarity == "cosine" and not case.candidates.is_portals
    if by_cosine:
        lexical = case.features.terms.dot(plan.content.terms)
    elif plan.content.is_short_query or case.candidates.is_portals:
        lexical = case.candidates.scores.copy()
    else:
        lexical = case.features.terms.quick_dot(plan.content.terms)
    if first := case.first_rows:
        lexical[first] = lexical.max() or 1.0
    dense = None if by_cosine else _dense_to_request(case, lexical)
    if dense is None:
        return Measure(lexical if by_cosine else relative(lexical), {"score": lexical})

    # Where nothing is close in meaning, as to a person's name, the differences in meaning are noise.
    best = float(np.fmax.reduce(dense))
    trust = min(max(0.1 + 0.9 * (best - NOISE_COSINE) / (SURE_COSINE - NOISE_COSINE), 0.1), 1)
    values = blended(lexical, dense, (1 - (1 - LEXICAL_SHARE) * trust) * _say_of_the_words(case))
    if first:
        values[first] = 1.0

    def reasons(row: int, page: Page) -> Iterator[str]:
        if not lexical[row] and dense[row] >= LEAST_COSINE:
            yield "Close in meaning, though in other words"

    return Measure(
        values, {"score": lexical, "meaning": dense}, reasons, dense >= max(LEAST_COSINE, CLOSE_SHARE * best)
    )


def interest(case: Case) -> Measure:
    """Measure the candidates by the reader's model. A familiar author lifts one only as far as it is on topic."""
    is_list, learned = case.plan.scenario.similar_to == "reader", case.reader.profile.learned
    content = case.measures["similarity"] if is_list else _to_reader(case)
    if not learned.model.authors:
        return content._replace(is_related=None)
    authors = case.features.authors.dot(learned.model.authors)
    lift = (AUTHORS_LIFT_IN_A_LIST if is_list else AUTHORS_LIFT) * relative(np.log1p(authors))

    def reasons(row: int, page: Page) -> Iterator[str]:
        if not (is_list and case.plan.weighs("similarity")):  # which says it already
            yield from _topic_reasons(case, row, page)
        if authors[row]:
            names = case.features.rows[row].details.authors
            most_familiar = learned.model.authors.at(keys_of(map(person_key, names))).argmax()
            yield f"By {names[most_familiar]}, an author in your library"

    values = _relative_to_unread(case, content.values * (1 + lift))
    return Measure(values, {**content.indicators, "authors": authors}, reasons)


def blended(lexical: Floats, dense: Floats, lexical_share: float) -> Floats:
    """Blend the two scores, each stretched from 0 to 1."""
    by_words = stretched(lexical) if lexical.any() else lexical
    return relative(lexical_share * by_words + (1 - lexical_share) * _filled(stretched(dense), by_words, (0, 1)))


def nearest_of(reader: Reader, hits: Vector, exemplars: ALVectors, mean: Vector) -> list[str | None]:
    """Find for each hit the liked article or the stated interest that it is really close to in meaning, if any."""
    plain = [topic for topic in reader.profile.learned.topics if topic.stated and not topic.search.conditions]
    stated = {topic.stated: embedding for topic in plain if (embedding := topic.embedding) is not None}
    names = [*exemplars.ids, *stated]
    if not names or not len(hits):
        return [None] * len(hits)
    targets = np.vstack([exemplars.embeddings.reshape(-1, len(mean)), *stated.values()])
    cosines = np.fmax(products(unit_rows(hits - mean), unit_rows(targets - mean)), 0)
    best = zip(cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)
    return [names[target] if cosine >= LEAST_TO_MENTION else None for target, cosine in best]


def _dense_to_request(case: Case, lexical: Floats) -> Floats | None:
    """Return the cosine with the request. A query is short, so its best few candidates speak for it too."""
    embedding, features, calibrated = case.plan.content.embedding, case.features, case.plan.corpus.calibration
    if embedding is None:
        return None
    direct: Floats = calibrated(features.dense_dot(embedding))
    if np.isnan(direct).all():
        return None
    if not case.plan.content.is_short_query:
        return direct
    share = LEXICAL_SHARE * _say_of_the_words(case)
    first_order = share * stretched(lexical) + (1 - share) * stretched(direct)
    best = [row for row in (-first_order).argsort(kind="stable")[:BEST_FEW].tolist() if not np.isnan(direct[row])]
    centre = unit_rows(features.embeddings_of(best).sum(axis=0))
    with_the_best: Floats = calibrated(features.dense_dot(centre))
    return (1 - SHARE_OF_THE_BEST) * direct + SHARE_OF_THE_BEST * with_the_best


def _say_of_the_words(case: Case) -> float:
    """Rate from 0 to 1 how much words count beside a multilingual model: by how many the fullest match has.

    Where the articles are in another language than the request, a shared word is a stray one.
    """
    terms = case.plan.content.terms
    if not case.plan.corpus.is_multilingual or not terms:
        return 1.0
    shares = case.features.terms._replace(weights=None).dot(SparseVector(terms.keys, terms.weights**2))
    expected = min(np.sqrt(WHOLLY_MATCHED_WORDS / len(terms)), 1)
    return float(min(shares.max() / expected, 1) ** 2)


def _to_reader(case: Case) -> Measure:
    model, features, corpus = case.reader.profile.learned.model, case.features, case.plan.corpus
    reasons = partial(_topic_reasons, case)
    if corpus.settings.similarity == "cosine":
        cosines = features.terms.dot(model.terms).clip(0)
        return Measure(cosines, {"score": cosines}, reasons)
    lexical = features.terms.quick_dot(model.terms)
    if not model.dense or corpus.mean_embedding is None:
        return Measure(_relative_to_unread(case, lexical.clip(0)), {"score": lexical}, reasons)
    weights = np.frombuffer(model.dense, np.float32)
    dense = features.dense_dot(weights) - weights @ corpus.mean_embedding
    values = _relative_to_unread(case, (lexical + _filled(dense, lexical)).clip(0))
    return Measure(values, {"score": lexical, "meaning": dense}, reasons)


def _with_followed(case: Case, measure: Measure) -> Measure:
    """Count as full matches the hits of an interest that has no words to compare, such as a followed author."""
    topics = case.reader.profile.learned.topics
    followed = {id for number, ids in case.candidates.followed.items() if not topics[number].words for id in ids}
    if not followed:
        return measure
    return measure._replace(values=np.where([id in followed for id in case.features.ids], 1.0, measure.values))


def _relative_to_unread(case: Case, scores: Floats) -> Floats:
    """Divide scores by the highest of an unread article. What the model was trained on would dwarf all the others."""
    library, ids = case.reader.profile.library, case.features.library_ids
    if library.keys().isdisjoint(ids):
        return relative(scores)
    best_unread = scores[[id not in library for id in ids]].max(initial=0)
    return np.minimum(scores / best_unread, 1) if best_unread else relative(scores)


def _filled(dense: Floats, lexical: Floats, ends: tuple[float, ...] = ()) -> Floats:
    """Fill in missing dense scores. An article with no embedding takes the dense score found at its lexical rank."""
    missing = np.isnan(dense)
    if not missing.any():
        return dense
    if missing.all():
        return np.zeros_like(dense)
    lexical_ranked, dense_ranked = (np.sort(np.append(scores[~missing], ends)) for scores in (lexical, dense))
    return np.where(missing, np.interp(lexical, lexical_ranked, dense_ranked), dense)


def _topic_reasons(case: Case, row: int, page: Page) -> Iterator[str]:
    """Say what an article has to do with the reader's library or stated interests."""
    profile, nearest = case.reader.profile, page.nearest.get(row)
    for number, found in case.candidates.followed.items():
        if case.features.ids[row] in found:
            yield f"Matches your interest “{profile.learned.topics[number].stated}”"
            return
    if nearest in profile.stated_interests:
        yield f"Close to your interest “{nearest}”"
        return
    liked = page.articles.get(nearest, {}) if nearest and nearest != case.features.ids[row] else {}
    if liked.get("title") and (verdict := profile.history.get(liked.get("work") or str(nearest))):
        yield f"Close to “{liked['title']}”, which you {PAST_TENSE[verdict.action]}"
        return
    terms = case.features.terms
    own_terms = set(terms.keys[terms.row(row)].tolist())
    for topic in profile.learned.topics:
        if topic.stated:
            matched = sum(key_of_word(word) in own_terms for word in topic.words)
            if matched >= min(LEAST_WORDS, len(topic.words) or 1) and not topic.search.conditions:
                yield f"Matches your interest “{topic.stated}”"
                return
        elif len(shared := _shared(topic.label, own_terms, case, row)) >= LEAST_WORDS:
            yield f"Shares words with your library: {', '.join(shared[:SHOWN_WORDS])}"
            return


def _shared(label: tuple[str, ...], own_terms: set[int], case: Case, row: int) -> list[str]:
    """Return the words of a topic's label that the article has. A Chinese keyword is sought in its own keywords."""
    if not any(map(is_unspaced, label)):
        return [word for word in label if key_of_word(word) in own_terms]
    details = case.features.rows[row].details
    text = " ".join([details.title, *details.keywords])
    return [word for word in label if word in text]
