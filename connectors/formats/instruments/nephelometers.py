"""Nephelometers: TSI's 3563, Acoem's Aurora and NE series, and NOAA's and ARM's tables."""

import re
from dataclasses import replace

import numpy as np

from ...data.times import MINUTE
from ..declaration import Format, Sign
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.sheets.cells import Cells
from ..parsing.sheets.grid import Grid
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status
from ..reading import Reading, listing

_ZERO_OR_SPAN = 686
_AURORA = {"b(?:lue)?": 450, "g(?:reen)?": 525, "r(?:ed)?": 635}
_MAKERS = {
    "bs": {
        "aurora|ecotech|acoem": (450, 525, 635),
        "airphoton|optec|radiance": (),
        "": (450, 550, 700),
    },
    "ba": {r"(?<![a-z])(clap|tap)(?![a-z])": (467, 528, 652), "": (467, 530, 660)},
}
_SPEAKS_OF = {"bs": "(?i)scat|neph", "ba": r"(?i)absor|psap|clap|\btap\b"}
_THREE = re.compile(r"\b(4\d\d)\D{1,20}(5\d\d)\D{1,20}([67]\d\d) ?nm")
_SUFFIX = r"(um)?(stp|[sa]\d\d|(neph|psap|clap)3w\d?)?"
_COLOUR = f"(bb?sg|bag(?=.)|bab)(dry)?(10|0|1)?{_SUFFIX}"
_SIGNALS = [f"{family}_{nm}" for family in ("bscat", "bback") for nm in (450, 550, 700)]
_RECORDS = {
    "d": {1: "mode", **dict(enumerate(_SIGNALS, 3))},
    "y": {2: "sample_pressure", 3: "sample_temp", 5: "sample_rh", 9: "status"},
}
_TSI = Layout(
    "TSI 3563 file",
    "nephelometer",
    units={"b*": "1/m", "sample_temp": "K"},
    statuses=(Status("mode", sound="n...", code=_ZERO_OR_SPAN), Status("status")),
    marks="end",
    usual=MINUTE,
)


def is_tsi(file: OpenFile) -> bool:
    kinds = file.labels[:20]
    year = file.grid.cell(kinds.index("t"), 1) if {"t", "d"} <= set(kinds) else ""
    return bool(re.fullmatch(r"\d{4}", year))


def read_tsi(file: OpenFile) -> Reading:
    """A sample is several lines: T has its time, D its scattering and Y the instrument's state."""
    grid, source = file.grid, file.source
    times = np.flatnonzero(grid.matches(0, "^t$"))
    found = {
        kind: _following(grid, times, kind, max(fields))
        for kind, fields in _RECORDS.items()
        if grid.matches(0, f"^{kind}$").any()
    }
    whole = (grid.width[times] > 6) & np.all([rows >= 0 for rows in found.values()], axis=0)
    source.report(
        grid.lines[times], ~whole, lambda _: "a record is cut or missing; sample left out"
    )
    stamps = grid.take(times[whole])
    parts = [stamps.column(n) for n in range(1, 7)]
    cells = {
        "date": Cells.join(parts[:3], "-"),
        "time": Cells.join(
            [part.mapped(lambda text: text.rjust(2, "0")) for part in parts[3:]], ":"
        ),
    }
    for kind, rows in found.items():
        cells |= {name: grid.take(rows[whole]).column(n) for n, name in _RECORDS[kind].items()}
    # With the shutter at rest in total scatter, the other three fields are noise.
    unmeasured = cells["mode"].matches("^.t")
    cells |= {name: cells[name].patched(unmeasured) for name in _SIGNALS[3:]}
    columns = Grid.of_columns(list(cells.values()), stamps.lines, grid.separator)
    return read_table(RawTable(source, list(cells), columns), _TSI)


def _following(grid: Grid, times: np.ndarray, kind: str, last_field: int) -> np.ndarray:
    """For each time, the row of its record of one kind, or -1."""
    rows = np.flatnonzero(grid.matches(0, f"^{kind}$") & (grid.width > last_field))
    rows = rows[rows > times[0]]
    found = np.full(len(times), -1)
    found[np.searchsorted(times, rows)[::-1] - 1] = rows[::-1]
    return found


def _wavelengths(code: str, table: RawTable, remarks: str) -> tuple[int, ...]:
    """Those that a title line states, or else the maker's. None are known of some makers."""
    for line in remarks.splitlines():
        subjects = {code for code, words in _SPEAKS_OF.items() if re.search(words, line)}
        if (stated := _THREE.search(line)) and (subjects or {"bs"}) == {code}:
            return tuple(map(int, stated.groups()))
    said = " ".join([remarks, table.source.name, *table.titles]).lower()
    return next(nm for maker, nm in _MAKERS[code].items() if re.search(maker, said))


def _by_colour(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """NOAA and ARM name a colour, and then the size cut: 1 is PM1, and 0 or 10 is PM10."""
    scattered, absorbed = (_wavelengths(code, table, remarks) for code in _MAKERS)
    families = ("bs", "bscat", scattered), ("bbs", "bback", scattered), ("ba", "babs", absorbed)
    columns = {}
    for code, family, wavelengths in families:
        cut = "(10|0)?" if table.has(f"{code}g(dry)?(10|0)?{_SUFFIX}") else "1"
        for colour, nm in zip("bgr", wavelengths, strict=False):
            if table.has(title := f"{code}{colour}(dry)?{cut}{_SUFFIX}", f"{code}g.*"):
                columns[title] = f"{family}_{nm}"
    taken = listing([*columns.values()], 9) or "they are titled"
    table.source.note(f"colours are taken as {taken} (see `columns`)")
    return replace(layout, columns=columns)


FORMATS = [
    Layout(titles=(_COLOUR,), sign=Sign.SPECIES, adapt=_by_colour),
    Format(Sign.CELLS, is_tsi, read_tsi),
    Layout(
        "Aurora file",
        "nephelometer",
        titles=("green|0s?spg", "bgreen|90s?spg|s1|majorstate"),
        columns={
            **{f"(?:0s?sp)?{colour}": f"bscat_{nm}" for colour, nm in _AURORA.items()},
            **{f"(?:b|90s?sp){colour}": f"bback_{nm}" for colour, nm in _AURORA.items()},
            "datatime": "time",
            "t1|(air|sample)temp.*": "sample_temp",
            "rh": "sample_rh",
            "p|(atmospheric)?pressure.*": "sample_pressure",
        },
        only=True,
        units={"b*": "1/Mm"},
        statuses=(Status("s1|majorstate|status", code=_ZERO_OR_SPAN),),
        order="dmy",
        usual=MINUTE,
    ),
    Layout(
        "Aurora NE file",
        "nephelometer",
        titles=(r"sigma\d+\w+average\d+nmfullscatter.*", "operation"),
        columns={
            r"sigma\d+\w+average(\d+)nmfullscatter.*": r"bscat_\1",
            r"sigma\d+\w+average(\d+)nmbackscatter.*": r"bback_\1",
            "sampletemp.*": "sample_temp",
            "samplepressure.*": "sample_pressure",
            "samplehumidity.*": "sample_rh",
        },
        only=True,
        statuses=(Status("operation", code=_ZERO_OR_SPAN),),
        order="dmy",
        length="period",
    ),
]
