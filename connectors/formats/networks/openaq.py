"""OpenAQ's archive and downloads, which stamp the end of each sample."""

from ...data.times import HOUR
from ..parsing.layout import Layout

FORMATS = [
    Layout(
        "OpenAQ download",
        titles=("locationid", "location(name)?", "parameter", "value"),
        columns={"location(name)?": "station"},
        marks="end",
        usual=HOUR,
    )
]
