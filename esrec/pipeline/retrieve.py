"""Stage 2: the candidates. One round trip serves all sources, and a second what they propose and criteria look up."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from esrec.context import Context
from esrec.engine.replies import is_partial
from esrec.pipeline.lookups import Lookups
from esrec.pipeline.proposals import with_proposed
from esrec.pipeline.versions import one_per_work
from esrec.ranking.candidates import Candidates
from esrec.retrieval.lineup import FALLBACKS, SOURCES
from esrec.retrieval.source import Finding, Findings, Source
from esrec.types.article import Json


def retrieve(context: Context) -> Candidates:
    lookups = Lookups(context)
    findings = _consult(context, SOURCES, lookups)
    if not context.bans_all_seen and any(_mostly_seen(context, finding) for finding in findings.values()):
        findings = _consult(replace(context, thorough=True), SOURCES, lookups)
    hits, candidates = _gather(context, findings, {}, lookups)
    if context.kind == "reader" and len(candidates.ids) < context.request.k:
        findings = {**findings, **_consult(replace(context, thorough=True), FALLBACKS, lookups)}
        _, candidates = _gather(context, findings, hits, lookups)
    return candidates


def of_portals_hits(context: Context, hits: Sequence[Json]) -> Candidates:
    """The sources only score them, and for an anonymous visitor they have nothing to go by."""
    lookups, found = Lookups(context), context.candidates(hits)
    findings = _consult(context, SOURCES, lookups, found.ids) if context.request.user else {}
    return _completed(found, findings, lookups)


def _consult(context: Context, sources: Sequence[Source], lookups: Lookups, known: Collection[str] = ()) -> Findings:
    sources = [source for source in sources if source.applies(context)]
    replies = lookups.send_with([source.searches(context) for source in sources], known)
    findings: dict[str, Finding] = {}
    for source, own in zip(sources, replies, strict=True):
        finding = source.read(context, own, findings)
        findings[source.name] = replace(finding, partial=True) if any(map(is_partial, own)) else finding
    return findings


def _mostly_seen(context: Context, finding: Finding) -> bool:
    return sum(id in context.seen for id in context.schema.ids(finding.hits)) > len(finding.hits) / 2


def _gather(
    context: Context, findings: Findings, earlier: Mapping[str, Json], lookups: Lookups
) -> tuple[dict[str, Json], Candidates]:
    """Each article's first hit by its id, and the candidates that those make."""
    hits, excluded = dict(earlier), context.excluded
    for finding in findings.values():
        for id, hit in zip(context.schema.ids(finding.hits), finding.hits, strict=True):
            if id and id not in excluded:
                hits.setdefault(id, hit)
    hits, partial = with_proposed(context, findings, hits, lookups)
    found = context.candidates(list(hits.values()))
    return hits, one_per_work(context, _completed(found, findings, lookups, partial))


def _completed(found: Candidates, findings: Findings, lookups: Lookups, partial: bool = False) -> Candidates:
    return replace(
        found,
        sources={name: finding.scores for name, finding in findings.items()},
        interest_of={id: interest for finding in findings.values() for id, interest in finding.interest_of.items()},
        matched_interests={text for finding in findings.values() for text in finding.matched_interests},
        fetched=lookups.answers_for(found.ids),
        partial=partial or any(finding.partial for finding in findings.values()),
    )
