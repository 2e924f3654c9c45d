"""Other scripts, parallel titles, and models beside the default."""

import json
import logging
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path

from esrec import Recommender
from esrec.config import DEFAULT_MODEL
from esrec.embedding.model import Passage, load_model
from esrec.errors import ModelUnavailable
from tests.catalogue import ids
from tests.integration.test_meaning import papers
from tests.paths import CASES, SHARED


def converted(name):
    """Return the folder of a model's ONNX form, which the hub may not have."""
    folder = user_cache_path("esrec-tests", ensure_exists=True) / Path(name).name
    with FileLock(f"{folder}.lock"):
        if not (folder / "onnx/model.onnx").exists():
            subprocess.run([sys.executable, SHARED / "tools/to_onnx.py", name, folder], check=True)
    return str(folder)


@pytest.mark.analysis
def test_marks_widths_and_kinds_of_characters_make_no_difference(empty):
    empty.index([CASES / "non-latin-accents.jsonl", CASES / "traditional-chinese.jsonl"])
    empty.index([{"id": "wide", "title": "Ｃ＋＋ and ＢＥＲＴ"}, {"id": "old", "title": "Ὁ λόγος τοῦ ἀνθρώπου"}])
    found = {
        "ΙΣΤΟΡΙΑ": "el",
        "الموانئ": "ar1",
        "ادارة": "ar2",
        "נמלים": "he",
        "учет": "ru",
        "ΛΟΓΟΣ AND ανθρωπου": "old",
    }
    found |= {"货运量预测": "zt", '"台湾港口"': "zt", "長江": "zs", "C++": "wide", "ｂｅｒｔ": "wide"}
    assert {query: ids(empty.search(query)) for query in found} == {query: [id] for query, id in found.items()}
    assert ids(empty.recommend(text="台湾的港口货运量")) == ["zt"]
    assert empty.search("货运量").hits[0].highlights == {"title": [(4, 7)]}
    assert empty.search("ΙΣΤΟΡΙΑ").hits[0].highlights == {"title": [(2, 9)]}


def test_a_record_that_names_no_language_is_found_by_that_of_its_title(empty):
    titles = {
        "zh": "基于BERT的文本分类",
        "ja": "日本語の形態素解析",
        "en": "The α-helix of proteins",
        "de": "Hörverlust",
    }
    empty.index([{"id": id, "title": title, "year": 2020} for id, title in titles.items()])
    empty.index([{"id": "stated", "title": "長江", "language": "ja", "year": 2020}])
    found = {language: sorted(ids(empty.search("year:2020", language=language))) for language in titles}
    assert found == {"zh": ["zh"], "ja": ["ja", "stated"], "en": ["en"], "de": []}


def test_parallel_titles_are_kept_and_searched(empty, tmp_path):
    dspace = tmp_path / "dspace.csv"
    dspace.write_text(
        "id,dc.title[es],dc.title[en],dc.description.abstract[es],dc.description.abstract[en]\n"
        "muelle,Colas en el muelle,Queues at the quay,Los coches esperan.,Cars wait for hours.\n"
    )
    empty.index([CASES / "identifiers.nbib", dspace, {"id": "two", "doi": "10.5555/two", "title": "长江水质"}])
    empty.index([{"doi": "10.5555/two", "title": "Water quality of the Yangtze"}], source="another")
    assert empty.search("Maschinenraum").hits[0].article["other_titles"] == ["Hörverlust im Maschinenraum."]
    assert ids(empty.search('"cars wait"')) == ids(empty.search("title:quay")) == ["muelle"]
    for title in ("长江水质", "Water quality of the Yangtze"):
        assert [(hit.id, hit.exact_match) for hit in empty.search(title)] == [("two", True)]


@pytest.mark.shared
def test_english_finds_wanfangs_chinese_papers_also_by_meaning(engine_url, new_index):
    recommender = Recommender(engine_url, new_index, embedding_model=DEFAULT_MODEL)
    path = SHARED / "exports/cnki/wanfang-noteexpress.net"
    recommender.index(path)
    records = path.read_text().lower().split("{reference type}")
    assert recommender.search('"breast cancer"').total == sum("breast cancer" in record for record in records) > 0
    assert recommender.search("mammary tumour").hits


def test_a_catalogue_in_a_language_that_the_model_does_not_know_says_so(engine_url, new_index, caplog):
    recommender = Recommender(engine_url, new_index, embedding_model=DEFAULT_MODEL)
    with caplog.at_level(logging.WARNING):
        recommender.index(papers()[5:7])
        assert not caplog.text
        recommender.index(CASES / "traditional-chinese.jsonl")
    assert "paraphrase-multilingual" in caplog.text


@pytest.mark.shared
@pytest.mark.analysis
def test_across_languages_meaning_beats_a_stray_word(engine_url, new_index):
    model = converted("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    recommender = Recommender(engine_url, new_index, embedding_model=model)
    titles = {"meant": "高校图书馆座位管理研究", "stray": "大学的Management课程教学改革", "far": "长江流域水质研究"}
    recommender.index({"id": id, "title": title} for id, title in titles.items())
    assert ids(recommender.search("seat management in university libraries"))[0] == "meant"


@pytest.mark.shared
def test_e5_has_its_prompts_and_finds_no_meaning_in_nonsense(engine_url, new_index):
    name = converted("intfloat/e5-small-v2")
    model, title = load_model(name), "Bleaching of coral reefs"
    assert model.vector(title) == pytest.approx(model._vector(f"query: {title}"))
    assert model.vectors([Passage(title)])[0] == pytest.approx(model._vector(f"passage: {title}"))
    recommender = Recommender(engine_url, new_index, embedding_model=name)
    recommender.index(papers())
    assert {"infarction", "coronary"} <= set(ids(recommender.search("heart attack"))[:3])
    assert ids(recommender.recommend("reef"))[0] == "polyps"
    assert [recommender.search(query).hits for query in ("xylophone tuning", "grbl snorf")] == [[], []]


@pytest.fixture
def described(tmp_path):
    """Make a folder of the default model's weights, under another hash and with these descriptions."""

    def folder(files):
        for file in ("onnx/model_quantized.onnx", "tokenizer.json"):
            shutil.copy(hf_hub_download(DEFAULT_MODEL, file), tmp_path)
        with (tmp_path / "tokenizer.json").open("a") as tokenizer:
            tokenizer.write("\n")
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        return str(tmp_path)

    return folder


def test_a_models_own_pooling_and_prompts_are_used(described):
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    prompts = {"prompts": {"query": "Find: "}}
    model = load_model(described({"1_Pooling/config.json": pooling, "config_sentence_transformers.json": prompts}))
    [prompted] = model.vectors([Passage("Find: coral reefs")])
    assert model.vector("coral reefs") == pytest.approx(prompted)
    assert np.dot(prompted, load_model(DEFAULT_MODEL).vector("Find: coral reefs")) < 0.9


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "does not say how its tokens are pooled"),
        ({"1_Pooling/config.json": {"pooling_mode_weightedmean_tokens": True}}, "another way"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "Dense"),
    ],
)
def test_a_model_that_would_be_run_wrongly_is_refused(described, files, reason):
    with pytest.raises(ModelUnavailable, match=reason):
        load_model(described(files))
