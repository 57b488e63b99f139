"""For the operator: the station at a glance, its instruments, and the city's episodes."""

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.dashboard import VariableOption

from ...app.report.site.measurements import GASES, PM, SPECIES, WEATHER
from ...connectors.catalogue import MASS
from ...stream.engine.columns import ONE, Chart
from ...stream.engine.sources import ALIGNED
from ...stream.methods.soc.tables import CARBON, SPLIT
from ...stream.qc.closure.tables import CLOSURE, CLOSURE_DAILY, RATIOS
from ..declared import EACH_PART, in_words, panel
from ..frame import board, choice, feed, has, station
from ..panels import (
    BAD,
    FULL,
    GOOD,
    THIRD,
    bars,
    faults,
    lines,
    numbers,
    rename,
    states,
    table,
    transform,
)
from ..queries import CITY, LIVE, RUN, STATION, Influx, Rows, chosen
from .sources import organic_stack

HOURS = Rows(ALIGNED.name)
HEALTH = Rows("health", (STATION, LIVE))
_RECENT = "time > now() - 10m"


def overview() -> Dashboard:
    silent = HEALTH.of("silent").where(_RECENT).select('last("value")', '"instrument"', timed=False)
    latest = numbers(
        "Latest hour",
        MASS,
        HOURS.of("pm25", "org").overall('last("value")', *EACH_PART),
        Rows(CARBON.name).of(*CARBON.headline).overall('last("value")'),
    )
    in_words(in_words(latest, ALIGNED, "pm25", "org"), CARBON, *CARBON.headline)
    panels = [
        faults(
            "Silent feeds", Influx(f'SELECT sum("last") FROM ({silent})', "now"), "processor down"
        ).span(THIRD),
        latest.span(FULL - THIRD),
        panel(ALIGNED, SPECIES, HOURS.where(chosen("instrument", "acsm"))).span(FULL),
        organic_stack(),
        panel(CARBON, SPLIT, banded=True),
        *(panel(ALIGNED, chart, each_part=True) for chart in (PM, GASES)),
        *(panel(ALIGNED, chart, each_part=True).span(THIRD) for chart in WEATHER),
    ]
    return board("overview", "Station overview", [station("aligned"), feed("acsm", "org")], panels)


def health() -> Dashboard:
    by_feed = "$tag_instrument", '"instrument"'
    one = HOURS.where(chosen("instrument"), chosen("variable"))
    events = Rows("events", (STATION, LIVE))
    panels = [
        states(
            "Feeds",
            HEALTH.of("silent").series(*by_feed, 'max("value")'),
            ("reporting", GOOD),
            ("silent", BAD),
        )
        .description("A gap in every row means that the processor was down.")
        .span(FULL),
        table("Feeds and models, and since when", _state(STATION)),
        lines("Age of the newest sample", "s", HEALTH.of("lag").series(*by_feed, 'max("value")'))
        .interval("5m")
        .span_nulls(False),
        table(
            "Drift, unexplained sources and alerts",
            events.table('"variable" AS "kind", "end", "value" AS "active", "text"'),
        )
        .with_transformation(
            transform(
                "convertFieldType", conversions=[{"targetField": "end", "destinationType": "time"}]
            )
        )
        .span(FULL),
        panel(CLOSURE_DAILY, RATIOS).interval("1d"),
        *(panel(CLOSURE, chart) for chart in CLOSURE.charts),
        panel(ALIGNED, Chart("Ion balance", "Ratio", ("ion_balance",)), each_part=True),
        lines("Chosen variable, hourly", ONE, one.series()),
    ]
    variables = [
        station("aligned"),
        choice("instrument", "aligned", "instrument", STATION),
        choice("variable", "aligned", "variable", STATION, chosen("instrument")),
    ]
    return board("health", "Instruments and health", variables, panels, days=30)


def episodes() -> Dashboard:
    rows = Rows("episodes", (CITY, RUN))
    network = Rows("aligned", (chosen("station", "stations"), RUN)).of("pm25")
    join = transform("joinByField", byField="Time", mode="outer")
    panels = [
        lines(
            "PM2.5", MASS, network.series("$tag_station $tag_instrument", '"station", "instrument"')
        )
        .span(FULL)
        .height(11),
        table(
            "Episodes (mean and peak in µg/m³)",
            rows.of("hours", "mean", "peak", "n_stations", "open").points(),
            rows.of("id", "peak_station").points(field="text"),
        )
        .with_transformation(join)
        .span(FULL),
        bars(
            "Increment ratios, mean of the episodes", ONE, rows.of(".*_mir").overall()
        ).with_transformation(rename(r"(.*)\.(.*)_mir", "$2 at $1")),
        table("Can episodes be detected?", _state(CITY, "\"city\" != ''")),
    ]
    stations = choice("stations", "aligned", "station", has("pm25"))
    every = VariableOption(text="All", value="$__all")
    stations.multi(True).include_all(True).current(every)
    return board("episodes", "City episodes", [stations], panels, days=30)


def _state(*owner: str) -> Influx:
    """A state is written when it changes, which may be long before the time range."""
    rows = Rows("health", (*owner, LIVE)).of("ok")
    return rows.table('last("status") AS "state", "text"', '"instrument"', timed=False)
