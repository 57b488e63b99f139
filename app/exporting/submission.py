"""`export --level`: one instrument's EBAS file by NILU's template."""

import logging
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...connectors.catalogue import members
from ...connectors.data import flags
from ...connectors.data.observations import Floats, Observations
from ...connectors.data.times import HOUR
from ...connectors.exports.ebas import write_by_template
from ...connectors.exports.ebas_components import Component
from ...connectors.exports.ebas_header import period_code, usual_spacing, volume_tags
from ...connectors.exports.ebas_templates import (
    ACSM_STATE,
    RESPONSES,
    Template,
    is_concentration,
    template,
)
from ...connectors.exports.origin import Origin
from ...connectors.formats.reading import listing
from ...models.instruments.absorption import cross_section
from ...stream.config import Config
from ...stream.config.instrument import InstrumentConfig
from ...stream.qc.derived_variables import Derived, append
from ...stream.qc.flags import FLOW_OFF_TARGET, INVALID_EXTREME
from . import conditions
from .exchange import origin_of, save_ebas, section, with_own_names, with_serial_number
from .hourly import hourly
from .statement import comment, corrections, lacks_tape
from .tables import Exporter

log = logging.getLogger(__name__)

_FILTER_TYPES = {"M8060": "Magee M8060", "M8050": "Magee M8050", "M8020": "Magee AE33-FT"}
_CAUSES = {
    FLOW_OFF_TARGET: "a flow outside `checks.ranges`, or off its set point",
    INVALID_EXTREME: "a value out of range: see `checks.ranges`",
}
_HARMONISED_ALREADY = 2.0
"""An AE33 leaves the factory with a multi-scattering factor under this, whatever its tape."""


def write_submission(exporter: Exporter, config: Config, level: int, path: Path | None) -> None:
    feed = exporter.only_feed()
    origin, stated = origin_of(config, *feed.name), exporter.stated(*feed.name)
    instrument = config.station(feed.station).instrument(feed.instrument)
    form = template(origin.kind, level, stated)
    data = Observations.concat([_kept(part, form) for part in exporter.pieces(feed, not level)])
    measured = [name for name in data.variables if is_concentration(name)]
    if np.isnan(data.select(measured).values).all():
        raise ValueError(f"there are no samples of {', '.join(form.lacking([])[:5])} to write")
    all_invalid = np.isnan(data.select(measured).masked().values).all()
    if level and all_invalid:
        raise ValueError(
            f"no valid value is left for level {level}: {_why_invalid(data, measured)}"
        )
    # Level 0 keeps invalid samples, and with them the volume that they state.
    stating = replace(data, flags={}) if all_invalid else data
    _ask(stating, origin, instrument, level, stated)
    origin = with_serial_number(with_own_names(origin, data.variables), data)

    tags, percentiles = {"Data level": str(level)}, {}
    weather = cache(partial(exporter.weather, feed.station))
    if level:
        exporter.check_calibrations()
        made = corrections(data, instrument, stated)
        if origin.volume == "standard" and members("bc", stated) and members("babs", stated):
            given = [part.select(members("babs", stated)) for part in exporter.pieces(feed, True)]
            data = conditions.without_reference(data, Observations.concat(given))
        factors, conversion = conditions.volume_factors(data, origin, form.ambient, weather)
        data = _converted(data, measured, factors, origin)
        made += [conversion, "Invalid values are removed"]
        tags |= volume_tags("ambient" if form.ambient else 0.0)
    else:
        made = ["Values are as the instrument's software gave them with no further correction"]
        tags |= conditions.raw_volume(stating, origin)
        data = _with_responses(data, origin) if origin.kind == "acsm" else data
    if form.ambient and not {"temp", "pressure"} & set(data.variables):
        data = _with_columns(data, conditions.sampled_air(data, weather))
    spacing = usual_spacing(data)
    tags["Orig. time res."] = origin.ebas.header.get("Orig. time res.", period_code(spacing))
    # Carbon is reported for each filter load.
    if level == 2 and spacing < 0.98 * HOUR and origin.kind != "ocec":
        data, percentiles = hourly(data, instrument, measured, exporter.span)
        made.append("Hourly means need valid samples for half of the hour")
    if tape := _FILTER_TYPES.get(instrument.aethalometer.tape or ""):
        tags["Filter type"] = tape

    components = _components(data, form)
    if not components.keys() & measured:
        raise ValueError(
            f"no valid value is left for level {level}: see the flags in `export observations`. "
            "If samples fill under half of each hour by design, set the instrument's `cycle`"
        )
    for tag in tags.keys() & origin.ebas.header.keys():
        if tags[tag] != origin.ebas.header[tag]:
            raise ValueError(f"this file has `{tag}: {tags[tag]}`: take that out of ebas.header")
    tags |= comment(origin, made)
    write = partial(write_by_template, data, components, percentiles, origin)
    save_ebas(lambda text: write(text, datetime.now(UTC), tags), path)
    _name_what_is_left_out(form, list(components), origin)
    if not level:
        held = {*components, *members("org", stated), "n_total", "ae_serial"}
        held |= {"sample_flow"} if "Sampling_Flowrate" in held else set()
        if others := sorted(set(stated) - held):
            log.warning("left out, as empty or not in the template: %s", listing(others, 20))


