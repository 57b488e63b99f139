"""OpenAQ's archive and downloads, which stamp the end of each sample."""

from dataclasses import replace

from ...data.times import HOUR
from ..parsing.layout import Layout

_OPENAQ = Layout(
    "OpenAQ download",
    columns={"location(name)?": "station", "lastupdated": "time"},
    marks="end",
    usual=HOUR,
    sparse=True,
)

FORMATS = [
    replace(_OPENAQ, titles=("location(name)?", "parameter|pollutant", "value", *telling))
    for telling in (["locationid"], ["city", "country(code)?"])
]
