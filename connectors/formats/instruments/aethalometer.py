"""The data files of the Magee AE31, AE33, AE43 and AE36 aethalometers."""

import re
from dataclasses import replace

import numpy as np

from ...data.times import MINUTE
from ..declaration import Format, Sign
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.quantities.columns import split_unit
from ..parsing.sheets.grid import SPACES, Grid, Text
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status
from ..reading import Reading, Source

WAVELENGTHS = (370, 470, 520, 590, 660, 880, 950)

_CHANNELS = {f"(?:ae33)?bc{n}(?:[nu]?gm3)?": f"bc_{nm}" for n, nm in enumerate(WAVELENGTHS, 1)}
_SHARES = {"bb": "biomass_share", "bcbb(.gm3)?": "biomass_bc", "bcff(.gm3)?": "fossil_bc"}
_UNITS = {"bc_*": "ng/m3", "spot?_*": "ng/m3", "reference_pressure": "Pa", "spot?_flow": "ml/min"}
_STATE = {
    "flow([12])": r"spot\1_flow",
    "flowc": "sample_flow",
    # These are not measured: they are the conditions that the flow is reported at.
    "pressure(pa)?": "reference_pressure",
    "temp(erature)?c?": "reference_temp",
    "tapeadv(ance)?count": "tape_advances",
}


