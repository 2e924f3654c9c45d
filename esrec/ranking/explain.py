"""Explains a ranked list: each hit of a page, what the list is based on, and why it may not be what was expected."""

import math
from collections.abc import Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any

import numpy as np

from esrec.ranking.plan import NO_TOPIC, Page
from esrec.ranking.rank import Ranked
from esrec.ranking.scaling import date_text
from esrec.types.request import Request
from esrec.types.result import Hit, Score
from esrec.types.text import counted
from esrec.types.vectors import Floats

MOST_REASONS = 3
LEADING = "the catalogue's most read, most cited and newest articles"


def hits_on(ranked: Ranked, rows: Sequence[int], first_rank: int, page: Page) -> list[Hit]:
    """Make the hits of one page. An article that was removed or hidden since it was retrieved is left out."""
    case, ranking, chosen = ranked.case, ranked.ranking, np.array(rows, np.intp)
    content_ranks = (-case.measures["similarity"].values).argsort(kind="stable").argsort()[chosen] + 1
    names = list(ranked.weighting.weights)
    scores = zip(*(_scores(ranked, name, column, chosen) for column, name in enumerate(names)), strict=True)
    numbers = zip(
        *(column.tolist() for column in (content_ranks, ranking.q[chosen], ranking.s[chosen], ranking.r[chosen])),
        strict=True,
    )
    hits, history = [], case.reader.profile.history
    for rank, (row, own_scores, (content_rank, q, s, r)) in enumerate(
        zip(rows, scores, numbers, strict=True), first_rank
    ):
        id = case.features.ids[row]
        if (article := page.articles.get(id)) is None:
            continue
        criteria = dict(zip(names, own_scores, strict=True))
        hit = Hit(id, article.get("title", ""), rank, content_rank, q, s, r, criteria, row in case.exact, article)
        hit.reasons = _reasons(ranked, row, criteria, page)
        if history:
            verdicts = map(history.get, [id, *article.get("versions", ())])
            hit.feedback = next((verdict.feedback for verdict in verdicts if verdict), None)
        hits.append(hit)
    return hits


def basis_of(ranked: Ranked) -> str:
    case, profile = ranked.case, ranked.case.reader.profile
    if case.plan.scenario.similar_to != "reader":
        return case.plan.scenario.basis
    known = [f"{counted(len(profile.history), 'article')} in the reader's history"] if profile.history else []
    known += ["the reader's stated interests"] if profile.stated_interests else []
    if not case.candidates.fell_back:
        return " and ".join(known)
    return f"{' and '.join(known)}, then {LEADING}" if _found_for_reader(ranked) else LEADING


def notes_on(ranked: Ranked) -> list[str]:
    case, profile, notes = ranked.case, ranked.case.reader.profile, list(ranked.weighting.notes)
    if case.plan.scenario.similar_to == "reader" and profile.stated_interests:
        found = set(case.topics)
        matched = {topic.stated for number, topic in enumerate(profile.learned.topics) if number in found}
        unmatched = [text for text in profile.stated_interests if text not in matched]
        notes += [f"The interest “{text}” matches no unread article{_within(case.plan.request)}." for text in unmatched]
    if case.candidates.fell_back:
        notes.append(f"{_why_fell_back(ranked)}, so the list is based on {basis_of(ranked)}.")
    if case.candidates.partial:
        notes.append("Part of the engine failed or timed out, so some articles may be missing.")
    return notes


def why_short(ranked: Ranked) -> str:
    plan, count = ranked.case.plan, len(ranked.order)
    request = plan.request
    if not plan.corpus.statistics.size and not count:
        return "The catalogue is empty: add articles with `esrec index FILE`."
    if request.doi:
        return f"{'No other' if count else 'No'} article has the DOI {request.doi}{_within(request)}."
    if count >= request.t:
        return f"Only the best {count} candidates are ranked: raise t to page further."
    found = f"Only {count} article{' was' if count == 1 else 's were'}" if count else "No article was"
    leaves_out_seen = ranked.case.reader.profile.history and plan.scenario.leaves_out == "seen"
    unread = ", leaving out what is already read" if leaves_out_seen else ""
    return f"{found} found for {plan.scenario.basis}{_within(request)}{unread}."


def _reasons(ranked: Ranked, row: int, criteria: dict[str, Score], page: Page) -> list[str]:
    """Gather the reasons of the criteria that did most for the article."""
    helping = [
        (score.weight * score.value, said)
        for name, score in criteria.items()
        if score.weight > 0 and (said := ranked.case.measures[name].reasons)
    ]
    reasons = (reason for _, said in sorted(helping, key=itemgetter(0), reverse=True) for reason in said(row, page))
    return list(dict.fromkeys(reasons))[:MOST_REASONS] if helping else []


def _scores(ranked: Ranked, name: str, column: int, rows: Any) -> list[Score]:
    measure, weight = ranked.case.measures[name], ranked.weighting.weights[name]
    shown = {key: _shown(key, raw, rows) for key, raw in measure.indicators.items()}
    values, regrets = measure.values[rows].tolist(), ranked.ranking.regret[:, column][rows].tolist()
    return [
        Score(value, weight, regret, dict(zip(shown, cells, strict=True)), missing=None in cells)
        for value, regret, *cells in zip(values, regrets, *shown.values(), strict=True)
    ]


def _shown(indicator: str, raw: Floats | Sequence[Any], rows: Any) -> list[Any]:
    if not isinstance(raw, np.ndarray):
        return [raw[row] for row in rows]
    if indicator == "date":
        return [None if math.isnan(value) else date_text(value) for value in raw[rows].tolist()]
    values = raw[rows].round(9).tolist()
    return [int(value) if value.is_integer() else None if math.isnan(value) else value for value in values]


def _why_fell_back(ranked: Ranked) -> str:
    plan, profile = ranked.case.plan, ranked.case.reader.profile
    if not plan.seeds.liked and not profile.stated_interests:
        return "The reader has only dislikes so far" if profile.history else "Too little is known of this reader"
    few = "Few unread articles resemble" if _found_for_reader(ranked) else "No unread article resembles"
    return f"{few} what the reader has {'saved or read' if plan.seeds.liked else 'stated'}{_within(plan.request)}"


def _found_for_reader(ranked: Ranked) -> bool:
    evidence = [measure.is_related for measure in ranked.case.measures.values() if measure.is_related is not None]
    return any(flags.any() for flags in evidence) or any(topic != NO_TOPIC for topic in ranked.case.topics)


def _within(request: Request) -> str:
    if isinstance(request.new, datetime):
        return f" among what has arrived since {request.new:%Y-%m-%d %H:%M} UTC"
    return " within the filters and exclusions" if request.is_filtered else ""
