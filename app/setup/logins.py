"""Passwords, and who may do what at the broker."""

import base64
import hashlib
import secrets
import subprocess

from ...connectors.data.endpoints import MqttConfig
from ...connectors.data.names import KINDS
from ...connectors.mqtt import messages, receipts
from ...connectors.mqtt.ingest import DROPPED_TOPIC

PROCESSOR = "processor"
PASSWORD_VARIABLE = MqttConfig().password_env
PROCESSOR_RULES = (
    f"topic read {messages.ROOT}/#",
    f"topic readwrite {receipts.ROOT}/#",
    "topic write supersite-alerts/#",
    "topic readwrite supersite-relay/#",
    f"topic read {DROPPED_TOPIC}",
    # The stations' pattern would let it publish as a station of its own name.
    f"topic deny {messages.ROOT}/{PROCESSOR}/#",
)
_OPENSSL = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 "
    f"-pkeyopt ec_param_enc:named_curve -nodes -keyout - -days 36500 -subj /CN={PROCESSOR} "
    "-addext subjectAltName=IP:127.0.0.1,DNS:localhost "
    "-addext keyUsage=digitalSignature,keyCertSign"
)
_ITERATIONS = 101
"""Mosquitto's own. The passwords are random, so more would only slow down each connection."""


def new_password() -> str:
    """Hex digits, which no shell, env file or query needs quoted."""
    return secrets.token_hex(20)


def new_certificate() -> str:
    """A key and its self-signed certificate, which both ends of the processor's port show."""
    try:
        done = subprocess.run(_OPENSSL.split(), capture_output=True, text=True)
    except OSError:
        raise ValueError("the processor's certificate needs the openssl command") from None
    if done.returncode:
        raise ValueError(f"openssl made no certificate for the processor: {done.stderr}")
    return done.stdout


def password_line(user: str, password: str) -> str:
    """A line of a Mosquitto 2 password file."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ITERATIONS)
    salt_text, digest_text = (base64.b64encode(part).decode() for part in (salt, digest))
    return f"{user}:$7${_ITERATIONS}${salt_text}${digest_text}\n"


def station_users(station: str) -> list[str]:
    """The broker allows a user one connection, so each instrument has a name of its own too."""
    return [station, *(f"{station}@{kind}" for kind in KINDS)]


def station_rules(station: str, users: list[str]) -> str:
    """ACL entries of the instruments' users. A pattern covers the station's own."""
    return "".join(
        f"\nuser {user}\n"
        f"topic write {messages.ROOT}/{station}/+\n"
        f"topic read {receipts.ROOT}/{station}/+\n"
        for user in users
    )
