import csv
import gzip
import io
import json
import shlex
import socket
from unittest.mock import ANY

import click
import pytest

from esrec.cli.main import COMMANDS, main
from tests import catalogue

SHEET = "Paper,Year,Cited by,Notes\nCoral [bold]reefs[/bold],2020,5,x\n,2021,1,y\nCoral atolls,2022,9,z\n"


def test_index_names_the_columns_and_the_bad_record(cli, tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    result = cli("index", "sheet.csv", "--map", "title=Paper", status=1)
    assert "citations     <- Cited by" in result.stdout and "Added 2," in result.stdout
    assert "sheet.csv, line 3" in result.stderr
    assert "Coral [bold]reefs[/bold]" in cli("search", "coral").stdout


def test_an_unreadable_file_does_not_stop_the_others(cli, tmp_path):
    (tmp_path / "junk.bin").write_bytes(bytes(range(256)))
    (tmp_path / "good.jsonl.gz").write_bytes(
        gzip.compress("".join(json.dumps(a) + "\n" for a in catalogue.articles()).encode())
    )
    result = cli("index", "junk.bin", "good.jsonl.gz", status=1)
    assert "junk.bin" in result.stderr and "holds 240 articles" in result.stdout


def test_table_json_and_export_formats_agree(cli, fresh):
    asked = ("recommend", "--like", "coral-1", "--weights", "similarity=2,recentness=-1", "--years", "1990-", "-k", 3)
    expected = fresh.recommend("coral-1", weights={"similarity": 2, "recentness": -1}, years=(1990, None), k=3)
    assert json.loads(cli(*asked, "--json").stdout) == expected.to_dict() | {"request": ANY}
    titles = [hit.title for hit in expected.hits]
    assert [
        row["title"] for row in csv.DictReader(io.StringIO(cli(*asked, "--format", "csv").stdout.lstrip("\ufeff")))
    ] == titles
    for options in (["--explain"], ["--format", "bibtex"], ["--format", "ris"]):
        assert all(title in cli(*asked, *options).stdout for title in titles)


def test_the_export_of_a_search_says_when_it_is_only_a_part(cli, fresh):
    total = fresh.search("coral").total
    assert f"holds 10 of the {total} found" in cli("search", "coral", "--format", "ris").stderr
    whole = cli("search", "coral", "--format", "ris", "-k", total)
    assert whole.stdout.count("ER  - ") == total and "holds" not in whole.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "--like", "nope"], "esrec search"),
        (["search", "coral", "--weights", "fame=1"], "Unknown criterion"),
        (["search", "coral", "--weights", "similarity=0"], "All weights are 0"),
        (["search", "coral", "--weights", "similarity=inf"], "finite"),
        (["search", "coral", "-k", "200"], "raise t"),
        (["search", "coral", "-t", "99999"], "lower t"),
        (["search", "coral", "--index", "test-no-such-index"], "esrec index FILE"),
        (["search", "coral", "--url", "localhost:9200"], "http://host:9200"),
        (["search", "coral", "--config", "absent.toml"], "Cannot read absent.toml"),
        (["feedback", "add", "ann", "coral-1", "--rating", "5"], "1 (poor)"),
    ],
)
def test_bad_input_gives_one_line(cli, stocked, arguments, message):
    [line] = cli(*arguments, status=1, ESREC_INDEX=stocked.settings.index).output.splitlines()
    assert message in line


def test_a_configured_engine_that_is_down_is_an_error(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://ann:hunter2@127.0.0.1:{closed.getsockname()[1]}"
        [line] = cli("search", "coral", status=1, ESREC_URL=url, ESREC_HOME=str(tmp_path / "home")).output.splitlines()
        assert "Cannot reach the engine" in cli("doctor", status=1, ESREC_URL=url).output
    assert "Cannot reach the engine" in line and "hunter2" not in line
    assert not (tmp_path / "home").exists()


def test_feedback_and_profiles(cli, fresh, tmp_path):
    (tmp_path / "events.csv").write_text("user,article,action\nann,coral-1,save\nann,later,view\n")
    (tmp_path / "access.log").write_text(
        '192.0.2.1 - ann [10/Oct/2025:13:55:36 +0000] "GET /records/coral-2 HTTP/1.1" 200 9 "-" "Firefox"\n'
    )
    assert "Kept 1 event for articles that are not indexed" in cli("feedback", "import", "events.csv").stdout
    assert (
        "Imported 1 new"
        in cli("feedback", "import", "access.log", "--url-pattern", "/records/(?P<article>[^/?]+)").stdout
    )
    cli("feedback", "add", "ann", "coral-3", "--rating", 3)
    cli("profile", "set", "ann", "--weights", "latest", "--interest", "baroque opera")
    shown = cli("profile", "show", "ann").stdout
    assert "4 events" in shown and "set by the reader" in shown and "opera" in shown
    assert len(json.loads(cli("profile", "export", "ann").stdout)["events"]) == 4
    assert "4 events" in cli("profile", "delete", "ann").stdout
    assert "0 events" in cli("profile", "show", "ann").stdout


def test_reindex_rollback_remove_and_doctor(cli, fresh):
    assert "holds 240" in cli("reindex").stdout
    assert cli("remove", "coral-1").stdout == "Removed 1 article.\n"
    assert "back to its 239" in cli("reindex", "--rollback").stdout
    assert "takes writes" in cli("reindex", "--cancel").stdout
    assert "citations in 100%" in cli("doctor").stdout


def test_attach_keeps_an_existing_file(cli, tmp_path):
    (tmp_path / "esrec.toml").write_text("k = 5\n")
    assert "--force" in cli("attach", "records", status=1).stderr
    assert (tmp_path / "esrec.toml").read_text() == "k = 5\n"


def test_the_demo_contrasts_two_readers_in_its_own_index(cli, fresh, monkeypatch):
    monkeypatch.setattr("esrec.demo.INDEX", f"{fresh.settings.index}-demo")
    printed = cli("demo").stdout
    assert "Content order alone" in printed and "classics" in printed and "illustrative" in printed
    assert fresh.connection.count(fresh.settings.index) == 240


def test_help_is_grouped_with_search_first_and_every_example_parses(cli, tmp_path):
    printed = cli("--help").stdout
    assert printed.partition("Find articles:")[2].split()[0] == "search"
    for file in ("scopus.csv", "library.bib"):
        (tmp_path / file).touch()
    for name, entry in COMMANDS.items():
        assert f"{name} {entry.example}" in printed and entry.example in cli(name, "--help").stdout
        command, arguments = main.get_command(click.Context(main), name), shlex.split(entry.example)
        if isinstance(command, click.Group):
            command = command.commands[arguments.pop(0)]
        assert command.make_context(name, arguments).args == []


def test_the_default_table_is_for_a_reader(cli, fresh):
    plain, explained = (cli("search", "coral", *more).stdout for more in ([], ["--explain"]))
    assert "80 articles found" in plain and "regret" not in plain and "Weights" not in plain
    assert "regret" in explained and "Weights" in explained


def test_status_sums_up_the_catalogue_and_its_use(cli, fresh):
    assert json.loads(cli("status", "--json").stdout)["events"] == 0
    fresh.import_events(catalogue.events(readers=3))
    fresh.record("ann", "coral-1")
    fresh.experiments.start("first")
    printed = " ".join(cli("status").stdout.split())
    for expected in ("240, from 1985 to 2024", "Readers 4", "31, of which 1 in the last", "Experiment first, since"):
        assert expected in printed
