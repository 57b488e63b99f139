"""The POC/SOC posterior: accuracy against a dense grid, and speed beside that grid and PyMC."""

import sys
import time

import numpy as np

from supersite.models.carbon import fit_ratios, split_carbon
from supersite.models.carbon.ratios import fit_groups
from supersite.models.settings.soc import SocSettings
from tests.models.carbon import planted


def cpu_time(function, *args):
    began = time.process_time()
    result = function(*args)
    return time.process_time() - began, result


def groups_of(rng, size, count):
    values, errors = planted.planted_group(rng, size * count)
    return np.hstack([values, errors**2]), np.arange(size * count), size * np.arange(count + 1)


def accuracy(rng, count=200):
    """Groups on a bound, collinear or with outliers. The grid is refined where the two differ."""
    distances = {"1 to 5": [], "10 to 400": []}
    for _ in range(count):
        values, errors, settings, case = planted.random_group(rng)
        ratios = fit_ratios(values, errors, settings)
        for size in (160, 700):
            off = planted.distance(ratios, planted.dense_grid(values, errors, settings, size))
            if off < 1e-3:
                break
        distances["1 to 5" if case["n"] < 10 else "10 to 400"].append(off)
    for sizes, found in distances.items():
        print(f"{len(found)} hard groups of {sizes} samples: at most {max(found):.1g} sd off")


def given_oc(rng):
    """The published split and the one given OC, against the planted POC and SOC of a year."""
    for wander, precision, stated in (
        ((0.2, 0.4), 0.3, True),
        ((0.2, 0.4), 0.3, False),
        ((0.4, 0.15), 0.3, False),
        ((0.2, 0.4), 1, False),
        ((0, 0), 1, False),
    ):
        table, truth = planted.wandering_record(rng, 365, wander, precision, stated)
        scores = planted.against_truth(split_carbon(table, table, table), truth)
        shown = (f"{name} {rms:.2f} ({held:.0%})" for name, (rms, held) in scores.items())
        print(f"wander {wander}, noise × {precision}{', stated' * stated}:", *shown)


def speed(rng):
    for size in (1, 10, 25, 90, 400):
        ours = cpu_time(fit_groups, *groups_of(rng, size, 500), SocSettings())[0] / 500
        grid = cpu_time(planted.dense_grid, *planted.planted_group(rng, size))[0]
        print(f"{size:3} samples: {1e3 * ours:.3f} ms, {grid / ours:.0f} times the grid's speed")
    for years in (1, 8):
        table = planted.hourly(*planted.planted_record(rng, 365 * years))
        for settings in ({}, {"groups": "seasons"}, {"tracer": "auto"})[: 3 if years == 1 else 2]:
            seconds, _ = cpu_time(split_carbon, table, table, table, SocSettings(**settings))
            print(f"{years} years, {settings or 'rolling'}: {seconds:.2f} s")


def beside_pymc(rng):
    season = groups_of(rng, 25, 96)
    ours, exact = cpu_time(fit_groups, *season, SocSettings())
    theirs, sampled = cpu_time(fit_groups, *season, SocSettings(sampler="pymc"))
    error = exact[:, [1, 3]] / np.sqrt(sampled[:, 6:])
    scaled = (sampled - exact)[:, [0, 2]] / error
    print(
        f"96 groups by PyMC: {theirs:.0f} s, {theirs / ours:.0f} times as long; R-hat up to "
        f"{sampled[:, 5].max():.3f}; means differ by {scaled.std():.2f} Monte Carlo errors (rms)"
    )


if __name__ == "__main__":
    generator = np.random.default_rng(11)
    warm_up = planted.hourly(*planted.planted_record(generator, 2))
    split_carbon(warm_up, warm_up)
    for part in (accuracy, speed, beside_pymc, given_oc):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(generator)
