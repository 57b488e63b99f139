"""A station's login at the broker, and the config of its forwarders."""

import logging
import os
from pathlib import Path

from dotenv import dotenv_values
from msgspec import structs

from ...connectors.data.endpoints import MqttConfig
from ...stream.config import Config, load_config
from . import broker
from .files import append, create, render
from .logins import (
    PASSWORD_VARIABLE,
    PROCESSOR,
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
    else:
        password = new_password()
        if not create(folder / secret, f"export {PASSWORD_VARIABLE}={password}\n"):
            raise ValueError(
                f"{secret} holds a password that the broker lacks: delete it for a new one"
            )
        append(folder / broker.RULES, station_rules(station))
        lines = (password_line(user, password) for user in station_users(station))
        append(folder / broker.PASSWORDS, "".join(lines))
        log.info("Station %s: its password is in %s. Restart a running broker.", station, secret)
    own = folder / "stations" / station
    if password := dotenv_values(folder / secret, interpolate=False).get(PASSWORD_VARIABLE):
        create(own / ".env", f"{PASSWORD_VARIABLE}='{password}'\n")
        config = render("station/supersite.toml", station=station, **broker.station_address(folder))
        if create(own / "supersite.toml", config):
            log.info("Station %s: stations/%s/ is ready for `forward`.", station, station)


def forwarder_login(config: Config, station: str | None, kind: str) -> tuple[MqttConfig, Path]:
    """How `forward` logs in, and the folder that certificate paths start from.

    The processor may publish no samples, so in a site's folder the station's own login serves.
    """
    if config.mqtt.username == PROCESSOR and config.path(broker.RULES).exists():
        own = config.path(f"stations/{station or 'NAME'}/supersite.toml")
        if not (station and own.exists()):
            raise ValueError(
                "this config logs in as the processor, which may publish no samples: give "
                f"--station, and make its login with `supersite init --station {station or 'NAME'}`"
            )
        # The site's .env has put the processor's password there.
        os.environ.pop(config.mqtt.password_env, None)
        config = load_config(own)
    user = config.mqtt.username
    login = structs.replace(config.mqtt, username=user and user.replace("{kind}", kind))
    return login, Path(config.folder)
