"""The posterior of K1 and K2, for one group or many."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..extras import require_extra
from ..settings.soc import SocSettings
from .quadrature import integrate_groups

MAX_R_HAT, MIN_ESS = 1.01, 400


@dataclass(frozen=True)
class Ratios:
    """Posterior means and standard deviations. R-hat and ESS are NaN unless PyMC sampled."""

    k1: float
    k1_err: float
    k2: float
    k2_err: float
    correlation: float
    r_hat: float
    ess: float


def fit_ratios(values: Any, errors: Any, settings: SocSettings | None = None) -> Ratios:
    """K1 = POC/EC and K2 = SOC/tracer of one group.

    `values` and `errors` (one sigma) have a row a sample and the columns OC, EC and tracer, in
    µg/m³. Rows with a missing value are left out.

    >>> ratios = fit_ratios([[3.0, 1.0, 4.0], [5.0, 2.0, 4.0]], np.full((2, 3), 0.01))
    >>> round(ratios.k1, 2), round(ratios.k2, 2)
    (2.0, 0.25)
    """
    values, errors = np.asarray(values, np.float64), np.asarray(errors, np.float64)
    if values.ndim != 2 or values.shape[1] != 3 or errors.shape != values.shape:
        raise ValueError("values and errors must both have the columns OC, EC and tracer")
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    if not len(rows):
        raise ValueError("no sample has OC, EC and the tracer together")
    if not (np.isfinite(errors[rows]) & (errors[rows] > 0)).all():
        raise ValueError("every value needs a positive, finite error")
    samples = np.ascontiguousarray(np.hstack([values, errors**2]))
    fitted = fit_groups(samples, rows, np.array([0, len(rows)]), settings or SocSettings())
    return Ratios(*fitted[0].tolist())


def fit_groups(samples: Floats, members: Ints, offsets: Ints, settings: SocSettings) -> Floats:
    """A row for each group, with the fields of `Ratios`."""
    if settings.sampler == "pymc" and len(members):
        require_extra("pymc")
        from .mcmc import sample_groups

        return sample_groups(samples, members, offsets, prior_of(settings), settings)
    moments = integrate_groups(samples, members, offsets, prior_of(settings))
    return np.hstack([moments, np.full((len(moments), 2), np.nan)])


def convergence_warning(values: Mapping[str, Floats]) -> str | None:
    """What is wrong with the `r_hat` and `ess` of some rows, if PyMC made them."""
    if not len(values.get("r_hat", ())):
        return None
    r_hat, ess = values["r_hat"].max(), values["ess"].min()
    if r_hat <= MAX_R_HAT and ess >= MIN_ESS:
        return None
    return (
        f"PyMC has not converged in every group: R-hat is up to {r_hat:.3f} (limit {MAX_R_HAT}) "
        f"and ESS down to {ess:.0f} (limit {MIN_ESS}). Take more draws."
    )


def prior_of(settings: SocSettings) -> Floats:
    rows = [(*settings.k1_prior, *settings.k1_bounds), (*settings.k2_prior, *settings.k2_bounds)]
    return np.array(rows, np.float64)
