"""What a method adds to the live page and to `supersite report`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ....stream.engine.columns import sentence_case
from ....stream.engine.sources import Table
from ..document import Report
from .place_view import PlaceView

Section = Callable[[Report, PlaceView], None]
OVERVIEW, HEALTH, REPORT = "overview", "health", "report"


@dataclass(frozen=True)
class View:
    """Sections under a tab of the page. Views with the same `key` share their tab.

    A report holds all but the overview and health, and those under `REPORT` as well.
    """

    key: str
    title: str
    rank: int
    """Its place among the tabs, within its tab, and in a report."""
    sections: Sequence[Section]
    tables: Sequence[Table] = ()
    kinds: Sequence[str] = ()
    """It is offered where there is one of its `tables` or of these kinds of feed, if it has any."""
    for_cities: bool = False


def overview(rank: int, *sections: Section, for_cities: bool = False) -> View:
    return View(OVERVIEW, "Overview", rank, sections, for_cities=for_cities)


def report_only(rank: int, *sections: Section, for_cities: bool = False) -> View:
    return View(REPORT, "", rank, sections, for_cities=for_cities)


def declared_charts(table: Table) -> Section:
    """A section of a table's own charts, for each of its parts."""

    def section(report: Report, shown: PlaceView) -> None:
        report.section(sentence_case(table.title))
        for part in shown.parts(table):
            figures = [f for chart in table.charts for f in shown.draw(table, chart, part)]
            left_out = shown.left_out(table, part)
            report.figure(*figures, caption=left_out)
            if left_out and not figures:
                report.warning(left_out)

    return section
