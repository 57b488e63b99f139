"""Which instruments a file's variables belong to, where the user names none."""

from collections.abc import Mapping

import numpy as np

from ...connectors import catalogue
from ...connectors.data.observations import Observations
from ...connectors.formats import Reading
from ...connectors.formats.parsing.quantities.gases import refuse_unsettled
from ...connectors.formats.reading import listing
from ...stream.config.station import StationConfig
from ..inputs.files import SHORTEST_FILTER

_CATIONS = {"na", "k", "mg", "ca"}


def divide(
    reading: Reading, section: StationConfig
) -> tuple[dict[str, frozenset[str] | None], list[str]]:
    """Each instrument's variables, or None for all that it can take, and those that have none."""
    if reading.instruments:
        return dict.fromkeys(name for its in reading.instruments.values() for name in its), []
    declared = {name: section.instrument(name).kind for name in section.instruments}
    if reading.kind:
        return {_instrument(reading.kind, declared): None}, []
    tables = reading.stations.values()
    lengths = {name: length for data in tables for name, length in _usual_lengths(data).items()}
    names, kinds = list(lengths), _kinds(lengths, set(declared.values()))
    refuse_unsettled(names)
    if not kinds:
        raise ValueError(f"none of {listing(names)} shows an instrument: give --instrument")
    shares: dict[str, frozenset[str] | None] = {
        _instrument(kind, declared): frozenset(name for name in kinds if kinds[name] == kind)
        for kind in dict.fromkeys(kinds.values())
    }
    if len(shares) == 1:
        return dict.fromkeys(shares), []
    return shares, [name for name in names if name not in kinds]


def _usual_lengths(data: Observations) -> dict[str, float]:
    """Of the samples of each variable that has values."""
    lengths, filled = data.end - data.start, ~np.isnan(data.values.T)
    pairs = zip(data.variables, filled, strict=True)
    return {name: float(np.median(lengths[rows])) for name, rows in pairs if rows.any()}


def _kinds(lengths: Mapping[str, float], declared: set[str | None]) -> dict[str, str]:
    able = {
        name: set(variable.kinds)
        for name in lengths
        if (variable := catalogue.lookup(name)) and not catalogue.is_housekeeping(name)
    }
    on_filters = {n for n in able if "filter" in able[n] and lengths[n] >= SHORTEST_FILTER}
    # Daily means of mass alone are more often a monitor's.
    if all("pm" in able[name] for name in on_filters):
        on_filters = set()
    # What else the table holds tells an ACSM's sulfate from an ion analyser's.
    likely = {"acsm"} if {"acsm"} in able.values() else {"marga"}
    likely |= {"marga"} if _CATIONS & able.keys() else set()
    likely |= set(catalogue.SIZERS) if catalogue.members("dndlogdp", lengths) else {"cpc"}
    chosen = {}
    for name, kinds in able.items():
        kinds = {"filter"} if name in on_filters else kinds - {"filter"}
        for preferred in (likely, declared):
            kinds = kinds & preferred or kinds
        if len(kinds) > 1:
            raise ValueError(
                f"{name} may be of kind {' or '.join(sorted(kinds))}: give --instrument for each "
                "instrument that the table holds"
            )
        chosen[name] = next(iter(kinds))
    return chosen


def _instrument(kind: str, declared: Mapping[str, str | None]) -> str:
    names = [name for name in declared if declared[name] == kind]
    if len(names) > 1:
        raise ValueError(f"{listing(names)} are all of kind {kind}: choose with --instrument")
    return names[0] if names else kind
