"""Particle counters with one concentration a row: TSI's CPCs, and the DiSCmini."""

import re
from dataclasses import replace

from ..parsing.layout import Layout
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status

_CONCENTRATION = "conc(entration)?(cm3?|cc)"


def _with_errors(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """The header names the errors of the whole run, which then rule out every row."""
    if not (found := re.search(r"(?im)^instrument errors +(?!none)(\S.*)", remarks)):
        return layout
    table.source.note(f"the header reports {found[1]}, so every row is invalid")
    return replace(layout, statuses=(Status("time", sound=""),))


FORMATS = [
    Layout(
        "TSI CPC export",
        "cpc",
        titles=(f"{_CONCENTRATION}|livetime", "conc.*"),
        also=lambda file: len(file.table.find_all(r"\d+")) < 2,
        columns={f"{_CONCENTRATION}|concentration": "n_total", "elapsed.*|counts?|analog.*": ""},
        units={"n_total": "1/cm3"},
        statuses=(Status("statusflags"),),
        marks="end",
        adapt=_with_errors,
        order="mdy",
    ),
    Layout(
        "TSI CPC export of means",
        "cpc",
        titles=("startdate", "starttime", "averagingintervals", "meancm3?"),
        columns={"meancm3?": "n_total"},
        only=True,
        units={"n_total": "1/cm3"},
        statuses=(Status("instrumenterrors", sound="none"),),
        order="mdy",
        length="samplelengths?",
    ),
    Layout(
        "DiSCmini export",
        "cpc",
        titles=("timestamp", "number", "size", "ldsa"),
        columns={"number": "n_total"},
        units={"n_total": "1/cm3"},
        marks="middle",
    ),
]
