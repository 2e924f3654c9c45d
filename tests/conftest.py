import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.paths import SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not Path(SHARED, "data").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"needs the third-party data in {SHARED}: set ESREC_SHARED")
