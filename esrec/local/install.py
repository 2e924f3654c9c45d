"""Fetches OpenSearch and its Java runtime from conda-forge."""

import asyncio
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from esrec.errors import LocalEngineError

OPENSEARCH_VERSION = "3.5.0"


def ensure_installed(home: Path, version: str, say: Callable[[str], None]) -> Path:
    """The installation's prefix. The caller holds the lock on `home`."""
    prefix = home / f"opensearch-{version}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    say(
        f"No engine URL is set, so esrec is installing its own: OpenSearch {version} and Java, from conda-forge\n"
        f"(about 360 MB to download, 750 MB on disk). It and your data live in {home}.\n"
        "It listens on this machine only, and runs until `esrec engine stop`."
    )
    shutil.rmtree(prefix, ignore_errors=True)  # what an interrupted install left
    downloads = home / "downloads"
    try:
        asyncio.run(_install(prefix, downloads, version))
    except Exception as error:  # rattler's errors share no base class
        reason = " ".join(str(error).split())
        raise LocalEngineError(
            f"Could not install OpenSearch ({reason}). Check the network and run this again, or set ESREC_URL."
        ) from error
    for folder in ("plugins", "extensions"):  # the server fails without them, and conda drops empty folders
        (prefix / "libexec/opensearch" / folder).mkdir(exist_ok=True)
    complete.touch()
    shutil.rmtree(downloads, ignore_errors=True)
    return prefix


async def _install(prefix: Path, downloads: Path, version: str) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"opensearch={version}"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())
