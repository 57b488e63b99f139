"""Time over land and source sector of back trajectories (Heikkinen et al. 2021, section 3.2)."""

import functools
import importlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..extras import require_extra

QUADRANTS = {"north": (315, 45), "east": (45, 135), "south": (135, 225), "west": (225, 315)}
HOURS = 96
SECTOR_SHARE = 0.9


@dataclass(frozen=True)
class AirMasses:
    """One entry a trajectory."""

    hours_over_land: Floats
    """NaN for a trajectory that ends early."""
    sector: Ints
    """Position among the sectors, or −1 where none holds enough of the trajectory."""


def air_masses(
    trajectory: Ints,
    age: Floats,
    latitude: Floats,
    longitude: Floats,
    *,
    sectors: Mapping[str, tuple[float, float]] = QUADRANTS,
    hours: float = HOURS,
) -> AirMasses:
    """Classify trajectories, numbered from 0, by their last `hours` before arrival.

    The arrays hold one entry a point, with `age` in hours before arrival. A point stands for the
    time between it and the next younger one. A sector spans bearings from the arrival point,
    clockwise in degrees, and takes the trajectories that spend 90 % of their time in it.
    """
    order = np.lexsort((age, trajectory))
    trajectory, age = trajectory[order], age[order]
    latitude, longitude = latitude[order], longitude[order]
    first = np.searchsorted(trajectory, trajectory)
    time = np.diff(np.minimum(age, hours), prepend=0)
    time[first] = 0
    complete = np.bincount(trajectory, time) >= hours - 1e-6
    over_land = np.bincount(trajectory, time * is_land(latitude, longitude))
    angle = bearing(latitude[first], longitude[first], latitude, longitude)
    sector = np.full(len(complete), -1)
    for index, (start, stop) in reversed(list(enumerate(sectors.values()))):
        inside = (angle - start) % 360 < ((stop - start) % 360 or 360)
        sector[complete & (np.bincount(trajectory, time * inside) >= SECTOR_SHARE * hours)] = index
    return AirMasses(np.where(complete, over_land, np.nan), sector)


def bearing(from_lat: Floats, from_lon: Floats, to_lat: Floats, to_lon: Floats) -> Floats:
    """The great circle's first heading, in degrees clockwise from north."""
    here, there, east = np.radians(from_lat), np.radians(to_lat), np.radians(to_lon - from_lon)
    north = np.cos(here) * np.sin(there) - np.sin(here) * np.cos(there) * np.cos(east)
    return np.degrees(np.arctan2(np.sin(east) * np.cos(there), north)) % 360


def is_land(latitude: Floats, longitude: Floats) -> Bools:
    """By the GSHHG shoreline, on the grid of the roaring-landmask package."""
    return _land_mask().contains_many((longitude + 180) % 360 - 180, latitude)


@functools.cache
def _land_mask() -> Any:
    require_extra("trajectories")
    # Loading takes a second and 400 MB, so it waits for the first trajectory.
    package = importlib.import_module("roaring_landmask")
    return package.RoaringMask.new(package.LandmaskProvider.Gshhg)
