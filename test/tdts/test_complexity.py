from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis
from scipy.stats import norm

from colbag.tdts.complexity import COMPLEXITY_ESTIMATORS, eases
from colbag.tdts.decomposition import competitive_network, kohonen_map, nearest

# Means 0 and 3, standard deviations 1 and 2.
LINE, HALVES = np.array([[-1.0], [1], [1], [5]]), np.array([0, 0, 1, 1])


def ease(name, rows, y):
    return eases([name], rows, y)[name]


def test_the_ratios_of_the_best_feature():
    rows = np.column_stack([[0, 1, 0, 1], LINE])
    assert ease("fisher", rows, HALVES) == pytest.approx(1.8 / 2.8, abs=1e-3)
    assert ease("normalised_mean", rows, HALVES) == pytest.approx(0.5, abs=1e-3)


def test_bhattacharyya_is_the_overlap_of_the_densities():
    x = np.linspace(-20, 25, 4501)
    overlap = np.sqrt(norm.pdf(x, 0, 1) * norm.pdf(x, 3, 2)).sum() * 0.01
    assert ease("bhattacharyya", LINE, HALVES) == pytest.approx(1 - overlap, abs=1e-3)
    gap = np.sqrt(((np.sqrt(norm.pdf(x, 0, 1)) - np.sqrt(norm.pdf(x, 3, 2))) ** 2).sum() * 0.01)
    assert ease("jeffries_matusita", LINE, HALVES) == pytest.approx(gap / np.sqrt(2), abs=1e-3)


def test_mahalanobis_pools_by_the_priors():
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [30, 90])
    rows = rng.normal(size=(120, 2)) @ [[1, 0.8], [0, 1]] * (1 + y[:, None]) + 2 * y[:, None]
    pooled = 0.25 * np.cov(rows[:30].T, bias=True) + 0.75 * np.cov(rows[30:].T, bias=True)
    squared = mahalanobis(rows[:30].mean(0), rows[30:].mean(0), np.linalg.inv(pooled)) ** 2
    bound = 0.25 * 0.75 * squared
    assert ease("mahalanobis", rows, y) == pytest.approx(bound / (1 + bound), abs=1e-3)


def test_purity_and_zisc_on_two_tight_clusters():
    rows, y = np.repeat([[0.0], [1.0]], 10, axis=0), np.repeat([0, 1], 10)
    # The single cell is evenly mixed, and the seven finer grids are pure.
    assert ease("purity", rows, y) == pytest.approx(127 / 255)
    assert ease("zisc", rows, y) == 1 - 2 / 20


@pytest.mark.parametrize("name", COMPLEXITY_ESTIMATORS)
def test_classes_further_apart_are_easier(name):
    noise, y = np.random.default_rng(1).normal(size=(300, 2)), np.arange(300) % 3
    scores = [ease(name, noise + gap * y[:, None], y) for gap in (0, 1.5, 5)]
    assert scores[0] < scores[1] < scores[2]


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 20))
def test_ease_stays_in_range_on_degenerate_data(seed, rows, columns):
    rng = np.random.default_rng(seed)
    data = rng.integers(2, size=(rows, columns)).astype(float), rng.integers(3, size=rows)
    assert all(0 <= ease(name, *data) <= 1 for name in COMPLEXITY_ESTIMATORS)


def test_a_competitive_network_finds_cluster_centres():
    rng = np.random.default_rng(2)
    rows = rng.normal(size=(400, 2)) + np.repeat([[-5, 0], [5, 0]], 200, axis=0)
    prototypes = competitive_network(rows, 2, rng)
    np.testing.assert_allclose(prototypes[prototypes[:, 0].argsort()], [[-5, 0], [5, 0]], atol=0.4)


def test_no_unit_dies_in_many_dimensions():
    rng = np.random.default_rng(3)
    rows = rng.normal(size=(400, 240))
    assert np.bincount(nearest(rows, competitive_network(rows, 2, rng)), minlength=2).min() > 40


def test_a_kohonen_map_keeps_the_order_of_a_line():
    rng = np.random.default_rng(4)
    steps = np.diff(kohonen_map(rng.random((500, 1)), (6, 1), rng)[:, 0])
    assert (steps > 0.05).all() or (steps < -0.05).all()


@pytest.mark.parametrize("features", [1, 3, 40])
def test_purity_agrees_with_counting_each_cell(features):
    random = np.random.default_rng(features)
    rows, y = random.integers(0, 17, (60, features)) / 16, random.choice([2, 5, 7], 60)
    rows[:2] = [[0.0], [1.0]]
    expected = 0.0
    for cells in range(1, 9):
        members = defaultdict(list)
        for row, label in zip(rows, y, strict=True):
            members[tuple(min(int(value * cells), cells - 1) for value in row)].append(label)
        for labels in members.values():
            shares = np.array([labels.count(label) / len(labels) for label in (2, 5, 7)])
            expected += len(labels) / 60 * np.sqrt(1.5 * ((shares - 1 / 3) ** 2).sum()) / 2**cells
    assert eases(COMPLEXITY_ESTIMATORS, rows, y)["purity"] == pytest.approx(expected * 256 / 255)
