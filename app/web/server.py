"""The routes of the live page, and the server that holds them."""

import logging
import socket
import sqlite3
from ipaddress import ip_address
from pathlib import Path
from threading import Semaphore

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from ...connectors.data.times import Clock, wall_clock
from ...stream.config import Config
from ...stream.config.web import WebConfig
from ...stream.service.watch.vitals import service_problems
from ..operating.status import summary
from ..report import document
from .monitoring import StatusCollector
from .page import page

log = logging.getLogger(__name__)

_ASSETS = Path(__file__).with_name("assets")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_VIEWS_AT_ONCE = 2


def serve(config: Config) -> None:
    """Serve the page until the process is stopped."""
    web = config.web
    family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
    try:
        listener = socket.create_server((web.host, web.port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise ValueError(
            f"the live page cannot listen on {web.host} port {web.port}: {reason}. "
            "Set another `port` or `host` under [web]"
        ) from None
    log.info(
        "live page at http://%s:%d", f"[{web.host}]" if ":" in web.host else web.host, web.port
    )
    settings = uvicorn.Config(
        make_app(config), log_config=None, access_log=False, timeout_graceful_shutdown=2
    )
    uvicorn.Server(settings).run([listener])


def make_app(config: Config, clock: Clock = wall_clock) -> Starlette:
    registry, turns = CollectorRegistry(), Semaphore(_VIEWS_AT_ONCE)
    registry.register(StatusCollector(config, clock))

    def view(request: Request) -> Response:
        # A view of years takes a hundred megabytes, so viewers take turns.
        with turns:
            content = document.to_json(page(config, request.query_params, clock()))
        return Response(content, media_type="application/json", headers=_HEADERS)

    def health(request: Request) -> Response:
        state = summary(service_problems(config.data_path, clock()))
        failed = request.url.path == "/healthz" and state["status"] not in ("ok", "degraded")
        return JSONResponse(state, 503 if failed else 200, _HEADERS)

    def metrics(_: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    def refuse(request: Request, error: Exception) -> Response:
        mistaken = isinstance(error, ValueError) and request.url.path != "/metrics"
        return PlainTextResponse(str(error), 400 if mistaken else 503, _HEADERS)

    files = (
        document.plotly_js(), document.ASSETS / "style.css", document.ASSETS / "figures.js",
        _ASSETS / "live.css", _ASSETS / "live.js",
    )  # fmt: skip
    return Starlette(
        routes=[
            _file("/", _ASSETS / "index.html"),
            *(_file(f"/static/{path.name}", path) for path in files),
            Route("/api/view", view),
            Route("/api/health", health),
            Route("/healthz", health),
            Route("/metrics", metrics),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=_hosts(config.web), www_redirect=False),
            Middleware(GZipMiddleware, compresslevel=1),
        ],
        exception_handlers={ValueError: refuse, OSError: refuse, sqlite3.Error: refuse},
    )


def _file(address: str, path: Path) -> Route:
    # Plotly is 5 MB and seldom changes, so a phone may keep it for a day.
    headers = _HEADERS | ({"Cache-Control": "max-age=86400"} if ".min." in path.name else {})
    return Route(address, lambda _: FileResponse(path, headers=headers))


def _hosts(web: WebConfig) -> list[str]:
    """On loopback only local names, so that no web site can read the page through a DNS name."""
    try:
        local = ip_address(web.host).is_loopback
    except ValueError:
        local = web.host == "localhost"
    if local or web.allowed_hosts:
        return [web.host, "localhost", "127.0.0.1", "[::1]", *web.allowed_hosts]
    return ["*"]
