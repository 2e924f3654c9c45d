"""Stage 2: the candidates. One round trip serves all sources, and a second fetches what they proposed by id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from esrec.context import Context
from esrec.engine.connection import Search, batched, hits_of, is_partial
from esrec.engine.fields.schema import Schema
from esrec.engine.queries.clauses import MOST_TERMS
from esrec.engine.refusals import blamed_on
from esrec.errors import EngineError, MissingIndex
from esrec.model.json import Json
from esrec.ranking.candidates import Candidates
from esrec.retrieval.lineup import FALLBACKS, SOURCES
from esrec.retrieval.source import Finding, Source

FILTERED_REACH = 20  # with a filter, look this many times further down a list of ids for ones that pass


@dataclass(frozen=True)
class _Gathered:
    ids: Sequence[str] = ()
    hits: Sequence[Json] = ()
    findings: Mapping[str, Finding] = field(default_factory=dict)  # by source
    partial: bool = False

    def with_hits(self, schema: Schema, hits: Sequence[Json]) -> "_Gathered":
        known = set(self.ids)
        new = [(id, hit) for id, hit in zip(schema.ids(hits), hits, strict=True) if id not in known]
        return replace(self, ids=[*self.ids, *(id for id, _ in new)], hits=[*self.hits, *(hit for _, hit in new)])


def retrieve(context: Context) -> Candidates:
    gathered = _gather(context, SOURCES, _Gathered())
    if context.kind == "reader" and len(gathered.ids) < context.request.k:
        gathered = _gather(context, FALLBACKS, gathered)
    findings = gathered.findings
    return replace(
        context.stores.catalog.candidates(gathered.hits, context.columns),
        sources={name: finding.scores for name, finding in findings.items()},
        interest_of={id: interest for finding in findings.values() for id, interest in finding.interest_of.items()},
        partial=gathered.partial,
    )


def _gather(context: Context, sources: Sequence[Source], gathered: _Gathered) -> _Gathered:
    sources = [source for source in sources if source.applies(context)]
    replies, partial = _send(context, [source.searches(context) for source in sources])
    findings = {source.name: source.read(context, own) for source, own in zip(sources, replies, strict=True)}
    gathered = replace(gathered, findings={**gathered.findings, **findings}, partial=gathered.partial or partial)
    for finding in findings.values():
        gathered = gathered.with_hits(context.schema, finding.hits)
    return gathered if context.window is not None else _with_proposed(context, list(findings.values()), gathered)


def _with_proposed(context: Context, findings: Sequence[Finding], gathered: _Gathered) -> _Gathered:
    t, known = context.request.t, set(gathered.ids)
    proposals = [[id for id in _within_reach(context, finding) if id not in known] for finding in findings]
    if not (wanted := list(dict.fromkeys(chain.from_iterable(proposals)))):
        return gathered
    words_query = next((found.words_query for found in gathered.findings.values() if found.words_query), None)
    [replies], partial = _send(
        context, [[context.scope.among(ids, words_query) for ids in batched(wanted, MOST_TERMS)]]
    )
    hits = [hit for reply in replies for hit in hits_of(reply)]
    passed = dict(zip(context.schema.ids(hits), hits, strict=True))
    for ids in proposals:
        gathered = gathered.with_hits(context.schema, [passed[id] for id in ids if id in passed][:t])
    return replace(gathered, partial=gathered.partial or partial)


def _within_reach(context: Context, finding: Finding) -> Iterator[str]:
    t = context.request.t
    reach = min(t * FILTERED_REACH, max(t, MOST_TERMS)) if context.request.is_filtered else t
    return islice((id for id in finding.proposed if id not in context.scope.banned), reach)


def _send(context: Context, groups: Sequence[Sequence[Search]]) -> tuple[list[list[Json]], bool]:
    """The replies of each group, and whether any is partial."""
    try:
        replies = context.stores.connection.searches(list(chain.from_iterable(groups)))
    except (EngineError, MissingIndex) as error:
        raise blamed_on(context.request, context.settings.index, error) from None
    remaining = iter(replies)
    return [list(islice(remaining, len(group))) for group in groups], any(map(is_partial, replies))
