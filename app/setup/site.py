"""Lays out a site's folder. A file that exists is kept; a new login only adds lines."""

import getpass
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from ... import grafana
from ...connectors.data.limits import MESSAGE_BYTES
from ...connectors.data.names import check_name
from . import broker
from .files import TEMPLATES, append, create, render
from .logins import (
    PASSWORD_VARIABLE,
    PROCESSOR,
    PROCESSOR_RULES,
    new_certificate,
    new_password,
    password_line,
)
from .stations import add_station
from .upgrade import lacks_certificate, upgrade_site

log = logging.getLogger(__name__)

_HIDDEN = ("env", "gitignore", "dockerignore")
"""Their templates lack the dot, which would keep them out of a wheel."""
_APPARMOR_PROFILE = Path("/etc/apparmor.d/mosquitto")


def set_up(folder: Path, stations: list[str], *, influx: bool, upgrade: bool = False) -> None:
    stations = [check_name(name, "station") for name in stations]
    if PROCESSOR in stations:
        raise ValueError(f"station name {PROCESSOR!r} is the processor's login: choose another")
    if upgrade:
        upgrade_site(folder)
        stations += sorted(path.stem for path in folder.glob("stations/[!.]*.env"))
    stations = list(dict.fromkeys(stations))
    files = dict(_rendered(folder, stations, influx)) | dict(_grafana_files())
    outdated = broker.drops_queue(folder)
    login = "" if outdated else _processor_login(folder, files[".env"])
    for name in ("data", "mosquitto/data"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    kept = [name for name, text in files.items() if not create(folder / name, text)]
    log.info("Wrote %d files in %s.", len(files) - len(kept), folder.absolute())
    if kept:
        log.info("Kept the %d that exist, such as %s.", len(kept), _example(kept))
    if influx and "supersite.toml" in kept:
        log.warning("--influx changes no existing config: switch on [influx] in supersite.toml.")
    if not outdated:
        _admit_processor(folder, login)
    for station in stations:
        add_station(folder, station)
    log.info(_next_steps(folder, stations))
    if outdated:
        log.warning(
            "%s has `per_listener_settings true`. With it, Mosquitto 2.0.12 to 2.0.22 drop all "
            "that is sent while the processor is down. Run `supersite init --upgrade`.",
            broker.CONF,
        )
    elif lacks_certificate(folder):
        log.warning("supersite.toml lacks the certificate: run `supersite init --upgrade`.")


def _rendered(folder: Path, stations: list[str], influx: bool) -> Iterator[tuple[str, str]]:
    values = {
        "folder": str(folder.resolve()),
        "program": str(Path(sys.executable).with_name("supersite")),
        "account": getpass.getuser(),
        "ids": f"{os.getuid()}:{os.getgid()}" if os.name == "posix" else "1000:1000",
        "processor": PROCESSOR,
        "certificate": broker.CERTIFICATE,
        "stations": stations,
        "influx": influx,
        "message_bytes": MESSAGE_BYTES,
        "new_password": new_password,
    }
    for template in TEMPLATES.list_templates(["j2"]):
        if not template.startswith("station/"):
            name = template.removesuffix(".j2")
            yield "." * (name in _HIDDEN) + name, render(name, **values)


def _grafana_files() -> Iterator[tuple[str, str]]:
    root = Path(grafana.__file__).parent
    for path in sorted([*root.glob("dashboards/*.json"), *root.glob("provisioning/*/*")]):
        yield f"grafana/{path.relative_to(root).as_posix()}", path.read_text("utf-8")


def _processor_login(folder: Path, new_env: str) -> str:
    """The line that the broker's password file lacks for the password in .env, if any."""
    passwords, env = folder / broker.PASSWORDS, folder / ".env"
    if passwords.exists() and PROCESSOR in broker.users(passwords):
        if not env.exists():
            raise ValueError(
                f"{env} is missing: restore it, or delete the line of {PROCESSOR} in "
                f"{broker.PASSWORDS} for new passwords"
            )
        return ""
    text = env.read_text("utf-8") if env.exists() else new_env
    if not (found := re.search(rf"^{PASSWORD_VARIABLE}=(\w+)$", text, re.MULTILINE)):
        raise ValueError(f"{env} exists: add {PASSWORD_VARIABLE}=LETTERS_AND_DIGITS to it")
    return password_line(PROCESSOR, found[1])


def _admit_processor(folder: Path, login: str) -> None:
    if login:
        append(folder / broker.PASSWORDS, login)
    rules = (folder / broker.RULES).read_text("utf-8").splitlines()
    known = f"user {PROCESSOR}" in rules
    if lacking := [rule for rule in PROCESSOR_RULES if not (known and rule in rules)]:
        append(folder / broker.RULES, "\n".join(["", f"user {PROCESSOR}", *lacking, ""]))
    if "mosquitto/*.pem" not in (folder / ".gitignore").read_text("utf-8"):
        append(folder / ".gitignore", "mosquitto/*.pem\n")
    if not (folder / broker.CERTIFICATE).exists():
        try:
            create(folder / broker.CERTIFICATE, new_certificate())
        except ValueError as error:
            # Work from files needs no broker.
            log.warning("The broker cannot start until `init` has run again: %s.", error)


def _example(names: list[str]) -> str:
    return "supersite.toml" if "supersite.toml" in names else names[0]


def _next_steps(folder: Path, stations: list[str]) -> str:
    apparmor = [
        "sudo tee -a /etc/apparmor.d/local/mosquitto < mosquitto/apparmor   # once",
        f"sudo apparmor_parser -r {_APPARMOR_PROFILE}",
    ]
    steps = [
        *[f"cd {shlex.quote(str(folder))}"] * (folder != Path()),
        *["supersite init --station NAME   # a login for a station"] * (not stations),
        *apparmor * _APPARMOR_PROFILE.exists(),
        "mosquitto -c mosquitto/mosquitto.conf &",
        "supersite run",
    ]
    return "\n    ".join(["To start:", *steps])
