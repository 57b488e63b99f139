"""Faults against real servers. Each run must end with the results of an undisturbed one."""

import resource
import signal
import sys
from contextlib import suppress

import pytest

from supersite.connectors.data.times import HOUR
from supersite.connectors.influx.client import InfluxWriter
from supersite.connectors.store import Store
from tests.servers import Database, InfluxDB, require_program, wait_for
from tests.stream.harness import assert_same_results
from tests.stream.workload import (
    T0,
    TOML,
    assert_influx_holds,
    make_record,
    publish_under_kills,
    undisturbed_run,
    write_profiles,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


@pytest.fixture(scope="module")
def record():
    return make_record(4, HOUR)


@pytest.fixture(scope="module")
def reference(record, tmp_path_factory):
    return undisturbed_run(tmp_path_factory.mktemp("reference"), record).store


@pytest.fixture(autouse=True)
def _profiles(tmp_path):
    write_profiles(tmp_path)


@pytest.fixture
def own_influx(tmp_path):
    """A server with passwords, which the test may stop."""
    require_program("influxd")
    server = InfluxDB(tmp_path / "influxdb", "auth-enabled = true").start()
    server.query("CREATE USER me WITH PASSWORD 's3cret' WITH ALL PRIVILEGES")
    yield server
    server.stop(kill=True)


def samples_in(store):
    return sum(feed.samples for feed in store.feeds.all())


def finish(running, supersite, env=None):
    assert running.stop() == 0
    supersite("run", "--until-idle", env=env)


@pytest.mark.parametrize("workers", [1, 2])
def test_hard_kills_under_load(record, reference, broker, influx, service, supersite, workers):
    running = service(broker.section + influx.section + TOML, options=["--workers", str(workers)])
    publish_under_kills(running, broker, record, kills=6, seed=1)
    # The supervisor alone brings back what was killed.
    wait_for(lambda: samples_in(running.store) == samples_in(reference))
    finish(running, supersite)
    assert_same_results(running.store, reference)
    assert_influx_holds(influx.query, running.store)
    supersite("verify")


def test_broker_restart_and_a_backup_while_running(
    tmp_path, record, reference, broker, service, supersite
):
    running = service(broker.section + TOML)
    broker.publish(record[len(record) // 2 :])
    broker.stop()
    broker.start()
    broker.publish(record[: len(record) // 2])
    wait_for(lambda: samples_in(running.store) == samples_in(reference))
    supersite("backup", "copy")
    assert running.stop() == 0

    write_profiles(tmp_path / "new")
    (tmp_path / "new/supersite.toml").write_text(
        f'data_dir = "back"\n[mqtt]\nenabled = false\n{TOML}'
    )
    supersite("restore", "copy", "-c", "new/supersite.toml")
    supersite("run", "--until-idle", "-c", "new/supersite.toml")
    assert_same_results(Store(tmp_path / "new/back"), reference)


def test_influx_down_then_refusing_then_slow(
    record, reference, broker, own_influx, service, supersite
):
    database = Database(own_influx)
    toml = f'{broker.section}{database.section}username = "me"\n{TOML}'
    own_influx.stop()
    running = service(toml, env={"SUPERSITE_INFLUX_PASSWORD": "wr0ng"})
    broker.publish(record)
    wait_for(lambda: "is unreachable" in running.log())
    own_influx.start()
    wait_for(lambda: "answered 401" in running.log())
    running.stop()

    right = {"SUPERSITE_INFLUX_PASSWORD": "s3cret"}
    own_influx.process.send_signal(signal.SIGSTOP)
    running = service(toml, env=right)
    # Results go on while the server hangs.
    wait_for(
        lambda: (
            samples_in(running.store) == samples_in(reference)
            and not running.store.tasks.any_waiting()
        )
    )
    own_influx.process.send_signal(signal.SIGCONT)
    finish(running, supersite, right)
    assert_same_results(running.store, reference)
    assert_influx_holds(
        lambda q: own_influx.query(q, database.name, u="me", p="s3cret"), running.store
    )
    told = running.log() + supersite("status", "--json").stdout
    stored = b"".join(path.read_bytes() for path in running.config.data_path.glob("*.db*"))
    assert all(
        secret not in told and secret.encode() not in stored for secret in ("wr0ng", "s3cret")
    )


def test_influx_rejects_some_lines(tmp_path, record, broker, influx, service, supersite):
    running = service(broker.section + influx.section + TOML)
    # Someone has written text to this field, so the server refuses numbers there.
    InfluxWriter(running.config.influx, tmp_path, print).write(b'water value="text" %d000' % T0)
    broker.publish(record)
    finish(running, supersite)
    assert_influx_holds(influx.query, running.store)
    refused = running.store.quarantine.read()
    assert refused
    assert all(row.payload.startswith(b"water,") and "conflict" in row.reason for row in refused)


def test_full_disk(record, reference, broker, service, supersite):
    running = service(broker.section + TOML)

    def limit_files(size):
        for pid in (running.process.pid, *running.parts()):
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files(200_000)
    broker.publish(record)
    wait_for(lambda: "ingest ended" in running.log())
    assert samples_in(running.store) < samples_in(reference)
    limit_files(resource.RLIM_INFINITY)
    finish(running, supersite)
    assert "disk" in running.log()
    assert_same_results(running.store, reference)
