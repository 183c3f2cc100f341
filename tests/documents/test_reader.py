"""The reader of users' YAML and JSON."""

import json
import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from initlab.documents import json_values, reader
from initlab.documents.source_text import MAX_NESTING
from initlab.errors import UsageError

POD = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}
POD_YAML = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
POD_JSON = json.dumps(POD)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("documents") / "in.yaml"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(reader.read(str(path), **options))

    return read


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (POD_YAML, [1]),
        ("\ufeff" + POD_YAML.replace("\n", "\r\n"), [1]),
        (f"---\n# nothing\n---\n{POD_YAML}---\n---\n{POD_YAML}...\n", [4, 10]),
        (f"apiVersion: v1\nitems:\n- {POD_JSON}\n- {POD_JSON}\nkind: List\n", [3, 4]),
        (f"kind: List\nitems:\n- kind: List\n  items: [{POD_JSON}]\n", [3]),
        ("apiVersion: v1\nkind: PodList\nitems:\n- metadata: {name: a}\n", [4]),
        ("{apiVersion: v1, kind: Pod, metadata: {name: a}}", [1]),
        (POD_YAML + "kind: Pod\n", [1]),
        (f"Pulled: registry.example/shop:1.0.0\nDigest: sha256:00\n---\n{POD_YAML}", [4]),
        ("\ufeff" + json.dumps(POD, indent="\t").replace("\n", "\r\n"), [1]),
        (f"{POD_JSON}\n\n{POD_JSON}\n", [1, 3]),
        (f"[\n{POD_JSON},\n{POD_JSON}]", [2, 3]),
        (f'{{"items": [\n{POD_JSON},\n{POD_JSON}\n], "kind": "List"}}', [2, 3]),
        ('{"items": [\n{"metadata": {"name": "a", "name": "a"}}], "kind": "PodList", "apiVersion": "v1"}', [2]),
        ('{"kind": "List", "items": []}', []),
        ('{"kind": "PodList", "items": null}', []),
        ("", []),
        (POD_YAML.encode("utf-16"), [1]),
        (f"[\r\n{POD_JSON},\r{POD_JSON}]".encode("utf-16"), [2, 3]),
    ],
)
def test_accepted_forms_give_the_objects_and_their_lines(read, text, lines):
    assert [(found.object, found.place.line) for found in read(text)] == [(POD, line) for line in lines]


# Each as kubectl 1.34.3 printed it for `kubectl label --local -o json`.
SCALARS = {
    **dict.fromkeys(["y", "yes", "On", "TRUE"], True),
    **dict.fromkeys(["n", "Off"], False),
    **dict.fromkeys(["~", "Null", ""], None),
    **{text: text for text in ["yEs", "12:30", "=", "2001-01-01", "2001-12-14T21:59:43Z", "1e999", "1.2.3", "._5"]},
    **{"0755": 493, "0o17": 15, "-0x1f": -31, "0b11": 3, "08": 8, "1_000": 1000, "1e3": 1000, "1.0": 1, "1.10": 1.1},
    **{"!!str 1": "1", '!!int "3"': 3, "!!binary aGk=": "hi", "'y'": "y"},
}


@pytest.mark.parametrize(("text", "value"), SCALARS.items())
def test_scalars_are_read_as_kubectl_reads_them(read, text, value):
    assert repr(read(f"kind: X\nv: {text}\n")[0].object["v"]) == repr(value)


def test_keys_become_text(read):
    assert read("kind: X\nv: {1: a, y: b, 0x10: c}")[0].object["v"] == {"1": "a", "true": "b", "16": "c"}


def test_a_merge_yields_to_later_keys_and_to_earlier_sources(read):
    [found] = read("kind: X\na: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc: {<<: [*a, *b], q: 3}\n")
    assert found.object["c"] == {"p": 1, "q": 3, "r": 2}


def test_an_alias_is_a_copy(read):
    [found] = read("kind: X\na: &a [{p: 1}]\nb: *a\n")
    found.object["b"][0]["p"] = 2
    assert found.object["a"] == [{"p": 1}]


def test_an_anchor_may_be_set_again(read):
    assert read("kind: X\nv: [&a 1, *a, &a [2], *a]\n")[0].object["v"] == [1, 1, [2], [2]]


def test_json_numbers_are_read_as_kubectl_writes_them(read):
    [found] = read('{"kind": "X", "v": [1.0, 1e3, 0.1, 18446744073709552000]}')
    assert repr(found.object["v"]) == "[1, 1000, 0.1, 18446744073709552000]"


