"""What `supersite init` writes."""

import os
import re
import shutil
import socket
import subprocess

import pytest
import yaml

from supersite.app.setup.site import set_up
from supersite.stream.config import load_config
from tests.app.shipped_site import variables
from tests.dashboards import BOARDS
from tests.servers import require_program


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_init_writes_a_config_that_loads_and_private_random_passwords(supersite, tmp_path):
    supersite("init", "--station", "hkust")
    assert load_config(tmp_path / "supersite.toml").influx is None
    assert {path.stem for path in tmp_path.glob("grafana/dashboards/*")} == set(BOARDS)
    assert len(list(tmp_path.glob("grafana/provisioning/*/supersite.*"))) == 3
    set_up(tmp_path / "other", [], influx=True)
    assert load_config(tmp_path / "other/supersite.toml").influx.username == "supersite"
    secret_files = [tmp_path / name for name in (".env", "other/.env", "stations/hkust.env")]
    passwords = [word for path in secret_files for word in variables(path).values()]
    assert len(set(passwords)) == len(passwords) == 15
    secret_files += [tmp_path / "stations/hkust/.env", tmp_path / "mosquitto/processor.pem"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in secret_files)
    rest = b"".join(text for path, text in contents(tmp_path).items() if path not in secret_files)
    assert not [word for word in passwords if word.encode() in rest]


@pytest.mark.parametrize("stations", [[], ["a.b", "c"]])
def test_the_examples_are_valid_section_by_section_and_together(tmp_path, stations):
    set_up(tmp_path, stations, influx=False)
    path = tmp_path / "supersite.toml"
    blocks = path.read_text().split("\n\n")
    for chosen in [*([block] for block in blocks), blocks]:
        edited = (re.sub(r"(?m)^#(?=\S)", "", b) if b in chosen else b for b in blocks)
        path.write_text("\n\n".join(edited))
        config = load_config(path)
    station = config.station((stations or ["hkust"])[0])
    assert station.instrument("ae33").kind == "photometer" and station.multitime.n_factors == 3
    assert config.influx and config.cities and config.alerts.muted


def test_nothing_is_overwritten_and_a_new_station_only_adds(tmp_path):
    (tmp_path / "supersite.toml").write_text("# mine\n")
    set_up(tmp_path, ["hkust"], influx=True)
    before = contents(tmp_path)
    set_up(tmp_path, ["hkust"], influx=False)
    assert contents(tmp_path) == before and before[tmp_path / "supersite.toml"] == b"# mine\n"
    set_up(tmp_path, ["new"], influx=False)
    assert all(path.read_bytes().startswith(text) for path, text in before.items())
    assert "\nnew:$7$" in (tmp_path / "mosquitto/stations.passwords").read_text()


def test_a_bad_name_or_a_foreign_env_file_stops_it_before_it_writes(supersite, tmp_path):
    assert "station name" in supersite("init", "--station", "../x", fails=True).stderr
    (tmp_path / ".env").write_text("OTHER=1\n")
    with pytest.raises(ValueError, match="add SUPERSITE_MQTT_PASSWORD"):
        set_up(tmp_path, [], influx=False)
    assert [path.name for path in tmp_path.iterdir()] == [".env"]


def test_an_upgrade_adds_the_pages_password_once_and_leaves_an_empty_one(supersite, tmp_path):
    set_up(tmp_path, [], influx=False)
    env = tmp_path / ".env"
    env.write_text(old := re.sub("SUPERSITE_WEB_PASSWORD=.*\n", "", env.read_text()))
    assert "SUPERSITE_WEB_PASSWORD" in supersite("init", "--upgrade").stderr
    assert env.read_text().startswith(old) and len(variables(env)["SUPERSITE_WEB_PASSWORD"]) > 15
    for text in (env.read_text(), old + "SUPERSITE_WEB_PASSWORD=\n"):
        env.write_text(text)
        set_up(tmp_path, [], influx=False, upgrade=True)
        assert env.read_text() == text


