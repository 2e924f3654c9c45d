"""Fetch OpenSearch and its Java runtime from conda-forge."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from esrec.errors import LocalEngineError

OPENSEARCH_VERSION = "3.5.0"
PLUGIN_SECONDS = 90
SYSTEM_TRUST = Path("/etc/ssl/certs/java/cacerts")


def ensure_installed(home: Path, version: str, say: Callable[[str], None]) -> Path:
    """Install OpenSearch unless it is there, and return its prefix. The caller holds the lock on `home`."""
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


def ensure_knn(prefix: Path, version: str, say: Callable[[str], None]) -> None:
    """Install the plug-in for vector search. The engine serves without it, so a failure is only reported."""
    server = prefix / "libexec/opensearch"
    if (server / "plugins/opensearch-knn").exists():
        return
    # This Java has a list of authorities of its own, which lacks any that the machine's owner has added.
    trust = f"-Djavax.net.ssl.trustStore={SYSTEM_TRUST}" if SYSTEM_TRUST.exists() else ""
    environment = {"PATH": os.defpath, "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"), "OPENSEARCH_JAVA_OPTS": trust}
    plugin = f"org.opensearch.plugin:opensearch-knn:{version}.0"
    command = [str(server / "bin/opensearch-plugin"), "install", "--batch", plugin]
    try:
        subprocess.run(command, env=environment, capture_output=True, check=True, timeout=PLUGIN_SECONDS)
    except subprocess.SubprocessError:
        say("Could not fetch OpenSearch's k-NN plug-in. Meaning will score candidates, but not find further ones.")


async def _install(prefix: Path, downloads: Path, version: str) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"opensearch={version}"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty())
