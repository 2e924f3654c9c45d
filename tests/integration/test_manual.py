"""The manual's examples run as printed."""

import fcntl
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from esrec.config import Settings
from tests.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    return [code for page in pages for code in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)]


@pytest.fixture(scope="module")
def run(engine_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")

    def run(*arguments):
        environment = os.environ | {"ESREC_URL": engine_url}
        done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    # The examples name one index, which `demo` makes anew, so test processes take turns.
    with (tmp_path_factory.getbasetemp().parent / "demo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("-m", "esrec", "demo")
        yield run


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[0])
def test_python_examples(run, code):
    assert run("-c", code) or "assert" in code


def test_the_readmes_commands_on_the_demo(run):
    lines = [line for code in blocks("sh", PAGES[:1]) for line in code.splitlines() if "--index esrec-demo" in line]
    assert lines
    for line in lines:
        assert "Weights" in run("-m", *shlex.split(line, comments=True))


def test_settings_examples_are_valid_and_every_setting_is_documented():
    for code in blocks("toml"):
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
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page.name, target, anchor)
