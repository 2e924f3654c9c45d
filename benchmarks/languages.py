"""Search Chinese abstracts in English with a multilingual model: python -m benchmarks.languages MODEL"""

import click

from benchmarks import corpus
from esrec import Recommender
from tests.catalogue import ids
from tests.paths import SHARED

# Model-labelled: twenty of the CSL abstracts were drawn at random, and a query was written from each one's title.
QUERIES = {
    "dev-31": "how preparation affects an electrolyte film on an anode substrate",
    "dev-71": "self-serving acquisitions by controlling shareholders of listed companies",
    "dev-86": "elements of poster design",
    "dev-438": "removing nitrogen and phosphorus from sewage at the same time",
    "dev-523": "fungicide trial against powdery mildew on roses",
    "dev-624": "synthesis of amsacrine",
    "dev-626": "synthesis of brominated methylphenol",
    "dev-772": "effect of Maillard reaction products on gut microbes",
    "dev-868": "reform of physical education in universities",
    "dev-969": "college systems of American, British and German universities compared",
    "test-156": "diagnosis of tuberculosis in cattle",
    "test-303": "hydrothermal zinc molybdate microcrystals and their photoluminescence",
    "test-551": "antioxidant activity of coix seed during fermentation",
    "test-573": "theory for China's sports reform after the 2008 Olympics",
    "test-727": "an efficient, low-consumption taphole drilling machine",
    "test-757": "ethics of forcing farmers to move into apartment blocks",
    "test-785": "opening greenhouse windows automatically with sensors",
    "test-898": "live load ratio of cables and girders in extradosed bridges",
    "test-906": "controlling a mobile hood car for hot steel slag",
    "test-951": "surface water risks and emergency facilities of petrochemical plants",
}


@click.command()
@click.argument("model")
def main(model: str) -> None:
    """Report where each query's paper comes among 2,000."""
    recommender = Recommender(index="benchmark-languages", embedding_model=model)
    recommender.index(SHARED / "data/csl-chinese.jsonl")
    places = []
    for id, query in QUERIES.items():
        found = ids(recommender.search(query, k=100))
        places.append(found.index(id) + 1 if id in found else None)
        print(places[-1] or "-", query)
    for depth in (1, 10):
        print(f"In the top {depth}: {sum(bool(place and place <= depth) for place in places)} of {len(places)}")
    corpus.drop(recommender)


if __name__ == "__main__":
    main()
