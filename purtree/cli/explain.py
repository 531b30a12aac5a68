"""`purtree explain`."""

from argparse import Namespace
from typing import Any

from purtree.cli.tables import stream
from purtree.edges.explaining.paths import explain
from purtree.edges.loading import load_model
from purtree.edges.reading.columns import Typist
from purtree.edges.reading.readers import features_in, find
from purtree.edges.reading.sources import Sheet
from purtree.errors import DataError, check_whole
from purtree.values.models import Model, used_features


def run(options: Namespace) -> None:
    model = load_model(options.model)
    print(explain(model, one_row(options, model)))


def one_row(options: Namespace, model: Model) -> dict[str, Any]:
    """The row that is given as NAME=VALUE pairs, or by its number in a table."""
    typist, names = Typist(options.decimal, options.missing), [each.name for each in model.features]
    if len(options.values) == 1 and (options.row is not None or "=" not in options.values[0]):
        options.data, wanted = options.values[0], 1 if options.row is None else options.row
        check_whole("--row", wanted, 1)
        passed = 0
        for sheet in stream(options, used_features(model)):
            if wanted <= passed + len(sheet.lines):
                columns = features_in(model, sheet, typist, used_features(model))
                return {name: cells[wanted - passed - 1] for name, cells in columns.items()}
            passed += len(sheet.lines)
        raise DataError(f"There is no row {wanted}: the table has {passed}.")
    if options.row is not None or not all("=" in pair for pair in options.values):
        raise DataError(
            "Give one table, with --row N; or values, such as age=41 city=Leeds income="
        )
    pairs = (pair.partition("=") for pair in options.values)
    given = Sheet({find(name, names): [text] for name, _, text in pairs}, [1], ",")
    columns = features_in(model, given, typist, list(given.columns))
    return {name: cells[0] for name, cells in columns.items()}
