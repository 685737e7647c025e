import pytest

from reprorun.errors import InputError
from reprorun.model.report import Freeze
from reprorun.sources import load_freezes


def pins(path):
    (freeze,) = load_freezes(path)
    return {entry.name: entry.version for entry in freeze.entries}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings(lay, encoding, newline):
    text = "idna==3.7\n# gelé à la main\nsix==1.16.0\n".replace("\n", newline)
    assert pins(lay({"f.txt": text.encode(encoding)})) == {"idna": "3.7", "six": "1.16.0"}


def test_empty_file_is_an_empty_record(lay):
    assert load_freezes(lay({"f.txt": ""})) == (Freeze(label="f.txt"),)


def test_includes_and_constraints(lay):
    files = {
        "f.txt": "-r in/a.txt\n-c pins.txt\nidna",
        "in/a.txt": "six==1\n-r ../f.txt",
        "pins.txt": "idna==3\nx==1",
    }
    assert pins(lay(files)) == {"six": "1", "idna": "3"}


@pytest.mark.parametrize("name", ["../secret.txt", "link.txt", ".env", "{}/secret.txt"])
def test_include_never_leaves_the_folder(lay, tmp_path, name):
    path = lay({"in/f.txt": f"-r {name.format(tmp_path)}", "secret.txt": "secret==1", "in/.env": "secret==1"})
    (tmp_path / "in/link.txt").symlink_to("../secret.txt")
    with pytest.raises(InputError, match="hidden or outside its folder"):
        load_freezes(path)


def test_report_gives_each_environment(lay):
    freezes = load_freezes(lay({"r.md": "Python 3.9\n\nWorks:\nsix==1\n\nFails:\nsix==2\n"}))
    assert [(freeze.label, freeze.python) for freeze in freezes] == [("bad", "3.9"), ("good", "3.9")]
