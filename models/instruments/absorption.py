"""Light absorption from a filter photometer, and its dependence on wavelength."""

import numpy as np

from ..arrays import Floats

CROSS_SECTIONS = {370: 18.47, 470: 14.54, 520: 13.14, 590: 11.58, 660: 10.35, 880: 7.77, 950: 7.19}
"""The m²/g with which an AE33 turns absorption into black carbon, by wavelength in nm."""
MAAP_WAVELENGTH, MAAP_CROSS_SECTION = 637, 6.6 * 1.05
"""A MAAP divides by 6.6 m²/g, and its lamp is at 637 nm where the firmware assumes 670."""


def cross_section(wavelength: float) -> float:
    """The MAAP's mass absorption cross-section in m²/g, or the AE33's, which goes as 1/λ."""
    if wavelength == MAAP_WAVELENGTH:
        return MAAP_CROSS_SECTION
    return CROSS_SECTIONS.get(round(wavelength), CROSS_SECTIONS[880] * 880 / wavelength)


def absorption(black_carbon: Floats, wavelengths: Floats, harmonisation: float = 1.0) -> Floats:
    """Absorption in Mm⁻¹ from black carbon in µg/m³, one column a wavelength in nm.

    b(λ) = BC(λ)·σ(λ) / H, where H is the network's factor for the filter tape.

    >>> absorption(np.array([[2.0]]), np.array([880.0]))
    array([[15.54]])
    """
    return black_carbon * np.array([cross_section(nm) for nm in wavelengths]) / harmonisation


def angstrom_exponent(babs: Floats, wavelengths: Floats) -> Floats:
    """The α of b ∝ λ^−α for each row, by least squares on the logarithms.

    NaN channels are left out. A row has no exponent if fewer than two remain, or if one is not
    positive: the signal is then within the noise, and dropping that channel would bias the fit.

    >>> angstrom_exponent(np.array([[4.0, 1.0]]), np.array([440.0, 880.0])).round(9)
    array([2.])
    """
    babs = np.asarray(babs, np.float64)
    n, x, y, xx, xy = np.zeros((5, *babs.shape[:-1]))
    with np.errstate(divide="ignore", invalid="ignore"):
        for channel, nm in enumerate(wavelengths):
            present = ~np.isnan(babs[..., channel])
            log_b = np.log(np.where(present, babs[..., channel], 1.0))
            log_nm = present * np.log(nm / 550)
            n, x, y = n + present, x + log_nm, y + log_b
            xx, xy = xx + log_nm**2, xy + log_nm * log_b
        exponent = (x * y - n * xy) / (n * xx - x**2)
    return np.where((n >= 2) & np.isfinite(exponent), exponent, np.nan)
