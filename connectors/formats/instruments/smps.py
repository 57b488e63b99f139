"""TSI AIM exports of an SMPS, APS or OPS, by row or column, and Helsinki `.sum` files."""

import re
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np

from ...data.observations import Floats, Observations
from ...data.times import DAY, MINUTE, SECOND
from ..declaration import Format, Sign
from ..parsing.clocks.intervals import around, samples, spans, table_stamps, to_utc
from ..parsing.clocks.stamps import MATLAB_EPOCH, NO_TIME, Stamps, after
from ..parsing.layout import Layout
from ..parsing.quantities.sizes import SMALLEST, distribution, log_widths, rising
from ..parsing.quantities.values import read_values
from ..parsing.quantities.zero_rows import with_zero_rows_invalid
from ..parsing.sheets.grid import HEAD, Grid
from ..parsing.sheets.numbers import NUMBER
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable, key
from ..parsing.statuses import Status
from ..reading import MAX_COLUMNS, Reading, Source

_HEADER = r"^(sample ?#|scan.?number)$"
_OPENING = r"^(sample.?file|aim.?version)$"
_TOTAL = "totalconc.*"
_SOUND = "[0 ]+|normal.?scan|normal|none|ok|no.?errors?|n/a"
_SAMPLE_TEMP = "(sample|aerosol)temp.*"
_AIM = Layout(
    columns={
        _SAMPLE_TEMP: "sample_temp",
        "(sample|sheath|inlet)pressure.*": "sample_pressure",
        "relativehumidity|aerosolhumidity": "sample_rh",
        "sheathrelativehumidity": "sheath_rh",
        "sheathflow.*": "sheath_flow",
        "aerosolflow.*|detectorinletflow.*": "sample_flow",
    },
    only=True,
    statuses=(
        Status(
            "statusflags?|(instrument|classifier)?errors|(detector|communication)status", _SOUND
        ),
        Status("neutralizerstatus", sound="(?!off).*"),
    ),
)
_SCAN_PARTS = "scan(up)?times|retracetimes|dmavramping.*|dmaat(low|high)voltage.*"
_APS_FLOW = 1000 / 60
"""cm³/s."""


def is_aim(file: OpenFile) -> bool:
    told = {"weight", "units", "sampletime"}.intersection(file.labels)
    return bool(told and file.grid.take(slice(HEAD)).matches(0, _HEADER).any())


def read_aim(file: OpenFile) -> Reading:
    """Several exports may be joined in one file, each with its own settings and diameters."""
    source, grid = file.source, file.grid
    labels = grid.column(0)
    headers = np.flatnonzero(labels.matches(_HEADER)).tolist()
    openings = np.append(np.flatnonzero(labels.matches(_OPENING)), len(grid))
    source.hint_from(source.name)
    parts, lines, top, settings, kind = [], [], 0, {}, "smps"
    for header, following in pairwise([*headers, len(grid)]):
        rows = (grid.row(index, 2) for index in range(max(top, header - HEAD), header))
        settings |= {key(row[0]): row[1] for row in rows if len(row) > 1}
        source.hint_from(settings.get("samplefile", "") + " " + settings.get("datasetname", ""))
        top = min(following, int(openings[np.searchsorted(openings, header, "right")]))
        if top > header + 1:
            table, diameters, counts = _export(source, grid.take(slice(header, top)))
            edges = _edges(grid.take(slice(max(header - 4, 0), header)), len(diameters))
            if diameters[0] < SMALLEST and "(nm)" not in "".join(table.titles).lower():
                kind = "aps" if table.has("aerodynamic.*") else "opc"
                diameters = 1000 * diameters
            counts = counts * _per_decade(table, settings, diameters, edges)
            length = settings.get("sampletime") or settings.get("samplelengths", "")
            parts.append(_scans(table, diameters, counts, length))
            lines.append(table.lines)
    data = with_zero_rows_invalid(source, _joined(source, parts, lines))
    return source.reading("TSI AIM export", data, kind)


