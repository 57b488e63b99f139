"""Synchronous writes and queries, through the 1.x endpoints, which InfluxDB 2.x has too."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from influxdb_client.client.influxdb_client import InfluxDBClient
from influxdb_client.rest import ApiException
from urllib3.exceptions import HTTPError

from ..data.endpoints import InfluxConfig
from ..data.times import DAY, HOUR
from .line_protocol import measurement_of, time_of

UNSUPPORTED = (
    "InfluxDB 3 is not supported: it does not reliably keep the last of two writes to a point, so "
    "a corrected or retracted value can come back, and Core refuses queries over more than a few "
    "days. Use InfluxDB 1.x or 2.x"
)
_BAD_CONTENT = (400, 413, 422)
_TIMEOUT_MS = 60_000
_TOO_OLD = re.compile(r"beyond retention policy|(?<!dropped 0 points )outside retention policy")
_CONFLICT = re.compile(r"conflict: input field \W*(\w+)\W* on measurement \W*(\w+)")
_DROPPED = re.compile(r"dropped=(\d+)")
_A_MONDAY = 4 * DAY


class InfluxError(OSError):
    """The server took nothing, and may do so later."""


class UnreadableError(ValueError):
    """The server will not answer this query."""


class Mark(NamedTuple):
    """A point by which a database is known again. `name` is its field."""

    name: str
    time: int


@dataclass(frozen=True, slots=True)
class Row:
    tags: dict[str, str]
    fields: dict[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]


class _Answer(NamedTuple):
    status: int
    text: str
    version: str = ""


def quoted(text: str) -> str:
    """Text as an InfluxQL string."""
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", r"\n") + "'"


class InfluxWriter:
    """`on_rejected` gets each line that the server refuses, with its reason."""

    def __init__(
        self, config: InfluxConfig, folder: Path, on_rejected: Callable[[bytes, str], None]
    ) -> None:
        self._config, self._on_rejected = config, on_rejected
        credentials = config.credentials()
        self._client: Any = InfluxDBClient(
            config.url.rstrip("/"),
            token=credentials or "",
            auth_basic=credentials is not None,
            timeout=_TIMEOUT_MS,
            ssl_ca_cert=str(folder / config.ca_file) if config.ca_file else None,
        )

    def write(self, body: bytes) -> None:
        """Write lines with times in nanoseconds. Writing them again is harmless."""
        # The server takes the rest when some are too old, and would delete those at once.
        if (reason := self._write(body)) and not _TOO_OLD.search(reason):
            self._sift(body.split(b"\n"), reason)

    def query(self, text: str) -> list[Row]:
        """The rows of an InfluxQL query, with times in microseconds."""
        # An answer in chunks is not cut short by the server's `max-row-limit`.
        options = {"db": self._config.database, "epoch": "u", "chunked": "true"}
        answer = self._call("POST", "/query", options | {"q": text})
        if answer.status == 429 or (answer.status >= 500 and answer.status != 501):
            raise self._failure(answer)
        if answer.status in (401, 403):
            raise UnreadableError(
                "the InfluxDB login may not read, so points that the store no longer has cannot "
                f'be found: as admin, GRANT ALL ON "{self._config.database}" TO '
                f'"{self._config.username}", or on 2.x give its token read access'
            )
        try:
            chunks = msgspec.json.Decoder().decode_lines(answer.text)
            results = [result for chunk in chunks for result in chunk["results"]]
        except (msgspec.DecodeError, KeyError, TypeError):
            results = []
        if not results or any("error" in result for result in results):
            raise UnreadableError(f"InfluxDB answered a query with {_brief(answer)}; mend that")
        return [
            Row(series.get("tags", {}), dict(zip(series["columns"], values, strict=True)))
            for result in results
            for series in result.get("series", ())
            for values in series.get("values", ())
        ]

    def leave_mark(self, mark: Mark) -> bool:
        return not self._write(f"marks {mark.name}=true {mark.time * 1000}".encode())

    def has_mark(self, mark: Mark) -> bool | None:
        """None if the server does not tell."""
        try:
            query = f'SELECT "{mark.name}" FROM "marks" WHERE time = {mark.time * 1000}'
            return bool(self.query(query))
        except InfluxError:
            return None
        except UnreadableError:
            # A login that may only write can still tell: a field that exists refuses another type.
            return "conflict" in self._write(f"marks {mark.name}=0 {mark.time * 1000}".encode())

    def is_version_3(self) -> bool:
        return bool(re.match(r"v?3\b", self._call("GET", "/ping", {}).version))

    def _sift(self, lines: list[bytes], reason: str) -> None:
        """Find the lines that a refusal is about. The lines of one point keep their order."""
        suspects, parts = lines, [lines[: len(lines) // 2], lines[len(lines) // 2 :]]
        certain = len(lines) == 1
        if conflict := _CONFLICT.search(reason):
            field, measurement = (name.encode() for name in conflict.groups())
            if len(tables := _grouped(lines, lambda line: measurement_of(line) == measurement)) > 1:
                parts, suspects = tables, []
            else:
                has_field = re.compile(rb"[ ,]%s=" % field)
                suspects = [line for line in lines if has_field.search(line)] or lines
                shards = _by_shard(lines)
                parts, certain = shards, len(shards) == 1
        dropped = _DROPPED.search(reason)
        if certain or (suspects and dropped and int(dropped[1]) == len(suspects)):
            for line in suspects:
                self._on_rejected(line, reason)
            refused = set(suspects)
            parts = [[line for line in lines if line not in refused]]
        for part in filter(None, parts):
            self.write(b"\n".join(part))

    def _write(self, body: bytes) -> str:
        """What the server has against the lines, if anything."""
        answer = self._call("POST", "/write", {"db": self._config.database}, body)
        if answer.status == 404:
            # Only 1.x can do this. Elsewhere the write below fails again, and says why.
            self._call("POST", "/query", {"q": f'CREATE DATABASE "{self._config.database}"'})
            answer = self._call("POST", "/write", {"db": self._config.database}, body)
        if answer.status < 300:
            return ""
        # A 400 without InfluxDB's JSON is a proxy's, and says nothing of the lines.
        of_lines = answer.status in _BAD_CONTENT and (
            answer.status != 400 or answer.text[:1] == "{"
        )
        if of_lines or _TOO_OLD.search(answer.text):
            return _brief(answer)
        raise self._failure(answer)

    def _failure(self, answer: _Answer) -> InfluxError:
        return InfluxError(f"InfluxDB at {self._config.url} answered {_brief(answer)}")

    def _call(self, method: str, path: str, query: dict[str, str], body: bytes = b"") -> _Answer:
        try:
            response = self._client.api_client.call_api(
                path,
                method,
                query_params=[*query.items()],
                header_params={"Content-Type": "text/plain; charset=utf-8"},
                body=body if method == "POST" else None,
                _return_http_data_only=True,
                _preload_content=False,
            )
            status, data, headers = response.status, response.data, response.headers
        except ApiException as error:
            status, data, headers = error.status or 500, error.body or error.reason, error.headers
        except (HTTPError, OSError) as error:
            cause = type(getattr(error, "reason", None) or error).__name__
            raise InfluxError(f"InfluxDB at {self._config.url} is unreachable ({cause})") from None
        text = data.decode(errors="replace") if isinstance(data, bytes) else str(data)
        return _Answer(status, text, (headers or {}).get("X-Influxdb-Version", ""))


def _brief(answer: _Answer) -> str:
    return f"{answer.status}: {' '.join(answer.text[:1000].split())}"


def _by_shard(lines: list[bytes]) -> list[list[bytes]]:
    """A field has one type in a shard, which spans a week from Monday, a day or an hour."""
    for length in (7 * DAY, DAY, HOUR):
        groups = _grouped(lines, lambda line, n=length: (time_of(line) - _A_MONDAY) // n)
        if len(groups) > 1:
            return groups
    return [lines]


def _grouped(lines: list[bytes], key: Callable[[bytes], object]) -> list[list[bytes]]:
    groups = defaultdict(list)
    for line in lines:
        groups[key(line)].append(line)
    return list(groups.values())
