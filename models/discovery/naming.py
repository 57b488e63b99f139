"""Names from marker ions alone, for the classes of the published workflow."""

import numpy as np

from ..arrays import Floats, Ints
from ..rcmb import marker_fractions
from ..sources import name_sources


def suggest_names(mz: Ints, profiles: Floats) -> list[str]:
    """Name profiles over the fitted m/z, where the copies of m/z 44 are left out.

    Sugar fragments at m/z 60 mark biomass burning, and alkyl fragments at 55 and 57 traffic or
    cooking. The rest are oxygenated, and rank by f44 over f43.

    >>> suggest_names(np.array([43, 44, 55, 57, 60, 91]), np.array([[11, 2, 9, 9, 0.2, 69]]))
    ['HOA']
    """
    f = marker_fractions(mz, profiles)
    f44, f55, f57, f60 = (f[f"f{mass}"] for mass in (44, 55, 57, 60))
    families = np.select(
        [
            (f60 > 0.012) & (f60 > 0.2 * f44),
            (f44 < 0.06) & (f55 > 0.07) & (f55 > 2 * f57),
            (f44 < 0.06) & (f57 > 0.055),
            (f57 > 0.045) & (f44 < 2 * f57),
        ],
        ["BBOA", "COA", "HOA", "other"],
        "OOA",
    ).tolist()
    return name_sources(families, mz, profiles)
