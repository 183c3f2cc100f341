"""Input that is made to be costly is refused at a stated limit, or read, within 1 GiB and a bound on CPU time."""

import gzip
import tarfile

import pytest

from support.command import initlab

CAPPED = ["prlimit", f"--as={2**30}", "--cpu=60"]
DESCRIBED = "Name: web\nNamespace: shop\nInit Containers:\n  init:\n    State: Terminated\n"


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_tar_header_that_claims_gigabytes(tmp_path, kind):
    header = tarfile.TarInfo("name")
    header.type, header.size = kind, 4 * 2**30
    (tmp_path / "a.tgz").write_bytes(gzip.compress(header.tobuf(tarfile.GNU_FORMAT) + bytes(2**20)))

    initlab("diagnose", tmp_path / "a.tgz", prefix=CAPPED).expect(2, "a.tgz", "64 KiB, the limit")


COSTLY = {
    "a flat list": (lambda: "- 1\n" * 7_500_000, "100,000 entries"),
    "documents": (lambda: "---\n" * 7_500_000, "100,000 documents"),
    "anchors": (lambda: "".join(f"- [&a{n} 1, &b{n} 1]\n" for n in range(90_000)), "100,000 anchors"),
    "objects with no kind": (lambda: "[" + '{"a":1},' * 3_500_000 + "1]", "no `kind`"),
    "described lines": (lambda: DESCRIBED + "\n" * 2_000_000, "1,000,000 lines"),
}


@pytest.mark.parametrize(("make", "phrase"), COSTLY.values(), ids=COSTLY)
def test_very_many_small_parts(make, phrase):
    initlab("diagnose", stdin=make(), prefix=CAPPED).expect(2, phrase)


@pytest.mark.parametrize(
    "line", ["      Message: a{}b", "      a{}b", "{}:", "      Message: a" + "\nb" * 500_000], ids=range(4)
)
def test_describe_text_with_a_very_long_line_or_message(line):
    text = f"{DESCRIBED}{line.format(' ' * 2_000_000)}\n      Exit Code: 1\n"

    initlab("diagnose", stdin=text, prefix=CAPPED).expect(1, "exited with 1")


@pytest.mark.parametrize("value", ["*Zq7", "!Zq7 a", "!!binary Zq7", "a\n---\nZq7", "a\n---\nZq7=x: y", "[Zq7"])
def test_no_refusal_quotes_a_value(value):
    ran = initlab("check", "-", stdin=f"kind: Secret\nmetadata: {{name: a}}\nstringData:\n  word: {value}\n")

    assert "Zq7" not in ran.expect(2, "<stdin>:").text
