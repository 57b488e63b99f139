"""The page of a harness site, on loopback whatever its config says."""

import socket
from contextlib import contextmanager
from threading import Thread
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import uvicorn

from supersite.app.web import make_app


@contextmanager
def served(site):
    server = uvicorn.Server(
        uvicorn.Config(make_app(site.config, lambda: site.now), log_config=None)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def get(address, **options):
    try:
        with urlopen(Request(address, **options), timeout=120) as answer:
            return answer.status, answer.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
