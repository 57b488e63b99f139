"""The report of `fit multitime`."""

import numpy as np

from ....connectors import catalogue
from ....models.analyses.cycles import Calendar
from ....models.analyses.groups import spread_by
from ....models.multitime import MultitimeResult
from ....models.multitime.optics import Estimate, channels
from ....models.settings import HOUR
from ....models.settings.multitime import MultitimeSettings
from ....stream.engine.columns import sentence_case
from ...report import analyses, charts
from ...report.document import MISSING, Report, as_text
from ...report.words import species, worded
from .tables import Scan, by_source, explained, scan_table, source_table, species_table

_SOURCE_TITLES = (
    "Source", "Mean (µg/m³)", "Share (%)", "Best explained", "Species / mass", "Mapped",
    "Smoothing",
)  # fmt: skip


def multitime_report(
    fit: MultitimeResult, scan: Scan, settings: MultitimeSettings, subtitle: str, timezone: str
) -> Report:
    report = Report("Multi-time PMF", subtitle, settings)
    report.key_figures({
        "Sources": len(fit.sources),
        "Time units": (len(fit.start), f"from {len(fit.matrix.start):,} samples"),
        "Variables": len(fit.variables),
        "Q(robust)": (fit.q_robust, f"expected {fit.q_expected:,.0f}"),
    })  # fmt: skip
    for note in fit.notes:
        said, word, names = note.rpartition(" for ")
        report.warning(said + word + ", ".join(species(names.split(", "))))
    if not fit.converged:
        report.warning("The fit had not converged when it reached its limit of iterations.")
    report.section("Sources")
    sources = source_table(fit)
    sources["share"] = 100 * sources["share"]
    sources["tracers"] = [", ".join(species(own.split(", "))) for own in sources["tracers"]]
    report.table(
        dict(zip(_SOURCE_TITLES, sources.values(), strict=True)),
        "Species / mass is the sum of the fitted species over the source's mass. Mapped is the "
        "share of resamples that found the source again.",
    )
    series = by_source(fit, fit.contributions.T)
    report.figure(
        charts.stacked(
            fit.start, series, end=fit.end, sparse=True, timezone=timezone, y_label="Mass (µg/m³)"
        )
    )
    analyses.cycles(report, fit.start, fit.end, series, timezone)
    _seasons(report, fit, timezone)
    _diurnals(report, fit, settings, timezone)
    _optics(report, fit)
    _profiles(report, fit)
    _quality(report, fit)
    if scan:
        table = scan_table(scan)
        curves = {"Q(robust)": table["q_robust"], "expected": table["q_expected"]}
        report.section("Number of factors").table(worded(table))
        report.figure(charts.bars(table["factors"], curves, x_label="Factors", y_label="Q"))
    return report


