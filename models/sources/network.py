"""A small neural network over a record's sources and their pairs, in any order and number.

It uses only operators and methods of arrays, so that its training can differentiate this very code.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..arrays import Floats


class Verdict(NamedTuple):
    logits: Floats
    """(source, group)."""
    gains: Floats
    """The share of the organics that each source lacks. They sum to zero."""
    state: Floats
    """(source, unit): what the names were read from."""


def judge(w: Mapping[str, Floats], sources: Floats, pairs: Floats, variance: Floats) -> Verdict:
    """From standardised traits, and the variance of each source's share between the draws.

    Leading axes, if any, are records. Mass passes between two sources as far as both vary.
    """

    def layer(name: str, units: Floats) -> Floats:
        flat = units.reshape(-1, units.shape[-1]) @ w[name]
        return flat.reshape(*units.shape[:-1], -1)

    def meeting(name: str, state: Floats, between: Floats) -> Floats:
        own, other = layer(f"{name} own", state), layer(f"{name} other", state)
        both = own[..., :, None, :] + other[..., None, :, :]
        return _rectified(both + layer(f"{name} pair", between) + w[f"{name} bias"])

    state = _rectified(layer("source", sources) + w["source bias"])
    first = meeting("first", state, pairs) * ~np.eye(sources.shape[-2], dtype=bool)[:, :, None]
    heard = layer("heard", first.sum(axis=-2)) / 2
    state = state + _rectified(layer("state", state) + heard + w["state bias"])
    v = variance[..., None] + 1e-5
    room = np.sqrt(v * v.swapaxes(-1, -2) / v.sum(axis=-2, keepdims=True))
    flows = layer("flow", meeting("second", state, first))[..., 0] * room
    logits = layer("name", state) + layer("plain name", sources) + w["name bias"]
    return Verdict(logits, flows.sum(axis=-1) - flows.sum(axis=-2), state)


def _rectified(units: Floats) -> Floats:
    return units * (units > 0)
