"""The tables of OOM precursors. Their unit is that of the peaks, which no feed states."""

from ...engine.columns import Chart, Column, text
from ...engine.sources import Table

# Spelt out, as the model's own lists would load scikit-learn.
_ORIGINS = ("isoprene", "monoterpene", "aliphatic", "aromatic", "unassigned")
_CLASSES = ("elvoc", "lvoc", "svoc", "ivoc", "voc")
_QUANTITY = "OOM, in the feed's unit"

OOM = Table(
    "oom",
    "oxygenated organic molecules",
    (
        Column("total", "", "All OOM"),
        *(Column(name, "", name.capitalize(), "part") for name in _ORIGINS),
        *(Column(name, "", name.upper(), "part") for name in _CLASSES),
        *(Column(f"{o}_{c}", "", f"{c.upper()}, {o}") for o in _ORIGINS[:-1] for c in _CLASSES),
        Column("nitrated_phenols", "", "Nitrated phenols"),
        text("training", "Who labelled the training list"),
    ),
    (
        Chart("OOM by precursor", _QUANTITY, _ORIGINS, "shares"),
        Chart("OOM by volatility", _QUANTITY, _CLASSES, "shares"),
    ),
    section="oom",
)
