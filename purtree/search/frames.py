"""A frame numbers some rows from 0, so that any set of them is an `int`, with a bit for each."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, count
from operator import add
from typing import Any

from purtree.search.keys import Encoding
from purtree.values.data import pick


class Frame:
    """The last of `ids` is bit 0, as the last digit of a binary numeral is."""

    def __init__(self, encoding: Encoding, ids: Sequence[int]) -> None:
        self.encoding, self.ids, self.size = encoding, ids, len(ids)
        self.everything = (1 << self.size) - 1
        self._records = b"".join(pick(encoding.records, ids))
        self._lanes: dict[int, bytes] = {}
        self._coded: dict[int, dict[int, int]] = {}
        self.planes: list[list[int]] = [[] for _ in encoding.keys]
        """For each column, the planes so far. A plane holds the rows that one bit sorts low."""

    def _where(self, place: int, translation: bytes) -> int:
        """The rows whose byte at this place translates to b"1". No Python loop visits a row."""
        return int(self._lane(place).translate(translation), 2)

    def _lane(self, place: int) -> bytes:
        if place not in self._lanes:
            self._lanes[place] = self._records[place :: self.encoding.width]
        return self._lanes[place]

    def by_code(self, place: int) -> dict[int, int]:
        """The rows that hold each value of the byte at this place, in order of value."""
        if place not in self._coded:
            self._coded[place] = {
                code: self._where(place, b"0" * code + b"1" + b"0" * (255 - code))
                for code in sorted(set(self._lane(place)))
            }
        return self._coded[place]

    def halve(self, column: int, level: int, span: int) -> tuple[int, int]:
        """The lower part of a span, by the first bit from `level` on that divides it, and the next
        level. The part is empty if all values in the span are equal."""
        planes = self.planes[column]
        while level < len(planes) or self._add_plane(column):
            low = span & planes[level]
            level += 1
            if low and low != span:
                return low, level
        return 0, level

    def _add_plane(self, column: int) -> bool:
        key, planes = self.encoding.keys[column], self.planes[column]
        if len(planes) == len(key.bits):
            return False
        plane = self._where(*key.bits[len(planes)])
        planes.append(plane ^ planes[0] if key.signed and planes else plane)
        return True

    def extreme(self, column: int, level: int, span: int, *, highest: bool) -> Any:
        """The highest or lowest value in a span, whose bits before `level` are all the same."""
        while span & (span - 1):
            low, level = self.halve(column, level, span)
            span = (span ^ low if highest else low) if low else span & -span
        return self.encoding.table.columns[column][self.ids[-span.bit_length()]]

    def places_of(self, rows: int) -> list[int]:
        """Where in `ids` these rows are."""
        runs = f"{rows:0{self.size}b}".split("1")[:-1]
        return list(map(add, accumulate(map(len, runs)), count()))

    def ids_of(self, rows: int) -> Sequence[int]:
        return pick(self.ids, self.places_of(rows))

    def rows_at(self, places: Iterable[int]) -> int:
        digits = bytearray(b"0" * self.size)
        for place in places:
            digits[place] = ord("1")
        return int(digits, 2)
