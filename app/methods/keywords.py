"""Python's own values, as the options of a command spell them."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any, Literal, get_args, get_origin

_SECONDS = {"d": 86400, "h": 3600, "min": 60}


def as_option(name: str, value: Any, kind: Any) -> Any:
    """A length of time as text, and a choice in any letter case.

    >>> as_option("window", timedelta(hours=36), str), as_option("ion", "NH4", Literal["nh4"])
    ('36h', 'nh4')
    """
    if type(value).__name__ == "timedelta64":
        value = value.astype("timedelta64[us]").item()
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
        unit = next((unit for unit, length in _SECONDS.items() if seconds % length == 0), "s")
        return f"{seconds / _SECONDS.get(unit, 1):.12g}{unit}"
    if get_origin(kind) is not Literal:
        return value
    choices = {str(choice).lower(): choice for choice in get_args(kind)}
    if str(value).lower() not in choices:
        known = ", ".join(map(str, choices.values()))
        raise ValueError(f"--{name.replace('_', '-')}: {value!r} is not one of {known}")
    return choices[str(value).lower()]


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
