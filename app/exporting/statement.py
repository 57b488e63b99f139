"""The corrections that an instrument's values have had, in words for a file's header."""

from collections.abc import Sequence

import numpy as np

from ...connectors.catalogue import members
from ...connectors.data.observations import Observations
from ...connectors.data.times import format_time
from ...connectors.exports.origin import Origin
from ...models.instruments.absorption import MAAP_WAVELENGTH, cross_section
from ...models.instruments.calibration import calibration_at
from ...models.settings.checks import Calibration
from ...stream.config.instrument import InstrumentConfig
from ...stream.qc.spellings import matching


def comment(origin: Origin, sentences: Sequence[str]) -> dict[str, str]:
    """The `Comment` line: the station's own, and then ours."""
    own = origin.ebas.header.get("Comment", "").rstrip(". ")
    return {"Comment": ". ".join(filter(None, [own, *sentences])) + "."}


def corrections(
    data: Observations, instrument: InstrumentConfig, stated: Sequence[str]
) -> list[str]:
    """What `checked` did to these samples of a feed that itself gave the variables `stated`."""
    made = [_calibration(one) for one in _in_force(data, instrument.calibrations, stated)]
    made = made or ["No calibration is applied beyond the instrument's own"]
    if instrument.kind == "acsm":
        made.append(_efficiency(instrument, stated))
    if members("babs", data.variables):
        made += _absorption(instrument, stated)
    return made


def lacks_tape(instrument: InstrumentConfig, stated: Sequence[str]) -> bool:
    """Whether an aethalometer's absorption is worked out with no factor chosen for it."""
    settings = instrument.aethalometer
    given = members("babs", stated).values()
    derived = set(members("bc", stated).values()) - {MAAP_WAVELENGTH, *given}
    unset = settings.tape is None and settings.harmonisation == 1
    return instrument.kind == "photometer" and bool(derived) and unset


def _in_force(
    data: Observations, calibrations: Sequence[Calibration], stated: Sequence[str]
) -> list[Calibration]:
    """Those that bear on a sample: without them, some variable's slope or offset would differ."""
    covers = [matching(tuple(stated), one.variables) for one in calibrations]
    # Nothing changes between these samples.
    edges = np.searchsorted(data.start, [t for one in calibrations for t in (one.start, one.end)])
    times, found = data.start[np.clip([*edges, *edges - 1], 0, len(data) - 1).astype(int)], set()
    for chosen in set(zip(*covers, strict=True)):
        own = [n for n, taken in enumerate(chosen) if taken]
        for number in own:
            whole = calibration_at(times, [calibrations[n] for n in own])
            rest = calibration_at(times, [calibrations[n] for n in own if n != number])
            if any((a != b).any() for a, b in zip(whole, rest, strict=True)):
                found.add(number)
    return [calibrations[number] for number in sorted(found)]


def _calibration(one: Calibration) -> str:
    names = " ".join(" ".join(one.variables).split())
    until = "" if one.until is None else f" to {format_time(one.end)}"
    moving = " and moving linearly to the next" if one.interpolate else ""
    return (
        f"Calibration of {names} from {format_time(one.start)}{until}: "
        f"slope {one.slope:g} and offset {one.offset:g}{moving}"
    )


def _efficiency(instrument: InstrumentConfig, stated: Sequence[str]) -> str:
    method = instrument.collection_efficiency
    if method == "applied":
        return "The collection efficiency is that of the instrument's software and no other"
    if method == "composition":
        floor = instrument.middlebrook.floor
        method = f"each sample's composition (Middlebrook et al. 2012; at least {floor:g})"
    but = " unless a sample came corrected" if {"ce", "ce_applied"} & set(stated) else ""
    return f"Divided by the collection efficiency of {method}{but}"


def _absorption(instrument: InstrumentConfig, stated: Sequence[str]) -> list[str]:
    settings, made = instrument.aethalometer, []
    if wavelengths := members("bc", stated).values():
        sections = "; ".join(f"{cross_section(nm):.4g} at {nm:g} nm" for nm in wavelengths if nm)
        tape = f" for tape {settings.tape}" if settings.tape not in (None, "other") else ""
        made.append(
            f"Absorption is the instrument's black carbon times its cross-section in m2/g "
            f"({sections}) divided by the harmonisation factor {settings.harmonisation:g}{tape}"
        )
    if members("babs", stated):
        made.append("Absorption that came with the data is kept and not harmonised again")
    return made
