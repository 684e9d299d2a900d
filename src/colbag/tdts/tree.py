"""The T-DTS control loop: score a subset, then either split it or fit a model on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from colbag.numeric import Floats, Ints
from colbag.tdts.complexity import eases
from colbag.tdts.decomposition import nearest


@dataclass
class Node:
    """A decomposition unit if it has children, and otherwise a processing unit."""

    depth: int
    class_counts: Ints
    ease: dict[str, float]
    """By complexity estimator."""
    prototypes: Floats | None = None
    """One for each child, in standardised units."""
    children: list["Node"] = field(default_factory=list)
    model: Any = None

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def route(self, standardised: Floats, rows: Ints) -> Iterator[tuple["Node", Ints]]:
        """Yield every node that some of ``rows`` reach, with those rows."""
        if len(rows):
            yield self, rows
            if self.prototypes is not None:
                winners = nearest(standardised[rows], self.prototypes)
                for index, child in enumerate(self.children):
                    yield from child.route(standardised, rows[winners == index])


@dataclass(frozen=True)
class Problem:
    """The training data and the parts that every tree over it shares."""

    X: Floats
    labels: Any
    standardised: Floats
    """What the splitting sees. The leaves' models get ``X`` as it was given."""
    y: Ints
    estimator: Any
    max_depth: int
    min_samples_leaf: int

    def fit_model(self, *subsets: Ints) -> Any:
        """Fit on the last subset or, if the estimator finds that too small, on an earlier one."""
        rows = subsets[-1]
        one_class = (self.y[rows] == self.y[rows[0]]).all()
        model = DummyClassifier() if one_class else clone(self.estimator)
        try:
            return model.fit(self.X[rows], self.labels[rows])
        except ValueError:
            if len(subsets) == 1:
                raise
            return self.fit_model(*subsets[:-1])

    def grow(
        self,
        rows: Ints,
        decompose: Callable[[Floats], Floats],
        estimators: Sequence[str],
        threshold: float | None,
        ancestors: tuple[Ints, ...] = (),
    ) -> Node:
        """Split while the ease is below ``threshold``.

        With None, split as far as possible and fit every node, so that any cut can be scored.
        """
        X, y = self.standardised[rows], self.y[rows]
        counts = np.bincount(y, minlength=self.y.max() + 1)
        node = Node(len(ancestors), counts, eases(estimators, X, y))
        is_hard = threshold is None or any(value < threshold for value in node.ease.values())
        can_split = node.depth < self.max_depth and len(rows) >= 2 * self.min_samples_leaf
        if is_hard and can_split and np.count_nonzero(counts) > 1:
            prototypes = self._populated(X, decompose(X))
            if len(prototypes) > 1:
                winners, node.prototypes = nearest(X, prototypes), prototypes
                node.children = [
                    self.grow(part, decompose, estimators, threshold, (*ancestors, rows))
                    for part in (rows[winners == index] for index in range(len(prototypes)))
                ]
        if threshold is None or not node.children:
            node.model = self.fit_model(*ancestors, rows)
        return node

    def _populated(self, X: Floats, prototypes: Floats) -> Floats:
        """Drop the least used prototype until each one wins enough rows for a leaf."""
        while True:
            sizes = np.bincount(nearest(X, prototypes), minlength=len(prototypes))
            if sizes.min() >= self.min_samples_leaf:
                return prototypes
            prototypes = np.delete(prototypes, sizes.argmin(), axis=0)
