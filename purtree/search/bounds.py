"""Branch and bound over thresholds: the best cut, without looking at most of them.

A *span* is the rows whose values lie in some range. Halving it by the next bit of the key gives
one cut and two smaller spans. Spans wait in a heap under a bound on what any cut inside them
could gain, and the search ends when no bound reaches the best gain so far. The bounds hold
because Gini and entropy are concave. docs/bit-sets.md works through an example.
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from math import inf
from operator import add, itemgetter, mul, sub
from typing import NamedTuple

from purtree.maths.criteria import gini
from purtree.search.costs import cost_function, x_log_x
from purtree.search.frames import Frame
from purtree.search.table import Table

Track = tuple[int, int, int, int]
"""A column to cut: its place among those searched, its index, its known rows, and the rows that
are left of every cut. A column with gaps has two tracks, one with the gaps on each side."""


class Cut(NamedTuple):
    gain: float
    track: Track
    left: int
    """All rows to its left."""
    lower: int
    upper: int
    level: int
    """It parts the spans `lower` and `upper`, within each of which bits before `level` agree."""


class Node(NamedTuple):
    frame: Frame
    classes: Sequence[int]
    """The rows of each class that is present."""
    counts: Sequence[int]
    costs: Sequence[float]
    """Those classes' weights."""
    cost: float
    tie: float


def cuts_of_two(node: Node, tracks: Sequence[Track], ties: bool) -> list[Cut]:
    """Two classes. Returns some cuts, among which are all that could be chosen.

    A cut inside a span has its left counts in the box from (a0, a1), before the span, to
    (b0, b1), after it. Gain is convex, so it is greatest at a corner of that box. Two corners
    are the cuts at the span's ends, which are already known; the other two give the bound.
    """
    frame, first, (n0, n1), tie = node.frame, node.classes[0], node.counts, node.tie
    table, halve = frame.encoding.table, frame.halve
    gain_of = _two_class_gain(table, node)
    least = table.search.least_rows
    most = n0 + n1 - least
    heap = []
    for index, (_, _, span, below) in enumerate(tracks):
        a0 = (below & first).bit_count()
        a1 = below.bit_count() - a0
        b0 = a0 + (span & first).bit_count()
        heap.append(
            (-node.cost, index, 0, span, below, a0, a1, b0, a0 + a1 + span.bit_count() - b0)
        )
    found, floor, leader = [], -inf, inf
    while heap:
        bound, index, level, span, below, a0, a1, b0, b1 = heappop(heap)
        if -bound < floor:
            break
        track = tracks[index]
        if track[0] > leader and -bound <= floor + 2 * tie:
            continue  # It can at best tie with an earlier column.
        low, level = halve(track[1], level, span)
        if not low:
            continue
        ours = (low & first).bit_count()
        m0, m1 = a0 + ours, a1 + low.bit_count() - ours
        gain = gain_of(m0, m1)
        if gain >= floor and least <= m0 + m1 <= most:
            found.append(Cut(gain, track, below | low, low, span ^ low, level))
            if gain - tie > floor:
                floor, leader = gain - tie, inf if ties else track[0]
        # A span of one class holds no cut as good as its ends, unless a size limit bars those.
        if (m0 > a0 and m1 > a1) or (least > 1 and _straddles(a0 + a1, m0 + m1, least, most)):
            p, q = gain_of(a0, m1), gain_of(m0, a1)
            if p >= floor or q >= floor:
                heappush(heap, (-p if p > q else -q, index, level, low, below, a0, a1, m0, m1))
        if (b0 > m0 and b1 > m1) or (least > 1 and _straddles(m0 + m1, b0 + b1, least, most)):
            p, q = gain_of(m0, b1), gain_of(b0, m1)
            if p >= floor or q >= floor:
                bound = -p if p > q else -q
                heappush(heap, (bound, index, level, span ^ low, below | low, m0, m1, b0, b1))
    return found


