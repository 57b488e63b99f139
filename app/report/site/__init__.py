"""A station or city as sections: the views of the live page, and `supersite report`."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Iterable

from ....stream.engine.columns import sentence_case
from ....stream.flow import product
from ... import methods
from ..document import Report
from . import health, measurements, patterns
from .place_view import Place, PlaceView, places
from .view import HEALTH, OVERVIEW, REPORT, View, declared_charts

__all__ = ["Place", "PlaceView", "add_everything", "add_views", "places", "tabs"]

_DEFAULT_RANK = 85


def tabs(shown: PlaceView) -> dict[str, list[View]]:
    """The page's tabs that a place has anything for, in order."""
    found: dict[str, list[View]] = {}
    for view in _offered(shown):
        if view.key != REPORT:
            found.setdefault(view.key, []).append(view)
    return found


def add_views(report: Report, shown: PlaceView, views: Iterable[View]) -> None:
    for view in views:
        for section in view.sections:
            section(report, shown)


def add_everything(report: Report, shown: PlaceView) -> None:
    """Every section but those about the present moment, with the papers' analyses."""
    add_views(report, shown, (v for v in _offered(shown) if v.key not in (OVERVIEW, HEALTH)))


def _offered(shown: PlaceView) -> list[View]:
    tables = {table for table, *_ in shown.run.keys(owner=shown.place.name)}
    kinds = {shown.kind(feed.instrument) for feed in shown.feeds()}
    kinds |= {"city"} if shown.cities() else set()

    def applies(view: View) -> bool:
        has_any = tables & {table.name for table in view.tables} or kinds & {*view.kinds}
        needs_any = view.tables or view.kinds
        return view.for_cities == shown.place.is_city and bool(has_any or not needs_any)

    return sorted(filter(applies, _all_views()), key=lambda view: view.rank)


def _all_views() -> list[View]:
    """The `VIEWS` of each `methods/NAME/views.py`, and a view of each table that none shows."""
    packages = (module.name for module in pkgutil.iter_modules(methods.__path__) if module.ispkg)
    homes = (f"{methods.__name__}.{name}.views" for name in packages)
    modules = [importlib.import_module(home) for home in homes if importlib.util.find_spec(home)]
    views = [view for module in (health, measurements, patterns, *modules) for view in module.VIEWS]
    shown = {table for view in views for table in view.tables}
    return views + [
        View(
            table.name, sentence_case(table.title), _DEFAULT_RANK, [declared_charts(table)],
            [table], for_cities=step.for_cities,
        )
        for step in product().steps
        for table in step.tables
        if table.charts and table not in shown
    ]  # fmt: skip
