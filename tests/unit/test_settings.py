import subprocess
import sys

import pytest

from esrec.config import load_settings
from esrec.engine.transport import Address
from esrec.errors import ConfigError


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_flag_beats_the_environment_which_beats_the_file(folder, monkeypatch):
    (folder / "esrec.toml").write_text('\ufeffindex = "file"\nk = 3\nt = 30\n', newline="\r\n")
    monkeypatch.setenv("ESREC_INDEX", "environment")
    monkeypatch.setenv("ESREC_K", "4")
    settings = load_settings(k=5)
    assert (settings.k, settings.index, settings.t) == (5, "environment", 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("indx = 'a'", "`indx`: no such setting"),
        ("index = 'Records*'", "lower case"),
        ("format = 4", "newer esrec"),
        ("index = ", "not valid TOML"),
        ("visibility = {}", "give a filter"),
        ("[criteria.fame]\nweight = 1", "either `indicators` or `field`"),
    ],
)
def test_bad_settings_name_the_cause(folder, text, message):
    (folder / "esrec.toml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_settings()


def test_secrets_stay_out_of_reprs_and_errors():
    settings = load_settings(url="https://ann:hunter2@example.org:9200/search/", password="hunter2", secret="hunter2")
    address = Address.of(settings.url.get_secret_value(), settings)
    assert address.url == "https://example.org:9200/search"
    assert "hunter2" not in f"{settings!r} {settings} {address!r}"
    for url in ("ann:hunter2@example.org", "http://ann:12/hunter2@example.org", "http://ann:hunter2#x@example.org"):
        with pytest.raises(ConfigError) as error:
            Address.of(url, settings)
        assert "hunter2" not in str(error.value)


def test_import_and_help_load_nothing_heavy():
    code = "import sys, esrec, esrec.cli.main as m; m.main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "esrec.cli.main" in loaded
    assert not {"numpy", "pydantic", "rich", "elastic_transport", "urllib3"} & set(loaded)
