"""`purtree export`."""

from argparse import Namespace

import purtree
from purtree.cli.arguments import EXPORTS
from purtree.cli.tables import read
from purtree.cli.terminal import output
from purtree.edges.loading import load_model
from purtree.errors import DataError


def run(options: Namespace) -> None:
    names = {name for each in EXPORTS.values() for name in each}
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    if stray := given.keys() - set(EXPORTS[options.to]):
        flag = min(stray).replace("data", "self_test").replace("_", "-")
        raise DataError(f"--{flag} does not go with --to {options.to}.")
    if options.to == "sql" and "table" not in given:
        raise DataError("Name the table to select from, with --table.")
    model = load_model(options.model)
    if given.pop("data", None):
        given["self_test"] = read(options, like=model)
    text = getattr(purtree, f"to_{options.to}")(model, **given)
    with output(options.output, options.model, *filter(None, [options.data])) as file:
        file.write(f"{text};\n" if options.to == "sql" else text)
