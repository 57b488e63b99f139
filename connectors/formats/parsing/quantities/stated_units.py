"""What a table says of its units in other places than its titles."""

import re
from dataclasses import replace

import numpy as np
from msgspec import structs

from ....catalogue import MASS, VARIABLES, is_housekeeping, lookup, recognise
from ...reading import listing
from ..layout import Layout
from ..sheets.raw_table import RawTable, key
from .units import conversion, is_concentration, is_unit

_FILLER = re.compile(
    r"(?i)\b(?:units?|is|are|in|and|all|given|reported|deg(?:rees?)?(?= [cfk]))\b|[#,;:=()\[\]]|\.$"
)
# After a number, a unit is that number's.
_AMOUNT = re.compile(
    r"(?i)(?<![\w/])(?<!\d )([pnuµμm](?:g|eq|mol)(?: ?[CSN])?(?: ?/ ?|[ .·](?=\w+\^?[-−⁻]))"
    r"(?:[ns]?m|cm|l|kg|mol)(?:\^?[-−⁻]?[123¹²³])?|[unm]gm-?3|pp[bmt]v?)(?!\w)"
)
OF_OTHER_NUMBERS = re.compile(
    r"(?i)limit|\blod\b|\bmdl\b|precision|resolution|range|guideline|conver|factor|offset"
    r"|standard\b(?! (cond|temp|time))|exceed|uncertaint|accuracy"
).search
_OF_ALL = re.compile(
    r"(?i)^\W*(?:(?:conc\w*\.? |measurement |data )?units?|concentrations?|einheit|unit[éàa])"
    r"\W+$|(?:^\W*|\ball (?:\w+ )?|[.:] )(?:concentrations|values|units|data|results) "
    r"(?:are )?(?:\w+ed |given )?in\W+$"
).search
_GROUPS = {
    r"\belements|metals": "xrf",
    r"\bgas(es|eous)": "gases",
    r"\b(an|cat)?ions\b": "marga",
    r"partic|aerosol|dust|staub|\bpm\b": "pm",
}


def with_stated_units(table: RawTable, layout: Layout, lines: list[str]) -> Layout:
    """A clause's one unit is that of the variables or the group that it names, or of all."""
    source, plain = table.source, layout.name == Layout.name
    stated = {} if layout.only else _stated_units(table, "\n".join(lines))
    strangers = {title.lower() for title in table.titles if len(title) > 2 and not recognise(title)}
    general, loose = set(), set()
    for line in (line for line in lines if _AMOUNT.search(line) and not OF_OTHER_NUMBERS(line)):
        for clause in _clauses(line):
            units, words = set(_AMOUNT.findall(clause)), _AMOUNT.sub(" ", clause)
            single = len(units) == 1 and all(map(is_concentration, units))
            if single and _OF_ALL(words):
                general |= units
            elif single and (names := _spoken_of(words)):
                stated = (dict.fromkeys(names, units.pop()) if plain else {}) | stated
            elif not strangers.intersection(re.findall(r"[\w.-]+", words.lower())[:1]):
                loose |= units - {*stated.values()}
    if len(general) == 1 and not layout.units and "*" not in source.options.units:
        layout = replace(layout, units={"*": general.pop()})
        source.note(f"columns with no unit are in {layout.units['*']}, as a title line says")
    bare = {recognise(t): t for t, unit in zip(table.titles, table.units, strict=True) if not unit}
    for name in (name for name in stated if name in bare):
        source.note(f"{name} with no unit is in {stated[name]}, as a title line says")
    if plain and not layout.units and not source.options.units:
        open_to_doubt = {name: t for name, t in bare.items() if name and name not in stated}
        _refuse_other_units(list(open_to_doubt.values()), general | loose)
        if len(loose) == 1 and open_to_doubt.keys() & {"o3", "no", "no2", "nox", "so2"}:
            _take_for_gases(table, loose.pop())
    return replace(layout, units={**stated, **layout.units} | stated)


def _clauses(line: str) -> list[str]:
    """A comma parts two statements only if a unit ends the first, as lists have commas too."""
    marked = re.sub(f"({_AMOUNT.pattern[4:]}[)\\]]?)(?:,| and )", r"\1;", line, flags=re.IGNORECASE)
    parts = re.split(r"(?i);|\. |\b(?:except|apart from)\b", marked)
    # An exception whose unit is not given leaves the rule in doubt.
    vague = "except" in line.lower() and not _AMOUNT.search(parts[-1])
    return [f"{part} mostly" for part in parts] if vague else parts


def _take_for_gases(table: RawTable, unit: str) -> None:
    """A heading's unit seldom holds for CO, whose size then tells."""
    source = table.source
    for name in ("ppb", "ug/m3"):
        same = conversion(VARIABLES["o3"], unit) == conversion(VARIABLES["o3"], name)
        if same and not source.options.gases_in:
            source.options = structs.replace(source.options, gases_in=name)
            source.note(f"gases with no unit are taken to be in {unit}, as the file names it")


