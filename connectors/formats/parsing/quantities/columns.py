"""From the titles of a table's columns to variables in the catalogue's units."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache

import numpy as np

from .... import catalogue
from ....data.names import check_variable
from ....data.observations import Floats
from ...reading import Source
from .units import conversion, is_concentration, is_unit, meaning

_BRACKETED = re.compile(r"(.+?)[\s_]*[(\[]([^()\[\]]*)[)\]]")
# PANGAEA writes `[SO4]2- [µg/m**3] (a remark)`.
_REMARKED = re.compile(r"(\S+) \[([^\[\]]*)\](?: \(.*\))?")
_AS_ELEMENT = re.compile(r"(.+?)(?:[-_ ]+as[-_ ]+|[-_ ])([sn])", re.IGNORECASE)
NUMBERED = re.compile(r"(?:(?:m/?z?|amu)[ _]?)?(\d+(?:[.,]\d+)?)(?: ?nm)?", re.IGNORECASE)
# More often an inlet's temperature and solar radiation, unless other elements stand beside them.
_DOUBTFUL_WORDS = ("tin", "sr")
IONS = ("so4", "no3", "nh4", "chl", "na", "k", "mg", "ca")
FILTER_WORDS = {v.description: v.name for v in catalogue.VARIABLES.values() if "xrf" in v.kinds}
FILTER_WORDS |= {"aluminum": "Al", "total nitrate": "no3"}
"""What a laboratory's words mean in the analysis of a filter."""
_AXES = {"acsm": "org", "smps": "dndlogdp", "ptrms": "mz"}


@dataclass(frozen=True)
class Column:
    title: str
    name: str
    scale: float = 1.0
    offset: float = 0.0
    assumed: bool = False
    """Whether nothing states its unit."""

    @property
    def has_our_name(self) -> bool:
        return self.title.strip().lower() == self.name.lower()


@lru_cache(maxsize=16384)
def split_unit(title: str) -> tuple[str, str]:
    """A title's name and unit.

    >>> split_unit("NO2 [µg/m³]"), split_unit("o3_ppb"), split_unit("org_44")
    (('NO2', 'µg/m³'), ('o3', 'ppb'), ('org_44', ''))
    """
    if catalogue.recognise(title):
        return title, ""
    if (match := _REMARKED.fullmatch(title)) and is_unit(match[2]):
        return re.sub(r"^\[(\w+)\]", r"\1", match[1]), match[2]
    if match := _BRACKETED.fullmatch(title):
        return match[1], match[2].strip()
    title_as_given, title = title, re.sub(r"(?i)_(avg|tot|mean)$", "", title)
    for gap in re.finditer(r"[ _,]+", title[:100]):
        name, unit = title[: gap.start()], title[gap.end() :]
        if is_unit(unit) and not unit.isdigit() and catalogue.recognise(name):
            return name, unit
    # R writes `NO2..ug.m3.` for `NO2 (ug/m3)`.
    for gap in re.finditer(r"[./]+| in ", title[:100]):
        name, unit = title[: gap.start()], title[gap.end() :].rstrip(".")
        if is_concentration(unit) and catalogue.recognise(name):
            return name, unit
    return title_as_given, ""


def name_columns(
    source: Source,
    titles: Sequence[str],
    units: Sequence[str],
    given: Mapping[str, str],
    usual: Mapping[str, str] | None = None,
    among: tuple[str, ...] = (),
) -> list[Column]:
    """A variable for each title. `given` maps titles, in lower case, to variables.

    `usual` has the format's units, by patterns of variables, for columns that state none.
    `among` are all the table's titles, where they are named one at a time.
    """
    respelt, ions = _by_neighbours(among or tuple(titles))
    ions = ions or source.options.kind in ("marga", "acsm")
    stated = {title.lower(): unit for title, unit in source.options.units.items()}
    fallbacks = [("*", stated["*"])] if "*" in stated else []
    fallbacks += (usual or {}).items()
    columns = [
        _column(source, title, unit, given.get(title.lower()), stated, fallbacks, respelt, ions)
        for title, unit in zip(titles, units, strict=True)
    ]
    if source.options.kind != "photometer" and _is_chemistry([c.name for c in columns]):
        # On a filter, black carbon is one more species, and of no wavelength.
        bare = [c for c in columns if is_bare_carbon(c) and c.title.lower() not in given]
        columns = [Column(c.title, own_name(c.title)) if c in bare else c for c in columns]
    columns = _distinct(source, _with_carbon(source, columns), given)
    for column, unit in zip(columns, units, strict=True):
        unit = unit or (split_unit(column.title)[1] if column.title.lower() in given else "")
        if meaning(unit) and not catalogue.unit(column.name) and f"({unit})" not in column.name:
            source.unnamed_units[column.name] = unit
    return columns


