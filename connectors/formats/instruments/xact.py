"""The results of an Xact, which measures elements by X-ray fluorescence."""

from ..parsing.layout import Layout
from ..parsing.statuses import Status

_CHECK = 686

FORMATS = [
    Layout(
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
]
