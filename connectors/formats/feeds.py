"""Which of a file's samples go to which station's feed. `import` and `forward` share this."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .. import catalogue
from ..data.names import check_name
from ..data.observations import Observations
from ..read_options import ReadOptions
from ..store.files.volumes import record_volume, recorded_volume
from .parsing.quantities.gases import gas_unit, is_unsettled
from .parsing.quantities.units import conversion
from .parsing.stations import by_aliases, is_station, station_name
from .reading import MAX_STATIONS, Reading, listing

# What these measure has no fixed list, so a column that the catalogue lacks is theirs.
_OPEN_KINDS = ("ptrms", "cims", "filter", "xrf")
# A file's kind, and another whose feed it may fill.
_STAND_INS = {("xrf", "filter"), ("cpc", "smps")}
# An EBAS submission converts the volume of these.
_CONVERTED_KINDS = ("photometer", "smps", "acsm", "ocec")
_IS_BARE = re.compile(r"(?i)pm|value( ?[(\[].*)?").fullmatch


@dataclass(frozen=True)
class Destination:
    instrument: str
    options: ReadOptions
    data_path: Path
    station: str | None = None
    """None leaves the stations to the file."""
    variable: str | None = None
    """What a table with a column a station holds."""
    volume: str | None = None
    known_stations: Mapping[str, str] = field(default_factory=dict)
    """The config's stations, by the `station_name` of what a file may call them."""
    share: frozenset[str] | None = None
    """Its variables, where a table is divided among several instruments."""

    def feeds(self, reading: Reading) -> tuple[dict[str, Observations], list[str]]:
        """Each station's samples, and notes on what was left."""
        kind = self.options.kind
        if reading.kind not in (None, kind) and (reading.kind, kind) not in _STAND_INS:
            raise ValueError(
                f"this {reading.format} is of kind {reading.kind}, not {kind}: "
                f"give --instrument {reading.kind}, or one of that `kind` in the config"
            )
        if reading.calibrated and getattr(self.options, "calibrations", ()):
            raise ValueError(
                f"this export is calibrated, and {self.instrument} would calibrate it again: "
                "export the samples with --raw, or give an instrument with no `calibrations`"
            )
        feeds, notes = {}, []
        whole = reading.kind or reading.instruments
        stations = self._stations(reading)
        held = {name for data in stations.values() for name in data.variables}
        for station, data in stations.items():
            check_name(station, "station")
            data = self._with_variable(data, reading)
            # In a network's table, not every station measures everything.
            lacking = any(map(self._is_for, held)) and not any(map(self._is_for, data.variables))
            if lacking and not whole:
                continue
            if self.share is not None:
                data = data.select([name for name in data.variables if self._is_for(name)])
                if not data.variables:
                    continue
            kept = data.variables if whole else self._of_kind(data)
            if left := [name for name in data.variables if name not in kept]:
                notes = [f"{kind} takes {listing(list(kept), 20)}, and leaves {listing(left)}"]
            self._hold_to_one_temperature(data, reading)
            notes += self._hold_to_one_volume(station, reading)
            # A column that is empty so far may yet turn out to hold words.
            empty = np.flatnonzero(np.isnan(data.values).all(axis=0))
            unfilled = {data.variables[column] for column in empty}
            filled = [name for name in kept if name not in unfilled or catalogue.lookup(name)]
            feeds[station] = _one_for_each_start(data.select(filled or kept))
        return feeds, list(dict.fromkeys(notes + self._doubts(feeds)))

    def _is_for(self, name: str) -> bool:
        """Whether a variable is one that the instrument is there to measure."""
        known = catalogue.describe(name)
        if name == self.variable or name in self.options.columns.values():
            return True
        if self.share is not None:
            return name in self.share
        own = known is not None and self.options.kind in known.kinds
        return own and not catalogue.is_housekeeping(name)

    def _doubts(self, feeds: dict[str, Observations]) -> list[str]:
        kind = self.options.kind
        names = list(dict.fromkeys(name for data in feeds.values() for name in data.variables))
        if "pm" in names:
            return [
                "the file does not name its size cut, so the mass is `pm`, which no method uses: "
                "give --variable pm25 or pm10, or set the instrument's `size_cut`"
            ]
        if kind in ("cims", "filter", "ptrms") or not names or any(map(self._is_for, names)):
            return []
        return [
            f"none of {listing(names)} is a variable of kind {kind}, so no method will use "
            "these samples: map the `columns` in the config"
        ]

    def _with_variable(self, data: Observations, reading: Reading) -> Observations:
        """--variable also names a monitor's mass of unstated cut, or a table's bare `value`."""
        bare = [name for name in data.variables if _IS_BARE(name)]
        if not self.variable or len(bare) != 1 or self.variable in data.variables:
            return data
        return self._renamed(data, bare[0], self.variable, reading)

    def _renamed(self, data: Observations, title: str, name: str, reading: Reading) -> Observations:
        """With a column that the reader did not know as a variable, in that variable's unit."""
        variable, options = catalogue.lookup(name), self.options
        unit = options.units.get(name) or reading.other_units.get(title)
        unit = unit or (options.gases_in and gas_unit(name, options.gases_in, data.value(title)))
        factors = conversion(variable, unit) if unit and variable and variable.unit else (1.0, 0.0)
        if not factors:
            raise ValueError(f"{title} is in {unit}, which is no unit of {name}")
        own = np.array(data.variables) == title
        scale, offset = np.where(own, factors[0], 1), np.where(own, factors[1], 0)
        names = tuple(name if old == title else old for old in data.variables)
        return replace(
            data, variables=names, values=data.values * scale + offset, errors=data.errors * scale
        )

    def _stations(self, reading: Reading) -> dict[str, Observations]:
        found = dict(reading.stations)
        if held := reading.instruments:
            found = {
                name: its[self.instrument] for name, its in held.items() if self.instrument in its
            }
            if not found:
                names = sorted({name for its in held.values() for name in its})
                raise ValueError(f"no instrument {self.instrument} among {listing(names)}")
        if "" in found and not reading.kind:
            found = self._by_column(found[""], reading) or found
        found = dict(zip(by_aliases(found, self.known_stations), found.values(), strict=True))
        if self.station is None:
            if "" in found:
                raise ValueError(
                    "the file names no station: give --station, or --variable if each column is one"
                )
            if foreign := [name for name in found if not name.isascii()]:
                raise ValueError(
                    f"{listing(foreign)} cannot be a station's name: list each in a station's "
                    "`aliases` in the config" + ", or give --station" * (len(found) == 1)
                )
            return found
        own = self.station if self.station in found else station_name(self.station)
        if len(found) > 1 and own not in found:
            raise ValueError(
                f"no station {self.station} among {listing(list(found))}: {self._choice(found)}"
            )
        return {self.station: found.get(own, next(iter(found.values())))}

    def _choice(self, names: Collection[str]) -> str:
        """How to import a table of several stations, none of which is the one asked for."""
        known = by_aliases(list(map(station_name, names)), self.known_stations)
        return (
            f'choose one, as in aliases = ["{next(iter(names))}"] under [stations.{self.station}] '
            "in the config, or leave --station out"
            + " after listing each in a station's `aliases`"
            * (not "".join(known).isascii())
        )

    def _by_column(self, data: Observations, reading: Reading) -> dict[str, Observations]:
        """The stations of a table that has a column for each, if this is one."""
        titles = [name for name in data.variables if is_station(name)]
        if any(map(catalogue.lookup, data.variables)) or not titles:
            return {}
        columns = {station_name(name): name for name in titles}
        variable = self.variable
        if not variable and self.options.kind == "pm":
            named = set(map(station_name, by_aliases(columns, self.known_stations)))
            meant = self.station is None or station_name(self.station) in named
            variable = (reading.subject or "pm25") if meant else None
        if not variable:
            return {}
        if len(columns) > MAX_STATIONS or len(columns) < len(titles):
            raise ValueError(f"the columns must be distinct stations, {MAX_STATIONS:,} at most")
        return {
            station: self._renamed(data.select([name]), name, variable, reading)
            for station, name in columns.items()
        }

    def _of_kind(self, data: Observations) -> tuple[str, ...]:
        """All the variables, unless some belong to other instruments."""
        kind, mapped = self.options.kind, self.options.columns.values()
        known = {name: found for name in data.variables if (found := catalogue.lookup(name))}
        foreign = {
            name for name in known if kind not in known[name].kinds and not self._is_for(name)
        } | set(filter(is_unsettled, data.variables))
        if kind == "pm" and len(data.variables) > 1 and not (known or mapped or self.variable):
            names, remedy = listing(list(data.variables)), "map its `columns` in the config"
            if self.station is None:
                raise ValueError(f"no PM variable is among {names}: {remedy}")
            titles = [*filter(is_station, data.variables)] or data.variables
            raise ValueError(
                f"neither a PM variable nor station {self.station} is among {names}: {remedy}. "
                f"If each column is a station, {self._choice(titles)}"
            )
        if not foreign or kind == "filter":
            return data.variables
        kept = tuple(
            name
            for name in data.variables
            if name not in foreign and (name in known or name in mapped or kind in _OPEN_KINDS)
        )
        if all(map(catalogue.is_housekeeping, kept)):
            raise ValueError(
                f"no variable of kind {kind} among {listing(list(data.variables))}: choose another "
                "--instrument, or map its `columns` in the config"
            )
        return kept

    def _hold_to_one_temperature(self, data: Observations, reading: Reading) -> None:
        """A volume that was converted to 0 °C must not pass for one at 25 °C, and go again."""
        stated = reading.standard_temperature
        own = getattr(self.options, "reference_temperature", None)
        if stated is None or own is None or self.volume == "ambient":
            return
        follows_feed = "reference_temp" not in data.variables
        if self.options.kind in _CONVERTED_KINDS and follows_feed and abs(stated - own) > 0.5:
            raise ValueError(
                f"this {reading.format} has its volume at {stated:g} °C and the feed at {own:g} °C:"
                f" give an instrument with `standard_temperature = {stated:g}`"
            )

    def _hold_to_one_volume(self, station: str, reading: Reading) -> list[str]:
        """Sunset writes both volumes. A feed keeps to the declared one, or else to its first."""
        if reading.volume is None:
            return []
        feed = self.data_path, station, self.instrument
        held = self.volume or recorded_volume(*feed)
        if held and held != reading.volume:
            raise ValueError(
                f"this {reading.format} is at {reading.volume} volume and the feed at {held} "
                "volume, which are never mixed (see `volume` in the config)"
            )
        if not held:
            record_volume(*feed, reading.volume)
        undeclared = reading.volume == "standard" and not self.volume
        return ['declare volume = "standard" for this instrument'] if undeclared else []


def _one_for_each_start(data: Observations) -> Observations:
    """A long table may hold days of one variable among hours of another."""
    if (np.diff(data.start) > 0).all():
        return data
    data = data.take(np.flatnonzero(~np.isnan(data.values).all(axis=1)))
    if (shared := np.flatnonzero(np.diff(data.start) == 0)).size:
        names = [data.variables[n] for n in np.flatnonzero(~np.isnan(data.values[shared[0] + 1]))]
        raise ValueError(
            f"the samples of {listing(names)} start with others but last longer: give them an "
            'instrument of their own, and map them to "" in this one\'s `columns`'
        )
    return data
