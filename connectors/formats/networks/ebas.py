"""EBAS NASA Ames files."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ... import catalogue
from ...data.observations import Floats, Observations
from ...data.times import SECOND
from ..declaration import Format, Sign
from ..parsing.ames import AmesFile, is_ebas
from ..parsing.clocks.intervals import samples
from ..parsing.clocks.stamps import NO_TIME, after
from ..parsing.flagging import packed_codes, with_codes
from ..parsing.quantities.columns import Column, convert, name_columns
from ..parsing.quantities.units import conversion
from ..parsing.sheets.open_file import OpenFile
from ..reading import Reading, Source

_FAMILIES = {
    "aerosol_absorption_coefficient": "babs",
    "aerosol_light_scattering_coefficient": "bscat",
    "aerosol_light_backscattering_coefficient": "bback",
    "equivalent_black_carbon": "bc",
    "particle_number_size_distribution": "dndlogdp",
}
_RENAMED = {
    "particle_number_concentration": "n_total",
    "filter_number": "tape_advances",
    "collection_efficiency": "ce",
    "biomass_burning_aerosol_fraction": "biomass_share",
    "precipitation_amount": "rain",
    **{f"status_{what}": f"{part}_code" for part, what in catalogue.PARTS.items()},
}
# Housekeeping by component and location. `{}` is the wavelength.
_LOCATED = {
    **{
        (name, place): f"sample_{ours}"
        for name, ours in (("pressure",) * 2, ("temperature", "temp"), ("relative_humidity", "rh"))
        for place in ("instrument internal", "instrument inlet")
    },
    **{("temperature", where): f"{board}_temp" for board, where in catalogue.BOARDS.items()},
    ("relative_humidity", "sheath air loop"): "sheath_rh",
    ("flow_rate", "sheath air loop"): "sheath_flow",
    ("flow_rate", "total sample flow"): "sample_flow",
    ("reference_beam_signal", ""): "ref_{}",
    ("filter_loading_compensation_parameter", ""): "loading_{}",
    **{
        (name, f"filter spot {spot}"): ours.replace("N", spot)
        for spot in "12"
        for name, ours in (
            ("flow_rate", "spotN_flow"),
            ("sensing_beam_signal", "sensN_{}"),
            ("equivalent_black_carbon", "spotN_{}"),
        )
    },
}
# Characteristics that make another variable of a component. The others only describe it.
_TELLING = (
    "fraction", "artifact", "location", "wavelength", "d", "reference component", "statistics",
    "status type",
)  # fmt: skip
_OUR_CALIBRATION = re.compile(r"Calibration of .+ slope \S+ and offset").search
_SIGMAS = {"uncertainty": 1.0, "expanded uncertainty 2sigma": 2.0}
_IS_LEVEL = re.compile("min|max|median|percentile|mean").search


@dataclass(frozen=True)
class _Component:
    title: str
    unit: str
    sigmas: float | None
    """Set for a column of uncertainties: how many standard deviations it gives."""
    place: str
    owner: str
    """The title of the mean that it is a statistic of, or else its own."""


def read_ebas(file: OpenFile) -> Reading:
    source, ames = file.source, AmesFile.parse(file)
    if (stated := ames.comment("Timezone") or "UTC").upper() != "UTC":
        raise ValueError(f"an EBAS file must be in UTC, not {stated}")
    if not ames.descriptions[0].lower().startswith("end"):
        raise ValueError("the second column of an EBAS file must be end_time")
    days, numbers = ames.numbers()
    start, end = (after(ames.origin, np.round(d * 86_400), SECOND) for d in (days, numbers[:, 0]))
    lines = ames.table.lines
    source.report(lines, (start == NO_TIME) | (end == NO_TIME), lambda _: "no time; row left out")

    flags = [n for n, text in enumerate(ames.descriptions) if text.lower().startswith("numflag")]
    ae33 = any("filter spot 2" in text for text in ames.descriptions)
    parts = {
        n: _component(text, ae33, ames.comment("Statistics"))
        for n, text in enumerate(ames.descriptions)
        if n and n not in flags
    }
    parts = _told_apart(parts)
    measured = [n for n, part in parts.items() if part.sigmas is None]
    given = source.mapped
    measured = [n for n in measured if given.get(parts[n].title.lower()) != ""]
    measured = _in_one_unit(parts, measured)
    titles = [parts[n].title for n in measured]
    columns = name_columns(source, titles, [parts[n].unit for n in measured], given)
    columns = _in_owners_units(source, [parts[n] for n in measured], columns)
    values = numbers[:, measured]
    errors = _errors(parts, numbers, measured, columns)
    names = tuple(column.name for column in columns)
    rows = Observations(start, end, names, convert(values, columns), convert(errors, columns, True))
    # A flag column speaks for the columns since the last one.
    for previous, flag in zip([0, *flags], flags, strict=False):
        if covered := [place for place, n in enumerate(measured) if previous < n < flag]:
            rows = with_codes(rows, packed_codes(source, numbers[:, flag]), covered)
    if _holds_collection_efficiency(ames):
        rows = rows.select([*names, "ce_applied"])
        rows.values[:, -1] = 1
    conditions = ames.comment(r"Volume std\. temperature").lower()
    volume = "ambient" if conditions == "ambient" else "standard" if "k" in conditions else None
    reading = source.reading("EBAS NASA Ames file", samples(source, rows, lines), volume=volume)
    kelvin = re.fullmatch(r"(\d+(?:\.\d*)?) ?k", conditions)
    return replace(
        reading,
        calibrated=bool(_OUR_CALIBRATION(ames.comment("Comment"))),
        standard_temperature=float(kelvin[1]) - 273.15 if kelvin else None,
    )


def _holds_collection_efficiency(ames: AmesFile) -> bool:
    """An ACSM's data is corrected above level 0, unless it is our own export with `--raw`."""
    if ames.comment("Instrument type") != "aerosol_mass_spectrometer":
        return False
    comment = ames.comment("Comment")
    raw = "The volume is not converted" in comment and "collection efficiency" not in comment
    return ames.comment("Data level").startswith(("1", "2")) and not raw


