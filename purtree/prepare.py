"""Getting a table ready. Trees need none of this, but the textbooks' exercises do.

`drop_incomplete` and `balance` choose training rows, and give a `Dataset`. `impute` and
`discretise` learn a `Preparation`, which applies to any later row and can be saved.
"""

from purtree.selection.preparing import balance, discretise, drop_incomplete, impute
from purtree.values.preparations import Bins, Fill, Preparation

__all__ = ["Bins", "Fill", "Preparation", "balance", "discretise", "drop_incomplete", "impute"]
