"""The `[web]` section."""

from typing import Annotated

from msgspec import Meta

from ...models.settings import Settings


class WebConfig(Settings, frozen=True):
    enabled: bool = True
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 8050
    allowed_hosts: tuple[str, ...] = ()
    """Further names that the page answers to, such as that of a proxy in front of it."""
    password_env: str = "SUPERSITE_WEB_PASSWORD"
    """The variable that holds the password of the login. Without one, editing is off."""
