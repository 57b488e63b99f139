"""Dates and times as files spell them, read into clock readings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import numpy as np

from ....data.observations import Bools, Floats, Times
from ....data.times import DAY, HOUR, MINUTE, SECOND
from ....data.zones import ABBREVIATIONS, abbreviated
from ...reading import Source
from ..sheets.cells import Cells
from ..sheets.grid import split_by
from ..sheets.numbers import COMMA_TO_POINT, NUMBER, to_numbers

NO_TIME = np.iinfo(np.int64).min
EXCEL_EPOCH, MATLAB_EPOCH = -25_569 * DAY, -719_529 * DAY
IGOR_EPOCH = -24_107 * DAY
"""1904, from which Igor and LabVIEW count seconds."""

_EARLIEST, _LATEST = -3653 * DAY, 47_482 * DAY  # 1960 and 2100
_FIRSTS = np.arange("1960-01", "2100-02", dtype="M8[M]").astype("M8[D]").view(np.int64)
_YEARS_EDGES = np.append(_FIRSTS[::12], _FIRSTS[::12] - 1) * DAY
_WIDTH = 48
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CHINESE_MONTHS = [*"一二三四五六七八九十", "十一", "十二"]
# These match a stamp's shape: its text in lower case, with 0 for each digit.
_DATES = [
    r"(?P<year>0000)[-/. ](?P<month>00?)[-/. ](?P<day>00?)",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)",
    r"(?P<first>00?) ?(?P<mark>[-/.]) ?(?P<second>00?) ?[-/.] ?(?P<year>0000|00)",
    r"(?P<first>00)(?P<packed>)(?P<second>00)(?P<year>00)(?!0)",
    r"(?P<day>00?)[-/. ]*(?P<name>[a-z]{3,9})[-/., ]*(?P<year>0000|00)",
    r"(?P<year>0000)[-/. ]+(?P<name>[a-z]{3,9})[-/. ]+(?P<day>00?)",
    r"(?P<name>[a-z]{3,9})[. ]+(?P<day>00?),? +(?P<year>0000)",
]
_CLOCK = (
    r"(?:[t_,: -]*(?P<hour>00?)(?:[:.h]?(?P<minute>00)(?:[:.]?(?P<s>00)(?:[.,](?P<part>0+))?)?)?"
    r" *(?P<half>[ap](?:\. ?)?m\.?)?"
    f" *(?P<zone>z|{'|'.join(ABBREVIATIONS).lower()})?"
    r" *(?:(?P<sign>[+-])(?P<zh>00?)(?::?(?P<zm>00))?)?)?"
)
_SHAPES = [re.compile(f"(?:[a-z]{{3,9}},? )??{day}{_CLOCK} *") for day in _DATES]
_FIELDS = ("year", "month", "day", "first", "second", "hour", "minute", "s", "part", "zh", "zm")
_GIVE_ORDER = "give --date-order dmy, mdy or ymd, or set the instrument's `date_order`"
_TO_SHAPE = bytes.maketrans(b"123456789", b"000000000").lower()


@dataclass(frozen=True)
class Stamps:
    """Microseconds on the file's clock, or NO_TIME."""

    times: Times
    utc: Bools
    """The rows that state their offset, and are in UTC already."""
    whole_days: bool = False
    hour_24: bool = False
    ends: bool = False
    """Whether these are known to be the ends of samples."""


