"""What a list is based on, and why it may not be what was expected."""

from esrec.pipeline.arrange import Ranked
from esrec.retrieval.neighbours import Neighbours
from esrec.retrieval.popular import Leading

BASES = {"search": "the query", "related": "the liked articles", "text": "the text"}


def basis_of(ranked: Ranked) -> str:
    context = ranked.context
    if context.kind != "reader":
        return BASES[context.kind]
    count = len(context.profile.history)
    known = [f"{count:,} article{'s' * (count != 1)} in the reader's history"] if count else []
    known += ["the reader's stated interests"] if context.profile.stated_interests else []
    if not _fell_back(ranked):
        return " and ".join(known)
    leading = "the catalogue's most read, most cited and newest articles"
    found_any = ranked.candidates.interest_of or ranked.candidates.rows_from(Neighbours.name)
    return f"{' and '.join(known)}, then {leading}" if found_any else leading


def notes_on(ranked: Ranked) -> list[str]:
    notes = list(ranked.context.weighting.notes)
    if _fell_back(ranked):
        notes.append(f"Too little is known of this reader, so the list is based on {basis_of(ranked)}.")
    if ranked.candidates.partial:
        notes.append("Part of the engine failed or timed out, so some articles may be missing.")
    return notes


def why_short(ranked: Ranked) -> str:
    context, count = ranked.context, len(ranked.order)
    if not context.statistics.size and not count:
        return "The catalogue is empty: add articles with `esrec index FILE`."
    if count >= context.request.t:
        return f"Only the best {count} candidates are ranked: raise t to page further."
    found = f"Only {count} article{' was' if count == 1 else 's were'}" if count else "No article was"
    within = " within the filters and exclusions" if context.request.is_filtered else ""
    unread = ", leaving out what is already read" if context.profile.history and context.kind != "search" else ""
    return f"{found} found for {BASES.get(context.kind, 'this reader')}{within}{unread}."


def _fell_back(ranked: Ranked) -> bool:
    return Leading.name in ranked.candidates.sources