def _why_invalid(data: Observations, measured: list[str]) -> str:
    codes = [code for code, cells in data.select(measured).flags.items() if cells.any()]
    codes = sorted(set(codes) - flags.VALID)
    causes = (f"{code} ({_CAUSES[code]})" if code in _CAUSES else str(code) for code in codes)
    return f"the samples have flag {', '.join(causes)}. See `export observations`"


def _kept(data: Observations, form: Template) -> Observations:
    if "Sampling_Flowrate" in form.optional and "sample_flow" in data.variables:
        # One column for an ACSM's flow, under whichever name it was stored.
        flow = {"Sampling_Flowrate": data.value("sample_flow")}
        data = append(data, [Derived(flow, ["sample_flow"])])
    wanted = {*form.components(data.variables), *conditions.VARIABLES, "ae_serial"}
    return data.select(name for name in data.variables if name in wanted)


def _ask(
    data: Observations, origin: Origin, instrument: InstrumentConfig, level: int, stated: list[str]
) -> None:
    """Refuse to go on without what would otherwise have to be made up."""
    keys = [f"ebas.{key}" for key in origin.ebas.unset]
    keys += ["size_cut"] * (origin.size_cut is None)
    keys += ["volume"] * (origin.volume is None and not conditions.states_its_volume(data))
    if level:
        keys += ["aethalometer.tape"] * lacks_tape(instrument, stated)
    elif members("spot2", stated):
        keys += ["aethalometer.tape"] * (instrument.aethalometer.tape is None)
    if keys:
        raise ValueError(f"level {level} needs {', '.join(keys)} in {section(origin)}")
    own = origin.ebas.header.get("Multi-scattering correction factor", "0")
    high = own.replace(".", "", 1).isdecimal() and float(own) > _HARMONISED_ALREADY
    if level and high and instrument.aethalometer.harmonisation != 1:
        raise ValueError(
            f"a multi-scattering correction factor of {own} holds the harmonisation already: "
            f"set aethalometer.harmonisation = 1 in {section(origin)}"
        )


def _converted(
    data: Observations, measured: list[str], factors: Floats, origin: Origin
) -> Observations:
    """Concentrations at the new volume, and every invalid value missing."""
    usable = ~np.isnan(data.select(measured).masked().values).all(axis=1)
    if lost := int((usable & np.isnan(factors)).sum()):
        if lost == usable.sum():
            raise ValueError(
                "converting the volume needs a temperature and a pressure: import the station's "
                "weather, or set ebas.sample_temperature and ebas.sample_pressure in "
                + section(origin)
            )
        log.warning("%d samples have no temperature or pressure, and are written as missing", lost)
    scale = np.where(np.isin(data.variables, measured), factors[:, None], 1.0)
    return replace(data, values=data.masked().values * scale, errors=data.errors * scale)


def _with_responses(data: Observations, origin: Origin) -> Observations:
    """The config's ionization efficiencies, for an ACSM whose samples state none."""
    ebas = origin.ebas
    given = {
        name: ebas.relative_ionization_efficiencies.get(species)
        for name, species in RESPONSES.items()
    } | {"IE_NO3": ebas.ionization_efficiency}
    absent = {name: value for name, value in given.items() if name not in data.variables}
    return _with_columns(data, {n: np.full(len(data), v) for n, v in absent.items() if v})


def _with_columns(data: Observations, columns: dict[str, Floats]) -> Observations:
    wide = data.select([*data.variables, *columns])
    return replace(wide, values=np.column_stack([data.values, *columns.values()]))


def _components(data: Observations, form: Template) -> dict[str, Component]:
    """EBAS refuses a column that holds no value."""
    filled = np.asarray(~np.isnan(data.values).all(axis=0))
    # An ACSM writes zeros for a sensor that is not fitted.
    filled &= ~np.isin(data.variables, list(ACSM_STATE)) | np.nan_to_num(data.values).any(axis=0)
    found = form.components(name for name, has in zip(data.variables, filled, strict=True) if has)
    for family in ("bc", "spot1", "spot2") if members("spot2", found) else ():
        for name, nm in members(family, found).items():
            used = f"Mass absorption cross section={cross_section(nm):.4g} m2/g"
            found[name] = replace(
                found[name], characteristic=f"{found[name].characteristic}, {used}"
            )
    return found


def _name_what_is_left_out(form: Template, written: list[str], origin: Origin) -> None:
    ebas, lacking = origin.ebas, form.lacking(written)
    keys = [f'ebas.header."{tag}"' for tag in form.tags if tag not in ebas.header]
    keys += [f"ebas.detection_limits.{n}" for n in form.limits if n not in ebas.detection_limits]
    keys += [
        f"ebas.relative_ionization_efficiencies.{RESPONSES[name]}"
        if name != "IE_NO3"
        else "ebas.ionization_efficiency"
        for name in lacking
        if name in RESPONSES
    ]
    if keys:
        log.warning("the template also asks for %s in %s", ", ".join(keys), section(origin))
    if place := [k for k in ("latitude", "longitude", "altitude") if getattr(origin, k) is None]:
        log.warning(
            "the template also asks for %s in [stations.%s]", ", ".join(place), origin.station
        )
    if lacking := [name for name in lacking if name not in RESPONSES]:
        log.warning("the template has columns that this feed lacks: %s", ", ".join(lacking))
