"""The login that `forward` uses."""

import os
from pathlib import Path

from msgspec import structs

from ...connectors.data.endpoints import MqttConfig
from ...stream.config import Config, load_config
from . import broker
from .logins import PROCESSOR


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
