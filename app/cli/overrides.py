"""Command-line options laid over a settings struct."""

from typing import Any, TypeVar

import msgspec

from ...models.settings import Settings

Kind = TypeVar("Kind", bound=Settings)


def listed(text: str | None) -> list[str] | None:
    """The names of an option written as A,B, or None if it was not given.

    >>> listed("HOA, BBOA,")
    ['HOA', 'BBOA']
    """
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def overridden(settings: Kind, **options: Any) -> Kind:
    """The settings with each option that is not None, checked as in a config file."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return msgspec.convert(msgspec.to_builtins(settings) | given, type(settings))
    except msgspec.ValidationError as error:
        reason, _, place = str(error).partition(" - at `$.")
        option = place.strip("`").replace("_", "-")
        raise ValueError(f"--{option}: {reason}" if place else reason) from None
