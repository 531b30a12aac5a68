"""The models: a `Tree`, and a `Forest` of them."""

from collections.abc import Callable, Iterable
from typing import Any

from attrs import evolve, field, fields, frozen

from purtree.errors import DataError
from purtree.values.cells import Feature, Level
from purtree.values.data import Dataset
from purtree.values.nodes import Leaf, Node, fold, leaf_count, walk
from purtree.values.summaries import Linear


@frozen
class Training:
    """Facts about the training data on which no prediction depends."""

    criterion: str = "gini"
    """The name of the function that gave each node's impurity."""
    mean_weight: float = 1.0
    """The weight of an average row, which turns a node's weight into a number of rows."""
    ranges: tuple[tuple[str, float, float], ...] = ()
    """The name, least value and greatest value of each numeric feature that the tree tests."""


@frozen
class Tuning:
    """How `fit` chose a tree, and the score to expect of it on new rows."""

    method: str
    folds: int
    metric: str
    score: float


def _features(features: Iterable[Feature | str]) -> tuple[Feature, ...]:
    return tuple(Feature(each) if isinstance(each, str) else each for each in features)


def _labels(labels: Iterable[Level]) -> tuple[Level, ...]:
    return tuple(labels)


@frozen(repr=False)
class Tree:
    """A root, and the names that give its nodes their meaning.

    >>> from purtree import Branch, Counts, Leaf, Threshold, predict
    >>> leaves = Leaf(Counts([3, 0])), Leaf(Counts([0, 2]))
    >>> tree = Tree(Branch(Counts([3, 2]), Threshold("age", 30), leaves), ["age"], ["no", "yes"])
    >>> predict(tree, {"age": 41})
    'yes'
    """

    root: Node
    features: tuple[Feature, ...] = field(converter=_features)
    classes: tuple[Level, ...] = field(default=(), converter=_labels)
    """Sorted; empty for regression."""
    targets: tuple[str, ...] = ("y",)
    class_weights: tuple[float, ...] = ()
    """The cost of missing each class; empty if all cost the same."""
    tuning: Tuning | None = None
    training: Training = field(default=Training(), eq=False)
    cache: dict[str, Any] = field(factory=dict, init=False, eq=False)
    """Routing tables, made on first use. They are left out of `==`, hashing and saving."""

    @property
    def leaf_count(self) -> int:
        return leaf_count(self.root)

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return fold(self, leaf=lambda _: 0, branch=lambda _, below: 1 + max(below))

    def with_root(self, root: Node) -> "Tree":
        """The tree with other nodes, of which what `fit` measured would no longer be true."""
        return self if root == self.root else evolve(self, root=root, tuning=None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, tuple(getattr(self, each.name) for each in fields(Tree) if each.init)

    def __repr__(self) -> str:
        return f"<Tree for {', '.join(self.targets)}: {self.leaf_count} leaves, depth {self.depth}>"

    def __str__(self) -> str:
        from purtree.edges.text import to_text

        return to_text(self)

    def _repr_svg_(self) -> str:
        """How a notebook shows the tree."""
        from purtree.edges.drawing.trees import for_notebook

        return for_notebook(self)


def _trees(trees: Iterable[Tree]) -> tuple[Tree, ...]:
    return tuple(trees)


@frozen(repr=False)
class Forest:
    """Trees with the same features and classes, whose answers are averaged."""

    trees: tuple[Tree, ...] = field(converter=_trees)
    oob_score: float | None = None
    """Accuracy or R², each training row being judged by the trees that never saw it."""

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.trees[0].features

    @property
    def classes(self) -> tuple[Level, ...]:
        return self.trees[0].classes

    @property
    def targets(self) -> tuple[str, ...]:
        return self.trees[0].targets

    @property
    def class_weights(self) -> tuple[float, ...]:
        return self.trees[0].class_weights

    def __repr__(self) -> str:
        return f"<Forest for {', '.join(self.targets)}: {len(self.trees)} trees>"

    def __str__(self) -> str:
        from purtree.edges.text import to_text

        return to_text(self)


Model = Tree | Forest
Learner = Callable[[Dataset], Model]
"""Such as `fit`, or `partial(cart, max_depth=3)`."""


def trees_of(model: Model) -> tuple[Tree, ...]:
    if not isinstance(model, Tree | Forest):
        raise DataError(f"Expected a Tree or a Forest, not a {type(model).__name__}.")
    return (model,) if isinstance(model, Tree) else model.trees


def single_tree(model: Model, asked_by: str) -> Tree:
    """The model, once it is known to be a `Tree`."""
    trees = trees_of(model)
    if isinstance(model, Forest):
        raise DataError(f"{asked_by} takes one tree, not a forest. Pick one of `forest.trees`.")
    return trees[0]


def used_features(model: Model) -> list[str]:
    """The features that some prediction could depend on, in the order of `model.features`."""
    used = set()
    for tree in trees_of(model):
        if "used" not in tree.cache:
            tree.cache["used"] = {name for node in walk(tree) for name in _read_at(node)}
        used |= tree.cache["used"]
    return [feature.name for feature in model.features if feature.name in used]


def _read_at(node: Node) -> list[str]:
    if isinstance(node, Leaf):
        equations = [each for each in node.summary.override or () if isinstance(each, Linear)]
        return [term.feature for equation in equations for term in equation.terms]
    surrogates = node.gaps if isinstance(node.gaps, tuple) else ()
    return [node.test.feature, *(each.test.feature for each in surrogates)]
