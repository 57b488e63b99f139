"""Reading a large file a piece at a time, with the result of reading it whole.

A text or Parquet file goes to its usual reader in excerpts. Each has the file's head, lines from
all over the file, and one stretch with a margin around it. The reader thus settles dates, units and
lengths on the evidence of the whole file. The excerpts must prove that it did: each has to give the
same notes, and the same samples as its neighbour where they meet. Otherwise the file is read whole.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..data import pieces
from ..data.observations import Observations
from ..data.pieces import Pieces, Scratch
from ..read_options import ReadOptions
from . import read_file, refusing
from .detect import read_any
from .instruments import ptrms
from .parsing.sheets.open_file import PARQUET, OpenFile
from .reading import MAX_PROBLEMS, Problem, Reading, Source
from .row_blocks import Block, ParquetRows, Rows, TextRows, WholeOnlyError

_LINE_NUMBER = re.compile(r"(?<=(?<!')line )\d+|(?<=as lines )\d+|(?<=\d and )\d+(?= do)")
_HEAD_LINES, _HEAD_BYTES, _LEAST_HEAD_LINES = 400, 2**16, 48
_SPREAD_LINES, _SHARED_LINES, _OUTLINE_ROWS = 64, 48, 100
# In the second, the margins hold all of the hour that autumn repeats, at a row a second.
_PIECES_AND_MARGINS = ((1, 128), (4, 4096))


class LargeReading(NamedTuple):
    reading: Reading
    """With `pieces`, it has only an outline: the first rows, and a value of each variable."""
    pieces: Pieces | None = None


class _Excerpt(NamedTuple):
    reading: Reading
    lines: np.ndarray
    """The line of the file that each sample stands in."""
    own: range
    """The lines that it answers for."""
    choices: object

    def within(self, first: int, stop: int) -> Observations:
        return self.reading.observations.take((self.lines >= first) & (self.lines < stop))


def read_in_pieces(path: Path, options: ReadOptions, scratch: Scratch) -> LargeReading:
    with refusing(path):
        if ptrms.is_ionicon(file := OpenFile(Source(path.name, options), path)):
            kept = Pieces(scratch, ptrms.hdf5_pieces(file))
            return LargeReading(ptrms.hdf5_reading(file.source, _outline(kept)), kept)
        rows = ParquetRows(path) if file.magic == PARQUET else TextRows(path)
        piece = pieces.CELLS_A_PIECE
        is_large = rows.cells > piece and not file.is_hdf5
        for factor, margin in _PIECES_AND_MARGINS if is_large else ():
            try:
                with suppress(WholeOnlyError):
                    return _joined(_excerpts(rows, options, factor * piece, margin), scratch)
            except ValueError:
                # The whole file has the last word, if it is small enough to be asked.
                if not rows.fits_whole:
                    raise
                break
    return LargeReading(read_file(path, options))


def _joined(excerpts: Iterator[_Excerpt], scratch: Scratch) -> LargeReading:
    kept, notes, problems, count, before = Pieces(scratch), {}, [], 0, None
    for excerpt in excerpts:
        data = excerpt.within(excerpt.own.start, excerpt.own.stop)
        goes_back = len(kept) and len(data) and data.start[0] <= kept.start[-1]
        if goes_back or (before and not _agree(before, excerpt)):
            raise WholeOnlyError
        kept.add(data)
        notes |= dict.fromkeys(excerpt.reading.notes)
        problems += excerpt.reading.problems[: MAX_PROBLEMS - len(problems)]
        count, before = count + excerpt.reading.problem_count, excerpt
    if not before or not len(kept):
        raise WholeOnlyError
    stations = dict.fromkeys(before.reading.stations, _outline(kept))
    remarks = {"notes": tuple(notes), "problems": tuple(problems), "problem_count": count}
    return LargeReading(replace(before.reading, stations=stations, **remarks), kept)


def _agree(one: _Excerpt, other: _Excerpt) -> bool:
    shared = other.own.start - _SHARED_LINES, other.own.start + _SHARED_LINES
    a, b = one.within(*shared), other.within(*shared)
    return (
        one.choices == other.choices
        and len(a) > 0
        and all(
            np.array_equal(getattr(a, name), getattr(b, name), equal_nan=True)
            for name in ("start", "end", "values", "errors")
        )
        and all(np.array_equal(a.flagged([c]), b.flagged([c])) for c in {*a.flags, *b.flags})
    )


def _outline(kept: Pieces) -> Observations:
    rows, seen = [], np.zeros(len(kept.variables), bool)
    for data in kept:
        filled = ~np.isnan(data.values) & ~seen
        firsts = filled.argmax(axis=0)[filled.any(axis=0)]
        opening = np.arange(min(len(data), max(_OUTLINE_ROWS - sum(map(len, rows)), 0)))
        rows.append(data.take(np.union1d(opening, firsts)))
        seen |= filled.any(axis=0)
        if seen.all() and sum(map(len, rows)) >= _OUTLINE_ROWS:
            break
    return Observations.concat(rows)


def _excerpts(rows: Rows, options: ReadOptions, cells: int, margin: int) -> Iterator[_Excerpt]:
    witnesses, places, stretches = _survey(rows, cells)
    blocks, held, first = (block for block, _ in rows.blocks(cells)), witnesses[:0], 1
    for own in stretches:
        low = max(own.start - margin, 1)
        held, first = held[low - first :], low
        while first + len(held) < own.stop + margin and (block := next(blocks, None)):
            held = rows.joined([held, block])
        near = held[: own.stop + margin - first]
        early, late = np.searchsorted(places, (first, first + len(near))).tolist()
        numbers = np.concatenate([places[:early], np.arange(len(near)) + first, places[late:]])
        lines = rows.joined([witnesses[:early], near, witnesses[late:]])
        yield _read_excerpt(rows, options, lines, numbers, own)


def _survey(rows: Rows, cells: int) -> tuple[Block, np.ndarray, list[range]]:
    """The lines that every excerpt has, their numbers, and the stretches."""
    witnesses, places, stretches, passed = [], [], [range(1)], 0.0
    spread = np.linspace(0, 1, _SPREAD_LINES, endpoint=False)
    for block, reached in rows.blocks(cells):
        count, within = len(block), (spread - passed) / (reached - passed)
        chosen = within[(within >= 0) & (within < 1)] * count
        if not passed:
            fitting = _HEAD_BYTES * count // (block.nbytes + 1)
            head = np.clip(fitting, _LEAST_HEAD_LINES, _HEAD_LINES)
            chosen = np.append(chosen, np.arange(head))
        if (passed := reached) >= 1:
            chosen = np.append(chosen, count - np.arange(1, 4))
        chosen = np.unique(chosen.clip(0, count - 1).astype(np.int64))
        stretches.append(range(stretches[-1].stop, stretches[-1].stop + count))
        witnesses.append(block.take(chosen))
        places.append(chosen + stretches[-1].start)
    return rows.joined(witnesses), np.concatenate(places), stretches[1:]


def _read_excerpt(
    rows: Rows, options: ReadOptions, lines: Block, numbers: np.ndarray, own: range
) -> _Excerpt:
    first, stop = (np.searchsorted(numbers, (own.start, own.stop)) + 1).tolist()
    file = rows.opened(source := Source(rows.path.name, options, watched=range(first, stop)), lines)
    try:
        reading = read_any(file)
    except ValueError as error:
        raise ValueError(_renumbered(str(error), numbers)) from None
    if len(reading.stations) > 1 or reading.instruments or len(source.sample_lines) != 1:
        raise WholeOnlyError
    data, (starts, found) = reading.observations, source.sample_lines[0]
    if not np.array_equal(data.start, starts) or found.max() > len(numbers):
        raise WholeOnlyError

    notes = {note for note in reading.notes if note not in source.notes_of_cells}
    choices = reading.format, reading.kind, reading.volume, *reading.stations, data.variables, notes
    problems = tuple(
        Problem(int(numbers[problem.line - 1]), _renumbered(problem.reason, numbers))
        for problem in reading.problems
    )
    return _Excerpt(replace(reading, problems=problems), numbers[found - 1], own, choices)


def _renumbered(text: str, numbers: np.ndarray) -> str:
    """With the file's numbers for the lines that it names."""
    return _LINE_NUMBER.sub(lambda found: str(numbers[min(int(found[0]), len(numbers)) - 1]), text)
