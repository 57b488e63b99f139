"""Mass-action systems with known terms, integrated by SciPy."""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import solve_ivp

from supersite.models.kinetics import Experiment

TIME = np.arange(0.0, 4 * 3600 + 1, 120)


@dataclass(frozen=True)
class Mechanism:
    typical: dict[str, float]
    """Each variable's usual starting value."""
    reactions: list[tuple[list[str], list[str], float]]
    """Reactants, products and the rate coefficient per second."""

    @property
    def terms(self):
        """The coefficient of each (response, sorted factors)."""
        terms = {}
        for reactants, products, rate in self.reactions:
            for names, sign in ((reactants, -1), (products, 1)):
                for name in names:
                    key = name, tuple(sorted(reactants))
                    terms[key] = terms.get(key, 0) + sign * rate
        return {key: value for key, value in terms.items() if value}

    def run(self, rng, noise=0.0, time=TIME, name="run"):
        """An experiment from a random start, with noise as a share of each value."""
        start = np.array(list(self.typical.values())) * rng.uniform(0.4, 1.6, len(self.typical))
        clean = integrate(self.terms, list(self.typical), start, time)
        values = clean * (1 + noise * rng.normal(size=clean.shape))
        return Experiment(name, time, tuple(self.typical), values)


def integrate(terms, variables, start, time):
    """The state at each time, or None if it runs away."""
    place = {name: index for index, name in enumerate(variables)}
    target = np.array([place[response] for response, _ in terms], int)
    pairs = [[*(place[name] for name in factors), -1, -1][:2] for _, factors in terms]
    first, second = np.array(pairs, int).reshape(-1, 2).T
    rates = np.array(list(terms.values()))

    def slope(_, state):
        padded = np.append(state, 1.0)
        return np.bincount(target, rates * padded[first] * padded[second], len(state))

    def runaway(_, state):
        return 100 * np.abs(start).max() - np.abs(state).max()

    runaway.terminal = True
    solution = solve_ivp(
        slope, time[[0, -1]], start, "LSODA", time, events=runaway, rtol=1e-8, atol=1e-9
    )
    return solution.y.T if solution.status == 0 else None


def fitted_terms(fit):
    keys = zip(fit.system.responses, map(tuple, map(sorted, fit.system.factors)), strict=True)
    return dict(zip(keys, fit.system.coefficients, strict=True))


CHAIN = Mechanism(
    {"a": 50, "b": 40, "c": 0, "d": 0}, [(["a", "b"], ["c"], 1e-5), (["c"], ["d"], 2e-4)]
)


def random_mechanism(count, rng):
    """As many reactions as 0.8 of the variables, two in three of them between two species."""
    names = [f"x{index:02d}" for index in range(count)]
    typical = dict(zip(names, rng.uniform(10, 60, count), strict=True))
    reactions = {}
    while len(reactions) < round(0.8 * count):
        *reactants, product = rng.choice(names, 3 if rng.random() < 2 / 3 else 2, replace=False)
        rate = 10 ** rng.uniform(-4.3, -3.4) / 35 ** (len(reactants) - 1)
        reactions[frozenset(reactants)] = (list(map(str, reactants)), [str(product)], rate)
    return Mechanism(typical, list(reactions.values()))
