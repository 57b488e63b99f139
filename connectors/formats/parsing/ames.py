"""The header that NASA Ames 1001 files share, EBAS and ICARTT among them."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...data.observations import Floats
from ..reading import MAX_COLUMNS
from .clocks.stamps import NO_TIME, midnights
from .sheets.grid import SPACES, Text
from .sheets.numbers import NUMBER
from .sheets.open_file import OpenFile
from .sheets.raw_table import RawTable

_OPENING = re.compile(r'\W*(\d{2,5})[\s,;"]+1001(?:[\s,;"]+(?:v\w+)?)*', re.IGNORECASE)


def ames_opening(head: list[str]) -> int | None:
    lines = (line[:200].strip(",;") for line in head[:10])
    return next((n for n, line in enumerate(lines) if _OPENING.fullmatch(line)), None)


def is_ebas(file: OpenFile) -> bool:
    if (opening := ames_opening(file.head)) is None:
        return False
    header = file.text.lines[: opening + int(re.findall(r"\d+", file.head[opening])[0])]
    return bool(header.matches(r"^\W*(data definition\s*:.*ebas|end_time of meas.*days)").any())


@dataclass(frozen=True)
class AmesFile:
    origin: int
    """Midnight UTC of the day that times count from."""
    step: float
    axis: str
    descriptions: list[str]
    comments: list[str]
    table: RawTable
    scales: Floats
    missing: Floats

    @classmethod
    def parse(cls, file: OpenFile) -> Self:
        source, text, opening = file.source, file.text, ames_opening(file.head) or 0
        length = int(re.findall(r"\d+", text.head(opening + 1)[-1])[0])
        lines = [line.strip(' \t,;"') for line in text.head(opening + length)[opening:]]
        try:
            count = int(lines[9])
            if not 0 < count <= MAX_COLUMNS:
                raise ValueError
            year, month, day = (np.array([int(n)]) for n in re.findall(r"\d+", lines[6][:40])[:3])
            scales, missing = _list(lines[10], count), _list(lines[11], count)
            special = 12 + count
            origin, step = int(midnights(year, month, day)[0]), float(_list(lines[7], 1)[0])
            # Without the counts of comments, the titles show that the header ends where it says.
            counted = not lines[special].isdigit() and re.match(r"start_?time\W+end", lines[-1])
            if not counted:
                normal = special + 1 + int(lines[special])
                counted = normal + 1 + int(lines[normal]) == length
            if not counted or length != len(lines) or origin == NO_TIME:
                raise ValueError
        except (ValueError, IndexError, OverflowError):
            raise ValueError(
                f"the NASA Ames header is not the {length} lines in the order that the format "
                "fixes: lines were added, lost or changed"
            ) from None
        body = Text(text.lines[opening + length :])
        first = next((line for line in body.head(20) if line.strip()), "")
        spaced = len(re.findall(r"\d\s+[-\d]", first)) >= count
        grid = text.grid(SPACES if spaced else body.separator, skip=opening + length)
        descriptions = lines[12:special]
        titles = [re.split("[,;\t]", line)[0].strip(' "') for line in (lines[8], *descriptions)]
        table = RawTable.of(source, titles, grid)
        return cls(origin, step, lines[8], descriptions, lines[special:], table, scales, missing)

    def comment(self, label: str) -> str:
        """What follows a label such as `Timezone:` in the comments."""
        pattern = re.compile(rf'{label}\s*:[\s,;"]*(.*)', re.IGNORECASE)
        return next((m[1] for line in self.comments if (m := pattern.match(line))), "")

    def numbers(self, *marks: float) -> tuple[Floats, Floats]:
        """The first column and the others, with NaN for each one's missing value and for marks."""
        numbers = self.table.numbers(range(len(self.table.titles)))
        values = numbers[:, 1:]
        for mark in (self.missing, *marks):
            values[values == mark] = np.nan
        if (self.scales != 1).any():
            values *= self.scales
        return numbers[:, 0], values


def _list(line: str, count: int) -> Floats:
    cells = re.split(r'[\s,;"]+', line)
    if len(cells) != count:
        cells = [cell.replace(",", ".") for cell in re.findall(NUMBER, line)]
    if len(cells) != count:
        raise ValueError
    return np.array([float(cell) for cell in cells])
