"""`purtree diff`."""

from argparse import Namespace

from purtree.cli.tables import read
from purtree.edges.explaining.changes import diff, with_disagreements
from purtree.edges.loading import load_model
from purtree.errors import DataError
from purtree.values.models import single_tree
from purtree.values.predicting import predict_many


def run(options: Namespace) -> None:
    trees = [single_tree(load_model(path), "diff") for path in (options.model, options.other)]
    found = diff(*trees)
    if options.data == "-":
        raise DataError("diff reads the table once for each tree, so it has to be a file.")
    if options.data:
        found = with_disagreements(
            found, *(predict_many(tree, read(options, tree)) for tree in trees)
        )
    print(found)
