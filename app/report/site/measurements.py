"""What the instruments measured, as hourly means."""

from ....connectors import catalogue
from ....connectors.catalogue import EXTINCTION, MASS, NUMBER
from .. import charts
from ..charts import Figure
from ..document import Report
from .place_view import PlaceView, middles

SPECIES = ("org", "so4", "no3", "nh4", "chl")
IONS = (*SPECIES[1:], "na", "k", "mg", "ca")
MARKERS = ("f43", "f44", "f60")
ACSM = SPECIES + MARKERS
WATER = ("alwc", "ph")
MODES = ("n_total", "n_nucleation", "n_aitken", "n_accumulation", "n_coarse")


def composition(report: Report, shown: PlaceView) -> None:
    report.section("Composition")
    for kind, names, wanted in (
        ("acsm", SPECIES, ACSM),
        ("marga", IONS, IONS),
        ("filter", IONS, IONS),
    ):
        for feed in shown.feeds(kind):
            rows = shown.rows("aligned", feed.instrument, wanted)
            report.figure(*shown.stacked(rows, names, MASS, f"Species by {feed.instrument}"))
    water = shown.rows("water", wanted=WATER)
    report.section("Aerosol water and acidity").figure(
        *shown.lines(water, ["alwc"], MASS, "Liquid water"),
        *shown.lines(water, ["ph"], "pH", "Acidity"),
        caption="From the equilibrium of the ions and gases at ambient temperature and humidity.",
    )


def particle_mass(report: Report, shown: PlaceView) -> None:
    report.section("Particle mass")
    for feed in shown.feeds("pm"):
        rows = shown.rows("aligned", feed.instrument)
        report.figure(*shown.lines(rows, ["pm25", "pm1", "pm10"], MASS))


def size_distribution(report: Report, shown: PlaceView) -> None:
    report.section("Size distribution")
    for feed in shown.feeds("smps"):
        report.figure(*_heat_map(shown, feed.instrument))


def size_modes(report: Report, shown: PlaceView) -> None:
    report.section("Number by size")
    for feed in shown.feeds("smps"):
        rows = shown.rows("aligned", feed.instrument)
        report.figure(*shown.lines(rows, MODES, NUMBER, f"Particles by {feed.instrument}"))


def absorption(report: Report, shown: PlaceView) -> None:
    report.section("Absorption and black carbon")
    for feed in shown.feeds("photometer"):
        rows = shown.rows("aligned", feed.instrument)
        channels = list(catalogue.members("babs", rows.data.variables).items())
        ends = {name: f"{nm:g} nm" for name, nm in channels[:1] + channels[-1:]}
        total = rows.data.value("bc_880")
        report.figure(
            *shown.stacked(rows, ["bc_ff", "bc_bb"], MASS, "By the aethalometer model", total)
            or shown.lines(rows, ["bc_880"], MASS, "Equivalent black carbon")
        ).figure(
            *shown.lines(rows, ends, EXTINCTION, f"Absorption by {feed.instrument}"),
            *shown.lines(rows, ["aae"], "", "Absorption Ångström exponent"),
        )


def gases_and_weather(report: Report, shown: PlaceView) -> None:
    report.section("Gases")
    for feed in shown.feeds("gases"):
        rows = shown.rows("aligned", feed.instrument)
        report.figure(*shown.lines(rows, ["o3", "no2", "no", "so2"], "ppb"))
    report.section("Weather")
    for feed in shown.feeds("weather"):
        rows = shown.rows("aligned", feed.instrument)
        report.figure(
            *shown.lines(rows, ["temp"], "°C", "Temperature"),
            *shown.lines(rows, ["rh"], "%", "Humidity"),
            *shown.lines(rows, ["ws"], "m/s", "Wind"),
        )


def _heat_map(shown: PlaceView, instrument: str) -> list[Figure]:
    data = shown.rows("aligned", instrument).data
    bins = catalogue.members("dndlogdp", data.variables)
    if not bins or not len(data):
        return []
    cells = data.values[:, [*map(data.variables.index, bins)]]
    chart = charts.heat_map(
        middles(data), list(bins.values()), cells, log_y=True, log_z=True,
        y_label="Diameter (nm)", z_label=f"dN/dlogDp ({NUMBER})", timezone=shown.timezone,
    )  # fmt: skip
    return [shown.framed(chart)]
