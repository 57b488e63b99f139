"""Multi-time PMF of chemistry and absorption together."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..settings import duration
from ..settings.multitime import MultitimeSettings
from .bootstrap import resample
from .constraints import constrain, source_index
from .optics import channels, compare, source_optics, spans
from .result import MultitimeResult
from .search import adjusted, best_solution, contribution_errors, expected_q
from .timeline import SampleSet, Timeline
from .treatment import MASS_NAMES, Matrix, find, treat

Inputs = Sequence[SampleSet | Any]


def fit_multitime(
    feeds: Inputs,
    n_factors: int | None = None,
    settings: MultitimeSettings | None = None,
    **changes: Any,
) -> MultitimeResult:
    """Fit x[s, j] = η[j] Σₖ f[k, j] · (mean of g[:, k] over the interval of sample s).

    Each feed is a `SampleSet`, or a table with `start`, `end`, variables and `<variable>_err`.
    Absorption is `babs_<nm>` in Mm⁻¹, and masses are in µg/m³. Keywords change the settings.
    """
    settings = _settings(settings, n_factors, changes)
    matrix = treat(_as_feeds(feeds), settings)
    variables = matrix.variables
    ec = find(variables, settings.ec, ("ec", "ec_thermal", "ec_optical"))
    tracers = {
        source: [variables.index(str(find(variables, name))) for name in names]
        for source, names in settings.sources.items()
    }
    step = None if settings.step is None else duration(settings.step)
    timeline = Timeline.of(matrix.start, matrix.end, step)

    solution, objectives = best_solution(matrix, timeline, settings)
    if settings.replicated == "adjust":
        solution, matrix = adjusted(solution, matrix)
    order, sources = _identify(solution.f, _masses(solution.f, matrix)[0], tracers)
    solution = replace(solution, g=solution.g[order], f=solution.f[order])
    solution = solution.changed(stiffness=solution.problem.stiffness[order])
    members = {name: [row] for row, name in enumerate(sources)} | {
        name: sorted({source_index(sources, part) for part in parts})
        for name, parts in settings.sums.items()
    }
    solution, constraints = constrain(solution, sources, variables, settings)
    resampled = resample(solution, matrix, settings)

    fits = np.concatenate([solution.f[None], resampled])
    optics = source_optics(fits, members, variables, ec, settings.min_share)
    masses, species = _masses(solution.f, matrix)
    q_true, q_robust = solution.misfit
    return MultitimeResult(
        contributions=solution.g.T * masses,
        profiles=solution.f / masses[:, None],
        q_true=q_true,
        q_robust=q_robust,
        q_expected=expected_q(solution, None if settings.raw_errors else matrix.strong.T),
        iterations=solution.iterations,
        converged=solution.iterations < solution.options.max_iterations,
        start=timeline.start,
        end=timeline.end,
        sources=sources,
        variables=variables,
        objective=solution.objective,
        start_objectives=objectives,
        smoothing=solution.problem.stiffness,
        slow_count=float(solution.problem.cells.counts.max()),
        contribution_errors=contribution_errors(solution) * masses,
        coupling=timeline.coupling,
        matrix=matrix,
        sample_contributions=solution.sample_means.T * masses,
        resampled_profiles=resampled / masses[:, None],
        species_share=species / masses,
        constraints=constraints,
        optics=optics,
        aethalometer=compare(optics, len(sources), _mean_spectrum(matrix)),
        notes=(
            *matrix.notes,
            *_doubtful_names(solution.f, tracers),
            *_optical_notes(optics.wavelengths, ec),
        ),
    )


def scan_factors(
    feeds: Inputs,
    counts: Iterable[int],
    settings: MultitimeSettings | None = None,
    **changes: Any,
) -> dict[int, MultitimeResult]:
    """A fit for each number of factors, without names, constraints or resamples."""
    plain = {"sources": {}, "sums": {}, "ratios": (), "pulls": (), "resamples": 0}
    return {count: fit_multitime(feeds, count, settings, **changes | plain) for count in counts}


def _settings(
    settings: MultitimeSettings | None, n_factors: int | None, changes: dict[str, Any]
) -> MultitimeSettings:
    """The settings with the changes, checked as a config's are."""
    settings = settings or MultitimeSettings()
    own = {name: getattr(settings, name) for name in MultitimeSettings.__struct_fields__}
    merged = own | changes | ({} if n_factors is None else {"factors": n_factors})
    plain = msgspec.to_builtins(merged, enc_hook=lambda value: value.tolist())
    return msgspec.convert(plain, MultitimeSettings)


