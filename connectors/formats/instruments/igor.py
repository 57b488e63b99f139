"""Igor text (`.itx`): an ACSM's organic matrix, its errors, masses and times, or its species."""

import re

import numpy as np

from ... import catalogue
from ...data.observations import Floats, Observations
from ...data.times import MINUTE, SECOND
from ..declaration import Format, Sign
from ..parsing.clocks.intervals import around, samples, spans, to_utc
from ..parsing.clocks.stamps import IGOR_EPOCH, NO_TIME, Stamps, after, read_stamps
from ..parsing.sheets.grid import SPACES, Grid
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..reading import Reading, Source, listing

_WAVES = re.compile(r"waves((?:\s*/\w(?:\s*=\s*(?:\([^)]*\)|\d+))?)*)\s+(.*)", re.IGNORECASE)
_ENDS = "(.*_)?t.?(stop|end).*|.*(stop|end).?time.*|.*time.?(stop|end).*"
_TIMES = ("t.?start.*|.*start.?time.*", ".*utc.?time", ".*time.*|t.?series.*|t.?base", _ENDS)
_MASSES = "amus?.*|m_?z.*|mass.*"


def is_igor(file: OpenFile) -> bool:
    return any(line.strip(" \t,;").upper() == "IGOR" for line in file.head[:5])


def read_igor(file: OpenFile) -> Reading:
    source = file.source
    waves, lines = _waves(source, file.text.grid(SPACES))
    vectors = {name: wave[:, 0] for name, wave in waves.items() if wave.shape[1] == 1}
    clock = _named(vectors, *_TIMES)
    if clock is None:
        raise ValueError(f"no wave of times, such as acsm_utc_time, among {listing(list(waves))}")
    wall = after(IGOR_EPOCH, vectors[clock], SECOND)
    source.report(lines[clock], wall == NO_TIME, lambda _: "no such time; row left out")
    in_utc = np.full(len(wall), "utc" in clock.lower())
    stamps = to_utc(source, Stamps(wall, in_utc), lines[clock])
    closing = _named(vectors, _ENDS)
    ends = clock == closing or (clock.lower().startswith("acsm") and "start" not in clock.lower())
    start, end = spans(source, stamps, "end" if ends else "start", 30 * MINUTE)
    if closing and not ends and len(vectors[closing]) == len(start):
        lengths = after(0, vectors[closing] - vectors[clock], SECOND)
        start, end = around(stamps, np.maximum(lengths, 0), "start")

    values, errors, used = _spectra(waves, vectors, len(stamps))
    for name, wave in vectors.items():
        variable = catalogue.recognise(re.sub("(?i)_?err$", "", name))
        known = catalogue.lookup(variable or "")
        if variable and known and len(wave) == len(stamps) and "acsm" in known.kinds:
            (errors if name.lower().endswith("err") else values)[variable] = wave
            used.append(name)
    source.note_unread([name for name in waves if name not in (clock, closing, *used)])
    if not values:
        raise ValueError(f"no organic matrix or species among the waves {listing(list(waves))}")
    rows = Observations.of(start, end, values, errors)
    return source.reading("Igor text file", samples(source, rows, lines[clock]), "acsm")


def read_spectrum(file: OpenFile) -> Reading:
    """ACTRIS saves each sample's waves as a table: a row a mass, and the time in the first."""
    source, table = file.source, file.table
    column = table.need("acsm.*time", "ACSM_time")
    stamps = table.text(column).take(table.text(column).lengths > 0).unique()
    if len(stamps) != 1:
        raise ValueError(f"a spectrum needs one time, and this table has {len(stamps)}")
    stated = "UTC" if "utc" in table.keys[column] else None
    stamp = to_utc(source, read_stamps(source, stamps), table.lines[:1], stated)
    masses = table.number(table.need("amus", "amus"))
    waves = {table.titles[c]: table.number(c)[None] for c in table.find_all("orgspecs(err)?")}
    values, errors, _ = _spectra(waves, {"amus": masses}, 1)
    table.note_unread()
    source.assume_interval(30 * MINUTE)
    rows = Observations.of(*spans(source, stamp, "end"), values, errors)
    return source.reading("ACTRIS ACSM spectrum", samples(source, rows, table.lines[:1]), "acsm")


def _spectra(
    waves: dict[str, Floats], vectors: dict[str, Floats], count: int
) -> tuple[dict[str, Floats], dict[str, Floats], list[str | None]]:
    """Values, errors, and the waves that they come from."""
    matrices = {name: wave for name, wave in waves.items() if wave.shape[1] > 1}
    signals = [name for name in matrices if not re.search("(?i)err|unc", name)]
    if not signals:
        return {}, {}, []
    masses = _named(vectors, _MASSES)
    signal = _named(dict.fromkeys(signals), "org.*") if len(signals) > 1 else signals[0]
    if masses is None or signal is None:
        raise ValueError(f"no waves of masses (amus) and of organics among {listing(list(waves))}")
    names = [catalogue.member("org", mass) for mass in vectors[masses].tolist()]
    if len(set(names)) < len(names) or not (vectors[masses] > 0).all():
        raise ValueError(f"the wave {masses} lacks a mass, or repeats one")
    # The errors of another species must not stand in for the organics'.
    error = _named(matrices, "org.*(err|unc).*", "(?!so4|no3|nh4|chl).*(err|unc).*")
    found = []
    for name in filter(None, (signal, error)):
        if matrices[name].shape != (count, len(names)):
            raise ValueError(f"{name} is not {count} times by {len(names)} masses")
        found.append(dict(zip(names, matrices[name].T, strict=True)))
    return found[0], found[1] if error else {}, [masses, signal, error]


def _named(waves: dict, *patterns: str) -> str | None:
    found = (n for p in patterns for n in waves if re.fullmatch(p, n, re.IGNORECASE))
    return next(found, None)


def _waves(source: Source, grid: Grid) -> tuple[dict[str, Floats], dict[str, np.ndarray]]:
    """Each numeric wave as a matrix, and the line of each of its rows."""
    waves, lines = {}, {}
    ends = np.flatnonzero(grid.matches(0, "^end$"))
    for top in np.flatnonzero(grid.matches(0, "^waves")).tolist():
        match = _WAVES.fullmatch(" ".join(grid.row(top)))
        closing = ends[ends > top][:1]
        if not match or not len(closing):
            raise ValueError(f"line {grid.lines[top]}: these waves have no name, or no END")
        if "/T" in match[1].upper():
            continue
        names = [name.strip("'") for name in re.findall(r"'[^']+'|[^\s,;]+", match[2])]
        shape = re.search(r"\(\s*\d+[\s,;]+(\d{1,4})\s*\)", match[1])
        width = int(shape[1]) if shape else 1
        rows = grid.take(slice(top + 2, closing[0]))
        table = RawTable.of(source, [name for name in names for _ in range(width)], rows)
        # A damaged row keeps its place, since other waves are matched to it by position.
        values = np.full((len(rows), len(table.titles)), np.nan)
        values[np.isin(rows.lines, table.lines)] = table.numbers(range(len(table.titles)))
        for index, name in enumerate(names):
            waves[name], lines[name] = values[:, index * width : (index + 1) * width], rows.lines
    return waves, lines


FORMATS = [
    Format(Sign.LINES, is_igor, read_igor),
    Format(Sign.TITLES, lambda f: f.table.has("amus", "orgspecs", "acsm.*time"), read_spectrum),
]
