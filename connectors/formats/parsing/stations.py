"""Which rows of a table belong to which station."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import takewhile

import numpy as np

from ...data.observations import Times
from ...data.times import HOUR
from ..reading import MAX_STATIONS
from .clocks.stamps import NO_TIME
from .quantities.columns import split_unit
from .sheets.cells import Cells
from .sheets.grid import split_by
from .sheets.raw_table import RawTable

Groups = Mapping[str, np.ndarray | slice]
STATION = (
    "(?:observation|monitoring|measuring)?(?:station|site)(?:s?name|id|s?code)?|測站|站点|estacio?n"
)
_ABROAD = (
    "(?:mess|meet)?(?:station|site|stelle|locatie)|estacio?n?|estaca?o|estao|stazione|stasiun"
    "|stac?j[aio]n?|stanice|i?stasyon|asema|standort|測定局|監測站|监测站?点|站[点點名号]?|測站|측정소"
)
_NAMING = (
    "(?:id|no[mr]?(?:bre|e)?|nr|num(?:ber|ero)?|name|naam|c(?:o?d(?:e|igo|ice)?)|kod|名称?|명)?"
)
PLACES = (
    "location(?:name)?",
    "locationid",
    "city(?:name)?",
    f"{_NAMING}(?:d[eiau])?(?:{_ABROAD}){_NAMING}",
    "place|town|ciudad|cidade|ville|stadt|kota|城市",
)
"""Titles of columns that name stations if they vary, the likeliest first."""
_BETWEEN_WORDS = re.compile(r"[^\w.]+")
_ONE_SITE, _MOST_SITES = 0.02, 50
"""Degrees, or about 2 km, and positions under one name."""
_FASTEST = 30
"""Degrees an hour."""
_MAY_NAME = re.compile(
    r"(?i)(?!.*(?:weather|day|wind))(.*[ _.])?(id|name|room|region|district|country|environment"
    "|height|inlet|channel|device|instrument)"
).fullmatch
_DESCRIBING = re.compile(
    r"(.*[ _.])?(code|id|no|number|count|lat(itude)?|lon(g|gitude)?|alt(itude)?|elevation|poc|aqi"
    r"|value|conc(entration)?|min|max|mean|avg|average|std|verification|year|month|day|hour)"
).fullmatch


def is_station(title: str) -> bool:
    """Whether a column's title may name a station, and not a code, place or statistic."""
    return not _DESCRIBING(re.sub("(?<=[a-z])(?=[A-Z])", " ", split_unit(title)[0]).lower())


def station_name(text: str) -> str:
    """A station as a file spells it, as a name.

    >>> station_name("TUNG CHUNG"), station_name("Central/Western"), station_name("Zürich")
    ('tung-chung', 'central-western', 'zurich')
    """
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()
    letters = re.sub(" (?=[\u3099\u309a])", "", letters)
    name = _BETWEEN_WORDS.sub(_as_hyphen, unicodedata.normalize("NFC", letters))
    return name[:64].strip("-.")


def _as_hyphen(gap: re.Match[str]) -> str:
    """In Thai or Hindi, the marks on a letter are its vowels."""
    lettered = not gap.string[: gap.start()][-1:].isascii()
    marks = "".join(takewhile(lambda c: lettered and unicodedata.category(c)[0] == "M", gap[0]))
    return marks + "-" * (marks != gap[0])


def by_aliases(names: Collection[str], known: Mapping[str, str]) -> list[str]:
    """The config's names for a file's stations.

    An alias may have a hyphen for a mark within a word, if that fits only one of the stations.
    """
    bare = [station_name(_BETWEEN_WORDS.sub("-", unicodedata.normalize("NFD", n))) for n in names]
    counts = Counter(bare)
    return [
        known.get(name) or (counts[its] == 1 and "-" in its and known.get(its)) or name
        for name, its in zip(names, bare, strict=True)
    ]


def role_columns(table: RawTable, given: Mapping[str, str], role: str, *titles: str) -> list[int]:
    """The columns that are mapped to a role, or else the first with one of its usual titles."""
    usual = (n for pattern in titles for n in table.find_all(pattern))
    return (
        table.titled(given, role) or [n for n in usual if table.titles[n].lower() not in given][:1]
    )


