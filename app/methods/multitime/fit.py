"""`supersite fit multitime` and `supersite.fit.multitime`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....models.settings.multitime import MOST_FACTORS, MultitimeSettings
from ...cli.overrides import factor_counts, listed
from ..method import method
from ..rcmb.fit import Errors

if TYPE_CHECKING:
    from ....connectors.data.observations import Observations
    from ....models.multitime import SampleSet
    from ...inputs.checked import FitInputs
    from ..result import FitResult

log = logging.getLogger(__name__)


@method(MultitimeSettings)
def multitime(
    inputs: "FitInputs",
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="Name a source by its tracers. Repeatable."),
    ] = None,
    sum: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="A named sum of sources. Repeatable."),
    ] = None,
    scan: Annotated[
        str | None, typer.Option(metavar="5-10", help="Also compare these numbers of factors.")
    ] = None,
    errors: Errors = None,
    runs: Annotated[int | None, typer.Option(help="Another name for --starts.")] = None,
) -> "FitResult":
    """Sources, Ångström exponents and MAC from files of different time resolutions."""
    from ....models.multitime import fit_multitime, scan_factors
    from ....stream.methods.multitime.config import MultitimeConfig
    from ....stream.methods.multitime.inputs import with_own_names
    from ....stream.methods.multitime.tables import OPTICS
    from ..result import FitResult
    from .report import multitime_report
    from .tables import multitime_summary, multitime_tables

    section = inputs.site.multitime or MultitimeConfig()
    settings = inputs.settings(
        section, feeds=(), sources=_named(source), sums=_named(sum), starts=runs
    )
    if settings.factors is None and not settings.sources:
        raise ValueError("give --factors N, or name the sources with --source")
    counts = factor_counts(scan, "--scan", MOST_FACTORS) if scan else ()
    records = _read(inputs, errors or [])
    settings = with_own_names(settings, records.values())
    feeds = _fitted(records, settings)
    fit = fit_multitime(feeds, settings=settings)
    others = scan_factors(feeds, counts, settings)
    report = multitime_report(fit, others, settings, inputs.title, inputs.local_zone)
    tables, summary = multitime_tables(fit, others), multitime_summary(fit, others)
    stored_as = {"contributions.csv": "multitime_sources", "optics.csv": "multitime_optics"}
    units = {name: OPTICS.unit(f"source_{name}") for name in tables["optics.csv"]}
    units |= {f"{name}.csv:*": "1" for name in ("explained_variation", "species", "scan")}
    return FitResult(tables, summary, report, stored_as=stored_as, units=units, warnings=fit.notes)


def _read(inputs: "FitInputs", errors: list[Path]) -> dict[Path, "Observations"]:
    from ...inputs.files import of_station, read_aloud

    files = inputs.files
    if len(errors) > len(files):
        raise ValueError("give --errors at most once for each file")
    records = {}
    for file, sigma in zip(files, [*errors, *[None] * len(files)], strict=False):
        instrument = inputs.named_feed(file)
        reading = read_aloud(file, inputs.options(instrument, file), sigma)
        for problem in reading.problems:
            if "not after the start" in problem.reason:
                raise ValueError(
                    f"{file}, line {problem.line}: the interval is reversed or empty: "
                    "a sample must end after it starts"
                )
        records[file] = inputs.checked(of_station(reading, inputs.station), instrument, file)
    return records


def _fitted(records: dict[Path, "Observations"], settings: MultitimeSettings) -> list["SampleSet"]:
    """A feed a file, named by the file's stem where that is unique."""
    from ....connectors.formats.reading import listing
    from ....stream.methods.multitime.inputs import feed_of

    unique = len({file.stem for file in records}) == len(records)
    feeds = []
    for file, data in records.items():
        feeds.append(feed_of(file.stem if unique else str(file), data, settings))
        if others := [name for name in data.variables if name not in feeds[-1].variables]:
            log.info("%s: not fitted unless --variables names them: %s", file, listing(others, 12))
    return feeds


def _named(entries: list[str] | None) -> dict[str, list[str]] | None:
    parts = [entry.partition("=") for entry in entries or ()]
    for name, _, members in parts:
        if not listed(members):
            raise ValueError(f"{name!r} must be written as NAME=A,B")
    return {name.strip(): listed(members) or [] for name, _, members in parts} or None
