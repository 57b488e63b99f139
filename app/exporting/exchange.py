"""`export --format`: checked or aligned samples in the formats of other tools."""

import io
import logging
import re
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import numpy as np
from msgspec import structs

from ...connectors.data.names import KINDS
from ...connectors.data.observations import Observations
from ...connectors.data.pieces import Pieces
from ...connectors.exports.origin import Origin
from ...stream.config import Config
from ...stream.config.instrument import InstrumentConfig
from ...stream.config.station import StationConfig
from ...stream.engine.sources import ALIGNED
from ...stream.qc.spellings import by_variable, unmatched
from ...stream.qc.volumes import feed_volume

log = logging.getLogger(__name__)


def write_exchange(
    format: str,
    data: Observations | Pieces,
    path: Path | None,
    config: Config,
    station: str | None,
    instrument: str | None,
    table: str = "observations",
    stated: Sequence[str] | None = None,
    calibrated: bool = False,
) -> None:
    """Write `ebas`, `netcdf`, `openair` or `epa-pmf`. Text formats default to standard output.

    `stated` has the variables that the feed itself gave, if `data` has been corrected since.
    """
    if not len(data) or not data.variables:
        raise ValueError(f"there are no samples to write as {format}")
    origin = structs.replace(origin_of(config, station, instrument), calibrated=calibrated)
    if format == "netcdf" and path:
        from ...connectors.exports.netcdf import write_netcdf

        write_netcdf(data, origin, path, datetime.now(UTC), _declared(table, data.variables))
        return
    data = data.rows(0, len(data)) if isinstance(data, Pieces) else data
    if format == "ebas":
        _write_ebas(data, origin, path, config, stated)
    elif format == "openair":
        from ...connectors.exports.openair import write_openair

        write_openair(data, origin, path or sys.stdout.buffer)
    elif format not in ("netcdf", "epa-pmf"):
        raise ValueError(f"format {format!r} is none of ebas, netcdf, openair and epa-pmf")
    elif path is None:
        raise ValueError(f"{format} cannot go to standard output: name a path with -o")
    else:
        from ...connectors.exports.epa_pmf import write_epa_pmf

        log.info("wrote %s and %s", *write_epa_pmf(data, path))


def with_own_names(origin: Origin, variables: Sequence[str]) -> Origin:
    """With the `ebas` keys that name variables spelt as the feed has them."""
    keyed = {key: getattr(origin.ebas, key) for key in ("detection_limits", "instrument_types")}
    for key, given in keyed.items():
        if idle := ", ".join(unmatched(variables, given)):
            log.warning("ebas.%s names %s, which this export lacks", key, idle)
    own = {key: by_variable(variables, given) for key, given in keyed.items()}
    return structs.replace(origin, ebas=structs.replace(origin.ebas, **own))


def with_serial_number(origin: Origin, data: Observations) -> Origin:
    """That of an aethalometer's files, unless the config states one."""
    digits = [f"{number:.0f}" for number in np.unique(data.value("ae_serial")) if number > 0]
    serials = [f"AE{number[:2]}-S{number[2:4]}-{number[4:]}" for number in digits]
    if len(serials) > 1:
        log.warning("these samples are of several instruments: %s", ", ".join(serials))
    if len(serials) != 1:
        return origin
    header = {"Instrument serial number": serials[0], **origin.ebas.header}
    return structs.replace(origin, ebas=structs.replace(origin.ebas, header=header))


def _declared(name: str, columns: Sequence[str]) -> dict[str, tuple[str, str]]:
    from ...stream.flow import product

    if name == ALIGNED.name or not (table := product().tables.get(name)):
        return {}
    return {one: (table.label(one), table.unit(one)) for one in columns}


def _write_ebas(
    data: Observations,
    origin: Origin,
    path: Path | None,
    config: Config,
    stated: Sequence[str] | None,
) -> None:
    from ...connectors.exports.ebas import write_ebas
    from .statement import comment, corrections, lacks_tape

    if origin.station is None or origin.instrument is None:
        raise ValueError("an EBAS file holds one instrument: name it with --instrument")
    instrument = config.station(origin.station).instrument(origin.instrument)
    made = [] if stated is None else corrections(data, instrument, stated)
    tags = comment(origin, [*made, "The volume is not converted"])
    origin = with_serial_number(with_own_names(origin, data.variables), data)
    save_ebas(lambda text: write_ebas(data, origin, text, datetime.now(UTC), tags), path)
    unset = [f"ebas.{key}" for key in origin.ebas.unset]
    unset += ["aethalometer.tape"] * (stated is not None and lacks_tape(instrument, stated))
    if unset:
        log.warning("before submitting to EBAS, set %s in %s", ", ".join(unset), section(origin))


def save_ebas(write: Callable[[BinaryIO], str], path: Path | None) -> None:
    """In a folder, the file gets the name that `write` gives."""
    # Built in memory, so that a refusal leaves an existing file as it was.
    text = io.BytesIO()
    name = write(text)
    if path and path.is_dir():
        path /= re.sub(r"[^\w.+-]", "_", name)
        log.info("writing %s", path)
    (path.write_bytes if path else sys.stdout.buffer.write)(text.getbuffer())


def section(origin: Origin) -> str:
    return f"[stations.{origin.station}.instruments.{origin.instrument}]"


def origin_of(config: Config, station: str | None, instrument: str | None) -> Origin:
    site = config.station(station) if station else StationConfig()
    if not station or not instrument or instrument not in (*KINDS, *site.instruments):
        # A model's table may be in parts that are no instruments.
        instrument = None
    feed = site.instrument(instrument) if instrument else InstrumentConfig()
    return Origin(
        station=station,
        instrument=instrument,
        kind=feed.kind,
        latitude=site.latitude,
        longitude=site.longitude,
        altitude=site.altitude,
        size_cut=feed.size_cut,
        volume=feed_volume(config, station, instrument) if station and instrument else None,
        standard_temperature=feed.reference_temperature,
        ebas=feed.ebas,
    )
