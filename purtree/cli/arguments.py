"""The commands and their options."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import NoReturn

from purtree import __version__
from purtree.formats import printable

EXPORTS = {
    "python": (),
    "c": ("name", "ctype", "data"),
    "sql": ("table", "schema", "dialect", "column", "probabilities"),
    "dot": ("max_depth",),
    "svg": ("max_depth",),
}
"""Each language that has a `to_` function, and the options that go to that."""


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"purtree: error: {printable(message)}. See '{self.prog} --help'.\n")


def parser() -> ArgumentParser:
    top = Parser(prog="purtree", description="Decision trees that you can read.")
    top.add_argument("--version", action="version", version=f"purtree {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, model: bool = False) -> ArgumentParser:
        made = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if model:
            made.add_argument("model", metavar="MODEL", help="a file that 'purtree fit -o' saved")
        return made

    command("demo", "print a tree of a built-in table")

    fit = command("fit", "learn a tree from a table, and print it")
    _training(fit)
    fit.add_argument("-o", "--output", metavar="MODEL", help="save the model here")
    fit.add_argument("--trace", action="store_true", help="first show the working at each node")

    evaluate = command("evaluate", "tell how well a learner, or a saved model, predicts")
    evaluate.add_argument("model", metavar="MODEL", nargs="?", help="score this, and learn nothing")
    _training(evaluate)
    evaluate.add_argument(
        "--folds", type=int, metavar="N", help="to cross-validate on; by default 10"
    )

    _table(command("audit", "list a table's columns, and what looks wrong in it"))

    rank = command("rank", "score each feature by what it alone tells of the target")
    _table(rank)
    _score(rank.add_argument, "by default the information gain, or the fall in squared error")

    predict = command("predict", "add a prediction to each row of a table", model=True)
    predict.add_argument("data", metavar="DATA", nargs="?", default="-", help=DATA)
    predict.add_argument("--probabilities", action="store_true", help="add one for each class")
    predict.add_argument("--format", choices=["csv", "jsonl"], help="by default csv, or -o's")
    _output_name(predict)
    _output(predict)
    _reading(predict)

    show = command("show", "print a saved model", model=True)
    show.add_argument("--rules", action="store_true", help="as one if-then rule for each leaf")
    show.add_argument("--label", metavar="CLASS", help="only the rules that predict this")
    show.add_argument("--sort", choices=["support", "confidence"], help="the rules, highest first")

    explain = command("explain", "tell why a model says what it does of one row", model=True)
    explain.add_argument("values", nargs="+", metavar="DATA | NAME=VALUE", help="NAME= is a gap")
    explain.add_argument(
        "--row", type=int, metavar="N", help="of DATA, from 1; by default the first"
    )
    _reading(explain)

    diff = command("diff", "tell what changed between two saved trees", model=True)
    diff.add_argument("other", metavar="NEW_MODEL")
    diff.add_argument("--data", metavar="DATA", help="also list its rows on which they disagree")
    _reading(diff)

    export = command("export", "write a saved model as code or as a picture", model=True)
    add = export.add_argument
    add("--to", required=True, choices=EXPORTS)
    _output(export)
    add("--max-depth", type=int, metavar="N", help="svg, dot: hide what lies deeper")
    add("--table", metavar="NAME", help="sql: the table to select from")
    add("--schema", metavar="NAME", help="sql: the schema that holds it")
    add("--dialect", choices=["sqlite", "postgresql", "duckdb"], help="sql: by default sqlite")
    add("--probabilities", action="store_true", default=None, help="sql: add one for each class")
    add("--column", metavar="NAME", help="sql: the added column, by default prediction")
    add("--name", help="c: the prefix of its names, by default model")
    add("--ctype", choices=["double", "float", "int32_t", "int16_t"], help="c: by default double")
    add("--self-test", dest="data", metavar="DATA", help="c: check these rows on the board")
    _reading(export)

    bundle = command("bundle", "write purtree and all that it needs as one zip")
    bundle.add_argument("-o", "--output", metavar="FILE", default="purtree.pyz")
    return top


DATA = "a .csv, .tsv, .arff or .jsonl file, which may end in .gz; or - for standard input"


def _output(command: ArgumentParser) -> None:
    command.add_argument("-o", "--output", metavar="FILE", help="write here, not to the screen")


def _output_name(command: ArgumentParser) -> None:
    command.add_argument(
        "--column", default="prediction", metavar="NAME", help="the name of the added column"
    )


def _reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    add("--input-format", choices=["csv", "arff", "jsonl"], help="if its name does not tell")
    add("--delimiter", metavar="CHARACTER", help="between cells, if not , ; | or tab")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", help="if not UTF-8")
    add("--missing", action="append", metavar="TEXT", help="marks a gap, in place of the usual")
    add("--skip", metavar="LINES", help="N for the first N lines, or [M,N] for lines M and N")


def _table(command: ArgumentParser) -> None:
    command.add_argument("data", metavar="DATA", help=DATA)
    add = command.add_argument_group("columns", "Repeat an option to name more.").add_argument
    add("--target", action="append", metavar="NAME", help="the column to predict")
    add("--task", choices=["classification", "regression"], help="by default, guessed")
    add("--weights", metavar="NAME", help="the column of row weights")
    add("--groups", metavar="NAME", help="rows that share this column's value stay together")
    for role, meaning in ("numeric", "read as numbers"), ("categorical", "read as categories"):
        add(f"--{role}", action="append", default=[], metavar="NAME", help=meaning)
    add("--ignore", action="append", default=[], metavar="NAME", help="leave out")
    _reading(command)


def _training(command: ArgumentParser) -> None:
    _table(command)
    add = command.add_argument_group("learning").add_argument
    add("--algorithm", choices=["id3", "c45", "cart", "forest"], help="by default, a tuned tree")
    add("--trees", type=int, metavar="N", help="in a forest; by default 100")
    add("--max-depth", type=int, metavar="N")
    add("--max-leaf-nodes", type=int, metavar="N")
    add("--class-weight", metavar="WEIGHTS", help="balanced, or costs such as yes=5,no=1")
    add("--seed", type=int, default=0, metavar="N")
    add("--jobs", type=int, default=1, metavar="N", help="processes to work in")
    _growing(command)
    _pruning(command)
    _preparing(command)


def _score(add: Callable[..., object], meaning: str) -> None:
    scores = "information_gain", "gain_ratio", "average_gain", "gini_gain"
    add("--score", choices=scores, help=meaning)


def _growing(command: ArgumentParser) -> None:
    add = command.add_argument_group("growing", "With --algorithm.").add_argument
    _score(add, "id3: what chooses a split")
    impurities = "gini", "entropy", "misclassification", "squared_error", "absolute_error"
    add("--criterion", choices=impurities, help="cart, forest: the impurity")
    add("--gaps", choices=["learn", "surrogate", "spread"], help="cart, forest: where a gap goes")
    add("--leaf", choices=["constant", "linear"], help="cart: linear grows a model tree")
    add("--max-features", type=int, metavar="N", help="forest: how many each node tries")
    add("--min-cases", type=int, metavar="N", help="c45: rows in each of two branches")
    add("--min-samples-split", type=int, metavar="N")
    add("--min-samples-leaf", type=int, metavar="N")
    add("--min-impurity", type=float, metavar="X")
    add("--min-impurity-decrease", type=float, metavar="X")
    add("--validation", metavar="DATA", help="split only where these rows then score better")
    add("--threshold-step", type=float, metavar="X", help="try a cut every X, not every midpoint")
    add("--random-thresholds", type=int, metavar="N", help="or try N cuts, drawn at random")


def _pruning(command: ArgumentParser) -> None:
    add = command.add_argument_group("pruning", "With --algorithm.").add_argument
    add("--confidence", type=float, metavar="X", help="c45: lower prunes more; by default 0.25")
    add("--unpruned", action="store_true", default=None, help="c45: do not prune")
    add("--alpha", type=float, metavar="X", help="by cost-complexity, at this cost for each leaf")
    add("--risk", choices=["misclassification", "entropy", "gini"], help="that --alpha weighs")
    add("--reduced-error", metavar="DATA", help="wherever that errs less on these rows")


def _preparing(command: ArgumentParser) -> None:
    add = command.add_argument_group(
        "preparing the training rows",
        "In this order. A tree grown after --impute or --discretise cannot be saved.",
    ).add_argument
    add("--drop-incomplete", action="store_true", default=None, help="leave out rows with gaps")
    add("--impute", choices=["mean", "median", "mode"], help="fill gaps")
    add("--discretise", choices=["width", "frequency", "entropy"], help="cut numbers into bins")
    add("--bins", type=int, metavar="N", help="at most so many")
    add("--balance", choices=["over", "under"], help="repeat or drop rows, to even the classes")
