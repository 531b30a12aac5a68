"""`purtree show`."""

from argparse import Namespace

from purtree.edges.explaining.rules import rules
from purtree.edges.loading import load_model
from purtree.errors import DataError
from purtree.values.models import single_tree


def run(options: Namespace) -> None:
    model = load_model(options.model)
    if options.rules:
        label = {str(each): each for each in model.classes}.get(options.label, options.label)
        print(rules(single_tree(model, "--rules"), label=label, sort=options.sort))
    elif options.label or options.sort:
        raise DataError("--label and --sort go with --rules.")
    else:
        print(model)
