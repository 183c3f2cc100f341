"""Build JSON values from YAML's parsing events, so that each limit holds before the work that it bounds is done."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..errors import UsageError
from . import yaml_scalars
from .source_text import MAX_NESTING, MIB, TEMPLATE_MARK, Place, Value, key_twice, nesting, same, too_deep, unrendered

# What all the aliases of a file may add, measured as JSON. The API server takes no object above 3 MiB.
MAX_ALIAS_EXPANSION = 4 * MIB

_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", f"{_STANDARD}str", f"{_STANDARD}timestamp"}
_OTHER_TAGS = {_STANDARD + name for name in ("map", "seq", "int", "float", "bool", "null", "binary", "merge")}
_TAGS = {None, *_TEXT_TAGS, *_OTHER_TAGS}

# In place of indentation or of the space after a colon, it changes the structure and cannot be seen.
_NO_BREAK_SPACE = re.compile(r"^[ -]*\xa0|:\xa0")


def _pasted(place: Place) -> UsageError:
    return UsageError(f"{place}: this line holds a no-break space, as web pages do.", "Replace it with a plain space.")


class _Builder:
    def __init__(self, file: str, text: str) -> None:
        self._file = file
        self._events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
        self._expansion = 0
        self._anchors: dict[str, Any] = {}
        self._marked: dict[str, int] = {}
        self._item_places: list[Place] = []

    def values(self) -> Iterator[Value]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                self._anchors, self._marked, self._item_places = {}, {}, []
                content = self._node(event, 0, listing=isinstance(event, yaml.SequenceStartEvent))
                items = content.get("items") if isinstance(content, dict) else content
                if isinstance(items, list) and len(items) == len(self._item_places):
                    for place, item in zip(self._item_places, items, strict=True):
                        yield Value(place, item, self._marked)
                    items.clear()
                yield Value(self._place(event), content, self._marked)

    def _place(self, event: Any) -> Place:
        return Place(self._file, event.start_mark.line + 1)

    def _until(self, end: type[yaml.Event]) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _node(self, event: Any, depth: int, listing: bool = False) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in _TAGS:
            raise UsageError(
                f"{self._place(event)}: the tag {event.tag[:80]!r} means nothing to Kubernetes.",
                "Quote the value if it is text, or pass the output of the tool that knows this tag.",
            )
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif depth >= MAX_NESTING:
            raise too_deep(self._place(event))
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        else:
            value = []
            for each in self._until(yaml.SequenceEndEvent):
                if listing:
                    self._item_places.append(self._place(each))
                value.append(self._node(each, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        """A copy, so that changing one use of an anchor leaves the others alone."""
        if event.anchor not in self._anchors:
            raise UsageError(
                f"{self._place(event)}: the alias *{event.anchor[:80]} has no complete anchor before it.",
                "Define the anchor earlier in the same document, or quote the value if it is text.",
            )
        value = self._anchors[event.anchor]
        text = json.dumps(value)
        self._expansion += len(text)
        if self._expansion > MAX_ALIAS_EXPANSION:
            raise UsageError(
                f"{self._place(event)}: aliases expand to more than {MAX_ALIAS_EXPANSION // MIB} MiB, the limit.",
                "Use fewer aliases, or split the file.",
            )
        if depth + nesting(value) > MAX_NESTING:
            raise too_deep(self._place(event))
        return json.loads(text)

    def _scalar(self, event: Any) -> yaml_scalars.Scalar:
        text: str = event.value
        if _NO_BREAK_SPACE.search(text) and not event.style:
            raise _pasted(self._place(event))
        if TEMPLATE_MARK.search(text):
            self._marked.setdefault(text, event.start_mark.line + 1)
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return text
        try:
            if event.tag == f"{_STANDARD}binary":
                return base64.b64decode(text).decode(errors="replace")
            return yaml_scalars.plain(text)
        except ValueError as error:
            raise UsageError(f"{self._place(event)}: {error}.", "Quote the value if it is text.") from error

    def _key(self, event: Any, depth: int) -> str:
        if isinstance(event, yaml.MappingStartEvent) and event.flow_style:  # how YAML reads {{ name }}
            raise unrendered(self._place(event))
        key = self._node(event, depth)
        if key is None or isinstance(key, dict | list):
            raise UsageError(f"{self._place(event)}: this key is null, a list or a mapping.", "Write it in quotes.")
        return key if isinstance(key, str) else json.dumps(key)

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written: dict[str, int] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self._key(event, depth)
            value = self._node(next(self._events), depth, listing=depth == 1 and key == "items" and key not in written)
            merge = key == "<<" and not getattr(event, "style", None)
            added = self._merged(event, value) if merge else {key: value}
            # A merge after a key overrides it for kubectl and not for other tools, so that is a conflict too.
            for name, each in added.items():
                if name in written and not same(mapping[name], each):
                    raise key_twice(self._place(event), name, written[name])
            mapping |= added
            if not merge:
                written.setdefault(key, event.start_mark.line + 1)
        return mapping

    def _merged(self, event: Any, value: Any) -> dict[str, Any]:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(each, dict) for each in sources):
            raise UsageError(f"{self._place(event)}: `<<` can merge only mappings.", "Write it like `<<: *defaults`.")
        return {key: each for source in reversed(sources) for key, each in source.items()}


def _syntax_error(file: str, text: str, error: yaml.MarkedYAMLError) -> UsageError:
    """libyaml names the token that it tripped over. Users need to hear of the tab or the template behind it."""
    marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
    if "nesting depth" in str(error.problem):  # libyaml scans ahead, and so may meet its own higher limit first
        return too_deep(Place(file, marks[0].line + 1))
    lines = text.split("\n")
    for mark in marks:
        line = "".join(lines[mark.line : mark.line + 1])
        if re.match(r"[ -]*\t", line):
            return UsageError(f"{file}:{mark.line + 1}: this line is indented with a tab.", "YAML takes only spaces.")
        if _NO_BREAK_SPACE.search(line):
            return _pasted(Place(file, mark.line + 1))
        if line.startswith("```"):
            return UsageError(f"{file}:{mark.line + 1}: this line is a Markdown fence.", "Remove it.")
        if "{{" in line or "{%" in line or line.lstrip().startswith("${"):
            return unrendered(Place(file, mark.line + 1))
    context = f" {error.context} from line {marks[-1].line + 1}" if error.context else ""
    return UsageError(
        f"{file}:{marks[0].line + 1}: this is not valid YAML: {error.problem}{context}.",
        "Check the indentation and the quotes there.",
    )


def values(file: str, text: str) -> Iterator[Value]:
    """Every document. A list's items come one by one, and then the list without them."""
    try:
        yield from _Builder(file, text).values()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(file, text, error) from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise UsageError(
            f"{file}:{line}: this line holds a control character.",
            "Save the file as plain UTF-8 text, without a terminal's colour codes.",
        ) from error
