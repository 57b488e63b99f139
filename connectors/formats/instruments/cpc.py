"""Condensation particle counters: TSI's exports of one concentration a row."""

from ..parsing.layout import Layout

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
    )
]
