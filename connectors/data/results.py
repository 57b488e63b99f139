"""Rows of a result table, with the state that each must show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .observations import Bools, Floats, Observations, Rows, pick_columns


@dataclass(frozen=True)
class Results:
    """Values and errors in `data`, one row for each start. `labels` are columns of text."""

    data: Observations
    final: Bools
    coverage: Floats
    """The share of each cell's interval that valid samples cover."""
    labels: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        data: Observations,
        final: Bools | bool,
        coverage: Floats | float = 1.0,
        labels: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build from a coverage for each cell, for each row, or for all."""
        shares = np.asarray(coverage, np.float64)
        return cls(
            data,
            np.broadcast_to(np.asarray(final, bool), len(data)),
            np.broadcast_to(shares[:, None] if shares.ndim == 1 else shares, data.values.shape),
            {name: np.asarray(texts, object) for name, texts in (labels or {}).items()},
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of(Observations.empty(), True)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """All rows in order of start, over all variables and labels."""
        parts = [part for part in parts if len(part)]
        if len(parts) <= 1:
            return parts[0] if parts else cls.empty()
        data = Observations.concat([part.data for part in parts])
        order = np.argsort(np.concatenate([part.data.start for part in parts]), kind="stable")
        names = dict.fromkeys(name for part in parts for name in part.labels)
        return cls(
            data,
            np.concatenate([part.final for part in parts])[order],
            np.concatenate([part.select(data.variables).coverage for part in parts])[order],
            {name: np.concatenate([part.label(name) for part in parts])[order] for name in names},
        )

    def __len__(self) -> int:
        return len(self.data)

    def label(self, name: str) -> np.ndarray:
        """One column of text, all empty if it is absent."""
        return self.labels[name] if name in self.labels else np.full(len(self), "", object)

    def take(self, rows: Rows) -> Self:
        labels = {name: texts[rows] for name, texts in self.labels.items()}
        return type(self)(self.data.take(rows), self.final[rows], self.coverage[rows], labels)

    def between(self, start: int, end: int) -> Self:
        """The rows that start in a span."""
        return self.take(slice(*np.searchsorted(self.data.start, [start, end])))

    def select(self, names: Sequence[str]) -> Self:
        if tuple(names) == self.data.variables:
            return self
        coverage = pick_columns(self.coverage, self.data.variables, names, 0.0)
        return type(self)(self.data.select(names), self.final, coverage, self.labels)
