"""A lowered model as the flat tables that the C loop walks.

C sees a category as a number, so every probe becomes comparisons. One number names any node:
first come the ends, then the spreads, then the comparisons.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import groupby
from typing import NamedTuple

from purtree.edges.exports.lowering import Cut, End, Fork, Match, Part, Program
from purtree.values.cells import Feature


class Comparison(NamedTuple):
    feature: int
    threshold: float
    low: int
    high: int
    gap: int


class Share(NamedTuple):
    """Put `part` of the row aside for `child`, and go on to the next, unless it is last."""

    child: int
    part: float
    is_last: bool


class Tables:
    def __init__(
        self, program: Program, features: Sequence[Feature], meaning: Callable[[End], Hashable]
    ) -> None:
        """Ends with the same `meaning` share a number."""
        self._position = {feature.name: index for index, feature in enumerate(features)}
        self._codes = {
            each.name: {x: code for code, x in enumerate(each.levels or ())} for each in features
        }
        parts = list(program.parts())
        self.ends = list({meaning(end): end for end in program.ends()}.values())
        numbers = {meaning(end): index for index, end in enumerate(self.ends)}
        self.first_comparison = len(self.ends) + sum(
            sum(map(bool, part.shares)) for part in parts if isinstance(part, Fork)
        )
        self.shares: list[Share] = []
        self.comparisons: list[Comparison] = []
        number: dict[Part, int] = {}
        waiting: dict[Part, int] = {}
        for part in reversed(parts):
            if isinstance(part, End):
                number[part], waiting[part] = numbers[meaning(part)], 0
            else:
                number[part] = self._fork(part, [number[way] for way in part.ways])
                waiting[part] = max(0, len(part.shares) - 1) + max(
                    waiting[way] for way in part.ways
                )
        self.roots = [number[root] for root in program.roots]
        self.most_waiting = 1 + max(waiting[root] for root in program.roots)
        """How many parts of a row can be put aside at once."""

    def _fork(self, fork: Fork, ways: Sequence[int]) -> int:
        if fork.otherwise is None:
            onward = len(self.ends) + len(self.shares)
            taken = [(way, part) for way, part in zip(ways, fork.shares) if part]
            self.shares += [Share(*each, i == len(taken)) for i, each in enumerate(taken, 1)]
        else:
            onward = ways[fork.otherwise]
        for probe in reversed(fork.probes):
            gap, feature = (
                onward if fork.on_gap is None else ways[fork.on_gap],
                self._position[probe.feature],
            )
            if isinstance(probe, Cut):
                onward = self._compare(
                    feature, probe.threshold, ways[probe.low], ways[probe.high], gap
                )
            else:
                onward = self._search(feature, self._runs(probe, ways, onward), gap)
        return onward

    def _runs(self, probe: Match, ways: Sequence[int], rest: int) -> list[tuple[int, int]]:
        """(first code, node) for each run of codes that go the same way, from -1 up."""
        listed = {self._codes[probe.feature][level]: ways[way] for level, way in probe.ways.items()}
        starts = sorted(({-1: rest} | {code + 1: rest for code in listed} | listed).items())
        return [next(run) for _, run in groupby(starts, key=lambda start: start[1])]

    def _search(
        self, feature: int, runs: Sequence[tuple[int, int]], gap: int, is_top: bool = True
    ) -> int:
        """A binary search for a code's run."""
        if len(runs) == 1:
            only = runs[0][1]
            return self._compare(feature, 0, only, only, gap) if is_top else only
        half = len(runs) // 2
        low, high = (self._search(feature, part, gap, False) for part in (runs[:half], runs[half:]))
        return self._compare(feature, runs[half][0] - 1, low, high, gap)

    def _compare(self, feature: int, threshold: float, low: int, high: int, gap: int) -> int:
        self.comparisons.append(Comparison(feature, threshold, low, high, gap))
        return self.first_comparison + len(self.comparisons) - 1
