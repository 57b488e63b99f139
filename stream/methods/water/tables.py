"""The tables of aerosol water."""

from ....connectors.catalogue import MASS
from ...engine.columns import ONE, Chart, Column, text
from ...engine.sources import Table

WATER = Table(
    "water",
    "aerosol water and acidity",
    (
        Column("alwc", MASS, "Aerosol liquid water"),
        Column("ph", ONE, "pH"),
        Column("ph_isorropia", ONE, "pH as ISORROPIA II gives it", "diagnostic"),
        Column("ionic_strength", "mol/kg", "Ionic strength", "diagnostic"),
        Column("out_of_range", ONE, "Outside the model's range", "diagnostic"),
        text("reason", "Why it is outside the range"),
    ),
    (Chart("Aerosol water", "Water", ("alwc",)), Chart("Acidity", "pH", ("ph", "ph_isorropia"))),
    section="water",
    invalid="out_of_range",
)
