"""Cosine k-means of mass-scaled spectra, and silhouette-weighted statistics of the classes."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints

STARTS = 5


@dataclass(frozen=True)
class Clustering:
    labels: Ints
    silhouettes: Floats

    @property
    def classes(self) -> list[int]:
        return np.unique(self.labels).tolist()

    @property
    def score(self) -> float:
        return float(self.silhouettes.mean())


def cluster(spectra: Floats, scaling: Floats, classes: int, seed: int = 0) -> Clustering:
    """Cluster rows into a number of classes.

    Each m/z is multiplied by its `scaling`. On unit vectors, squared distance is twice the
    cosine dissimilarity.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    points = _unit(spectra * scaling)
    means = KMeans(classes, random_state=seed).set_params(n_init=STARTS)
    with warnings.catch_warnings():
        # Identical spectra may fill fewer classes than asked for, which `classes` then shows.
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels = means.fit_predict(points).astype(np.int64)
    return Clustering(labels, _silhouettes(points, labels))


def scan(
    spectra: Floats, scaling: Floats, counts: Iterable[int], seed: int
) -> dict[int, Clustering]:
    """A clustering for each count that leaves some class two members."""
    return {k: cluster(spectra, scaling, k, seed) for k in counts if k < len(spectra)}


def labelled(spectra: Floats, scaling: Floats, labels: Ints) -> Clustering:
    """Classes that are known already, with their silhouettes."""
    return Clustering(labels, _silhouettes(_unit(spectra * scaling), labels))


def quartiles(spectra: Floats, silhouettes: Floats) -> Floats:
    """The lower quartile, median and upper quartile of each column, weighted by silhouette.

    A spectrum with a negative silhouette does not count.
    """
    weights = np.maximum(silhouettes, 0) if (silhouettes > 0).any() else np.ones(len(spectra))
    order = np.argsort(spectra, axis=0)
    reached = np.cumsum(weights[order], axis=0) / weights.sum()
    ranks = np.array([(reached < level).sum(axis=0) for level in (0.25, 0.5, 0.75)])
    return np.take_along_axis(spectra, np.take_along_axis(order, ranks, 0), 0)


def summing_to_one(spectra: Floats) -> Floats:
    return spectra / np.maximum(spectra.sum(axis=-1, keepdims=True), 1e-300)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)


def _silhouettes(points: Floats, labels: Ints) -> Floats:
    """Cosine silhouettes in linear time: the mean cosine to a class is the cosine to its mean."""
    own = labels[:, None] == np.unique(labels)
    if own.shape[1] == 1:
        return np.ones(len(points))
    sizes = own.sum(axis=0)
    distances = np.maximum(sizes - points @ (points.T @ own), 0)
    others = own @ (sizes - 1)
    inside = distances[own] / np.maximum(others, 1)
    nearest = np.where(own, np.inf, distances / sizes).min(axis=1)
    return (others > 0) * (nearest - inside) / np.maximum(np.maximum(inside, nearest), 1e-300)
