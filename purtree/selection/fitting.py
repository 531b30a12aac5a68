"""`fit`: the best readable tree that we know how to grow. docs/evaluation.md gives the reasons."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from attrs import evolve

from purtree.errors import some, warn
from purtree.learning import cart
from purtree.learning.grow import grow_on, with_ranges
from purtree.learning.grower import Reason, Recipe
from purtree.learning.limits import ClassWeight, LimitOptions, greedy, limits_from
from purtree.maths.criteria import entropy
from purtree.search.rows import Rows, Split
from purtree.selection import tuning_classes, tuning_numbers
from purtree.selection.folds import Fold, deal, leaving_each_out, seeded, units
from purtree.selection.workers import Progress, run
from purtree.values.data import Dataset, trainable
from purtree.values.findings import without_identifiers
from purtree.values.models import Tree
from purtree.values.nodes import Leaf, walk
from purtree.values.questions import Threshold
from purtree.values.routing import prediction_at

if TYPE_CHECKING:
    from concurrent.futures import Executor

FOLDS = 5
FEW_ROWS = 1000


def fit(
    data: Dataset,
    *,
    max_depth: int | None = None,
    max_leaf_nodes: int | None = None,
    class_weight: ClassWeight = None,
    seed: int = 0,
    executor: "Executor | None" = None,
    progress: Progress | None = None,
) -> Tree:
    """Grow a CART tree, then prune and shrink it as hard as cross-validation says.

    The result's `tuning` tells what was chosen, and the score to expect on new rows. Columns
    that only identify a row are left out, with a warning.
    """
    data = without_identifiers(trainable(data))
    recipe = recipe_for(
        data, max_depth=max_depth, max_leaf_nodes=max_leaf_nodes, class_weight=class_weight
    )
    together = units(data)
    parts = min(FOLDS, len(together))
    if parts < 2:
        warn("With only one row or group, nothing can be held out, so the tree is not pruned.")
    # On few rows, how they happen to be dealt sways the choice, and dealing again is cheap.
    deals = 0 if parts < 2 else 3 if data.size <= FEW_ROWS else 1
    hands = (deal(data, together, parts, seeded(seed, turn)) for turn in range(deals))
    folds = [fold for each in hands for fold in leaving_each_out(each)]
    full, *trials = run(partial(_grow_and_try, data, recipe), [None, *folds], executor, progress)
    tree: Tree = full
    if trials:
        tune = tuning_classes.tuned if data.classes else tuning_numbers.tuned
        tree = tune(tree, data, trials, deals)
    _warn_of_unpredicted(tree, data, class_weight)
    return tree


def recipe_for(data: Dataset, **limits: Unpack[LimitOptions]) -> Recipe:
    """How `fit` grows a tree, before it prunes."""
    criterion, given = entropy if data.classes else None, limits_from(limits)
    # Of the many ways to part many levels, some fit well by luck. Naming one costs a bit a level.
    hold = partial(cart.hold, criterion, "learn", "constant", given, price_per_level=1.0)
    recipe = greedy(hold, given)
    return evolve(recipe, candidates=tied_splits, choose=widest_gap) if data.classes else recipe


def _grow_and_try(data: Dataset, recipe: Recipe, folds: Sequence[Fold | None]) -> Iterator[Any]:
    """For `None`, the tree of all rows. For a fold, how each pruning of its tree does."""
    rows = recipe.hold(data)
    try_prunings: Callable[[Tree, Dataset], object] = tuning_classes.trial
    if not data.classes:
        try_prunings = partial(tuning_numbers.trial, unit=tuning_numbers.unit_of(data))
    for fold in folds:
        if fold is None:
            yield with_ranges(grow_on(rows, recipe), rows)
        else:
            yield try_prunings(grow_on(rows.take(fold[0]), recipe), data.take(fold[1]))


def tied_splits(rows: Rows, columns: Sequence[int]) -> Sequence[Split]:
    return rows.best_splits(columns, ties=True)


def widest_gap(rows: Rows, tied: Sequence[Split]) -> Split | Reason:
    """Of equally good splits, the one with most room between its sides, as the safest for new rows.

    Room is measured in training rows spanned, so a feature's units do not matter.
    """

    def room(split: Split) -> int:
        if not isinstance(split.test, Threshold) or split.test.between is None:
            return 0
        values = rows.table.sorted_values(split.column)
        low, high = (bisect_left(values, x) + bisect_right(values, x) for x in split.test.between)
        return high - low

    if len(tied) > 1:
        return max(tied, key=room)
    return tied[0] if tied else "no feature is left to split on"


def _warn_of_unpredicted(tree: Tree, data: Dataset, class_weight: ClassWeight) -> None:
    if not tree.classes:
        return
    said = {prediction_at(tree, node.summary) for node in walk(tree) if isinstance(node, Leaf)}
    if never := sorted(set(data.y) - said):
        cure = "raise its class_weight" if class_weight else 'set class_weight="balanced"'
        warn(f"The tree never predicts {some(never)}. If missing that is costly, {cure}.")
