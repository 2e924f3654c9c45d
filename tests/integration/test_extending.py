"""The architecture page's examples, added as it says."""

import re

import numpy as np

from esrec import Recommender
from esrec.criteria import criterion
from esrec.criteria.lineup import criteria_of
from esrec.pipeline import retrieve, stages
from esrec.ranking.scaling import relative
from esrec.retrieval import source
from tests.paths import ROOT


def example(name):
    page = (ROOT / "docs/architecture.md").read_text()
    [code] = re.findall(rf"```py\n(class {name}:.*?)```", page, re.S)
    names = vars(criterion) | vars(source) | {"np": np, "relative": relative}
    exec(code, names)
    return names[name]()


def test_a_new_criterion_and_a_new_source(stocked, engine_url, monkeypatch):
    monkeypatch.setattr(stages, "criteria_of", lambda settings: [*criteria_of(settings), example("WellReferenced")])
    monkeypatch.setattr(retrieve, "SOURCES", [example("CitedByLiked")])
    result = Recommender(engine_url, stocked.settings.index).recommend("coral-2", weights="referenced=1")
    assert [(hit.id, hit.criteria["referenced"].indicators) for hit in result.hits] == [
        ("coral-1", {"references": 1}),
        ("coral-0", {"references": 0}),
    ]
