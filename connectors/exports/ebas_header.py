"""The header of an EBAS NASA Ames file."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from ..data.observations import Observations
from .ebas_components import ANY_INSTRUMENT, INSTRUMENT_TYPES
from .ebas_period import span_code
from .origin import Origin

AE33_SETUP = (
    "Multi-scattering correction factor", "Maximum attenuation", "Leakage factor zeta",
    "Compensation threshold attenuation 1", "Compensation threshold attenuation 2",
    "Compensation parameter k min", "Compensation parameter k max",
)  # fmt: skip
"""Tags that EBAS knows at level 0 only."""
_STAMP = "%Y%m%d%H%M%S"
_SECONDS = {"y": 31_557_600, "mo": 2_629_800, "w": 604_800, "d": 86_400, "h": 3600, "mn": 60}


@dataclass(frozen=True)
class Subject:
    """What holds for every column that does not say otherwise."""

    component: str
    matrix: str
    unit: str
    tags: Mapping[str, str]
    """What was done to the values. The config cannot replace these lines."""


def header(
    data: Observations,
    origin: Origin,
    subject: Subject,
    now: datetime,
    columns: list[tuple[str, str]],
) -> tuple[str, list[str]]:
    """The file's name, and every line before the column titles.

    `columns` holds descriptions and missing values.
    """
    ebas = origin.ebas
    first = datetime.fromtimestamp(data.start[0] / 1e6, UTC)
    steps = np.diff(data.start)
    regular = len(steps) > 0 and (steps == steps[0]).all()
    uniform = regular and np.ptp(data.end - data.start) == 0
    tags = _tags(data, origin, subject, now) | {"Set type code": "TU" if uniform else "TI"}
    tags |= {**ebas.header, **subject.tags}
    tags["File name"] = tags["File name"] or _file_name(tags)
    unknown = () if tags["Data level"] == "0" else ("Filter type", *AE33_SETUP)
    comments = [
        f"{tag + ':':<29} {_quoted(text)}" for tag, text in tags.items() if tag not in unknown
    ]
    lines = [
        _name(ebas.originator),
        _organisation(origin),
        _name(ebas.submitter or ebas.originator),
        ebas.projects or "GAW-WDCA",
        "1 1",
        f"{first.year} 01 01 {now:%Y %m %d}",
        f"{steps[0] / 86_400e6:.6f}" if regular else "0",
        "days from file reference point",
        str(len(columns)),
        " ".join("1" for _ in columns),
        " ".join(missing for _, missing in columns),
        *(description for description, _ in columns),
        "0",
        str(len(comments) + 1),
        *comments,
    ]
    return tags["File name"], [f"{len(lines) + 2} 1001", *lines]


def usual_spacing(data: Observations) -> float:
    return float(np.median(np.diff(data.start) if len(data) > 1 else data.end - data.start))


def data_level(data: Observations, origin: Origin, subject: Subject) -> str:
    stated = {**origin.ebas.header, **subject.tags}.get("Data level") or origin.ebas.level
    return stated or ("1" if usual_spacing(data) < 3600e6 else "2")


def period_code(microseconds: float) -> str:
    """A length of time in the largest unit that gives it to within 2 %.

    >>> period_code(3600e6), period_code(9360e6), period_code(2e6), period_code(365 * 86400e6)
    ('1h', '156mn', '2s', '1y')
    """
    seconds = microseconds / 1e6
    for unit, length in _SECONDS.items():
        count = round(seconds / length)
        if count and abs(count * length - seconds) <= 0.02 * min(seconds, 5 * length):
            return f"{count}{unit}"
    return f"{max(round(seconds), 1)}s"


def volume_tags(temperature: float | str, pressure: float = 1013.25) -> dict[str, str]:
    """The conditions of a volume, in °C and hPa, or by one of EBAS's words."""
    worded = isinstance(temperature, str)
    return {
        "Volume std. temperature": temperature if worded else f"{temperature + 273.15:.2f} K",
        "Volume std. pressure": temperature if worded else f"{pressure:.2f} hPa",
    }


def _tags(data: Observations, origin: Origin, subject: Subject, now: datetime) -> dict[str, str]:
    ebas, name = origin.ebas, (origin.instrument or "instrument").replace(".", "_")
    length, spacing = float(np.median(data.end - data.start)), usual_spacing(data)
    kind = ebas.instrument_type or INSTRUMENT_TYPES.get(origin.kind or "", ANY_INSTRUMENT)
    volumes = {
        "standard": volume_tags(origin.standard_temperature),
        "ambient": volume_tags("ambient"),
    }
    tags = {
        "Data definition": "EBAS_1.1",
        "Set type code": "",
        "Timezone": "UTC",
        "File name": "",
        "File creation": f"{now:{_STAMP}}",
        "Startdate": f"{datetime.fromtimestamp(data.start[0] / 1e6, UTC):{_STAMP}}",
        "Revision date": f"{now:{_STAMP}}",
        "Version": "1",
        "Version description": "initial revision",
        "Statistics": "arithmetic mean",
        "Data level": data_level(data, origin, subject),
        "Period code": span_code(int(data.start[0]), int(data.end[-1])),
        "Resolution code": period_code(spacing),
        "Sample duration": period_code(length),
        "Station code": ebas.station_code,
        "Platform code": f"{ebas.station_code[:-1]}S",
        "Station name": origin.station,
        "Station latitude": origin.latitude,
        "Station longitude": origin.longitude,
        "Station altitude": None if origin.altitude is None else f"{origin.altitude} m",
        "Regime": "IMG",
        "Component": subject.component,
        "Unit": subject.unit,
        "Matrix": subject.matrix,
        "Laboratory code": ebas.laboratory_code,
        "Instrument type": kind,
        "Instrument name": name,
        "Method ref": f"{ebas.laboratory_code}_{ebas.method or name}",
        **volumes.get(origin.volume or "", {}),
        "Zero/negative values code": "Zero/negative possible",
        "Zero/negative values": "Values near zero keep their noise, so that means are unbiased",
        "Originator": _person(ebas.originator),
        "Submitter": _person(ebas.submitter or ebas.originator),
    }
    return {tag: str(text) for tag, text in tags.items() if text is not None}


def _file_name(tags: dict[str, str]) -> str:
    parts = (
        "{Station code}.{Startdate}.{Revision date}.{Instrument type}.{Component}.{Matrix}."
        "{Period code}.{Resolution code}.{Laboratory code}_{Instrument name}.{Method ref}."
        "lev{Data level}.nas"
    )
    return parts.format_map(tags)


def _quoted(text: str) -> str:
    """EBAS splits a line at each colon outside quotes."""
    if ":" not in text or text[0] == text[-1] == '"':
        return text
    return '"{}"'.format(text.replace('"', '""'))


def _name(person: str) -> str:
    return ",".join(_person(person).split(",")[:2])


def _person(text: str) -> str:
    return _padded(text, 11)


def _organisation(origin: Origin) -> str:
    return _padded(f"{origin.ebas.laboratory_code}, {origin.ebas.organisation}", 9)


def _padded(text: str, fields: int) -> str:
    """EBAS counts a line's fields, also the empty ones."""
    return text + ", " * (fields - 1 - text.count(","))
