from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from initlab.files import GrowingFile


def refuse(*_):
    raise PermissionError


@pytest.mark.parametrize("links", [True, False])
@given(writes=st.lists(st.tuples(st.text("aé", max_size=5), st.text("]}", max_size=9)), min_size=1, max_size=8))
def test_a_growing_file_is_whole_after_every_write_and_leaves_no_other(tmp_path_factory, links, writes):
    path, body = tmp_path_factory.mktemp("growing") / "file", ""
    file = GrowingFile(path)
    with pytest.MonkeyPatch.context() as patch:
        if not links:
            patch.setattr(Path, "hardlink_to", refuse)
        for more, ending in writes:
            file.write(more, ending)
            body += more
            assert path.read_text(encoding="utf-8") == body + ending
    file.close()
    assert list(path.parent.iterdir()) == [path]


def test_the_bytes_written_grow_with_what_is_new(tmp_path):
    def written():
        return int(Path("/proc/thread-self/io").read_text().split()[3])

    file, before = GrowingFile(tmp_path / "file"), written()
    for _ in range(200):
        file.write("x" * 1000, "end")

    assert 200_000 < written() - before < 3 * 200_000
