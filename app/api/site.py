"""`supersite.open`."""

from datetime import date, timedelta
from functools import partial
from os import PathLike
from typing import Literal, Self

import pandas as pd

from ...connectors.data.times import BEGINNING, FOREVER, Span, parse_span
from ...connectors.store.runs.view import RunView
from ...stream.config import DEFAULT_FILE, Config, load_config
from ..explore.question import Question, answer, in_runs
from ..explore.variables import offered
from ..exporting.tables import NOTES, Exporter, Selection
from ..inputs.paths_and_frames import as_path
from ..methods.keywords import as_option
from ..report.document import Report
from ..report.site import PlaceView
from ..report.site.full_report import choose_place
from .exploring import Exploration
from .frames import labelled
from .units import unit_of


class Site:
    """The stored tables of a site. Each call reads them afresh, and nothing is held open."""

    def __init__(self, config: Config) -> None:
        self._config = config

    @property
    def stations(self) -> list[str]:
        """The stations that have samples."""
        with RunView(self._config.data_path) as view:
            return sorted(view.live.feeds.stations())

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes, less the results that have no row."""
        with RunView(self._config.data_path) as view:
            return sorted({"observations", "capture", *NOTES, *(key[0] for key in view.keys(None))})

    def table(
        self,
        name: str,
        station: str | None = None,
        *,
        city: str | None = None,
        instrument: str | None = None,
        run: str | None = None,
        start: str | date | None = None,
        end: str | date | None = None,
        raw: bool = False,
        average: str | timedelta | None = None,
    ) -> pd.DataFrame:
        """A stored table, with the rows and columns that `supersite export` gives.

        `observations` are checked and corrected. Invalid ones keep their values, with flags.

        Args:
            name: Such as observations, aligned, capture, carbon, oa_sources, episodes or health.
            station: It may be left out where there is only one.
            city: In place of a station, for episodes.
            instrument: Only this instrument's variables.
            run: `live` or the name of a re-fit. By default, the current run.
            start: Rows that start from then on. A time is in UTC unless it states its zone.
            end: Rows that start before then.
            raw: Observations as they were received.
            average: Means of valid observations over a length such as 1d, or by day, month or year.
        """
        span = (None if time is None else str(time) for time in (start, end))
        length = as_option("average", average, str)
        chosen = Selection.of(name, station, city, instrument, *span, raw=raw, average=length)
        with RunView(self._config.data_path, run) as view:
            columns = Exporter(self._config, view, chosen).columns()
        return labelled(columns, partial(unit_of, name), instrument=instrument, checked=not raw)

    def variables(self, station: str | None = None, *, city: str | None = None) -> pd.DataFrame:
        """The names that `explore` takes, with the label and unit of each."""
        with RunView(self._config.data_path) as view:
            known = offered(self._place(view, station, city, (BEGINNING, FOREVER)))
        rows = [(key, one.label, one.unit) for key, one in known.items()]
        return pd.DataFrame(rows, columns=["variable", "label", "unit"]).set_index("variable")

    def explore(
        self,
        *variables: str,
        plot: Literal["time", "scatter", "diurnal", "month_hour", "calendar", "polar"] = "time",
        split: Literal["season", "weekday", "weekend", "episode"] | None = None,
        station: str | None = None,
        city: str | None = None,
        start: str | date | None = None,
        end: str | date | None = None,
        run: str | None = None,
        against: str | None = None,
    ) -> Exploration:
        """Plot up to six variables, such as `ocec.oc` or `carbon.soc`, as the page's Explore does.

        Args:
            plot: time, scatter, diurnal, month_hour, calendar or polar. A scatter's x comes first.
            split: A chart for each season or weekday, or by weekend or episode.
            station: It may be left out where there is only one.
            city: In place of a station, for the PM2.5 of its stations.
            start: From then on. A time is in UTC unless it states its zone.
            end: Until then.
            run: `live` or the name of a re-fit. By default, the current run.
            against: A second run, to compare each variable with.
        """
        question = Question(variables, plot, split or "")
        span = parse_span(*(None if time is None else str(time) for time in (start, end)))
        with RunView(self._config.data_path) as view:
            shown = self._place(view, station, city, span)
            with in_runs(shown, run or "", against or "") as views:
                report = Report(shown.place.name, views[0].description())
                return Exploration(report, answer(report, views, question))

    def _place(self, view: RunView, station: str | None, city: str | None, span: Span) -> PlaceView:
        if not (station or city) and len(known := view.live.feeds.stations()) > 1:
            raise ValueError(f"give a station: {', '.join(known)}")
        return choose_place(self._config, view, station, city, span)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"<Site at {self._config.data_path}>"


def open(config: str | PathLike[str] | None = None) -> Site:
    """Open a site for reading, also while its service runs.

    Args:
        config: The config file, or the folder of a supersite.toml. By default, the working folder.
    """
    path = as_path(config) if config else None
    return Site(load_config(path / DEFAULT_FILE if path and path.is_dir() else path))
