"""The tables of aging in a chamber."""

from ....connectors.catalogue import NUMBER
from ...engine.columns import ONE, Chart, Column, text
from ...engine.sources import Table

OH = Chart("OH in the chamber", "OH", ("oh", "oh_filtered"))
_SPLINED = text("interpolated", "Feeds that a spline stands in for")
_FITTED_TO = text("experiments", "Experiments that were fitted")
_VARIABLES = (
    Column("oh", NUMBER, "OH"),
    Column("{light}.oh", NUMBER, "OH, {light}"),
    Column("ptr_{number}", "", "PTR-MS factor {number}"),
    Column("{variable}", "", "{variable}"),
)

SIGNALS = Table("aging_signals", "chamber feeds in 2-minute means", (_SPLINED, _VARIABLES[-1]))
TABLE = Table(
    "aging",
    "the chamber's 2-minute table",
    (
        _SPLINED,
        *(Column(f"{c.name}_filtered", c.unit, f"{c.label}, filtered") for c in _VARIABLES),
        *_VARIABLES,
    ),
    (OH,),
    section="aging",
)
EVOLUTION = Table(
    "aging_model",
    "the kinetic model",
    (text("experiment", "Experiment"), text("role", "Fitted or predicted"), *_VARIABLES),
)
# A coefficient's unit follows from those of its term's variables.
TERMS = Table(
    "aging_terms",
    "the kinetic model's coefficients",
    (_FITTED_TO, Column("{rate} ~ {term}", "", "Coefficient of {term} in {rate}, per second")),
    episodic=True,
)
STABILITY = Table(
    "aging_stability",
    "the stability of the kinetic model's terms",
    (
        _FITTED_TO,
        Column("{rate} ~ {term}", ONE, "Share of resamples with {term} in {rate}", "diagnostic"),
    ),
    episodic=True,
)
