"""Tables with a column a size bin: TSI's NanoScan, FMPS and OPS, Grimm's, Brechtel's, others."""

import re
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ... import catalogue
from ...data.observations import Floats
from ...data.times import MINUTE
from ..declaration import Format, Sign
from ..parsing.clocks.stamps import read_stamps
from ..parsing.layout import Computed, Layout
from ..parsing.plain import read_table
from ..parsing.quantities.sizes import SMALLEST, distribution, from_bin_counts, log_widths, rising
from ..parsing.sheets.cells import Cells
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable, key
from ..parsing.statuses import Status
from ..reading import Reading

_NUMBER = r"\d+(?:[.,]\d+)?(?:e[-+]\d+)?"
_BIN = re.compile(
    rf"(?i)(?:(?:dp?|bin|x)[ _]?(?=\d+[.,]|\d+ ?[nuµμ]m))?(?P<over>>)? ?(?P<low>{_NUMBER})"
    rf"(?: ?[-–] ?(?P<high>{_NUMBER}))?[ _]?[(\[]?(?P<unit>[nuµμ\ufffd]m)?[)\]]?"
).fullmatch
_TOTAL = "totalconc.*|ntot(al)?|total|cn[p1]?cm3"
_MOST_LARGE = 10_000
"""Particles over 200 nm in a cm³, or their dN/dlogDp summed over the bins."""
_OPS_FLOW = 1000 / 60
"""cm³/s."""


def _bins(table: RawTable) -> dict[int, re.Match[str]]:
    numbered = table.find_all(r"(dp?|bin|x)?\d.*")
    titles = {column: table.titles[column] for column in numbered}
    # Between Bin0.66 and Bin1.3, Bin1 is a diameter too, and no bin's number.
    if any(title[0].isalpha() and _BIN(title) for title in titles.values()):
        titles = {n: re.sub(r"^\D+\d+$", r"\g<0>.0", title) for n, title in titles.items()}
    return {column: match for column, title in titles.items() if (match := _BIN(title))}


def _is_size_table(file: OpenFile) -> bool:
    """Numbers alone may be masses, hours or stations, and a few in nm may be wavelengths."""
    kind = file.source.options.kind
    if kind not in (None, *catalogue.SIZERS) or len(bins := _bins(file.table)) < 2:
        return False
    units = {(match["unit"] or "").lower() for match in bins.values()}
    told = units - {"", "nm"} or (units == {"nm"} and len(bins) > 10)
    in_metres = all(re.search("(?i)e-0?[6-9]$", match["low"]) for match in bins.values())
    return bool(kind or told or in_metres or re.search(r"(?i)\bdN\b", file.remarks))


def _with_bins(layout: Layout, table: RawTable, remarks: str) -> Layout:
    chosen = table.source.options.units.get("*", "")
    said = " ".join([remarks, chosen, *set(table.units), *table.titles]).lower()
    if other := re.search(r"\bd[msv] ?/ ?d ?l|\bd[msv] \(|mode\W+(mass|dust)", said):
        raise ValueError(f"these size bins are not by number ({other[0]}): export dN/dlogDp")
    return replace(layout, computed=lambda table: _read_bins(table, said))


