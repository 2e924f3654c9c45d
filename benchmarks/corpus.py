"""Give the ACL Anthology's real titles and abstracts synthetic counts, references and libraries, from a fixed seed."""

import gzip
import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import get_args

from esrec import Recommender
from esrec.engine.indices import IndexKind, alias_of, mappings_of
from esrec.types.article import Article
from tests.paths import SHARED

LIBRARY_SIZE = 30
NEIGHBOURHOOD = 600  # papers that are near in the file share a venue and year, which stands in for a field
FAME = list(accumulate(1 / (rank + 5) for rank in range(NEIGHBOURHOOD)))


def papers() -> list[Article]:
    with gzip.open(SHARED / "data/acl-anthology.jsonl.gz", "rt", encoding="utf-8") as file:
        kept = ("id", "title", "abstract", "authors", "venue", "year")
        return [{key: paper[key] for key in kept if key in paper} for paper in map(json.loads, file)]


def article_id(papers: list[Article], row: int) -> str:
    copy, row = divmod(row, len(papers))
    return f"{papers[row]['id']}~{copy}" if copy else papers[row]["id"]


def write_articles(path: Path, papers: list[Article], copies: int = 1, references: int = 0) -> Path:
    """Each further copy has its own ids and titles, so that none merges."""
    chance = random.Random(1)
    with path.open("w", encoding="utf-8") as file:
        for row in range(copies * len(papers)):
            copy, paper = row // len(papers), papers[row % len(papers)]
            article = paper | {
                "id": article_id(papers, row),
                "title": f"{paper['title']} ({copy})" if copy else paper["title"],
                "citations": int(chance.lognormvariate(2, 1.5)),
                "downloads": int(chance.lognormvariate(5, 1.2)),
            }
            if references and row > 5 * NEIGHBOURHOOD:
                rows = _famous_near(chance, row - chance.randint(1, 5) * NEIGHBOURHOOD, references)
                article["references"] = [article_id(papers, cited) for cited in rows]
            file.write(json.dumps(article) + "\n")
    return path


def libraries(papers: list[Article], readers: int, copies: int = 1) -> Iterator[tuple[str, list[str]]]:
    chance = random.Random(2)
    for reader in range(readers):
        rows = _famous_near(chance, chance.randrange(copies * len(papers) - NEIGHBOURHOOD), LIBRARY_SIZE)
        yield f"reader-{reader}", [article_id(papers, row) for row in rows]


def write_events(path: Path, papers: list[Article], readers: int, copies: int = 1) -> Path:
    chance, start = random.Random(3), datetime(2024, 1, 1, tzinfo=UTC)
    with path.open("w", encoding="utf-8") as file:
        file.write("user,article,action,time\n")
        for user, library in libraries(papers, readers, copies):
            file.writelines(f"{user},{id},save,{start + timedelta(chance.randrange(700)):%F}\n" for id in library)
    return path


def drop(recommender: Recommender) -> None:
    """The catalogue, and what esrec keeps beside it."""
    name = recommender.settings.index
    for alias in (*(alias_of(kind, name) for kind in get_args(IndexKind)), *recommender.stores.vectors.aliases()):
        for index in mappings_of(recommender.connection, f"{alias}-v*"):
            recommender.connection.request("DELETE", f"/{index}")


def _famous_near(chance: random.Random, row: int, count: int) -> list[int]:
    first, chosen = row - row % NEIGHBOURHOOD, set[int]()
    while len(chosen) < count:
        chosen.update(chance.choices(range(first, first + NEIGHBOURHOOD), cum_weights=FAME))
    return sorted(chosen)
