"""From spectra alone to named profiles with bounds, and on to their contributions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, Times
from ..pmf import apportion
from ..pmf.batch import in_parallel
from ..rcmb import ProfileSet, RcmbResult, Spectra, Window, fit_rcmb, plan_windows
from ..rcmb.balance import whole_profiles
from ..rcmb.overruling import FEWEST_SPECTRA, without_negatives
from ..settings.discovery import MOST_FACTORS, DiscoverySettings
from ..settings.rcmb import RcmbSettings
from ..sources import Posterior, Span, corrected, find_span, infer, name_sources
from ..sources.doubt import posterior_doubt
from ..sources.kinds import FAMILIES, family_named
from ..sources.naming import families_of
from .clustering import Clustering, cluster, labelled, quartiles, scan, summing_to_one
from .naming import suggest_names
from .rolling import WindowClasses, drifted_classes, published_classes

FEWEST_WINDOWS = 8
"""A class seen in fewer windows takes its bounds from the resamples within them too."""
LEAST_FREEDOM = 0.03
"""The share of itself by which any peak may move."""

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Discovery:
    profiles: ProfileSet
    """Over every measured m/z, each summing to one; the largest source first."""
    mz: Ints
    """The fitted m/z."""
    settings: DiscoverySettings
    factors: int
    recurrence: Floats
    needed: float
    """Both as in `Span`."""
    silhouettes: dict[int, float]
    """The second phase's mean silhouette for each number of classes."""
    windows: tuple[WindowClasses, ...]
    centroids: Floats
    """(class of a window, fitted m/z): what the second phase clusters."""
    centroid_times: Times
    classes: Clustering
    """Each centroid's source, as an index into `profiles.sources`."""
    posterior: Posterior | None
    """Its sources are those of `profiles`. None for the published workflow."""

    @property
    def reason(self) -> str:
        """What was found, and why so many."""
        names, last = self.profiles.sources, self.recurrence[-1]
        if self.settings.factors:
            why = f"{self.factors} factors were asked for"
        elif not self.settings.rotate:
            why = f"that many classes of {self.factors}-factor solutions have the best silhouette"
        elif last >= self.needed:
            why = "more would stand out, but discovery.max_factors or the record's size allows none"
        else:
            why = (
                f"what they leave unexplained recurs too weakly to be one more ({last:.2f}, where "
                f"a source needs {self.needed:.2f})"
            )
        return f"Found {len(names)} source{'s' * (len(names) > 1)} ({', '.join(names)}): {why}."

    @property
    def evidence(self) -> str:
        """How sure the names are, and which tracers had a say."""
        if not (posterior := self.posterior):
            return "The names come from marker ions alone."
        own = [FAMILIES.index(family_named(name)) for name in self.profiles.sources]
        names = zip(self.profiles.sources, posterior.families, own, strict=True)
        chances = ", ".join(f"{name} {row[family]:.0%}" for name, row, family in names)
        trust = ", ".join(f"{tracer.name} {tracer.trust:.0%}" for tracer in posterior.tracers)
        tracers = f"Trust in the tracers: {trust}" if trust else "No tracer took part"
        return f"Chance that a source is of its name's kind: {chances}. {tracers}."


