"""CPU time of checks and exports beside pandas, and false alarms of the drift rule.

Run as `python -m benchmarks.checks`.
"""

import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from supersite.app.exporting.exchange import write_exchange
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import HOUR, MINUTE, SECOND
from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from supersite.models.checks.closure import compare
from supersite.models.checks.drift import daily_medians, drift_runs, judge_days
from supersite.models.settings.closure import ClosureSettings
from supersite.stream.config import Config
from supersite.stream.qc.checked import checked

TAICHUNG = Path(__file__).resolve().parents[2] / "shared/data/station/taichung-2021.csv"
SPECIES = ["org", "so4", "no3", "nh4", "chl"]
FEEDS = {
    "pm": (["pm25"], HOUR, 8760),
    "ptrms": ([f"mz_{mz}" for mz in range(20, 320)], 2 * SECOND, 1800),
    "acsm": ([*SPECIES, *(f"org_{mz}" for mz in range(12, 121))], 30 * MINUTE, 17_520),
    "smps": ([f"dndlogdp_{nm:.1f}" for nm in np.geomspace(14, 710, 110)], 5 * MINUTE, 8640),
    "photometer": ([f"bc_{nm}" for nm in (370, 470, 520, 590, 660, 880, 950)], MINUTE, 43_200),
}


def seconds(function, *arguments, repeats=3):
    def once():
        began = time.process_time()
        function(*arguments)
        return time.process_time() - began

    return min(once() for _ in range(repeats))


def simulated(names, step, count):
    start = 1_612_137_600 * SECOND + np.arange(count) * step
    values = np.random.default_rng(0).lognormal(0, 0.3, (len(names), count)).round(5)
    data = Observations.of(start, start + step, dict(zip(names, values, strict=True)))
    return data.with_flag(699, np.arange(count) % 50 == 0)


def rolling_median(frame):
    """The usual hand-written spike filter, which is one of our checks."""
    return (frame - frame.rolling(9, center=True).median()).abs() > 3


def speeds(folder):
    config = Config(folder=str(folder))
    for kind, shape in FEEDS.items():
        data = simulated(*shape)
        ours = seconds(checked, data, config.station("s").instrument(kind))
        peer = seconds(rolling_median, pd.DataFrame(data.values), repeats=1)
        print(f"check {kind} {data.values.shape}: {ours * 1e3:.1f} ms, {ours / peer:.2f} x pandas")
    data = simulated(*FEEDS["smps"])
    peer = seconds(pd.DataFrame(data.values).to_csv, folder / "peer.csv", repeats=1)
    for format in ("ebas", "netcdf", "openair", "epa-pmf"):
        ours = seconds(
            write_exchange, format, data, folder / format, config, "s", "smps", repeats=2
        )
        print(f"write {format}: {ours * 1e3:.0f} ms, {ours / peer:.2f} x DataFrame.to_csv")


def real_drift():
    """Two real months as they are, and with the PM2.5 monitor off by a factor from day 40."""
    data = read_file(TAICHUNG, ReadOptions(timezone="UTC+8")).observations
    columns = {name: data.value(name) for name in data.variables}
    settings, first = ClosureSettings(), data.start[0] // (24 * HOUR)
    for gain in (1.0, 0.5, 0.67, 1.5, 2.0):
        pm25 = columns["pm25"] * np.where(np.arange(len(data)) >= 40 * 24, gain, 1)
        feeds = {"marga": columns, "ocec": columns, "pm": {"pm25": pm25}}
        feeds["smps"] = {"volume": columns["Volume"] / 1e9}
        for name, pair in compare(feeds).items():
            days = judge_days(*daily_medians(data.start, pair.ratio, settings.min_hours))
            runs = drift_runs(days, settings.drift_days)
            found = [int(days.start[run.start] // (24 * HOUR) - first) for run in runs]
            print(f"gain {gain} {name}: ratio {np.median(days.ratio):.2f}, events on days {found}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        speeds(Path(scratch))
    if TAICHUNG.exists():
        real_drift()
