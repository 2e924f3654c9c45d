"""Start, find and stop the local OpenSearch process."""

import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import platformdirs
import psutil
from filelock import FileLock, Timeout

from esrec.errors import LocalEngineError
from esrec.local.install import OPENSEARCH_VERSION, ensure_installed, ensure_knn

START_SECONDS = 240
STOP_SECONDS = 60
SETTINGS = {
    "cluster.name": "esrec",
    "cluster.default_number_of_replicas": "0",
    "discovery.type": "single-node",
    "network.host": "127.0.0.1",
    "http.port": "9250-9299",  # the first that is free, so the address rarely changes
    "transport.port": "0",
    "node.portsfile": "true",
    # The defaults are percentages, which make indices read-only on a large disk that still has room.
    "cluster.routing.allocation.disk.watermark.low": "1gb",
    "cluster.routing.allocation.disk.watermark.high": "500mb",
    "cluster.routing.allocation.disk.watermark.flood_stage": "200mb",
}


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def default_home() -> Path:
    # OpenSearch refuses to run as root, and `nobody` cannot enter root's home.
    return Path("/var/lib/esrec") if _is_root() else platformdirs.user_data_path("esrec")


class LocalEngine:
    def __init__(self, home: Path | None = None) -> None:
        self.home = (home or default_home()).expanduser().resolve()
        self._node = self.home / "node"  # all that the server may write
        self._pid_file = self.home / "engine.pid"
        self._ports_file = self._node / "logs/http.ports"
        self._data_argument = f"-Epath.data={self._node / 'data'}"
        self.log = self.home / "engine.log"

    def process(self) -> psutil.Process | None:
        """Return the running server, or None if its pid is dead or now belongs to another program."""
        with suppress(OSError, ValueError, psutil.Error):
            process = psutil.Process(int(self._pid_file.read_text()))
            if self._data_argument in process.cmdline():
                return process
        return None

    def url(self) -> str | None:
        """Return the server's address, if it is running and its indices are ready."""
        if self.process():
            with suppress(OSError, IndexError, HTTPException):
                address = self._ports_file.read_text().split()[0]
                connection = HTTPConnection(address, timeout=10)
                connection.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s")
                status = connection.getresponse().status
                connection.close()
                return f"http://{address}" if status == 200 else None
        return None

    def start(self) -> str:
        """Install and start the server if need be, and return its address."""
        if url := self.url():
            return url
        if sys.platform == "win32":
            raise LocalEngineError("The local engine needs Linux, macOS or WSL. Set ESREC_URL to use your own.")
        with self._lock():
            if self.process():
                return self._wait(None)
            self._check_reachable()
            with ThreadPoolExecutor(1) as pool:  # the installer needs its own event loop, and a notebook has one
                prefix = pool.submit(ensure_installed, self.home, OPENSEARCH_VERSION, _say).result()
            ensure_knn(prefix, OPENSEARCH_VERSION, _say)
            _say("Starting the local engine, which takes about half a minute...")
            return self._wait(self._launch(prefix))

    def stop(self) -> bool:
        """Stop the server, and return whether it was running."""
        if not self.home.exists():
            return False
        with self._lock():
            process = self.process()
            if process:
                process.terminate()
                deadline = time.monotonic() + STOP_SECONDS
                while self.process():
                    if time.monotonic() > deadline:
                        process.kill()
                    time.sleep(0.1)
            self._pid_file.unlink(missing_ok=True)
            return process is not None

    def _lock(self) -> Any:
        try:
            self.home.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self.home / "engine.lock")
            try:
                return lock.acquire(timeout=0)
            except Timeout:
                _say("Waiting for another esrec command that is setting up the local engine...")
                return lock.acquire()
        except OSError as error:
            raise LocalEngineError(
                f"Cannot write to {self.home} ({error.strerror}). Set ESREC_HOME to a folder of your own."
            ) from None

    def _account(self) -> dict[str, Any]:
        """Return the subprocess arguments that run a command as `nobody` under root."""
        if not _is_root():
            return {}
        import pwd

        nobody = pwd.getpwnam("nobody")
        return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def _check_reachable(self) -> None:
        if _is_root() and subprocess.run(["test", "-x", self.home], check=False, **self._account()).returncode:
            raise LocalEngineError(
                f"Under root the engine runs as `nobody`, who cannot enter {self.home}. "
                f"Set ESREC_HOME to a folder that all may enter, such as {default_home()}."
            )

    def _prepare_node(self, server: Path) -> None:
        """Create the node's folder. It is built aside and then renamed, so an interruption leaves no half of it."""
        draft = self.home / "node.new"
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(server / "config", draft / "config")
        for folder in ("data", "logs", "tmp"):
            (draft / folder).mkdir()
        # Its log paths point into the read-only installation, and the launcher splits its tmpdir at spaces.
        options = draft / "config/jvm.options"
        lines = options.read_text().splitlines(keepends=True)
        options.write_text("".join(line for line in lines if not re.search("logs/|tmpdir", line)))
        draft.chmod(0o700)
        if account := self._account():
            for path in (draft, *draft.rglob("*")):
                os.chown(path, account["user"], account["group"])
        draft.rename(self._node)

    def _launch(self, prefix: Path) -> subprocess.Popen[bytes]:
        server = prefix / "libexec/opensearch"
        if not self._node.exists():
            self._prepare_node(server)
        self._ports_file.unlink(missing_ok=True)
        environment = {
            "PATH": os.defpath,
            "JDK_JAVA_OPTIONS": f'-Djava.io.tmpdir="{self._node / "tmp"}"',
            "LC_ALL": "C.UTF-8",
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": os.environ.get("OPENSEARCH_JAVA_OPTS", ""),
            "OPENSEARCH_PATH_CONF": str(self._node / "config"),
            "OPENSEARCH_TMPDIR": str(self._node / "tmp"),
        }
        settings = [f"-E{name}={value}" for name, value in {**SETTINGS, "path.logs": self._node / "logs"}.items()]
        with self.log.open("wb") as log:
            child = subprocess.Popen(
                [server / "bin/opensearch", self._data_argument, *settings],
                cwd=self._node,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # it outlives this command and its Ctrl-C
                **self._account(),
            )
        self._pid_file.write_text(str(child.pid))
        return child

    def _wait(self, child: subprocess.Popen[bytes] | None) -> str:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            if url := self.url():
                return url
            has_stopped = child.poll() is not None if child else not self.process()
            if has_stopped:
                raise LocalEngineError(f"The local engine stopped while starting. The reason is in {self.log}.")
            time.sleep(0.25)
        raise LocalEngineError(f"The local engine did not answer in {START_SECONDS} s. See {self.log}.")
