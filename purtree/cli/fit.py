"""`purtree fit`."""

from argparse import Namespace

import purtree
from purtree.cli.learners import learner, settings
from purtree.cli.tables import read_labelled
from purtree.cli.terminal import check_output, notice, progress, workers
from purtree.edges.saving import save
from purtree.errors import DataError
from purtree.selection.fitting import recipe_for
from purtree.values.data import Dataset
from purtree.values.findings import without_identifiers


def run(options: Namespace) -> None:
    check_output(options.output, options.data)
    data = read_labelled(options)
    learn = learner(options, data)
    if options.trace:
        _show_working(options, data)
    with workers(options.jobs) as executor:
        is_many_trees = options.algorithm in (None, "forest")
        model = learn(data, executor=executor, progress=progress) if is_many_trees else learn(data)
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
