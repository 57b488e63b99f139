"""What only the running service knows of itself, for `status` and the live page.

The file is overwritten in place, which needs no free space. If even that fails it grows old,
and readers take that as a problem.
"""

import os
import time
from pathlib import Path

import msgspec

from ....connectors.data.times import MINUTE, format_time
from ....connectors.notify import Alert
from .problems import Problem, folder_problems

FILE_NAME = ".vitals"
OVERDUE = MINUTE
_BYTES = 16384


class Vitals(msgspec.Struct):
    started: int = 0
    written: int = 0
    running: bool = False
    config: dict[str, str] = {}
    """The fingerprint of the config that it started with."""
    problems: list[Problem] = []
    alerts: dict[str, Alert] = {}
    """Those open, so that the next start can clear them."""


def write_vitals(data_path: Path, vitals: Vitals) -> None:
    descriptor = os.open(data_path / FILE_NAME, os.O_WRONLY | os.O_CREAT, 0o666)
    with os.fdopen(descriptor, "wb") as file:
        file.write(msgspec.json.encode(vitals).ljust(max(_BYTES, os.fstat(descriptor).st_size)))


def read_vitals(data_path: Path) -> Vitals:
    for _ in range(3):
        try:
            return msgspec.json.decode((data_path / FILE_NAME).read_bytes(), type=Vitals)
        except OSError:
            break
        except ValueError:
            time.sleep(0.01)  # It may be half written.
    return Vitals()


def service_problems(data_path: Path, now: int, *, running: bool = True) -> list[Problem]:
    """What this process sees now, and what else the service has found."""
    if not running:
        return folder_problems(data_path, now, None)
    vitals = read_vitals(data_path)
    found = folder_problems(data_path, now, vitals.started)
    if vitals.running:
        found = distinct([*found, *vitals.problems])
        if now - vitals.written > OVERDUE:
            text = f"it has not reported since {format_time(vitals.written)[:19]}Z"
            found.append(Problem("service", "stalled", f"{text}: it hangs, or cannot write"))
    return found


def distinct(problems: list[Problem]) -> list[Problem]:
    """The first of those that share subject and severity."""
    first: dict[tuple[str, str], Problem] = {}
    for problem in problems:
        first.setdefault((problem.subject, problem.severity), problem)
    return list(first.values())