def test_the_first_half_of_a_character_stays_visible(read):
    [found] = read(r'{"kind": "X", "v": ["\ud800", "\ud800\u0041", "\\ud800", "\ud83d\ude00"]}')
    assert found.object["v"] == [r"\ud800", r"\ud800A", r"\ud800", "\N{GRINNING FACE}"]


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30))
DEEP = "[" * 60 + "%s" + "]" * 60

REFUSED = {
    "tab": ("kind: Pod\nmetadata:\n\tname: a\n", ":3: .*tab"),
    "tab after spaces": ("kind: Pod\nmetadata:\n  name: a\n  \tuid: b\n", ":4: .*tab"),
    "template as a value": ("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n", ":3: .*template"),
    "template with a suffix": ("kind: Pod\nname: {{ a }}-b\n", ":2: .*template"),
    "template first": ("{{- if .Values.on }}\nkind: Pod\n", ":1: .*template"),
    "template as a line": ("kind: Pod\nlabels:\n  a: b\n  {{- include 'x' . }}\nspec: {}\n", ":4: .*template"),
    "jinja": ("kind: Pod\n{% if a %}\n", ":2: .*template"),
    "template in JSON": ('{"kind": "Pod",\n"a": {{ b }}}', ":2: .*template"),
    "key twice": ("kind: Pod\na: Never\nb: 1\na: Always\n", ":4: the key 'a' is given twice .* line 2"),
    "true is not 1": ("kind: Pod\na: true\na: 1\n", ":3: .*twice"),
    "merge after a key": ("kind: Pod\na: 1\n<<: {a: 2}\n", ":3: .*twice"),
    "key twice in JSON": ('{"items": [\n{"a": [{\n"b": 1,\n"b": 2}]}], "kind": "List"}', ":4: .*twice .* line 3"),
    "merge of text": ("kind: Pod\n<<: a\n", ":2: .*only mappings"),
    "unknown alias": ("kind: Pod\na: *b\n", ":2: .*no complete anchor"),
    "alias in itself": ("kind: Pod\na: &a [*a]\n", ":2: .*no complete anchor"),
    "foreign tag": ("kind: Pod\na: !Ref b\n", ":2: .*a tag"),
    "infinity": ("kind: Pod\na: .inf\n", ":2: .*cannot store"),
    "NaN in JSON": ('{"kind": "Pod",\n"a": NaN}', ":2: .*cannot store"),
    "indentation": ("kind: Pod\na:\n    b: 1\n  c: 2\n", ":4: this is not valid YAML"),
    "trailing comma": ('{"kind": "Pod",\n"a": [1,\n]}', ":3: this is not valid JSON"),
    "cut JSON": ('{"items": [\n{"kind": "Po', ":2: the JSON ends"),
    "colour codes": ("kind: Pod\né: é\n\x1b[31ma: b\n", ":3: .*control character"),
    "no-break indentation": ("kind: Pod\nmetadata:\n\xa0\xa0name: a\n", ":3: .*no-break space"),
    "no-break space after a key": ("kind: Pod\na:\xa0b\nc: d\n", ":2: .*no-break space"),
    "Markdown fence": (f"```yaml\n{POD_YAML}```\n", ":1: .*Markdown"),
    "Latin-1": ("kind: Pod\na: é\n".encode("latin-1"), "not UTF-8"),
    "Latin-1 in JSON": ('{"kind": "é"}'.encode("latin-1"), "not UTF-8"),
    "colour codes in UTF-16": ("kind: Pod\n\x1b[31ma: b\n".encode("utf-16"), ":2: .*control character"),
    "tab in UTF-16": ("kind: Pod\r\na:\r\n\tb: c\r\n".encode("utf-16"), ":3: .*tab"),
    "variable in JSON": ('{"kind": "Pod",\n"' + "é" * 40 + '": ${B}}', ":2: .*template"),
    "huge exponent": ('{"kind": "Pod",\n"a": 1e999}', ":2: .*cannot store"),
    "thousands of digits": ('{"kind": "Pod",\n"a": ' + "1" * 5000 + "}", ":2: .*cannot store"),
    "half a character": ('{"kind": "Pod",\n"a": "\\udc00"}', ":2: .*half of a character"),
    "open string after the JSON": (POD_JSON + '\n"a', ":2: the JSON ends"),
    "text as an item": (f'[{POD_JSON},\n\n"a"]', ":3: .*no `kind`"),
    "items twice": ('{"items": [],\n"items": [], "kind": "List"}', ":2: .*twice"),
    "prose": ("hello\n", ":1: .*no `kind`"),
    "no kind": (f"{POD_YAML}---\nmetadata: {{}}\n---\n{POD_YAML}", ":6: .*no `kind`"),
    "item with no kind": ("kind: List\nitems:\n- a: b\n", ":3: .*no `kind`"),
    "alias expansion": (LAUGHS, "aliases expand to more than 4 MiB"),
    "deep YAML": ("a: " + "[" * 100_000, ":1: values nest more than 100"),
    "deep by aliases": (f"a: &a {DEEP % 1}\nb: {DEEP % '*a'}", ":2: values nest"),
    "deep JSON": ('{"a": ' + "[" * 100_000, "values nest"),
    "describe": ("Name:         a\nNamespace:    b\nNode:  c\n", "(?s)kubectl describe.*kubectl get pod NAME"),
    "table": ("NAME   READY   STATUS\na      0/1     Init:0/1\n", "(?s)table.*-o yaml"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_names_the_place_and_the_cause(read, content, message):
    with pytest.raises(UsageError, match=message) as refusal:
        read(content)
    assert "in.yaml" in str(refusal.value)


@pytest.mark.parametrize("start", ['{"kind": "X", "v": ', "{kind: X, v: "])
def test_the_limit_on_nesting_is_exact(read, start):
    def nested(depth):
        return start + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert len(read(nested(MAX_NESTING))) == 1
    with pytest.raises(UsageError, match="nest"):
        read(nested(MAX_NESTING + 1))


def test_only_a_json_dump_may_exceed_the_limit_on_a_file(read, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILE", 70_000)
    monkeypatch.setattr(json_values, "MAX_OBJECT", 100)  # which holds for an item, and not for the list
    listing = '{"items": [' + ",\n".join([POD_JSON] * 2000) + '], "kind": "List"}'

    assert [(found.object, found.place.line) for found in read(listing, dump=True)] == [
        (POD, n + 1) for n in range(2000)
    ]
    with pytest.raises(UsageError, match="limit for one file"):
        read(listing)
    with pytest.raises(UsageError, match="-o json"):
        read(f"{POD_YAML}---\n" * 2000, dump=True)


@pytest.mark.parametrize("length", [200, 200_000])
def test_one_json_object_has_a_limit(read, monkeypatch, length):
    monkeypatch.setattr(json_values, "MAX_OBJECT", 100)
    with pytest.raises(UsageError, match="limit for one object"):
        read(json.dumps({"items": [{"kind": "x" * length}]}), dump=True)


@pytest.mark.parametrize("indent", [0, 2, 4, 10])
@pytest.mark.parametrize(("damage", "cause"), [('"name": "b", ', "twice"), (", ", "not valid JSON")])
def test_lines_are_exact_far_into_a_dump(read, indent, damage, cause):
    text = '{"kind": "List", "items": []}\n'
    text += json.dumps({"items": [POD | {"spec": [{"a": "{"}]}] * 2000, "kind": "List"}, indent=indent)
    starts = [number for number, line in enumerate(text.split("\n")) if "apiVersion" in line]
    assert [found.place.line for found in read(text, dump=True)] == starts

    at = text.rindex('"name"')
    with pytest.raises(UsageError, match=f":{starts[-1] + 4}: .*{cause}"):
        read(text[:at] + damage + text[at:], dump=True)


@pytest.mark.parametrize("text", [f"{POD_YAML}a: 1\na: 2", '{"kind": "Pod",\n\n\n\n"a": 1,\n"a": 2}'])
def test_a_pipe_has_lines_too(text):
    script = "from initlab.documents import reader; list(reader.read('-', dump=True))"
    result = subprocess.run([sys.executable, "-c", script], input=text, capture_output=True, text=True)
    assert "<stdin>:6: the key 'a' is given twice with different values, first on line 5" in result.stderr


def test_an_empty_dump_is_refused_but_an_empty_list_is_not(read):
    assert read("kind: List\nitems: []\n", dump=True) == []
    with pytest.raises(UsageError, match="is empty"):
        read("\n", dump=True)


def test_a_missing_file_is_named_without_its_control_characters(tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read .*\\x1b.*No such file"):
        list(reader.read(str(tmp_path / "\x1b[2J")))


_TEXT = st.text(st.characters(codec="utf-8"), max_size=8)
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(_VALUES)
def test_any_value_survives_yaml_and_json(read, value):
    manifest = {"kind": "X", "v": value}
    for text in (json.dumps(manifest), yaml.safe_dump(manifest, default_style='"')):
        assert [found.object for found in read(text)] == [manifest]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.sampled_from([POD_YAML, POD_JSON]), st.integers(0, 60), st.text('{}[]:,-"&*!|<?#%\t\n a1', max_size=6))
def test_a_damaged_file_is_read_or_refused_by_name(read, text, at, damage):
    try:
        found = read(text[:at] + damage + text[at:])
    except UsageError as refusal:
        assert "in.yaml" in str(refusal)
    else:
        assert all(json.loads(json.dumps(document.object))["kind"] for document in found)
