"""Read a catalogue that esrec wrote."""

from collections.abc import Collection, Mapping, Sequence

from esrec.config import Settings
from esrec.engine.fields.mapping import Field, keyword, values_at
from esrec.engine.fields.schema import Cells, Schema
from esrec.engine.queries.clauses import any_of, exists, having
from esrec.types.article import ARTICLE_KEYS, BOOKKEEPING, FROM_GRAPH, Article, Json, LevelTable
from esrec.types.identity import KEY_FIELDS, normal_doi, spellings_of, title_digest
from esrec.types.people import keys_sought


class OwnSchema(Schema):
    written_by_esrec = True
    lacks_author_keys = True  # until the catalogue is known to have them all

    def __init__(self, mappings: Mapping[str, Json], settings: Settings, venues: LevelTable | None = None) -> None:
        super().__init__(mappings, settings, venues)
        if "spelling" in mappings[self.indices[0]]["properties"]["title"].get("copy_to", ()):
            self.unstemmed = self.fields["spelling"]

    def article(self, hit: Json) -> Article:
        source = hit["_source"]
        article = {key: value for key, value in source.items() if key not in BOOKKEEPING and value is not None}
        if source.get("work_notice"):
            article.setdefault("notice", source["work_notice"])
        if source.get("work"):
            article["versions"] = [id for id in source["work"].split("\n") if id != source["id"]]
        return article

    def content(self, hit: Json) -> str:
        article = hit["_source"]
        parts = [article.get("title"), article.get("abstract")]
        parts += [text for key in ("keywords", "other_titles", "other_abstracts") for text in article.get(key, ())]
        return "\n".join(filter(None, parts))

    def other_names(self, hit: Json) -> list[str]:
        keys = ("work_keys", "aliases", "plain_fingerprint", "fingerprint")
        return [name for key in keys for name in values_at(hit["_source"], key)]

    def named(self, names: Collection[str]) -> Json:
        spellings = {spelling for name in names for spelling in spellings_of(name)}
        of_versions = [having(keyword("work_keys"), dois)] if (dois := list(filter(normal_doi, spellings))) else []
        return any_of([*(having(keyword(path), spellings) for path in KEY_FIELDS), *of_versions])

    def titled(self, titles: Sequence[str]) -> Json:
        return having(self.fields["title_key"], list(map(title_digest, titles)))

    def title_phrases(self, text: str) -> list[Json]:
        return []

    def by_author(self, name: str) -> Json:
        """Match an author by their keys. Articles of format 1 have none until they are reindexed."""
        by_keys = {"terms": {"author_keys": keys_sought(name)}}
        if not self.lacks_author_keys:
            return by_keys
        has_no_keys = {"must": super().by_author(name), "must_not": exists(keyword("author_keys"))}
        return any_of([by_keys, {"bool": has_no_keys}])

    def _standard_roles(self) -> dict[str, Field]:
        """Return the roles whose fields exist. An index of an earlier format lacks some until it is written to."""
        paths = {name: name for name in (*ARTICLE_KEYS, *FROM_GRAPH, "arrived")}
        paths |= {"date": "published", "versions": "work"}
        return {role: self.fields[path] for role, path in paths.items() if path in self.fields}

    def _standard_text(self) -> list[str]:
        return ["text"]

    def texts(self, hits: Sequence[Json], role: str) -> Cells:
        if role == "versions":
            return [cell and cell[0].split("\n") for cell in self._cells(hits, role)]
        return super().texts(hits, role)
