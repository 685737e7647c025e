import os

import pytest

from reprorun.errors import InputError
from reprorun.sources import load_repro
from reprorun.sources.folders import BYTE_LIMIT, read_folder


def test_private_files_stay_behind(lay, tmp_path):
    lay(
        {
            "outside.txt": "secret",
            ".git/info/exclude": "*.key",
            ".gitignore": "*.log\n!\n/case/top.txt",
            "case/.gitignore": "build/\n!keep.log",
            "case/sub/.gitignore": "*.csv",
            **dict.fromkeys(["case/.env", "case/a.log", "case/a.key", "case/top.txt", "case/build/a"], ""),
            **dict.fromkeys(["case/sub/a.csv", "case/env/pyvenv.cfg", "case/env/a.py"], ""),
            **dict.fromkeys(["case/a.csv", "case/keep.log", "case/sub/b"], ""),
        }
    )
    case = tmp_path / "case"
    links = {
        "out": "../outside.txt",
        "up": "..",
        "hidden": ".env",
        "ignored": "a.log",
        "loop": "loop",
        "self": ".",
    }
    for name, target in (links | {"in": "a.csv", "again": "sub"}).items():
        (case / name).symlink_to(target)
    os.mkfifo(case / "pipe")
    assert sorted(read_folder(case)) == ["a.csv", "again/b", "in", "keep.log", "sub/b"]


def test_folder_that_is_itself_ignored_is_still_read(lay, tmp_path):
    lay({".git/HEAD": "", ".gitignore": "scratch/\n*.pem", "scratch/a.py": "", "scratch/a.pem": ""})
    assert list(read_folder(tmp_path / "scratch")) == ["a.py"]


def test_large_folder_is_refused(tmp_path):
    with open(tmp_path / "sparse", "wb") as stream:
        stream.truncate(BYTE_LIMIT + 1)
    with pytest.raises(InputError, match="over the limit"):
        read_folder(tmp_path)


def test_script_is_the_file_that_no_other_imports(lay, tmp_path):
    lay({"go.py": "from lib import a", "lib/__init__.py": "", "lib/a.py": "import six", "lib/six.py": ""})
    repro = load_repro(str(tmp_path))
    assert (repro.command, [found.package for found in repro.imports]) == (("python", "go.py"), ["six"])


def test_unclear_script(lay, tmp_path):
    lay({"load.py": "", "save.py": ""})
    with pytest.raises(InputError, match=r"--script \(1\. load\.py .*2\. save\.py"):
        load_repro(str(tmp_path))
    assert load_repro(str(tmp_path), script="save.py").command == ("python", "save.py")


def test_good_and_bad_freezes(lay, tmp_path):
    lay({"a.py": "", "good.txt": "six==1", "bad.txt": "six==2"})
    assert [(freeze.label, freeze.role) for freeze in load_repro(str(tmp_path)).environments] == [
        ("bad.txt", "bad"),
        ("good.txt", "good"),
    ]
