"""A station's login at the broker, and the config of its forwarders."""

import logging
from pathlib import Path

from dotenv import dotenv_values

from . import broker
from .files import append, create, render
from .logins import (
    PASSWORD_VARIABLE,
    new_password,
    password_line,
    station_rules,
    station_users,
)

log = logging.getLogger(__name__)


def add_station(folder: Path, station: str) -> None:
    secret = f"stations/{station}.env"
    if broker.users(folder / broker.PASSWORDS) & set(station_users(station)):
        log.info("Station %s has a login already.", station)
        _add_new_kinds(folder, station)
    else:
        password = new_password()
        if not create(folder / secret, f"export {PASSWORD_VARIABLE}={password}\n"):
            raise ValueError(
                f"{secret} holds a password that the broker lacks: delete it for a new one"
            )
        append(folder / broker.RULES, station_rules(station, station_users(station)[1:]))
        lines = (password_line(user, password) for user in station_users(station))
        append(folder / broker.PASSWORDS, "".join(lines))
        log.info("Station %s: its password is in %s. Restart a running broker.", station, secret)
    own = folder / "stations" / station
    if password := dotenv_values(folder / secret, interpolate=False).get(PASSWORD_VARIABLE):
        create(own / ".env", f"{PASSWORD_VARIABLE}='{password}'\n")
        config = render("station/supersite.toml", station=station, **broker.station_address(folder))
        if create(own / "supersite.toml", config):
            log.info("Station %s: stations/%s/ is ready for `forward`.", station, station)


def _add_new_kinds(folder: Path, station: str) -> None:
    """Users for kinds that are newer than the station's login, with the password that it has."""
    lines = (folder / broker.PASSWORDS).read_text("utf-8").splitlines()
    hashes = {user: hashed for user, _, hashed in (line.partition(":") for line in lines)}
    # A user with rules but no password was locked out on purpose.
    rules = (folder / broker.RULES).read_text("utf-8").splitlines()
    new = [u for u in station_users(station)[1:] if u not in hashes and f"user {u}" not in rules]
    if new and station in hashes:
        append(folder / broker.PASSWORDS, "".join(f"{user}:{hashes[station]}\n" for user in new))
        append(folder / broker.RULES, station_rules(station, new))
        log.info("Station %s: added %s. Restart a running broker.", station, ", ".join(new))
