"""Users' files as observations, read by the config's rules."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from ...connectors.catalogue import VARIABLES, lookup, recognise
from ...connectors.data.names import KINDS, check_variable
from ...connectors.data.observations import Observations
from ...connectors.data.times import HOUR
from ...connectors.data.zones import zone
from ...connectors.formats import Reading, read_file
from ...connectors.formats.feeds import Destination
from ...connectors.formats.joining import merge
from ...connectors.formats.parsing.clocks.durations import duration
from ...connectors.formats.parsing.stations import station_name
from ...connectors.formats.reading import listing
from ...connectors.read_options import ReadOptions
from ...stream.config import Config
from ...stream.config.station import StationConfig

log = logging.getLogger(__name__)
SHORTEST_FILTER = 6 * HOUR


def read_files(
    files: Sequence[Path],
    options: ReadOptions,
    station: str | None = None,
    errors_of: Mapping[Path, Path] | None = None,
) -> Observations:
    """All variables of one station's files. Invalid values stay, with their flags.

    Rows of several files that share an interval become one row.
    """
    said: set[str] = set()
    readings = [read_aloud(file, options, (errors_of or {}).get(file), said) for file in files]
    if station is None:
        names = sorted({name for reading in readings for name in reading.stations if name})
        if len(names) > 1:
            raise ValueError(f"choose one of the stations with --station: {listing(names)}")
    return merge([of_station(reading, station) for reading in readings])


def load_stations(
    files: Sequence[Path], options: ReadOptions, variable: str = "pm25"
) -> Observations:
    """One variable with a column a station.

    Files may have that layout, or a station column, or be named after the station they hold.
    """
    parts = []
    for file in files:
        for name, data in read_aloud(file, options).stations.items():
            if variable in data.variables:
                parts.append(replace(data.select([variable]), variables=(name or file.stem,)))
            elif name:
                raise ValueError(f"{file}: station {name} has no {variable}")
            elif 2 * sum(lookup(column) is not None for column in data.variables) > len(
                data.variables
            ):
                columns = listing(list(data.variables))
                raise ValueError(
                    f"{file} has no {variable}, and its columns are no stations: {columns}"
                )
            else:
                parts.append(data)
    return merge(parts)


def chosen_station(config: Config, station: str | None) -> str | None:
    """The station whose rules apply: the one named, or else the config's only one."""
    return station or (next(iter(config.stations)) if len(config.stations) == 1 else None)


def station_section(config: Config, station: str | None) -> StationConfig:
    name = chosen_station(config, station)
    return config.station(name) if name else StationConfig()


def read_options(
    config: Config, station: str | None, instrument: str | None, **given: Any
) -> ReadOptions:
    """The config's rules for a feed, under those given on the command line."""
    station, section = chosen_station(config, station), station_section(config, station)
    if instrument is None:
        options = ReadOptions(timezone=section.timezone, **_gas_rules(section))
    elif station is None and instrument not in KINDS:
        raise ValueError(f"instrument {instrument!r} is not named after a kind: give --station")
    else:
        options = section.instrument(instrument)
    options = structs.replace(options, **{key: value for key, value in given.items() if value})
    # Checked now, since `forward` may wait long for its first file.
    zone(options.timezone or "UTC")
    duration(options.interval or "1h")
    return options


def _gas_rules(section: StationConfig) -> dict[str, Any]:
    """What the station's one instrument of that kind says of gases holds in a mixed table too."""
    feeds = [feed for feed in map(section.instrument, section.instruments) if feed.kind == "gases"]
    if len(feeds) != 1:
        return {}
    units = feeds[0].units
    gases = [name for name, variable in VARIABLES.items() if "gases" in variable.kinds]
    every = dict.fromkeys(gases, units["*"]) if "*" in units else {}
    own = {title: unit for title, unit in units.items() if recognise(title) in gases}
    return {"gases_in": feeds[0].gases_in, "units": every | own}


def destination(
    config: Config, station: str | None, instrument: str, variable: str | None, **given: Any
) -> Destination:
    """Where `import` and `forward` send a file's samples, and by what rules they read it."""
    options = read_options(config, station, instrument, **given)
    return Destination(
        instrument,
        options,
        config.data_path,
        station,
        variable and check_variable(variable),
        getattr(options, "volume", None),
        {
            station_name(label): name
            for name, section in config.stations.items()
            for label in (name, *section.aliases)
        },
    )


def tell_remarks(file: Path, reading: Reading, said: set[str] | None = None) -> None:
    """Tell the user what was chosen and what was left out.

    `said` collects the notes, so that a folder of like files gives each one once.
    """
    for remark in reading.remarks():
        if remark not in (said or ()):
            log.warning("%s: %s", file, remark)
    if said is not None:
        said.update(reading.notes)


def read_aloud(
    file: Path, options: ReadOptions, errors: Path | None = None, said: set[str] | None = None
) -> Reading:
    reading = read_file(file, options)
    tell_remarks(file, reading, said)
    if errors is None:
        return reading
    data, sigma = reading.observations, read_aloud(errors, options).observations
    if set(sigma.variables) != set(data.variables) or not np.array_equal(sigma.start, data.start):
        raise ValueError(f"{errors} must have the same times and columns as {file}")
    data = replace(data, errors=sigma.select(data.variables).values)
    return replace(reading, stations=dict.fromkeys(reading.stations, data))


def reading_columns(reading: Reading, station: str | None) -> dict[str, Any]:
    """A file as a table, with a `station` column if it holds several."""
    # This loads pyarrow, which `forward` does without.
    from ...connectors.exports.tables import observation_columns

    if station or len(reading.stations) == 1:
        columns = observation_columns(data := of_station(reading, station))
        return columns | ({"calibrated": np.ones(len(data), bool)} if reading.calibrated else {})
    parts = list(reading.stations.values())
    names = np.repeat(list(reading.stations), [len(part) for part in parts])
    order = np.argsort(np.concatenate([part.start for part in parts]), kind="stable")
    columns = observation_columns(Observations.concat(parts))
    return {"start": columns["start"], "end": columns["end"], "station": names[order]} | columns


def of_station(reading: Reading, station: str | None) -> Observations:
    if station is None or len(reading.stations) == 1:
        return reading.observations
    if station_name(station) not in reading.stations:
        raise ValueError(f"no station {station} among {listing(list(reading.stations))}")
    return reading.stations[station_name(station)]
