"""An ACSM's tables: ACSM Local, ACTRIS's near-real-time export, Tofware and organic matrices."""

import re
from dataclasses import replace

import numpy as np

from ...data.times import HOUR, MINUTE
from ..declaration import Sign
from ..parsing.clocks.stamps import NO_TIME, read_stamps
from ..parsing.layout import Layout
from ..parsing.quantities.columns import NUMBERED
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status

_QUADRUPOLE_CYCLE = 30 * MINUTE
_TOF_CYCLE = 10 * MINUTE
_SPECIES = "(?:hr)?(org|so4|no3|nh4|chl)"
_IS_TOFWARE = re.compile(rf"(?i){_SPECIES}([_ ]\d{{1,3}})?[_ ]\d{{5}}([_ ]err)?").fullmatch


def _actris(layout: Layout, table: RawTable, remarks: str) -> Layout:
    table.source.note_unread([table.titles[column] for column in table.find_all(".+err")])
    analyser = table.find("tofquadw")
    tof = analyser is not None and len(table) and "tof" in table.cell(0, analyser).lower()
    usual = _TOF_CYCLE if tof else _QUADRUPOLE_CYCLE
    if len(table) == 1:
        table.source.assume_interval(usual)
    # The dryer's outlet is what the instrument samples. With no sensor there, it reads zero.
    dryer = {"rhout": "sample_rh", "tout": "sample_temp"}
    fitted = dryer if table.has(*dryer) and _reads(table, "rhout|tout") else {}
    # The dryer logs the flow too, so beside its other readings a flow of 0 is real.
    flow = (
        {"samplingflowrate": "sample_flow"} if fitted or _reads(table, "samplingflowrate") else {}
    )
    return replace(layout, usual=usual, columns={**layout.columns, **fitted, **flow})


def _reads(table: RawTable, pattern: str) -> bool:
    columns = table.find_all(pattern)
    return bool(columns) and bool(np.nansum(table.parse(columns)[0]) > 0)


def _acsm_local(layout: Layout, table: RawTable, remarks: str) -> Layout:
    clocks = table.find_all("acsm(utc|local)time")
    if len(clocks) == 2 and not table.source.options.date_order:
        _order_from_both_clocks(table, clocks)
    return layout


def _order_from_both_clocks(table: RawTable, clocks: list[int]) -> None:
    """Where UTC and local time fall on different days, only one order keeps them hours apart."""
    fits = {}
    for order in ("dmy", "mdy"):
        one, other = (read_stamps(table.source, table.text(c), order).times for c in clocks)
        fits[order] = ((one != NO_TIME) & (np.abs(one - other) <= 14 * HOUR)).sum()
    if fits["dmy"] != fits["mdy"]:
        table.source.usual_order = max(fits, key=lambda order: fits[order])


def _is_organic_matrix(file: OpenFile) -> bool:
    """A column a unit mass. A PTR-MS has such tables too, but none that reach below m/z 18."""
    masses = {match[1] for title in file.table.titles if (match := NUMBERED.fullmatch(title))}
    return file.source.options.kind in (None, "acsm") and {"15", "43", "44"} <= masses


FORMATS = [
    Layout(
        "ACTRIS ACSM export",
        "acsm",
        titles=("acsmtime", "om"),
        # The export's error columns hold zeros, or numbers that are no errors of these values.
        columns={".+err": "", "om": "org", r"omf(\d\d)": r"f\1"},
        marks="end",
        adapt=_actris,
    ),
    Layout(
        "Tofware export",
        "acsm",
        also=lambda file: any(map(_IS_TOFWARE, file.table.titles)),
        columns={
            rf"{_SPECIES}\d{{5}}": r"\1",
            rf"{_SPECIES}\d{{5}}err": r"\1_err",
            rf"{_SPECIES}(\d{{1,3}})\d{{5}}": r"\1_\2",
            rf"{_SPECIES}(\d{{1,3}})\d{{5}}err": r"\1_\2_err",
        },
        usual=_TOF_CYCLE,
    ),
    Layout(
        "ACSM Local export",
        "acsm",
        titles=("acsm(utc|local)time",),
        also=lambda file: not file.table.has("amus", "orgspecs"),
        statuses=(Status(".+alarm"),),
        marks="end",
        usual=_QUADRUPOLE_CYCLE,
        adapt=_acsm_local,
    ),
    Layout("organic matrix", "acsm", also=_is_organic_matrix, sign=Sign.SPECIES),
]
