"""What words in a title, or in a line above a table, say of its clock."""

import re
from contextlib import suppress
from typing import Literal

from ....data.zones import ABBREVIATIONS, abbreviated, fixed, offsets, zone
from ...reading import Source

NAMED_ZONE = "|".join(ABBREVIATIONS)
_OFFSET = re.compile(
    r"(?i)(?:utc|gmt)(?!\d|[ _]offset) ?(?:([+−–-]) ?(\d\d?(?::?\d\d)?)([.,]\d+)?)?"
)
_ABBREVIATION = re.compile(rf"(?i)(?<![a-z])({NAMED_ZONE})(?![a-z]|(?<=est)\.)")
_PLACE = re.compile(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|Etc)/[\w/+-]+")
_SPELT_OUT = {
    r"(coordinated )?universal time|greenwich mean time|zulu|\((z|tu|ut)\)": "UTC",
    r"central european (standard )?time": "CET",
    r"australian eastern standard time": "AEST",
    r"\b([ecmp])(?:astern|entral|ountain|acific) ([sd])(?:tandard|aylight) time": r"\1\2T",
}
_NO_SUMMER_TIME = re.compile(
    r"(?i)(?<![a-z])lst(?![a-z])|(standard|winter|normal)[ _-]?(time|zeit|tijd|tid)|ora solare"
    r"|heure d.hiver"
    r"|\b(no|not|without|ohne|keine)\b[\w ]{0,30}(daylight|summer time|dst|sommerzeit)"
).search
_SUMMER_TIME = re.compile(r"(?i)daylight.sav|summer time|\bdst\b|sommerzeit").search
_ZONE_FOLLOWS = re.compile(r"(?i)(?:time ?zone|all (?:data|times)|times? (?:is |are )?in)\W+(.*)")
_ONLY_ZONES = re.compile(
    rf"\W*(?:(?:{NAMED_ZONE})(?: ?[+-] ?[\d:]{{1,5}})?[ /)]*){{1,2}}"
).fullmatch
_WINDOWS_ZONE = re.compile(r"\(UTC([+-]\d\d:\d\d)?\) \w").match
_OF_TIME = re.compile(
    r"(?i)time|\bdates?\b|hour|stamp|zeit|stunde|heure|\bh?ora|tijd|\btz\b|\bdata (is|are) "
).search
# These tell when the file was made, or how to get from its clock to another.
_OF_ANOTHER_CLOCK = re.compile(
    r"(?i)(?<![+−–\d-])(?<![+−–-] )\d\d?:\d\d|\d{4}-\d\d|\d[/.]\d\d?[/.]\d|creat"
    r"|generat|download|export|print|updat|retriev|modif|conver|\badd|subtract|ahead|behind|differ"
    r"|sun(rise|set)|(not|from|to) (in )?(utc|gmt)|(utc|gmt) ?="
).search
_WORDS_LIKE_ZONES = re.compile(r"\b(?:(?i:wet|west|eat)|[EeIi]st|[Aa]st|[Cc]est|[Cc]et)\b")
_SPAN = r"(?:hour|period|interval|measurement|sampl\w+|averag\w+)"
_STAMPS = r"(?:time|stamp|date|hour|label)s?\b[^.;]{0,50}"
_MARKS = {
    "end": rf"(hour|time|period|interval)[ _-]?ending|{_STAMPS}\bend of (\w+ ){{0,3}}{_SPAN}"
    r"|^\W*end of (the )?(hour|period|interval)|stamps?\W+((is|at|the|marks?) )*end"
    r"|(values|data|concentrations) [\w ]{0,30}(preceding|previous) (hour|\d+ ?min)"
    r"|\b01:00(:00)? ?(-|to) ?[\d/.-]{8,10} (00|24):00(:00)?(?!:)"
    r"|ende (des|der) \w*(intervall|stunde|mittel)|stundenende|fin de (l.heure|la période)",
    "middle": rf"{_STAMPS}(mid-?point|middle|cent(er|re)) of (\w+ ){{0,3}}{_SPAN}",
}


