"""Columns that would mislead a tree: dates, identifiers, and one level spelt two ways."""

import re
from collections.abc import Sequence
from itertools import chain
from unicodedata import normalize

from toolz import groupby

from purtree.errors import some
from purtree.values.cells import Column, Feature, Level
from purtree.values.data import Dataset, Finding, noting, without_columns

_MONTH = r"(?:jan|feb|mar|mär|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:\d{4}|\d\d)"
_DATE = "|".join(
    [
        r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?",
        rf"{_DAY}(?P<mark>[-/.]){_DAY}(?P=mark){_YEAR}",
        rf"{_DAY}(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*{_YEAR}",
        rf"{_MONTH} {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
        r"\d{4}-W\d\d-\d|\d{8}(?=T)",
    ]
)
_CLOCK = r"(?:[01]?\d|2[0-4]):[0-5]\d(?::\d\d(?:[.,]\d+)?)?"
_ZONE = r"(?: ?[ap]\.?m\.?)?(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
WHEN = rf"(?i){_WEEKDAY}(?:{_DATE})(?:(?:T|,? )(?:{_CLOCK}|\d{{4,6}}){_ZONE})?|{_CLOCK}{_ZONE}"

ID_NAME = (
    r"(?i:(?:.*[\W_])?(?:id|uuid|guid)|id[\W_].*|index|idx|key|#|n[or]\.?|row[\W_]?(?:names?|n\w*)?"
    r"|unnamed: \d+|column \d+|(?:user|customer|patient|order|record|row)id|编号|序号|)"
    r"|.*[a-z](?:Id|ID)"
)
FEWEST_TO_TELL = 10  # Rows. Among fewer, values differ by chance.


def date_columns(data: Dataset) -> list[Finding]:
    return [
        Finding(
            "changed",
            feature.name,
            f"Left out {feature.name!r}, which holds dates or times, such as {example!r}.",
            "Turn it into numbers (a year, a weekday), or declare it `categorical`.",
        )
        for feature in data.features
        if feature.name not in data.declared and (example := _a_date(feature.levels or ()))
    ]


def _a_date(levels: Sequence[Level]) -> str | None:
    """One of the levels, if most are dates: a few may be words such as "unknown"."""
    sample = [level for level in levels[:: len(levels) // 100 + 1] if isinstance(level, str)]
    # The pattern is slow to compile, and most columns can do without it.
    likely = [text for text in sample if len(text) < 60 and sum(map(str.isdigit, text)) >= 3]
    dates = (
        [text for text in likely if re.fullmatch(WHEN, text)]
        if 2 * len(likely) > len(sample)
        else []
    )
    return dates[0] if 2 * len(dates) > len(sample) else None


def identifiers(data: Dataset) -> list[Finding]:
    return [
        Finding(
            "changed",
            feature.name,
            f"Left out {feature.name!r}, which looks like an identifier: it differs in nearly "
            "every row.",
            f"To use it, declare it `{'numeric' if feature.levels is None else 'categorical'}`.",
        )
        for feature, column in zip(data.features, data.columns)
        if feature.name not in data.declared and _identifies(feature, column)
    ]


def _identifies(feature: Feature, column: Column) -> bool:
    is_named_so = bool(re.fullmatch(ID_NAME, feature.name))
    if feature.levels is None and not is_named_so:
        return False
    known = [cell for cell in column if cell is not None]
    if len(known) < (3 if is_named_so else FEWEST_TO_TELL):
        return False
    if len(set(known)) < 0.9 * len(known):
        return False
    return feature.levels is not None or all(number % 1 == 0 for number in known)


def without_identifiers(data: Dataset) -> Dataset:
    found = identifiers(data)
    return noting(without_columns(data, {finding.column for finding in found}), found)


def near_twins(data: Dataset) -> list[Finding]:
    """Levels and classes that differ only in letter case, letter width or a final full stop."""
    named = [(each.name, each.levels or ()) for each in data.features]
    found = []
    for name, levels in [*named, *zip(data.targets, [data.classes])]:
        words = [level for level in levels if isinstance(level, str)]
        alike = groupby(lambda text: normalize("NFKC", text).casefold().removesuffix("."), words)
        if twins := [each for each in alike.values() if len(each) > 1]:
            shown = some(chain.from_iterable(twins), 6)
            message = f"Kept apart values in {name!r} that are nearly the same: {shown}."
            found.append(
                Finding("problem", name, message, "If they mean one thing, spell it one way.")
            )
    return found