def group_rows(table: RawTable, columns: Sequence[int], as_name: Callable[[str], str]) -> Groups:
    """The rows of each station, or instrument. Several columns may share in a name."""
    if not columns:
        return {"": slice(None)}
    # The wider area comes first, in whatever order the columns stand.
    columns = sorted(columns, key=lambda n: [w not in table.keys[n] for w in ("state", "county")])
    title = table.titles[columns[0]]
    cells, which = Cells.join([table.text(n) for n in columns], "-").distinct()
    if len(cells) > MAX_STATIONS:
        raise ValueError(f"the column {title} holds more than {MAX_STATIONS:,} names")
    places: dict[str, int] = {}
    spelt = [places.setdefault(as_name(text), len(places)) for text in cells.tolist()]
    if len(places) == 1:
        return dict.fromkeys(places, slice(None))
    which = np.array(spelt)[which]
    if "" in places:
        table.source.report(table.lines, which == places[""], lambda _: f"no {title}; row left out")
    return {name: rows for name, rows in zip(places, split_by(which), strict=True) if name}


def refuse_several_positions(table: RawTable, times: Times) -> None:
    """No vehicle is as fast as the rows of a list of sensors."""
    columns = [table.find("lat(itude)?"), table.find("lon(g|gitude)?")]
    if columns[0] is None or columns[1] is None:
        return
    spots = table.parse([columns[0], columns[1]])[0]
    # A receiver writes zeros until it has a fix.
    known = (times != NO_TIME) & (np.abs(spots) > 0).all(axis=1)
    apart = np.abs(np.diff(spots[known], axis=0)).max(axis=1)
    hours = np.abs(np.diff(times[known])) / HOUR
    if len(apart) > 1 and np.mean((apart > 0.02) & (apart > _FASTEST * hours)) > 0.3:
        raise ValueError(
            "by their positions, the rows are of several places: map the column that names them "
            "to `station` with `columns` in the config"
        )


def refuse_unnamed_places(
    table: RawTable, given: Mapping[str, str], times: Times, rows: np.ndarray | slice
) -> None:
    """In the rows of one series, names take turns, or their blocks cover the same time."""
    known = np.arange(len(table))[rows][times[rows] != NO_TIME]
    times = times[known]
    back = (times[1:] < times[:-1]).any() and (times[1:] > times[:-1]).any()
    for column, title in enumerate(table.titles[:20]):
        if title.lower() in given or not ((naming := _MAY_NAME(title)) or back):
            continue
        names, which = table.peek(column).take(known).distinct()
        firsts = np.flatnonzero(np.diff(which, prepend=-1))
        if not 1 < len(names) <= len(which) / 3 or not (naming or names.matches("[a-df-z]").all()):
            continue
        low, high = (edge.reduceat(times, firsts) for edge in (np.minimum, np.maximum))
        overlap = np.mean((low[1:] < high[:-1]) & (low[:-1] < high[1:])) > 0.5
        if (overlap and len(names) == len(firsts)) or (naming and len(firsts) > 0.7 * len(which)):
            raise ValueError(
                f"the rows of each {title} go over the same times again: map it to `station` with "
                '`columns` in the config, or to "" if they are one series'
            )


def told_apart(table: RawTable, places: Groups) -> Groups:
    """Sites that share a name get their position added to it. One of many positions is moving."""
    columns = table.find_all("coordinates|lat(itude)?|lon(g|gitude)?")
    if not columns or "" in places:
        return places
    cells, which = Cells.join([table.peek(n) for n in columns], " ").distinct()
    found = (re.findall(r"-?\d+[.,]\d+", text) for text in cells.tolist())
    spots = [[float(n.replace(",", ".")) for n in pair[:2]] for pair in found]
    spots = np.array([spot if len(spot) == 2 and any(spot) else [np.nan] * 2 for spot in spots])
    apart = dict(places)
    for name, rows in places.items():
        its = spots[np.unique(which[rows])]
        its = its[~np.isnan(its[:, 0])]
        if 1 < len(its) <= _MOST_SITES and np.ptp(its, axis=0).max() > _ONE_SITE:
            table.source.note(f"several sites are called {name}, so each gets its position added")
            left = np.arange(len(table))[apart.pop(name)]
            for north, east in its:
                near = np.abs(spots[which[left]] - (north, east)).max(axis=1) <= _ONE_SITE
                if near.any():
                    apart[f"{name[:48]}_{north:.2f}_{east:.2f}"], left = left[near], left[~near]
            apart |= {name: left} if len(left) else {}
    return apart
