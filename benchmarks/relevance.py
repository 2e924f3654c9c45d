"""Score the default on a relevance set, before and after tuning: python -m benchmarks.relevance SET"""

import csv
import time
from collections import defaultdict

import click
import numpy as np

from benchmarks import corpus
from esrec import Recommender
from esrec.evaluation.metrics import score
from esrec.evaluation.tuning import tune
from esrec.formats.articles import ArticleFile
from esrec.types.article import Record
from tests.paths import SHARED


def report(label: str, recommender: Recommender, wanted: dict[str, dict[str, float]]) -> None:
    lists = {user: [hit.id for hit in recommender.recommend(user=user).hits] for user in wanted}
    precision, recall, ndcg, _ = np.mean([score(lists[user], gains, 10) for user, gains in wanted.items()], axis=0)
    print(f"{label}: precision {precision:.4f}, recall {recall:.4f}, NDCG {ndcg:.4f}", flush=True)


def unread_reach(recommender: Recommender, users: list[str]) -> None:
    """Adds the IEEE VIS papers of 2021, which no reader of the set has read or cited."""
    later = [item.article for item in ArticleFile(SHARED / "data/vispubdata.csv") if isinstance(item, Record)]
    kept = ("doi", "title", "abstract", "authors", "year", "references")
    new = {a["doi"]: {key: a[key] for key in kept if key in a} | {"citations": 0} for a in later if a["year"] == 2021}
    recommender.index(new.values())
    lists = [new.keys() & {hit.id for hit in recommender.recommend(user=user).hits} for user in users]
    print(
        f"Of {len(new)} new, unread papers, {len(set().union(*lists))} reach some reader's top 10; "
        f"{sum(map(bool, lists)) / len(lists):.0%} of the lists hold one."
    )


@click.command()
@click.argument("name", metavar="SET")
@click.option("--shards", default=1, show_default=True)
@click.option("--keep", is_flag=True, help="Keep the index, named relevance-SET, for `esrec evaluate`.")
def main(name: str, shards: int, keep: bool) -> None:
    """SET is a folder of the shared material's relevance/: vis or citeulike-a. Only train.csv is learned from."""
    folder, wanted = SHARED / "relevance" / name, defaultdict(dict)
    with (folder / "test.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            wanted[row["user"]][row["article"]] = 1.0
    recommender = Recommender(index=f"relevance-{name}", shards=shards)
    corpus.drop(recommender)
    recommender.index(folder / "articles.jsonl")
    started = time.perf_counter()
    recommender.import_events(folder / "train.csv")
    report(f"Imported in {time.perf_counter() - started:.0f} s. Untuned", recommender, wanted)
    started = time.perf_counter()
    tune(recommender)
    report(f"Tuned in {time.perf_counter() - started:.0f} s", recommender, wanted)
    if not keep:
        if name == "vis":
            unread_reach(recommender, list(wanted))
        corpus.drop(recommender)


if __name__ == "__main__":
    main()
