"""Real servers and a running service, for the benchmarks of the pipeline."""

import os
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import COMMAND
from tests.servers import InfluxDB, Mosquitto


@contextmanager
def servers():
    """A scratch folder, a Mosquitto and an InfluxDB."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        broker, influx = (
            Mosquitto(folder / "mosquitto").start(),
            InfluxDB(folder / "influxdb").start(),
        )
        try:
            yield folder, broker, influx
        finally:
            broker.stop(kill=True)
            influx.stop(kill=True)


def timed_command(folder, *arguments):
    """Wall seconds of the installed command."""
    began, command = time.perf_counter(), [COMMAND, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode == 0, done.stderr.decode()
    return time.perf_counter() - began


def children_cpu_seconds():
    """What the commands that have ended have used."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def name_and_cpu_seconds(pid):
    name, _, fields = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
    return name, sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds(running):
    """What the service's processes have used so far."""
    return sum(name_and_cpu_seconds(pid)[1] for pid in (running.process.pid, *running.parts()))


def megabytes(running):
    """The service's memory, with shared pages divided among its processes."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup") for pid in (running.process.pid, *running.parts()))
    return sum(int(path.read_text().partition("Pss:")[2].split()[0]) for path in rollups) / 1024
