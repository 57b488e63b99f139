"""What the lines above and below a table say of it is used, or else the table is refused."""

import re
from dataclasses import replace

from msgspec import structs

from .clocks.intervals import spelt_order
from .clocks.stated_times import stated_marks, zone_of_lines
from .layout import Layout
from .quantities.stated_units import OF_OTHER_NUMBERS, with_stated_units
from .quantities.values import is_our_own
from .sheets.raw_table import RawTable
from .statuses import legend, plain_legend

_YEAR_IN_NAME = re.compile(r"(?<!\d)(?:20(\d\d)|(\d\d)[01]\d[0-3]\d[_T-]\d{6})(?!\d)")
_YEAR_IN_DATE = re.compile(r"\b20(\d\d)[-/.]\d\d?[-/.]\d|\d[-/.]\w{1,3}[-/.]20(\d\d)\b")
_GAP = r"(?:missing|no[ _-]?data|fill[ _]?value|invalid (?:data|value)|fehlwert|manquant|sin dato)"
# Any other number may as well be a code, a channel or a count of gaps.
_MARK = r"(?<![\w.-])(-\d+(?:\.\d+)?|999+(?:\.\d+)?|99\.9+)(?![\w%-]| %|\.\d)"
_MISSING = re.compile(
    rf"(?i){_MARK}\W*(?:(?:means|indicates?|denotes?|represents?|marks?|is|for) (?:an? )?|[=:] *)"
    rf"{_GAP}|{_GAP}[^\d\n,;]{{0,40}}?{_MARK}"
)
_OF_FLAGS = re.compile(r"(?i)flag|status|\bq[ac]|quality|validity").search
_NO_MEAN = re.compile(
    r"(?i)(running|rolling|moving) (\S+ )?(mean|average)|(daily|hourly|\d.hour) (\S+ )?max"
    r"|maximales? \w*mittel|tagesmaxim|gleitende"
).search


def with_remarks(table: RawTable, layout: Layout, remarks: str) -> Layout:
    source, lines = table.source, remarks.splitlines()
    source.usual_order = spelt_order(remarks) or source.usual_order
    if not layout.kind:
        years = _YEAR_IN_NAME.findall(source.name) + _YEAR_IN_DATE.findall(remarks)
        source.years = {2000 + int(one or other) for one, other in years}
    plain = layout.name == Layout.name
    if plain and not is_our_own(table):
        lines += _said_by_name(source.name)
    if not lines:
        return layout
    if not layout.zone and (zone := zone_of_lines(source, lines)):
        layout = replace(layout, zone=zone)
        source.note(f"times are in {zone}, as a title line or the name says")
    if (marks := stated_marks(remarks)) and marks != layout.marks:
        layout = replace(layout, marks=marks)
        source.note(f"a stamp is its sample's {marks}, as a title line says")
    if plain:
        _refuse_other_statistics(table, lines)
        _take_codes(table, lines)
    return with_stated_units(table, layout, lines)


def _said_by_name(name: str) -> list[str]:
    """A zone, unit or statistic in a file's name, as the lines that would say so."""
    words = re.sub(r"[_.-]", " ", name)
    zones = ["Times are UTC"] * bool(
        re.search(r"(?i)(?<!\d\d\d\d )\butc\b(?! ?\+| \d\d?\b)", words)
    )
    return zones + re.findall(r"(?i)\b(?:[unm]g ?m3|ppb|(?:daily|hourly) max)\b", words)


def _take_codes(table: RawTable, lines: list[str]) -> None:
    """The numbers that stand for a gap, and the meanings of a status column's codes."""
    options = table.source.options
    found = (pair for line in lines if len(legend(line)) < 2 for pair in _MISSING.findall(line))
    missing = (*options.missing, *(float(one or other) for one, other in found))
    legends = [plain_legend(line) for line in lines if _OF_FLAGS(line) and legend(line)]
    # Columns may each have a legend of their own.
    flags = legends[0] if legends and all(one == legends[0] for one in legends) else {}
    meanings = {cell: code or "valid" for cell, code in flags.items()} | options.flags
    table.source.options = structs.replace(options, missing=missing, flags=meanings)


def _refuse_other_statistics(table: RawTable, lines: list[str]) -> None:
    """Unless the line tells of a limit, or explains a column whose title says so too."""
    if table.has(".*(max|roll|run|moving|8h|24h|aqi|index).*") or table.source.options.columns:
        return
    for found in filter(None, (_NO_MEAN(line) for line in lines if not OF_OTHER_NUMBERS(line))):
        raise ValueError(
            f"a title line or the name speaks of `{found[0]}`, which is no mean of a row's time: "
            "if some columns are such means, map them with `columns` in the config"
        )
