"""The declaration of a format that is a plain table."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ...data.observations import Floats
from ..declaration import Sign
from .quantities.columns import FILTER_WORDS
from .sheets.open_file import OpenFile
from .sheets.raw_table import RawTable
from .statuses import Status

Computed = tuple[tuple[str, ...], Floats]
"""Variables, and a matrix of their values in the catalogue's units."""


def on_filters(spelling: str) -> dict[str, str]:
    """The `parameters` of a network for which Sodium is the element, and Sodium Ion the ion."""
    species = FILTER_WORDS | {
        "ec": "ec", "oc": "oc", "bc": "BC",
        "nitrite ion": "nitrite", "phosphate ion": "po4", "fluoride ion": "fluoride",
    }  # fmt: skip
    return {
        spelling.format(species=word, cut=cut): name
        for word, name in species.items()
        for cut in ("pm2.5", "pm10")
    }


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
    """Patterns and their variables or roles, as in the config. A name may use the groups."""
    only: bool = False
    """Whether the other columns are left unread."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    """In a long table: cells of the parameter column, in lower case, and their variables."""
    units: Mapping[str, str] = field(default_factory=dict)
    """Patterns of variables, such as `bc_*`, and their unit where the file states none."""
    computed: Callable[[RawTable], Computed] | None = None
    """Variables that are more than one column's numbers. Its columns are not read again."""
    statuses: tuple[Status, ...] = ()
    missing: tuple[float, ...] = ()
    """Numbers that stand for no value, beside the usual ones."""
    invalid_marks: str = ""
    """Signs after a number that rule it out."""

    marks: Literal["start", "middle", "end"] = "start"
    zone: str | None = None
    offset: str = ""
    """The column of minutes by which each row's clock is ahead of UTC."""
    order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of a date's parts, where the dates leave it open."""
    length: str = ""
    """The column of each sample's length: seconds, unless its title or cells name a unit."""
    gapless: bool = False
    """Whether samples follow without a pause, so that rows further apart have been averaged."""
    interval: str | None = None
    """The length of every sample."""
    sparse: bool = False
    """Whether rows may be days apart in a series whose shortest gap shows its samples' length."""
    usual: int | None = None
    """The length of a sample, for a file of one row."""

    adapt: "Callable[[Layout, RawTable, str], Layout]" = lambda layout, *_: layout
    """For what depends on the file at hand. It is given the table and the lines above it."""

    def recognises(self, file: OpenFile) -> bool:
        return file.table.has(*self.titles) and bool(self.also(file))

    def names(self, table: RawTable) -> dict[str, str]:
        """What titles, in lower case, map to: by the config, or else by the first pattern."""
        declared = {
            table.titles[column].lower(): re.sub(f"^(?:{pattern})$", name, table.keys[column])
            for pattern, name in reversed(list(self.columns.items()))
            for column in table.find_all(pattern)
        }
        chosen = table.source.mapped
        taken = set(chosen.values()) - {""}
        return {title: name for title, name in declared.items() if name not in taken} | chosen
