"""Condensation particle counters: TSI's exports of one concentration a row."""

from ..parsing.layout import Layout
from ..parsing.statuses import Status

_CONCENTRATION = "conc(entration)?(cm3?|cc)"

FORMATS = [
    Layout(
        "TSI CPC export",
        "cpc",
        titles=(_CONCENTRATION,),
        also=lambda file: len(file.table.find_all(r"\d+")) < 2,
        columns={_CONCENTRATION: "n_total", "elapsed.*|counts?|analog.*": ""},
        units={"n_total": "1/cm3"},
        marks="end",
        order="mdy",
    ),
    Layout(
        "TSI CPC export of means",
        "cpc",
        titles=("startdate", "starttime", "averagingintervals", "meancm3?"),
        columns={"meancm3?": "n_total"},
        only=True,
        units={"n_total": "1/cm3"},
        statuses=(Status("instrumenterrors", sound="none"),),
        order="mdy",
        length="samplelengths?",
    ),
]
