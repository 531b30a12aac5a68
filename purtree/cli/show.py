"""`purtree show`."""

from argparse import Namespace

from purtree.edges.loading import load


def run(options: Namespace) -> None:
    print(load(options.model))