def _export(source: Source, grid: Grid) -> tuple[RawTable, Floats, Floats]:
    """A table with a row a scan, the diameters, and the matrix of concentrations."""
    # AIM 11 may put an underscore before each diameter.
    titles = [title.removeprefix("_") for title in grid.row(0, MAX_COLUMNS + 1)]
    if len(titles) > 1 and not titles[1].isdigit():
        table = RawTable.of(source, titles, grid.take(slice(1, None)))
        bins = _first_run([bool(re.fullmatch(NUMBER, title)) for title in titles])
        return table, _diameters([titles[column] for column in bins]), table.numbers(bins)
    labels = grid.column(0).tolist()
    bins = _first_run([bool(re.fullmatch(NUMBER, label)) for label in labels])
    by_size = RawTable.of(source, titles, grid.take(np.array(bins)))
    counts = np.full((len(titles) - 1, len(bins)), np.nan)
    kept = np.isin(grid.lines[bins], by_size.lines)
    counts[:, kept] = by_size.numbers(range(1, len(titles))).T
    others = grid.take(np.delete(np.arange(len(grid)), bins))
    table = _transposed(source, others, len(titles) - 1)
    table.need(_TOTAL, "Total Concentration, at the export's end,")
    # An export with raw counts leaves an untitled column after each scan.
    scans = np.flatnonzero(list(map(bool, titles[1:])))
    table = RawTable(source, table.titles, table.rows.take(scans))
    return table, _diameters([labels[row] for row in bins]), counts[scans]


def _transposed(source: Source, grid: Grid, scans: int) -> RawTable:
    labels = grid.column(0).tolist()
    cut = (grid.width > 2) & (grid.width <= scans)
    source.report(grid.lines, cut, lambda i: f"{labels[i]} is cut short")
    cells = grid.block(range(1, scans + 1))
    columns = [cells[row * scans :][:scans] for row in range(len(grid))]
    rows = Grid.of_columns(columns, np.full(scans, grid.lines[0]), grid.separator)
    return RawTable(source, labels, rows)


def _first_run(marked: list[bool]) -> list[int]:
    """Raw counts may follow the distribution, under the same diameters."""
    if True not in marked:
        raise ValueError("this AIM export holds no diameters")
    first = marked.index(True)
    return list(range(first, [*marked, False].index(False, first)))


def _diameters(titles: list[str]) -> Floats:
    return rising(np.array([float(title.replace(",", ".")) for title in titles]))


def _edges(above: Grid, bins: int) -> Floats | None:
    """An OPS's bins may be of any widths. Their lower and upper edges stand above the titles."""
    rows = [[cell for cell in above.row(n, MAX_COLUMNS) if cell] for n in range(len(above))]
    found = [row[1:] for row in rows if len(row) == bins + 1 and re.match("(?i)[lu]b", row[0])]
    return np.array([_diameters(row) for row in found[-2:]]) if len(found) > 1 else None


def _per_decade(
    table: RawTable, settings: dict[str, str], diameters: Floats, edges: Floats | None
) -> Floats | float:
    """What turns the export's unit into dN/dlogDp. An APS states it in each row."""
    weight, units = settings.get("weight", ""), settings.get("units", "")
    if not units and (column := table.find("aerodynamicdiameter")) is not None:
        units = " and ".join(cell for cell in table.distinct(column)[0] if cell)
        weight = "Number" if key(units) in ("dndlogdp", "dn", "rawcounts") else units
        if key(units) == "rawcounts" and settings.get("sampletime", "").isdecimal():
            return 1 / (_APS_FLOW * max(int(settings["sampletime"]), 1) * log_widths(diameters))
    if key(weight) == "number" and key(units) in ("dwdlogdp", "dndlogdp"):
        return 1.0
    if key(weight) == "number" and key(units) in ("concentrationdw", "concentration", "dw", "dn"):
        return 1 / (log_widths(diameters) if edges is None else np.log10(edges[1] / edges[0]))
    if key(weight) == "number" and key(units) == "dwddp" and edges is not None:
        return (edges[1] - edges[0]) / np.log10(edges[1] / edges[0])
    raise ValueError(
        f"Units {units!r} with Weight {weight!r} cannot be read: export dw/dlogDp by Number"
    )


