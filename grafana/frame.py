"""What surrounds the panels: variables, annotations and links."""

from collections.abc import Iterable

from grafana_foundation_sdk.builders.dashboard import (
    AnnotationQuery,
    Dashboard,
    DashboardLink,
    QueryVariable,
)
from grafana_foundation_sdk.models import dashboard as model

from ..app.colours import colour
from ..connectors.store.runs.view import LIVE
from .panels import Panel
from .queries import CITY, RUN, SOURCE, STATION, Rows

TAG = "supersite"


def board(
    uid: str,
    title: str,
    variables: Iterable[QueryVariable],
    panels: Iterable[Panel],
    *,
    days: int = 7,
) -> Dashboard:
    """Every dashboard has the run and the city as variables, and that city's episodes shaded."""
    others = DashboardLink("Dashboards").type(model.DashboardLinkType.DASHBOARDS).tags([TAG])
    dashboard = (
        Dashboard(title)
        .uid(f"{TAG}-{uid}")
        .tags([TAG])
        .timezone("browser")
        .time(f"now-{days}d", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(others.as_dropdown(True).include_vars(True).keep_time(True))
        .variables([*variables, run("run"), choice("city", "health", "city")])
        .annotation(_episodes())
    )
    for number, panel in enumerate(panels, 1):
        dashboard.with_panel(panel.id(number))
    return dashboard


def choice(name: str, measurement: str, tag: str, *conditions: str) -> QueryVariable:
    """A variable that offers a tag's values."""
    where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
    query = f'SHOW TAG VALUES FROM "{measurement}" WITH KEY = "{tag}"{where}'
    return (
        QueryVariable(name)
        .label(name.upper() if name in ("acsm", "smps") else name.capitalize())
        .datasource(SOURCE)
        .query(query)
        .definition(query)
        .refresh(model.VariableRefresh.ON_DASHBOARD_LOAD)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .allow_custom_value(False)
    )


def station(measurement: str, *conditions: str) -> QueryVariable:
    return choice("station", measurement, "station", *conditions)


def feed(name: str, variable: str) -> QueryVariable:
    """One of the station's instruments that have a variable, so that two are never averaged."""
    return choice(name, "aligned", "instrument", STATION, has(variable))


def has(variable: str) -> str:
    return f"\"variable\" = '{variable}'"


def run(name: str) -> QueryVariable:
    return choice(name, "aligned", "run").current(model.VariableOption(text=LIVE, value=LIVE))


def _episodes() -> AnnotationQuery:
    """Grafana takes the columns `timeEnd` and `text` by their names."""
    ends = Rows("episodes", (CITY, RUN)).of("end")
    return (
        AnnotationQuery()
        .name("Episodes")
        .datasource(SOURCE)
        .enable(True)
        .icon_color(colour("> 25"))
        .target(ends.table('"value" AS "timeEnd", "city" AS "text"'))
    )
