"""A small supersite and city, for comparing a disturbed run with an undisturbed one."""

import os
import random
import signal
import time
from contextlib import suppress
from threading import Thread

import numpy as np

from supersite.app.demo.atmosphere import MZ, profiles
from supersite.app.demo.instruments import CITY, NETWORK, network_instruments, supersite_instruments
from supersite.connectors.data.times import DAY, parse_time
from supersite.connectors.exports.tables import write_table
from supersite.connectors.mqtt import messages
from tests.stream.harness import Site

T0 = parse_time("2021-01-27")
TOML = f"""
[stations.demo]
timezone = "Asia/Hong_Kong"
rcmb = {{ profiles = "profiles.csv", resamples = 4, window = "3d", shift = "1d" }}
[cities.{CITY}]
stations = {list(NETWORK)}
threshold = 14
"""


def write_profiles(folder):
    folder.mkdir(exist_ok=True)
    write_table({"variable": [f"org_{mz}" for mz in MZ]} | profiles(), folder / "profiles.csv")


def make_site(folder, now="2030-01-01"):
    write_profiles(folder)
    return Site(folder, TOML, now)


def make_record(days, batch):
    """(topic, payload) pairs in order of time, each payload the samples of `batch` microseconds."""
    wanted = ("acsm", "ocec", "marga", "weather", "pm")
    instruments = [i for i in supersite_instruments(0) + network_instruments() if i.name in wanted]
    feeds = [
        (messages.topic(i.station, i.name), i.samples(T0, T0 + days * DAY)) for i in instruments
    ]
    return [
        (topic, payload)
        for start in range(T0, T0 + days * DAY, batch)
        for topic, data in feeds
        for payload in messages.encode(
            data.take((data.start >= start) & (data.start < start + batch))
        )
    ]


def undisturbed_run(folder, record):
    site = make_site(folder)
    site.processor.journal.append(record)
    return site.settle()


def publish_under_kills(running, broker, record, kills, seed):
    """Publish while one process after another is killed, the supervisor among them."""
    rng = random.Random(seed)
    for kill in range(kills):
        seconds = rng.uniform(0.1, 3.0)
        publisher = Thread(target=broker.publish, args=[_paced(record[kill::kills], seconds)])
        publisher.start()
        time.sleep(0.9 * seconds)
        parts = running.parts()
        if kill % 5 == 4 or not parts:
            running.stop(signal.SIGKILL)
            running.start()
        else:
            with suppress(ProcessLookupError):
                os.kill(rng.choice(parts), signal.SIGKILL)
        publisher.join()


def _paced(messages, seconds):
    for message in messages:
        time.sleep(seconds / len(messages))
        yield message


def assert_influx_holds(query, store, tables=("aligned", "carbon", "oa_sources", "episodes")):
    """InfluxDB's valid points are exactly the store's values."""
    for table in tables:
        points = query(
            f"SELECT value, status FROM {table} WHERE valid = true AND run = 'live' GROUP BY *"
        )
        found = {
            (
                p.get("station") or p["city"],
                p.get("instrument", ""),
                p["variable"],
                parse_time(p["time"]),
            ): (p["value"], p["status"])
            for p in points
            if p["variable"] != "end" and p["value"] is not None
        }
        expected = {}
        for key in store.results.keys(table):
            rows = store.results.read(*key)
            for row, column in np.argwhere(~np.isnan(rows.data.values)):
                cell = (*key[1:], rows.data.variables[column], rows.data.start[row])
                expected[cell] = (
                    rows.data.values[row, column],
                    "final" if rows.final[row] else "provisional",
                )
        assert expected
        assert found == expected
