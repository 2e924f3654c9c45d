import json
import random
from datetime import UTC, datetime
from heapq import nlargest

import pytest

from esrec import Event
from esrec.errors import InvalidRequest
from esrec.evaluation.comparison import compare
from esrec.evaluation.runs import evaluation_run
from esrec.evaluation.splits import hold_out
from esrec.evaluation.tuning import tune
from esrec.types.profile import Fit, Tuned
from esrec.types.report import ignore_progress
from tests import catalogue


@pytest.mark.slow
def test_tuning_replaces_bad_defaults_and_keeps_good_ones(fresh):
    fresh.import_events(catalogue.events(150))
    profile = fresh.export_profile("reader-1")
    fresh.stores.profiles.save_defaults(Tuned({"reader": Fit({"recentness": 50}, 0.5)}))
    first = tune(fresh)
    assert first.stored and first.by_time and first.after > 1.5 * first.before
    assert set(nlargest(2, first.defaults.fits["reader"].weights, key=first.defaults.fits["reader"].weights.get)) == {
        "coread",
        "interest",
    }
    assert fresh.recommend(user="newcomer").weights_source == "tuned"
    assert fresh.recommend(user="reader-1").v == first.defaults.fits["reader"].v
    assert not tune(fresh).stored
    assert fresh.export_profile("reader-1") == profile
    assert not fresh.connection.request("GET", f"/esrec-trial-*{fresh.settings.index}*/_alias")


def test_tuning_needs_readers(fresh):
    with pytest.raises(InvalidRequest, match="Import more feedback"):
        tune(fresh)


def test_held_out_events_and_later_citations_do_not_leak(fresh):
    def on(year, user, article):
        return Event(user, article, time=datetime(year, 1, 1, tzinfo=UTC))

    events = [on(2000, f"u{u}", f"coral-{n}") for u in range(5) for n in (0, 1, 2, 4)]
    events += [on(2010, f"u{u}", "coral-3") for u in range(5)]
    fresh.import_events(events)
    with evaluation_run(fresh.pipeline, hold_out(events), 10, ignore_progress) as trial:
        assert trial.gains["u0"] == {"coral-3": 1}
        assert "coral-3" not in trial.stores.profiles.counts.get().readers
        reader = next(trial.readers("fitted"))
        found = trial.rank(reader).case.features
    assert "coral-3" not in reader.most_coread
    articles = {article["id"]: article for article in catalogue.articles()}
    for id, citations in zip(found.ids, found.indicators["citations"], strict=True):
        later = sum(id in other["references"] and other["year"] > 2000 for other in articles.values())
        assert articles[id]["year"] <= 2000
        assert citations == max(articles[id]["citations"] - later, 0)


def test_the_default_beats_content_where_readers_keep_to_circles(stocked):
    methods = compare(stocked, hold_out(catalogue.events()), readers=30).methods
    assert len(methods) == 9
    assert methods["default"].metrics["ndcg"].low > methods["content order (CB)"].metrics["ndcg"].high
    assert methods["content order (CB)"].p < 0.01 and 0 < methods["default"].coverage <= 1


def test_evaluate_with_simulated_readers_draws_both_figures(fresh, cli, tmp_path):
    printed = json.loads(cli("evaluate", "--simulate", "--json", "--figures", "out", "--image", "svg").stdout)
    assert (printed["simulated"], printed["readers"], len(printed["over_time"])) == (True, 3, 5)
    for name in ("precision-recall", "ndcg"):
        assert "Simulated readers" in (tmp_path / f"out/{name}.svg").read_text()


@pytest.mark.slow
def test_references_alone_let_texts_and_related_articles_be_tuned_and_evaluated(empty, cli, monkeypatch):
    monkeypatch.setattr("esrec.evaluation.tuning.LEAST_REQUESTS", 10)
    empty.index(
        article | {"references": [f"{article['id'].split('-')[0]}-{cited}" for cited in range(5)]}
        for article in catalogue.articles()
    )
    tuning = tune(empty)
    assert tuning.uses.keys() == {"text", "related"} and tuning.uses["text"].stored
    assert empty.recommend(text="coral reef").weights_source == "tuned"
    assert empty.recommend(user="newcomer").weights_source == "default"
    rows = json.loads(cli("evaluate", "--json").stdout)["uses"]
    assert rows["text"]["default"]["mean"] > 2 * rows["text"]["content"]["mean"]
    assert "related articles" in cli("evaluate").stdout and "Texts: held out" in cli("tune").stdout


@pytest.mark.slow
def test_tuning_on_random_saves_stores_nothing(fresh):
    chance, everything = random.Random(5), [article["id"] for article in catalogue.articles()]
    fresh.import_events(Event(f"u{n}", id) for n in range(120) for id in chance.sample(everything, 10))
    assert not tune(fresh).uses["reader"].stored
    assert "reader" not in fresh.stores.profiles.load_tuned().fits


def test_tuned_weights_can_be_reset(fresh, cli):
    fresh.stores.profiles.save_defaults(Tuned({"reader": Fit({"recentness": 50}, 0.5)}))
    cli("tune", "--reset")
    assert json.loads(cli("recommend", "--json").stdout)["weights_source"] == "default"


def test_rounds_on_a_labelled_file_find_the_relevant_articles_and_draw_both_figures(fresh, cli, tmp_path):
    def label(id):
        return int(id.startswith("coral") and int(id.split("-")[1]) % 2)

    rows = [f"{article['doi']},{article['title']},{label(article['id'])}" for article in catalogue.articles()]
    (tmp_path / "review.csv").write_text("\n".join(["doi,title,label_included", *rows, "10.5555/absent,Absent,1"]))
    arguments = ["evaluate", "--rounds", "review.csv", "--starts", 3]
    printed = json.loads(cli(*arguments, "--json", "--figures", "out", "--image", "svg").stdout)
    assert (printed["starts"], printed["relevant"], printed["unindexed"]) == (3, 40, 1)
    found = [point["default"]["recall"]["mean"] for point in printed["curves"].values()]
    assert len(found) == 5 and found == sorted(found) and found[0] <= 10 / 39 and found[-1] > 0.9
    assert all("Round" in (tmp_path / f"out/{name}.svg").read_text() for name in ("precision-recall", "ndcg"))
    assert "Found after round" in cli(*arguments).output
    assert not fresh.stores.events.users()

    (tmp_path / "review.csv").write_text("\n".join(["doi,title,decision", *rows]))
    assert "--map label=COLUMN" in cli(*arguments, status=1).output
    assert "40 relevant articles" in cli(*arguments, "--map", "label=decision").output