def _in_nanograms(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Channels keep the instrument's ng/m³, unless their numbers look like someone's µg/m³."""
    numbers = np.abs(table.thinned().parse(table.find_all("(ae33)?bc6"))[0])
    converted = np.nansum(numbers % 1) > 0 and np.nanmedian(numbers) < 20
    converted = converted and not table.has("ref(ch)?1")
    if converted and not table.source.options.units and not any(table.units):
        raise ValueError(
            'BC6 states no unit, and may be in ng/m³ or µg/m³: set units = { "*" = "ug/m3" } or '
            '"ng/m3" for the instrument in the config'
        )
    return layout


def _with_its_shares(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Shares are in the channels' unit. Under an AE33's titles, a pressure is not the air's."""
    six = table.need("(ae33)?bc6([nu]?gm3)?", "BC6")
    units = {"*_bc": split_unit(table.titles[six])[1] or table.units[six].strip("-") or "ng/m3"}
    own = table.has("flow[c1]|tapeadvcount") or table.has("pressurepa", "temperaturec")
    columns = {**layout.columns, **(_STATE if own else {})}
    units |= _AE33.units if own else layout.units
    return _in_nanograms(replace(layout, columns=columns, units=units), table, remarks)


_AE33 = Layout(
    "AE33 file",
    "photometer",
    titles=("bc1", "bc7", "status", "timebase|refch1|bc11"),
    columns={
        **_CHANNELS,
        "status": "status_code",
        "bb": "biomass_share",
        "conttemp": "control_temp",
        "(supply|led)temp": r"\1_temp",
        "contstatus": "control_code",
        "detectstatus": "detector_code",
        "(led|valve)status": r"\1_code",
        **_STATE,
        **{f"refch{n}": f"ref_{nm}" for n, nm in enumerate(WAVELENGTHS, 1)},
        **{f"sen([12])ch{n}": rf"sens\1_{nm}" for n, nm in enumerate(WAVELENGTHS, 1)},
        **{f"bc{n}([12])": rf"spot\1_{nm}" for n, nm in enumerate(WAVELENGTHS, 1)},
        **{f"k{n}": f"loading_{nm}" for n, nm in enumerate(WAVELENGTHS, 1)},
    },
    only=True,
    units={**_UNITS, "sample_flow": "ml/min"},
    length="timebase",
    gapless=True,
    adapt=_in_nanograms,
)
# A terminal's log has the instrument's prompts before each row.
_PROMPTS = r"^(?:AE\d\d>)+"
_IS_RECORD = re.compile(r"(AE[34]3>)*AE[34]3-[\w-]+\|\d+(\|[^|]+ \d+:\d\d[^|]*){2}\|").match
_RECORD_STATE = (
    "BB Pressure Temp Flow1 Flow2 FlowC ContTemp SupplyTemp LedTemp ContStatus LedStatus "
    "DetectStatus ValveStatus Status TapeAdvCount"
)
# Files that were joined repeat these lines.
_AE33_HEAD = "^(aethalometer|serial|application|number|date)"
_SERIAL = re.compile(r"(?i)AE([34]3)-S(\d\d)-(\d{5})\b")
_AE31_DATE = re.compile(r"\d\d?-[a-z]{3}-\d\d(\d\d)?", re.IGNORECASE)
# After date and time: seven BC values, the flow, and six signals for each wavelength.
_AE31_FIELDS = 2 + 7 + 1 + 7 * 6


def ae33_header(head: list[str]) -> int | None:
    found = (n for n, line in enumerate(head) if re.search(r"(?i)timebase\W+ref\W?ch1", line))
    return next(found, None)


def read_ae33(file: OpenFile) -> Reading:
    """The header is divided by semicolons and the data by spaces, unless someone re-saved it."""
    source, text, header = file.source, file.text, ae33_header(file.head) or 0
    line = text.head(header + 1)[-1].replace('"', "").strip(" ;,\t")
    titles = re.split(r"\s*[;,\t][\s;,]*", line)
    titles = titles if len(titles) > 1 else titles[0].split()
    body = Text(text.lines[header + 1 :])
    opening = next((line for line in body.head(20) if re.match(r"\W*\d", line)), "")
    spaced = len(re.findall(r"\d +-?\d", opening)) > len(titles) / 2
    grid = text.grid(SPACES if spaced else body.separator, skip=header + 1)
    layout = _with_serial_number(_AE33, text.head(header), grid)
    grid = _one_width(source, grid.take(~grid.matches(0, _AE33_HEAD)), len(titles))
    table = RawTable.of(source, titles, grid, extra=True)
    return read_table(table, layout)


def _with_serial_number(layout: Layout, head: list[str], rows: Grid) -> Layout:
    """As a variable it follows the samples, through a change of instrument too."""
    repeated = rows.take(rows.matches(0, "^serial"))
    lines = [*head, *(" ".join(repeated.row(n, 8)) for n in range(len(repeated)))]
    serials = {int("".join(found)) for line in lines for found in _SERIAL.findall(line)}
    if len(serials) != 1:
        return layout
    serial = float(serials.pop())
    return replace(
        layout, computed=lambda table: (("ae_serial",), np.full((len(table), 1), serial))
    )


def read_records(file: OpenFile) -> Reading:
    """What an AE33 gives over the network: the rows of its database, with no titles."""
    signals = [f"{beam}Ch{n}" for n in range(1, 8) for beam in ("Ref", "Sen1", "Sen2")]
    carbon = [f"BC{n}{spot}" for n in range(1, 8) for spot in ("1", "2", "")]
    titles = ["Serial", "ID", "start", "end", "Setup", "SetupSaved", *signals, *carbon]
    titles += [*(f"K{n}" for n in range(1, 8)), *_RECORD_STATE.split()]
    grid = file.text.grid("|")
    # A log may hold rows of other tables too, and the set-up's are as wide.
    other = ~grid.matches(2, r" \d+:\d\d")
    file.source.report(grid.lines, other, lambda _: "no record of data; row left out")
    table = RawTable.of(file.source, titles, grid.take(~other), extra=True)
    if table.text(0).matches(_PROMPTS).any():
        cells = {title: table.text(column) for column, title in enumerate(titles)}
        table = table.with_cells(cells | {"Serial": table.text(0).replaced(_PROMPTS)}, table.lines)
    return read_table(table, replace(_AE33, order="mdy"))


def ae31_date_column(grid: Grid) -> int | None:
    """An AE31 writes no header. A logger may put its own time and a serial number in front."""
    for index in range(min(len(grid), 8)):
        cells = grid.row(index, 4)
        for column, cell in enumerate(cells[:-1]):
            wide = grid.width[index] >= column + _AE31_FIELDS
            if wide and _AE31_DATE.fullmatch(cell) and ":" in cells[column + 1]:
                titled = any(len(grid.row(above)) >= _AE31_FIELDS for above in range(index))
                return None if titled else column
    return None


def read_ae31(file: OpenFile) -> Reading:
    before = [f"column {n + 1}" for n in range(ae31_date_column(file.grid) or 0)]
    titles = [*before, "date", "time", *(f"BC{n}" for n in range(1, 8)), "flow"]
    table = RawTable.of(file.source, titles + [""] * (_AE31_FIELDS - 10), file.grid)
    file.source.note_unread(["the raw signals"])
    columns = {**_CHANNELS, "flow": "sample_flow"}
    layout = Layout(
        "AE31 file", "photometer", columns=columns, only=True, units=_UNITS, usual=5 * MINUTE
    )
    return read_table(table.picked(range(len(titles))), layout)


def _one_width(source: Source, grid: Grid, named: int) -> Grid:
    """Rows end in unnamed fields, so only their neighbours show that one has lost a field."""
    if len(grid) < 3:
        return grid
    before = np.append(grid.width[1], grid.width[:-1])
    after = np.append(grid.width[1:], grid.width[-2])
    odd = (grid.width != before) & (before == after) & (grid.width >= named) & (before >= named)
    odd[[0, -1]] &= [grid.width[1] == grid.width[2], grid.width[-2] == grid.width[-3]]
    source.report(
        grid.lines, odd, lambda i: f"{grid.width[i]} fields, not {before[i]}; row left out"
    )
    return grid.take(~odd)


FORMATS = [
    Format(Sign.LINES, lambda file: ae33_header(file.head) is not None, read_ae33),
    Format(Sign.CELLS, lambda file: ae31_date_column(file.grid) is not None, read_ae31),
    Format(Sign.LINES, lambda file: any(map(_IS_RECORD, file.head)), read_records),
    _AE33,
    Layout(
        "AE36 file",
        "photometer",
        titles=("g0status", "bc880"),
        columns={
            r"(bc|ref)(\d{3})": r"\1_\2",
            r"sens(\d{3})([12])": r"sens\2_\1",
            r"bc(\d{3})([12])": r"spot\2_\1",
            r"k(\d{3})": r"loading_\1",
            **_STATE,
            "inlethumidity": "sample_rh",
            "inlettemp": "sample_temp",
            "g([1-6])status": r"g\1_status",
        },
        only=True,
        units=_AE33.units,
        statuses=(Status("g0status"),),
        usual=MINUTE,
    ),
    Layout(
        "table of aethalometer channels",
        titles=("(ae33)?bc6([nu]?gm3)?",),
        also=lambda file: not file.table.has("bc(8|9|10)([nu]?gm3)?"),
        sign=Sign.SPECIES,
        columns={**_CHANNELS, **_SHARES, "status": "status_code"},
        units={"bc_*": "ng/m3"},
        adapt=_with_its_shares,
    ),
]
