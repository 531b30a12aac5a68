"""From a command's options to the learner that they name."""

from argparse import Namespace
from functools import partial
from typing import Any

import purtree
from purtree.errors import DataError, unknown
from purtree.learning.limits import ClassWeight
from purtree.values.data import Dataset
from purtree.values.models import Model


def learner(options: Namespace, data: Dataset) -> "partial[Model]":
    name = options.algorithm or "fit"
    if name in ("fit", "forest"):
        return partial(getattr(purtree, name), seed=options.seed, **settings(options, data))
    return partial(getattr(purtree, name), **settings(options, data))


def settings(options: Namespace, data: Dataset) -> dict[str, Any]:
    if options.algorithm == "c45" and options.max_leaf_nodes is not None:
        raise DataError("c45 takes no --max-leaf-nodes. Use --max-depth, or another algorithm.")
    if options.algorithm != "forest" and options.trees is not None:
        raise DataError("--trees is for --algorithm forest.")
    given = {
        "n_trees": options.trees,
        "max_depth": options.max_depth,
        "max_leaf_nodes": options.max_leaf_nodes,
        "class_weight": _class_weight(options.class_weight, data),
    }
    return {name: value for name, value in given.items() if value is not None}


def _class_weight(text: str | None, data: Dataset) -> ClassWeight:
    if text is None or text == "balanced":
        return None if text is None else "balanced"
    labels, costs = {str(label): label for label in data.classes or set(data.y)}, {}
    for pair in text.split(","):
        name, _, cost = pair.strip().rpartition("=")
        try:
            costs[labels[name]] = float(cost)
        except (KeyError, ValueError):
            if name and name not in labels:
                raise unknown("class", name, labels) from None
            raise DataError(
                f"--class-weight is balanced, or like yes=5,no=1: not {text!r}."
            ) from None
    return costs
