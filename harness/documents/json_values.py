"""Read JSON one list item at a time: parsed whole, the pods of a large cluster take gigabytes."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import UsageError
from .source_text import MAX_NESTING, MIB, TEMPLATE_MARK, Place, Value, key_twice, nesting, same, too_deep, unrendered
from .yaml_scalars import as_kubectl_writes

# The API server takes no object above 3 MiB, and indentation can triple that.
MAX_OBJECT = 16 * MIB

_SPACE = re.compile(r"[ \t\r\n]*")


class _Conflict(Exception):
    """A key is given twice with different values. The decoder cannot say where."""


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs) and not all(
        value is mapping[key] or same(value, mapping[key]) for key, value in pairs
    ):
        raise _Conflict
    return mapping


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return as_kubectl_writes(number)


_DECODER = json.JSONDecoder(object_pairs_hook=_mapping, parse_float=_finite, parse_constant=_finite)


class _Cursor:
    """A position in a stream, with more than `MAX_OBJECT` characters in view unless the stream ends first."""

    def __init__(self, file: str, read: Callable[[int], str], head: str) -> None:
        self._file, self._read = file, read
        self._text, self._at, self._line, self._ended = head, 0, 1, False

    @property
    def place(self) -> Place:
        return Place(self._file, self._line)

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to
        if not self._ended and len(self._text) - to <= MAX_OBJECT:
            more = self._read(2 * MAX_OBJECT)
            self._text, self._at, self._ended = self._text[to:] + more, 0, len(more) < 2 * MAX_OBJECT

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space
            self._move(space.end())
            if not (character := self._text[self._at : self._at + 1]) or character not in " \t\r\n":
                return character

    def _invalid(self, problem: str, at: int) -> UsageError:
        place = Place(self._file, self._line + self._text.count("\n", self._at, at))
        if TEMPLATE_MARK.search(self._text[max(at - 1, 0) : at + 2]):
            return unrendered(place)
        if at >= len(self._text):
            return UsageError(f"{place}: the JSON ends before it is complete.", "Save or copy all of it again.")
        return UsageError(f"{place}: this is not valid JSON: {problem}.", "Check its commas, quotes and brackets.")

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._invalid(f"expecting {character!r}", self._at)
        self._move(self._at + 1)

    def entries(self, brackets: str) -> Iterator[Place]:
        """Stop at each entry between these brackets, for the caller to read it."""
        self._take(brackets[0])
        first = True
        while self.peek() != brackets[1]:
            if not first:
                self._take(",")
                self.peek()
            first = False
            yield self.place
        self._take(brackets[1])

    def _too_large(self) -> UsageError:
        return UsageError(
            f"{self.place}: this value is larger than {MAX_OBJECT // MIB} MiB, the limit for one object.",
            "Check that this is the file.",
        )

    def value(self, depth: int) -> Any:
        opening = self.peek()
        try:
            value, end = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            unterminated = error.msg.startswith("Unterminated")
            at = len(self._text) if unterminated else error.pos
            if at - self._at > MAX_OBJECT:
                raise self._too_large() from error
            raise self._invalid(error.msg.lower().removesuffix(" at"), at) from error
        except RecursionError as error:
            raise too_deep(self.place) from error
        except ValueError as error:
            raise UsageError(
                f"{self.place}: this value holds a number that Kubernetes cannot store.", "Quote it if it is text."
            ) from error
        except _Conflict:
            if depth >= MAX_NESTING:
                raise too_deep(self.place) from None
            # Step inside, until the key is among the members that `members` reads, and reports with its line.
            if opening == "[":
                return [self.value(depth + 1) for _ in self.entries("[]")]
            mapping: dict[str, Any] = {}
            for _ in self.members(mapping, depth + 1):
                pass
            return mapping
        if end - self._at > MAX_OBJECT:
            raise self._too_large()
        if depth + nesting(value) > MAX_NESTING:
            raise too_deep(self.place)
        self._move(end)
        return value

    def members(self, mapping: dict[str, Any], depth: int) -> Iterator[Value]:
        """Fill `mapping`. The items of a list at the top are yielded, and not kept."""
        lines: dict[str, int] = {}
        for place in self.entries("{}"):
            if self.peek() != '"':
                raise self._invalid("expecting a key in double quotes", self._at)
            key = self.value(depth)
            self._take(":")
            if depth == 1 and key == "items" and self.peek() == "[":
                if key in lines:
                    raise key_twice(place, key, lines[key])
                yield from self.items(depth + 1)
                value = []
            else:
                value = self.value(depth)
            if key in lines and not same(mapping[key], value):
                raise key_twice(place, key, lines[key])
            mapping[key] = value
            lines.setdefault(key, place.line)

    def items(self, depth: int) -> Iterator[Value]:
        for place in self.entries("[]"):
            yield Value(place, self.value(depth))


def values(file: str, head: str, read: Callable[[int], str]) -> Iterator[Value]:
    """Every value in `head` and what `read` adds. A list's items come one by one, and then the list without them."""
    cursor = _Cursor(file, read, head)
    while opening := cursor.peek():
        place = cursor.place
        if opening == "[":
            yield from cursor.items(1)
            yield Value(place, [])
        else:
            mapping: dict[str, Any] = {}
            yield from cursor.members(mapping, 1)
            yield Value(place, mapping)