def _seasons(report: Report, fit: MultitimeResult, timezone: str) -> None:
    hours = Calendar.of(fit.start, fit.end, timezone)
    present, season = np.unique((hours.month + 1) % 12 // 3, return_inverse=True)
    if len(present) < 2:
        return
    means = [spread_by(season, own[hours.sample], len(present)).mean for own in fit.contributions.T]
    chart = charts.bars(
        [analyses.SEASONS[each] for each in present], by_source(fit, means), stack=True,
        x_label="Season", y_label="Mean mass (µg/m³)",
    )  # fmt: skip
    report.section("Sources by season").figure(chart)


def _diurnals(
    report: Report, fit: MultitimeResult, settings: MultitimeSettings, timezone: str
) -> None:
    """The named tracers and the outer absorption channels, where they were measured fast enough."""
    matrix, optical = fit.matrix, [*channels(fit.variables)]
    short = matrix.end - matrix.start <= 6 * HOUR
    tracers = {name.lower() for names in settings.sources.values() for name in names}
    chosen = [column for column, name in enumerate(fit.variables) if name.lower() in tracers]
    hours, figures = Calendar.of(matrix.start[short], matrix.end[short], timezone), []
    for column in dict.fromkeys([*chosen, *optical[:1], *optical[-1:]]):
        name, values = fit.variables[column], matrix.values[short, column]
        if not np.isnan(values).all():
            words, unit = species([name])[0], catalogue.unit(name) or "data's unit"
            quantity = "Absorption" if column in optical else "Concentration"
            spread = {words: hours.cycle(values, "hour")}
            figures.append(
                analyses.cycle_chart(spread, "hour", sentence_case(words), f"{quantity} ({unit})")
            )
    report.section("Tracers and absorption by hour").figure(
        *figures, caption=f"Measured medians with quartiles, in local time ({timezone})."
    )


def _with_quartiles(estimate: Estimate, *at: int) -> str:
    value, low, high = (as_text(part[at]) for part in (estimate.value, estimate.q25, estimate.q75))
    return value if low == MISSING else f"{value} ({low}–{high})"


def _optics(report: Report, fit: MultitimeResult) -> None:
    optics, rows = fit.optics, range(len(fit.optics.names))
    if not len(optics.wavelengths):
        return
    labels = [f"{nm:g} nm" for nm in optics.wavelengths]
    table = {"Source": optics.names, "Exponent": [_with_quartiles(optics.aae, n) for n in rows]}
    for channel, label in enumerate(labels):
        table[f"MAC {label}"] = [_with_quartiles(optics.mac, n, channel) for n in rows]
    report.section("Absorption").table(
        table,
        "Ångström exponents, and absorption over EC in m²/g, with bootstrap quartiles. "
        "A source that hardly absorbs has neither.",
    )
    absorbers = {optics.names[n]: n for n in rows if np.isfinite(optics.aae.value[n])}
    quartiles = {name: (optics.babs.q25[n], optics.babs.q75[n]) for name, n in absorbers.items()}
    report.figure(
        charts.bars(
            labels, by_source(fit, optics.share.value[: len(fit.sources)]), stack=True,
            title="Shares", x_label="Wavelength", y_label="Share of absorption",
        ),
        charts.lines(
            optics.wavelengths,
            {name: optics.babs.value[n] for name, n in absorbers.items()},
            bounds=quartiles, title="Absorption spectra",
            x_label="Wavelength (nm)", y_label="Mean absorption (Mm⁻¹)", log_y=True,
        ),
        charts.lines(
            optics.wavelengths,
            analyses.with_data({name: optics.mac.value[n] for name, n in absorbers.items()}),
            bounds={name: (optics.mac.q25[n], optics.mac.q75[n]) for name, n in absorbers.items()},
            title="Mass absorption cross-section", x_label="Wavelength (nm)", y_label="MAC (m²/g)",
        ),
        caption="Lines are the fit to all samples, and bands the quartiles of the resamples.",
    )  # fmt: skip
    if beside := fit.aethalometer:
        fitted = beside.fitted
        report.section(
            "Beside the aethalometer model",
            f"With {beside.fossil} as fossil fuel and {beside.biomass} as biomass burning. "
            f"To adopt their exponents, set these for the photometer: "
            f"aethalometer.fossil_exponent = {fitted.fossil_exponent} and "
            f"aethalometer.biomass_exponent = {fitted.biomass_exponent}",
        )
        shares = {
            "multi-time PMF": beside.multitime,
            "aethalometer, usual exponents": beside.aethalometer_default,
            "aethalometer, fitted exponents": beside.aethalometer_fitted,
        }
        report.figure(
            charts.bars(
                labels, shares, x_label="Wavelength", y_label="Biomass burning's share", height=300
            )
        )


def _profiles(report: Report, fit: MultitimeResult) -> None:
    optical = channels(fit.variables)
    chemical = [column for column in range(len(fit.variables)) if column not in optical]
    spread = Estimate.of(fit.profiles[:, chemical], fit.resampled_profiles[:, :, chemical])
    quartiles = by_source(fit, zip(spread.q25, spread.q75, strict=True))
    report.section("Profiles").figure(
        charts.profiles(
            [fit.variables[column] for column in chemical], by_source(fit, spread.value),
            intervals={"bootstrap quartiles": quartiles}, log_y=True,
        ),
        caption="Share of each source's mass. The foot of the axis stands for zero.",
    )  # fmt: skip
    evf = explained(fit)
    chart = charts.bars(
        species(fit.variables),
        evf,
        stack=True,
        title="Explained variation",
        y_label="Share of the variation",
    )
    report.figure(chart)
    if fit.constraints:
        rules = [(c.description, c.before, c.after, c.dq) for c in fit.constraints]
        titles = ("Constraint", "Before", "After", "ΔQ")
        report.table(dict(zip(titles, zip(*rules, strict=True), strict=True)))


def _quality(report: Report, fit: MultitimeResult) -> None:
    matrix, residuals = fit.matrix, fit.scaled_residuals
    by_feed = {name: residuals[matrix.feed == n] for n, name in enumerate(matrix.feeds)}
    figures = [analyses.scaled_residuals(by_feed)]
    caption = ""
    if (closure := fit.mass_closure) and matrix.mass:
        column = fit.variables.index(matrix.mass)
        points = {matrix.mass: (matrix.values[:, column], fit.modelled[:, column])}
        labels = "Measured mass (µg/m³)", "Modelled mass (µg/m³)"
        figures.append(
            charts.scatter(
                points, one_to_one=True, title="Mass closure", x_label=labels[0], y_label=labels[1]
            )
        )
        caption = (
            f"Mass closure: slope {closure.slope:.2f}, intercept {closure.intercept:.2f} µg/m³, "
            f"R² {closure.r2:.2f}."
        )
    report.section("Quality of the fit").figure(*figures, caption=caption)
    table = species_table(fit)
    table["variable"] = [species([name])[0] for name in table["variable"]]
    report.table(worded(table), "How each feed's variables were treated.")
