"""Explain a ranked list: each hit of a page, what the list is based on, and why it may not be what was expected."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from esrec.ranking.highlights import Highlighter
from esrec.ranking.plan import NO_TOPIC, Page, Reasons
from esrec.ranking.rank import Ranked
from esrec.ranking.scaling import date_text
from esrec.ranking.terms import LONGEST_TEXT
from esrec.types.article import ArticleFields
from esrec.types.languages import foreign_language_of
from esrec.types.query import unknown_syntax_in
from esrec.types.request import Request
from esrec.types.result import Basis, Hit, Score
from esrec.types.text import counted
from esrec.types.vectors import Floats

MOST_REASONS = 3
SYNTAX = 'AND, OR, NOT, brackets, "a phrase", -word, word*, author:, title:, venue: and year:'
LEADING = "the catalogue's most read, most cited and newest articles"


def hits_on(ranked: Ranked, rows: Sequence[int], first_rank: int, page: Page) -> list[Hit]:
    """Make the hits of one page. An article that was removed or hidden since it was retrieved is left out."""
    case, ranking, chosen = ranked.case, ranked.ranking, np.array(rows, np.intp)
    content_ranks = ((-case.measures["similarity"].values).argsort(kind="stable").argsort()[chosen] + 1).tolist()
    numbers = zip(content_ranks, *np.array([ranking.q, ranking.s, ranking.r])[:, chosen].tolist(), strict=True)
    explained = zip(rows, _scores(ranked, chosen), numbers, strict=True)
    with_reasons = [
        (name, said)
        for name, weight in ranked.weighting.weights.items()
        if weight > 0 and (said := case.measures[name].reasons)
    ]
    hits, history = [], case.reader.profile.history
    highlighter = Highlighter(case.plan.request.parsed) if case.plan.request.query else None
    for rank, (row, criteria, (content_rank, q, s, r)) in enumerate(explained, first_rank):
        id = case.features.ids[row]
        if (article := page.articles.get(id)) is None:
            continue
        title, shown = article.get("title", ""), cast(ArticleFields, article)
        hit = Hit(id, title, rank, content_rank, q, s, r, criteria, row in case.exact, shown)
        hit.title_language = foreign_language_of(hit.title, article.get("language"))
        if case.topics and case.topics[row] != NO_TOPIC:
            hit.topic = case.topics[row] + 1
        if highlighter:
            hit.highlights = highlighter.of(article)
        if with_reasons:
            hit.reasons = _reasons(with_reasons, row, criteria, page)
        if case.good_matches:
            hit.good_match = case.good_matches[row]
        if history:
            verdicts = map(history.get, [id, *case.features.rows[row].work])
            hit.feedback = next((verdict.feedback for verdict in verdicts if verdict), None)
        hits.append(hit)
    return hits


def based_on(ranked: Ranked) -> list[Basis]:
    """List what a reader's list is based on."""
    case, profile = ranked.case, ranked.case.reader.profile
    if case.plan.scenario.similar_to != "reader":
        return []
    own: list[Basis] = ["library"] if case.plan.request.library else ["history"] if profile.history else []
    own += ["interests"] if profile.searches else []
    if not case.candidates.fell_back:
        return own
    return [*own, "leading"] if _found_for_reader(ranked) else ["leading"]


def basis_of(ranked: Ranked) -> str:
    case, parts = ranked.case, based_on(ranked)
    if case.plan.scenario.similar_to != "reader":
        return case.plan.scenario.basis
    words = {
        "history": f"{counted(len(case.reader.profile.history), 'article')} in the reader's history",
        "library": f"the reader's library “{case.plan.request.library}”",
        "interests": "the reader's stated interests",
    }
    own = " and ".join(words[part] for part in parts if part != "leading")
    return ", then ".join(filter(None, [own, LEADING if "leading" in parts else ""]))


def unmatched_interests(ranked: Ranked) -> list[str]:
    case, profile = ranked.case, ranked.case.reader.profile
    if case.plan.scenario.similar_to != "reader" or not profile.stated_interests:
        return []
    found = set(case.topics)
    matched = {topic.stated for number, topic in enumerate(profile.learned.topics) if number in found}
    return [text for text in profile.searches if text not in matched]


def good_matches_in(ranked: Ranked) -> int | None:
    case = ranked.case
    return sum(case.good_matches) if case.plan.is_alert and case.reader.is_known else None


def unknown_syntax(ranked: Ranked) -> str | None:
    """Find syntax of other databases in a search. A title or a pasted paragraph only seems to have any."""
    plan = ranked.case.plan
    is_typed = plan.content.is_short_query and not plan.request.identifier and not ranked.case.exact
    return unknown_syntax_in(plan.request.query or "") if is_typed else None


