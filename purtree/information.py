"""Information theory: `pt.information.mutual_information([[2, 0], [0, 2]])`."""

from purtree.maths.criteria import entropy, split_information
from purtree.maths.information import (
    conditional_entropy,
    cross_entropy,
    differential_entropy,
    gini_coefficient,
    gini_index,
    joint_entropy,
    kl_divergence,
    log_loss,
    mutual_information,
    self_information,
)

__all__ = [
    "conditional_entropy",
    "cross_entropy",
    "differential_entropy",
    "entropy",
    "gini_coefficient",
    "gini_index",
    "joint_entropy",
    "kl_divergence",
    "log_loss",
    "mutual_information",
    "self_information",
    "split_information",
]
