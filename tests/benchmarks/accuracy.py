"""How good the trees are: `python -m tests.benchmarks.accuracy`.

The folds, and the peers' scores on them, are those of `../shared/reference/accuracy.json`.
"""

import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from random import Random
from statistics import fmean, geometric_mean

import numpy
import pandas
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import purtree as pt
from tests.support import shared, table


def folds(size, shuffle=0):
    order = list(range(size))
    Random(shuffle).shuffle(order)
    tests = [sorted(order[fold::10]) for fold in range(10)]
    return [(sorted(set(order) - set(test)), test) for test in tests]


def measured(learner, metric, name, shuffle=0):
    """The pooled score on a set, and the mean number of leaves."""
    warnings.simplefilter("ignore")
    data = table(name)
    curve = pt.evaluate.grid_search(
        learner, data, {}, folds=folds(len(data), shuffle), metric=metric
    )
    return curve.table.points[0].estimate.score, curve.table.points[0].leaves


def tuned_peer_balanced(name):
    """scikit-learn's tree with balanced weights, its alpha chosen by five-fold grid search."""
    warnings.simplefilter("ignore")
    data, predicted = table(name), {}
    x, y = pandas.get_dummies(pandas.DataFrame(data.rows()), dummy_na=True), numpy.array(data.y)
    tree = DecisionTreeClassifier(class_weight="balanced", random_state=0)
    for train, test in folds(len(data)):
        path = tree.cost_complexity_pruning_path(x.iloc[train], y[train]).ccp_alphas.clip(0)
        middles = numpy.sqrt(path[1:] * path[:-1])
        grid = {"ccp_alpha": middles[-numpy.geomspace(1, len(middles), 12).astype(int)]}
        search = GridSearchCV(
            tree, grid, scoring="balanced_accuracy", cv=KFold(5, shuffle=True, random_state=0)
        )
        predicted |= zip(test, search.fit(x.iloc[train], y[train]).predict(x.iloc[test]))
    return pt.evaluate.balanced_accuracy(data.y, [predicted[row] for row in range(len(data))])


def line(name, results):
    scores, leaves = zip(*results)
    print(f"| {name} | {fmean(scores):.4f} | {geometric_mean(leaves):.1f} |", flush=True)


def main(pool):
    sets = json.loads(shared("reference/accuracy.json").read_text())["sets"]
    for task, score in ("regression", "R²"), ("classification", "accuracy"):
        names = [name for name in sets if sets[name]["task"] == task]
        print(f"\n| {len(names)} sets | mean {score} | leaves, geometric mean |\n|---|--:|--:|")
        for peer in sets[names[0]]["scores"]:
            found = [sets[name]["scores"][peer] for name in names]
            line(peer, [(each["score"], each["leaves"]) for each in found])
        for learner in pt.fit, pt.forest:
            line(f"`{learner.__name__}`", pool.map(partial(measured, learner, None), names))
    balanced = partial(
        measured, partial(pt.fit, class_weight="balanced"), pt.evaluate.balanced_accuracy
    )
    ours = fmean(score for score, _ in pool.map(balanced, names))
    theirs = fmean(pool.map(tuned_peer_balanced, names))
    print(f"\nBalanced accuracy with balanced weights: `fit` {ours:.4f}, scikit-learn {theirs:.4f}")
    leaves = list(pool.map(leaves_on_noise, range(20)))
    print(f"Leaves of `fit` on 20 tables of 2,000 rows of pure noise: {sorted(leaves)}")


def leaves_on_noise(seed):
    random = Random(seed)
    rows = [[random.random() for _ in range(10)] for _ in range(2000)]
    return pt.fit(pt.dataset(rows, y=[random.randrange(2) for _ in rows])).leaf_count


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        main(pool)
