"""ICARTT 1001 files."""

import re

import numpy as np

from ...data.observations import Observations
from ...data.times import SECOND
from ..declaration import Format, Sign
from ..parsing.ames import AmesFile, ames_opening, is_ebas
from ..parsing.clocks.intervals import around, samples, spans
from ..parsing.clocks.stamps import NO_TIME, after
from ..parsing.quantities.columns import convert, name_columns
from ..parsing.quantities.plausible import held_against_air
from ..parsing.quantities.values import with_verdicts, without_sentinels
from ..parsing.quantities.zero_rows import with_zero_rows_invalid
from ..parsing.sheets.numbers import NUMBER
from ..parsing.sheets.open_file import OpenFile
from ..parsing.statuses import find_verdicts, legend
from ..reading import Reading, listing


def is_icartt(file: OpenFile) -> bool:
    return ames_opening(file.head) is not None and not is_ebas(file)


def read_icartt(file: OpenFile) -> Reading:
    source, ames = file.source, AmesFile.parse(file)
    table = ames.table
    words = set(re.findall("[a-z]+", ames.axis.lower()))
    counted = words & {"s", "sec", "secs", "second", "seconds"} or "second" in ames.axis.lower()
    # The standard allows no other unit, so an axis that names none counts seconds too.
    other = words & {"days", "day", "hours", "hr", "minutes", "min", "m", "km", "hpa", "mb", "doy"}
    if not counted and (other or not re.search("(?i)ut|time|start|sec", ames.axis)):
        raise ValueError(f"a NASA Ames file must be EBAS, or count seconds: not {ames.axis!r}")
    limits = (re.match(NUMBER, ames.comment(f"{side}LOD_FLAG")) for side in "UL")
    seconds, numbers = ames.numbers(*(float(m[0].replace(",", ".")) for m in limits if m))
    stamps = after(ames.origin, seconds, SECOND)
    source.report(table.lines, stamps == NO_TIME, lambda _: "no time; row left out")
    marks = source.options.stamps or _marks(table.keys[0])
    clocks = table.find_all("(utc|time)?(start|stop|end|mid|midpoint)(utc|time)*")
    stop = next((n for n in clocks if n and _marks(table.keys[n]) == "end"), None)
    if stop and marks == "start":
        start, end = stamps, after(ames.origin, numbers[:, stop - 1], SECOND)
    elif 0 < ames.step < 1e7:
        start, end = around(stamps, round(ames.step * SECOND), marks)
    else:
        start, end = spans(source, stamps, marks)

    given = source.mapped
    wanted = [
        n for n, title in enumerate(table.titles) if given.get(title.lower()) not in ("", "status")
    ]
    wanted = [n for n in wanted if n and n not in clocks]
    units = [[*re.split("[,;\t]", ames.descriptions[n - 1]), ""][1].strip(' "') for n in wanted]
    columns = name_columns(source, [table.titles[n] for n in wanted], units, given)
    values = without_sentinels(source, numbers[:, [n - 1 for n in wanted]])
    values = convert(values, columns := held_against_air(source, columns, values))
    flags = [n for n in table.find_all(".*(flag|qc|qual|status).*") if n in wanted]
    verdicts = find_verdicts(table, (), given, defined={n: _defined(ames, n) for n in flags})
    if idle := [table.titles[n] for n in flags if n not in {v.column for v in verdicts}]:
        source.note(f"these flags are kept as variables, and rule nothing out: {listing(idle)}")
    names = tuple(column.name for column in columns)
    rows = Observations(start, end, names, values, np.full(values.shape, np.nan))
    rows = with_verdicts(table, rows, verdicts, {n: place for place, n in enumerate(wanted)})
    data = with_zero_rows_invalid(source, samples(source, rows, table.lines))
    return source.reading("ICARTT file", data)


def _defined(ames: AmesFile, column: int) -> dict[str, int]:
    """The codes in words such as `0 = good; 1 = calibration`, after the flag's name."""
    name = re.compile(rf"(?i)\b{re.escape(ames.table.titles[column])}\b")
    after_name = (name.split(line, 1)[-1] for line in ames.comments if name.search(line))
    codes = {f"{ames.missing[column - 1]:.0f}": 0}
    for text in (*after_name, ames.descriptions[column - 1]):
        codes |= legend(re.split(r"(?i)\w+_flag|flag_\w+", name.sub("", text))[0])
    return codes


def _marks(title: str) -> str:
    return "middle" if "mid" in title else "end" if re.search("stop|end", title) else "start"


FORMATS = [Format(Sign.LINES, is_icartt, read_icartt)]
