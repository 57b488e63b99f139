"""The tables of organic aerosol sources."""

from ....connectors.catalogue import MASS
from ...engine.columns import ONE, Chart, Column
from ...engine.sources import Table

STACK = Chart("Organic aerosol by source", "Organics", ("{source}",), "shares")
RESIDUAL = Chart("Measured organics less the sources", "Organics", ("residual",))
MISFIT = Chart("Misfit against stated errors", "Q over its expected value", ("q_ratio",))
UNEXPLAINED = Chart(
    "Unexplained signal",
    "Share of the signal",
    ("unexplained_noise", "unexplained_real", "repeating_residual"),
)

OA_SOURCES = Table(
    "oa_sources",
    "OA sources",
    (
        Column("residual", MASS, "Residual", "diagnostic"),
        Column("{source}", MASS, "{source}", "source"),
    ),
    (STACK, RESIDUAL),
    section="rcmb",
)
OA_DIAGNOSTICS = Table(
    "oa_diagnostics",
    "quality of the source fit",
    (
        Column("org", MASS, "Measured organics"),
        Column("org_ratio", ONE, "Organics over the spectrum's sum", "diagnostic"),
        Column("q_ratio", ONE, "Q over its expected value", "diagnostic"),
        Column("repeating_residual", ONE, "Repeating residual", "diagnostic"),
        Column("excess_mz", ONE, "m/z of the largest residual", "diagnostic"),
        Column("unexplained_noise", ONE, "Unexplained, in noisy ions", "diagnostic"),
        Column("unexplained_real", ONE, "Unexplained, in the other ions", "diagnostic"),
        Column("explained_{source}", ONE, "Variation explained by {source}", "diagnostic"),
        Column("sum_HOA_COA", MASS, "HOA and COA together"),
        Column("sum_{kind}", MASS, "All {kind}"),
    ),
    (MISFIT, UNEXPLAINED),
    section="rcmb",
)
