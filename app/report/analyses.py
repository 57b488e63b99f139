"""The papers' analyses as report sections. Each takes arrays, and adds nothing without data."""

import calendar
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ...connectors.catalogue import MASS
from ...models.analyses.cycles import Calendar, Period
from ...models.analyses.groups import Spread, bin_of, round_edges, spread_by
from ...models.analyses.wind import wind_bins
from ...models.arrays import Bools, Floats, Times, as_times
from ...models.seasons import BEFORE_ALL, season_spans
from ...models.settings import DAY, HOUR
from ...stream.engine.columns import ORGANIC_CARBON
from ...stream.methods.soc.tables import K1, K2
from . import charts
from .chart_numbers import local_clock
from .charts import Figure, Series
from .document import Report
from .figure import floats
from .timeline import Timeline

CARBON = ORGANIC_CARBON
RATIO_TITLES = {"k1": K1.title, "k2": K2.title}
PM25_CLASSES = (5, 10, 15, 25)
DAYTIME = (7, 19)
MIN_SAMPLES = 5
SEASONS = ("Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov")
_TICKS = {"weekday": list(calendar.day_abbr), "month": list(calendar.month_abbr)[1:]}


def parts_over_time(
    report: Report,
    start: Any,
    end: Any,
    parts: Series,
    *,
    errors: Series,
    total: Series,
    timezone: str,
    quantity: str,
    caption: str,
) -> None:
    """A stack under the measured `total`, then each part within its errors."""
    timed: dict[str, Any] = {"end": end, "timezone": timezone, "y_label": quantity}
    stack = charts.stacked(start, parts, overlay=total, title="Stacked", **timed)
    each = charts.lines(start, parts, errors=errors, title="Each with its error", **timed)
    if len((line := Timeline.of(start, timezone, end=end)).x):
        # Left to itself, plotly pads an axis with markers more than one with bars.
        for chart in (stack, each):
            chart["layout"]["xaxis"]["range"] = [
                int(line.x[0] - line.step / 2),
                int(line.x[-1] + line.step / 2),
            ]
    report.figure(stack).figure(each, caption=caption)


def scaled_residuals(residuals: Series) -> Figure:
    return charts.histogram(
        residuals, limits=(-6, 6), title="Scaled residuals", x_label="Residual / error",
        y_label="Values",
    )  # fmt: skip


def cycles(
    report: Report,
    start: Any,
    end: Any,
    series: Series,
    timezone: str = "UTC",
    unit: str = MASS,
    *,
    heading: str = "Cycles",
) -> None:
    """Diurnal, weekday and seasonal cycles, as far as the record's length and resolution allow."""
    start, end, series = as_times(start), as_times(end), with_data(series)
    if not series:
        return
    span, length = end.max() - start.min(), np.median(end - start)
    possible: dict[Period, tuple[str, Any]] = {
        "hour": ("Diurnal cycle", span >= DAY and length <= 6 * HOUR),
        "weekday": ("Weekday cycle", span >= 7 * DAY and length <= DAY),
        "month": ("Seasonal cycle", span >= 80 * DAY),
    }
    hours, figures = Calendar.of(start, end, timezone), []
    for period, (title, shown) in possible.items():
        if shown:
            spreads = {name: hours.cycle(values, period) for name, values in series.items()}
            figures.append(cycle_chart(spreads, period, title, _concentration(unit)))
    if figures:
        report.section(heading).figure(
            *figures, caption=f"Medians with quartiles, in local time ({timezone})."
        )


def sundays(
    report: Report,
    start: Any,
    end: Any,
    series: Series,
    timezone: str = "UTC",
    unit: str = MASS,
    *,
    heading: str = "Weekdays and Sundays",
) -> None:
    """Each series' diurnal cycle from Monday to Friday, and on Sundays."""
    start, end, series = as_times(start), as_times(end), with_data(series)
    if not series or end.max() - start.min() < 13 * DAY or np.median(end - start) > 6 * HOUR:
        return
    hours, figures = Calendar.of(start, end, timezone), []
    days = {"Monday to Friday": hours.weekday < 5, "Sundays": hours.weekday == 6}
    for name, values in series.items():
        spreads = {
            day: spread_by(hours.hour[own], values[hours.sample[own]], 24)
            for day, own in days.items()
        }
        figures.append(cycle_chart(spreads, "hour", name, _concentration(unit)))
    report.section(heading).figure(
        *figures, caption=f"Medians with quartiles, in local time ({timezone})."
    )


