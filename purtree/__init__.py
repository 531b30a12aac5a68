"""Decision trees in pure, functional Python: ID3, C4.5 and CART.

>>> import purtree as pt
>>> tree = pt.id3(pt.examples.weather())
>>> pt.predict(tree, {"outlook": "sunny", "humidity": "normal"})
'yes'
"""

from importlib import import_module
from typing import TYPE_CHECKING

from purtree.errors import DataError, DataWarning
from purtree.maths.criteria import (
    absolute_error,
    average_gain,
    entropy,
    gain_ratio,
    gini,
    gini_gain,
    information_gain,
    misclassification,
    squared_error,
)
from purtree.values.building import dataset
from purtree.values.cells import Feature
from purtree.values.data import Dataset, Finding
from purtree.values.models import Forest, Learner, Model, Tree
from purtree.values.nodes import Branch, Leaf, Node, fold, walk
from purtree.values.predicting import predict, predict_many, probabilities
from purtree.values.questions import Known, Multiway, Subset, Surrogate, Threshold
from purtree.values.summaries import Average, Counts, Linear, Term

__version__ = "0.1.0"

__all__ = [
    "Average",
    "Branch",
    "Counts",
    "DataError",
    "DataWarning",
    "Dataset",
    "Difference",
    "Explanation",
    "Feature",
    "Finding",
    "Forest",
    "Known",
    "Leaf",
    "Learner",
    "Linear",
    "Model",
    "Multiway",
    "Node",
    "Recipe",
    "Rule",
    "Subset",
    "Surrogate",
    "Term",
    "Threshold",
    "Tree",
    "absolute_error",
    "audit",
    "average_gain",
    "c45",
    "cart",
    "dataset",
    "diff",
    "entropy",
    "evaluate",
    "examples",
    "explain",
    "fit",
    "fold",
    "forest",
    "from_json",
    "gain_ratio",
    "gini",
    "gini_gain",
    "grow",
    "id3",
    "importances",
    "information",
    "information_gain",
    "load",
    "misclassification",
    "permutation_importances",
    "plot",
    "predict",
    "predict_many",
    "prepare",
    "probabilities",
    "prune",
    "rank_features",
    "read_arff",
    "read_csv",
    "read_jsonl",
    "recipes",
    "rules",
    "save",
    "squared_error",
    "thresholds",
    "to_c",
    "to_dot",
    "to_json",
    "to_python",
    "to_sql",
    "to_svg",
    "to_text",
    "trace",
    "walk",
]

# All but the core loads on first use. Type checkers see plain imports, because a visible
# `__getattr__` would make them accept any misspelt name.
if TYPE_CHECKING:
    from purtree import evaluate, examples, information, plot, prepare, prune, recipes, thresholds
    from purtree.edges.auditing import audit
    from purtree.edges.drawing.dot import to_dot
    from purtree.edges.drawing.trees import to_svg
    from purtree.edges.explaining.changes import Difference, diff
    from purtree.edges.explaining.paths import Explanation, explain
    from purtree.edges.explaining.rules import Rule, rules
    from purtree.edges.exports.c import to_c
    from purtree.edges.exports.python import to_python
    from purtree.edges.exports.sql import to_sql
    from purtree.edges.loading import from_json, load
    from purtree.edges.reading.readers import read_arff, read_csv, read_jsonl
    from purtree.edges.saving import save, to_json
    from purtree.edges.text import to_text
    from purtree.edges.tracing import trace
    from purtree.learning.c45 import c45
    from purtree.learning.cart import cart
    from purtree.learning.grow import grow
    from purtree.learning.grower import Recipe
    from purtree.learning.id3 import id3
    from purtree.selection.fitting import fit
    from purtree.selection.forests import forest
    from purtree.selection.ranking import importances, permutation_importances, rank_features
else:
    _HOMES = {
        "edges.auditing": ("audit",),
        "edges.drawing.dot": ("to_dot",),
        "edges.drawing.trees": ("to_svg",),
        "edges.explaining.changes": ("Difference", "diff"),
        "edges.explaining.paths": ("Explanation", "explain"),
        "edges.explaining.rules": ("Rule", "rules"),
        "edges.exports.c": ("to_c",),
        "edges.exports.python": ("to_python",),
        "edges.exports.sql": ("to_sql",),
        "edges.loading": ("from_json", "load"),
        "edges.reading.readers": ("read_arff", "read_csv", "read_jsonl"),
        "edges.saving": ("save", "to_json"),
        "edges.text": ("to_text",),
        "edges.tracing": ("trace",),
        "learning.c45": ("c45",),
        "learning.cart": ("cart",),
        "learning.grower": ("Recipe",),
        "learning.grow": ("grow",),
        "learning.id3": ("id3",),
        "selection.fitting": ("fit",),
        "selection.forests": ("forest",),
        "selection.ranking": ("importances", "permutation_importances", "rank_features"),
    }

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'purtree' has no attribute {name!r}")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"purtree.{home}"), name)
                return globals()[name]
        return import_module(f"purtree.{name}")

    def __dir__():
        return __all__
