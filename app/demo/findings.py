"""What the demo found, beside the truth that the simulator planted."""

from collections.abc import Callable, Iterator

import numpy as np

from ...connectors.data.observations import Observations
from ...connectors.data.times import HOUR, format_time
from ...connectors.store import Store
from ...models.arrays import Floats
from ...stream.methods.soc.tables import GIVEN_OC
from .atmosphere import OPTICS, Air
from .chamber import CHAMBER, RATES
from .instruments import CITY, SUPERSITE


def latest(store: Store) -> str | None:
    """The newest hour's main results, once there are any."""
    parts = []
    for table, names in (("oa_sources", ("HOA", "BBOA", "OOA")), ("carbon", GIVEN_OC)):
        row = store.results.latest(table, SUPERSITE).data
        values = {name.partition("_")[0]: row.value(name)[0] for name in names} if len(row) else {}
        parts += [f"{name.upper()} {value:.1f}" for name, value in values.items() if value == value]
    return f"{', '.join(parts)} µg/m³" if parts else None


def findings(store: Store) -> Iterator[str]:
    sources = store.results.read("oa_sources", SUPERSITE).data
    for name in Air(np.zeros(0, np.int64)).organics:
        yield _against_truth(name, sources, name, lambda air, name=name: air.organics[name])
    carbon = store.results.read("carbon", SUPERSITE).data
    yield _against_truth("POC", carbon, "poc_given_oc", lambda air: air.poc)
    yield _against_truth("SOC", carbon, "soc_given_oc", lambda air: air.soc)
    optics = store.results.read("multitime_optics", SUPERSITE).data
    for name, (exponent, _) in OPTICS.items():
        found = _median(optics.value(f"{name}_aae"))
        yield f"Ångström exponent of {name}: {found:.2f} (true {exponent:.2f})"
    terms = store.results.read("aging_terms", CHAMBER, "uv").data
    rate = -_median(terms.value("pinene ~ pinene*o3"))
    yield f"chamber ozonolysis: {rate:.2e} per ppb and s (true {RATES['ozonolysis']:.2e})"
    drifts = {event.subject for event in store.notes.events() if event.kind == "drift"}
    yield f"drift: {', '.join(sorted(drifts)) or 'none'} (true: the SMPS reads low at times)"
    episodes = store.results.read("episodes", CITY).data
    lengths = (episodes.end - episodes.start) // HOUR
    yield f"city-wide episodes: {len(episodes)}" + (
        f", the longest {lengths.max()} h from {format_time(episodes.start[lengths.argmax()])}"
        if len(episodes)
        else ""
    )


def true_means(data: Observations, truth: Callable[[Air], Floats]) -> Floats:
    """A true quantity averaged over each row's interval."""
    shares = (np.arange(12) + 0.5) / 12
    times = data.start[:, None] + (np.outer(data.end - data.start, shares)).astype(np.int64)
    return truth(Air(times.ravel())).reshape(times.shape).mean(axis=1)


def _against_truth(
    label: str, data: Observations, name: str, truth: Callable[[Air], Floats]
) -> str:
    data = data.take(~np.isnan(data.value(name)))
    if len(data) < 2:
        return f"{label}: no result"
    found, true = data.value(name), true_means(data, truth)
    r = np.corrcoef(found, true)[0, 1]
    return f"{label:<4} mean {found.mean():.2f} µg/m³ (true {true.mean():.2f}), r = {r:.3f}"


def _median(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else np.nan
