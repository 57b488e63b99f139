"""What each simulated instrument reads, how often, and how late it reports."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...connectors.catalogue import member
from ...connectors.data.observations import Observations
from ...connectors.data.times import BEGINNING, DAY, FOREVER, HOUR, MINUTE, SECOND, Span
from ...models.arrays import Floats
from ...models.instruments.absorption import cross_section
from .atmosphere import MZ, WAVELENGTHS, Air, profiles
from .noise import noise, wander

SUPERSITE, CITY = "demo", "demo-city"
NETWORK = {
    "demo-harbour": 1.05,
    "demo-centre": 1.2,
    "demo-north": 1.1,
    "demo-east": 0.95,
    "demo-island": 0.8,
}
"""The city's other stations, each with its PM2.5 relative to the supersite's."""
DIAMETERS = np.geomspace(14.6, 685, 36).round(1)

Readings = dict[str, Floats]


@dataclass(frozen=True)
class Instrument:
    station: str
    name: str
    cadence: int
    truth: Callable[[Air], Readings]
    relative_error: float
    least_error: float
    delay: int = 0
    states_errors: bool = True
    running: Span = (BEGINNING, FOREVER)

    def samples(self, start: int, end: int) -> Observations:
        """Those that end after `start` and by `end`: true means over each interval, with noise."""
        start, end = max(start, self.running[0]), min(end, self.running[1])
        starts = np.arange(start // self.cadence, end // self.cadence) * self.cadence
        points = max(self.cadence // (15 * MINUTE), 1)
        within = (np.arange(points) * 2 + 1) * self.cadence // (2 * points)
        truth = self.truth(Air((starts[:, None] + within).ravel()))
        means = {name: true.reshape(-1, points).mean(axis=1) for name, true in truth.items()}
        data = Observations.of(starts, starts + self.cadence, means)
        sigma = self.relative_error * np.abs(data.values) + self.least_error
        values = data.values + sigma * noise(self.station + self.name, starts, sigma.shape[1])
        if "wd" in means:
            values[:, data.variables.index("wd")] %= 360
        errors = sigma.round(5) if self.states_errors else data.errors
        return replace(data, values=values.round(4), errors=errors)


def supersite_instruments(fast_since: int) -> list[Instrument]:
    """The PTR-MS's history before `fast_since` comes as 10-minute means, to keep the demo short."""
    here = partial(Instrument, SUPERSITE)
    plain = partial(here, states_errors=False)
    return [
        here("acsm", 30 * MINUTE, _acsm, 0.03, 0.004, MINUTE),
        here("ocec", HOUR, lambda air: {"oc": air.poc + air.soc, "ec": air.ec}, 0.08, 0.03, HOUR),
        here("marga", HOUR, _marga, 0.05, 0.01, 2 * HOUR),
        plain("ptrms", 2 * SECOND, _ptrms, 0.05, 0.01, running=(fast_since, FOREVER)),
        plain("ptrms", 10 * MINUTE, _ptrms, 0.005, 0.001, running=(BEGINNING, fast_since)),
        plain("smps", 5 * MINUTE, _smps, 0.05, 1.0, 10 * SECOND),
        plain("photometer", MINUTE, _photometer, 0.03, 0.02),
        plain("gases", 10 * MINUTE, _gases, 0.02, 0.1),
        plain("weather", 10 * MINUTE, _weather, 0.005, 0.01),
        plain("cims", HOUR, _cims, 0.08, 1000.0, 10 * MINUTE),
        here("filter", 12 * HOUR, _filter, 0.05, 0.002, 3 * DAY),
    ]


def network_instruments() -> list[Instrument]:
    return [
        Instrument(name, "pm", HOUR, partial(_pm, name, level), 0.03, 0.5, 5 * MINUTE, False)
        for name, level in ({SUPERSITE: 1.0} | NETWORK).items()
    ]


def _pm(station: str, level: float, air: Air) -> Readings:
    return {"pm25": level * air.pm25 * air.swing(station, 14, 0.1 * (station != SUPERSITE))}


def _acsm(air: Air) -> Readings:
    spectra = sum(np.outer(air.organics[name], profile) for name, profile in profiles().items())
    species = {"org": sum(air.organics.values()), "so4": air.so4, "no3": air.no3, "nh4": air.nh4}
    signals = {f"org_{mz}": signal for mz, signal in zip(MZ, np.transpose(spectra), strict=True)}
    return species | {"chl": 0.03 + 0.08 * air.burning} | signals


