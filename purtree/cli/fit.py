"""`purtree fit`."""

from argparse import Namespace

from purtree.cli.learners import learner
from purtree.cli.tables import read_labelled
from purtree.cli.terminal import check_output, notice, progress, workers
from purtree.edges.saving import save


def run(options: Namespace) -> None:
    check_output(options.output, options.data)
    data = read_labelled(options)
    learn = learner(options, data)
    with workers(options.jobs) as executor:
        is_many_trees = options.algorithm in (None, "forest")
        model = learn(data, executor=executor, progress=progress) if is_many_trees else learn(data)
    if options.output:  # Before printing, so that a closed pipe cannot cost the model.
        save(model, options.output)
    print(model, flush=True)
    if options.output:
        notice(f"saved {options.output}")
