"""Options and keywords laid over a settings struct."""

import re
from typing import Any, TypeVar

import msgspec

Kind = TypeVar("Kind", bound=msgspec.Struct)

_MOST_FACTORS = 999


def listed(text: str | None) -> list[str] | None:
    """The names of an option written as A,B, or None if it was not given.

    >>> listed("HOA, BBOA,")
    ['HOA', 'BBOA']
    """
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def factor_counts(text: str, option: str, most: int = _MOST_FACTORS) -> list[int]:
    """The numbers of an option written as a number, a range or a list.

    >>> factor_counts("3, 5-7", "--factors")
    [3, 5, 6, 7]
    """
    counts: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,3})(?:-(\d{1,3}))?\s*", part)
        some = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not some or some[0] < 1 or some[-1] > most:
            raise ValueError(
                f"{option} {text!r} is not a number, a range (4-7) or a list (4,6) of 1 to {most}"
            )
        counts += some
    return counts


def overridden(settings: Kind, **options: Any) -> Kind:
    """The settings with each option that is not None, checked as in a config file."""
    given = {name: value for name, value in options.items() if value is not None}
    return converted(msgspec.to_builtins(settings) | given, type(settings))


def converted(value: Any, kind: Any, option: str = "") -> Any:
    """Numbers may come as text, as from a list written A,B, or from numpy."""
    try:
        plain = msgspec.to_builtins(value, enc_hook=_builtin)
        return msgspec.convert(plain, kind, strict=False)
    except msgspec.ValidationError as error:
        reason, _, place = str(error).partition(" - at `$.")
        option = (option or place.strip("`")).replace("_", "-")
        raise ValueError(f"--{option}: {reason}" if option else reason) from None


def _builtin(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else str(value)
