"""T-DTS as a scikit-learn classifier."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from colbag.numeric import Floats, Ints
from colbag.tdts import selection
from colbag.tdts.complexity import COMPLEXITY_ESTIMATORS
from colbag.tdts.decomposition import DECOMPOSITIONS, competitive_network, kohonen_map
from colbag.tdts.tree import Node, Problem

MAX_DEPTH = 64
_THREAD_POOLS = ThreadpoolController()  # made once: looking for the libraries takes milliseconds


def default_leaf() -> Any:
    """Return a small MLP. Full-batch training suits the few rows of a leaf."""
    mlp = MLPClassifier((32,), solver="lbfgs", alpha=1.0, max_iter=40)
    return make_pipeline(StandardScaler(), mlp)


def _leaves_give_probabilities(tdts: "TDTSClassifier") -> bool:
    return tdts.estimator is None or hasattr(tdts.estimator, "predict_proba")


class TDTSClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Splits the data while it is hard, and fits ``estimator`` on each part.

    Whatever is left at ``"auto"`` is chosen by cross-validation inside the training data.

    Parameters
    ----------
    estimator : the classifier to clone for each leaf; by default a small MLP.
    complexity : one of ``COMPLEXITY_ESTIMATORS``, or "auto".
    threshold : a node splits while its ease, from 0 to 1, is below this; or "auto".
    decomposition : "competitive", "kohonen" or "auto".
    branches : the units of a competitive network.
    map_shape : the rows and columns of a Kohonen map.
    max_depth, min_samples_leaf : limits of the tree.
    cv : the number of folds.
    random_state : seeds the folds, the splits, and leaves that have no seed of their own.

    Attributes
    ----------
    tree_ : the root ``Node``.
    decomposition_, complexity_, threshold_ : what was used. A threshold of 0 means no split.
    candidates_ : every ``Candidate`` that was cross-validated.
    n_leaves_ : the number of processing units.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        complexity: str = "auto",
        threshold: float | str = "auto",
        decomposition: str = "auto",
        branches: int = 2,
        map_shape: tuple[int, int] = (2, 2),
        max_depth: int = 8,
        min_samples_leaf: int = 20,
        cv: int = 3,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.complexity = complexity
        self.threshold = threshold
        self.decomposition = decomposition
        self.branches = branches
        self.map_shape = map_shape
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "TDTSClassifier":
        """Choose what was left open, then grow the tree on all rows."""
        self._check_numbers()
        decompositions = _options("decomposition", self.decomposition, DECOMPOSITIONS)
        estimators = _options("complexity", self.complexity, COMPLEXITY_ESTIMATORS)
        threshold = None if self.threshold == "auto" else float(self.threshold)
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, encoded = np.unique(y, return_inverse=True)
        self._scaler = StandardScaler().set_output(transform="default").fit(X)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        limits = self.max_depth, self.min_samples_leaf
        problem = Problem(X, y, self._scaler.transform(X), encoded, self._leaf(seed), *limits)

        self.candidates_: list[selection.Candidate] = []
        is_open = threshold is None or len(decompositions) * len(estimators) > 1
        # A node's matrices are so small that BLAS's threads mostly wait for each other.
        with warnings.catch_warnings(), _THREAD_POOLS.limit(limits=1, user_api="blas"):
            if self.estimator is None:  # its iterations are few on purpose
                warnings.simplefilter("ignore", ConvergenceWarning)
            if is_open and threshold != 0 and len(y) >= max(2 * self.min_samples_leaf, self.cv):
                for name in decompositions:
                    folds = self._folds(problem, name, estimators, seed)
                    self.candidates_ += selection.candidates(problem, name, folds, threshold)
            if threshold is None:
                chosen = selection.best(self.candidates_)
            else:
                chosen = max(self.candidates_, key=lambda one: one.accuracy, default=None)
            unchosen = decompositions[0], estimators[0], threshold or 0.0
            self.decomposition_, self.complexity_, self.threshold_ = (chosen or unchosen)[:3]
            decompose = self._decomposer(self.decomposition_, seed)
            rows = np.arange(len(y))
            self.tree_ = problem.grow(rows, decompose, [self.complexity_], self.threshold_)
        self.n_leaves_ = sum(not node.children for node in self.tree_.walk())
        return self

    def predict(self, X: Any) -> Any:
        """Send each row down to its leaf, and return what that leaf's model says."""
        X = self._checked(X)
        labels = np.empty(len(X), self.classes_.dtype)
        for leaf, rows in self._leaves(X):
            labels[rows] = leaf.model.predict(X[rows])
        return labels

    @available_if(_leaves_give_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Return the leaves' probabilities. A class that a leaf never saw has none there."""
        X = self._checked(X)
        probabilities = np.zeros((len(X), len(self.classes_)))
        for leaf, rows in self._leaves(X):
            columns = np.searchsorted(self.classes_, leaf.model.classes_)
            probabilities[np.ix_(rows, columns)] = leaf.model.predict_proba(X[rows])
        return probabilities

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _leaves(self, X: Floats) -> Iterator[tuple[Node, Ints]]:
        reached = self.tree_.route(self._scaler.transform(X), np.arange(len(X)))
        return ((node, rows) for node, rows in reached if not node.children)

    def _leaf(self, seed: int) -> Any:
        leaf = default_leaf() if self.estimator is None else clone(self.estimator)
        settings = leaf.get_params().items()
        unseeded = [
            key for key, value in settings if key.endswith("random_state") and value is None
        ]
        return leaf.set_params(**dict.fromkeys(unseeded, seed))

    def _decomposer(self, name: str, seed: int) -> Callable[[Floats], Floats]:
        rng = np.random.default_rng(seed)
        if name == "kohonen":
            return partial(kohonen_map, shape=self.map_shape, rng=rng)
        return partial(competitive_network, size=self.branches, rng=rng)

    def _folds(
        self, problem: Problem, decomposition: str, estimators: tuple[str, ...], seed: int
    ) -> Iterator[tuple[Node, Ints]]:
        # Dealing the rows out class by class stratifies them, however rare a class is.
        shuffled = np.random.default_rng(seed).permutation(len(problem.y))
        by_class = shuffled[np.argsort(problem.y[shuffled], kind="stable")]
        decompose = self._decomposer(decomposition, seed)
        for fold in range(self.cv):
            held_out = by_class[fold :: self.cv]
            rows = np.setdiff1d(by_class, held_out)
            yield problem.grow(rows, decompose, estimators, threshold=None), held_out

    def _check_numbers(self) -> None:
        if self.threshold != "auto":
            check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
            if np.isnan(self.threshold):
                raise ValueError("threshold must be auto or from 0 to 1, not NaN")
        check_scalar(self.branches, "branches", Integral, min_val=2)
        check_scalar(self.max_depth, "max_depth", Integral, min_val=0, max_val=MAX_DEPTH)
        check_scalar(self.min_samples_leaf, "min_samples_leaf", Integral, min_val=1)
        check_scalar(self.cv, "cv", Integral, min_val=2)
        if np.shape(self.map_shape) != (2,) or np.prod(self.map_shape) < 2:
            raise ValueError(f"map_shape must be like (4, 3), not {self.map_shape!r}")
        for side in self.map_shape:
            check_scalar(side, "a side of map_shape", Integral, min_val=1)


def _options(parameter: str, value: str, known: tuple[str, ...]) -> tuple[str, ...]:
    if value != "auto" and value not in known:
        raise ValueError(f"{parameter} must be auto or one of {', '.join(known)}, not {value!r}")
    return known if value == "auto" else (value,)
