"""The results of an Xact, which measures elements by X-ray fluorescence."""

from ..declaration import Format, Sign
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.sheets.grid import HEAD, Grid
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable, key
from ..parsing.statuses import Status
from ..reading import Reading

_CHECK = 686
_SETTINGS = {"samplestarttime": "Time"} | {
    key(t): t for t in ("Sample Time (min)", "Alarm", "Sample Type")
}
_XACT = Layout(
    "Xact file",
    "xrf",
    titles=("[a-z]{1,2}uncert(ngm3)?", r"[a-z]{1,2}\d\d(ngm3)?", "time"),
    columns={
        "time": "start",
        "flowact.*": "sample_flow",
        "(pumpstart|flow|xcver|outputpin|volume|filament|wind|tape|bpmm).*": "",
        "(at|sample|tube|enclosure|sdd|dpp)c|rh": "",
        # Niobium is the rod that the instrument checks itself against.
        "nb41.*": "Nb standard (ng/m3)",
        "nbuncert.*": "",
    },
    units={"*": "ng/m3"},
    # Alarms from 200 up are warnings of the daily check.
    statuses=(Status("sampletype", sound="1", code=_CHECK), Status("alarm", sound=r"0|2\d\d")),
    order="mdy",
    length="sampletime(min)?",
)


def read_sample(file: OpenFile) -> Reading:
    """Each sample also has a file of its own, with a row an element and its state below."""
    rows = [file.grid.row(n, 6) for n in range(min(len(file.grid), HEAD))]
    said = {key(row[1]): row[2] for row in rows if len(row) == 3}
    if absent := sorted(_SETTINGS.keys() - said.keys()):
        raise ValueError(f"this Xact sample is cut short: it lacks {absent[0]}")
    cells = [(title, said[label]) for label, title in _SETTINGS.items()]
    for symbol, number, _, _, value, error in (r for r in rows if len(r) == 6 and r[1].isdigit()):
        cells += [(f"{symbol} {number} (ng/m3)", value), (f"{symbol} Uncert (ng/m3)", error)]
    titles, row = zip(*cells, strict=True)
    return read_table(RawTable(file.source, titles, Grid.of([row])), _XACT)


FORMATS = [_XACT, Format(Sign.CELLS, lambda file: "atsym" in file.labels, read_sample)]