def _scans(table: RawTable, diameters: Floats, counts: Floats, sample_time: str) -> Observations:
    source = table.source
    columns = table.find_all("datetimesamplestart")[:1]
    columns = columns or [table.need("date", "Date"), table.need("starttime", "Start Time")]
    stamps = to_utc(source, table_stamps(table, *columns), table.lines)
    if (parts := table.find_all(_SCAN_PARTS)) and not source.options.interval:
        repeats = table.numbers(table.find_all("scanspersample")).prod(axis=1)
        seconds = table.numbers(parts).sum(axis=1) * repeats
        lengths = np.where((seconds > 0) & (seconds < 1e6), seconds * SECOND, 0).astype(np.int64)
        start, end = around(stamps, lengths, "start")
    elif re.fullmatch(r"\d{1,5}", sample_time) and not source.options.interval:
        start, end = around(stamps, int(sample_time) * SECOND, "start")
    else:
        start, end = spans(source, stamps)
    layout = replace(_AIM, computed=lambda table: distribution(diameters, counts, _total(table)))
    own = table.find_all(_SAMPLE_TEMP)
    if table.has("sheathtemp.*") and not (own and np.isfinite(table.parse(own)[0]).any()):
        # With no probe in the inlet. The sheath air is most of what is in the classifier.
        sheath = {_SAMPLE_TEMP: "", "sheathtemp.*": "sample_temp"}
        layout = replace(layout, columns={**layout.columns, **sheath})
    return replace(read_values(table, layout, layout.names(table)), start=start, end=end)


def _total(table: RawTable) -> Floats | None:
    if (column := table.find(_TOTAL)) is None:
        return None
    if not len(table) or "(" not in table.cell(0, column):
        return table.number(column)
    # An APS writes the unit into each cell.
    cells = table.text(column).replaced(r"\(.*")
    return table.with_cells({table.titles[column]: cells}, table.lines).number(0)


def _joined(source: Source, parts: list[Observations], lines: list[np.ndarray]) -> Observations:
    if not parts:
        return Observations.empty()
    order = np.argsort(np.concatenate([part.start for part in parts]), kind="stable")
    return samples(source, Observations.concat(parts), np.concatenate(lines)[order])


def sum_header(grid: Grid) -> int | None:
    """A `.sum` file opens with two zeros and the diameters, in metres."""
    for index in range(min(len(grid), 8)):
        cells = [cell.replace(",", ".").lower() for cell in grid.row(index, 3)]
        zeros = len(cells) == 3 and all(re.fullmatch(r"0(\.0*)?(e[+-]?0+)?", c) for c in cells[:2])
        if zeros and re.fullmatch(r"\d(\.\d*)?e-0*(8|9|10)|0\.0{7}\d+", cells[2]):
            return index
    return None


def read_sum(file: OpenFile) -> Reading:
    source, grid = file.source, file.grid.take(slice(sum_header(file.grid), None))
    columns = range(len(grid.row(0, MAX_COLUMNS + 1)))
    table = RawTable.of(source, [f"{n + 1}" for n in columns], grid)
    numbers = table.numbers(columns)
    diameters = rising(np.array([float(f"{metres * 1e9:.4g}") for metres in numbers[0, 2:]]))
    days, lines = numbers[1:, 0], table.lines[1:]
    wall = after(_first_midnight(source, days), np.round(days * 86_400), SECOND)
    source.report(lines, wall == NO_TIME, lambda _: "no such time; row left out")
    stamps = to_utc(source, Stamps(wall, np.zeros(len(wall), bool)), lines)
    start, end = spans(source, stamps, usual=10 * MINUTE)
    names, values = distribution(diameters, numbers[1:, 2:], numbers[1:, 1])
    rows = Observations(start, end, names, values, np.full(values.shape, np.nan))
    data = with_zero_rows_invalid(source, samples(source, rows, lines))
    return source.reading(".sum file", data, "smps")


def _first_midnight(source: Source, days: Floats) -> int:
    """The time of day zero. Days of the year leave the year to the file's name."""
    days = days[np.isfinite(days)]
    if not len(days) or days[0] > 700_000:
        return MATLAB_EPOCH
    source.hint_from(source.name)
    for short in re.findall(r"(?<!\d)\d{6}(?!\d)", source.name):
        source.hint_from(("19" if short > "8" else "20") + short)
    if not source.hints:
        raise ValueError("a .sum file needs its date in its name, as in dm180411.sum")
    named, first = source.hints[0], int(np.median(days[:9]))
    # Some stations count the first of January as day 0.
    if named.timetuple().tm_yday - first not in (0, 1):
        raise ValueError(f"the name gives the date {named}, but the rows are of day {first}")
    return ((named - date(1970, 1, 1)).days - first) * DAY


FORMATS = [
    Format(Sign.CELLS, is_aim, read_aim),
    Format(Sign.CELLS, lambda file: sum_header(file.grid) is not None, read_sum),
]
