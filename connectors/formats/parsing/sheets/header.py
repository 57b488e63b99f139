"""Finding a plain table among title lines, remarks and a row of units."""

import re
from itertools import accumulate, islice, pairwise, takewhile

import numpy as np

from .... import catalogue
from ...reading import MAX_COLUMNS, Source, listing
from ..quantities.columns import split_unit
from ..quantities.units import conversion, is_concentration, is_unit
from .grid import HEAD, Grid
from .numbers import MISSING_WORDS, NUMBER
from .raw_table import RawTable

# The first columns are enough to tell a header from data.
_LOOK = 24
_IS_NUMBER = re.compile(NUMBER).fullmatch
_IS_TIME_UNIT = re.compile(r"(?i)s|secs?|seconds|mins?|minutes|h|hrs?|hours|d|days").fullmatch
_IS_TIME = re.compile(r"\d{1,4}( ?[-/. ] ?)(\d\d?|[A-Za-z]{3,9})\1\d|\d\d?:\d\d").match

# Seconds before their thousandths, or a date before its hour.
_SPLIT_STAMP = r":\d\d:\d\d,\d{3},|\d[-/.]\w{1,3}[-/.]\d+,\d{1,4},"
_TITLES_TIME = re.compile(r"(?i)time|dat[aeu]|start|end|utc|fecha|\bh?ora|heure|zeit").search


def find_table(source: Source, grid: Grid) -> RawTable:
    """The header is the row that has words where the rows below have numbers or times."""
    if not len(grid):
        raise ValueError("the file is empty")
    header = _find_header(grid)
    header = _last_section(grid, header) or header
    if header is None:
        first = int(np.argmax(grid.width >= np.median(grid.width)))
        titles = [f"column {n + 1}" for n in range(len(grid.row(first, MAX_COLUMNS + 1)))]
        return RawTable.of(source, titles, grid.take(slice(first, None)))
    return table_below(source, grid, header)


def table_below(source: Source, grid: Grid, header: int) -> RawTable:
    """The table whose titles are in row `header`."""
    titles = grid.row(header, MAX_COLUMNS + 1)
    below = grid.row(header + 1, len(titles)) if header + 1 < len(grid) else []
    units = below if _is_units(below) or _is_units_below(grid, header) else []
    # Diameters or masses may stand a row above the titles of the columns before them.
    second = below and not any(map(is_value, [*below, *titles[: len(below)]]))
    second = second and not units and _is_axis(titles)
    if second:
        titles[: len(below)] = below
    ruled = bool(below) and all(re.fullmatch("[-=]{4,}", cell) for cell in below)
    first = header + 1 + bool(units or second or ruled)
    if not units and not second:
        units, first = _units_further_off(grid, header, first)
    if header and not second:
        titles = _under_species(source, grid.row(header - 1, len(titles) + 1), titles)
    rows = grid.take(slice(first, None))
    titles[0] = titles[0].removeprefix("#").strip() or titles[0]
    if (surplus := _surplus_time_title(titles, rows)) is not None:
        del titles[surplus], units[surplus : surplus + 1]
    rows = _without_repeats(rows, grid, header)
    if (untitled := _untitled_field(source, titles, rows)) is not None:
        titles.insert(untitled, "")
        units.insert(untitled, "")
    table = RawTable.of(source, titles, rows)
    table.units[: len(units)] = [unit.strip("()[] ") for unit in units]
    return table


def _under_species(source: Source, above: list[str], titles: list[str]) -> list[str]:
    """Titles such as `mean` and `stdev`, joined to the species in the row above them."""
    above = [cell.strip("-") for cell in above]
    if not 1 < len(above) <= len(titles) or any(map(is_value, above)):
        return titles
    # A label such as `Species:` opens a remark, whose cells are not those of the columns.
    if above[0] and not _TITLES_TIME(above[0]):
        return titles
    above += [""] * (len(titles) - len(above))
    own = [title for title in titles if title]
    if repeated := len(set(own)) < len(own):
        # A merged cell has its text over the first of its columns.
        merged = list(accumulate(above, lambda left, cell: str(cell or left)))
        above = [
            wide if titles.count(t) > 1 else cell
            for wide, cell, t in zip(merged, above, titles, strict=True)
        ]
    pairs = {
        n: (a, t)
        for n, (a, t) in enumerate(zip(above, titles, strict=True))
        if a and t and not _TITLES_TIME(t)
    }
    species = {a for a, _ in pairs.values() if catalogue.recognise(split_unit(a)[0])}
    if not species or any(catalogue.recognise(split_unit(t)[0]) for _, t in pairs.values()):
        return titles
    if len(species) == 1 and not repeated:
        # The titles may then be stations.
        source.note(f"{species.pop()} stands above the titles, and is not taken as part of them")
        return titles
    # Without a colon, the count `NO2 N` would be NO₂ as nitrogen.
    joined = {n: f"{a}{':' * (len(t) == 1)} {t}" for n, (a, t) in pairs.items()}
    source.note(f"two rows of titles are joined: {listing(list(joined.values()))}")
    return [joined.get(n, title) for n, title in enumerate(titles)]