def cycle_chart(spreads: Mapping[str, Spread], period: Period, title: str, unit: str) -> Figure:
    ticks = _TICKS.get(period)
    label = {"hour": "Hour of day", "weekday": "Day of the week", "month": "Month"}[period]
    chart = quartile_lines(np.arange(len(ticks or range(24))), spreads, title, label, unit)
    marks = {"tickvals": [*range(len(ticks))], "ticktext": ticks} if ticks else {"dtick": 3}
    chart["layout"]["xaxis"] |= marks
    return chart


def wind(
    report: Report,
    speed: Any,
    direction: Any,
    series: Series,
    unit: str = MASS,
    *,
    heading: str = "Wind",
) -> None:
    """A polar plot of each series against the wind of the same samples."""
    speed, direction = floats(speed), floats(direction)
    if not ((speed > 0) & ~np.isnan(direction)).any():
        return
    binned = {name: wind_bins(speed, direction, y) for name, y in with_data(series).items()}
    figures = [
        charts.polar(
            bins.speed_edges, bins.mean, title=name, z_label=f"{name} ({unit})", r_unit="m/s"
        )
        for name, bins in binned.items()
        if not np.isnan(bins.mean).all()
    ]
    if figures:
        report.section(heading).figure(
            *figures,
            caption="Means of three samples or more, by where the wind comes from and, outwards, "
            "its speed. High values at the centre point to a local source.",
        )


def oxidation(report: Report, samples: Series, sources: Mapping[str, Series] | None = None) -> None:
    """The f44–f43 triangle, Van Krevelen diagram, and f44 and f55 × f57 against f60.

    `samples` maps fractions such as `f43`, `o_to_c` and `h_to_c` to arrays. `sources` holds the
    same for each source's profile or profiles. A plot that lacks its variables is left out.
    """
    groups = {name: dict(own) for name, own in {"samples": samples, **(sources or {})}.items()}
    for group in groups.values():
        if "f55" in group and "f57" in group:
            group["f55_f57"] = np.multiply(group["f55"], group["f57"])

    def plot(x: str, y: str, title: str, x_label: str, y_label: str) -> list[Figure]:
        pairs = {
            name: (np.atleast_1d(group[x]), np.atleast_1d(group[y]))
            for name, group in groups.items()
            if x in group and y in group and np.isfinite(np.add(group[x], group[y])).any()
        }
        return [charts.scatter(pairs, title=title, x_label=x_label, y_label=y_label)] * bool(pairs)

    triangle = plot("f43", "f44", "Triangle plot", "f43", "f44")
    krevelen = plot("o_to_c", "h_to_c", "Van Krevelen diagram", "O:C", "H:C")
    smoke = plot("f60", "f44", "Biomass burning", "f60", "f44")
    primary = plot("f60", "f55_f57", "Primary sources", "f60", "f55 × f57")
    for chart in triangle:
        charts.guide(chart, [0.069, 0.02, 0.18], [0, 0.295, 0])
    for chart in krevelen:
        charts.guide(chart, [1.2, 0, 1.2, np.nan, 0, 1.2], [2, 2, 0.8, np.nan, 2, 1.4])
    for chart in smoke:
        charts.guide(chart, [0.003, 0.003], [0, 0.3])
    if triangle or krevelen or smoke:
        report.section("Oxidation and markers").figure(
            *triangle, *krevelen, *smoke, *primary,
            caption="Dashed: the triangle that holds most ambient oxygenated OA; Van Krevelen "
            "slopes of 0, −0.5 and −1; and the f60 of air without smoke, 0.3 %.",
        )  # fmt: skip


def carbon_ratios(
    report: Report, start: Times, end: Times, ratios: Series, seasons: Sequence[str], timezone: str
) -> None:
    """`k1` and `k2` by hour and by season, with each season's years together."""
    rows = _by_season(start, seasons, timezone)
    hours, by_hour, by_season = Calendar.of(start, end, timezone), [], []
    for name, title in RATIO_TITLES.items():
        ratio = floats(ratios[name])
        spreads = {s: hours.cycle(np.where(own, ratio, np.nan), "hour") for s, own in rows.items()}
        by_hour.append(cycle_chart(spreads, "hour", title, f"{name.upper()} (ratio)"))
        by_season.append(
            charts.box(
                {s: ratio[own] for s, own in rows.items()},
                title=title,
                x_label="Season",
                y_label=f"{name.upper()} (ratio)",
            )
        )
    report.section("Ratios by hour and season").figure(
        *by_hour, caption=f"Medians with quartiles, in local time ({timezone})."
    )
    if len(rows) > 1:
        report.figure(*by_season, caption="Seasons are named by their first day.")