def _spoken_of(line: str) -> list[str]:
    """Short words are more often no names: `at`, `no`, `As`."""
    words = [word.strip(".") for word in re.findall(r"[\w.+-]+", line)]
    named = [recognise(word) for word in words if len(word) > 2 or word.isupper()]
    kinds = {kind for words, kind in _GROUPS.items() if re.search(f"(?i){words}", line)}
    grouped = [name for name, one in VARIABLES.items() if kinds.intersection(one.kinds)]
    # Where no other element shows it to be one, a bare K is read as the ion.
    grouped += ["na", "k", "mg", "ca", "chl"] * ("xrf" in kinds)
    variables = (lookup(name) for name in (*named, *grouped) if name and not is_housekeeping(name))
    return [one.name for one in variables if one and conversion(one, MASS)]


def _refuse_other_units(titles: list[str], units: set[str]) -> None:
    """For masses that would pass as µg/m³. Gases have rules of their own."""
    others = sorted(
        unit
        for unit in units
        if not unit.lower().startswith("pp") and conversion(VARIABLES["pm"], unit) != (1, 0)
    )
    masses = [t for t in titles if (one := lookup(recognise(t) or "")) and one.unit == MASS]
    if others and masses:
        raise ValueError(
            f"a title line or the name speaks of {listing(others)}, and {listing(masses)} state no "
            f'unit: set it, as in units = {{ "{masses[0]}" = "ug/m3" }}, in the config'
        )


def _stated_units(table: RawTable, remarks: str) -> dict[str, str]:
    """The variables' units in lines such as `Pressure: 690 mmHg` or `NO and NO2 in ppm`."""
    units = {}
    for line in re.sub(r"(?<=\d),(?=\d)", ".", remarks).replace(" m-3", "/m3").splitlines():
        words, number = [], None
        for word in _FILLER.sub(" ", line).split():
            if re.fullmatch(r"-?\d+(\.\d+)?", word):
                number = float(word)
            elif not is_unit(word):
                words, number = [*words[:8], word] if number is None else [word], None
            else:
                names = [recognise(w) or recognise(w.removesuffix("s")) for w in words]
                names = names if all(names) else [recognise(" ".join(words))]
                units |= {name: word for name in names if name and _fits(table, name, word, number)}
                words, number = [], None
    return units


def _fits(table: RawTable, name: str, unit: str, number: float | None) -> bool:
    """A setting of 760 mmHg says nothing of a column whose numbers are nearer to 1013."""
    factors = (variable := lookup(name)) and variable.unit and conversion(variable, unit)
    if not factors or number is None:
        return bool(factors)
    columns = [n for n, title in enumerate(table.titles) if recognise(title) == name]
    cells = np.arcsinh(100 * table.thinned().parse(columns[:1])[0])
    said, converted = np.arcsinh([100 * number, 100 * (number * factors[0] + factors[1])])
    return bool(np.nansum(abs(cells - said)) < np.nansum(abs(cells - converted)))


def with_unit_columns(table: RawTable, layout: Layout) -> Layout:
    """UK-AIR follows each column of values with its status and unit, in one column or two.

    A table's only column of units speaks for the others too.
    """
    beside = table.find_all(r"(units?|status(units?)?)\d*")
    plain = table.find_all(r"units?\d*")
    places = {key(title): index for index, title in enumerate(table.titles)}
    named = {
        n: places.get(re.sub("units?$", "", table.keys[n])) for n in table.find_all(".+units?")
    }
    named = {column: owner for column, owner in named.items() if owner is not None}
    for column in {*beside, *named}:
        before = (c for c in range(column, -1, -1) if c not in beside)
        owner = next(before, column) if column in beside else named[column]
        cells = table.text(column).unique()[:100].tolist()
        words = {word for cell in cells for word in cell.split() if is_concentration(word)}
        units = set(cells) - {"", "-"} if column in plain or column not in beside else words
        # The method in brackets may change, as from ugm-3 (TEOM FDMS) to ugm-3 (BAM).
        units = {re.sub(r"(?<=\S) *\(.*", "", unit) for unit in units}
        if len(units) > 1:
            raise ValueError(f"{table.titles[owner]} changes its unit: {listing(sorted(units))}")
        for unit in units:
            table.units[owner] = unit
            if plain == [column] and not is_concentration(unit) and _AMOUNT.fullmatch(unit):
                table.units = [own or unit for own in table.units]
            elif plain == [column] and is_concentration(unit):
                layout = replace(layout, units={**layout.units, "*": unit})
    return layout
