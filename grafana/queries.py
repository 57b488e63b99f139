"""InfluxQL for panels, variables, annotations and alert rules."""

from dataclasses import dataclass, replace
from typing import Self

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models.common import DataSourceRef

SOURCE = DataSourceRef(type_val="influxdb", uid="supersite")
MEAN = 'mean("value")'
NAME = "$tag_variable"


@dataclass(frozen=True)
class Influx(Dataquery, Builder[Dataquery]):
    """A raw query, and its own builder. The SDK has neither for InfluxDB."""

    query: str
    alias: str = ""
    result_format: str = "time_series"
    ref_id: str = "A"

    def build(self) -> Self:
        return self

    def to_json(self) -> dict[str, object]:
        return {
            "refId": self.ref_id,
            "datasource": SOURCE,
            "rawQuery": True,
            "query": self.query,
            "resultFormat": self.result_format,
            "alias": self.alias,
        }


def chosen(tag: str, variable: str | None = None) -> str:
    """A tag equals a dashboard variable. Grafana's `regex` format escapes it, slashes included.

    >>> print(chosen("station"))
    "station" =~ /^${station:regex}$/
    """
    return f'"{tag}" =~ /^${{{variable or tag}:regex}}$/'


STATION, CITY, RUN = chosen("station"), chosen("city"), chosen("run")
LIVE = "\"run\" = 'live'"


@dataclass(frozen=True)
class Rows:
    """The valid points of a measurement that meet some conditions."""

    measurement: str
    conditions: tuple[str, ...] = (STATION, RUN)

    def where(self, *conditions: str) -> Self:
        return replace(self, conditions=(*self.conditions, *conditions))

    def of(self, *patterns: str) -> Self:
        """Only the variables that match one of these regular expressions."""
        return self.where(f'"variable" =~ /^({"|".join(patterns)})$/')

    def without(self, *patterns: str) -> Self:
        return self.where(f'"variable" !~ /^({"|".join(patterns)})$/')

    def select(self, fields: str, by: str = "", *, timed: bool = True) -> str:
        conditions = " AND ".join(['"valid" = true', *self.conditions, *["$timeFilter"] * timed])
        grouping = f" GROUP BY {by}" if by else ""
        return f'SELECT {fields} FROM "{self.measurement}" WHERE {conditions}{grouping}'

    def series(self, alias: str = NAME, by: str = '"variable"', fields: str = MEAN) -> Influx:
        """Means over the panel's interval. One with no data is a gap, never zero."""
        return Influx(self.select(fields, f"time($__interval), {by} fill(null)"), alias)

    def series_unless(self, marks: Self, alias: str) -> Influx:
        """As `series`, for one variable, without the hours in which `marks` is 1."""
        # InfluxQL has no join, but subqueries that are grouped by time fall into one row.
        values, marked = self.select('"value" AS "v"'), marks.select('"value" AS "m"')
        hours = (
            f'SELECT mean("v") AS "value", max("m") AS "mark" FROM ({values}), ({marked}) '
            "WHERE $timeFilter GROUP BY time(1h) fill(none)"
        )
        kept = '"mark" < 1 AND $timeFilter GROUP BY time($__interval) fill(null)'
        return Influx(f"SELECT {MEAN} FROM ({hours}) WHERE {kept}", alias)

    def band(self, name: str) -> Influx:
        """`name low` and `name high`, one sigma apart from the mean, where an error is stated."""
        edges = f'{MEAN} - mean("error") AS "low", {MEAN} + mean("error") AS "high"'
        return self.where('"error" > 0').series(f"{name} $col", fields=edges)

    def points(self, alias: str = NAME, field: str = "value") -> Influx:
        return Influx(self.select(f'"{field}"', '"variable"'), alias)

    def overall(self, fields: str = MEAN, alias: str = NAME, by: str = '"variable"') -> Influx:
        """One number a series, for the whole time range."""
        return Influx(self.select(fields, by), alias)

    def table(self, fields: str, by: str = "", *, timed: bool = True) -> Influx:
        return Influx(self.select(fields, by, timed=timed), result_format="table")
