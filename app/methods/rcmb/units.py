"""The units of the tables of organic sources, where no stored table gives them."""

from ....connectors.catalogue import MASS
from ....stream.engine.columns import ONE

UNITS = {
    "contributions.csv:org_ratio": ONE,
    "contributions.csv:coverage": ONE,
    "windows.csv:mean": MASS,
    **{f"{name}.csv:*": MASS for name in ("contributions", "sums", "residuals")},
    **{
        f"{name}.csv:*": ONE
        for name in (
            "*profiles", "windows", "classes", "runs", "anchors", "scaled_residuals",
            "correlations", "likeness",
        )
    },
    "diagnostics.csv:q_ratio": ONE,
    "diagnostics.csv:accepted_runs": ONE,
}  # fmt: skip
