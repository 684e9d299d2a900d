import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

from colbag.tdts import TDTSClassifier, export_text, plot_tree


def chessboard(seed, rows=600):
    points = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
    return points, np.where(points.prod(axis=1) > 0, "white", "black")


def fixed(estimator, **settings):
    by_hand = {"complexity": "fisher", "decomposition": "competitive", "threshold": 0.5}
    return TDTSClassifier(estimator, random_state=0, **(by_hand | settings))


@pytest.fixture(scope="module")
def automatic():
    return TDTSClassifier(LogisticRegression(), random_state=0).fit(*chessboard(0))


def test_scikit_learns_checks():
    results = check_estimator(TDTSClassifier(max_depth=1, cv=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_linear_leaves_solve_what_no_line_separates(automatic):
    line = LogisticRegression().fit(*chessboard(0))
    assert line.score(*chessboard(1)) < 0.65
    assert automatic.score(*chessboard(1)) > 0.9


def test_no_split_is_chosen_where_it_gains_nothing_and_equals_the_leaf():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 5))
    labels = rows.sum(axis=1) + rng.normal(size=300) > 0
    tdts = TDTSClassifier(LogisticRegression(), random_state=0).fit(rows, labels)
    assert (tdts.n_leaves_, tdts.threshold_) == (1, 0)
    line = LogisticRegression().fit(rows, labels)
    np.testing.assert_allclose(tdts.predict_proba(rows), line.predict_proba(rows))


def test_the_chosen_settings_rebuild_the_same_tree(automatic):
    chosen = {name: getattr(automatic, f"{name}_") for name in ("complexity", "decomposition")}
    again = fixed(LogisticRegression(), threshold=automatic.threshold_, **chosen).fit(
        *chessboard(0)
    )
    assert export_text(again) == export_text(automatic)
    assert again.candidates_ == []


@pytest.mark.parametrize("decomposition", ["competitive", "kohonen"])
def test_only_hard_nodes_split_and_limits_hold(decomposition):
    limits = {"max_depth": 3, "min_samples_leaf": 25, "decomposition": decomposition}
    tree = fixed(RidgeClassifier(), **limits).fit(*chessboard(2)).tree_
    assert tree.children
    for node in tree.walk():
        assert node.depth <= 3
        assert node.class_counts.sum() >= 25
        if node.children:
            assert node.ease["fisher"] < 0.5
            assert (sum(child.class_counts for child in node.children) == node.class_counts).all()


def test_probabilities_keep_their_columns_when_leaves_lack_classes():
    rows = np.random.default_rng(0).uniform(0, 4, (400, 1))
    labels = np.array(list("dbca"))[rows[:, 0].astype(int)]
    tdts = fixed(LogisticRegression(), threshold=1).fit(rows, labels)
    assert tdts.predict_proba([[0.5], [1.5], [2.5], [3.5]]).argmax(axis=1).tolist() == [3, 1, 2, 0]
    assert not hasattr(TDTSClassifier(RidgeClassifier()), "predict_proba")


def test_a_leaf_too_small_for_the_estimator_borrows_its_parents_rows():
    class Demanding(KNeighborsClassifier):
        def fit(self, rows, labels):
            if len(rows) < 200:
                raise ValueError("too few rows")
            return super().fit(rows, labels)

    assert fixed(Demanding()).fit(*chessboard(0)).score(*chessboard(1)) > 0.9
    with pytest.raises(ValueError, match="too few rows"):
        fixed(Demanding()).fit(*chessboard(0, rows=100))


@pytest.mark.parametrize(
    "setting", [{"complexity": "x"}, {"threshold": 2}, {"threshold": np.nan}, {"map_shape": (1, 1)}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        TDTSClassifier(**setting).fit(*chessboard(0))


def test_text_and_plot_show_every_node(automatic):
    nodes, text = len(list(automatic.tree_.walk())), export_text(automatic)
    assert len(text.splitlines()) == 1 + nodes
    assert text.count("leaf of") == automatic.n_leaves_ > 1
    assert len(plot_tree(automatic, Figure().subplots()).collections) == nodes


def test_blas_has_one_thread_during_a_fit_and_its_own_number_afterwards():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    class Watching(LogisticRegression):
        def fit(self, points, labels):
            seen.update(threads())
            return super().fit(points, labels)

    seen, points = set(), np.random.default_rng(0).normal(size=(100, 2))
    with threadpool_limits(2, "blas"):
        TDTSClassifier(Watching()).fit(points, points.prod(axis=1) > 0)
        assert (seen, threads()) == ({1}, {2})
