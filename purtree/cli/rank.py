"""`purtree rank`."""

from argparse import Namespace

import purtree
from purtree.cli.tables import read_labelled
from purtree.formats import figure, table, word
from purtree.selection.ranking import rank_features


def run(options: Namespace) -> None:
    score = options.score and getattr(purtree, options.score)
    ranked = rank_features(read_labelled(options), score=score)
    print(table([["feature", "score"], *([word(name), figure(x)] for name, x in ranked.items())]))
