"""Made format-2.json. It runs against release 0.2.0: python write_format_2.py URL > format-2.json"""

import json
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from esrec import Event, Recommender

NAME = "stored-catalogue"
TOPICS = {"coral": "coral reef bleaching lagoon polyp algae", "opera": "opera aria libretto soprano chorus tenor"}


def fill(recommender, folder):
    from esrec.model.profile import Fit, Tuned

    (folder / "authors.csv").write_text('author,level\n"Lind, Sara V.",3\n')
    (folder / "library.bib").write_text("@book{k, title={Soprano and tenor in the chorus}, year=1999}\n")
    articles = [
        {
            "id": f"{topic}-{n}",
            "doi": f"10.5555/{topic}.{n}",
            "title": " ".join([topic, *words.split()[n % 4 :][:3], f"part{n}"]),
            "authors": ["Sara Lind" if n == 0 else "Kiran Rao"],
            "year": 2010 + n,
            "citations": 3 * n,
            "references": [f"{topic}-0"] if n else [],
        }
        for topic, words in TOPICS.items()
        for n in range(6)
    ]
    others = [{"title": "Moss roofs", "authors": ["Rao KV"], "year": 2001}, {"id": "gone", "title": "Slate roofs"}]
    recommender.index([*articles, *others], authors=folder / "authors.csv")
    day = datetime(2024, 3, 1, tzinfo=UTC)
    events = [Event(user, name) for user in ("bo", "cy") for name in ("coral-1", "opera-5", "10.5555/later")]
    events += [Event("ann", "10.5555/coral.1", time=day), Event("ann", "coral-2", rating=1, time=day)]
    recommender.import_events([*events, Event("ann", "coral-3", "view", seconds=60, time=day), Event("eve", "opera-1")])
    recommender.import_events(folder / "library.bib", user="ann")
    recommender.set_profile("dee", weights="latest", interests=["baroque opera"])
    recommender.delete_profile("eve")
    recommender.correct("opera-2", venue="Opera Notes")
    recommender.remove("gone")
    for_texts = {"text": Fit({"similarity": 1}, 0.25)}
    recommender.stores.profiles.save_defaults(
        Tuned({"similarity": 0.3, "recentness": 0.2, "coread": 0.5}, 0.75, 0.1, for_texts)
    )


def record_writes(connection):
    """The engine keeps some fields out of a document's source, so documents are taken as they were sent."""
    sent, bulk = defaultdict(dict), connection.bulk

    def recording(index, operations, **params):
        for action, document in operations:
            [target] = action.values()
            sent[index][target["_id"]] = document
        return bulk(index, operations, **params)

    connection.bulk = recording
    return sent


def dump(connection, sent):
    """The k-NN field is left out, because each engine has its own type for it."""
    indices = {}
    for name, body in connection.request("GET", f"/*{NAME}*").items():
        [alias] = body["aliases"]
        body["mappings"].get("properties", {}).pop("nearby", None)
        documents = {id: {k: v for k, v in doc.items() if k != "nearby"} for id, doc in sent[alias].items() if doc}
        indices[name] = {"aliases": body["aliases"], "mappings": body["mappings"], "documents": documents}
        connection.request("DELETE", f"/{name}")
    return indices


if __name__ == "__main__":
    old = Recommender(sys.argv[1], NAME, analyzer="stop")
    writes = record_writes(old.connection)
    with tempfile.TemporaryDirectory() as folder:
        fill(old, Path(folder))
    exported = old.export_profile("ann")
    print(json.dumps({"export": exported, "indices": dump(old.connection, writes)}))