def read_stamps(source: Source, texts: Cells, order: str | None = None) -> Stamps:
    """Read dates with or without a time of day. `order` is that of a format that fixes it."""
    opening = texts[:9].tolist()
    # No count of days opens with a zero.
    packed = r"\d{6}|\d{4}(19|20)\d\d" if order else r"0\d{5}"
    if any(re.fullmatch(packed, text) for text in opening):
        # A spreadsheet drops the zero that opens 010422.
        texts = texts.replaced(r"^(\d{5}|\d{7})$", r"0\1")
        texts = texts.replaced(r"^(\d\d)(\d\d)(\d{4})$", r"\1/\2/\3")
        return _from_text(source, texts, order)
    numeric = sum(bool(re.fullmatch(NUMBER, text[:_WIDTH])) for text in opening)
    if 2 * numeric > len(opening):
        counts = to_numbers(texts.translated(COMMA_TO_POINT))[0]
        if (clock := from_counts(counts)) is not None:
            return clock
        texts = texts.replaced(r"^(\d{8,})[.,]0$", r"\1")
    return _from_text(source, texts, order)


def from_counts(counts: Floats) -> Stamps | None:
    """Days of a spreadsheet or MATLAB, Unix seconds or Igor seconds, told apart by their size."""
    known = counts[np.isfinite(counts)]
    typical = np.median(known[:64]) if len(known) else 0
    local = np.zeros(len(counts), bool)
    # Days past 2040 are more likely seconds since midnight.
    for epoch in (EXCEL_EPOCH, MATLAB_EPOCH):
        if 0 < epoch + typical * DAY < 70 * 365 * DAY:
            whole_days = len(known) > 1 and not (known % 1).any()
            return Stamps(after(epoch, np.round(counts * 86_400), SECOND), local, whole_days)
    if 2.7e9 < typical < 6e9:
        return Stamps(after(IGOR_EPOCH, counts, SECOND), local)
    # Ten digits from 1990 to 2099 may be a date and an hour.
    for unit in (SECOND, SECOND // 1000, 1):
        if 6e14 < typical * unit < 1.99e15:
            return Stamps(after(0, counts, unit), ~local)
    return None


def after(origin: int, counts: Floats, unit: int) -> Times:
    """The times that lie so many units after an origin."""
    sound = np.abs(counts) < 2**62 / unit
    steps = np.round(np.where(sound, counts, 0) * unit).astype(np.int64)
    return plausible(np.where(sound, origin + steps, NO_TIME))


def plausible(times: Times) -> Times:
    return np.where((times >= _EARLIEST) & (times < _LATEST), times, NO_TIME)


def midnights(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> Times:
    """The start of each date, or NO_TIME where there is no such date."""
    sound = (year >= 1960) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day < 32)
    months = np.where(sound, (year - 1960) * 12 + month - 1, 0).astype(np.int64)
    days = _FIRSTS[months] + np.where(sound, day, 1).astype(np.int64) - 1
    return np.where(sound & (days < _FIRSTS[months + 1]), days * DAY, NO_TIME)


def _from_text(source: Source, texts: Cells, order: str | None) -> Stamps:
    f = _fields(source, texts if texts.characters.isascii() else _in_latin(texts))
    # Rows share their date with their neighbours, so it is worked out once for each run.
    dated = [f[name] for name in _FIELDS[:5]]
    changes = np.any([numbers[1:] != numbers[:-1] for numbers in dated], axis=0)
    opens = np.flatnonzero(np.append(True, changes)[: len(texts)])
    f |= {name: numbers[opens] for name, numbers in zip(_FIELDS, dated, strict=False)}
    year = _full_year(f["year"])
    day_first = midnights(year, f["month"] + f["second"], f["day"] + f["first"])
    dates: dict[str, Times] = dict.fromkeys(("dmy", "mdy", "ymd"), day_first)
    usual = "dmy" if f["dotted"].any() and source.usual_order != "ymd" else source.usual_order
    named = (f["month"] > 0) & (f["year"] < 100)
    if (short := named | (f["first"] > 0)).any():
        dates["mdy"] = midnights(year, f["month"] + f["first"], f["day"] + f["second"])
        year_first = midnights(
            _full_year(f["first"] + f["day"]), f["second"] + f["month"], f["year"]
        )
        dates["ymd"] = np.where(short, year_first, dates["dmy"])
        # Nobody who puts the year first writes 5/3/21.
        habit = usual or ("dmy" if f["unpadded"].any() or named.any() else None)
        first = not order and _year_comes_first(source, dates, bool(f["packed"].any()), habit)
        if first is None:
            example = texts.at(opens[short.argmax()])
            raise ValueError(f"{example!r} may put the year first or last: {_GIVE_ORDER}")
        order, usual = "ymd" if first else order, None if usual == "ymd" else usual
    days = dates[order or _choose_order(source, texts.take(opens), dates, usual)]
    days = np.repeat(days, np.diff(opens, append=len(texts)))
    hour = f["hour"]
    if f["half"].any():
        hour = np.where(f["half"] > 0, hour % 12 + 12 * (f["half"] - 1), hour)
    clock = (hour * 3600 + f["minute"] * 60 + f["s"]) * np.int64(SECOND) + f["part"]
    offset = f["sign"] * (f["zh"] * 60 + f["zm"]) * np.int64(MINUTE) + f["named"] * np.int64(MINUTE)
    sound = (days != NO_TIME) & (clock <= DAY) & (f["minute"] < 60) & (f["s"] <= 60)
    sound &= (np.abs(offset) <= 14 * HOUR) & ((f["half"] == 0) | (f["hour"] <= 12))
    # Spreadsheets drop a time of 00:00, so a bare date among times is midnight.
    return Stamps(
        np.where(sound, days + clock - offset, NO_TIME),
        f["utc"] > 0,
        whole_days=not f["timed"].any(),
        hour_24=bool((clock[sound] == DAY).any()),
    )


def _in_latin(texts: Cells) -> Cells:
    """Chinese and Japanese Windows write 2025年6月7日, and name June 六月."""
    for number, month in reversed(list(zip(_CHINESE_MONTHS, _MONTHS, strict=True))):
        texts = texts.replaced(f"{number}月", month)
    return texts.replaced("[年月–−]", "-").replaced("日 *", " ")


def _full_year(year: np.ndarray) -> np.ndarray:
    return year + np.where(year < 100, np.where(year < 70, 2000, 1900), 0)


def _year_comes_first(
    source: Source, dates: dict[str, Times], packed: bool, usual: str | None
) -> bool | None:
    """Whether 21-03-14 is in 2021, or None. Read the wrong way, a record's days are years apart."""
    if source.options.date_order:
        return source.options.date_order == "ymd"
    known = {order: days[days != NO_TIME] for order, days in dates.items()}
    most = max(map(len, known.values()))
    if not most or len(ours := known.pop("ymd")) < most:
        return False
    rivals = [days for days in known.values() if len(days) == most]
    if not rivals or 10 * np.ptp(ours) < np.ptp(theirs := min(rivals, key=np.ptp)):
        # Many years of months are close together too, but out of order.
        rising = [bool((np.diff(days) >= 0).all()) for days in (ours, *rivals)]
        yearly = any(len(days) > 1 and np.isin(days, _YEARS_EDGES).all() for days in rivals)
        return not yearly and (rising[0] or not any(rising))
    if np.ptp(ours) > np.ptp(theirs) or (ours == theirs).all():
        return False
    if order := _hinted(source, dates):
        return order == "ymd"
    years = [days.max().astype("M8[us]").item().year for days in (ours, theirs)]
    named = [year in (source.years or ()) for year in years]
    past = [year <= date.today().year for year in years]
    if usual and not packed:
        # Habit puts the year last, but the file may name the other one, or that alone be past.
        against = named == [True, False] or (source.years is not None and past == [True, False])
        return usual == "ymd" or (None if against else False)
    if source.years is None:
        return packed
    return next((first for first, last in (named, (packed, False), past) if first != last), None)


def _fields(source: Source, texts: Cells) -> dict[str, np.ndarray]:
    """Each stamp's numbers. Stamps of one shape are read together, as a matrix of digits."""
    width = int(np.clip(texts.lengths.max(initial=1), 1, _WIDTH))
    texts = texts.patched(texts.lengths > width)
    if (short := width - texts.lengths).any():
        texts = Cells.join([texts, Cells.of(" " * n for n in range(width + 1)).take(short)])
    text = texts.characters
    digits = np.frombuffer(text, np.uint8).reshape(-1, width)
    names = (*_FIELDS, "half", "sign", "utc", "timed", "dotted", "packed", "unpadded", "named")
    fields: dict[str, np.ndarray] = {name: np.zeros(len(texts), np.int32) for name in names}
    for shape, rows in _by_shape(texts.translated(_TO_SHAPE)):
        if match := next(filter(None, (pattern.fullmatch(shape) for pattern in _SHAPES)), None):
            for name, values in _read_shape(match, digits[rows]).items():
                fields[name][rows] = values
            if match["zone"] not in (None, "z"):
                fields["named"][rows] = abbreviated(match["zone"], source.options.timezone)
    return fields


def _by_shape(shapes: Cells) -> Iterable[tuple[str, np.ndarray | slice]]:
    """Each distinct shape, and the rows that have it."""
    if shapes.data == shapes[:1].characters * len(shapes):
        return [(shape, slice(None)) for shape in shapes[:1].tolist()]
    distinct, which = shapes.distinct()
    return zip(distinct.tolist(), split_by(which), strict=True)


def _read_shape(match: re.Match[str], digits: np.ndarray) -> dict[str, np.ndarray | int]:
    found = match.groupdict()
    month = (found.get("name") or "")[:3]
    fields: dict[str, np.ndarray | int] = {
        "month": _MONTHS.index(month) + 1 if month in _MONTHS else 0,
        "half": " ap".index((found["half"] or " ")[0]),
        "sign": -1 if found["sign"] == "-" else 1,
        "utc": bool(found["zone"] or found["sign"]),
        "timed": bool(found["hour"]),
        "dotted": found.get("mark") == ".",
        "packed": "packed" in found,
        "unpadded": "0" in (found.get("first"), found.get("second")),
    }
    for name in filter(found.get, _FIELDS):
        first, last = match.span(name)
        places = range(first, min(last, first + 6))
        number = np.zeros(len(digits), np.int32)
        for place in places:
            number = number * 10 + (digits[:, place] - ord("0"))
        fields[name] = number * 10 ** (6 - len(places)) if name == "part" else number
    return fields


def _choose_order(source: Source, texts: Cells, dates: dict[str, Times], usual: str | None) -> str:
    differ = dates["dmy"] != dates["mdy"]
    if not differ.any():
        return "dmy"
    only = {a: differ & (dates[b] == NO_TIME) for a, b in (("dmy", "mdy"), ("mdy", "dmy"))}
    possible = [order for order in only if only[order].any()]
    given, day_or_month = source.options.date_order, {order: dates[order] for order in only}
    if given == "ymd":
        return given
    if len(possible) == 2 and not given:
        one, other = (texts.at(int(rows.argmax())) for rows in only.values())
        raise ValueError(f"{one!r} and {other!r} differ in date order: give --date-order")
    if given and possible and given not in possible:
        example = texts.at(int(only[possible[0]].argmax()))
        raise ValueError(f"{example!r} does not fit the date order {given}")
    if order := given or next(iter(possible), None) or _hinted(source, day_or_month) or usual:
        return order
    example = texts.at(int(differ.argmax()))
    raise ValueError(f"{example!r} may put the day or the month first: {_GIVE_ORDER}")


def _hinted(source: Source, dates: dict[str, Times]) -> str | None:
    for hint in source.hints:
        day = np.datetime64(hint, "us").astype(np.int64)
        near = [order for order, days in dates.items() if np.isin(days - day, (-DAY, 0, DAY)).any()]
        if len(near) == 1:
            return near[0]
    return None
