"""The broker's files, and its config as settings."""

import socket
from pathlib import Path
from typing import Any

CONF = "mosquitto/mosquitto.conf"
PASSWORDS = "mosquitto/stations.passwords"
RULES = "mosquitto/stations.acl"
CERTIFICATE = "mosquitto/processor.pem"


def sections(folder: Path) -> list[list[str]]:
    """The config's lines: those before the first listener, and then each listener's."""
    found: list[list[str]] = [[]]
    for line in (folder / CONF).read_text("utf-8").splitlines():
        if "listener" in settings([line]):
            found.append([])
        found[-1].append(line)
    return found


def settings(lines: list[str]) -> dict[str, str]:
    words = (line.split() for line in lines)
    return {own[0]: " ".join(own[1:]) for own in words if own and own[0][0] != "#"}


def drops_queue(folder: Path) -> bool:
    """Under this setting, Mosquitto 2.0.12 to 2.0.22 queue nothing for an absent client."""
    return (folder / CONF).exists() and any(
        settings(lines).get("per_listener_settings") == "true" for lines in sections(folder)
    )


def station_address(folder: Path) -> dict[str, Any]:
    """`host`, `port` and `tls` of the stations' listener."""
    listeners = (settings(lines) for lines in sections(folder)[1:])
    own = next((own for own in listeners if own.get("use_username_as_clientid") == "true"), {})
    port, _, host = own.get("listener", "1883 127.0.0.1").partition(" ")
    everywhere = host in ("", "0.0.0.0", "::")
    host = socket.gethostname() if everywhere else host
    return {"host": host, "port": port, "tls": "certfile" in own}


def users(passwords: Path) -> set[str]:
    return {line.partition(":")[0] for line in passwords.read_text("utf-8").splitlines()} - {""}
