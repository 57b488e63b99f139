"""`supersite run` in the background."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from supersite.connectors.store import Store
from supersite.stream.config import load_config
from tests.servers import wait_for


class Running:
    def __init__(self, folder, toml, env=None, options=()):
        from tests.conftest import COMMAND

        self.folder = folder
        folder.mkdir(exist_ok=True)
        page = "" if "[web]" in toml else "\n[web]\nenabled = false\n"
        (folder / "supersite.toml").write_text(toml + page)
        self.config = load_config(folder / "supersite.toml")
        self.command, self.env = [COMMAND, "run", *options], os.environ | (env or {})
        self.store = Store(self.config.data_path, create=True)
        self.start()

    def start(self):
        self.store.notes.clear_service_health()
        with (self.folder / "run.log").open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, env=self.env, stderr=log)

    def wait_connected(self):
        wait_for(lambda: self.store.notes.state("", "mqtt") == "ok" or self._check_alive())
        return self

    def parts(self):
        """Process ids of the parts, on Linux."""
        pid = self.process.pid
        found = []
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            try:
                if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes():
                    found.append(int(child))
            except OSError:
                continue
        return found

    def part(self, name):
        names = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in self.parts()}
        return names[f"ss-{name}"]

    def aligned(self, station, instrument, variable="pm25"):
        return self.store.results.read("aligned", station, instrument).data.value(variable).tolist()

    def log(self):
        return (self.folder / "run.log").read_text()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def _check_alive(self):
        assert self.process.poll() is None, self.log()


@pytest.fixture
def service(tmp_path):
    """Start the service on a config, in the test's folder or another."""
    started = []

    def start(toml, folder=None, env=None, connected=True, options=()):
        started.append(Running(folder or tmp_path, toml, env, options))
        return started[-1].wait_connected() if connected else started[-1]

    yield start
    for running in started:
        running.stop(signal.SIGKILL)
        running.store.close()
