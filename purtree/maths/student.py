"""Student's t distribution, for intervals and tests on a few folds."""

from math import atan, cos, pi, sin, sqrt, tan


def within(t: float, degrees: int) -> float:
    """The probability of lying between -t and t (Abramowitz and Stegun, 26.7.3 and 26.7.4).

    >>> round(within(2.262, 9), 3), round(within(1, 1), 3), round(within(2.228, 10), 3)
    (0.95, 0.5, 0.95)
    """
    angle, is_odd = atan(abs(t) / sqrt(degrees)), degrees % 2
    term, series = cos(angle) if is_odd else 1.0, 0.0
    for power in range(is_odd, degrees - 1, 2):
        series += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    return min(1.0, 2 / pi * (angle + sin(angle) * series) if is_odd else sin(angle) * series)


def critical_value(probability: float, degrees: int) -> float:
    """The t for which `within` gives this probability, by bisection.

    >>> round(critical_value(0.95, 9), 3), round(critical_value(0.95, 1), 2)
    (2.262, 12.71)
    """
    low, high = 0.0, pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if within(tan(middle), degrees) < probability else (low, middle)
    return tan(low)