def _units_further_off(grid: Grid, header: int, first: int) -> tuple[list[str], int]:
    """A row of units among further rows of titles, and the first row of the table's body."""
    width = len(grid.row(header, MAX_COLUMNS + 1))
    below = takewhile(lambda n: not any(map(is_value, grid.row(n, _LOOK))), range(first, len(grid)))
    for index in (*islice(below, 4), *range(header)[-1:]):
        row = grid.row(index, width)
        placed = index > header or (len(row) == width and not row[0])
        if placed and _is_units(row) and any(map(is_concentration, row)):
            return row, max(first, index + 1)
    return [], first


def _surplus_time_title(titles: list[str], rows: Grid) -> int | None:
    """`Date` and `Time` may stand over one cell that holds both, which shifts every later title."""
    pairs = list(pairwise(map(str.lower, titles[:_LOOK])))
    if ("date", "time") not in pairs:
        return None
    time = pairs.index(("date", "time")) + 1
    first = [rows.row(index) for index in range(min(len(rows), 8))]
    dates, times = ([row[n] for row in first if len(row) > time] for n in (time - 1, time))
    clocked = any(re.search(r"\d[ T]+(?!0?0:00)\d\d?:\d\d", date) for date in dates)
    if not clocked or any(map(_IS_TIME, times)) or any(len(row) >= len(titles) for row in first):
        return None
    if (rows.width[:HEAD] == len(titles) - 1).any():
        return time
    # A spreadsheet pads the short rows, so only the last column's emptiness is left as a sign.
    numbers = [float(cell.replace(",", ".")) for cell in times if _IS_NUMBER(cell)]
    shifted = numbers and (numbers != sorted(numbers) or catalogue.recognise(titles[-1]))
    if shifted or all(len(cell) > 5 and _is_word(cell) for cell in times):
        raise ValueError(
            f"the column Time holds {times[0]!r}, so Date and Time may title one cell: "
            "delete the title Time if they do, and else give it another name"
        )
    return None


def _untitled_field(source: Source, titles: list[str], rows: Grid) -> int | None:
    """The place of a field that all rows have too many: last, or first as R names its rows."""
    count = len(titles)
    if not len(rows) or np.mean(rows.width[:HEAD] == count + 1) < 0.8:
        return None
    first = [rows.row(n, count + 1) for n in np.flatnonzero(rows.width[:24] == count + 1).tolist()]
    # An empty last field needs no title, and a row that alone fills it is damaged.
    mapped = f"column {count + 1}" in source.mapped
    full = [row for row in first if len(row) > count or mapped]
    if 2 * len(full) <= len(first):
        return None
    if _may_be_split(full, rows.separator == "," and source.options.decimal != "."):
        return None
    # Among numbers, any column may be the one without a title, unless the user maps the last.
    last = mapped or all(_is_word(r[count]) for r in full)
    for place in (count, 0) if last else (0,):
        if all(_lines_up([*titles[:place], "", *titles[place:]], row) for row in full):
            return place
    return None


def _may_be_split(rows: list[list[str]], commas: bool) -> bool:
    """Whether two fields may be one stamp, or, if `commas` divide them, 12,5 or 1,013.2."""
    texts = [f",{','.join(row)}," for row in rows]
    pointed = any(re.search(r",-?\d*\.\d+,", text) for text in texts)
    split = r",-?\d\d?,0\d\d[.,]|,[1-9],\d{3}[.,]" if pointed else r",-?\d+,\d+,"
    patterns = (_SPLIT_STAMP, split) if commas else (_SPLIT_STAMP,)
    return any(all(re.search(pattern, text) for text in texts) for pattern in patterns)


def _lines_up(titles: list[str], row: list[str]) -> bool:
    """Whether the times stand under titles of times, and only numbers follow them."""
    timed = [n for n, cell in enumerate(row) if _IS_TIME(cell)]
    clocks = [n for n, title in enumerate(titles) if _TITLES_TIME(title)]
    if not timed or not {*timed} <= {*clocks} or clocks[0] != timed[0]:
        return False
    return not any(_is_word(row[n]) for n in range(timed[-1], len(row)) if titles[n])


def _without_repeats(rows: Grid, grid: Grid, header: int) -> Grid:
    """Drop the header where joined files repeat it. One in another order would be misread."""
    titles = grid.row(header)
    column = next(index for index, title in enumerate(titles) if title)
    suspect = rows.column(column).among(title for title in titles if title and not is_value(title))
    if not suspect.any():
        return rows
    keep = np.ones(len(rows), bool)
    for index in np.flatnonzero(suspect)[:MAX_COLUMNS].tolist():
        cells = rows.row(index)
        keep[index] = cells != titles
        if keep[index] and len(set(cells) & set(titles)) > max(len(cells) / 2, 1):
            raise ValueError(f"line {rows.lines[index]} starts a table with other columns")
    return rows.take(keep)


