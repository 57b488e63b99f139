"""The spectra of `fit discover` and `fit rcmb`, with their tracers."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import structs

from ....connectors.data.observations import Observations
from ....connectors.formats.reading import listing
from ....models.rcmb import Spectra
from ....models.settings.rcmb import TRACERS, tracer_named
from ....models.sources.tracers import FEWEST_BINS
from ....stream.config.instrument import InstrumentConfig
from ....stream.methods.rcmb.config import RcmbConfig
from ....stream.methods.rcmb.spectra import spectra_of, with_tracers
from ....stream.qc.stored_samples import aligned_rows
from ...inputs.checked import FitInputs
from ...inputs.files import read_files

log = logging.getLogger(__name__)


def read_spectra(
    inputs: FitInputs, settings: RcmbConfig, tracers: Sequence[Path], errors: Sequence[Path]
) -> Spectra:
    """As in the live run, tracers that the spectra's own instrument measures count too."""
    data, instrument = inputs.feed(settings.feed, errors), inputs.site.instrument(settings.feed)
    spectra, feeds = spectra_of(data, settings, instrument.cycle), []
    if settings.tracers and (own := [*filter(tracer_named, data.variables)]):
        feeds.append(aligned_rows(data.select(own), instrument).data)
    given = [_read_tracers(inputs, file, spectra) for file in tracers]
    spectra = with_tracers(spectra, feeds + given)
    series = spectra.tracer_series
    for name, files in Counter(tracer_named(n) for feed in given for n in feed.variables).items():
        if name not in series or np.isfinite(series[name]).sum() < FEWEST_BINS:
            log.warning("%s is not used: it has under %d bins with spectra", name, FEWEST_BINS)
        elif files > 1:
            log.warning("%s is in %d files: where they overlap, their mean is taken", name, files)
    return spectra


def _read_tracers(inputs: FitInputs, file: Path, spectra: Spectra) -> Observations:
    feed = inputs.named_feed(file)
    options = inputs.options(feed, file)
    # A tracer is divided by its mean, so any unit serves.
    options = structs.replace(options, gases_in=options.gases_in or "ppb")
    read = read_files([file], options, inputs.station)
    table = inputs.checked(read, feed, file)
    others = listing(unused := [name for name in read.variables if not tracer_named(name)])
    if not (names := sorted(filter(tracer_named, table.variables))):
        raise ValueError(f"{file} has none of the tracers {', '.join(TRACERS)}, but {others}")
    log.info("%s: tracers found: %s", file, ", ".join(names))
    if unused:
        log.warning("%s: not used, as only %s are tracers: %s", file, ", ".join(TRACERS), others)
    cycle = inputs.site.instrument(feed) if feed else InstrumentConfig()
    means = aligned_rows(table.select(names), cycle).data
    if len(spectra) and not with_tracers(spectra, [means]).tracer_series:
        raise ValueError(f"{file} shares no time with the spectra: check dates and time zone")
    return means
