"""The declaration of a format that is a plain table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...observations import Bools
from ..declaration import Sign
from .open_file import OpenFile
from .raw_table import RawTable


@dataclass(frozen=True)
class Layout:
    """What a format fixes beyond its header. Patterns match a title's `key` in full."""

    name: str = "table"
    kind: str | None = None
    titles: tuple[str, ...] = ()
    """It is recognised by a title for each of these patterns, and by `also`."""
    also: Callable[[OpenFile], object] = lambda _: True
    sign: Sign = Sign.TITLES
    columns: Mapping[str, str] = field(default_factory=dict)
    """Patterns and their variables, as in the config. A name may use the pattern's groups."""
    units: Mapping[str, str] = field(default_factory=dict)
    marks: Literal["start", "middle", "end"] = "start"
    zone: str | None = None
    usual: int | None = None
    """The length of a sample, for a file of one row."""
    invalid: Mapping[int, Bools] = field(default_factory=dict)
    """EBAS codes, and the rows that the file's status gives them to."""
    adapt: "Callable[[Layout, RawTable, str], Layout]" = lambda layout, *_: layout
    """For what depends on the file at hand. It is given the table and the lines above it."""

    def recognises(self, file: OpenFile) -> bool:
        return file.table.has(*self.titles) and bool(self.also(file))

    def names(self, table: RawTable) -> dict[str, str]:
        """The variable of each title that `columns` speaks of. The first pattern to fit counts."""
        return {
            table.titles[column]: re.sub(f"^(?:{pattern})$", name, table.keys[column])
            for pattern, name in reversed(list(self.columns.items()))
            for column in table.find_all(pattern)
        }
