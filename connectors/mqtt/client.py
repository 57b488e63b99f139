"""A paho client set up from the `[mqtt]` section."""

import socket
import ssl
from pathlib import Path
from typing import Any

from paho.mqtt.client import Client, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion

from ..data.endpoints import MqttConfig

KEEPALIVE_SECONDS = 60


def make_client(
    config: MqttConfig, folder: Path, client_id: str = "", *, persistent: bool = False
) -> Client:
    """A client that is not yet connected. Certificate paths are relative to `folder`.

    A persistent one keeps its session at the broker and acknowledges messages by hand.
    """
    client = Client(
        CallbackAPIVersion.VERSION2,
        client_id,
        clean_session=not persistent,
        protocol=MQTTv311,
        manual_ack=persistent,
    )
    if config.username is not None:
        if config.password is None:
            raise ValueError(f"mqtt.username is set, but ${config.password_env} is not")
        client.username_pw_set(config.username, config.password)
    if config.tls or config.ca_file or config.cert_file:
        client.tls_set_context(_tls_context(config, folder))
    client.reconnect_delay_set(1, 15)
    client.on_socket_open = _send_at_once
    return client


def _tls_context(config: MqttConfig, folder: Path) -> ssl.SSLContext:
    ca, certificate, key = (
        name and folder / name for name in (config.ca_file, config.cert_file, config.key_file)
    )
    try:
        context = ssl.create_default_context(cafile=ca or None)
        if certificate:
            context.load_cert_chain(certificate, key or None)
            # A broker that shows our own certificate holds our key, whatever its address.
            context.check_hostname = ca != certificate
    except OSError as error:
        raise ValueError(f"mqtt.ca_file, cert_file or key_file cannot be used: {error}") from None
    return context


def _send_at_once(_client: Client, _userdata: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
