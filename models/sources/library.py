"""What published profiles say of each kind of source.

A profile f, summing to one over the m/z in hand, is taken as asinh(f / softening): a logarithm
for peaks, and linear near zero. There it has a Student t distribution about its kind's centre.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular

from ..arrays import Floats, Ints
from .kinds import BBOA, FRESH_OOA, KINDS, LO_OOA, MO_OOA, OTHER, SMOKY_OOA, kind_named

STATISTICS = files("supersite.models.sources") / "library.json"
MARKERS = (41, 43, 44, 55, 57, 60, 73)
SOFTENING = 0.6
"""As a share of the mean published profile at that m/z."""
PATTERNS = 16
POOLED = 12
"""How many profiles' worth of a kind's scatter is borrowed from all kinds."""
OWN = 0.3
"""The share of the patterns' variance that is given to single m/z instead."""
AGEING = 0.5
"""How far BBOA may lie towards MO-OOA, as smoke oxidises and few published profiles show it."""
TWINS = 0.997
"""Profiles with a higher cosine come from one site, or one was held to the other."""
FREEDOM = 5.0
"""Of the Student t distribution."""
SMOKY_F60, FRESH_F44 = 0.0135, 0.1


@dataclass(frozen=True)
class Prior:
    """Distributions of profiles over a record's `columns`, the marker ions first."""

    columns: Ints
    markers: int
    kinds: Ints
    """The kind of each distribution. They are the kinds in order, then any given profiles."""
    softening: Floats
    centres: Floats
    covariance: Floats

    @property
    def typical(self) -> Floats:
        return _shares(np.sinh(self.centres) * self.softening)

    @cached_property
    def whitening(self) -> Floats:
        """The inverse of each covariance's Cholesky factor."""
        factors, one = np.linalg.cholesky(self.covariance), np.eye(len(self.columns))
        return np.array([solve_triangular(f, one, lower=True) for f in factors], order="C")

    def log_densities(self, profiles: Floats) -> Floats:
        """(profile, distribution, at the markers | at all m/z), but for a constant."""
        ratio = _shares(profiles[:, self.columns])[:, None] / self.softening
        white = np.einsum("cij,acj->aci", self.whitening, np.arcsinh(ratio) - self.centres)
        slopes = np.einsum("cjj->cj", self.whitening) / np.hypot(1, ratio) / self.softening
        ends = np.array([self.markers, len(self.columns)])
        stretch, distance = (
            part.cumsum(axis=2)[..., ends - 1] for part in (np.log(slopes), white**2)
        )
        return stretch - (FREEDOM + ends) / 2 * np.log1p(distance / FREEDOM)

    def with_given(self, names: Sequence[str], profiles: Floats) -> Self:
        """Also one about each of these profiles, as wide as its kind's."""
        shares = _shares(profiles[:, self.columns])
        off = np.arcsinh(shares[:, None] / self.softening) - self.centres
        distance = (off * np.linalg.solve(self.covariance, off[..., None])[..., 0]).sum(axis=2)
        nearest = (distance + np.linalg.slogdet(self.covariance)[1]).argmin(axis=1)
        named = np.array([kind_named(name) for name in names])
        own = np.where((named == OTHER) & bool(self.markers), nearest, named)
        kinds = np.concatenate([self.kinds, own])
        centres = np.vstack([self.centres, np.arcsinh(shares / self.softening[own])])
        softening, covariance = self.softening[kinds], self.covariance[kinds]
        return type(self)(self.columns, self.markers, kinds, softening, centres, covariance)


@dataclass(frozen=True)
class Library:
    mz: Ints
    softening: Floats
    centres: Floats
    """(kind, m/z), transformed."""
    patterns: Floats
    """(kind, pattern, m/z): the leading ways in which sites differ."""
    scatter: Floats
    """(kind, m/z): the standard deviation beside the patterns."""

    @classmethod
    def derive(cls, names: Sequence[str], mz: Ints, profiles: Floats) -> Self:
        """From published profiles (profile, m/z), NaN where a paper gives no value."""
        kind = np.array([kind_named(name) for name in names])
        shares = np.maximum(profiles, 0) / np.nansum(profiles, axis=1, keepdims=True)
        for number in np.unique(kind):
            own = shares[kind == number]
            usual = np.nanmedian(np.vstack([own, np.nanmedian(shares, axis=0)]), axis=0)
            shares[kind == number] = np.where(np.isnan(own), usual, own)
        shares = _shares(shares)
        kind[(kind == LO_OOA) & (shares[:, mz == 60][:, 0] > SMOKY_F60)] = SMOKY_OOA
        kind[(kind == LO_OOA) & (shares[:, mz == 44][:, 0] < FRESH_F44)] = FRESH_OOA
        unit = shares / np.linalg.norm(shares, axis=1, keepdims=True)
        weights = 1 / (unit @ unit.T > TWINS).sum(axis=1)
        softening = SOFTENING * np.average(shares, axis=0, weights=weights)
        h = np.arcsinh(shares / softening)
        # Any other source is expected to look like some published one.
        members = np.array([(kind == number) | (number == OTHER) for number in range(len(KINDS))])
        counts = members * weights
        centres = counts @ h / counts.sum(axis=1, keepdims=True)
        pooled = np.cov((h - centres[kind]).T, aweights=weights)
        patterns, scatter = [], []
        for centre, count in zip(centres, counts, strict=True):
            own = ((h - centre).T * count) @ (h - centre)
            covariance = (own + POOLED * pooled) / (count.sum() - 1 + POOLED)
            covariance *= 1 + 1 / count.sum()
            variances, directions = np.linalg.eigh(covariance)
            leading = (directions * np.sqrt(np.abs(variances) * (1 - OWN))).T[-PATTERNS:]
            patterns.append(leading)
            scatter.append(np.sqrt(np.diag(covariance) - (leading**2).sum(axis=0)))
        return cls(mz, softening, centres, np.array(patterns), np.array(scatter))

    def to_document(self) -> dict[str, Any]:
        digits = {"softening": 7}
        return {k: np.round(v, digits.get(k, 3)).tolist() for k, v in vars(self).items()}

    def over(self, mz: Ints) -> Prior:
        """For profiles at these m/z, of which the library may lack some."""
        _, columns, own = np.intersect1d(mz, self.mz, return_indices=True)
        marker = np.isin(mz[columns], MARKERS)
        columns, own = (part[np.argsort(~marker, kind="stable")] for part in (columns, own))
        held = _shares(np.sinh(self.centres) * self.softening)[:, own].sum(axis=1, keepdims=True)
        patterns = self.patterns[:, :, own]
        covariance = patterns.transpose(0, 2, 1) @ patterns
        covariance += self.scatter[:, own, None] ** 2 * np.eye(len(own))
        aged = AGEING * (self.centres[MO_OOA] - self.centres[BBOA])[own]
        covariance[BBOA] += np.outer(aged, aged)
        softening, kinds = self.softening[own] / held, np.arange(len(KINDS))
        return Prior(columns, int(marker.sum()), kinds, softening, self.centres[:, own], covariance)


@cache
def published() -> Library:
    document = json.loads(STATISTICS.read_bytes())
    return Library(*(np.array(document[field.name]) for field in fields(Library)))


def _shares(profiles: Floats) -> Floats:
    return profiles / np.maximum(profiles.sum(axis=1, keepdims=True), 1e-300)
