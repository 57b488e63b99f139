"""Which of a feed's variables a setting or an edit names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TypeVar

import numpy as np

from ...connectors import catalogue
from ...connectors.data.observations import Bools
from ..config.station import StationConfig

T = TypeVar("T")


def matching(names: Iterable[str], patterns: Sequence[str]) -> Bools:
    """Which names fit any of these names, patterns such as `bc_*`, or spellings such as `BC6`."""
    names = tuple(names)
    found = {name for pattern in patterns for name in _named(pattern, names)}
    return np.fromiter((name in found for name in names), bool)


def unmatched(names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    names = tuple(names)
    return sorted({pattern for pattern in patterns if not _named(pattern, names)})


def idle_settings(stated: Iterable[str], station: StationConfig, name: str) -> dict[str, str]:
    """What the feed lacks, by the key that names it. A range may be of a derived variable."""
    config = station.instrument(name)
    stated, kind = list(stated), config.kind
    derived = [name for name, one in catalogue.DERIVED.items() if kind in one.kinds]
    derived += [catalogue.member("babs", nm) for nm in catalogue.members("bc", stated).values()]
    derived += ["n_total"] * (kind in catalogue.SIZERS)
    idle = {
        ("calibrations", "calibrate"): unmatched(stated, config.calibrated_variables),
        ("checks.ranges", "check"): unmatched([*stated, *derived], config.checks.ranges),
    }
    return {
        key: f"no variable {', '.join(names)} to {verb}"
        for (key, verb), names in idle.items()
        if names
    }


def own_names(names: Iterable[str], spellings: Iterable[str]) -> tuple[str, ...]:
    """The names that these stand for. One that fits none stays, for its user to complain of."""
    names = tuple(names)
    return tuple(dict.fromkeys(name for one in spellings for name in _named(one, names) or [one]))


def own_name(names: Iterable[str], spelling: str) -> str:
    """The same for a setting that names one variable."""
    found = own_names(names, [spelling])
    return found[0] if len(found) == 1 else spelling


def by_variable(names: Iterable[str], settings: Mapping[str, T]) -> dict[str, T]:
    """Each variable's setting. Its name wins over a spelling, and that over a pattern."""
    names = tuple(names)
    keys = sorted(settings, key=lambda key: (key in names, not _is_pattern(key)))
    return {name: settings[key] for key in keys for name in _named(key, names)}


def _is_pattern(text: str) -> bool:
    return "*" in text or "?" in text


@lru_cache(maxsize=256)
def _named(spelling: str, names: tuple[str, ...]) -> list[str]:
    if spelling in names:
        return [spelling]
    title = re.sub(r" *[(\[][^()]*/[^()]*[)\]]$", "", spelling)
    meant = _meanings(title)
    found = [name for name in names if name in meant or fnmatchcase(name, spelling)]
    if found or catalogue.describe(title):
        return found
    # CO is no cobalt, even on a feed that lacks the gas.
    if not meant:
        found = [name for name in names if fnmatchcase(name.lower(), title.lower())]
    return found if found or _is_pattern(title) else _as_instruments_title(title, names)


def _meanings(title: str) -> set[str]:
    """A bare K is an ion or an element, and a MARGA's SO2 is by mass."""
    found = {name for ions in (True, False) if (name := catalogue.recognise(title, ions))}
    found |= {title.lower()} & catalogue.DERIVED.keys()
    return found | {"so2_mass"} if "so2" in found else found


def _as_instruments_title(title: str, names: tuple[str, ...]) -> list[str]:
    """The feed's wavelengths tell its model: BC6 is 880 nm on an AE33, and 590 on a BC 1054."""
    from ...connectors.formats.parsing.sheets.raw_table import key as title_key

    key, own = title_key(title), catalogue.members("bc", names).keys()
    for channels, columns in _declared_columns():
        if not channels or own <= channels:
            spelt = (m.expand(name) for p, name in columns.items() if (m := re.fullmatch(p, key)))
            if (name := next(spelt, "")) in names:
                return [name]
            if name and channels:
                break
    return []


@lru_cache(maxsize=1)
def _declared_columns() -> list[tuple[set[str], Mapping[str, str]]]:
    """The readers' patterns of titles, with their channels of black carbon. Fewest first."""
    from ...connectors.formats.detect import formats
    from ...connectors.formats.parsing.layout import Layout

    declared = (one.columns for one in formats() if isinstance(one, Layout))
    pairs = [(set(catalogue.members("bc", columns.values())), columns) for columns in declared]
    return sorted(pairs, key=lambda pair: len(pair[0]))
