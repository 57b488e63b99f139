"""Hard kills at random moments under load. The results must be those of an undisturbed run.

Instruments append to files, and `forward` publishes them through the broker set-up of `init`.
"""

import io
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.rig import timed_command
from supersite.app.demo.instruments import network_instruments, supersite_instruments
from supersite.connectors.data.times import DAY
from supersite.connectors.exports.tables import observation_columns, write_table
from supersite.connectors.store import Store
from tests.app.shipped_site import BUILDS, Site
from tests.conftest import COMMAND
from tests.running import Running
from tests.servers import Database, InfluxDB, wait_for
from tests.stream.harness import assert_same_results
from tests.stream.workload import T0, TOML, assert_influx_holds, write_profiles

KINDS = ("acsm", "ocec", "marga", "weather", "pm")
DAYS_A_KILL, WRITES_A_KILL = 1, 6
ENVIRONMENT = dict(os.environ)
"""From before the site's config is loaded, which adds the processor's password."""


class GrowingFile:
    """An instrument that begins a new file in each round, and its `forward`."""

    def __init__(self, site, instrument, rounds):
        self.files = site / "files" / instrument.station / instrument.name
        self.files.mkdir(parents=True)
        self.data = instrument.samples(T0, T0 + rounds * DAYS_A_KILL * DAY)
        self.options = ["--station", instrument.station, "--instrument", instrument.name]
        self.pc = site / "stations" / instrument.station
        self.start()

    def start(self):
        with (self.pc / "log").open("ab") as log:
            command = [COMMAND, "forward", self.files, *self.options]
            self.process = subprocess.Popen(command, cwd=self.pc, stderr=log, env=ENVIRONMENT)

    def stop(self, kill=True):
        self.process.kill()
        self.process.wait()

    def writes(self, number):
        """The round's file in pieces, which end in the middle of a line."""
        rows = (self.data.start - T0) // (DAYS_A_KILL * DAY) == number
        if not rows.any():
            return
        write_table(observation_columns(self.data.take(rows)), text := io.BytesIO())
        for piece in np.array_split(np.frombuffer(text.getvalue(), np.uint8), WRITES_A_KILL):
            with (self.files / f"{number:04d}.csv").open("ab") as file:
                file.write(piece.tobytes())
            yield

    def finish(self):
        self.stop()
        command = [COMMAND, "forward", self.files, *self.options, "--once"]
        run = partial(subprocess.run, command, cwd=self.pc, env=ENVIRONMENT, capture_output=True)
        wait_for(lambda: run().returncode == 0, timeout=600)


def restart(server):
    server.stop(kill=True)
    server.start()


def kill_part(running, rng):
    with suppress(ProcessLookupError):
        os.kill(rng.choice(wait_for(running.parts)), signal.SIGKILL)


def restart_run(running):
    running.stop(signal.SIGKILL)
    running.start()


def disturb(running, broker, influx, feeds, kills):
    """One kill in each round, while the files grow. Returns how often each victim was hit."""
    rng = random.Random(0)
    victims = {
        "a part of run": lambda: kill_part(running, rng),
        "run": lambda: restart_run(running),
        "the broker": lambda: restart(broker),
        "InfluxDB": lambda: restart(influx),
        "forward": lambda: restart(rng.choice(feeds)),
    }
    order = rng.sample((list(victims) * kills)[:kills], kills)
    for number, victim in enumerate(order):
        writers, moment = [feed.writes(number) for feed in feeds], rng.randrange(WRITES_A_KILL)
        for step in range(WRITES_A_KILL):
            for writer in writers:
                next(writer, None)
            time.sleep(rng.uniform(0.1, 0.9))
            if step == moment:
                victims[victim]()
    return Counter(order)


def undisturbed_store(folder, feeds):
    """The same files, imported with no broker and no kill."""
    write_profiles(folder)
    (folder / "supersite.toml").write_text(f"[mqtt]\nenabled = false\n{TOML}")
    for feed in feeds:
        timed_command(folder, "import", *sorted(feed.files.iterdir()), *feed.options)
    timed_command(folder, "run", "--until-idle")
    return Store(folder / "data")


if __name__ == "__main__":
    kills = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    instruments = [i for i in supersite_instruments(0) + network_instruments() if i.name in KINDS]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site, program = folder / "site", BUILDS["conda-forge"] or BUILDS["system"]
        broker = Site(site, program, {instrument.station for instrument in instruments}).start()
        stack.callback(broker.stop, kill=True)
        influx = InfluxDB(folder / "influxdb").start()
        stack.callback(influx.stop, kill=True)
        database = Database(influx)
        write_profiles(site)
        running = Running(site, (site / "supersite.toml").read_text() + database.section + TOML)
        stack.callback(running.stop, signal.SIGKILL)
        running.wait_connected()
        feeds = []
        for instrument in instruments:
            feeds.append(GrowingFile(site, instrument, kills))
            stack.callback(feeds[-1].stop)
        hits = disturb(running, broker, influx, feeds, kills)
        for feed in feeds:
            feed.finish()
        running.stop(signal.SIGKILL)
        timed_command(site, "run", "--until-idle")
        timed_command(site, "verify")
        with closing(undisturbed_store(folder / "reference", feeds)) as reference:
            assert_same_results(running.store, reference)
        assert_influx_holds(database.query, running.store)
        samples = sum(len(feed.data) for feed in feeds)
        repeats = sum(feed.duplicates for feed in running.store.feeds.all())
        print(", ".join(f"{count} kills of {victim}" for victim, count in hits.items()))
        print(f"{len(feeds)} feeds, {samples} samples: none lost, {repeats} came twice")
