"""Two hosts that share a broker end with the city's table of one host."""

import json
import os
import shutil
import signal

import msgspec
import pytest

from supersite.connectors.data.times import HOUR, format_time, wall_clock
from supersite.stream.service.relay.envelopes import SEND_ALL, Envelope, Parcel, Place
from tests.app.shipped_site import BUILDS, leave, send
from tests.app.shipped_site import Site as ShippedBroker
from tests.servers import require_program, wait_for
from tests.stream.city import City
from tests.stream.harness import Site, assert_same_results, sample

T0 = (wall_clock() // HOUR - 60) * HOUR
EAST, WEST = "abcd", "efgh"
TOWN = f"[cities.town]\nstations = {list(EAST + WEST)}\n"
HOSTS = f"""
hosts.east = {{ stations = {list(EAST)}, address = "east.example.org:2101" }}
hosts.west = {{ stations = {list(WEST)}, cities = ["town"] }}
"""


def toml(this, hosts=HOSTS):
    return f'{TOWN}[cluster]\nthis = "{this}"{hosts}'


def hours(marks, first, stations=EAST + WEST):
    """`#` is a polluted hour and `.` a clean one."""
    return [
        (
            f"supersite/{station}/pm",
            [
                sample(T0 + h * HOUR, T0 + (h + 1) * HOUR, {"pm25": level + 50 * (mark == "#")})
                for h, mark in enumerate(marks, first)
            ],
        )
        for level, station in enumerate(stations, ord(stations[0]) - 90)
    ]


def one_host(folder, record):
    city = City(folder, EAST + WEST, now=wall_clock())
    city.processor.journal.append((topic, json.dumps(body).encode()) for topic, body in record)
    return city.settle()


def wait_until_equal(west, reference):
    def is_equal():
        try:
            assert_same_results(west.store, reference.store, ["aligned", "episodes"])
        except AssertionError:
            return False
        return True

    assert len(reference.read("episodes", "town"))
    wait_for(is_equal)


def confirmed(*hosts):
    return not any(sink.startswith("host") for host in hosts for sink in host.store.outbox.sinks())


@pytest.fixture
def shipped(tmp_path):
    require_program("mosquitto")
    broker = ShippedBroker(tmp_path / "broker", BUILDS["system"], EAST + WEST).start()
    yield broker
    broker.stop(kill=True)


def test_a_host_that_is_away_delays_only_its_own_stations(tmp_path, shipped, service, supersite):
    section = (
        f'[mqtt]\nport = {shipped.port}\nusername = "processor"\n'
        f'ca_file = "{shipped.certificate}"\ncert_file = "{shipped.certificate}"\n'
    )
    record = []

    def publish(messages):
        record.extend(messages)
        for topic, body in messages:
            send(client := shipped.connect(topic.split("/")[1]), topic, json.dumps(body))
            leave(client)

    # West has never connected, so the broker keeps nothing for it.
    east = service(section + toml("east"), tmp_path / "east", shipped.env)
    publish(hours("..########" + "." * 42, 0, EAST))
    wait_for(lambda: all(east.aligned(station, "pm") for station in EAST))
    wait_for(lambda: east.store.notes.state("", "host west") == "warning")
    status = supersite("status", "-c", "east/supersite.toml").stdout
    assert "running, degraded" in status and "host west has not answered since" in status
    west = service(section + toml("west"), tmp_path / "west", shipped.env)
    publish(hours("." * 52, 0, WEST))
    wait_until_equal(west, one_host(tmp_path / "first", record))

    # Without east, west computes the last hours and pages their episode.
    assert east.stop() == 0
    publish(hours("#" * 8, 52))
    wait_for(lambda: "4 of 8 stations exceeded: e, f, g, h" in west.log())
    assert (len(west.aligned("e", "pm")), len(west.aligned("a", "pm"))) == (60, 52)

    # Without west, east ends once the broker has its parcels, and a kill loses them there.
    assert west.stop() == 0
    shipped.stop()
    saved = (queue := shipped.folder / "mosquitto/data/mosquitto.db").read_bytes()
    shipped.start()
    supersite("run", "--until-idle", "-c", "east/supersite.toml", env=shipped.env)
    assert len(east.aligned("a", "pm")) == 60
    assert "host west: " in supersite("status", "-c", "east/supersite.toml").stdout
    east.start()
    east.wait_connected()
    wait_for(lambda: east.store.get("relay published/west"))
    shipped.stop(kill=True)
    queue.write_bytes(saved)
    shipped.start()
    west.start()
    wait_until_equal(west, one_host(tmp_path / "second", record))
    wait_for(lambda: confirmed(east, west) and west.store.notes.state("", "host east") == "ok")
    assert "Traceback" not in east.log() + west.log()
    assert west.store.feeds.stations() == list(WEST) and not west.store.quarantine.read()


def test_edits_follow_and_a_restored_or_rebuilt_host_gets_its_hours_again(
    tmp_path, broker, service, supersite
):
    east, west = (service(broker.section + toml(n), tmp_path / n) for n in ("east", "west"))
    config = ("-c", "west/supersite.toml")
    broker.publish(record := hours("..########..", 0))
    wait_until_equal(west, one_host(tmp_path / "first", record))
    supersite("backup", "copy", *config)

    # Station a is erased, and b takes its name without the last hours.
    span = ("--from", format_time(T0 + 8 * HOUR), "--to", format_time(T0 + 12 * HOUR))
    edits = ("erase", "a"), ("erase", "b", *span), ("rename", "b", "a"), ("retire", "c")
    for command, *what in edits:
        supersite(command, "--station", *what, "--reason", "wrong", "-c", "east/supersite.toml")
    reference = one_host(tmp_path / "second", [(record[0][0], record[1][1][:8]), *record[2:]])
    wait_until_equal(west, reference)
    assert west.store.feeds.get("b", "pm") is None
    wait_for(lambda: confirmed(east, west))

    for lost, mend in ((".", ("restore", "copy", "--replace-original")), ("store.db", ("repair",))):
        west.stop(signal.SIGKILL)
        west.store.close()
        path = west.config.data_path / lost
        (shutil.rmtree if path.is_dir() else os.remove)(path)
        supersite(*mend, *config)
        west = service(broker.section + toml("west"), tmp_path / "west")
        wait_until_equal(west, reference)
        wait_for(lambda west=west: confirmed(east, west))


def parcel(level, station="a", **changed):
    span = T0, T0 + HOUR
    fields = Parcel(station, "pm", span, span, [T0], [T0 + HOUR], [level], [1.0], [1.0], [True])
    return msgspec.msgpack.encode(msgspec.structs.asdict(fields) | changed)


def deliver(west, *letters, sender="east"):
    """Each is a round, a number and a payload."""
    envelopes = (Envelope(Place(name, n, n), Place(), payload) for name, n, payload in letters)
    topic = f"supersite-relay/west/{sender}"
    west.processor.journal.append((topic, msgspec.msgpack.encode(one)) for one in envelopes)
    return west.settle().read("aligned", "a", "pm").data.value("pm25").tolist()


def test_a_repeat_or_a_parcel_after_a_gap_changes_nothing(tmp_path):
    west = Site(tmp_path, toml("west"))
    first, second = ("one", 1, parcel(1.0)), ("one", 2, parcel(2.0))
    assert deliver(west, first, second, first, ("one", 4, parcel(4.0))) == [2.0]
    assert deliver(west, ("two", 1, parcel(3.0)), ("two", 2, parcel(4.0)), second) == [4.0]


def test_bad_parcels_go_to_quarantine_and_a_mended_config_asks_again(tmp_path):
    west = Site(tmp_path, toml("west"))
    bad = {
        "no sound parcel": b"\xc1",
        "differ in length": parcel(1.0, value=[]),
        "do not rise": parcel(1.0, start=[T0 - HOUR]),
        "instrument name": parcel(1.0, instrument="../x"),
        "'e' is not on host 'east'": parcel(1.0, "e"),
    }
    letters = [("one", n, payload) for n, payload in enumerate([*bad.values(), parcel(7.0)], 1)]
    assert deliver(west, *letters) == [7.0]
    assert deliver(west, ("one", 1, parcel(9.0)), sender="north") == [7.0]
    reasons = [row.reason for row in west.store.quarantine.read()]
    assert all(part in reason for part, reason in zip([*bad, "topic"], reasons, strict=True))

    west.store.outbox.remove("host east", west.store.outbox.last("host east"))
    west.restart(toml("west", HOSTS.replace("'e', ", "").replace("'d'", "'d', 'e'")))
    assert [payload for _, payload in west.store.outbox.peek("host east", 9)] == [SEND_ALL]


def test_a_sender_that_has_gone_back_to_a_backup_is_asked_for_all(tmp_path):
    west = Site(tmp_path, toml("west"))

    def is_asked(name, confirmed):
        west.store.outbox.remove("host east", west.store.outbox.last("host east"))
        ping = Envelope(Place(name), Place("one", confirmed, confirmed), ping=1)
        west.processor.journal.append([("supersite-relay/west/east", msgspec.msgpack.encode(ping))])
        return bool(west.settle().store.outbox.last("host east"))

    deliver(west, ("one", 1, parcel(1.0)), ("one", 2, parcel(2.0)))
    assert [is_asked("two", 2), is_asked("three", 1), is_asked("four", 1)] == [False, True, False]
