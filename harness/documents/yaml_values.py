"""Load YAML with PyYAML as kubectl would, so that each limit holds before the work that it bounds is done.

No refusal quotes a value, which may be a Secret's.
"""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..errors import UsageError
from . import yaml_scalars
from .source_text import (
    MAX_ENTRIES,
    MAX_NESTING,
    MIB,
    TEMPLATE_MARK,
    Place,
    Value,
    key_twice,
    same,
    text_of,
    too_deep,
    too_many,
    unrendered,
)

# What all the aliases of a file may add, measured as JSON. The API server takes no object above 3 MiB.
MAX_ALIAS_EXPANSION = 4 * MIB

_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", f"{_STANDARD}str", f"{_STANDARD}timestamp"}
_OTHER_TAGS = {_STANDARD + name for name in ("map", "seq", "int", "float", "bool", "null", "binary", "merge")}
_TAGS = {None, *_TEXT_TAGS, *_OTHER_TAGS}

# In place of indentation or of the space after a colon, it changes the structure and cannot be seen.
_NO_BREAK_SPACE = re.compile(r"^[ -]*\xa0|:\xa0")


def _pasted(place: Place) -> UsageError:
    return place.refusal("this line holds a no-break space, as web pages do", "Replace it with a plain space.")


def _nesting(value: Any) -> int:
    depth, level = 0, [value]
    while parents := [part for part in level if type(part) is dict or type(part) is list]:
        depth += 1
        level = [child for parent in parents for child in (parent.values() if type(parent) is dict else parent)]
    return depth


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """The C loader, with PyYAML's other composer: the one in C hides aliases, and refuses an anchor set twice.

    Each node's `value` is JSON as soon as it is composed. A whole tree of nodes is 30 times the size of its file.
    """

    def __init__(self, file: str, data: bytes) -> None:
        yaml.CSafeLoader.__init__(self, data)
        yaml.composer.Composer.__init__(self)
        self._file, self._depth, self._expansion = file, 0, 0
        self._marked: dict[str, int] = {}
        self._item_places: list[Place] = []

    def values(self) -> Iterator[Value]:
        documents = 0
        while self.check_node():
            self._marked, self._item_places = {}, []
            root: Any = self.get_node()
            if (documents := documents + 1) > MAX_ENTRIES:
                raise too_many(self._place(root), "documents")
            items = root.value.get("items") if isinstance(root.value, dict) else root.value
            if isinstance(items, list) and len(items) == len(self._item_places):
                for place, item in zip(self._item_places, items, strict=True):
                    yield Value(place, item, self._marked)
                items.clear()
            yield Value(self._place(root), root.value, self._marked)

    def _place(self, part: Any) -> Place:
        return Place(self._file, part.start_mark.line + 1)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> None:
        """Guess no tags: `yaml_scalars` has kubectl's rules."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if parent and len(parent.value) >= MAX_ENTRIES:
            raise too_many(self._place(parent), "entries in one list or mapping")
        if event.anchor and len(self.anchors) >= MAX_ENTRIES:
            raise too_many(self._place(event), "anchors")
        if isinstance(event, yaml.AliasEvent):
            return self._alias(self.get_event())
        if event.tag not in _TAGS:
            fix = "Quote the value if it is text, or pass the output of the tool that knows this tag."
            raise self._place(event).refusal("this value begins with !, a tag that means nothing to Kubernetes", fix)
        if isinstance(event, yaml.ScalarEvent):
            node: Any = self.compose_scalar_node(event.anchor)  # type: ignore[arg-type]  # the stub is wrong
            node.value = self._scalar(event)
            return node
        if self._depth >= MAX_NESTING:
            raise too_deep(self._place(event))
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        if is_mapping and event.flow_style and parent and index is None:  # as a key, which is how YAML reads {{ name }}
            raise unrendered(self._place(event))
        self._depth += 1
        node = self.compose_mapping_node(event.anchor) if is_mapping else self.compose_sequence_node(event.anchor)
        self._depth -= 1
        if not is_mapping and (not parent or (self._depth == 1 and getattr(index, "value", None) == "items")):
            self._item_places = [self._place(item) for item in node.value]
        node.value = self._mapping(node.value) if is_mapping else [item.value for item in node.value]
        return node

    def _alias(self, event: Any) -> yaml.Node:
        """A copy, so that changing one use of an anchor leaves the others alone."""
        anchored = self.anchors.get(event.anchor)
        if not anchored or not anchored.end_mark:
            fix = "Define the anchor earlier in the same document, or quote the value if it is text."
            raise self._place(event).refusal(
                "this value begins with *, an alias that has no complete anchor before it", fix
            )
        text = json.dumps(anchored.value)
        self._expansion += len(text)
        if self._expansion > MAX_ALIAS_EXPANSION:
            cause = f"aliases expand to more than {MAX_ALIAS_EXPANSION // MIB} MiB, the limit"
            raise self._place(event).refusal(cause, "Use fewer aliases, or split the file.")
        if self._depth + _nesting(anchored.value) > MAX_NESTING:
            raise too_deep(self._place(event))
        return yaml.ScalarNode(anchored.tag, json.loads(text), event.start_mark, event.end_mark)

    def _scalar(self, event: Any) -> yaml_scalars.Scalar:
        text: str = event.value
        if "\xa0" in text and not event.style and _NO_BREAK_SPACE.search(text):
            raise _pasted(self._place(event))
        if "{" in text and TEMPLATE_MARK.search(text):
            self._marked.setdefault(text, event.start_mark.line + 1)
        if event.tag in _TEXT_TAGS or (event.style and not event.tag):
            return text
        try:
            if event.tag == f"{_STANDARD}binary":
                return base64.b64decode(text).decode(errors="replace")
            return yaml_scalars.plain(text)
        except ValueError as error:
            cause = "this is not base64" if event.tag == f"{_STANDARD}binary" else str(error)
            raise self._place(event).refusal(cause, "Quote the value if it is text.") from error

    def _mapping(self, pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, node in pairs:
            if not isinstance(name := key.value, str):
                if name is None or isinstance(name, dict | list):
                    raise self._place(key).refusal("this key is null, a list or a mapping", "Write it in quotes.")
                name = json.dumps(name)
            merge = name == "<<" and not key.style
            # A merge after a key overrides it for kubectl and not for other tools, so that is a conflict too.
            for added, value in self._merged(key, node.value).items() if merge else [(name, node.value)]:
                if added in lines and not same(mapping[added], value):
                    raise key_twice(self._place(key), added, lines[added])
                mapping[added] = value
            if not merge:
                lines.setdefault(name, key.start_mark.line + 1)
        return mapping

    def _merged(self, key: yaml.Node, value: Any) -> dict[str, Any]:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise self._place(key).refusal("`<<` can merge only mappings", "Write it like `<<: *defaults`.")
        return dict(pair for source in reversed(sources) for pair in source.items())


def _syntax_error(file: str, lines: list[str], error: yaml.MarkedYAMLError) -> UsageError:
    """libyaml names the token that it tripped over. Users need to hear of the tab or the template behind it."""
    places = [Place(file, mark.line + 1) for mark in (error.problem_mark, error.context_mark) if mark]
    if "nesting depth" in str(error.problem):  # libyaml scans ahead, and so may meet its own higher limit first
        return too_deep(places[0])
    for place in places:
        line = "".join(lines[place.line - 1 : place.line])
        if re.match(r"[ -]*\t", line):
            return place.refusal("this line is indented with a tab", "YAML takes only spaces.")
        if _NO_BREAK_SPACE.search(line):
            return _pasted(place)
        if line.startswith("```"):
            return place.refusal("this line is a Markdown fence", "Remove it.")
        if "{{" in line or "{%" in line or line.lstrip().startswith("${"):
            return unrendered(place)
    context = f" {error.context} from line {places[-1].line}" if error.context else ""
    fix = "Check the indentation and the quotes there."
    return places[0].refusal(f"this is not valid YAML: {error.problem}{context}", fix)


def values(file: str, data: bytes) -> Iterator[Value]:
    """Every document. A list's items come one by one, and then the list without them."""
    try:
        yield from _Loader(file, data).values()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(file, text_of(data).splitlines(), error) from error
    except yaml.reader.ReaderError as error:
        if "control" not in error.reason:
            raise UnicodeError(error.reason) from error
        place = Place(file, len(f"{text_of(data[: error.position])}.".splitlines()))
        fix = "Save the file as plain UTF-8 text, without a terminal's colour codes."
        raise place.refusal("this line holds a control character", fix) from error