def _marga(air: Air) -> Readings:
    ions = {"so4": air.so4, "no3": air.no3, "nh4": air.nh4, "chl": 0.1 + 0.08 * air.burning}
    metals = {"na": 0.08 * air.dust, "k": 0.02 + 0.25 * air.burning, "ca": 0.06 * air.dust}
    gases = {
        "nh3": 2.5 * air.swing("nh3", 40, 0.3),
        "hno3": 0.3 + air.peak(14, 3),
        "hcl": 0.1 + 0.2 * air.peak(14, 3),
    }
    return ions | metals | {"mg": 0.015 * air.dust} | gases


def _ptrms(air: Air) -> Readings:
    return {
        "mz_33.033": 3 + 2 * air.haze + air.burning,
        "mz_42.034": 0.12 + 0.25 * air.burning,
        "mz_45.033": 0.6 * air.haze + 0.4 * air.traffic,
        "mz_59.049": 1 + 1.2 * air.haze,
        "isoprene": 0.05 + 0.8 * air.peak(13, 2.5),
        "benzene": 0.1 + 0.3 * air.traffic + 0.15 * air.burning,
        "toluene": 0.1 + 0.9 * air.traffic,
    }


def _smps(air: Air) -> Readings:
    def mode(diameter: Floats, width: float) -> Floats:
        spread = np.log10(width)
        distance = np.log10(DIAMETERS / diameter[:, None]) / spread
        return np.exp(-0.5 * distance**2) / (np.sqrt(2 * np.pi) * spread)

    # On clean days new particles form before noon, and grow through the afternoon.
    fresh = 9000 * air.peak(13, 2.5) * np.clip(1.1 - air.haze, 0, 1)
    number = fresh[:, None] * mode(np.clip(4 * air.hour - 28, 10, 60), 1.35)
    number += 3500 * air.traffic[:, None] * mode(np.full(len(fresh), 45.0), 1.7)
    aged = mode(150 * air.haze**0.12, 1.6)
    volumes = np.pi / 6 * (DIAMETERS / 1000) ** 3 * np.log10(DIAMETERS[1] / DIAMETERS[0])
    number += aged * ((air.pm1 / 1.5 - number @ volumes) / (aged @ volumes))[:, None]
    # A fault for the closure check to find: the inlet is partly blocked on 3 days in every 16.
    number[air.times // DAY % 16 < 3] *= 0.45
    return {member("dndlogdp", nm): n for nm, n in zip(DIAMETERS, number.T, strict=True)}


def _photometer(air: Air) -> Readings:
    channels = zip(WAVELENGTHS, air.absorption().T, strict=True)
    return {f"bc_{nm}": babs / cross_section(nm) for nm, babs in channels}


def _gases(air: Air) -> Readings:
    no, no2 = 0.5 + 6 * air.traffic**2, 4 + 13 * air.traffic
    o3 = (16 + 38 * air.peak(14.5, 3.5)) * air.haze**0.35
    return {"o3": o3, "no": no, "no2": no2, "nox": no + no2, "so2": 0.5 + 1.4 * air.haze}


def _weather(air: Air) -> Readings:
    # Haze comes with light wind from the north. The angle is folded once it has been averaged.
    direction = 560 - 105 * air.haze + 45 * wander("wind", air.times, 30)
    speed = (1.6 + 1.8 * air.peak(15, 4)) * air.swing("speed", 25, 0.3) / air.haze**0.5
    return {"temp": air.temp, "rh": air.rh, "ws": speed, "wd": direction}


def _cims(air: Air) -> Readings:
    sun, night = air.peak(13, 3), air.peak(1, 4)
    families = (
        (("C5H10N2O8", "C5H9NO6", "C5H8O5", "C4H7NO6"), 0.1 + 1.5 * sun),
        (("C10H16O9", "C10H14O7", "C10H15NO8", "C20H32O11"), 0.2 + 0.5 * night + 0.3 * sun),
        (("C7H10O6", "C8H12O7", "C6H8O6", "C9H14O7"), (0.2 + sun) * air.traffic),
        (("C6H11NO6", "C7H13NO6", "C8H15NO6", "C9H17NO6"), (0.3 + 0.6 * sun) * air.haze),
    )
    return {
        formula: 2e6 * level / rank
        for formulas, level in families
        for rank, formula in enumerate(formulas, 1)
    }


def _filter(air: Air) -> Readings:
    return {
        "levoglucosan": 0.2 * air.burning,
        "Cu": 0.03 * air.traffic + 0.002 * air.dust,
        "Fe": 0.12 * air.traffic + 0.15 * air.dust,
        "Si": 0.4 * air.dust,
        "Al": 0.14 * air.dust,
    }
