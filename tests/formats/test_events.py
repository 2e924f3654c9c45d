import gzip
from datetime import UTC, datetime

import pytest

from esrec.errors import BadFile, InvalidRequest
from esrec.formats.events import EventFile
from esrec.formats.options import ReadOptions
from esrec.types.article import Record
from esrec.types.event import Event
from esrec.types.report import Problem
from tests.paths import ROOT

WHEN = datetime(2024, 3, 14, 13, 5, tzinfo=UTC)
PATTERN = r"/record/(?P<article>[^/?]+)"


@pytest.fixture
def events(saved):
    return lambda content, user=None, **options: list(EventFile(saved(content), ReadOptions(**options), user=user))


def log_line(user, request, status=200):
    return f'192.0.2.1 - {user} [14/Mar/2024:14:05:00 +0100] "{request} HTTP/1.1" {status} 512 "-" "Browser"\n'


def test_aliases_synonyms_and_defaults(events):
    text = "Reader ID;DOI;Event;Stars;Duration\nann;doi:10.5555/A;Clicked;;12,5\nann;b;;;\nbo;c;;3,0;0:01:30\n"
    assert events(text) == [
        Event("ann", "10.5555/a", "view", seconds=12.5),
        Event("ann", "b", "save"),
        Event("bo", "c", rating=3, seconds=90),
    ]


def test_json_lines_with_numeric_ids_and_map(events):
    text = '{"who": 7, "article": 12}\n{"who": 8, "article": "a", "rating": 1}\n'
    assert events(text, mapping={"user": "who"}) == [Event("7", "12"), Event("8", "a", rating=1)]


def test_actions_are_found_under_any_name(events):
    assert events("user,article,kind\nann,a,dislike\n") == [Event("ann", "a", "dismiss")]


@pytest.mark.parametrize(
    "time",
    [
        "2024-03-14T13:05:00Z",
        "2024-03-14 14:05+01:00",
        "2024-03-14 13:05:00 UTC",
        "1710421500",
        "1710421500000",
        "45365.5451388889",
        "20240314130500",
        "3/14/24 1:05 PM",
        "14.03.2024 13:05",
        "Thu, 14 Mar 2024 08:05:00 -0500",
        "2024年3月14日 13:05",
    ],
)
def test_times(events, time):
    assert events(f"user\tarticle\ttime\nann\ta\t{time}\n")[0].time == WHEN


def test_date_and_clock_in_two_columns(events):
    assert events("user,article,date,time\nann,a,14/03/2024,13:05\n")[0].time == WHEN


def test_an_ambiguous_day_is_refused_until_settled(events):
    text = "user,article,time\nann,a,01/02/2024\n"
    with pytest.raises(BadFile, match=r"line 2: time .*--date-order"):
        events(text)
    assert events(text, date_order="dmy")[0].time.month == 2
    assert events(text + "ann,b,01/25/2024\n")[0].time.month == 1


@pytest.mark.parametrize(
    "row", ["ann,a,eat,,", "ann,a,,5,", "ann,a,rate,,", ",a,,,", "ann,,,,", "ann,a,,,soon", "ann,a,,,3/14/24 1:05 EST"]
)
def test_a_bad_event_is_reported_and_the_rest_load(events, row):
    problem, event = events(f"user,article,action,rating,time\n{row}\nbo,b,view,,\n")
    assert (problem.place, problem.dropped, event) == ("line 2", True, Event("bo", "b", "view"))


def test_a_missing_column_names_the_fix(events):
    with pytest.raises(BadFile, match="--map user=COLUMN, or pass --user"):
        events("article\na\n")
    with pytest.raises(BadFile, match="--map article=COLUMN"):
        events("id,user,thing\n1,ann,a\n")
    assert events("article\na\n", user="ann") == [Event("ann", "a")]


@pytest.mark.parametrize("library", ["@book{k, title = {Mail}}", "Title,DOI,Date\nMail,10.5555/m,2019\n"])
def test_a_library_needs_its_reader(events, library):
    (record,) = events(library, user="ann")
    assert isinstance(record, Record) and record.article["title"] == "Mail"
    with pytest.raises(BadFile, match="--user"):
        events(library)


def test_events_with_titles_are_still_events(events):
    assert events("user,doi,title\nann,10.5555/m,Mail\n") == [Event("ann", "10.5555/m")]


def test_access_log(saved):
    lines = [
        log_line("ann", "GET /record/10.5555%2FA?from=x.pdf"),
        log_line("ann", "GET /record/b/full.pdf", 206),
        log_line("-", "GET /record/b"),
        log_line("ann", "GET /style.css"),
        log_line("ann", "GET /record/b", 404),
        log_line("ann", "POST /record/b"),
        "half a line\n",
    ]
    file = EventFile(saved(gzip.compress("".join(lines).encode())), url_pattern=PATTERN)
    *found, problem = file
    assert found == [Event("ann", "10.5555/a", "view", time=WHEN), Event("ann", "b", "download", time=WHEN)]
    assert (problem.place, file.skipped, file.position) == ("line 7", 4, file.size)


def test_user_and_action_from_the_url(saved):
    path = saved(log_line("-", "GET /like/b?u=j%C3%B6rg"))
    pattern = r"/(?P<action>\w+)/(?P<article>\w+)\?u=(?P<user>[^&]+)"
    assert list(EventFile(path, url_pattern=pattern)) == [Event("jörg", "b", "save", time=WHEN)]


def test_a_log_and_a_pattern_go_together(saved):
    with pytest.raises(BadFile, match="pass --url-pattern"):
        list(EventFile(saved(log_line("ann", "GET /"))))
    with pytest.raises(BadFile, match="not an access log"):
        list(EventFile(saved("user,article\nann,a\n"), url_pattern=PATTERN))
    for pattern in ("(", "/record/(.*)"):
        with pytest.raises(InvalidRequest, match="URL pattern"):
            EventFile(saved(""), url_pattern=pattern)


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("202403151230", datetime(2024, 3, 15, 12, 30)),
        ("2024031512", datetime(2024, 3, 15, 12)),
        ("20240315.0", datetime(2024, 3, 15)),
        ("202403", datetime(2024, 3, 1)),
        ("20240315123005250", datetime(2024, 3, 15, 12, 30, 5, 250_000)),
    ],
)
def test_times_with_no_separators(events, text, time):
    assert events(f"user,article,time\nann,a,{text}\n")[0].time == time.replace(tzinfo=UTC)


@pytest.mark.parametrize("text", ["123456", "202413", "2.02403E+11"])
def test_a_number_that_is_no_time_is_not_taken_for_the_1970s(events, text):
    [problem] = events(f"user,article,time\nann,a,{text}\n")
    assert "is not a time" in problem.message


@pytest.mark.parametrize("seconds", ["a while", "-3"])
def test_unreadable_seconds_are_left_out_and_the_event_is_kept(events, seconds):
    problem, event = events(f"user,article,action,seconds\nann,a,view,{seconds}\n")
    assert (problem.dropped, event) == (False, Event("ann", "a", "view"))


def test_the_case_of_bad_seconds():
    items = list(EventFile(ROOT / "tests/cases/bad-seconds.csv"))
    assert not any(item.dropped for item in items if isinstance(item, Problem))
    assert any(isinstance(item, Event) and (item.action, item.seconds) == ("view", None) for item in items)
