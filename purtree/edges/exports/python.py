"""`to_python`: a model as source with no imports, for CPython and MicroPython."""

from collections.abc import Iterable, Iterator, Mapping
from math import isinf
from typing import Any

from purtree.edges.exports.lowering import Cut, End, Fork, Match, Part, Program, lowered
from purtree.values.models import Model
from purtree.values.routing import TIE_BITS, VOTE_SCALE
from purtree.values.summaries import Linear

HEADER = '''"""A decision model, written by purtree. It needs nothing else.

A row is a dict of values by feature name. None and NaN are gaps.
"""
'''

NO_PROBABILITIES = """def probabilities(row):
    raise ValueError("A regression model has no probabilities.")
"""

ONE_LEAF = {
    True: """def predict(row):
    return _leaf(row)[0]


def probabilities(row):
    return dict(zip(CLASSES, _leaf(row)[1]))
""",
    False: f"def predict(row):\n    return _leaf(row)\n\n\n{NO_PROBABILITIES}",
}

LEAF = """def _leaf(row):
    try:
        return _tree0(row)
    except TypeError:
        pass
    return _tree0(_with_nan(row))
"""

WITH_NAN = '''def _with_nan(row):
    """None cannot be compared. NaN can, and always fails, so `not x > t` lets it through."""
    return {name: float("nan") if x is None else x for name, x in row.items()}
'''

MANY_LEAVES = {
    True: f"""def predict(row):
    # Whole numbers add up the same everywhere, so ties are settled as they are in purtree.
    votes = [0] * len(CLASSES)
    for share, (_, chances) in _leaves(row):
        for k, chance in enumerate(chances):
            votes[k] += int(share * (chance * _COSTS[k]) * {VOTE_SCALE}.0)
    enough = max(votes) - (max(votes) >> {TIE_BITS})
    return CLASSES[[count >= enough for count in votes].index(True)]


def probabilities(row):
    leaves = list(_leaves(row))
    return {{c: sum(share * leaf[1][k] for share, leaf in leaves) for k, c in enumerate(CLASSES)}}
""",
    False: f"""def predict(row):
    leaves = list(_leaves(row))
    if len(TARGETS) == 1:
        return sum(share * leaf for share, leaf in leaves)
    return tuple(sum(share * leaf[k] for share, leaf in leaves) for k in range(len(TARGETS)))


{NO_PROBABILITIES}""",
}

LEAVES = {
    False: """def _leaves(row):
    row = _with_nan(row)
    return [(1 / len(_TREES), tree(row)) for tree in _TREES]
""",
    True: '''def _leaves(row):
    """Each leaf that the row reaches, after its share. A gap goes every way, one run at a time."""

    def spread(shares):
        if len(taken) == len(plan):
            ways = [(way, share) for way, share in enumerate(shares) if share]
            plans.extend(taken + [other] for other in ways[1:])
            plan.append(ways[0])
        taken.append(plan[len(taken)])
        return taken[-1][0]

    row = _with_nan(row)
    for tree in _TREES:
        plans = [[]]
        while plans:
            plan, taken, share = plans.pop(), [], 1 / len(_TREES)
            leaf = tree(row, spread)
            for _, part in taken:
                share *= part
            yield share, leaf
''',
}

HELPERS = {
    "_category(": """def _category(row, name, kind):
    x = row[name]
    if x is None or x != x:
        return None
    other = "boolean" if str(x) in ("True", "False") else "number"
    if kind != ("text" if isinstance(x, str) else other):
        raise ValueError("The categories of %r are of the kind %s, not %r." % (name, kind, x))
    return x
""",
    "_compare(": """def _compare(x, threshold, low, high):
    return None if x is None or x != x else low if x <= threshold else high
""",
    "_term(": """def _term(slope, x, centre):
    return 0.0 if x is None or x != x else slope * (x - centre)
""",
}


