"""Complexity estimators. Each gives the *ease* of standardised rows: 0 is hard and 1 is easy."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from colbag.numeric import Floats, Ints, compiled

RIDGE = 1e-3  # added to variances: one-hot columns and small nodes make them singular
PURITY_RESOLUTIONS = range(1, 9)  # cells along each axis
ZISC_ROWS = 500  # its cost grows with the square of the rows
_ZISC_PASSES = 10


class _Class(NamedTuple):
    rows: int
    mean: Floats
    spread: Floats
    """The covariance matrix, or only its diagonal."""


class _Subset:
    """A node's rows. Several estimators share the statistics of its classes."""

    def __init__(self, X: Floats, y: Ints) -> None:
        labels, self.y = np.unique(y, return_inverse=True)
        self.X, self.classes = X, len(labels)
        self._described: dict[bool, list[_Class]] = {}

    def describe(self, covariances: bool) -> list[_Class]:
        if covariances not in self._described:
            parts = (self.X[self.y == label] for label in range(self.classes))
            self._described[covariances] = [_describe(rows, covariances) for rows in parts]
        return self._described[covariances]


def _describe(rows: Floats, covariances: bool) -> _Class:
    mean = rows.mean(axis=0)
    centred = rows - mean
    if covariances:
        return _Class(len(rows), mean, centred.T @ centred / len(rows) + RIDGE * np.eye(len(mean)))
    return _Class(len(rows), mean, (centred**2).mean(axis=0) + RIDGE)


def _over_pairs(
    measure: Callable[[_Class, _Class], float], covariances: bool, subset: _Subset
) -> float:
    """Average a two-class measure over all pairs, weighted by the product of their priors."""
    pairs = list(combinations(subset.describe(covariances), 2))
    weights = [first.rows * second.rows for first, second in pairs]
    return float(np.dot([measure(*pair) for pair in pairs], weights) / sum(weights))


def _squared_distance(first: _Class, second: _Class, covariance: Floats) -> float:
    difference = first.mean - second.mean
    return float(difference @ np.linalg.solve(covariance, difference))


def _squash(value: float) -> float:
    return value / (1 + value)


def _mahalanobis(first: _Class, second: _Class) -> float:
    """p₁p₂D² / (1 + p₁p₂D²). The Bayes error is at most 2p₁p₂ times one minus this."""
    prior = first.rows / (first.rows + second.rows)
    pooled = prior * first.spread + (1 - prior) * second.spread
    return _squash(prior * (1 - prior) * _squared_distance(first, second, pooled))


def _bhattacharyya(first: _Class, second: _Class) -> float:
    """1 − e^(−B), with B = dᵀS⁻¹d / 8 + ½ ln(det S / √(det S₁ det S₂))."""
    mean = (first.spread + second.spread) / 2
    both, one, other = (np.linalg.slogdet(S)[1] for S in (mean, first.spread, second.spread))
    distance = _squared_distance(first, second, mean) / 8 + (both - (one + other) / 2) / 2
    return float(-np.expm1(-max(distance, 0.0)))


def _jeffries_matusita(first: _Class, second: _Class) -> float:
    """JM / √2, with JM = √(2 (1 − e^(−B)))."""
    return float(np.sqrt(_bhattacharyya(first, second)))


def _normalised_mean(first: _Class, second: _Class) -> float:
    """|m₁ − m₂| / (s₁ + s₂) of the best feature."""
    ratios = abs(first.mean - second.mean) / (np.sqrt(first.spread) + np.sqrt(second.spread))
    return _squash(float(ratios.max()))


def _fisher(first: _Class, second: _Class) -> float:
    """(m₁ − m₂)² / (s₁² + s₂²) of the best feature."""
    return _squash(float(((first.mean - second.mean) ** 2 / (first.spread + second.spread)).max()))


def _purity(subset: _Subset) -> float:
    """Average the purity of grid cells over the rows; each finer grid counts half as much."""
    X, size, extent = subset.X, subset.classes, np.ptp(subset.X, axis=0)
    unit = (X - X.min(axis=0)) / np.where(extent > 0, extent, 1)
    purities = [_grid_purity(unit, subset.y, size, cells) for cells in PURITY_RESOLUTIONS]
    return min(1.0, float(np.average(purities, weights=0.5 ** np.array(PURITY_RESOLUTIONS))))


@compiled
def _grid_purity(unit: Floats, y: Ints, classes: int, cells: int) -> float:
    """Most of a grid is empty, so only its occupied cells are numbered, one axis after another."""
    cell, occupied = np.zeros(len(y), np.int64), 1
    for axis in range(unit.shape[1]):
        numbers, occupied = np.full(occupied * cells, -1), 0
        for row in range(len(y)):
            part = cell[row] * cells + min(int(unit[row, axis] * cells), cells - 1)
            if numbers[part] < 0:
                numbers[part], occupied = occupied, occupied + 1
            cell[row] = numbers[part]
    counts, total = np.zeros((occupied, classes)), 0.0
    for row in range(len(y)):
        counts[cell[row], y[row]] += 1
    for own in counts:
        rows, imbalance = own.sum(), 0.0
        for count in own:
            imbalance += (count / rows - 1 / classes) ** 2
        total += rows * np.sqrt(classes / (classes - 1) * imbalance)
    return total / len(y)


def _zisc(subset: _Subset) -> float:
    """1 − prototypes / rows of a Restricted Coulomb Energy network, with the L1 distance."""
    sample = np.random.default_rng(0).permutation(len(subset.y))[:ZISC_ROWS]
    X, y = subset.X[sample], subset.y[sample]
    return 1 - _count_prototypes(cdist(X, X, "cityblock"), y) / len(y)


@compiled
def _count_prototypes(distances: Floats, y: Ints) -> int:
    radius = np.full(len(y), -1.0)  # negative for a row that is no prototype
    for _ in range(_ZISC_PASSES):
        changed = False
        for row in range(len(y)):
            covered, nearest_rival = False, np.inf
            for prototype in range(len(y)):
                if radius[prototype] < 0:
                    continue
                distance = distances[row, prototype]
                if y[prototype] == y[row]:
                    covered |= distance < radius[prototype]
                else:
                    nearest_rival = min(nearest_rival, distance)
                    if distance < radius[prototype]:
                        radius[prototype], changed = distance, True
            if not covered and radius[row] < 0:
                radius[row], changed = nearest_rival, True
        if not changed:
            break
    return int((radius >= 0).sum())


_MEASURES: dict[str, Callable[[_Subset], float]] = {
    "mahalanobis": partial(_over_pairs, _mahalanobis, True),
    "bhattacharyya": partial(_over_pairs, _bhattacharyya, True),
    "jeffries_matusita": partial(_over_pairs, _jeffries_matusita, True),
    "normalised_mean": partial(_over_pairs, _normalised_mean, False),
    "fisher": partial(_over_pairs, _fisher, False),
    "purity": _purity,
    "zisc": _zisc,
}
COMPLEXITY_ESTIMATORS = tuple(_MEASURES)


def eases(estimators: Sequence[str], X: Floats, y: Ints) -> dict[str, float]:
    """Score rows by some ``COMPLEXITY_ESTIMATORS``. A single class is as easy as can be."""
    subset = _Subset(X, y)
    return {name: _MEASURES[name](subset) if subset.classes > 1 else 1.0 for name in estimators}
