"""Delay from publishing to InfluxDB with many supersites at real cadence, and the cost of idling.

The peer is the least that any program needs: one hop through the broker, then one write.
"""

import json
import random
import signal
import sys
import time
import urllib.request
from threading import Thread

import numpy as np
import paho.mqtt.client as mqtt

from benchmarks.rig import cpu_seconds, megabytes, servers
from supersite.app.demo.instruments import supersite_instruments
from supersite.connectors.data.times import DAY, HOUR, SECOND, wall_clock
from supersite.connectors.mqtt import messages
from supersite.connectors.store.archive import update_archive
from supersite.connectors.store.journal import Journal
from tests.running import Running
from tests.servers import Database, wait_for
from tests.stream.harness import sample
from tests.stream.workload import write_profiles

STATIONS = int(sys.argv[1]) if len(sys.argv) > 1 else 50
SECONDS = 60
KINDS = ("acsm", "ocec", "marga", "ptrms", "smps", "photometer", "gases", "weather")
PTRMS_COPIES = 15
"""The simulator's 7 ions, this many times over."""


def connect(broker):
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    client.connect("127.0.0.1", broker.port)
    client.socket().setsockopt(6, 1, 1)
    client.loop_start()
    return client


def readings(instrument, start, end):
    data = instrument.samples(start, end)
    if instrument.name != "ptrms":
        return data
    columns = {f"mz_{40 + i}.05": data.values[:, i % 7] for i in range(7 * PTRMS_COPIES)}
    return type(data).of(data.start, data.end, columns)


def history(instruments, now, names):
    """Two days of every feed, and the running hour of the PTR-MS. One station has a month."""
    for instrument in instruments:
        for days, stations in ((2, names[1:]), (30, names[:1])):
            since = now // HOUR * HOUR if instrument.name == "ptrms" else now - days * DAY
            for payload in messages.encode(readings(instrument, since, now - instrument.delay)):
                yield from ((messages.topic(name, instrument.name), payload) for name in stations)


def live_schedule(instruments, now, names):
    """Each station's messages of the next minute. Stations are out of step, as real ones are."""
    rng, schedule = random.Random(0), []
    for instrument in instruments:
        due = now - instrument.delay
        data = readings(instrument, due, due + max(SECONDS * SECOND, instrument.cadence))
        for name in names:
            offset = rng.uniform(0, instrument.cadence / SECOND)
            for row in range(len(data)):
                (payload,) = messages.encode(data.take(slice(row, row + 1)))
                at = offset + row * instrument.cadence / SECOND
                schedule += [(at, messages.topic(name, instrument.name), payload)] * (at < SECONDS)
    return sorted(schedule)


def play(client, schedule):
    began = time.monotonic()
    for at, topic, payload in schedule:
        time.sleep(max(began + at - time.monotonic(), 0))
        client.publish(topic, payload, 1)


def probe(client, database, station, number):
    """Seconds from publishing a correction to reading it back."""
    hour = wall_clock() // HOUR * HOUR - HOUR
    value = 10 + number / 1000
    query = f"SELECT last(value) FROM aligned WHERE station = '{station}' AND variable = 'pm25'"
    began = time.perf_counter()
    client.publish(
        f"supersite/{station}/pm", json.dumps(sample(hour, hour + HOUR, {"pm25": value})), 1
    )
    while [point["last"] for point in database.query(query)] != [value]:
        time.sleep(0.01)
    return time.perf_counter() - began


def bare_delay(broker, database):
    client, done = connect(broker), []

    def write(*_):
        urllib.request.urlopen(f"{database.server.url}/write?db={database.name}", b"bare value=1")
        done.append(time.perf_counter())

    client.on_message = write
    client.subscribe("bare", 1)
    began = []
    for _ in range(100):
        time.sleep(0.05)
        began.append(time.perf_counter())
        client.publish("bare", b"1", 1)
    wait_for(lambda: len(done) == len(began))
    return np.array(done) - began


def main():
    names = [f"s{index}" for index in range(STATIONS)]
    instruments = [i for i in supersite_instruments(0) if i.name in KINDS and i.running[1] > 0]
    stations = "".join(f'[stations.{name}]\nrcmb.profiles = "profiles.csv"\n' for name in names)
    with servers() as (folder, broker, influx):
        database = Database(influx)
        write_profiles(folder / "site")
        running = Running(folder / "site", broker.section + database.section + stations)
        try:
            running.wait_connected()
            store, journal, now = running.store, Journal(running.config.data_path), wall_clock()
            journal.append(history(instruments, now, names))
            wait_for(
                lambda: store.cursor == journal.last_id() and not store.tasks.any_waiting(), 900
            )
            wait_for(lambda: not store.outbox.sinks(), 900)
            measure(running, broker, database, names, instruments, now)
        finally:
            running.stop(signal.SIGKILL)


def measure(running, broker, database, names, instruments, now):
    update_archive(running.store, Journal(running.config.data_path), wall_clock(), everything=True)
    before = cpu_seconds(running)
    time.sleep(30)
    print(
        f"idle: {(cpu_seconds(running) - before) / 30:.1%} of a core, {megabytes(running):.0f} MB"
    )

    client, schedule = connect(broker), live_schedule(instruments, now, names)
    player = Thread(target=play, args=(client, schedule))
    acsm = next(instrument for instrument in instruments if instrument.name == "acsm")
    before, delays, during_fit = cpu_seconds(running), [], []
    player.start()
    while player.is_alive():
        if len(delays) % 100 == 50:
            # A correction ten days back makes three windows of the long record stale.
            data = acsm.samples(now - 10 * DAY, now - 10 * DAY + HOUR)
            data.values[:] *= 1 + len(delays) / 1000
            client.publish("supersite/s0/acsm", *messages.encode(data), 1)
        during_fit.append("rcmb_windows" in running.store.tasks.waiting())
        delays.append(probe(client, database, names[len(delays) % STATIONS], len(delays)))
        time.sleep(0.05)
    used, delays, bare = (
        cpu_seconds(running) - before,
        1000 * np.array(delays),
        1000 * bare_delay(broker, database),
    )
    print(
        f"{STATIONS} supersites, {(len(schedule) + len(delays)) / SECONDS:.0f} messages/s: "
        f"{used / SECONDS:.0%} of a core"
    )
    for label, own in (
        ("all", delays),
        ("during a window fit", delays[during_fit]),
        ("bare hop and write", bare),
    ):
        p50, p99 = np.percentile(own, [50, 99])
        print(
            f"{label:20} n={len(own):4} p50 {p50:4.0f} ms, p99 {p99:4.0f} ms"
            f" = {p99 / np.percentile(bare, 99):.0f} x bare"
        )


if __name__ == "__main__":
    main()
