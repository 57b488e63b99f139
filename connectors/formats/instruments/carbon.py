"""Carbon analysers: a Sunset's `Res` and `LCRes` files, and the results of Magee's TCA08."""

import re
from dataclasses import replace

import numpy as np

from ...data.instrument_status import flag_status
from ...data.observations import Floats, Observations
from ...data.times import SECOND
from ..declaration import Format, Sign
from ..parsing.clocks.intervals import around, samples, table_stamps, to_utc
from ..parsing.clocks.stamps import NO_TIME
from ..parsing.layout import Layout
from ..parsing.sheets.numbers import COMMA_TO_POINT, to_numbers
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..reading import Reading

_COLUMNS = {
    "oc": "thermalopticalocugc.*|ocugc.*thermaloptical",
    "ec": "thermalopticalecugc.*|ecugc.*thermaloptical",
    "tc": "tcugc.*m3?",
    "oc_optical": "octcbc.*|ocbydiff.*",
    "ec_optical": "(?:bc|optec)ugc.*m3?",
}
_FRACTIONS = {
    **{f"organic_carbon_OC{n}": f"ocpk{n}ugc" for n in range(1, 5)},
    "organic_carbon_OCPyr": "pyrol[iy][sz]edcugc?",
}
_PRESSURE = {"sample_pressure": "atmpresmmhg"}
_HPA_PER_MMHG = 1.333224


def read_sunset(file: OpenFile) -> Reading:
    source, table = file.source, file.table
    source.hint_from(source.name)
    if day := re.search(r"calculated\W+(\d\d)-(\d\d)-(\d{4})", file.remarks, re.IGNORECASE):
        source.hint_from(day[3] + day[1] + day[2])
    values = _columns(table, _COLUMNS) | _per_volume(table, _FRACTIONS)
    values |= _columns(table, {"sample_temp": "atmtempdegc"})
    values |= {n: _HPA_PER_MMHG * v for n, v in _columns(table, _PRESSURE).items()}
    laser = table.need("lasertempcorrection", "Laser/Temp Correction")
    values["laser_correction"] = _laser_correction(table, laser)

    clock = table_stamps(table, table.need("startdatetime", "Start Date/Time"))
    start = to_utc(source, clock, table.lines)
    if (column := table.find("sampletimeminutes")) is not None:
        minutes = table.number(column)
    else:
        # The start has the second at which the pump came on, and the mid-time has not.
        middle = table_stamps(table, table.need("midtimeofcollection", "Mid-time of Collection"))
        half = np.where(middle.times == NO_TIME, np.nan, (middle.times - clock.times) / SECOND)
        minutes = np.round(2 * half / 60)
    lengths = np.where((minutes > 0) & (minutes < 1e5), minutes * 60 * SECOND, 0).astype(np.int64)
    errors = _per_volume(table, {name: f"{name}unc" for name in ("oc", "ec", "tc")})
    errors = {name: np.where(error > 0, error, np.nan) for name, error in errors.items()}
    rows = Observations.of(*around(start, lengths, "start"), values, errors)
    table.note_unread()
    name, volume = ("Res", "standard") if table.has(".*stp.*") else ("LCRes", "ambient")
    data = samples(source, flag_status(rows), table.lines)
    return source.reading(f"Sunset {name} file", data, "ocec", volume)


def _laser_correction(table: RawTable, column: int) -> Floats:
    """`1Linear-0.935` is the fit's name, a dash, and +0.935."""
    cells = table.text(column).replaced(r"^.*[A-Za-z]{3}[ \t]*-?[ \t]*")
    values, bad = to_numbers(cells.translated(COMMA_TO_POINT))
    table.report_cells([column], bad[:, None])
    return values


def _columns(table: RawTable, titles: dict[str, str]) -> dict[str, Floats]:
    found = {name: c for name, title in titles.items() if (c := table.find(title)) is not None}
    return dict(zip(found, table.numbers(list(found.values())).T, strict=True))


def _per_volume(table: RawTable, titles: dict[str, str]) -> dict[str, Floats]:
    """Fractions and uncertainties are stated in µg on the filter, not for each m³."""
    if not (masses := _columns(table, titles)):
        return {}
    volume = table.number(table.need("samplevolume.*", "of volume"))
    return {name: mass / np.where(volume > 1e-9, volume, np.nan) for name, mass in masses.items()}


def _without_aethalometer(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """With no valid black carbon, a TCA08 writes an EC of zero and all carbon as OC."""
    if not table.has("ae33validdata", "oc", "ec"):
        return layout

    def computed(table: RawTable) -> tuple[tuple[str, ...], np.ndarray]:
        columns = [table.keys.index(name) for name in ("oc", "ec", "ae33validdata")]
        numbers = table.numbers(columns)
        return ("oc", "ec"), np.where(numbers[:, 2:] > 0, numbers[:, :2] / 1000, np.nan)

    return replace(layout, computed=computed)


FORMATS = [
    Format(Sign.TITLES, lambda file: file.table.has(_COLUMNS["oc"], "startdatetime"), read_sunset),
    Layout(
        "TCA08 file",
        "ocec",
        titles=("tcconc", "starttime(utc|local)?"),
        columns={"tcconc": "tc", "(oc|ec)": r"\1"},
        only=True,
        units={"*": "ng/m3"},
        order="mdy",
        adapt=_without_aethalometer,
    ),
]
