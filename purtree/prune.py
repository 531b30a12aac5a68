"""Pruners: a tree in, a tree out."""

from purtree.learning.cost_complexity import Step, cost_complexity, path
from purtree.learning.error_based import error_based
from purtree.learning.pruners import collapse, reduced_error, shrink

__all__ = ["Step", "collapse", "cost_complexity", "error_based", "path", "reduced_error", "shrink"]