def _factors(name: str, unit: str) -> tuple[float, float] | None:
    variable = catalogue.lookup(name)
    return conversion(variable, unit) if variable and variable.unit else None


def _in_one_unit(parts: dict[int, _Component], measured: list[int]) -> list[int]:
    """EBAS may give a component in two units. The one that needs no conversion is read."""

    def distance(part: _Component) -> tuple[bool, float]:
        factors = _factors(catalogue.recognise(part.owner) or "", part.unit)
        far = (0 if np.log10(factors[0]) % 1 < 1e-9 else 1) if factors else 2
        return part.title != part.owner, far

    units: dict[str, str] = {}
    for part in sorted((parts[column] for column in measured), key=distance):
        # The means come first, and their statistics follow them.
        if part.title not in units or part.unit == units.get(part.owner):
            units[part.title] = part.unit
    return [column for column in measured if units[parts[column].title] == parts[column].unit]


def _in_owners_units(
    source: Source, parts: list[_Component], columns: list[Column]
) -> list[Column]:
    """A statistic is converted as its variable is. A spread has no offset."""
    owners = {column.title: column.name for column in columns}
    for place, (part, column) in enumerate(zip(parts, columns, strict=True)):
        owner = owners.get(part.owner) or catalogue.recognise(part.owner) or ""
        if not catalogue.lookup(column.name) and (factors := _factors(owner, part.unit)):
            offset = factors[1] if _IS_LEVEL(part.title.removeprefix(part.owner)) else 0.0
            columns[place] = replace(column, scale=factors[0], offset=offset)
            source.unnamed_units[column.name] = catalogue.unit(owner)
    return columns


def _told_apart(parts: dict[int, _Component]) -> dict[int, _Component]:
    """Of a component in several size cuts the first keeps the name, and the inlet's never does."""
    ranked = sorted(parts.values(), key=lambda part: part.place == "_inlet")
    first = {part.owner: part.place for part in reversed(ranked)}
    return parts | {
        n: replace(part, title=part.title + part.place, owner=part.owner + part.place)
        for n, part in parts.items()
        if part.place != first[part.owner]
    }


def _component(description: str, ae33: bool, usual: str) -> _Component:
    name, unit, *rest = [*(part.strip(' "') for part in re.split("[,;\t]", description)), ""]
    traits = {k.strip().lower(): v.strip() for k, _, v in (part.partition("=") for part in rest)}
    statistic = traits.setdefault("statistics", usual or "arithmetic mean").lower()
    if statistic in _SIGMAS or statistic == "arithmetic mean":
        traits.pop("statistics", None)
    axis = "d" if "d" in traits else "wavelength"
    size = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?nm", traits.get(axis, ""))
    place = traits.get("location", "")
    # In Torr, an inlet's pressure is an ACSM's, behind its orifice.
    if (ours := _LOCATED.get((name, place))) and bool(size) == ("{}" in ours) and unit != "Torr":
        name = catalogue.member(ours[:-3], float(size[1])) if size else ours
        # An AE33's internal conditions are those that it reports at.
        if ae33 and place == "instrument internal" and name != "sample_rh":
            name = name.replace("sample", "reference")
        traits = {key: text for key, text in traits.items() if key not in ("location", axis)}
    elif ae33 and traits.get("status type") == "overall instrument status":
        name, traits = "status_code", {}
    elif name.lower() in _FAMILIES and size:
        name = catalogue.member(_FAMILIES[name.lower()], float(size[1]))
        del traits[axis]

    def titled(without: str = "") -> str:
        telling = [traits[trait] for trait in _TELLING if trait in traits and trait != without]
        title = "_".join([_RENAMED.get(name, name), *telling])
        return _RENAMED.get(title, title).replace(" ", "_")

    place = "_inlet" if place == "instrument inlet" else f"/{traits.get('matrix', '')}"
    return _Component(titled(), unit, _SIGMAS.get(statistic), place, titled("statistics"))


def _errors(
    parts: dict[int, _Component], numbers: Floats, measured: list[int], columns: list[Column]
) -> Floats:
    """In the units that the file gives their values in."""
    errors = np.full((len(numbers), len(measured)), np.nan)
    titles = [column.title for column in columns]
    for column, part in parts.items():
        if part.sigmas is None or part.title not in titles:
            continue
        place = titles.index(part.title)
        stated = numbers[:, column] / part.sigmas
        if part.unit == "%":
            errors[:, place] = stated * np.abs(numbers[:, measured[place]]) / 100
        elif part.unit == parts[measured[place]].unit:
            errors[:, place] = stated
        elif np.isnan(errors[:, place]).all() and (to := _factors(columns[place].name, part.unit)):
            errors[:, place] = stated * to[0] / columns[place].scale
    # An uncertainty rounded to zero states nothing.
    return np.where(errors > 0, errors, np.nan)


FORMATS = [Format(Sign.LINES, is_ebas, read_ebas)]
