"""Paths and frames, as Python users give them. A frame goes through the readers as a file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, TypeAlias

import pandas as pd

from ...connectors import catalogue
from ..cli.wildcards import matching_paths, one_path
from .frame_times import AS_SAMPLED, stale_ends, zone_of

FileOrFrame: TypeAlias = str | PathLike[str] | pd.DataFrame
FilesOrFrames: TypeAlias = FileOrFrame | Sequence[FileOrFrame] | Mapping[str, pd.DataFrame]


class FrameFile(type(Path())):
    """A frame saved as Parquet. Messages call it by its name, and not by its passing place."""

    instrument: str | None = None
    """The instrument by whose rules it has already been read."""
    checked: bool = False
    """It comes from the store, so its corrections have been made."""
    zone: str | None = None
    """That of its times, unless it is UTC."""

    def __str__(self) -> str:
        return self.stem

    def __fspath__(self) -> str:
        return super().__str__()


class GivenFiles:
    def __init__(self, folder: Path) -> None:
        self._folder, self._names = folder, Counter[str]()

    def one(self, given: Any) -> Path:
        return as_path(given) if isinstance(given, str | PathLike) else self._saved(given)

    def several(self, given: Any) -> list[Path]:
        """A mapping gives its frames the names that files would have."""
        if isinstance(given, str | PathLike):
            return matching_paths(Path(given))
        if isinstance(given, Mapping):
            return [self._saved(frame, str(name)) for name, frame in given.items()]
        if isinstance(given, Iterable) and not hasattr(given, "shape"):
            return [path for each in given for path in self.several(each)]
        return [self._saved(given)]

    def _saved(self, frame: Any, name: str | None = None) -> FrameFile:
        if not isinstance(frame, pd.DataFrame | pd.Series):
            raise TypeError(f"a pandas frame is needed here, not {type(frame).__name__}")
        name = name or str(frame.attrs.get("instrument", "frame"))
        if Path(name).name != name:
            raise ValueError(f"{name!r} cannot name a frame, as it could not name a file")
        self._names[name] += 1
        name += f"-{self._names[name]}" if self._names[name] > 1 else ""
        file = FrameFile(mkdtemp(dir=self._folder), f"{name}.parquet")
        file.instrument, file.checked = frame.attrs.get("instrument"), "checked" in frame.attrs
        table = _as_table(frame, name)
        if not frame.attrs.get(AS_SAMPLED) and (sign := stale_ends(table)):
            raise ValueError(
                f"{name}: {sign}. After resampling or shifting, drop the column `end`, or move it "
                f"with the index. If the times are right, set attrs[{AS_SAMPLED!r}] = True"
            )
        file.zone = zone_of(table)
        Path(file).write_bytes(table.to_parquet(index=False, compression=None))
        return file


@contextmanager
def frames_as_files() -> Iterator[GivenFiles]:
    with TemporaryDirectory() as folder:
        yield GivenFiles(Path(folder))


def as_path(given: str | PathLike[str]) -> Path:
    return one_path(Path(given))


def _as_table(given: pd.DataFrame | pd.Series, name: str) -> pd.DataFrame:
    """Only columns, of plain types, under titles that state what `attrs` says of their units."""
    units = dict(given.attrs.get("units", {}))
    frame = _with_index_as_columns(pd.DataFrame(given))
    frame.attrs = {}
    if frame.columns.has_duplicates:
        raise ValueError(
            f"{name}: two columns are called {frame.columns[frame.columns.duplicated()][0]}"
        )
    titles = {title: _title(str(title), units.get(title)) for title in frame}
    for title, kind in frame.dtypes.items():
        if pd.api.types.is_object_dtype(kind):
            frame[title] = frame[title].astype("str")
        elif pd.api.types.is_timedelta64_dtype(kind):
            frame[title], titles[title] = frame[title].dt.total_seconds(), f"{title} (s)"
    return frame.rename(columns=titles)


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    index = frame.index
    if isinstance(index, pd.PeriodIndex):
        return frame.assign(start=index.to_timestamp(), end=(index + 1).to_timestamp())
    if isinstance(index, pd.TimedeltaIndex):
        frame = frame.rename_axis("elapsed")
    elif isinstance(index, pd.DatetimeIndex) and index.name is None:
        frame = frame.rename_axis("start")
    row_numbers = index.name is None and index.dtype.kind in "iu"
    return frame.reset_index(drop=row_numbers or frame.index.name in frame.columns)


def _title(title: str, unit: str | None) -> str:
    """A variable that the catalogue lacks is never converted, and would only change its name."""
    convertible = catalogue.recognise(title) or title.lower() in ("t", "time", "elapsed")
    return f"{title} ({unit})" if unit and convertible and unit != catalogue.unit(title) else title
