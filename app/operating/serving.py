"""The service with its live page, stopped by a signal."""

import logging
import signal
from threading import Event

from ...stream.config import Config
from ...stream.service.running import Service
from ...stream.service.supervisor import LOG_FORMAT, Part, stop_on

log = logging.getLogger(__name__)


def make_service(
    config: Config, *, workers: int = 1, until_idle: bool = False, from_file: bool = False
) -> Service:
    """A run that ends once idle has no page, and does not let fast feeds pause."""
    page = [Part("web", _serve_page, config)] if config.web.enabled and not until_idle else []
    return Service(config, page, workers=workers, hurry=until_idle, from_file=from_file)


def stop_on_signal() -> Event:
    return stop_on(signal.SIGTERM, signal.SIGINT)


def log_with_times() -> None:
    logging.basicConfig(format=LOG_FORMAT, level=logging.WARNING, force=True)


def _serve_page(config: Config) -> None:
    from ..web import serve

    serve(config)
