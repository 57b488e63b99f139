"""The kinds of instrument, and the names that are safe in a topic, path, query or cell."""

import re

KINDS = (
    "acsm", "ocec", "marga", "ptrms", "smps", "photometer", "cims", "filter", "gases", "weather",
    "pm", "nephelometer", "cpc", "aps", "opc", "xrf",
)  # fmt: skip

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,62}[A-Za-z0-9_])?")
_VARIABLE = re.compile(r"[^\s=+\-@\\\x00-\x1f\x7f][^\\\x00-\x1f\x7f\x85\u2028\u2029]{0,99}(?<!\s)")
_RESERVED = frozenset(
    {"start", "end", "flags", "valid", "status", "coverage", "revision", "station", "instrument"}
)
_RESERVED_ENDINGS = ("_err", "_flags", "_coverage")


def check_name(name: str, what: str) -> str:
    """Return the name of a station, instrument, city or run, or say what is wrong with it."""
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"{what} name {name[:80]!r} must be 1 to 64 letters, digits, '-', '_' or '.', "
            "with no '-' or '.' at either end"
        )
    return name


def check_variable(name: str) -> str:
    """Return the name of a variable or source, or say what is wrong with it."""
    if not _VARIABLE.fullmatch(name):
        raise ValueError(
            f"variable name {name[:120]!r} must be 1 to 100 printable characters, with no "
            "backslash, no space at either end and no leading '=', '+', '-' or '@'"
        )
    if name in _RESERVED or name.endswith(_RESERVED_ENDINGS):
        raise ValueError(f"variable name {name!r} is kept for a column of the exported tables")
    return name
