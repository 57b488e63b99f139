"""The tables of the POC/SOC split."""

from ...engine.columns import ONE, ORGANIC_CARBON, Chart, Column, text
from ...engine.sources import Table

GIVEN_OC = ("poc_given_oc", "soc_given_oc")
SPLIT = Chart("Primary and secondary organic carbon", "Carbon", GIVEN_OC)
BY_RATIOS = Chart("POC and SOC by the ratios alone", "Carbon", ("poc", "soc"))
K1 = Chart("K1, POC over EC", "Ratio", ("k1",))
K2 = Chart("K2, SOC over its tracer", "Ratio", ("k2",))
MEASURED = Chart("Measured OC and EC", "Carbon", ("oc", "ec"))
RESIDUAL = Chart("Measured OC that the ratios miss", "Carbon", ("residual",))
METHODS = Chart("SOC beside minimum ratio and minimum R²", "SOC", ("soc", "soc_min", "soc_mrs"))

CARBON = Table(
    "carbon",
    "POC and SOC",
    (
        Column("poc_given_oc", ORGANIC_CARBON, "POC", "source"),
        Column("soc_given_oc", ORGANIC_CARBON, "SOC", "source"),
        Column("poc", ORGANIC_CARBON, "POC by the ratio alone"),
        Column("soc", ORGANIC_CARBON, "SOC by the ratio alone"),
        Column("k1", ONE, "POC over EC"),
        Column("k2", ONE, "SOC over its tracer"),
        Column("oc", ORGANIC_CARBON, "Organic carbon"),
        Column("ec", ORGANIC_CARBON, "Elemental carbon"),
        Column("residual", ORGANIC_CARBON, "Residual", "diagnostic"),
        Column("ratio_min", ONE, "Primary OC/EC by minimum ratio", "diagnostic"),
        Column("ratio_mrs", ONE, "Primary OC/EC by minimum R²", "diagnostic"),
        Column("soc_min", ORGANIC_CARBON, "SOC by minimum ratio", "diagnostic"),
        Column("soc_mrs", ORGANIC_CARBON, "SOC by minimum R²", "diagnostic"),
        Column("samples", ONE, "Samples in the group", "diagnostic"),
        Column("r_hat", ONE, "R-hat of the chains", "diagnostic"),
        Column("ess", ONE, "Effective sample size", "diagnostic"),
        Column("bic_{variable}", ONE, "{variable} as the tracer, BIC", "diagnostic"),
        text("tracer", "Tracer of SOC"),
        text("group", "Hours and winds that the ratios were fitted on"),
    ),
    (SPLIT, BY_RATIOS, K1, K2, MEASURED, RESIDUAL, METHODS),
    section="soc",
    headline=GIVEN_OC,
)