def _as_feeds(feeds: Inputs) -> list[SampleSet]:
    return [
        feed if isinstance(feed, SampleSet) else SampleSet.from_table(f"table {number}", feed)
        for number, feed in enumerate(feeds, 1)
    ]


def _masses(f: Floats, matrix: Matrix) -> tuple[Floats, Floats]:
    """Each factor's mean mass, and the sum of its species. Absorption is no mass."""
    totals = [name.lower() in MASS_NAMES or name == matrix.mass for name in matrix.variables]
    counted = ~np.array(totals)
    counted[list(channels(matrix.variables))] = False
    species = f[:, counted].sum(axis=1)
    mass = f[:, matrix.variables.index(matrix.mass)] if matrix.mass else species
    return np.where(mass > 0, mass, np.where(species > 0, species, 1.0)), species


def _identify(
    f: Floats, masses: Floats, tracers: Mapping[str, list[int]]
) -> tuple[Ints, tuple[str, ...]]:
    """Give each name to the factor that holds most of its tracers. The rest follow by mass."""
    from scipy.optimize import linear_sum_assignment

    named = linear_sum_assignment(-_tracer_shares(f, tracers))[1].tolist()
    rest = [row for row in np.argsort(-masses, kind="stable") if row not in named]
    spare = (name for n in range(1, 2 * len(f) + 1) if (name := f"factor_{n}") not in tracers)
    return np.array([*named, *rest]), (*tracers, *(next(spare) for _ in rest))


def _doubtful_names(f: Floats, tracers: Mapping[str, list[int]]) -> list[str]:
    """Named factors come first in f."""
    scores = _tracer_shares(f, tracers)
    return [
        f"the name {name} is doubtful: its factor holds {row[n]:.0%} of its tracers, and another "
        f"holds {row.max():.0%}"
        for n, (name, row) in enumerate(zip(tracers, scores, strict=True))
        if row[n] < 0.5 * row.max()
    ]


def _tracer_shares(f: Floats, tracers: Mapping[str, list[int]]) -> Floats:
    shares = f / np.maximum(f.sum(axis=0), 1e-300)
    scores = [shares[:, columns].mean(axis=1) for columns in tracers.values()]
    return np.reshape(scores, (-1, len(f)))


def _mean_spectrum(matrix: Matrix) -> Floats:
    """Mean measured absorption over the samples that have every channel, if any do."""
    babs = (matrix.values / matrix.adjustment[matrix.feed])[:, list(channels(matrix.variables))]
    whole = ~np.isnan(babs).any(axis=1)
    if not whole.any():
        return np.nanmean(babs, axis=0)
    lengths = (matrix.end - matrix.start)[whole]
    return lengths @ babs[whole] / lengths.sum()


def _optical_notes(wavelengths: Floats, ec: str | None) -> list[str]:
    notes = []
    if not spans(wavelengths):
        found = ", ".join(f"{nm:g} nm" for nm in wavelengths) or "none"
        notes.append(
            "too few wavelengths for an Ångström exponent: it needs absorption (babs_<nm>) at two "
            f"or more, at least 10 % apart, and the data has {found}"
        )
    if len(wavelengths) and not ec:
        notes.append("no MAC: it needs elemental carbon (ec) among the variables")
    return notes
