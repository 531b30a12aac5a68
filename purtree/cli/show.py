"""`purtree show`."""

from argparse import Namespace

from purtree.edges.loading import load_model


def run(options: Namespace) -> None:
    print(load_model(options.model))
