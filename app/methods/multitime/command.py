"""`supersite fit multitime`."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...cli.options import ConfigFile, DateOrder, Files, OptionalStation, OutputFolder, Timezone
from ...cli.overrides import listed, overridden

if TYPE_CHECKING:
    from ....models.multitime import SampleSet
    from ...inputs.checked import FitInputs

log = logging.getLogger(__name__)


def command(
    files: Files,
    output: OutputFolder,
    factors: Annotated[int | None, typer.Option(metavar="N", help="Number of sources.")] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="Name a source by its tracers. Repeatable."),
    ] = None,
    sums: Annotated[
        list[str] | None,
        typer.Option("--sum", metavar="NAME=A,B", help="A named sum of sources. Repeatable."),
    ] = None,
    variables: Annotated[
        str | None, typer.Option(metavar="A,B", help="What to fit [default: all species].")
    ] = None,
    scan: Annotated[
        str | None, typer.Option(metavar="5-10", help="Also compare these numbers of factors.")
    ] = None,
    errors: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Errors as a table, once for each FILE in turn."),
    ] = None,
    step: Annotated[
        str | None, typer.Option(help="Time unit [default: the shortest samples].")
    ] = None,
    smoothing: Annotated[float | None, typer.Option(help="0 for none [default: 10].")] = None,
    raw_errors: Annotated[
        bool, typer.Option("--raw-errors", help="Use the errors just as they are stated.")
    ] = False,
    g_min: Annotated[
        float | None, typer.Option(help="Floor of contributions over their mean [default: -0.2].")
    ] = None,
    robust: Annotated[bool | None, typer.Option(help="Weigh outliers down [default: on].")] = None,
    starts: Annotated[
        int | None, typer.Option("--starts", "--runs", help="Random starts [default: 30].")
    ] = None,
    resamples: Annotated[int | None, typer.Option(help="Bootstrap fits [default: 100].")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of all random draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Sources, Ångström exponents and MAC from files of different time resolutions."""
    from ....models.multitime import fit_multitime, scan_factors
    from ....stream.methods.multitime.config import MultitimeConfig
    from ...inputs.checked import FitInputs
    from ..output import write_fit
    from .report import multitime_report
    from .tables import multitime_summary, multitime_tables

    inputs = FitInputs.of(files, config, station=station, timezone=timezone, date_order=date_order)
    settings = overridden(
        inputs.site.multitime or MultitimeConfig(), feeds=(), factors=factors,
        sources=_named(source), sums=_named(sums), variables=listed(variables), step=step,
        smoothing=smoothing, raw_errors=raw_errors or None, g_min=g_min, robust=robust,
        starts=starts, resamples=resamples, seed=seed,
    )  # fmt: skip
    if settings.factors is None and not settings.sources:
        raise ValueError("give --factors N, or name the sources with --source")
    counts = _counts(scan) if scan else ()
    feeds = _read(inputs, errors or [], settings.variables)
    fit = fit_multitime(feeds, settings=settings)
    for note in fit.notes:
        log.warning("%s", note)
    others = scan_factors(feeds, counts, settings)
    report = multitime_report(fit, others, settings, inputs.title, inputs.local_zone)
    write_fit(output, multitime_tables(fit, others), multitime_summary(fit, others), report)


def _read(inputs: "FitInputs", errors: list[Path], wanted: tuple[str, ...]) -> list["SampleSet"]:
    """A feed a file, named by the file's stem where that is unique."""
    from ....stream.methods.multitime.inputs import feed_of
    from ...inputs.files import of_station, read_aloud

    files = inputs.files
    if len(errors) > len(files):
        raise ValueError("give --errors at most once for each file")
    unique = len({file.stem for file in files}) == len(files)
    feeds = []
    for file, sigma in zip(files, [*errors, *[None] * len(files)], strict=False):
        instrument = inputs.named_feed(file)
        reading = read_aloud(file, inputs.options(instrument), sigma)
        for problem in reading.problems:
            if "not after the start" in problem.reason:
                raise ValueError(
                    f"{file}, line {problem.line}: the interval is reversed or empty: "
                    "a sample must end after it starts"
                )
        data = inputs.checked(of_station(reading, inputs.station), instrument)
        feeds.append(feed_of(file.stem if unique else str(file), data, wanted))
    return feeds


def _named(entries: list[str] | None) -> dict[str, list[str]] | None:
    parts = [entry.partition("=") for entry in entries or ()]
    for name, _, members in parts:
        if not listed(members):
            raise ValueError(f"{name!r} must be written as NAME=A,B")
    return {name.strip(): listed(members) or [] for name, _, members in parts} or None


def _counts(text: str) -> range:
    match = re.fullmatch(r"(\d\d?)-(\d\d?)", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= 30:
        raise ValueError(f"--scan {text} is not a range from 1 to 30, such as 5-10")
    return range(int(match[1]), int(match[2]) + 1)
