"""The online results of Magee's TCA08, whose EC is an aethalometer's black carbon."""

from dataclasses import replace

import numpy as np

from ..parsing.layout import Layout
from ..parsing.raw_table import RawTable


def _without_aethalometer(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """With no valid black carbon, the instrument writes an EC of zero and all carbon as OC."""
    if not table.has("ae33validdata", "oc", "ec"):
        return layout

    def computed(table: RawTable) -> tuple[tuple[str, ...], np.ndarray]:
        columns = [table.keys.index(name) for name in ("oc", "ec", "ae33validdata")]
        numbers = table.numbers(columns)
        return ("oc", "ec"), np.where(numbers[:, 2:] > 0, numbers[:, :2] / 1000, np.nan)

    return replace(layout, computed=computed)


FORMATS = [
    Layout(
        "TCA08 file",
        "ocec",
        titles=("tcconc", "starttime(utc|local)?"),
        columns={"tcconc": "tc", "(oc|ec)": r"\1"},
        only=True,
        units={"*": "ng/m3"},
        order="mdy",
        adapt=_without_aethalometer,
    )
]
