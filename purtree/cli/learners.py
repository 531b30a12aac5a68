"""From a command's options to the learner that they name."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import purtree
from purtree.cli.tables import read_like
from purtree.errors import DataError, unknown, warn
from purtree.learning.limits import ClassWeight
from purtree.maths.criteria import Impurity
from purtree.selection.trials import Step
from purtree.values.data import Dataset
from purtree.values.findings import identifiers
from purtree.values.models import Learner, Tree

_ALL = "fit", "id3", "c45", "cart", "forest"
_GREEDY, _PRUNABLE = ("id3", "cart", "forest"), ("id3", "c45", "cart")
_LIMITS = "min_samples_split", "min_samples_leaf", "min_impurity", "min_impurity_decrease"

# For each option, the learners that take it. These go to the learner under their own names...
SETTINGS = {
    "max_depth": _ALL,
    "class_weight": _ALL,
    "max_leaf_nodes": ("fit", *_GREEDY),
    "score": ("id3",),
    "min_cases": ("c45",),
    "leaf": ("cart",),
    "max_features": ("forest",),
    **dict.fromkeys(["criterion", "gaps"], ("cart", "forest")),
    **dict.fromkeys([*_LIMITS, "validation"], _GREEDY),
}
# ...and these do not.
OPTIONS = SETTINGS | {
    "trees": ("forest",),
    **dict.fromkeys(["confidence", "unpruned"], ("c45",)),
    **dict.fromkeys(["threshold_step", "random_thresholds"], _GREEDY),
    **dict.fromkeys(["alpha", "risk", "reduced_error"], _PRUNABLE),
    **dict.fromkeys(["drop_incomplete", "impute", "discretise", "bins", "balance"], _ALL),
}
NEEDS = {"risk": "alpha", "bins": "discretise"}
CLASHES = [
    ("threshold_step", "random_thresholds"),
    ("confidence", "unpruned"),
    *((a, b) for a in ("impute", "discretise") for b in ("validation", "reduced_error")),
]


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def given(options: Namespace, *others: str) -> list[str]:
    """The options for learning, and of these others, that were used."""
    return [name for name in (*OPTIONS, *others) if getattr(options, name) is not None]


def check(options: Namespace) -> None:
    """Refuse an option that would otherwise do nothing."""
    used = given(options)
    for name in used:
        if (options.algorithm or "fit") not in OPTIONS[name]:
            takers = " or ".join(each for each in OPTIONS[name] if each != "fit")
            raise DataError(f"{flag(name)} is for --algorithm {takers}.")
        if NEEDS.get(name, name) not in used:
            raise DataError(f"{flag(name)} needs {flag(NEEDS[name])}.")
    for first, second in CLASHES:
        if first in used and second in used:
            raise DataError(f"Give {flag(first)} or {flag(second)}, not both.")


def learner(options: Namespace, data: Dataset, **working: Any) -> Learner:
    """`working` is the executor and progress, for the learners that grow many trees."""
    name, chosen = options.algorithm or "fit", settings(options, data)
    learn = getattr(purtree, name)
    if name not in _PRUNABLE:
        return partial(learn, seed=options.seed, **chosen, **working)
    for column in (finding.column for finding in identifiers(data)):
        warn(
            f"{column!r} looks like an identifier, and {name} uses it. Leave it out with --ignore."
        )
    if options.unpruned or options.confidence is not None:
        chosen["confidence"] = options.confidence
    held_out = options.reduced_error and read_like(options, options.reduced_error, data)
    risk = options.risk and getattr(purtree, options.risk)
    return partial(_pruned, partial(learn, **chosen), options.alpha, risk, held_out)


def _pruned(
    learn: Callable[[Dataset], Tree],
    alpha: float | None,
    risk: Impurity | None,
    held_out: Dataset | None,
    data: Dataset,
) -> Tree:
    tree = learn(data)
    if alpha is not None:
        tree = purtree.prune.cost_complexity(tree, alpha, risk=risk)
    return tree if held_out is None else purtree.prune.reduced_error(tree, held_out)


def settings(options: Namespace, data: Dataset) -> dict[str, Any]:
    """The keywords that the learner, or its recipe, grows by."""
    chosen = {name: getattr(options, name) for name in SETTINGS} | {
        "n_trees": options.trees,
        "class_weight": _class_weight(options.class_weight, data),
        "score": options.score and getattr(purtree, options.score),
        "criterion": options.criterion and getattr(purtree, options.criterion),
        "validation": options.validation and read_like(options, options.validation, data),
    }
    if options.threshold_step is not None:
        chosen["thresholds"] = purtree.thresholds.fixed_step(options.threshold_step)
    if (count := options.random_thresholds) is not None:
        chosen["thresholds"] = purtree.thresholds.uniform(count, seed=options.seed)
    return {name: value for name, value in chosen.items() if value is not None}


def steps(options: Namespace) -> list[Step]:
    """What prepares the training rows, in order."""
    keywords = {
        "drop_incomplete": {},
        "impute": {"method": options.impute},
        "discretise": {"method": options.discretise, "bins": options.bins},
        "balance": {"method": options.balance, "seed": options.seed},
    }
    used = [name for name in keywords if getattr(options, name)]
    return [partial(getattr(purtree.prepare, name), **keywords[name]) for name in used]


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
