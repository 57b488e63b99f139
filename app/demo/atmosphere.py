"""The true state of the simulated air at any time. Masses are in µg/m³."""

from functools import cached_property

import numpy as np

from ...models.arrays import Floats, Times
from ...models.settings import HOUR
from .noise import wander

TIMEZONE, _UTC_OFFSET_HOURS = "Asia/Hong_Kong", 8
K1, K2 = 1.8, 0.55
"""POC/EC and SOC/sulfate."""
MZ = np.array([12, 13, 15, 18, *range(24, 28), 29, 30, 31, 37, 38, *range(41, 46), *range(48, 101)])
WAVELENGTHS = np.array([370, 470, 520, 590, 660, 880, 950])
OPTICS = {"traffic": (1.0, 7.5), "biomass": (2.0, 9.0)}
"""Each source's Ångström exponent, and its MAC at 880 nm in m²/g."""

# Invented spectra: the marker ions of each source, on a tail that falls at its own rate.
_MARKERS = {
    "HOA": (60, {27: 4, 29: 4, 41: 8, 43: 10, 55: 9, 57: 8, 67: 3, 69: 5, 71: 4,
                 81: 3, 83: 3, 85: 2, 95: 2, 97: 2}),
    "BBOA": (35, {15: 4, 27: 3, 29: 8, 41: 4, 42: 3, 43: 7, 44: 4, 55: 3, 57: 2, 60: 4.5, 73: 2.5}),
    "OOA": (16, {12: 2, 15: 3, 27: 2, 29: 5, 41: 2, 42: 2.5, 43: 6, 44: 19, 45: 1.5, 55: 1.5}),
}  # fmt: skip
_OM_PER_OC = {"HOA": 1.3, "BBOA": 1.6, "OOA": 2.0}


def profiles() -> dict[str, Floats]:
    """Each organic source's spectrum over `MZ`, summing to one."""
    found = {}
    for name, (fall, markers) in _MARKERS.items():
        signal = 0.9 * np.exp(-(MZ - 12) / fall) + [markers.get(mz, 0.0) for mz in MZ]
        signal[MZ == 18] = signal[MZ == 44]
        found[name] = signal / signal.sum()
    return found


class Air:
    def __init__(self, times: Times) -> None:
        self.times = times
        self.hour = (times / HOUR + _UTC_OFFSET_HOURS) % 24

    def swing(self, name: str, hours: float, spread: float) -> Floats:
        return np.exp(spread * wander(name, self.times, hours))

    def peak(self, hour: float, width: float) -> Floats:
        """A daily bump in local time, 1 at its top."""
        return np.exp(-0.5 * (((self.hour - hour + 12) % 24 - 12) / width) ** 2)

    @cached_property
    def haze(self) -> Floats:
        """Regional pollution, about 1. Its highs are the city's episodes."""
        by_chance = 0.45 + 1.9 / (1 + np.exp(1.6 - 2.2 * wander("haze", self.times, 170)))
        # The air also stagnates every 12 days, so that any fortnight has an episode.
        hours_off = (self.times / HOUR) % 288 - 144
        return np.maximum(by_chance, 2.35 * np.exp(-0.5 * (hours_off / 22) ** 2))

    @cached_property
    def traffic(self) -> Floats:
        rush = 0.35 + 1.1 * self.peak(8, 1.6) + 0.9 * self.peak(18.5, 2)
        return rush * self.swing("traffic", 20, 0.4)

    @cached_property
    def burning(self) -> Floats:
        return (0.2 + 1.2 * self.peak(22, 2.5)) * self.swing("burning", 50, 0.55) * self.haze**0.5

    @cached_property
    def dust(self) -> Floats:
        return self.swing("dust", 60, 0.6)

    @cached_property
    def so4(self) -> Floats:
        return 4.0 * self.haze * self.swing("sulfate", 30, 0.15)

    @cached_property
    def no3(self) -> Floats:
        return 1.5 * self.haze * (0.6 + self.peak(5, 4)) * self.swing("nitrate", 25, 0.3)

    @property
    def nh4(self) -> Floats:
        return 18.04 * (0.95 * 2 * self.so4 / 96.06 + self.no3 / 62.0)

    @property
    def soot(self) -> dict[str, Floats]:
        return {"traffic": 0.75 * self.traffic, "biomass": 0.35 * self.burning}

    @property
    def ec(self) -> Floats:
        return self.soot["traffic"] + self.soot["biomass"]

    @property
    def poc(self) -> Floats:
        return K1 * self.ec

    @property
    def soc(self) -> Floats:
        return K2 * self.so4

    @property
    def organics(self) -> dict[str, Floats]:
        carbon = {
            "HOA": K1 * self.soot["traffic"],
            "BBOA": K1 * self.soot["biomass"],
            "OOA": self.soc,
        }
        return {name: _OM_PER_OC[name] * mass for name, mass in carbon.items()}

    @property
    def pm1(self) -> Floats:
        return sum(self.organics.values()) + self.so4 + self.no3 + self.nh4 + self.ec

    @property
    def pm25(self) -> Floats:
        return self.pm1 + 1.2 * self.dust

    @property
    def temp(self) -> Floats:
        return 19 + 6 * self.peak(14, 4) + 2.5 * wander("temp", self.times, 200)

    @property
    def rh(self) -> Floats:
        return 78 - 24 * self.peak(14, 4) + 12 * np.tanh(wander("rh", self.times, 90))

    def absorption(self) -> Floats:
        """Mm⁻¹, a column a wavelength."""
        spectra = np.array([mac * (WAVELENGTHS / 880.0) ** -aae for aae, mac in OPTICS.values()])
        return np.column_stack([self.soot[name] for name in OPTICS]) @ spectra
