"""Positive matrix factorization, with or without bounds on the profiles."""

from .fit import apportion, factorise, fit_pmf, fit_resamples
from .problem import Bounds, PmfResult, prepare
from .solver import Cells, Options
from .starts import random_profiles

__all__ = [
    "Bounds",
    "Cells",
    "Options",
    "PmfResult",
    "apportion",
    "factorise",
    "fit_pmf",
    "fit_resamples",
    "prepare",
    "random_profiles",
]
