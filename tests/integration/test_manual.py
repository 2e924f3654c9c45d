"""The manual's examples run as printed, and give the output that it shows."""

import doctest
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from esrec import demo
from esrec.config import DEFAULT_MODEL, Settings, load_settings
from esrec.types.report import ignore_progress
from tests.paths import ROOT

PAGES = [*(ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")), *sorted(ROOT.glob("docs/*.md"))]
NAMED_INDEX = re.compile(r'(?<=--index )(?=\S)|(?<=index=")')


def blocks(language, page):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def commands_in(page):
    """Return each command of the page's transcripts, with the output that follows it."""
    return [
        pair for block in blocks("console", page) for pair in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
    ]


@pytest.fixture
def prefix(engine_url, new_index, tmp_path, monkeypatch):
    """Builds the sample afresh. The indices that a page names get this prefix, to leave the user's own alone."""
    prefix = f"{new_index}-"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "INDEX", prefix + demo.INDEX)
    settings = {"ESREC_URL": engine_url, "ESREC_EMBEDDING_MODEL": DEFAULT_MODEL, "COLUMNS": "110"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    demo.build(load_settings(), (), ignore_progress)
    monkeypatch.setenv("ESREC_INDEX", demo.INDEX)
    return prefix


def output_of(command, prefix):
    arguments = [sys.executable, "-m", *shlex.split(NAMED_INDEX.sub(prefix, command))]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment)
    assert done.returncode == 0, done.stdout
    lines = done.stdout.replace(prefix, "").splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines if not line.endswith("..."))  # those stand for progress bars


@pytest.mark.analysis
@pytest.mark.parametrize("page", [p for p in PAGES if blocks("(?:console|pycon)", p)], ids=lambda page: page.name)
def test_examples(page, prefix, tmp_path):
    for command, shown in commands_in(page):
        if command.startswith("cat "):
            (tmp_path / command.split()[1]).write_text(shown)
        else:
            assert output_of(command, prefix) == shown, command
    session = NAMED_INDEX.sub(prefix, "\n".join(blocks("pycon", page)))
    examples = doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


def test_settings_examples_are_valid_and_every_setting_is_documented():
    for code in (code for page in PAGES for code in blocks("toml", page)):
        assert Settings(**tomllib.loads(code)).model_fields_set
    page = (ROOT / "docs/configuration.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


def test_links_between_pages_resolve():
    for page in PAGES:
        for target, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
        ):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M) if anchor else [""]
            assert anchor in [heading.lower().replace(",", "").replace(" ", "-") for heading in headings], (
                page.name,
                target,
                anchor,
            )
