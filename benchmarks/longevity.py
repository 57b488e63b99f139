"""One year in the archive beside ten: a new sample, a restart, memory, and the commands.

A year's import and re-fit also stand beside a plain pandas version of the alignment alone.
"""

import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.rig import megabytes, timed_command
from supersite.app.demo.instruments import network_instruments, supersite_instruments
from supersite.connectors.data.times import DAY, HOUR, format_time, wall_clock
from supersite.connectors.exports.tables import value_columns, write_table
from tests.running import Running
from tests.stream.harness import Site
from tests.stream.workload import write_profiles

NOW = wall_clock() // DAY * DAY - 3 * DAY
YEAR = 365 * DAY
FEEDS = [i for i in supersite_instruments(0) if i.name in ("acsm", "ocec", "marga", "weather")]
FEEDS += network_instruments()[:4]
TOML = f"""
[mqtt]
enabled = false
[stations.demo]
rcmb.profiles = "profiles.csv"
[cities.city]
stations = {[feed.station for feed in FEEDS[-4:]]}
"""
PANDAS = """
import glob, pandas as pd
for name in glob.glob("*@*.csv"):
    frame = pd.read_csv(name, parse_dates=["start"]).drop(columns="end").set_index("start")
    hours = frame.resample("1h")
    hours.mean().where(hours.count() >= hours.size().max() / 2).to_parquet(name + ".parquet")
"""
ACSM = ("--station", "demo", "--instrument", "acsm")
LAST_WEEK = ("--from", format_time(NOW - 7 * DAY))
COMMANDS = {
    "--help": ["--help"],
    "status": ["status"],
    "export carbon, a week": ["export", "carbon", *LAST_WEEK],
    "export carbon": ["export", "carbon"],
    "export aligned": ["export", "aligned", "--station", "demo"],
    "export observations, a week": ["export", "observations", *ACSM, *LAST_WEEK],
    "export observations": ["export", "observations", *ACSM],
    "read": ["read", "demo@acsm.csv"],
    "flag": ["flag", *ACSM, *LAST_WEEK, "--to", format_time(NOW - 6 * DAY), "--code", 699],
    "report": ["report", "--station", "demo"],
    "verify": ["verify"],
    "backup": ["backup", "copy"],
    "restart: run --until-idle": ["run", "--until-idle"],
}


def build(folder, years):
    write_profiles(folder)
    (folder / "supersite.toml").write_text(TOML)
    seconds = 0.0
    for feed in FEEDS:
        path = folder / f"{feed.station}@{feed.name}.csv"
        write_table(value_columns(feed.samples(NOW - years * YEAR, NOW)), path)
        seconds += timed_command(
            folder, "import", path, "--station", feed.station, "--instrument", feed.name
        )
    return seconds + timed_command(folder, "run", "--until-idle")


def new_hour_cost(folder):
    """Mean CPU seconds for an hour of every feed, window fits included."""
    site, costs = Site(folder, TOML, NOW), []
    for hour in range(NOW, NOW + 30 * HOUR, HOUR):
        site.now = hour + HOUR
        for feed in FEEDS:
            site.load(feed.station, feed.name, feed.samples(hour, hour + HOUR))
        began = time.process_time()
        site.settle()
        costs.append(time.process_time() - began)
    site.processor.close()
    return np.mean(costs[6:])


def measure(folder, years):
    figures = {"import and all models, s": build(folder, years)}
    if years == 1:
        refit = timed_command(folder, "refit", "--name", "again")
        timed_command(folder, "runs", "delete", "again")
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", PANDAS], cwd=folder, check=True)
        peer, imported = time.perf_counter() - began, figures["import and all models, s"]
        print(
            f"pandas alignment {peer:.1f} s; "
            f"import {imported / peer:.1f} x; re-fit {refit / peer:.1f} x"
        )
    figures["a new hour, CPU s"] = new_hour_cost(folder)
    timed_command(folder, "run", "--until-idle")
    for name, arguments in COMMANDS.items():
        figures[f"{name}, s"] = timed_command(folder, *arguments)
    running = Running(folder, TOML)
    time.sleep(10)
    figures["service, MB"] = megabytes(running)
    running.stop()
    figures["data folder, MB"] = sum(f.stat().st_size for f in folder.glob("data/**/*")) / 2**20
    return figures


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name:
        lengths = [int(word) for word in sys.argv[1:]] or [1, 10]
        results = [measure(Path(name) / str(years), years) for years in lengths]
    for key, first in results[0].items():
        row = "".join(f"{figures[key]:9.2f}" for figures in results)
        print(f"{key:34}{row}   ratio {results[-1][key] / first:.2f}")
