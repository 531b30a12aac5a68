"""`purtree predict`: a batch of rows in, the same rows out with their predictions."""

from argparse import Namespace
from pathlib import PurePath
from typing import Any

from purtree.cli.tables import stream
from purtree.cli.terminal import output
from purtree.edges.loading import load_model
from purtree.edges.reading.columns import Typist
from purtree.edges.reading.readers import features_in
from purtree.edges.writing import CsvWriter, JsonLinesWriter, added_columns
from purtree.errors import DataError, warn
from purtree.values.models import Model, used_features
from purtree.values.predicting import Unseen, answers_of, plain_rows, predictions_of, warn_of
from purtree.values.routing import blend


def run(options: Namespace) -> None:
    model = load_model(options.model)
    added = added_columns(model, options.column, options.probabilities)
    typist, used = Typist(options.decimal, options.missing), used_features(model)
    unseen: Unseen = {}
    make_writer = _writer(options)
    with output(options.output, options.model, options.data) as file:
        writer = make_writer(file)
        sheet = None
        for sheet in stream(options, used):
            if clash := set(added) & set(sheet.columns):
                raise DataError(
                    f"The table has a {min(clash)!r} already. Pick a name with --column."
                )
            features = features_in(model, sheet, typist, used) or {"": [None] * len(sheet.lines)}
            results = _results(model, features, options.probabilities, unseen)
            writer.write(sheet.columns | dict(zip(added, results)))
            for finding in sheet.findings:
                warn(str(finding))
        if sheet is None:
            raise DataError("The file has no rows.")
    for finding in typist.findings.values():
        warn(str(finding))
    warn_of(unseen)


def _writer(options: Namespace) -> type[CsvWriter | JsonLinesWriter]:
    ending = PurePath(options.output or "").suffix.lower()
    if ending in (".gz", ".xlsx", ".xls", ".arff"):
        raise DataError(f"Predictions are written as .csv or .jsonl, not as {ending}.")
    is_json = options.format == "jsonl" if options.format else ending in (".jsonl", ".ndjson")
    return JsonLinesWriter if is_json else CsvWriter


def _results(
    model: Model, features: dict[str, list[Any]], with_probabilities: bool, unseen: Unseen
) -> list[list[Any]]:
    """The columns to add."""
    rows = plain_rows(model, features)
    predictions = predictions_of(model, rows, unseen)
    if len(model.targets) > 1:
        return [[each[output] for each in predictions] for output in range(len(model.targets))]
    if not with_probabilities:
        return [predictions]
    blended = list(map(blend, answers_of(model, rows, unseen)))
    return [predictions, *([each[k] for each in blended] for k in range(len(model.classes)))]