def _read_bins(table: RawTable, said: str) -> Computed:
    bins = {
        n: m for n, m in _bins(table).items() if table.titles[n].lower() not in table.source.mapped
    }
    if len(bins) < 2:
        raise ValueError("this table holds no diameters")
    low, high = (
        np.array([float((match[edge] or "nan").replace(",", ".")) for match in bins.values()])
        for edge in ("low", "high")
    )
    unit = next((match["unit"].lower() for match in bins.values() if match["unit"]), "")
    in_um = unit != "nm" if unit else low[0] < SMALLEST
    scale = 1e9 if low[-1] < 1e-3 else 1000 if in_um else 1
    low, high, values = low * scale, high * scale, table.numbers(list(bins))
    per_litre = re.search(r"lit(re|er)|/ ?l\b|dm3|dm³", said)
    if not per_litre and re.search(r"mode\W+count", said) and not re.search("cm|cc", said):
        table.source.note("counts are taken to be per litre, as a Grimm counter's are")
        per_litre = True
    dense = low[0] >= 200 and np.median(np.nansum(values[:1000], axis=1)) > _MOST_LARGE
    if dense and not per_litre and not re.search("cm|cc|dlog", said):
        raise ValueError(
            "these size bins state no unit, and air does not hold so many in a cm³: set units = "
            '{ "*" = "dN/L" }, "cumulative/L" or "dN/dlogDp" for the instrument in the config'
        )
    values /= 1000 if per_litre else 1
    per_log = re.search(r"d[nw] ?/? ?d ?(log|ln)", said)
    over = [bool(match["over"]) for match in bins.values()]
    if all(over) or ("cumulative" in said and not per_log):
        return from_bin_counts(low[:-1], low[1:], -np.diff(values))
    if over[-1]:
        table.source.note_unread([table.titles[max(bins)] + ", which has no upper edge"])
        low, high, values = low[:-1], high[:-1], values[:, :-1]
    if not np.isnan(high).any() and not per_log:
        return from_bin_counts(low, high, values)
    middles = np.where(high > 0, np.sqrt(low * high), low)
    middles = rising(np.array([float(f"{nm:.6g}") for nm in middles]))
    if per_log:
        return distribution(middles, values * (np.log(10) if per_log[1] == "ln" else 1))
    if _are_counts(table, values, said):
        return distribution(middles, values / log_widths(middles), values.sum(axis=1))
    return distribution(middles, values)


def _are_counts(table: RawTable, values: Floats, said: str) -> bool:
    """Whether the bins hold dN: their sum is then the table's own total."""
    if (column := table.find(_TOTAL)) is not None:
        ratios = np.nansum(values, axis=1) / table.parse([column])[0][:, 0]
        if len(ratios := ratios[np.isfinite(ratios)]):
            return bool(np.median(ratios) < 1.5)
    if re.search(r"\bdc?n\b|mode\W+count", said):
        return True
    table.source.note("nothing says what the bins hold: taken as dN/dlogDp, per cm³")
    return False


