"""Digests of a config and the files that it names, to tell what has changed since a start."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ...config import Config


def fingerprint(config: Config) -> dict[str, str]:
    """A digest for each section and each file. Comments and layout do not count."""
    sections = msgspec.structs.asdict(config)
    # These depend on the way by which the file and the data folder were reached.
    del sections["folder"], sections["file"], sections["data_dir"], sections["names_broker"]
    found = {
        f"[{name}]": _digest(msgspec.json.encode(section, order="sorted"))
        for name, section in sections.items()
    }
    found |= {name: _of_file(config.path(name)) for name in _input_files(config)}
    secrets = (".env", config.mqtt.key_file)
    return found | {name: _of_file(config.path(name), secret=True) for name in secrets if name}


def changes(started_with: dict[str, str], config: Config) -> list[str]:
    """The sections and files that differ. A newly named file shows in its section."""
    now = fingerprint(config)
    return [name for name, digest in started_with.items() if now.get(name, digest) != digest]


def _input_files(config: Config) -> Iterator[str]:
    names = [config.mqtt.ca_file, config.mqtt.cert_file, config.influx and config.influx.ca_file]
    return (name for name in (*names, *config.model_files()) if name)


def _of_file(path: Path, *, secret: bool = False) -> str:
    """A secret is known by its time of writing, since a digest would let it be guessed."""
    try:
        return str(path.stat().st_mtime_ns) if secret else _digest(path.read_bytes())
    except OSError:
        return "absent"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
