"""The tests' own local engine, apart from the user's. `python -m tests.engine` prints its folder."""

from contextlib import suppress

from esrec.config import load_settings
from esrec.local.install import OPENSEARCH_VERSION
from esrec.local.server import LocalEngine

INSTALLATION = f"opensearch-{OPENSEARCH_VERSION}"


def engine_for_tests():
    """It lives beside the user's engine, and borrows that one's installation if there is one."""
    usual = LocalEngine(load_settings().home).home
    home = usual.with_name(usual.name.removesuffix("-tests") + "-tests")
    if (usual / INSTALLATION / ".complete").exists():
        with suppress(FileExistsError):
            home.mkdir(exist_ok=True)
            (home / INSTALLATION).symlink_to(usual / INSTALLATION)
    return LocalEngine(home)


if __name__ == "__main__":
    print(engine_for_tests().home)