def _ops(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """The instrument logs raw counts. Its header has the bins' edges."""
    pairs = (line.rpartition(" ") for line in remarks.splitlines())
    settings = {key(name): value for name, _, value in pairs}
    cuts = [settings.get(f"bin{n}cutpointum") for n in range(1, 18)]
    edges = 1000 * np.array([float(cut.replace(",", ".")) for cut in cuts if cut])
    clock = re.fullmatch(r"(\d\d?):(\d\d?):(\d\d?)", settings.get("sampleintervalhms", ""))
    if not clock:
        raise ValueError("the OPS's header lacks its Sample Interval")
    seconds = int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    factor = float(settings.get("deadtimecorrectionfactor", "1").replace(",", "."))

    def computed(table: RawTable) -> Computed:
        counts = table.numbers([table.need(f"bin{n}", f"Bin {n}") for n in range(1, len(edges))])
        live = seconds - factor * table.number(table.need("deadtimes", "Deadtime"))
        return from_bin_counts(edges[:-1], edges[1:], counts / (_OPS_FLOW * live[:, None]))

    return replace(layout, computed=computed, interval=f"{seconds}s")


def _on_one_grid(table: RawTable) -> Computed:
    """Each scan has its own diameters, which drift with temperature and pressure."""
    sizes, values = (table.numbers(table.find_all(rf"bin{w}\d+")) for w in ("dia", "conc"))
    logs = np.log10(sizes)
    sound = (np.diff(logs) > 0).all(axis=1) & (logs[:, 0] > 0) & (logs[:, -1] < 5)
    if sizes.shape != values.shape or not sound.any():
        raise ValueError("each bin needs a concentration, and a diameter that rises from the last")
    table.source.report(table.lines, ~sound, lambda _: "the diameters do not rise; bins left out")
    table.source.note("each scan's bins are interpolated to 64 fixed diameters a decade")
    grid = (np.arange(5 * 64) + 0.5) / 64
    grid = grid[(grid >= logs[sound, 0].min()) & (grid <= logs[sound, -1].max())]
    found = np.full((len(table), len(grid)), np.nan)
    for row in np.flatnonzero(sound):
        # The outer bins stand for a bin's width more, so that drift leaves no gaps.
        reach = np.pad(logs[row], 1, "reflect", reflect_type="odd")
        found[row] = np.interp(grid, reach, np.pad(values[row], 1, "edge"), np.nan, np.nan)
    return distribution(np.array([float(f"{nm:.4g}") for nm in 10**grid]), found)


def _read_fmps(file: OpenFile) -> Reading:
    """Blocks with clocks of their own stand side by side. The first holds the bins."""
    grid, at = file.grid, file.labels.index("channelsizenm")
    header = {label: " ".join(grid.row(n)[1:]) for n, label in enumerate(file.labels[:at])}
    weight = grid.cell(at - 1, 0)
    if not re.search("#/cm", weight):
        raise ValueError(f"these size bins are not by number ({weight}): export dN/dlogDp")
    titles = [grid.cell(at + 1, 0), *takewhile(bool, grid.row(at)[1:])]
    table = RawTable.of(file.source, titles, grid.take(slice(at + 2, None)), extra=True)
    written = re.sub(r"^[^\d,]+, *|(?<=\d)\.(?= )", "", header.get("datetimestart", ""))
    start = read_stamps(file.source, Cells.of([" ".join(written.split())])).times[0]
    failed = not re.match("(?i)no errors|$", header.get("instrumenterrors", ""))
    statuses = (Status(table.keys[0], sound=""),) * failed
    layout = Layout("TSI FMPS export", "smps", statuses=statuses, marks="end", adapt=_with_bins)
    return read_table(table, layout, f"{weight} dN\nstart {start.astype('datetime64[us]')}")


FORMATS = [
    Format(Sign.CELLS, lambda file: "channelsizenm" in file.labels[:-1], _read_fmps),
    Layout(
        "Brechtel SEMS file",
        "smps",
        titles=("bindia1", "bindia2", "binconc1"),
        columns={"tempc?": "sample_temp", "press(ure)?(hpa|mbar)?": "sample_pressure"},
        only=True,
        computed=_on_one_grid,
        statuses=(Status("m?(sems|cpc)errs?"),),
        order="ymd",
    ),
    Layout(
        "TSI OPS file",
        "opc",
        titles=("elapsedtimes", "bin1", "deadtimes"),
        columns={"temperaturec": "sample_temp", "ambientpressure.*": "sample_pressure"},
        only=True,
        statuses=(Status("errors"),),
        marks="end",
        adapt=_ops,
    ),
    Layout(
        "POPS file",
        "opc",
        titles=("partct", "partcon", "popsflow"),
        # Its bins are of signal height, and only the owner's calibration gives their diameters.
        columns={"partcon": "n_total", "p": "sample_pressure", "status": "pops_status"},
        only=True,
        # Until the pump runs, it logs a flow below zero and a concentration of zero.
        statuses=(Status("popsflow", sound=r"[\d.,]+(e.*)?"),),
    ),
    Layout(
        "TSI NanoScan file",
        "smps",
        titles=("datetime", "115", "3652"),
        also=lambda file: re.search("(?i)nanoscan|3910", file.remarks),
        only=True,
        statuses=(Status("status", sound="(no errors?|filling reservoir)[; ]*"),),
        usual=MINUTE,
        adapt=_with_bins,
    ),
    Layout("table of size bins", also=_is_size_table, sign=Sign.SPECIES, adapt=_with_bins),
]
