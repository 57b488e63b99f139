"""Where the broker and InfluxDB are. Secrets stay in the environment."""

import os
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct


class MqttConfig(Struct, frozen=True, forbid_unknown_fields=True):
    enabled: bool = True
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 1883
    username: str | None = None
    password_env: str = "SUPERSITE_MQTT_PASSWORD"
    tls: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None

    @property
    def password(self) -> str | None:
        return os.environ.get(self.password_env)


class InfluxConfig(Struct, frozen=True, forbid_unknown_fields=True):
    url: str = "http://127.0.0.1:8086"
    database: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}\Z")] = "supersite"
    username: str | None = None
    password_env: str = "SUPERSITE_INFLUX_PASSWORD"
    ca_file: str | None = None

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("url must look like http://host:8086")
        if "@" in self.url or parts.query:
            raise ValueError(f"url must hold no credentials: set username and ${self.password_env}")

    @property
    def target(self) -> str:
        return f"{self.url} {self.database}"

    def credentials(self) -> str | None:
        """`user:secret`, where the secret is a password or, for 2.x, a token."""
        secret = os.environ.get(self.password_env)
        if self.username is not None and secret is None:
            raise ValueError(f"influx.username is set, but ${self.password_env} is not")
        return f"{self.username or 'supersite'}:{secret}" if secret else None
