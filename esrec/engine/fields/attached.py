"""Read a portal's index, whose roles are named in the settings and whose values may need cleaning."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from esrec.config import Settings
from esrec.engine.fields.mapping import ID_FIELD, Field, values_at, values_of
from esrec.engine.fields.schema import Cells, Schema
from esrec.engine.queries.clauses import any_of, equal, having
from esrec.errors import ConfigError
from esrec.formats.values.text import plain
from esrec.types.article import COUNT_KEYS, LIST_KEYS, TEXT_KEYS, Article, Json, LevelTable
from esrec.types.identity import WORK, normal_doi, normal_name
from esrec.types.notices import NO_NOTICE, NOTICES

MOST_DOI_CLAUSES = 100  # the engine limits clauses
CITING = ("cites", "references")  # among DataCite's kinds of relation


class AttachedSchema(Schema):
    written_by_esrec = False

    def __init__(self, mappings: Mapping[str, Json], settings: Settings, venues: LevelTable | None = None) -> None:
        if not settings.fields:
            raise ConfigError(
                f"esrec did not create '{settings.index}', and does not know its fields. "
                f"Run `esrec attach {settings.index}`, or name another index with --index."
            )
        super().__init__(mappings, settings, venues)

    def article(self, hit: Json) -> Article:
        """Return the fields that have a role."""
        article: Article = {}
        for key in (*TEXT_KEYS, *LIST_KEYS):
            if key in self.roles and (texts := self.texts([hit], key)[0]):
                article[key] = texts if key in LIST_KEYS else texts[0]
        article |= {key: plain(article[key]) for key in ("title", "abstract") if key in article}
        if (notice := article.pop("notice", "")) not in NO_NOTICE:
            article["notice"] = notice if notice in NOTICES else "retracted"
        for key in COUNT_KEYS:
            if key in self.roles and not math.isnan(count := self._numbers([hit], key)[0]):
                article[key] = int(count)
        if "date" in self.roles and not math.isnan(date := self._numbers([hit], "date")[0]):
            article |= {"year": int(date // 12)} | ({} if date % 1 else {"month": int(date % 12) + 1})
        if works := self.texts([hit], "versions")[0]:
            article["work"] = works[0]
        return article

    def content(self, hit: Json) -> str:
        return plain("\n".join(str(value) for field in self.text for value in values_of(field, hit)))

    def other_names(self, hit: Json) -> list[str]:
        return [hit["_id"]]

    def named(self, names: Collection[str]) -> Json:
        dois = set(filter(None, map(normal_doi, names)))
        spellings = {*names, *dois}
        clauses = [having(field, spellings) for field in {self.roles["id"], ID_FIELD}]
        if dois and self.can_search("doi"):
            field = self.roles["doi"]
            as_urls = [f"https://doi.org/{doi}" for doi in dois]
            clauses.append(having(field, {*spellings, *as_urls, *(doi.upper() for doi in dois)}))
            if len(dois) <= MOST_DOI_CLAUSES:
                clauses += [equal(field, doi) for doi in dois]
        return any_of(clauses)

    def titled(self, titles: Sequence[str]) -> Json:
        return any_of([clause for title in titles for clause in self.title_phrases(title)])

    def title_phrases(self, text: str) -> list[Json]:
        return [equal(self.roles["title"], text)] if self.can_search("title") else []

    def _standard_roles(self) -> dict[str, Field]:
        return {}

    def _standard_text(self) -> list[str]:
        return [self.roles[role].path for role in ("abstract", "title", "keywords") if role in self.roles]

    def texts(self, hits: Sequence[Json], role: str) -> Cells:
        if role == "versions":
            return [[WORK + work for work in cell[:1]] for cell in super().texts(hits, "work")]
        by_relation = role == "references" and {"references", "relation"} <= self.roles.keys()
        cells = list(map(self._cited, hits)) if by_relation else super().texts(hits, role)
        if role == "doi":  # its field may hold other identifiers too
            return [list(filter(None, map(normal_doi, cell))) for cell in cells]
        if role == "references":
            return [[normal_name(text) for text in cell] for cell in cells]
        return cells

    def _cited(self, hit: Json) -> list[str]:
        """Pick the references from a list of related works, in which each has its kind of relation beside it."""
        paths = [self.roles[role].source.split(".") for role in ("references", "relation")]
        shared = [part for part, _ in takewhile(lambda pair: pair[0] == pair[1], zip(*paths, strict=False))]
        name, relation = (".".join(path[len(shared) :]) for path in paths)
        return [
            str(value)
            for related in values_at(hit.get("_source"), ".".join(shared))
            if any(str(kind).lower() in CITING for kind in values_at(related, relation))
            for value in values_at(related, name)
        ]
