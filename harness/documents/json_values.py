"""Read JSON with ijson, one list item at a time: parsed whole, the pods of a large cluster take gigabytes.

ijson gives no positions, so a line is known only where a piece of its input begins. Line by line it is half as fast.
So the pieces begin where an item could, and only the text that leads to a refusal is parsed again line by line.
"""

import codecs
import io
import json
import math
import re
from collections.abc import Generator, Iterable, Iterator
from decimal import Decimal
from itertools import chain, pairwise
from typing import Any

import ijson

from ..errors import UsageError
from .source_text import (
    MAX_NESTING,
    MIB,
    TEMPLATE_MARK,
    Place,
    Value,
    key_twice,
    no_object,
    same,
    text_of,
    too_deep,
    unrendered,
)
from .yaml_scalars import as_kubectl_writes

# The API server takes no object above 3 MiB, and indentation can triple that.
MAX_OBJECT = 16 * MIB

# A brace may open an item unless it follows a key, is part of a template, or is indented further than items are.
_POSSIBLE_ITEM = rb"\{(?<! {%d}\{)(?<![:{$]\{)(?<!: \{)"

# The first half of a surrogate pair with no second. ijson would make "?" of it, so it is kept as the text "\ud800".
_HALF_CHARACTER = re.compile(rb"\\u(?<=[^\\]..)[dD][89abAB]..(?=[^\\]|\\[^u]|\\u[^dD])")

# Text, and the line on which it begins.
_Piece = tuple[int, bytes]


def _pieces(head: bytes, rest: Iterable[bytes]) -> Iterator[_Piece]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(json.detect_encoding(head))(), translate=True)
    first_item = re.search(r"\n( {4,})\{", text_of(head))
    line, too_far = 1, len(head)  # the head is cut at any indentation, for files written by hand
    for block in chain([head], rest):
        text = _HALF_CHARACTER.sub(rb"\\\g<0>", decoder.decode(block).encode())
        cuts = [found.start() for found in re.finditer(_POSSIBLE_ITEM % too_far, text)]
        for start, end in pairwise(sorted({0, *cuts, len(text)})):
            yield line, text[start:end]
            line += text.count(b"\n", start, end)
        too_far = len(first_item[1]) + 5 if first_item else too_far


def _not_storable(place: Place) -> UsageError:
    return place.refusal("this is a number that Kubernetes cannot store", "Quote it if it is text.")


def _syntax_error(place: Place, message: str | bytes) -> UsageError:
    """ijson's message has the problem, and then some of the input with the wrong token near its 40th byte."""
    problem, _, excerpt = (message.encode() if isinstance(message, str) else message).decode("latin-1").partition("\n")
    if TEMPLATE_MARK.search(excerpt[38:43]):
        return unrendered(place)
    if re.search("NaN|Inf", excerpt[39:44]):
        return _not_storable(place)
    problem = problem.partition("error: ")[2].rstrip(".") or "a \\u escape is half of a character"
    return place.refusal(f"this is not valid JSON: {problem}", "Check its commas, quotes and brackets.")


class _Parser:
    def __init__(self, file: str, pieces: Iterable[_Piece]) -> None:
        self.unfinished: list[_Piece] = []  # the input so far, without the items that are done with
        self._file, self._line = file, 1
        self._item, self._item_size = self._place, 0
        self._events = chain.from_iterable(self._parse(pieces))

    @property
    def _place(self) -> Place:
        return Place(self._file, self._line)

    def _parse(self, pieces: Iterable[_Piece]) -> Iterator[list[tuple[str, Any]]]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        for self._line, text in pieces:
            self.unfinished.append((self._line, text))
            try:
                parser.send(text)
            except (ijson.JSONError, UnicodeDecodeError) as error:  # the second, for a lone "\udc00"
                raise _syntax_error(self._place, error.args[0]) from error
            except (ArithmeticError, SystemError) as error:  # a huge exponent, or thousands of digits
                raise _not_storable(self._place) from error
            yield events
            events.clear()
            self._item_size += len(text)
            if self._item_size > MAX_OBJECT:
                raise self._item.refusal(f"this is larger than {MAX_OBJECT // MIB} MiB, the limit for one object")
        try:
            parser.send(b"\n")  # or else an open string after the last value goes unnoticed
            parser.close()
        except ijson.JSONError as error:
            raise self._place.refusal("the JSON ends before it is complete", "Save or copy all of it again.") from error
        yield events

    def items(self, depth: int = 0) -> Iterator[Value]:
        """The values of the file, or the items of a list at its top."""
        first_piece = None
        for event, content in self._events:
            if event == "end_array":
                return
            place = self._place
            if event == "start_map":
                first_piece = len(self.unfinished) - 1 if first_piece is None else first_piece
                del self.unfinished[first_piece:-1]
                self._item, self._item_size = place, 0
            if depth == 0 and event == "start_array":
                yield from self.items(1)
                content = []
            elif depth == 0 and event == "start_map":
                content = yield from self._top_mapping()
            else:
                content = self._value(event, content, depth)
            if not isinstance(content, dict) and content not in (None, []):
                raise no_object(Value(place, content))
            yield Value(place, content)

    def _top_mapping(self) -> Generator[Value, None, dict[str, Any]]:
        """Its `items` are yielded, and not kept."""
        mapping: dict[str, Any] = {}
        lines: dict[str, int] = {}
        while (key := next(self._events)[1]) is not None:
            place = self._place
            event, value = next(self._events)
            listing = key == "items" and event == "start_array"
            value = [] if listing else self._value(event, value, 1)
            if key in mapping and (listing or not same(mapping[key], value)):
                raise key_twice(place, key, lines[key])
            mapping[key], lines[key] = value, lines.get(key, place.line)
            if listing:
                yield from self.items(2)
        return mapping

    def _value(self, event: str, scalar: Any, depth: int) -> Any:
        if event == "start_map" or event == "start_array":
            if depth >= MAX_NESTING:
                raise too_deep(self._place)
            return self._mapping(depth + 1) if event == "start_map" else self._list(depth + 1)
        if type(scalar) is not Decimal:
            return scalar
        if not math.isfinite(scalar):
            raise _not_storable(self._place)
        return as_kubectl_writes(float(scalar))

    def _list(self, depth: int) -> list[Any]:
        values = []
        for event, scalar in self._events:
            if event == "end_array":
                break
            values.append(self._value(event, scalar, depth))
        return values

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        lines: dict[str, int] = {}
        events = self._events
        for _, key in events:
            if key is None:  # the end
                break
            line = self._line
            event, value = next(events)
            if event != "string":
                value = self._value(event, value, depth)
            if key not in mapping:
                mapping[key], lines[key] = value, line
            elif not same(mapping[key], value):
                raise key_twice(Place(self._file, line), key, lines[key])
        return mapping


def values(file: str, head: bytes, rest: Iterable[bytes]) -> Iterator[Value]:
    """Every value. A list's items come one by one, and then the list without them."""
    parser = _Parser(file, _pieces(head, rest))
    try:
        yield from parser.items()
    except UsageError:
        lines = (enumerate(text.splitlines(keepends=True), line) for line, text in parser.unfinished)
        list(_Parser(file, chain.from_iterable(lines)).items())  # refuses in the same words, with the exact line
        raise
