"""Made format-1.json. It runs against release 0.1.0: python write_format_1.py URL > format-1.json"""

import json
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from esrec import Event, Recommender

NAME = "stored-catalogue"
TOPICS = {"coral": "coral reef bleaching lagoon polyp algae", "opera": "opera aria libretto soprano chorus tenor"}


def fill(recommender, folder):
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
    recommender.index(
        [*articles, {"title": "Moss roofs", "authors": ["Rao KV"], "year": 2001}], authors=folder / "authors.csv"
    )
    day = datetime(2024, 3, 1, tzinfo=UTC)
    events = [Event(user, name) for user in ("bo", "cy") for name in ("coral-1", "opera-5", "10.5555/later")]
    events += [Event("ann", "10.5555/coral.1", time=day), Event("ann", "coral-2", rating=1, time=day)]
    recommender.import_events([*events, Event("ann", "coral-3", "view", seconds=60, time=day)])
    recommender.import_events(folder / "library.bib", user="ann")
    recommender.set_profile("dee", weights="latest", interests=["baroque opera"])
    from esrec.ranking.profile import Defaults as Fitted

    recommender.ranker.profiles.save_defaults(Fitted({"similarity": 0.3, "recentness": 0.2, "coread": 0.5}, 0.75, 0.1))


def dump(recommender):
    """The engine does not keep a profile's indexed fields in its source, so they are taken as they were sent."""
    from esrec.engine import profiles

    connection, indices = recommender.connection, {}
    for name, body in connection.request("GET", f"/*{NAME}*").items():
        connection.refresh(name)
        documents = {hit["_id"]: hit["_source"] for hit in connection.scan(name, {})}
        for id, source in documents.items():
            if "profile" in source:
                documents[id] = profiles._document(recommender.readers.load(source["profile"]["user"])[0])
        indices[name] = {"aliases": body["aliases"], "mappings": body["mappings"], "documents": documents}
    for name in indices:
        connection.request("DELETE", f"/{name}")
    return indices


if __name__ == "__main__":
    old = Recommender(sys.argv[1], NAME, analyzer="stop")
    with tempfile.TemporaryDirectory() as folder:
        fill(old, Path(folder))
    exported = old.export_profile("ann")
    print(json.dumps({"export": exported, "indices": dump(old)}))
