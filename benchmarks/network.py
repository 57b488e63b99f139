"""CPU time of networks of hourly PM2.5 stations, in cities of 20, beside the smallest network."""

import logging
import tempfile
import time
from pathlib import Path

from supersite.connectors.data.times import DAY, HOUR, SECOND, parse_time
from supersite.stream.processor import TICK
from tests.stream.harness import Site, sample

T0 = parse_time("2024-03-01")


def cpu(site):
    began = time.process_time()
    site.settle()
    return time.process_time() - began


def hour(start):
    return sample(start, start + HOUR, {"pm25": 20 + start // HOUR % 16})


def costs(folder, count):
    """Of a new hour from every station, and of one look at the clock."""
    names = [f"s{index}" for index in range(count)]
    cities = (f"[cities.c{at}]\nstations = {names[at : at + 20]}\n" for at in range(0, count, 20))
    site = Site(folder, "[influx]\n" + "".join(cities), T0)
    for name in names:
        site.send(name, "pm", [hour(start) for start in range(T0 - 2 * DAY, T0, HOUR)])
    site.settle()
    site.now += HOUR
    for name in names:
        site.send(name, "pm", hour(T0))
    hourly = cpu(site)
    site.now += TICK
    return hourly, cpu(site)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    first = None
    for count in (20, 200, 1000):
        with tempfile.TemporaryDirectory() as folder:
            hourly, tick = costs(Path(folder), count)
        share = (hourly / HOUR + tick / TICK) * SECOND
        first = first or share / count
        print(
            f"{count:5} stations: {hourly:.2f} s an hour, {tick:.2f} s a tick, {share:.1%} of a "
            f"core; {share / count / first:.2f} times the cost of a station in the smallest"
        )