def soc_drivers(
    report: Report,
    start: Any,
    end: Any,
    soc: Any,
    variables: Series,
    timezone: str = "UTC",
    seasons: Sequence[str] = (),
) -> None:
    """SOC against its drivers, by PM2.5 class, by day and night, and by season.

    `variables` holds any of `temp`, `rh`, `o3`, `no2`, `no`, `nox`, `alwc` or `water`, `ph`
    and `pm25`, for the same samples.
    """
    soc = floats(soc)
    known = {name: floats(values) for name, values in variables.items()}

    def get(name: str) -> Floats:
        return known.get(name, np.full(len(soc), np.nan))

    def either(name: str, otherwise: Floats) -> Floats:
        return np.where(np.isnan(get(name)), otherwise, get(name))

    drivers = {
        "Temperature (°C)": get("temp"),
        "Relative humidity (%)": get("rh"),
        "Ox (ppb)": get("o3") + get("no2"),
        "NOx (ppb)": either("nox", get("no") + get("no2")),
        "[NO₂][O₃] (ppb²)": get("no2") * get("o3"),
        "Aerosol water (µg/m³)": either("alwc", get("water")),
        "Aerosol pH": get("ph"),
    }
    middle = (as_times(start) + as_times(end)) // 2
    hour = Calendar.of(middle, middle + 2, timezone).hour
    day = (hour >= DAYTIME[0]) & (hour < DAYTIME[1])
    daytime = f"day ({DAYTIME[0]}:00 to {DAYTIME[1]}:00) and night"
    splits = [
        ("PM2.5", "PM2.5 class, in µg/m³", _pm25_classes(get("pm25"))),
        ("day and night", daytime, {"day": day, "night": ~day}),
    ]
    if seasons and len(by_season := _by_season(as_times(start), seasons, timezone)) > 1:
        splits.append(("season", "season, named by its first day", by_season))
    for title, split, groups in splits:
        figures = [
            chart
            for label, driver in drivers.items()
            if (chart := _response(driver, soc, groups, label)) is not None
        ]
        if figures:
            caption = f"Median SOC with quartiles, by {split}. A bin needs {MIN_SAMPLES} samples."
            report.section(f"SOC drivers by {title}", caption).figure(*figures)


def quartile_lines(
    x: Any, spreads: Mapping[str, Spread], title: str, x_label: str, y_label: str
) -> Figure:
    medians = {name: spread.median for name, spread in spreads.items()}
    bounds = {name: (spread.low, spread.high) for name, spread in spreads.items()}
    return charts.lines(
        x, medians, bounds=bounds, title=title, x_label=x_label, y_label=y_label, height=290
    )


def with_data(series: Series) -> dict[str, Floats]:
    """The series that hold a value."""
    arrays = {name: floats(values) for name, values in series.items()}
    return {name: values for name, values in arrays.items() if not np.isnan(values).all()}


def _concentration(unit: str) -> str:
    return f"Concentration ({unit})"


def _by_season(start: Times, seasons: Sequence[str], timezone: str) -> dict[str, Bools]:
    firsts, _ = season_spans(start, seasons, timezone)
    days, index = np.unique(firsts, return_inverse=True)
    names = np.array([_season_name(first, timezone) for first in days])
    return {name: names[index] == name for name in names.tolist()}


def _season_name(first: int, timezone: str) -> str:
    if first == BEFORE_ALL:
        return "earlier"
    return f"from {local_clock([first], timezone).item():%d %b}"


def _pm25_classes(pm25: Floats) -> dict[str, Bools]:
    limits = (-np.inf, *PM25_CLASSES, np.inf)
    names = [f"{low}–{high}" for low, high in pairwise(limits)]
    names[0], names[-1] = f"≤ {limits[1]}", f"> {limits[-2]}"
    return {name: (pm25 > limits[i]) & (pm25 <= limits[i + 1]) for i, name in enumerate(names)}


def _response(
    driver: Floats, soc: Floats, groups: Mapping[str, Bools], label: str
) -> Figure | None:
    both = ~np.isnan(driver + soc)
    if both.sum() < 2 * MIN_SAMPLES:
        return None
    edges = round_edges(driver[both])
    bins = bin_of(driver, edges)
    spreads = {
        name: spread_by(bins[rows], soc[rows], len(edges) - 1, MIN_SAMPLES)
        for name, rows in groups.items()
    }
    spreads = {name: s for name, s in spreads.items() if not np.isnan(s.median).all()}
    centres = (edges[1:] + edges[:-1]) / 2
    if not spreads:
        return None
    return quartile_lines(centres, spreads, label.partition(" (")[0], label, f"SOC ({CARBON})")
