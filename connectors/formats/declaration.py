"""How a format declares itself. `parsing.layout.Layout` does so for one that is a plain table."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from .parsing.sheets.open_file import OpenFile
from .reading import Reading


class Sign(IntEnum):
    """What a format is recognised by. Formats are tried in this order, the cheapest first."""

    PATH = 0
    """The file on disk, which may be of any size."""
    BYTES = 1
    LINES = 2
    CELLS = 3
    TITLES = 4
    SPECIES = 5
    """Only the variables that a table holds, which a format with titles of its own may hold too."""


@dataclass(frozen=True)
class Format:
    sign: Sign
    recognises: Callable[[OpenFile], object]
    read: Callable[[OpenFile], Reading]