def _find_header(grid: Grid) -> int | None:
    count = len(grid)
    probes = {count * n // 8 for n in range(4, 8)} | {count - 1}
    sample = [grid.row(index, _LOOK) for index in probes]
    width = max(map(len, sample))
    body = [row for row in sample if 2 * len(row) > width]
    valued = {index for row in body for index, cell in enumerate(row) if is_value(cell)}
    candidates: list[tuple[int, int, int]] = []
    fullest = (0, 0)
    for index in range(min(count, HEAD)):
        row = grid.row(index, _LOOK)
        filled = sum(map(bool, row))
        fullest = max(fullest, (filled, -index))
        words = sum(_is_word(row[column]) for column in valued if column < len(row))
        # pandas and R leave the title of the first column empty.
        untitled = bool(words and not row[0] and 0 in valued)
        if 2 * (words + untitled) > len(valued) or (words and _is_axis(row)):
            titled = candidates and candidates[-1][2] == index - 1
            units = _is_units(row) or (titled and _is_units_below(grid, index - 1))
            if not units and 2 * filled >= width:
                candidates.append((words, filled, index))
        elif candidates and 2 * len(row) > width and not words and any(map(is_value, row)):
            break
    if candidates:
        return max(candidates)[2]
    row = grid.row(-fullest[1], _LOOK)
    return -fullest[1] if row and (_is_axis(row) or not any(map(is_value, row))) else None


def _last_section(grid: Grid, header: int | None) -> int | None:
    """The header of a report's dated rows, if `header` is only that of a list in its preamble."""
    last = np.sort(grid.width[-5:])
    width = last[len(last) // 2]
    if header is not None and grid.width[header] == width:
        return None
    fitting = grid.width == width
    opens = np.flatnonzero(fitting[1:-1] & ~fitting[:-2] & fitting[2:])[:_LOOK] + 1
    for top in opens[opens > (header or 0)].tolist()[::-1]:
        titles, row = grid.row(top, _LOOK), grid.row(top + 1, _LOOK)
        if len(titles) > 1 and not any(map(is_value, titles)) and any(map(_IS_TIME, row)):
            above = [grid.row(n, _LOOK) for n in range(header or 0, min(top, HEAD))]
            # Samples above it, or its own titles, show that files have been joined.
            joined = any(
                any(map(_IS_TIME, cells[:1])) or 2 * len({*cells} & {*titles}) > len(titles)
                for cells in above
            )
            dated = sum(any(map(_IS_TIME, cells)) for cells in above)
            return None if joined or dated > fitting[top + 1 :].sum() else top
    return None


def is_value(cell: str) -> bool:
    return bool(_IS_NUMBER(cell) or _IS_TIME(cell))


def _is_word(cell: str) -> bool:
    return cell.lower().strip("-=") not in MISSING_WORDS and not is_value(cell)


def _is_axis(row: list[str]) -> bool:
    """Whether a row's numbers rise, as masses or diameters do in a header."""
    numbers = [float(cell.replace(",", ".")) for cell in row if _IS_NUMBER(cell)]
    rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
    return rising and not any(map(_IS_TIME, row))


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row[:_LOOK] if cell and cell != "-"]
    if any(map(is_value, cells)):
        return False
    if not cells:
        return "-" in row
    # Only oC is degrees, and OC is carbon.
    named = (c for c in cells if c not in ("OC", "oc"))
    units = sum(c[0] in "([" or ((len(c) > 1 or c == "%") and is_unit(c)) for c in named)
    return units > 0 and 2 * units >= len(cells) - 1


def _is_units_below(grid: Grid, header: int) -> bool:
    """Right below titles, one known unit over numbers is enough, if the row names no variable."""
    if header + 2 >= len(grid):
        return False
    titles, row = grid.row(header, _LOOK), grid.row(header + 1, _LOOK)
    if sum(map(bool, row)) > sum(map(bool, titles)) or any(map(is_value, row)):
        return False
    if any(catalogue.recognise(cell) for cell in row if len(cell) > 1 and not is_unit(cell)):
        return False
    above = [catalogue.lookup(catalogue.recognise(title) or "") for title in titles]
    # A lone letter is a unit only under a variable that can have it.
    fitting = [
        one and one.unit and conversion(one, cell) for one, cell in zip(above, row, strict=False)
    ]
    known = [
        n for n, cell in enumerate(row) if is_unit(cell) and (cell[1:] or any(fitting[n : n + 1]))
    ]
    if known and row[0] == titles[0] and _TITLES_TIME(row[0]) and row != titles:
        return True
    first = next((n for n, cell in enumerate(row) if cell), None)
    known += [first] if first is not None and _IS_TIME_UNIT(row[first]) else []
    # A logger may open with events that hold no values.
    beneath = range(header + 2, min(header + _LOOK, len(grid)))
    return any(is_value(grid.cell(index, column)) for column in known for index in beneath)
