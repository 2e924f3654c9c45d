"""A small made-up catalogue whose right answers are easy to see."""

import random
from datetime import UTC, datetime, timedelta

from esrec import Event

TOPICS = {
    "graph": "graph layout node edge force bundling planar drawing crossing hierarchy adjacency spring",
    "coral": "coral reef bleaching ocean algae polyp lagoon acidification plankton tide symbiont atoll",
    "opera": "opera aria libretto soprano baroque orchestra overture chorus tenor recitative stage score",
}
PER_TOPIC = 80


def articles():
    """Ids are like "coral-7". Within a topic, the first and second halves use different sub-topic words."""
    chance = random.Random(1)
    made = []
    for topic, vocabulary in TOPICS.items():
        for number in range(PER_TOPIC):
            words = vocabulary.split()
            special = [f"{topic}{'ab'[number % 2]}{letter}" for letter in "cdefgh"]
            made.append(
                {
                    "id": f"{topic}-{number}",
                    "doi": f"10.5555/{topic}.{number}",
                    "title": " ".join([topic, *chance.sample(words, 3), f"part{number}"]).capitalize(),
                    "abstract": " ".join(chance.choices(words, k=20) + chance.sample(special, 4)),
                    "authors": [f"Writer {topic}{number % 20}"],
                    "venue": f"Journal {'ABC'[number % 3]}",
                    "type": "article" if number % 4 else "conference",
                    "language": "en" if number % 5 else "de",
                    "year": 1985 + number // 2,
                    "month": 1 + number % 12,
                    "citations": int(chance.lognormvariate(3, 1.5)),
                    "downloads": int(chance.lognormvariate(6, 1)),
                    "references": [f"{topic}-{cited}" for cited in chance.sample(range(number), min(number, 2))],
                }
            )
    return made


def events(readers=90):
    """Readers keep to circles of 16 articles that have nothing else in common, so only co-reading can find them."""
    chance = random.Random(2)
    made = []
    for reader in range(readers):
        topic, circle = list(TOPICS)[reader % 3], reader // 3 % 5
        for number in chance.sample(range(circle, PER_TOPIC, 5), 10):
            time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=chance.randrange(360))
            made.append(Event(f"reader-{reader}", f"{topic}-{number}", time=time))
    return made


def ids(result):
    return [hit.id for hit in result.hits]


def topics(result):
    return [hit.id.split("-")[0] for hit in result.hits]
