"""Closure: the same aerosol as two instruments weigh it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..instruments.collection_efficiency import non_refractory_mass
from ..instruments.ion_balance import ANIONS, CATIONS, MAJOR_IONS
from ..settings.closure import ClosureSettings

SALT_DENSITY, CHLORIDE_DENSITY, SOOT_DENSITY = 1.75, 1.52, 1.77
"""g/cm³ of ammonium sulfate and nitrate, ammonium chloride, and black carbon."""
CLEAN_AIR = 1.0
"""µg/m³ under which a ratio shows only noise."""

Columns = Mapping[str, Floats]


@dataclass(frozen=True)
class Pair:
    roles: tuple[str, ...]
    """The instruments that it needs. The last one is the reference."""
    quantity: str = "mass"
    same_quantity: bool = False
    """False where the first is only a part of the reference."""


PAIRS = {
    "acsm_smps": Pair(("acsm", "smps"), "volume", True),
    "acsm_marga": Pair(("acsm", "marga"), "sulfate, nitrate and ammonium", True),
    "acsm_marga_so4": Pair(("acsm", "marga"), "sulfate", True),
    "acsm_pm25": Pair(("acsm", "pm")),
    "smps_pm25": Pair(("smps", "pm")),
    "marga_pm25": Pair(("marga", "pm")),
    "marga_ocec_pm25": Pair(("marga", "ocec", "pm")),
}


@dataclass(frozen=True)
class Comparison:
    """Two series in µg/m³."""

    first: Floats
    second: Floats

    @property
    def ratio(self) -> Floats:
        """NaN in clean air, and infinite where only the first sees anything."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.where(self.second > 0, self.first / self.second, np.inf)
        return np.where(np.maximum(self.first, self.second) >= CLEAN_AIR, ratio, np.nan)


def non_refractory_volume(species: Columns, organic_density: float) -> Floats:
    """µm³/cm³ of the ACSM's species in µg/m³, whose volumes add."""
    salts = sum(species[name] for name in MAJOR_IONS) / SALT_DENSITY
    chloride = np.nan_to_num(species.get("chl", 0.0)) / CHLORIDE_DENSITY
    return species["org"] / organic_density + salts + chloride


def compare(
    feeds: Mapping[str, Columns], settings: ClosureSettings | None = None
) -> dict[str, Comparison]:
    """Each of `PAIRS` that the feeds allow, all on the same hours and volume of air.

    `feeds` holds variables by role: `acsm`, `smps`, `marga`, `ocec`, `photometer` and `pm`.
    Black carbon, which an ACSM does not see, is added to its mass where it is measured.

    >>> feeds = {"smps": {"volume": np.array([8.0])}, "pm": {"pm25": np.array([15.0])}}
    >>> compare(feeds)["smps_pm25"].ratio
    array([0.8])
    """
    settings = settings or ClosureSettings()

    def has(role: str, *names: str) -> bool:
        return all(name in feeds.get(role, ()) for name in names)

    acsm, smps, marga, ocec = (feeds.get(role, {}) for role in ("acsm", "smps", "marga", "ocec"))
    soot = _soot(feeds)
    found: dict[str, Comparison] = {}
    parts: dict[str, Floats] = {}
    if has("acsm", "org", *MAJOR_IONS):
        parts["acsm"] = mass = non_refractory_mass(acsm) + soot
        if has("smps", "volume"):
            volume = non_refractory_volume(acsm, settings.organic_density) + soot / SOOT_DENSITY
            density = mass / np.where(volume > 0, volume, np.nan)
            density = np.where(density > 0, density, settings.particle_density)
            found["acsm_smps"] = Comparison(mass, smps["volume"] * density)
    for name, ions in (("acsm_marga", MAJOR_IONS), ("acsm_marga_so4", ("so4",))):
        if has("acsm", *ions) and has("marga", *ions):
            first, second = (np.sum([feed[ion] for ion in ions], axis=0) for feed in (acsm, marga))
            found[name] = Comparison(first, second)
    if has("smps", "volume"):
        parts["smps"] = smps["volume"] * settings.particle_density
    if has("marga", *MAJOR_IONS):
        parts["marga"] = _ion_mass(marga)
        if has("ocec", "oc", "ec"):
            carbon = settings.organic_mass_per_carbon * ocec["oc"] + ocec["ec"]
            parts["marga_ocec"] = parts["marga"] + carbon
    for name, part in parts.items() if has("pm", "pm25") else ():
        found[f"{name}_pm25"] = Comparison(part, feeds["pm"]["pm25"])
    return found


def efficiency_against_smps(feeds: Mapping[str, Columns], settings: ClosureSettings) -> Floats:
    """The ACSM's volume before its efficiency `ce` was applied, over the SMPS's without soot."""
    seen = non_refractory_volume(feeds["acsm"], settings.organic_density)
    present = feeds["smps"]["volume"] - _soot(feeds) / SOOT_DENSITY
    return Comparison(seen, present).ratio * feeds["acsm"]["ce"]


def _soot(feeds: Mapping[str, Columns]) -> Floats:
    return np.nan_to_num(feeds.get("photometer", {}).get("bc_880", np.zeros(1)))


def _ion_mass(ions: Columns) -> Floats:
    names = [name for name in ANIONS | CATIONS if name in ions]
    return np.sum([ions[n] if n in MAJOR_IONS else np.nan_to_num(ions[n]) for n in names], axis=0)
