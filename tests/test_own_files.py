import json

from initlab.own_files import LIST, OwnFiles


def files_in(directory):
    return {str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()}


def test_only_what_was_written_and_not_edited_is_deleted(tmp_path):
    for name in ("a/ours", "a/edited", "b/c/ours"):
        OwnFiles(tmp_path).write(name, "ours")
    (tmp_path / "a/edited").write_text("edited")
    (tmp_path / "a/notes").write_text("notes")

    OwnFiles(tmp_path).remove_all()

    assert files_in(tmp_path) == {"a/edited": "edited", "a/notes": "notes"}
    assert not (tmp_path / "b").exists()


def test_somebody_elses_file_in_the_way_is_kept_under_another_name(tmp_path):
    for text in ("first", "second"):
        (tmp_path / "case.py").write_text(text)
        OwnFiles(tmp_path).write("case.py", "ours")

    kept = {name: text for name, text in files_in(tmp_path).items() if name != LIST}
    assert kept == {"case.py": "ours", "case.py.~1~": "first", "case.py.~2~": "second"}


def test_a_list_leads_nowhere_outside_its_directory(tmp_path):
    (out := tmp_path / "out").mkdir()
    (tmp_path / "precious").write_text("mine")
    (out / "link").symlink_to(tmp_path)
    names = ("../precious", str(tmp_path / "precious"), "link/precious")
    (out / LIST).write_text("".join(json.dumps([name, "*"]) + "\n" for name in names) + '["cut o')

    OwnFiles(out).remove_all()

    assert (tmp_path / "precious").read_text() == "mine"
