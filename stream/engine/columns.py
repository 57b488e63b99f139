"""What a table says of its columns. Exports, the page, reports and Grafana read it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from ...connectors import catalogue

ONE, ORGANIC_CARBON = "1", "µg C/m³"
Role = Literal["value", "source", "part", "diagnostic", "text"]
"""A part adds up with others to a whole, and a source is a part that is named for its origin."""

_FIELD = re.compile(r"\\\{(\w+)\\\}")


@dataclass(frozen=True)
class Column:
    """A column, or with fields such as `{source}` in its name, a family of them.

    `{nm}` is a number. `{variable}` is a measured variable: the label gets the catalogue's words
    for it, and unless `unit` is `ONE`, the catalogue's unit holds where there is one.

    >>> found = Column("{variable}_filtered", "", "{variable}, filtered").named("o3_filtered")
    >>> found.label, found.unit
    ('Ozone, filtered', 'ppb')
    """

    name: str
    unit: str
    """`ONE` for a pure number, and empty where the data does not state it."""
    label: str
    role: Role = "value"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(_FIELD.sub(lambda m: f"(?P<{m[1]}>{_any(m[1])})", re.escape(self.name)))

    def named(self, name: str) -> Self | None:
        """The declaration with the label and unit of one member, or None for a stranger."""
        if not (match := self._pattern.fullmatch(name)):
            return None
        fields, unit = match.groupdict(), self.unit
        if known := catalogue.describe(fields.get("variable", "")):
            fields["variable"] = sentence_case(known.description)
            unit = unit if unit == ONE else known.unit
        return replace(self, unit=unit, label=self.label.format_map(fields))


@dataclass(frozen=True)
class Chart:
    """Columns of one unit over time."""

    title: str
    quantity: str
    """What its axis shows, in words."""
    columns: tuple[str, ...]
    """Their names as declared, or those of measured variables."""
    kind: Literal["lines", "stack", "shares"] = "lines"
    """A stack needs its main parts. Shares are stacked too, but make a whole however few."""


def text(name: str, label: str) -> Column:
    return Column(name, "", label, "text")


def sentence_case(words: str) -> str:
    """
    >>> sentence_case("air temperature"), sentence_case("dN/dlogDp"), sentence_case("pH")
    ('Air temperature', 'dN/dlogDp', 'pH')
    """
    return words if words[1:2].isupper() else words[:1].upper() + words[1:]


def name_pattern(declared: str) -> str:
    """A regular expression for the names that a declared one stands for.

    >>> name_pattern("{source}_mac_{nm}")
    '.+_mac_[0-9.]+'
    """
    return _FIELD.sub(lambda field: _any(field[1]), re.escape(declared))


def _any(field: str) -> str:
    return "[0-9.]+" if field == "nm" else ".+"