def notes_on(ranked: Ranked) -> list[str]:
    case, request, has_hits = ranked.case, ranked.case.plan.request, bool(ranked.case.features.ids)
    notes = list(ranked.weighting.notes) if has_hits else []
    for text in unmatched_interests(ranked):
        notes.append(f"The interest “{text}” matches no unread article{_within(request)}.")
    if len(request.text or "") > LONGEST_TEXT:
        notes.append(f"Only the first {LONGEST_TEXT:,} characters of the text were compared.")
    if (good := good_matches_in(ranked)) is not None and good < len(ranked.order):
        ending = f"The good matches end after hit {good}" if good else "Nothing new is a good match"
        notes.append(f"{ending}: the rest are only the closest of what is new.")
    if case.candidates.fell_back and has_hits:
        notes.append(f"{_why_fell_back(ranked)}, so the list is based on {basis_of(ranked)}.")
    if request.parsed.is_malformed:
        notes.append("The query's operators and brackets do not fit together, so they were read as words.")
    if syntax := unknown_syntax(ranked):
        notes.append(f"“{syntax}” was read as plain words. The query syntax is {SYNTAX}.")
    if request.relaxed:
        notes.append("No article meets the query's phrases and operators, so they were read as words.")
    if case.candidates.partial:
        notes.append("Part of the engine failed or timed out, so some articles may be missing.")
    return notes


def why_short(ranked: Ranked, count: int, is_first_loading: bool) -> str:
    plan, request = ranked.case.plan, ranked.case.plan.request
    if not plan.corpus.statistics.size and not count:
        return "The catalogue is empty: add articles with `esrec index FILE`."
    if is_first_loading and request.new and not count:
        return "Nothing has arrived since the catalogue's first loading, which never counts as new."
    if request.identifier:
        kind = "DOI" if request.dois else "identifier"
        return f"{'No other' if count else 'No'} article has the {kind} {request.identifier}{_within(request)}."
    if count >= request.t:
        return f"Only the best {count} candidates are ranked: raise t to page further."
    found = f"Only {count} article{' was' if count == 1 else 's were'}" if count else "No article was"
    leaves_out_seen = ranked.case.reader.profile.history and plan.scenario.leaves_out == "seen"
    unread = ", leaving out what is already read" if leaves_out_seen else ""
    return f"{found} found for {plan.scenario.basis}{_within(request)}{unread}."


def _reasons(
    with_reasons: Sequence[tuple[str, Reasons]], row: int, criteria: dict[str, Score], page: Page
) -> list[str]:
    """Gather the reasons of the criteria that did most for the article."""
    reasons: list[str] = []
    for _, said in sorted(with_reasons, key=lambda pair: -criteria[pair[0]].weight * criteria[pair[0]].value):
        reasons += [reason for reason in said(row, page) if reason not in reasons]
        if len(reasons) >= MOST_REASONS:
            break
    return reasons[:MOST_REASONS]


def _scores(ranked: Ranked, rows: NDArray[np.intp]) -> list[dict[str, Score]]:
    """Return each row's score on each criterion."""
    by_row: list[dict[str, Score]] = [{} for _ in range(len(rows))]
    for (name, weight), regrets in zip(
        ranked.weighting.weights.items(), ranked.ranking.regret[rows].T.tolist(), strict=True
    ):
        values, indicators, *_ = ranked.case.measures[name]
        shown: list[dict[str, Any]] = [{} for _ in by_row]
        for key, raw in indicators.items():
            for own, cell in zip(shown, _shown(key, raw, rows), strict=True):
                own[key] = cell
        for scores, value, regret, own in zip(by_row, values[rows].tolist(), regrets, shown, strict=True):
            scores[name] = Score(value, weight, regret, own, None in own.values())
    return by_row


def _shown(indicator: str, raw: Floats | Sequence[Any], rows: NDArray[np.intp]) -> list[Any]:
    if not isinstance(raw, np.ndarray):
        return [raw[row] for row in rows]
    values = raw[rows].tolist()
    if indicator == "date":
        return [None if math.isnan(value) else date_text(value) for value in values]
    return [int(value) if value.is_integer() else None if math.isnan(value) else value for value in values]


def _why_fell_back(ranked: Ranked) -> str:
    plan, profile = ranked.case.plan, ranked.case.reader.profile
    if not plan.seeds.liked and not profile.searches:
        return "The reader has only dislikes so far" if profile.history else "Too little is known of this reader"
    few = "Few unread articles resemble" if _found_for_reader(ranked) else "No unread article resembles"
    return f"{few} what the reader has {'saved or read' if plan.seeds.liked else 'stated'}{_within(plan.request)}"


def _found_for_reader(ranked: Ranked) -> bool:
    evidence = [measure.is_related for measure in ranked.case.measures.values() if measure.is_related is not None]
    return any(flags.any() for flags in evidence) or any(topic != NO_TOPIC for topic in ranked.case.topics)


def _within(request: Request) -> str:
    if not isinstance(request.new, bool):
        return f" among what has arrived since {request.new:%Y-%m-%d %H:%M} UTC"
    return " within the filters and exclusions" if request.has_filters else ""
