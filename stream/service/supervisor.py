"""Keeps processes running: restarts one that dies, and leaves none behind."""

import ctypes
import logging
import multiprocessing
import os
import signal
import socket
import sqlite3
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Event, Thread
from typing import Any

from ..process_setup import set_up_process

log = logging.getLogger(__name__)

SPAWN = multiprocessing.get_context("spawn")
LOG_FORMAT = "%(asctime)s %(message)s"
_STABLE_SECONDS = 30.0
_LONGEST_WAIT_SECONDS = 30.0
_LOOP_ENDS, _LOOP_SECONDS = 3, 600.0
_FAULT_BYTES = 300
_TRIM_SECONDS = 20


class _Life(ctypes.Structure):
    """What a process tells its parent, through memory."""

    _fields_ = [("sign", ctypes.c_double), ("fault", ctypes.c_char * _FAULT_BYTES)]


class Part:
    def __init__(self, name: str, function: Callable[..., None], *arguments: Any) -> None:
        self.name, self._call = name, (function, arguments)
        self.process: BaseProcess | None = None
        self.failures = 0
        """How often in a row it has ended by itself, rather than by a signal."""
        self.last_fault = ""
        self._started = self._restart_at = 0.0
        self._life = SPAWN.RawValue(_Life)
        self._runs: list[tuple[float, float]] = []
        """When it lately started and ended."""

    @property
    def is_looping(self) -> bool:
        """It has ended several times of late, and has not yet outlasted those runs."""
        return len(self._runs) >= _LOOP_ENDS

    @property
    def last_sign(self) -> float:
        """When its interpreter last ran, by `time.monotonic`, or 0 before it has started."""
        return self._life.sign

    def start(self) -> None:
        self._life.sign, self._life.fault = time.monotonic(), b""
        arguments = (self.name, self._life, *self._call)
        self.process = SPAWN.Process(target=_main, args=arguments, name=self.name)
        self.process.start()
        self._started = time.monotonic()

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process is None:
            if now >= self._restart_at:
                self.start()
        elif (code := self.process.exitcode) is not None:
            stable = now - self._started > _STABLE_SECONDS
            self.failures = 0 if stable or code < 0 else self.failures + 1
            wait = min(0.25 * (2 ** min(self.failures, 10) - 1), _LONGEST_WAIT_SECONDS)
            log.warning("%s ended with status %d; restarting it", self.name, code)
            self.process.close()
            self.process, self._restart_at = None, now + wait
            self.last_fault = self._life.fault.decode(errors="ignore") or f"status {code}"
            recent = [run for run in self._runs if now - run[1] < _LOOP_SECONDS]
            self._runs = [*recent, (self._started, now)][-_LOOP_ENDS:]
        elif self.is_looping:
            longest = max(end - start for start, end in self._runs)
            if now - self._started > max(2 * longest, _STABLE_SECONDS):
                self._runs = []


def stop_all(parts: list[Part]) -> None:
    running = [part.process for part in parts if part.process is not None]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + 5.0
    for process in running:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()


def stop_on(*signals: signal.Signals) -> Event:
    stop = Event()
    for number in signals:
        signal.signal(number, lambda *_: stop.set())
    return stop


def free_ports(count: int) -> list[int]:
    """Of the loopback address, for workers to find each other."""
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def _main(
    name: str, life: _Life, function: Callable[..., None], arguments: tuple[Any, ...]
) -> None:
    # Ctrl-C reaches the whole group, and the parent decides what follows.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    set_up_process(LOG_FORMAT)
    # On Linux, `top` and `pgrep` then show which part this is.
    with suppress(OSError):
        Path("/proc/self/comm").write_text(f"ss-{name}")
    # Its own allocator keeps what it has once had.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    Thread(target=_follow_parent, args=[life], daemon=True).start()
    try:
        function(*arguments)
    except Exception as error:
        cause: BaseException = error
        while not isinstance(cause, ValueError | OSError | sqlite3.Error):
            # bytewax wraps what an operator raises.
            if cause.__cause__ is None:
                log.exception("%s has failed", name)
                break
            cause = cause.__cause__
        life.fault = (str(cause) or repr(cause)).encode(errors="replace")[:_FAULT_BYTES]
        log.error("%s: %s", name, cause)
        # An orderly exit would wait for this process's own children, which wait for it.
        os._exit(1)


def _follow_parent(life: _Life) -> None:
    if parent := multiprocessing.parent_process():
        # glibc too keeps what a burst has freed, until it is asked for it.
        trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if os.name == "posix" else None
        for second in takewhile(lambda _: parent.is_alive(), count(1)):
            life.sign = time.monotonic()
            if trim and not second % _TRIM_SECONDS:
                trim(0)
            parent.join(1.0)
        os._exit(1)