def _two_class_gain(table: Table, node: Node) -> Callable[[int, int], float]:
    """The gain of a cut as a function of the two counts on its left, in closed form."""
    (n0, n1), (w0, w1) = node.counts, node.costs
    if table.criterion is gini:
        scale = 2 * (w0 * w1) ** 2 / (w0 * n0 + w1 * n1)

        def gini_gain(a: int, b: int) -> float:
            skew = a * n1 - b * n0
            return skew and scale * skew * skew / (
                (w0 * a + w1 * b) * (w0 * (n0 - a) + w1 * (n1 - b))
            )

        return gini_gain
    f, n = table.x_log_x, n0 + n1
    if not table.class_weights:
        return lambda a, b: (
            node.cost + f[a] + f[b] + f[n0 - a] + f[n1 - b] - f[a + b] - f[n - a - b]
        )
    parent = x_log_x(w0 * n0 + w1 * n1) - w0 * f[n0] - w1 * f[n1]
    return lambda a, b: (
        parent
        + w0 * (f[a] + f[n0 - a])
        + w1 * (f[b] + f[n1 - b])
        - x_log_x(w0 * a + w1 * b)
        - x_log_x(w0 * (n0 - a) + w1 * (n1 - b))
    )


def _straddles(start: int, end: int, least: int, most: int) -> bool:
    """Whether a size limit falls inside the span that runs between these numbers of rows."""
    return start < least < end or start < most < end


def cuts_of_many(node: Node, tracks: Sequence[Track], ties: bool, budget: int) -> list[Cut] | None:
    """Any number of classes. Gives up, with `None`, rather than judge more than `budget` cuts.

    Adding rows to a side never lowers its cost. So a cut inside a span costs at least as much as
    the rows before the span and those after it.
    """
    frame, classes, total, tie = node.frame, node.classes, node.counts, node.tie
    table, halve, count = frame.encoding.table, frame.halve, int.bit_count
    cost = _weighed_cost(table, node.costs)
    least = table.search.least_rows
    most = sum(total) - least
    heap = []
    for index, (_, _, span, below) in enumerate(tracks):
        before = [count(below & members) for members in classes] if below else None
        heap.append((0.0, index, 0, span, below, before, 0.0, 0.0))
    found, ceiling, leader = [], inf, inf
    while heap:
        bound, index, level, span, below, before, left, right = heappop(heap)
        if bound > ceiling:
            break
        track = tracks[index]
        if track[0] > leader and bound >= ceiling - 2 * tie:
            continue  # It can at best tie with an earlier column.
        low, level = halve(track[1], level, span)
        if not low:
            continue
        if not (budget := budget - 1):
            return None
        inside = [count(low & members) for members in classes]
        upto = list(map(add, before, inside)) if before else inside
        on_left, on_right = cost(upto), cost(list(map(sub, total, upto)))
        here, high = on_left + on_right, span ^ low
        if here <= ceiling and least <= sum(upto) <= most:
            found.append(Cut(node.cost - here, track, below | low, low, high, level))
            if here + tie < ceiling:
                ceiling, leader = here + tie, inf if ties else track[0]
        if left + on_right <= ceiling and (least > 1 or inside.count(0) < len(inside) - 1):
            heappush(heap, (left + on_right, index, level, low, below, before, left, on_right))
        if on_left + right <= ceiling and high & (high - 1):
            heappush(heap, (on_left + right, index, level, high, below | low, upto, on_left, right))
    return found


def _weighed_cost(table: Table, weights: Sequence[float]) -> Callable[[Sequence[int]], float]:
    cost = cost_function(table)
    if table.class_weights:
        return lambda counts: cost(list(map(mul, counts, weights)))
    if table.criterion is gini:
        return cost
    f = table.x_log_x
    return lambda counts: f[sum(counts)] - sum(itemgetter(*counts)(f))
