"""A broker's backlog of full supersites, with all their models, on two workers against one.

A re-fit of the same stations follows. Each line ends with the CPU seconds of each process.
Each further argument is the command of another release, which works off the same backlog.
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.rig import name_and_cpu_seconds, servers
from supersite.app.demo.instruments import supersite_instruments
from supersite.connectors.data.times import DAY, HOUR, parse_time
from supersite.connectors.mqtt import messages
from tests.conftest import COMMAND
from tests.servers import Database
from tests.stream.workload import write_profiles

T0 = parse_time("2024-03-01")
STATIONS, DAYS = 20, 10
KINDS = ("acsm", "ocec", "marga", "smps", "photometer", "gases", "weather")
MODELS = 'rcmb = { profiles = "profiles.csv", window = "6d", shift = "2d" }\n'


def backlog(names, days, instruments):
    """Six hours of a feed in each message, in order of time."""
    feeds = [(i.name, i.samples(T0, T0 + days * DAY)) for i in instruments]
    for start in range(T0, T0 + days * DAY, 6 * HOUR):
        for kind, data in feeds:
            rows = data.take((data.start >= start) & (data.start < start + 6 * HOUR))
            for payload in messages.encode(rows):
                yield from ((messages.topic(name, kind), payload) for name in names)


def timed(command, folder):
    """Wall seconds, and the CPU seconds of each of its processes by name."""
    began, used = time.perf_counter(), {}
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        family = [process.pid]
        for pid in family:
            with suppress(OSError):
                used[pid] = name_and_cpu_seconds(pid)
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    family += children.read_text().split()
        time.sleep(0.05)
    assert not process.returncode
    return time.perf_counter() - began, list(used.values())


def work_off(command, stations, days, refits=()):
    """Yields the times of the run, and then of a re-fit on each number of workers."""
    names = [f"s{index}" for index in range(stations)]
    with servers() as (folder, broker, influx):
        write_profiles(folder)
        config, sections = folder / "supersite.toml", [f"[stations.{n}]\n{MODELS}" for n in names]
        config.write_text("".join([broker.section, Database(influx).section, *sections]))
        timed([*command, "--until-idle"], folder)
        broker.publish(
            backlog(names, days, [i for i in supersite_instruments(0) if i.name in KINDS])
        )
        wall, used = timed([*command, "--until-idle"], folder)
        yield "run", wall, [*used, name_and_cpu_seconds(influx.process.pid)]
        config.write_text("".join(sections))
        for count in refits:
            refit = [COMMAND, "refit", "--name", f"on{count}", "--workers", str(count)]
            yield f"refit on {count}", *timed(refit, folder)


if __name__ == "__main__":
    commands = {f"{n} worker(s)": [COMMAND, "run", "--workers", str(n)] for n in (1, 2)}
    commands |= {other: [other, "run"] for other in sys.argv[1:]}
    first = {}
    for name, command in commands.items():
        list(work_off(command, 1, 7))  # Compiles the kernels.
        for what, wall, used in work_off(command, STATIONS, DAYS, () if first else (1, 2)):
            speed = first.setdefault(what.split()[0], wall) / wall
            shares = ", ".join(f"{own} {seconds:.1f}" for own, seconds in used if seconds >= 0.1)
            label = name if what == "run" else what
            print(f"{label}: {wall:.1f} s, speed {speed:.2f} ({shares})", flush=True)
