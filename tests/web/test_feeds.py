from base64 import urlsafe_b64decode
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from esrec.config import Settings
from esrec.types.result import Hit
from esrec.web.feed_routes import atom_feed
from esrec.web.keys import Keys
from tests.web.serving import HOSTILE, SECRET

ATOM = {"": "http://www.w3.org/2005/Atom"}
KEYS = Keys(Settings(secret=SECRET))


def entries_of(document):
    return ElementTree.fromstring(document).findall("entry", ATOM)


def titles_in(server, path):
    reply = server.call("GET", path)
    assert (reply.status, reply.headers["Content-Type"]) == (200, "application/atom+xml")
    return [entry.findtext("title", namespaces=ATOM) for entry in entries_of(reply.data)]


def entry_for(article):
    hit = Hit("id", article["title"], 1, 1, 0, 0, 0, {}, False, article)
    [entry] = entries_of(atom_feed([hit], "articles", "address", "http://localhost/"))
    return entry


def test_a_feed_holds_new_unread_articles_for_its_reader_and_needs_no_token(portal, reader):
    portal.record(reader, "lander-2001")
    portal.record(reader, "liu-2023", action="dismiss")
    titles = titles_in(portal.with_token(None), portal.get("/v1/profile/feed", user=reader)["path"])
    assert titles[0] == "The Complete Sequence of a Human Genome"
    assert "Visual Instruction Tuning" not in titles and "The Sequence of the Human Genome" not in titles


def test_without_a_secret_an_address_outlives_the_process(local, library, web_home, tmp_path, reader):
    def path_from(home):
        return f"/feeds/{Keys(Settings(home=home, index=library.settings.index)).feed_address(reader)}"

    assert local.get("/v1/profile/feed", user=reader)["path"] == path_from(web_home)
    assert titles_in(local, path_from(web_home)) == []  # nothing suits a reader of whom nothing is known
    local.record(reader, "lander-2001")
    assert titles_in(local, path_from(web_home))
    assert local.call("GET", path_from(tmp_path)).status == 404
    assert (web_home / "feed.key").stat().st_mode & 0o077 == 0


@given(st.text(min_size=4).filter(str.isprintable), st.integers(0, 60))
def test_an_address_hides_its_reader_and_cannot_be_altered(name, place):
    address = KEYS.feed_address(name)
    altered = address[:place] + ("B" if address[place] == "A" else "A") + address[place + 1 :]
    assert KEYS.pass_of_feed(address).user == name
    assert KEYS.pass_of_feed(altered) is None
    assert name.encode() not in urlsafe_b64decode(address + "==")


@given(st.text())
def test_any_other_text_is_no_address(text):
    assert KEYS.pass_of_feed(text) is None


def test_markup_stays_text_and_a_script_is_no_link():
    entry = entry_for(HOSTILE)
    assert entry.findtext("title", namespaces=ATOM) == HOSTILE["title"]
    assert entry.findtext("content", namespaces=ATOM).endswith(HOSTILE["abstract"])
    assert {entry.find(tag, ATOM).get("type") for tag in ("title", "content")} == {"text"}
    assert entry.find("link", ATOM) is None


def test_what_xml_forbids_is_left_out():
    entry = entry_for({"title": "A\x00B\x0b\uffffC", "doi": "10.1000/a<b>#c", "year": 0})
    assert entry.findtext("title", namespaces=ATOM) == "ABC"
    assert entry.find("link", ATOM).get("href") == "https://doi.org/10.1000/a%3Cb%3E%23c"


def test_a_library_has_its_own_list_and_feed_which_is_not_padded(portal, reader):
    portal.record(reader, "lander-2001", library="genomes & more")
    portal.record(reader, "vaswani-2017")
    assert portal.get("/v1/libraries", user=reader) == {"genomes & more": 1}
    listed = portal.get("/v1/recommendations", user=reader, library="genomes & more", new="true", k=20)["hits"]
    path = portal.get("/v1/profile/feed", user=reader, library="genomes & more")["path"]
    titles = titles_in(portal.with_token(None), path)
    assert titles == [hit["title"] for hit in listed if hit["good_match"]] and 0 < len(titles) < len(listed)
    assert titles[0] == "The Complete Sequence of a Human Genome"
    assert titles != titles_in(portal, portal.get("/v1/profile/feed", user=reader)["path"])
