"""Compare a pasted paragraph as a query and as a text, by content alone: python -m benchmarks.paragraphs"""

import json

import numpy as np

from benchmarks import corpus
from esrec import Recommender
from esrec.evaluation.metrics import score
from esrec.types.request import MAX_QUERY
from tests.catalogue import ids
from tests.paths import SHARED


def main() -> None:
    folder, recommender = SHARED / "relevance/vis", Recommender(index="benchmark-paragraphs")
    recommender.index(folder / "articles.jsonl")
    drafts = list(map(json.loads, (folder / "drafts.jsonl").read_text().splitlines()))
    ways = {
        "search": lambda text: recommender.search(text, weights="content"),
        "text=": lambda text: recommender.recommend(text=text, weights="content"),
    }
    for name, ask in ways.items():
        scores = [score(ids(ask(one["text"][:MAX_QUERY])), dict.fromkeys(one["relevant"], 1.0), 10) for one in drafts]
        print(f"{name}: NDCG@10 {np.mean(scores, axis=0)[2]:.4f} on {len(drafts)} drafts")
    corpus.drop(recommender)


if __name__ == "__main__":
    main()
