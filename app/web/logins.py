"""Who may read and who may edit.

The page sends its login in a header of its own. Unlike a cookie, a browser never adds that to a
request that another site makes, and never shows it to another name or port.
"""

import asyncio
import os
import secrets
from base64 import b64decode
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.authentication import AuthCredentials, AuthenticationBackend, BaseUser, SimpleUser
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request

from ...connectors.data.times import DAY, Clock
from ...stream.config.web import WebConfig

HEADER = "X-Supersite-Login"
LIFETIME = 30 * DAY
_PAUSE_SECONDS = 1


class Session(NamedTuple):
    name: str
    expires: int


class Logins(AuthenticationBackend):
    """One password for the site. Each person adds a name, which signs their edits."""

    def __init__(self, web: WebConfig, clock: Clock) -> None:
        self._password, self._clock = os.environ.get(web.password_env, ""), clock
        self._sessions: dict[str, Session] = {}
        self._one_guess = asyncio.Lock()
        self.enabled, self.guards_reading = bool(self._password), not is_loopback(web.host)
        self.advice = (
            f"No password is set. Run `supersite init --upgrade`, or put {web.password_env} "
            "in .env, and restart the service."
        )

    async def authenticate(self, conn: HTTPConnection) -> tuple[AuthCredentials, BaseUser] | None:
        session = self._sessions.get(conn.headers.get(HEADER, ""))
        if session and self._clock() < session.expires:
            return AuthCredentials(), SimpleUser(session.name)
        return None

    async def log_in(self, name: str, password: str) -> str:
        """The token of a new session."""
        if not self.enabled:
            raise HTTPException(403, self.advice)
        if not name.strip() or not name.isprintable():
            raise ValueError("give your name, which signs your edits")
        if not await self._is_right(password):
            raise HTTPException(401, "The password is wrong.")
        now, token = self._clock(), secrets.token_urlsafe()
        self._sessions = {key: s for key, s in self._sessions.items() if now < s.expires}
        self._sessions[token] = Session(name.strip(), now + LIFETIME)
        return token

    def log_out(self, request: Request) -> None:
        self._sessions.pop(request.headers.get(HEADER, ""), None)

    def may_read(self, request: Request) -> bool:
        return request.user.is_authenticated or not self.guards_reading

    def check_reader(self, request: Request) -> None:
        if not self.may_read(request):
            why = "Log in to read this page." if self.enabled else self.advice
            raise HTTPException(401, why)

    async def check_scraper(self, request: Request) -> None:
        """Prometheus gives the password by HTTP's basic scheme, under any name."""
        if self.may_read(request):
            return
        scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
        pair = b64decode(encoded).decode(errors="replace") if scheme.lower() == "basic" else ""
        if not (pair and self.enabled and await self._is_right(pair.partition(":")[2])):
            challenge = {"WWW-Authenticate": 'Basic realm="supersite"'}
            raise HTTPException(401, "This needs the page's password.", challenge)

    def author(self, request: Request) -> str:
        if not self.enabled:
            raise HTTPException(403, f"Editing is off. {self.advice}")
        if not request.user.is_authenticated:
            raise HTTPException(401, "Log in to edit.")
        return request.user.display_name

    async def _is_right(self, password: str) -> bool:
        async with self._one_guess:
            if not (right := secrets.compare_digest(password.encode(), self._password.encode())):
                await asyncio.sleep(_PAUSE_SECONDS)
        return right


def check_own_page(request: Request) -> None:
    """Refuse what a browser sends for another site. A script names no origin."""
    if site := request.headers.get("Sec-Fetch-Site"):
        own = site == "same-origin"
    else:
        origin = request.headers.get("Origin")
        own = origin is None or urlsplit(origin).netloc == request.headers.get("Host")
    if not own:
        raise HTTPException(403, "Requests from other sites are refused.")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