def convert(values: Floats, columns: Sequence[Column], differences: bool = False) -> Floats:
    """Bring a matrix to the catalogue's units, in place. Errors are differences."""
    for index, column in enumerate(columns):
        if (column.scale, column.offset) != (1.0, 0.0):
            values[:, index] *= column.scale
            values[:, index] += 0 if differences else column.offset
    return values


def median(numbers: Floats) -> float:
    """Of some hundred of a column's values, or NaN if it has none."""
    numbers = numbers[~np.isnan(numbers)]
    return float(np.median(numbers[:: max(len(numbers) // 500, 1)])) if len(numbers) else np.nan


def set_aside(source: Source, column: Column, units: str) -> Column:
    """As no known variable, since nothing decides between these units."""
    source.note(f"{column.title} may be in {units}, so is not {column.name} until `units` says")
    return Column(column.title, own_name(f"{column.title} ({units})"))


def own_name(title: str) -> str:
    """A title as the name of a variable that the catalogue does not know."""
    name = " ".join(re.sub(r"[\\\x00-\x1f\x7f]", " ", title).split())[:96].strip()
    name = f"_{name}" if not name or name[0] in "=+-@" else name
    try:
        return check_variable(name)
    except ValueError:
        return f"{name}_"


@lru_cache(maxsize=16)
def _by_neighbours(titles: tuple[str, ...]) -> tuple[dict[str, str], bool]:
    """Spellings that the other titles show to be another's, and whether Na, K and Cl are ions."""
    bare = [split_unit(title)[0] for title in titles]
    names = [catalogue.recognise(t, False) or "" for t in bare if t.lower() not in _DOUBTFUL_WORDS]
    gases = {"o3", "no", "nox", "so2"}.intersection(names)
    capitals = {
        t: t.capitalize() for t in bare if t.isupper() and t.capitalize() in catalogue.VARIABLES
    }
    if sum(len(title) == 2 and catalogue.is_element(title) for title in capitals) > 2:
        return capitals | ({"CO": "CO"} if gases else {}), False
    if any(FILTER_WORDS.get(title.lower()) in ("Al", "Si", "Fe", "Zn", "Pb") for title in bare):
        # Where iron is spelt out, so is calcium, and its ion is called an ion.
        return {t: FILTER_WORDS[t.lower()] for t in bare if t.lower() in FILTER_WORDS}, False
    if any(map(catalogue.is_element, names)):
        return {}, False
    if gases:
        return {"Co": "CO"}, True
    # A chromatogram's ions may be titled without their charges.
    places = [n for n, title in enumerate(bare) if catalogue.recognise(title) in IONS]
    within = len(places) > 4 and "NO2" in map(str.upper, bare[places[0] : places[-1]])
    return {"NO2": "NO2-", "no2": "NO2-"} if within else {}, True


def _column(
    source: Source,
    title: str,
    unit: str,
    given: str | None,
    stated: Mapping[str, str],
    fallbacks: list[tuple[str, str]],
    respelt: Mapping[str, str],
    ions: bool,
) -> Column:
    spelling, own_unit = split_unit(title)
    spelling = respelt.get(spelling, spelling)
    name, element = (given, "") if given else _recognise(spelling, source.options.kind, ions)
    if name in ("p", "P") and conversion(catalogue.VARIABLES["pressure"], own_unit or unit):
        name = "pressure"
    if name == "pm" and source.options.size_cut not in (None, "tsp"):
        name = str(source.options.size_cut).replace(".", "")
    variable = catalogue.lookup(name or "")
    if variable is None or not variable.unit:
        name = check_variable(given) if given else own_name(title)
        units = (stated.get(title.lower()), own_unit, unit, dict(reversed(fallbacks)).get("*"))
        source.other_units[name] = next((u for u in units if u and is_unit(u)), "")
        return Column(title, name)
    chosen = stated.get(title.lower()) or stated.get(variable.name.lower())
    in_file = own_unit if is_unit(own_unit) or not given or conversion(variable, own_unit) else ""
    # A logger numbers the members of an array, as in AirT(2), and gives their unit below.
    in_file = "" if (unit or given) and own_unit.isdigit() else in_file
    unit = chosen or in_file or unit.strip("-")
    if not unit:
        fitting = (u for names, u in fallbacks if fnmatchcase(variable.name, names))
        unit = next((u for u in fitting if conversion(variable, u)), "")
        implied = unit in source.usual_units and unit != stated.get("*")
        if implied and unit.endswith("g/m3") and variable.unit in ("ppb", "ppm"):
            source.note(
                "gases that state no unit are converted from mass, which this network reports "
                "(see `units` in the config)"
            )
    if not unit and not element:
        return Column(title, variable.name, assumed=True)
    if factors := conversion(variable, unit or catalogue.MASS, element):
        return Column(title, variable.name, *factors)
    if chosen or given:
        raise ValueError(f"column {title}: {unit!r} cannot be converted to {variable.unit}")
    kept = own_name(title if own_unit else f"{title} ({unit})")
    source.note(f"{kept} is not read as {variable.name}, which is in {variable.unit}")
    return Column(title, kept)


@lru_cache(maxsize=16384)
def _recognise(spelling: str, kind: str | None, ions: bool) -> tuple[str | None, str]:
    """The variable, and the element that it is given as."""
    if kind in _AXES and (match := NUMBERED.fullmatch(spelling)):
        return catalogue.member(_AXES[kind], float(match[1].replace(",", "."))), ""
    if ions and spelling.lower() == "tin":
        return None, ""
    if name := catalogue.recognise(spelling, ions):
        return name, ""
    match = _AS_ELEMENT.fullmatch(spelling)
    return (catalogue.recognise(match[1]), match[2].lower()) if match else (None, "")


def is_bare_carbon(column: Column) -> bool:
    return column.name in ("bc_880", "bc_637") and not re.search(r"880|6", column.title)


def _is_chemistry(names: list[str]) -> bool:
    """Ions beside organics are an ACSM's, and its black carbon comes from a photometer."""
    ions = ("so4" in names or "no3" in names) and "org" not in names
    return ions or any(map(catalogue.is_element, names))


def _with_carbon(source: Source, columns: list[Column]) -> list[Column]:
    """OC and EC must come from one split of the carbon, so a pair outranks a lone `EC`."""
    titles = {column.name: column.title for column in columns}
    pair = next((pair for pair in catalogue.CARBON_PAIRS if set(pair) <= titles.keys()), None)
    if pair is None or {"oc", "ec"} <= titles.keys():
        return columns
    source.note(
        f"oc and ec are the columns {titles[pair[0]]} and {titles[pair[1]]}; "
        "`columns` in the config chooses others"
    )
    names = dict(zip(pair, ("oc", "ec"), strict=True))
    names |= {name: f"{name}_other" for name in ("oc", "ec")}
    return [replace(column, name=names.get(column.name, column.name)) for column in columns]


def _distinct(source: Source, columns: list[Column], given: Mapping[str, str]) -> list[Column]:
    """Of columns that spell one variable, the most exact keeps it and the rest their titles."""

    def rank(index: int) -> tuple[bool, ...]:
        title = columns[index].title
        padded = not catalogue.spelt_plainly(split_unit(title)[0])
        exact = title.lower() not in given, title != columns[index].name, padded
        indoors = not re.match(r"(?i)at\b|air|amb|out", title)
        return *exact, indoors, "stp" in title.lower(), title[-1:] not in "+-"

    if len({column.name for column in columns}) == len(columns):
        return columns
    owners: dict[str, str] = {}
    columns, moved = list(columns), []
    for index in sorted(range(len(columns)), key=rank):
        column = columns[index]
        if column.name in owners:
            if column.title == owners[column.name] and catalogue.lookup(column.name):
                raise ValueError(
                    f"two columns are called {column.title}: map one by its number N from the "
                    f'left, as in columns = {{ "column N" = "{column.name}" }}, in the config'
                )
            name = own_name(column.title)
            if name in owners or catalogue.lookup(name):
                name = f"{name[:90]} ({index + 1})"
            if column.title == owners[column.name]:
                moved.append(f"a further column {column.title} is kept as {name}")
            else:
                moved.append(f"{owners[column.name]}, not {column.title}, is {column.name}")
            column = columns[index] = Column(column.title, name)
        owners[column.name] = column.title
    source.note("; ".join(moved[:8]))
    return columns
