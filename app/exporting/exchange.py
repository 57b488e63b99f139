"""`export --format`: checked or aligned samples in the formats of other tools."""

import io
import logging
import sys
from datetime import UTC, datetime
from pathlib import Path

from ...connectors.data.names import KINDS
from ...connectors.data.observations import Observations
from ...connectors.exports.origin import EbasMetadata, Origin
from ...stream.config import Config
from ...stream.config.instrument import InstrumentConfig
from ...stream.config.station import StationConfig
from ...stream.engine.sources import ALIGNED
from ...stream.qc.volumes import feed_volume

log = logging.getLogger(__name__)


def write_exchange(
    format: str,
    data: Observations,
    path: Path | None,
    config: Config,
    station: str | None,
    instrument: str | None,
    table: str = "observations",
) -> None:
    """Write `ebas`, `netcdf`, `openair` or `epa-pmf`. Text formats default to standard output."""
    if not len(data) or not data.variables:
        raise ValueError(f"there are no samples to write as {format}")
    origin = _origin(config, station, instrument)
    if format == "ebas":
        _write_ebas(data, origin, path)
    elif format == "openair":
        from ...connectors.exports.openair import write_openair

        write_openair(data, origin, path or sys.stdout.buffer)
    elif format not in ("netcdf", "epa-pmf"):
        raise ValueError(f"format {format!r} is none of ebas, netcdf, openair and epa-pmf")
    elif path is None:
        raise ValueError(f"{format} cannot go to standard output: name a path with -o")
    elif format == "netcdf":
        from ...connectors.exports.netcdf import write_netcdf

        write_netcdf(data, origin, path, datetime.now(UTC), _declared(table, data))
    else:
        from ...connectors.exports.epa_pmf import write_epa_pmf

        log.info("wrote %s and %s", *write_epa_pmf(data, path))


def _declared(name: str, data: Observations) -> dict[str, tuple[str, str]]:
    from ...stream.flow import product

    if name == ALIGNED.name or not (table := product().tables.get(name)):
        return {}
    return {one: (table.label(one), table.unit(one)) for one in data.variables}


def _write_ebas(data: Observations, origin: Origin, path: Path | None) -> None:
    from ...connectors.exports.ebas import write_ebas

    if origin.instrument is None:
        raise ValueError("an EBAS file holds one instrument: name it with --instrument")
    # Built in memory, so that a refusal leaves an existing file as it was.
    text = io.BytesIO()
    write_ebas(data, origin, text, datetime.now(UTC))
    (path.write_bytes if path else sys.stdout.buffer.write)(text.getbuffer())
    needed = ("station_code", "laboratory_code", "organisation", "originator")
    unset = [key for key in needed if getattr(origin.ebas, key) == getattr(EbasMetadata(), key)]
    if unset:
        section = f"stations.{origin.station}.instruments.{origin.instrument}.ebas"
        log.warning("before submitting to EBAS, set %s in [%s]", ", ".join(unset), section)


def _origin(config: Config, station: str | None, instrument: str | None) -> Origin:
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
