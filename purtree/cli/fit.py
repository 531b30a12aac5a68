"""`purtree fit`."""

from argparse import Namespace

import purtree
from purtree.cli.learners import check, learner, settings, steps
from purtree.cli.tables import read_labelled
from purtree.cli.terminal import check_output, notice, progress, workers
from purtree.edges.saving import save
from purtree.errors import DataError
from purtree.selection.fitting import recipe_for
from purtree.selection.trials import prepared
from purtree.values.data import Dataset
from purtree.values.findings import without_identifiers


def run(options: Namespace) -> None:
    check(options)
    if options.output and (options.impute or options.discretise):
        raise DataError(
            "A saved model takes rows as they come, so -o is not for --impute or --discretise. "
            "Leave those out: a tree copes with gaps and numbers itself."
        )
    tables = options.data, options.validation, options.reduced_error
    check_output(options.output, *filter(None, tables))
    data, _ = prepared(read_labelled(options), steps(options))
    if options.trace:
        _show_working(options, data)
    with workers(options.jobs) as executor:
        model = learner(options, data, executor=executor, progress=progress)(data)
    if options.output:  # Before printing, so that a closed pipe cannot cost the model.
        save(model, options.output)
    print(model, flush=True)
    if options.output:
        notice(f"saved {options.output}")


def _show_working(options: Namespace, data: Dataset) -> None:
    if options.algorithm == "forest":
        raise DataError("--trace shows how one tree grows, so is not for a forest.")
    if options.algorithm is None:
        data = without_identifiers(data)
        recipe = recipe_for(data, **settings(options, data))
    else:
        recipe = getattr(purtree.recipes, options.algorithm)(**settings(options, data))
    for decision in purtree.trace(data, recipe):
        print(decision, end="\n\n")
