"""`purtree evaluate`."""

from argparse import Namespace

from purtree.cli.learners import learner
from purtree.cli.tables import read, read_labelled
from purtree.cli.terminal import progress, workers
from purtree.edges.loading import load_model
from purtree.errors import DataError, some
from purtree.selection.estimates import summarise
from purtree.selection.folds import units
from purtree.selection.scores import pooled, report, report_of
from purtree.selection.trials import Options, Trial, folds_of, perform

FOR_LEARNING = "algorithm", "trees", "max_depth", "max_leaf_nodes", "class_weight", "folds"


def run(options: Namespace) -> None:
    (_cross_validate if options.model is None else _score_saved)(options)


def _cross_validate(options: Namespace) -> None:
    data = read_labelled(options)
    folds = max(2, min(10, len(units(data)))) if options.folds is None else options.folds
    with workers(options.jobs) as executor:
        how = Options(seed=options.seed, executor=executor, progress=progress)
        data, pairs = folds_of(data, folds, how)
        trials = [Trial(learner(options, data), pair) for pair in pairs]
        results = [each.test for each in perform(trials, data, how, with_probabilities=True)]
    print(summarise(results, data, pairs, None, f"{folds}-fold cross-validation"), end="\n\n")
    print(report_of(pooled(results)))


def _score_saved(options: Namespace) -> None:
    for name in (name for name in FOR_LEARNING if getattr(options, name) is not None):
        raise DataError(f"--{name.replace('_', '-')} is for learning, so not for a saved model.")
    model = load_model(options.model)
    data = read(options, like=model)
    if not data.targets:
        raise DataError(f"The table has no {some(model.targets)} to score against. Use --target.")
    print(report(model, data))