def stated_zone(text: str, home: str | None = None) -> str | None:
    """The zone that a title names. `home` is the zone of the station.

    >>> stated_zone("Time (GMT − 5)"), stated_zone("UTC+5.5"), stated_zone("time_utc")
    ('UTC-5', 'UTC+5:30', 'UTC')
    >>> stated_zone("CET/CEST", "Europe/Rome"), stated_zone("winter time", "Europe/Rome")
    ('Europe/Rome', 'UTC+1')
    """
    for words, letters in _SPELT_OUT.items():
        text = re.sub(f"(?i){words}", letters, text)
    if pair := re.search(f"({NAMED_ZONE}) ?/ ?({NAMED_ZONE})", text):
        seasons = sorted(abbreviated(name, home) for name in pair.groups())
        if seasons[1] - seasons[0] == 60:
            if not home or offsets(home) != seasons:
                raise ValueError(f"times are in {pair[0]}: give such a zone's name as --timezone")
            return home
    for place in _PLACE.findall(text):
        with suppress(ValueError):
            zone(place)
            return fixed(offsets(place)[0]) if _NO_SUMMER_TIME(text) else place
    if match := _OFFSET.search(text):
        part = match[3] and float(match[3].replace(",", "."))
        # 5.30 is five hours and thirty minutes, as 5.5 is.
        minutes = f":{round(part * (100 if part in (0.3, 0.45) else 60)):02d}" if part else ""
        return f"UTC{'+' if match[1] == '+' else '-'}{match[2]}{minutes}" if match[1] else "UTC"
    if named := _ABBREVIATION.search(re.sub("(?i)(utc|gmt)", "", text)):
        return fixed(abbreviated(named[1], home))
    return fixed(offsets(home)[0]) if home and _NO_SUMMER_TIME(text) else None


def zone_of_lines(source: Source, lines: list[str]) -> str | None:
    """From a line that is plainly about the zone, or else from all that speak of the times."""
    home = source.options.timezone

    def zones(text: str, line: str) -> list[str]:
        found = stated_zone(_WORDS_LIKE_ZONES.sub("", text) if " " in text else text, home)
        # Such a line names a zone by its standard offset.
        seasonal = _WINDOWS_ZONE(line) or (_SUMMER_TIME(line) and not _NO_SUMMER_TIME(line))
        same = found and home and seasonal and offsets(found)[0] == offsets(home)[0]
        return [home if same and home else found] if found else []

    for line in lines:
        if (found := _ZONE_FOLLOWS.search(line)) and not _OF_ANOTHER_CLOCK(found[1]):
            for name in zones(found[1], line):
                return name
    timely = [line for line in lines if _OF_TIME(line) or _WINDOWS_ZONE(line) or _ONLY_ZONES(line)]
    said = {name for line in timely if not _OF_ANOTHER_CLOCK(line) for name in zones(line, line)}
    if len(said) == 1:
        return said.pop()
    for line in timely if home else ():
        if _OFFSET.search(line) and offsets(stated_zone(line, home) or "") != offsets(home or ""):
            source.note(f"the line `{line[:80]}` is not taken to tell the zone of the stamps")
    return None


def stated_marks(text: str) -> Literal["middle", "end"] | None:
    """The point of a sample that stamps are said to mark, unless it is the start.

    >>> stated_marks("Stamps mark the end of each hour"), stated_marks("End of period: 2021")
    ('end', None)
    """
    for line in text.splitlines():
        for marks in ("end", "middle"):
            found = re.search(rf"(?i)(?:{_MARKS[marks]})\w*\b(?!\W*(\w+ )?\d\d)", line)
            if found and not re.search(r"(?i)\b(start|beginning) (and|or) ", line):
                return marks
    return None