def discover(
    spectra: Spectra,
    settings: DiscoverySettings | None = None,
    rcmb: RcmbSettings | None = None,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Discovery:
    """Count the sources, find their rotation and name them, or run the published workflow.

    `spectra` must come from `prepare_spectra` with the same `rcmb` settings.
    """
    settings, rcmb = settings or DiscoverySettings(), rcmb or RcmbSettings()
    spectra, fitted = _usable(spectra, settings, rcmb)
    core, windows = spectra.select(fitted), plan_windows(spectra.start, rcmb)
    span = find_span(
        core.values, core.errors, core.mz, min(settings.max_factors, _most(core)), settings.factors
    )
    factors, posterior, g = len(span.basis), None, np.empty(0)
    scaling = np.power(core.mz, settings.mass_scaling, dtype=np.float64)
    if settings.rotate:
        rng = np.random.default_rng(rcmb.seed)
        posterior = infer(span, core.mz, core.start, spectra.summed, core.tracer_series, rng)
        posterior = corrected(posterior, span, core.mz, core.start)
        cells = core.widened(span.model_error, span.scores @ span.basis).cells(rcmb)
        posterior, g = without_negatives(posterior, span, cells, rcmb.robust)

    def classes_of(window: Window) -> WindowClasses | None:
        if posterior:
            return drifted_classes(core, window, g, posterior.profiles, span.model_error, scaling)
        return published_classes(core, window, factors, scaling, rcmb)

    found = []
    for done, classes in enumerate(in_parallel(classes_of, windows, workers), 1):
        found += [classes] if classes else []
        if progress:
            progress(done, len(windows))
    if not found:
        raise ValueError(f"no {rcmb.window} window has {8 * factors} spectra")

    members = np.concatenate([window.quartiles for window in found])
    centroids = summing_to_one(members[:, 1])
    options = scan(centroids, scaling, range(2, MOST_FACTORS + 1), 0)
    if posterior:
        classes = labelled(centroids, scaling, np.arange(len(centroids)) % factors)
        profiles = _rotated_set(spectra, fitted, span, posterior, g, centroids)
    else:
        classes = _second_phase(centroids, options, scaling, settings.factors)
        profiles, classes = _published_set(spectra, fitted, members, classes, rcmb)
    return Discovery(
        profiles=profiles,
        mz=core.mz,
        settings=settings,
        factors=factors,
        recurrence=span.recurrence,
        needed=span.needed,
        silhouettes={count: option.score for count, option in options.items()},
        windows=tuple(found),
        centroids=centroids,
        centroid_times=np.array([sum(w.window) // 2 for w in found for _ in w.quartiles]),
        classes=classes,
        posterior=posterior,
    )


def apportion_discovered(
    spectra: Spectra,
    found: Discovery,
    rcmb: RcmbSettings | None = None,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> RcmbResult:
    """Rolling rCMB on discovered profiles, with the doubt about their rotation in its errors."""
    return fit_rcmb(spectra, found.profiles, rcmb, workers=workers, progress=progress)


def _usable(
    spectra: Spectra, settings: DiscoverySettings, rcmb: RcmbSettings
) -> tuple[Spectra, np.ndarray]:
    """The spectra that are mostly complete, and the m/z that half of them measure and vary in."""
    # A spectrum of zeros is a stopped instrument.
    spectra = spectra.take(np.nan_to_num(spectra.values).any(axis=1))
    measured = ~np.isnan(spectra.values)
    silent = ~np.nan_to_num(spectra.values).any(axis=0)
    fitted = spectra.fitted(rcmb) & (2 * measured.sum(axis=0) >= len(spectra)) & ~silent
    spectra = spectra.take(2 * measured[:, fitted].sum(axis=1) >= fitted.sum())
    count, wanted = len(np.unique(spectra.sample)), settings.factors or 1
    if count < (needed := max(FEWEST_SPECTRA, 8 * wanted)):
        raise ValueError(
            f"discovery needs {needed} organic spectra (columns such as org_44) after averaging to "
            f"{rcmb.average}, and has {count}: give a longer record or a shorter average"
        )
    if fitted.sum() < 2 * wanted + 4:
        raise ValueError(f"discovery needs {2 * wanted + 4} fitted m/z, and has {fitted.sum()}")
    if not spectra.select(fitted).has_signal:
        raise ValueError("the organic spectra have no positive signal above their noise")
    kept = np.count_nonzero(~np.isnan(spectra.values), axis=0) > 0
    return spectra.select(kept), fitted[kept]


def _most(core: Spectra) -> int:
    return min(len(np.unique(core.sample)) // 8, (len(core.mz) - 4) // 2)


def _rotated_set(
    spectra: Spectra, fitted: Bools, span: Span, posterior: Posterior, g: Floats, drifted: Floats
) -> ProfileSet:
    """The bounds leave room for drift. The doubt about the rotation goes beside them."""
    centre, free = posterior.profiles, max(span.model_error, LEAST_FREEDOM)
    low, high = np.quantile(drifted.reshape(-1, *centre.shape), [0.25, 0.75], axis=0)
    ranges = (
        centre,
        np.minimum(low, centre * max(1 - free, 0)),
        np.maximum(high, centre * (1 + free)),
    )
    names = tuple(name_sources(families_of(posterior), spectra.mz[fitted], centre))
    doubt = posterior_doubt(posterior, names, np.eye(len(names)))
    values, low, high = _over_all_mz(spectra, fitted, np.array(ranges), g)[0]
    return ProfileSet(names, spectra.mz, values, low, high, doubt=doubt)


def _second_phase(
    centroids: Floats, options: dict[int, Clustering], scaling: Floats, asked: int | None
) -> Clustering:
    if asked or not options:
        classes = cluster(centroids, scaling, min(asked or len(centroids), len(centroids)))
    else:
        classes = max(options.values(), key=lambda option: option.score)
    return replace(classes, labels=np.searchsorted(classes.classes, classes.labels))


def _ranges(members: Floats, classes: Clustering, label: int) -> Floats:
    rows = classes.labels == label
    low, centre, high = quartiles(summing_to_one(members[rows, 1]), classes.silhouettes[rows])
    if rows.sum() < FEWEST_WINDOWS:
        centre = np.median(members[rows, 1], axis=0)
        low = np.minimum(low, members[rows, 0].mean(axis=0))
        high = np.maximum(high, members[rows, 2].mean(axis=0))
    return np.array([low, centre, high])


def _published_set(
    spectra: Spectra, fitted: Bools, members: Floats, classes: Clustering, rcmb: RcmbSettings
) -> tuple[ProfileSet, Clustering]:
    """The classes' medians and quartiles, and the classes, both from the largest source down."""
    ranges = np.array([_ranges(members, classes, label) for label in classes.classes])
    centre = summing_to_one(ranges[:, 1])
    g = apportion(spectra.select(fitted).cells(rcmb), centre, robust=rcmb.robust)
    # Medians need not sum to one, nor quartiles enclose a profile that does.
    low, high = np.minimum(ranges[:, 0], centre), np.maximum(ranges[:, 2], centre)
    full, mass = _over_all_mz(spectra, fitted, np.array([centre, low, high]), g)
    order = np.argsort(-g.mean(axis=0) * mass, kind="stable")
    names = tuple(suggest_names(spectra.mz[fitted], centre[order]))
    values, low, high = full[:, order]
    profiles = ProfileSet(names, spectra.mz, values, low, high)
    return profiles, replace(classes, labels=np.argsort(order)[classes.labels])


def _over_all_mz(
    spectra: Spectra, fitted: Bools, ranges: Floats, g: Floats
) -> tuple[Floats, Floats]:
    """Profiles and their two bounds with the left-out m/z, and their mass over the fitted mass."""
    unknown = np.full((g.shape[1], len(fitted)), np.nan)
    whole = whole_profiles(spectra, fitted, g, ranges[0], unknown)
    full = ranges.sum(axis=2, keepdims=True) * whole
    full[:, :, fitted] = ranges
    mass = whole.sum(axis=1)
    return full / mass[:, None], mass
