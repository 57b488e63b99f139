"""Tables as the labelled frames that Python users get."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from ..inputs.frame_times import AS_SAMPLED, stale_ends


def labelled(columns: Mapping[str, Any], unit: Callable[[str], str], **attrs: Any) -> pd.DataFrame:
    """Times are in UTC, `start` is the index, and `attrs["units"]` has each unit that is known."""
    frame = pd.DataFrame(dict(columns))
    for name in frame.select_dtypes("datetime"):
        frame[name] = frame[name].dt.tz_localize("UTC")
    # PMF copies the labels of a matrix as text.
    for name in frame.columns.intersection(["start", "end"]):
        if frame[name].dtype == "str" and frame[name].str.endswith("Z").all():
            frame[name] = pd.to_datetime(frame[name], format="ISO8601")
    attrs[AS_SAMPLED] = bool(stale_ends(frame))
    if "start" in frame:
        frame = frame.set_index("start")
    units = {name: unit(str(name)) for name in frame.select_dtypes("number")}
    frame.attrs = {"units": {name: found for name, found in units.items() if found}}
    frame.attrs |= {key: value for key, value in attrs.items() if value}
    return frame
