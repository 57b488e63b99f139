"""The live page: served from the store, with edits behind a login."""

from .server import make_app, serve

__all__ = ["make_app", "serve"]
