"""The short pruners: `reduced_error`, `collapse` and `shrink`. Each goes from tree to tree."""

from collections.abc import Generator, Sequence
from math import inf
from typing import Any, cast

from attrs import evolve

from purtree.errors import DataError, check_number
from purtree.learning.drivers import Recurse, depth_first
from purtree.learning.validation import Contribution, Validation, Visitors, combined
from purtree.values.data import Dataset
from purtree.values.models import Tree, single_tree
from purtree.values.nodes import Branch, Leaf, Node, descend, fold, unflatten, walk
from purtree.values.routing import prediction_at
from purtree.values.summaries import Linear, Summary


def reduced_error(tree: Tree, validation: Dataset) -> Tree:
    """From the bottom up, make a leaf of each branch if that errs less on `validation`.

    On equal errors nothing is cut (Zhou, 2021, section 4.3.2; after Quinlan, 1987).
    """
    held_out = Validation(single_tree(tree, "Pruning"), validation)

    def prune(node: Node, visitors: Visitors) -> Generator[Recurse, Any, tuple[Node, Contribution]]:
        as_leaf = held_out.of_leaf(node.summary, visitors)
        if isinstance(node, Leaf):
            return node, as_leaf
        below = yield Recurse(list(map(prune, node.children, held_out.deal(node, visitors))))
        as_branch = combined([contribution for _, contribution in below])
        if held_out.swap_if_better(as_branch, as_leaf):
            return Leaf(node.summary), as_leaf
        return node.with_children(child for child, _ in below), as_branch

    return tree.with_root(depth_first(prune(tree.root, held_out.everyone))[0])


def collapse(tree: Tree) -> Tree:
    """Make a leaf of each branch whose leaves all predict the same."""

    def at_branch(branch: Branch, children: Sequence[Node]) -> Node:
        if any(isinstance(child, Branch) for child in children):
            return branch.with_children(children)
        predictions = {prediction_at(tree, child.summary) for child in children}
        if len(predictions) > 1:
            return branch.with_children(children)
        if prediction_at(tree, branch.summary) in predictions:
            return Leaf(branch.summary)
        return Leaf(_answering(branch.summary, children[0].summary.answer))

    return single_tree(tree, "Pruning").with_root(
        fold(tree, leaf=lambda leaf: leaf, branch=at_branch)
    )


def shrink(tree: Tree, strength: float) -> Tree:
    """Damp each step down the tree, the more so the fewer rows it rests on (Agarwal et al., 2022).

    answer(child) = answer(parent) + (mean(child) - mean(parent)) / (1 + strength / rows(parent))

    For classes, the mean is the list of their shares; in a tree of medians, it is the median.
    No split changes.
    """
    check_number("strength", strength)
    answers = iter(shrunk_answers(single_tree(tree, "shrink"), strength))
    if not strength:
        return tree
    flat = [(node, _answering(node.summary, next(answers))) for node in walk(tree)]
    return tree.with_root(
        unflatten([Leaf(new) if isinstance(n, Leaf) else (new, n.test, n.gaps) for n, new in flat])
    )


def shrunk_answers(tree: Tree, strength: float) -> list[Sequence[float]]:
    """What `shrink` makes each node answer, in the order of `walk`."""
    damping = strength * tree.training.mean_weight
    floor = 0.0 if tree.classes else -inf  # Rounding must not make a probability negative.

    def hand_down(branch: Branch, shrunk: Sequence[float]) -> list[Sequence[float]]:
        weight, parent = branch.summary.weight, _constants(branch.summary)
        trust = weight and weight / (weight + damping)
        return [
            [
                max(floor, so_far + trust * (own - above))
                for so_far, own, above in zip(shrunk, _constants(child.summary), parent)
            ]
            for child in branch.children
        ]

    return [answer for _, answer in descend(tree, _constants(tree.root.summary), hand_down)]


def _constants(summary: Summary) -> Sequence[float]:
    answer = summary.answer
    if Linear in map(type, answer):
        raise DataError("shrink is for constant leaves, and this tree has linear ones.")
    return cast(Sequence[float], answer)


def _answering(summary: Summary, answer: Sequence[Any]) -> Summary:
    return evolve(summary, override=tuple(answer))
