"""Make a set to choose constants on, from a relevance set's articles.jsonl and train.csv alone.

python -m benchmarks.validation SET FOLDER writes it in the same form, so the same script can measure it.
"""

import csv
import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import click

from tests.paths import SHARED

HELD_OUT_YEARS = 3
MOST_REQUESTS = 500
LEAST_TITLES = 30  # that have a word, for it to be a common one
PLAIN_WORDS = {"from", "with", "using", "based", "towards", "through", "their", "between", "what", "into"}


def citation_requests(earlier: dict, later: list) -> dict[str, list]:
    cited = [[id for id in article.get("references", ()) if id in earlier] for article in later]
    drafts = [
        {"text": f"{article['title']}. {article.get('abstract', '')}", "relevant": ids}
        for article, ids in zip(later, cited, strict=True)
        if len(ids) >= 3
    ]
    together = defaultdict(Counter)
    for ids in cited:
        for id in ids:
            together[id].update(other for other in ids if other != id)
    related = [
        {"like": [id], "relevant": [other for other, n in counts.items() if n >= 2]} for id, counts in together.items()
    ]
    return {"drafts": drafts, "related": [request for request in related if len(request["relevant"]) >= 3]}


def one_word_searches(articles: dict, wanted: dict[str, list[str]], chance: random.Random) -> list:
    words = {id: set(re.findall("[a-z]{4,}", a["title"].lower())) - PLAIN_WORDS for id, a in articles.items()}
    titles = Counter(word for found in words.values() for word in found)
    searches = []
    for user, ids in wanted.items():
        own = Counter(word for id in ids for word in words[id] if titles[word] >= LEAST_TITLES)
        if choices := sorted(word for word, count in own.items() if count >= 2):
            word = chance.choice(choices)
            searches.append({"user": user, "query": word, "relevant": [id for id in ids if word in words[id]]})
    return searches


@click.command()
@click.argument("name", metavar="SET")
@click.argument("folder", type=click.Path(path_type=Path))
def main(name: str, folder: Path) -> None:
    """Holds out the last three years where there are dates, and else a random fifth of the events."""
    source, chance = SHARED / "relevance" / name, random.Random(1)
    everything = [json.loads(line) for line in (source / "articles.jsonl").read_text("utf-8").splitlines()]
    events = list(csv.DictReader((source / "train.csv").read_text("utf-8").splitlines()))
    cut = max(article.get("year", 0) for article in everything) - HELD_OUT_YEARS
    later = [article for article in everything if article.get("year", cut) > cut]
    articles = {article["id"]: article for article in everything if article.get("year", cut) <= cut}
    for id in (id for article in later for id in article.get("references", ()) if id in articles):
        articles[id]["citations"] = max(articles[id].get("citations", 0) - 1, 0)

    train, held_out = [], defaultdict(list)
    for event in events:
        if int(event["time"][:4]) <= cut if "time" in event else chance.random() < 0.8:
            train.append(event)
        elif event["article"] in articles:
            held_out[event["user"]].append(event["article"])
    known, sizes = {(event["user"], event["article"]) for event in train}, Counter(event["user"] for event in train)
    wanted = {user: [id for id in ids if (user, id) not in known] for user, ids in held_out.items() if sizes[user] >= 5}
    wanted = {user: ids for user, ids in wanted.items() if len(ids) >= 2}

    folder.mkdir(parents=True, exist_ok=True)
    requests = citation_requests(articles, later) | {"personal": one_word_searches(articles, wanted, chance)}
    files = {kind: chance.sample(found, min(len(found), MOST_REQUESTS)) for kind, found in requests.items() if found}
    for kind, rows in {"articles": articles.values(), **files}.items():
        (folder / f"{kind}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    scored = chance.sample(sorted(wanted), min(len(wanted), MOST_REQUESTS))
    for part, rows in (("train", train), ("test", [{"user": u, "article": id} for u in scored for id in wanted[u]])):
        with (folder / f"{part}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main()
