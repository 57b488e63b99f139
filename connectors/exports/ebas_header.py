"""The header of an EBAS NASA Ames file."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from ..data.observations import Observations
from .ebas_components import ANY_INSTRUMENT, INSTRUMENT_TYPES
from .origin import Origin

_STAMP = "%Y%m%d%H%M%S"
_SECONDS = {"y": 31_557_600, "mo": 2_629_800, "w": 604_800, "d": 86_400, "h": 3600, "mn": 60}


@dataclass(frozen=True)
class Subject:
    """What holds for every column that does not say otherwise."""

    component: str
    matrix: str
    unit: str


def header(
    data: Observations,
    origin: Origin,
    subject: Subject,
    now: datetime,
    columns: list[tuple[str, str]],
) -> list[str]:
    """Every line before the column titles. `columns` holds descriptions and missing values."""
    ebas = origin.ebas
    first = datetime.fromtimestamp(data.start[0] / 1e6, UTC)
    steps = np.diff(data.start)
    regular = len(steps) > 0 and (steps == steps[0]).all()
    uniform = regular and np.ptp(data.end - data.start) == 0
    tags = _tags(data, origin, subject, now) | {"Set type code": "TU" if uniform else "TI"}
    tags |= {tag: text for tag, text in ebas.header.items() if tag in tags}
    tags["File name"] = _file_name(tags)
    comments = [f"{tag + ':':<29} {text}" for tag, text in (tags | ebas.header).items()]
    lines = [
        _name(ebas.originator),
        _organisation(origin),
        _name(ebas.submitter or ebas.originator),
        ebas.projects,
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
    return [f"{len(lines) + 2} 1001", *lines]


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


def _tags(data: Observations, origin: Origin, subject: Subject, now: datetime) -> dict[str, str]:
    ebas, name = origin.ebas, (origin.instrument or "instrument").replace(".", "_")
    length = float(np.median(data.end - data.start))
    spacing = float(np.median(np.diff(data.start))) if len(data) > 1 else length
    kind = ebas.instrument_type or INSTRUMENT_TYPES.get(origin.kind or "", ANY_INSTRUMENT)
    standard = (f"{origin.standard_temperature + 273.15:.2f} K", "1013.25 hPa")
    volumes = {"standard": standard, "ambient": ("ambient", "ambient")}
    temperature, pressure = volumes.get(origin.volume or "", (None, None))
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
        "Data level": ebas.level or ("1" if spacing < 3600e6 else "2"),
        "Period code": period_code(float(data.start[-1] - data.start[0]) + spacing),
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
        "Volume std. temperature": temperature,
        "Volume std. pressure": pressure,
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


def _name(person: str) -> str:
    return ",".join(_person(person).split(",")[:2])


def _person(text: str) -> str:
    return _padded(text, 11)


def _organisation(origin: Origin) -> str:
    return _padded(f"{origin.ebas.laboratory_code}, {origin.ebas.organisation}", 9)


def _padded(text: str, fields: int) -> str:
    """EBAS counts a line's fields, also the empty ones."""
    return text + ", " * (fields - 1 - text.count(","))