def test_compose_has_no_default_password_and_mounts_what_exists(tmp_path):
    set_up(tmp_path, [], influx=True)
    services = yaml.safe_load((tmp_path / "compose.yaml").read_text())["services"]
    settings = [pair for own in services.values() for pair in own.get("environment", {}).items()]
    needed = {
        re.fullmatch(r"\$\{(\w+):(\?.*|-)\}", v)[1] for k, v in settings if re.search("PASS|KEY", k)
    }
    assert needed == variables(tmp_path / ".env").keys()
    mounts = [mount.split(":")[0] for own in services.values() for mount in own["volumes"]]
    assert all((tmp_path / mount).exists() for mount in mounts if mount.startswith("."))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_units(tmp_path):
    require_program("mosquitto")
    set_up(tmp_path / "a 100%", [], influx=False)
    command = ["systemd-analyze", "verify", *tmp_path.glob("*/systemd/*")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "supersite" not in done.stderr, done.stderr


def test_a_station_file_hands_its_password_to_the_commands_of_a_shell(tmp_path):
    set_up(tmp_path, ["hkust"], influx=False)
    script = ". ./stations/hkust.env; printenv SUPERSITE_MQTT_PASSWORD"
    shown = subprocess.check_output(["sh", "-c", script], cwd=tmp_path, text=True)
    assert load_config(tmp_path / "stations/hkust/supersite.toml").mqtt.password == shown.strip()


def test_a_forwarder_is_pointed_at_the_tls_listener_once_that_is_swapped_in(tmp_path):
    set_up(tmp_path, [], influx=False)
    conf = tmp_path / "mosquitto/mosquitto.conf"
    conf.write_text(re.sub(r"(?m)^#(?=\S)|^listener 1883.*", "", conf.read_text()))
    set_up(tmp_path, ["a.b"], influx=False)
    mqtt = load_config(tmp_path / "stations/a.b/supersite.toml").mqtt
    assert (mqtt.host, mqtt.port, mqtt.tls) == (socket.gethostname(), 8883, True)


def test_no_station_gets_the_name_of_the_processor(tmp_path):
    with pytest.raises(ValueError, match="the processor's login"):
        set_up(tmp_path, ["processor"], influx=False)


def test_without_openssl_it_says_so_and_a_later_run_adds_the_certificate(supersite, tmp_path):
    assert "needs the openssl command" in supersite("init", env={"PATH": os.devnull}).stderr
    set_up(tmp_path, [], influx=False)
    assert "BEGIN CERTIFICATE" in (tmp_path / "mosquitto/processor.pem").read_text()


def test_apparmor_rules_name_the_folder_and_no_pattern(tmp_path):
    set_up(tmp_path / "a [1]*", [], influx=False)
    rules = (tmp_path / "a [1]*/mosquitto/apparmor").read_text().splitlines()[1:]
    folder = rf"{tmp_path}/a \[1\]\*/mosquitto"
    assert rules == [f'"{folder}/**" r,', f'"{folder}/data/**" rwk,']


def test_an_older_station_gains_users_for_new_kinds_but_none_that_was_locked_out(tmp_path):
    set_up(tmp_path, ["hkust"], influx=False)
    passwords, rules = (tmp_path / f"mosquitto/stations.{end}" for end in ("passwords", "acl"))
    passwords.write_text(re.sub(r"hkust@(xrf|smps):.*\n", "", passwords.read_text()))
    rules.write_text(re.sub(r"user hkust@xrf\n.*\n.*\n", "", rules.read_text()))
    set_up(tmp_path, [], influx=False, upgrade=True)
    hashes = dict(line.split(":") for line in passwords.read_text().splitlines())
    assert hashes["hkust@xrf"] == hashes["hkust"] and "hkust@smps" not in hashes
    assert rules.read_text().count("user hkust@xrf\ntopic write supersite/hkust/+\n") == 1
