"""Aerosol water and pH, the precursors of oxygenated molecules, and aging experiments."""

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.dashboard import DynamicConfigValue

from ...stream.engine.columns import ONE
from ...stream.methods.aging.tables import EVOLUTION, OH, STABILITY, TABLE, TERMS
from ...stream.methods.oom.tables import OOM
from ...stream.methods.water.tables import WATER
from ..declared import panel
from ..frame import board, choice, station
from ..panels import BAD, FULL, GOOD, SHARE, bars, dashed, lines, states, table
from ..queries import NAME, RUN, Influx, Rows, chosen

_CHAMBER = chosen("station", "chamber")


def chemistry() -> Dashboard:
    measured, modelled, terms, stability = (
        Rows(one.name, (_CHAMBER, RUN)) for one in (TABLE, EVOLUTION, TERMS, STABILITY)
    )
    species, term = chosen("variable", "species"), '"variable" =~ / ~ /'
    model = modelled.where(species)
    course = lines(
        "Chamber: measured, and the kinetic model dashed",
        ONE,
        measured.where(species).series("measured"),
        model.series("model"),
        names=("measured", "model"),
    )
    by_light = '"variable", "instrument"'
    panels = [
        *(panel(WATER, chart) for chart in WATER.charts),
        states(
            "Range of the water model",
            Rows(WATER.name).of(WATER.invalid).series("hours", fields='max("value")'),
            ("within", GOOD),
            ("outside", BAD),
        )
        .interval("1h")
        .span(FULL)
        .height(4),
        *(panel(OOM, chart) for chart in OOM.charts),
        dashed(course, "B").interval("2m"),
        panel(TABLE, OH, measured).interval("2m"),
        table(
            "Chamber: terms of the model, per second",
            terms.where(term).table(
                'last("value") AS "coefficient", "error"', by_light, timed=False
            ),
        ).override_by_regexp("/^(coefficient|error)$/", [DynamicConfigValue("unit", "sci")]),
        bars(
            "Chamber: share of resamples that find each term",
            SHARE,
            Influx(
                stability.where(term).select('last("value")', by_light, timed=False),
                f"{NAME} ($tag_instrument)",
            ),
        ).max(1),
    ]
    variables = [
        station("aligned"),
        choice("chamber", "aging", "station"),
        choice("species", "aging", "variable", _CHAMBER, '"variable" !~ /_filtered$/'),
    ]
    return board("chemistry", "Chemistry", variables, panels)
