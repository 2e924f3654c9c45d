"""What a list is based on, and why it may not be what was expected."""

from datetime import datetime

from esrec.context import Context
from esrec.pipeline.arrange import Ranked
from esrec.retrieval.popular import Leading
from esrec.types.text import counted

BASES = {"search": "the query", "related": "the liked articles", "text": "the text"}
LEADING = "the catalogue's most read, most cited and newest articles"


def basis_of(ranked: Ranked) -> str:
    context = ranked.context
    if context.kind != "reader":
        return BASES[context.kind]
    count = len(context.profile.history)
    known = [f"{counted(count, 'article')} in the reader's history"] if count else []
    known += ["the reader's stated interests"] if context.profile.stated_interests else []
    if not _fell_back(ranked):
        return " and ".join(known)
    return f"{' and '.join(known)}, then {LEADING}" if _found_for_reader(ranked) else LEADING


def notes_on(ranked: Ranked) -> list[str]:
    context = ranked.context
    notes = list(context.weighting.notes)
    if context.kind == "reader":
        unmatched = [
            text for text in context.profile.stated_interests if text not in ranked.candidates.matched_interests
        ]
        notes += [f"The interest “{text}” matches no unread article{_within(context)}." for text in unmatched]
    if _fell_back(ranked):
        notes.append(f"{_why_fell_back(ranked)}, so the list is based on {basis_of(ranked)}.")
    if ranked.candidates.partial:
        notes.append("Part of the engine failed or timed out, so some articles may be missing.")
    return notes


def spelling_notes(typed: str | None, suggestion: str | None, respelled: bool) -> list[str]:
    if respelled:
        return [f"No article matches “{typed}”, so these are the hits for “{suggestion}”."]
    return [f"Did you mean “{suggestion}”?"] if suggestion else []


def why_short(ranked: Ranked) -> str:
    context, count = ranked.context, len(ranked.order)
    if not context.statistics.size and not count:
        return "The catalogue is empty: add articles with `esrec index FILE`."
    if doi := context.request.doi:
        return f"{'No other' if count else 'No'} article has the DOI {doi}{_within(context)}."
    if count >= context.request.t:
        return f"Only the best {count} candidates are ranked: raise t to page further."
    found = f"Only {count} article{' was' if count == 1 else 's were'}" if count else "No article was"
    unread = ", leaving out what is already read" if context.profile.history and context.kind != "search" else ""
    return f"{found} found for {BASES.get(context.kind, 'this reader')}{_within(context)}{unread}."


def _why_fell_back(ranked: Ranked) -> str:
    context = ranked.context
    if not context.anchors.any_liked and not context.profile.stated_interests:
        return (
            "The reader has only dislikes so far" if context.profile.history else "Too little is known of this reader"
        )
    few = "Few unread articles resemble" if _found_for_reader(ranked) else "No unread article resembles"
    return f"{few} what the reader has {'saved or read' if context.anchors.any_liked else 'stated'}{_within(context)}"


def _within(context: Context) -> str:
    if isinstance(context.request.new, datetime):
        return f" among what has arrived since {context.request.new:%Y-%m-%d %H:%M} UTC"
    return " within the filters and exclusions" if context.request.is_filtered else ""


def _fell_back(ranked: Ranked) -> bool:
    return Leading.name in ranked.candidates.sources


def _found_for_reader(ranked: Ranked) -> bool:
    has_ties = any(measure.ties is not None and measure.ties.any() for measure in ranked.measures.values())
    return has_ties or bool(ranked.candidates.interest_of)
