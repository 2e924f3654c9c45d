"""Turns what sources propose by id or DOI into hits, through the same filters as any other candidate."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from esrec.context import Context
from esrec.engine.connection import Search, batched
from esrec.engine.queries.clauses import MOST_TERMS
from esrec.engine.replies import hits_of, is_partial
from esrec.pipeline.lookups import Lookups
from esrec.retrieval.source import Finding, Findings
from esrec.types.article import Json

FILTERED_REACH = 20  # with a filter, look this many times further down a list of ids for ones that pass


class Proposal(NamedTuple):
    names: list[str]  # best first
    quota: int
    must_match: bool


def with_proposed(
    context: Context, findings: Findings, known: Mapping[str, Json], lookups: Lookups
) -> tuple[dict[str, Json], bool]:
    """The known hits and the proposed ones by id, and whether the engine answered only in part."""
    proposals = [_proposal(context, finding, known) for finding in findings.values() if finding.proposed]
    words_query = next((finding.words_query for finding in findings.values() if finding.words_query), None)
    [replies] = lookups.send_with([_searches(context, proposals, words_query)], _foreseen(proposals, known))
    passed = _by_name(context, [hit for reply in replies for hit in hits_of(reply)], proposals)
    hits = dict(known)
    for proposal in proposals:
        found = (passed[name] for name in proposal.names if name in passed)
        for id, hit in islice(found, proposal.quota):
            hits.setdefault(id, hit)
    return hits, any(map(is_partial, replies))


def _proposal(context: Context, finding: Finding, known: Collection[str]) -> Proposal:
    quota = reach = finding.quota or context.request.t
    if context.request.is_filtered or finding.must_match:
        reach = min(quota * FILTERED_REACH, max(quota, MOST_TERMS))
    within_reach = islice((name for name in finding.proposed if name not in context.excluded), reach)
    return Proposal([name for name in within_reach if name not in known], quota, finding.must_match)


def _foreseen(proposals: Sequence[Proposal], known: Collection[str]) -> Collection[str]:
    """The ids of the candidates to be; or none, if there are more proposals than places."""
    if any(len(proposal.names) > proposal.quota for proposal in proposals):
        return ()
    return dict.fromkeys([*known, *(name for proposal in proposals for name in proposal.names)])


def _searches(context: Context, proposals: Sequence[Proposal], words_query: Json | None) -> list[Search]:
    searches = []
    for must_match in (False, True):
        names = dict.fromkeys(name for one in proposals if one.must_match == must_match for name in one.names)
        best = context.request.t if must_match else None
        searches += [context.scope.among(batch, words_query, best) for batch in batched(names, MOST_TERMS)]
    return searches


def _by_name(context: Context, hits: Sequence[Json], proposals: Sequence[Proposal]) -> dict[str, tuple[str, Json]]:
    """Each hit with its id, under that id and under its DOI."""
    ids = context.schema.ids(hits)
    passed = {id: (id, hit) for id, hit in zip(ids, hits, strict=True) if id not in context.excluded}
    unfound = (name for proposal in proposals for name in proposal.names if name not in passed)
    if "doi" in context.columns and any(name.startswith("10.") for name in unfound):
        dois = context.schema.candidates(hits, ["doi"]).lists["doi"]
        passed |= {cell[0]: passed[id] for id, cell in zip(ids, dois, strict=True) if cell and id in passed}
    return passed