def to_python(model: Model) -> str:
    """Source that defines `predict(row)` and `probabilities(row)`, where a row is a dict."""
    program = lowered(model)
    spreads, has_classes = program.spreads, bool(program.classes)
    trees = [
        "\n".join(
            [f"def _tree{index}(row{', spread' * spreads}):", *_body(program, root, "    "), ""]
        )
        for index, root in enumerate(program.roots)
    ]
    facts = f"{HEADER}\nTARGETS = {_tuple(program.targets)}\nCLASSES = {_tuple(program.classes)}\n"
    helpers = [text for call, text in HELPERS.items() if any(call in tree for tree in trees)]
    if len(trees) == 1 and not spreads:
        return "\n\n".join([facts, ONE_LEAF[has_classes], *trees, LEAF, WITH_NAN, *helpers])
    facts += f"_COSTS = {_tuple(program.costs)}\n" * has_classes
    listed = f"_TREES = [{', '.join(f'_tree{index}' for index in range(len(trees)))}]\n"
    return "\n\n".join(
        [facts, MANY_LEAVES[has_classes], *trees, listed, LEAVES[spreads], WITH_NAN, *helpers]
    )


def _body(program: Program, part: Part, indent: str) -> Iterator[str]:
    while isinstance(part, Fork):
        yield from (indent + line for line in _preamble(program, part))
        largest = part.largest
        for way, child in enumerate(part.ways):
            if way != largest:
                yield f"{indent}if {_condition(part, way)}:"
                yield from _body(program, child, indent + "    ")
        part = part.ways[largest]
    yield f"{indent}return {_answer(program, part)}"


def _preamble(program: Program, fork: Fork) -> Iterator[str]:
    """Sets `x` to the category that a plain fork tests, or else `way` to the way to go."""

    def value(name: str) -> str:
        kind = program.inputs[name]
        return f"row[{name!r}]" if kind is None else f"_category(row, {name!r}, {kind!r})"

    if fork.is_plain:
        probe = fork.probes[0]
        yield from [f"x = {value(probe.feature)}"] if isinstance(probe, Match) else []
        return
    first, *others = (
        f"_compare({value(p.feature)}, {_literal(p.threshold)}, {p.low}, {p.high})"
        if isinstance(p, Cut)
        else f"{_dict(p.ways)}.get({value(p.feature)})"
        for p in fork.probes
    )
    yield f"way = {first}"
    for fallback in (
        *others,
        f"spread({_tuple(fork.shares)})" if fork.otherwise is None else fork.otherwise,
    ):
        yield from ("if way is None:", f"    way = {fallback}")


def _condition(fork: Fork, way: int) -> str:
    probe, takes_gaps = fork.probes[0], way == fork.on_gap
    if not fork.is_plain:
        return f"way == {way}"
    if isinstance(probe, Match):
        is_rest = way == fork.otherwise
        levels = [*probe.levels(way, negated=is_rest), *([None] if takes_gaps != is_rest else [])]
        return f"x {'not in' if is_rest else 'in'} {_tuple(levels)}"
    sign = "<=" if (way == probe.low) != takes_gaps else ">"
    return f"{'not ' * takes_gaps}row[{probe.feature!r}] {sign} {_literal(probe.threshold)}"


def _answer(program: Program, end: End) -> str:
    if program.classes:
        return f"{_literal(end.prediction)}, {_tuple(end.answer)}"
    return ", ".join(map(_literal, end.answer))


def _literal(value: Any) -> str:
    if isinstance(value, Linear):
        terms = (f"_term({t.slope!r}, row[{t.feature!r}], {t.centre!r})" for t in value.terms)
        return f"sum([{', '.join(terms)}], {value.base!r})"
    return f"float('{value}')" if isinstance(value, float) and isinf(value) else repr(value)


def _dict(ways: Mapping[Any, int]) -> str:
    return "{" + ", ".join(f"{_literal(level)}: {way}" for level, way in ways.items()) + "}"


def _tuple(values: Iterable[Any]) -> str:
    texts = list(map(_literal, values))
    return f"({', '.join(texts)}{',' * (len(texts) == 1)})"
