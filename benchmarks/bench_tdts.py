"""T-DTS beside its own unsplit leaf and gradient boosting. ``--data DIR`` needs DIR/uci."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, at_least, at_most, interleaved, reported
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_limits

from colbag.experiments import tdts, touch
from colbag.experiments.harness import Plan
from colbag.tdts import TDTSClassifier


def beside_peers(points, colours, tree, boosting) -> Iterator[Row]:
    """Boosting tunes nothing, so the tuning is timed beside scikit-learn's own."""
    chosen = ("complexity", "threshold", "decomposition")
    given = clone(tree).set_params(**{name: getattr(tree, f"{name}_") for name in chosen})
    fits = (partial(clone(model).fit, points, colours) for model in (given, boosting))
    ours, theirs = interleaved(*fits)
    yield at_least("4x4 chessboard: T-DTS fits as told, speed / boosting", theirs / ours, 2)

    few, tuner = (points[:300], colours[:300]), clone(tree)
    (ours,) = interleaved(partial(tuner.fit, *few), rounds=3)
    grid = [{name: [getattr(one, name)] for name in chosen} for one in tuner.candidates_]
    search = GridSearchCV(tuner, grid, cv=tuner.cv)
    (theirs,) = interleaved(partial(search.fit, *few), rounds=1)
    yield at_least("4x4 chessboard: T-DTS tunes itself, speed / GridSearchCV", theirs / ours, 2)


def quick(data: Path | None) -> Iterator[Row]:
    points = np.random.default_rng(0).uniform(0, 4, (6000, 2))
    colours = points.astype(int).sum(axis=1) % 2
    TDTSClassifier(LogisticRegression()).fit(points[:100], colours[:100])  # compiles
    models = {
        "T-DTS with linear leaves": TDTSClassifier(LogisticRegression(), random_state=0),
        "one linear model": LogisticRegression(),
        "gradient boosting": HistGradientBoostingClassifier(random_state=0),
    }
    errors = []
    with threadpool_limits(1):
        for name, model in models.items():
            start = time.process_time()
            model.fit(points[:3000], colours[:3000])
            yield reported(f"4x4 chessboard, {name}: fit (CPU s)", time.process_time() - start)
            errors.append(1 - model.score(points[3000:], colours[3000:]))
            yield reported(f"4x4 chessboard, {name}: error", errors[-1])
        yield at_most("4x4 chessboard: error of T-DTS over its leaf's", errors[0] / errors[1], 0.5)
        tree, _, boosting = models.values()
        ours, theirs = interleaved(lambda: tree.predict(points), lambda: boosting.predict(points))
        yield at_least("4x4 chessboard: T-DTS predicts, speed / boosting", theirs / ours, 2)
        yield from beside_peers(points[:3000], colours[:3000], tree, boosting)
        (small,) = interleaved(lambda: tree.fit(points[:600], colours[:600]), rounds=1)
        (large,) = interleaved(lambda: tree.fit(points, colours), rounds=1)
        yield at_most("4x4 chessboard: T-DTS fits 10 times the rows, time", large / small, 10)


def long(data: Path | None) -> Iterator[Row]:
    rows = touch.run(Plan(full=True)).rows
    error = {row["method"]: row["error"] for row in rows if row["torques"] == "signed"}
    yield at_most("touch: error of T-DTS over its leaf's", error["default"] / error["unsplit"], 0.5)
    if data and (data / "uci").is_dir():
        rows = tdts.run(Plan(full=True, data=data / "uci")).rows
        accuracy = {
            (row["dataset"], row["estimator"], row["method"]): row["accuracy"] for row in rows
        }
        for dataset, goal in (("tic_tac_toe", 0.97), ("splice", 0.92)):
            ours = accuracy[dataset, "auto", "default"]
            yield at_least(f"{dataset}: accuracy", ours, goal)
            lead = ours - accuracy[dataset, "none", "unsplit"]
            yield at_least(f"{dataset}: lead over the unsplit leaf", lead, -0.01)
