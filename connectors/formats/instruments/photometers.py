"""Filter photometers other than Magee's: AethLabs' MA series, Met One's BC 1054, Thermo's MAAP."""

import re
from dataclasses import replace

import numpy as np

from ...data.times import MINUTE
from ..declaration import Format, Sign
from ..parsing.clocks.stamps import NO_TIME, read_stamps
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.sheets.grid import SPACES
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status
from ..reading import Reading

_COLOURS = {"uv": 375, "blue": 470, "green": 528, "red": 625, "ir": 880}
_BC1054 = (370, 430, 470, 525, 565, 590, 660, 700, 880, 950)
_MAAP_ROW = re.compile(
    r"(?i)\W*\d\d(\d\d)?(-\d\d){2}\W+\d\d(:\d\d){2}[^\w.]+0[0-9a-f]{5}[\s,;]+-?\d"
).match


def _single_spot(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """With one spot there is no compensated value."""
    setup = table.find("opticalconfig")
    single = setup is not None and len(table) and "single" in table.cell(0, setup).lower()
    if table.has("irbcc.*") and not single:
        return layout
    first = {f"{colour}bc1(ngm3)?": f"bc_{nm}" for colour, nm in _COLOURS.items()}
    return replace(layout, columns={**first, ".+bcc.*": "", **layout.columns})


def _two_clocks(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """A logger may add its own time. The instrument's is set by hand, and can be hours out."""
    clocks = table.find_all("(raw)?time")
    chosen = {"start", "end", "time"} & set(table.source.options.columns.values())
    if len(clocks) == 2 and not chosen:
        one, other = (read_stamps(table.source, table.text(column)).times for column in clocks)
        apart = np.abs(one - other)[(one != NO_TIME) & (other != NO_TIME)]
        if len(apart) > 2 and np.median(apart) > 10 * MINUTE:
            raise ValueError(
                f"Time and Raw_Time are {np.median(apart) / MINUTE:.0f} min apart: map the right "
                "one to `end` with `columns` in the config"
            )
    return layout


def _whole_nanograms(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """A MAAP can be set to ng/m³, which it prints without decimals."""
    numbers = table.peek(table.need("cbc.*", "CBC"))[:50]
    unit = "ug/m3" if numbers.matches(r"[.,](\d\d|[1-9])").any() else "ng/m3"
    return replace(layout, units={"bc_*": unit, "sample_flow": "l/h"})


_MAAP = Layout(
    "MAAP file",
    "photometer",
    titles=("cbc.*", "mbc.*", "status"),
    # The lamp is sold as 670 nm, and was measured at 637.
    columns={"cbc.*": "bc_637", "(air)?flow.*": "sample_flow"},
    only=True,
    statuses=(Status("status"),),
    marks="end",
    usual=MINUTE,
    adapt=_whole_nanograms,
)


def is_maap(file: OpenFile) -> bool:
    """Rows with no titles, or under the printed ones, whose spaces do not divide them alike."""
    first = next((n for n, line in enumerate(file.head) if _MAAP_ROW(line)), None)
    above = (line[:300].lower() for line in file.head[:first])
    titles = [line for line in above if "cbc" in line or len(re.findall(r"[,;\t]\W*\w", line)) > 1]
    return first is not None and all(re.search("time +status +cbc", line) for line in titles)


def read_maap(file: OpenFile) -> Reading:
    """Print formats 1 to 3 and 5 end after CBC, MBC or the flow."""
    first = next(filter(_MAAP_ROW, file.head))
    grid = file.text.grid(SPACES if len(first.split()) > 3 else None)
    grid = grid.take(grid.matches(0, r"^\d+-\d"))
    width = min(int(grid.width.max(initial=4)), 6)
    titles = ["Date (yy-mm-dd)", "Time", "Status", "CBC", "MBC", "Flow"][:width]
    return read_table(RawTable.of(file.source, titles, grid, extra=True), _MAAP)


FORMATS = [
    Layout(
        "Brechtel STAP table",
        "photometer",
        titles=("sigmab", "sigmag", "sigmar", "sigmabsmth"),
        columns={"sigmab": "babs_450", "sigmag": "babs_525", "sigmar": "babs_624"},
    ),
    Layout(
        "microAeth MA file",
        "photometer",
        titles=("irbc[1c](ngm3)?", "datumid|timebases?|status"),
        columns={
            **{f"{colour}bcc(ngm3)?": f"bc_{nm}" for colour, nm in _COLOURS.items()},
            **{f"{colour}ref": f"ref_{nm}" for colour, nm in _COLOURS.items()},
            **{f"{colour}sen([12])": rf"sens\1_{nm}" for colour, nm in _COLOURS.items()},
            "flowtotal.*": "sample_flow",
            "flowset.*": "flow_setpoint",
            "flow([12])(mlmin)?": r"spot\1_flow",
            "sample(temp|rh)c?": r"sample_\1",
            "internalpressure.*": "sample_pressure",
            "tapeposition": "tape_advances",
        },
        only=True,
        units={"bc_*": "ng/m3", "*flow*": "ml/min", "sample_pressure": "Pa"},
        # The other bits tell of the dual spot, the clock's source, the tape's saving and the like.
        statuses=(Status("status", bits=0b1101_1110_1001_1011_0111),),
        offset="timezoneoffset(mins)?",
        length="timebases?",
        gapless=True,
        adapt=_single_spot,
    ),
    Layout(
        "microAeth AE51 file",
        "photometer",
        titles=("ref", "sen", "atn", "bc"),
        columns={"bc": "bc_880", "flow": "sample_flow"},
        only=True,
        units={"bc_*": "ng/m3", "sample_flow": "ml/min"},
        statuses=(Status("status"),),
    ),
    Layout(
        "BC 1054 file",
        "photometer",
        titles=("bc1(ngm3)?", "bc8(ngm3)?", "bc10(ngm3)?"),
        columns={
            **{f"bc{n}(ngm3)?": f"bc_{nm}" for n, nm in enumerate(_BC1054, 1)},
            "flow(lpm)?": "sample_flow",
        },
        only=True,
        units={"bc_*": "ng/m3"},
        statuses=(Status("status", bits=0b1_0000_1111_0111_1111),),
        marks="end",
        usual=MINUTE,
        adapt=_two_clocks,
    ),
    _MAAP,
    Format(Sign.LINES, is_maap, read_maap),
]
