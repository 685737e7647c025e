import tomllib

import pytest

import reprorun
from reprorun.api.nightly_watch import watch
from reprorun.errors import InputError

REPORT = """\
It breaks on Python 3.12:

```python
import app
app.run()
```

```
Traceback (most recent call last):
  File "/home/someone/bug.py", line 2, in <module>
KeyError: '/home/someone/data/x'
```

My environment:

```
app==1.0
lib==1.0
unrelated==1.0
```
"""


@pytest.fixture
def record(project, tmp_path, monkeypatch):
    """Runs a matrix from the project's folder, which has no suite yet."""
    (tmp_path / "reprorun.toml").unlink()
    monkeypatch.chdir(tmp_path)
    return lambda source="repro.py", **options: reprorun.matrix(
        source, engine=project.engine, **{"py": "3.12"} | options
    )


def entries(project):
    return tomllib.loads((project.folder / "reprorun.toml").read_text())["repro"]


def all_text(project):
    written = [project.folder / "reprorun.toml", *project.folder.glob("repros/*/*")]
    return "".join(path.read_text() for path in written)


def test_a_pasted_report_stays_quiet_until_a_release_fixes_it(project, record, index, write, cli):
    index.wheel(
        "app", "1.0", requires=["lib"], files={"app.py": "import lib\ndef run(): raise KeyError('/a/b')"}
    )
    index.wheel("lib", "1.0")
    index.wheel("unrelated", "1.0")
    (cell,) = record(write("issue 12.md", REPORT)).cells
    done = cli("watch", "last", "--url", "https://example.org/issues/12")
    assert entries(project) == [
        {
            "name": "issue-12",
            "script": "repros/issue-12",
            "url": "https://example.org/issues/12",
            "python": ["3.12"],
            "requirements": ["app"],
            "known": cell.signature,
        }
    ]
    assert (project.folder / "reprorun.toml").read_text().endswith(done.stdout)
    assert "someone" not in all_text(project)
    night = project.night()
    assert (night.exit_status, night.cells[0].bucket, night.cells[0].result.reproduced) == (
        0,
        "BROKEN_TRUNK",
        True,
    )
    index.wheel("app", "1.1", files={"app.py": "def run(): pass"})
    assert project.cell().bucket == "FIXED"


def test_only_the_cells_that_failed_are_known(project, record, write):
    project.script("import os; assert os.environ.get('MODE') != 'fast'")
    record(env=["MODE=fast", "MODE"], timeout=20, args=["-x"], memory="1g", file=write("data/a.csv"))
    watch()
    (entry,) = entries(project)
    assert (entry["script"], list(entry["known"])) == ("repro.py", ["3.12, MODE=fast"])
    assert entry["file"] == ["data/a.csv"]
    assert (entry["timeout"], entry["args"], entry["memory"]) == (20, ["-x"], "1024m")
    assert [cell.bucket for cell in project.night().cells] == ["BROKEN_TRUNK", None]


def test_a_duplicate_is_refused_and_a_namesake_renamed(project, record):
    record(env=["A=1", "A=2"])
    assert watch("last", 1).name == "repro"
    with pytest.raises(InputError, match="already watches this, as 'repro'"):
        watch("last", 1)
    with pytest.raises(InputError, match="taken"):
        watch("last", 2, name="repro")
    with pytest.raises(InputError, match="has no cell 3"):
        watch("last", 3)
    assert watch("last", 2).name == "repro-2"
    assert [entry["env"] for entry in entries(project)] == [{"A": "1"}, {"A": "2"}]


def test_pins_float_unless_they_are_kept(project, record, index):
    index.wheel("app", "1.0")
    record(with_="app==1.0")
    watch()
    watch(keep_pins=True)
    assert [entry["requirements"] for entry in entries(project)] == [["app"], ["app==1.0"]]


def test_no_secret_or_private_path_is_written(project, record, index, write, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("private")
    for name, folder in (("far", outside), ("near", tmp_path)):
        index.wheel(name, "1.0")
        filename = f"{name}-1.0-py3-none-any.whl"
        (folder / filename).write_bytes(index.files[filename])
    project.script("import os; raise KeyError(os.environ['HF_TOKEN'])")
    env = ["HF_TOKEN=hunter2", "DB=pg://me:hunter2@example.org", "DATA=/home/me/x", "MAX_TOKENS=8"]
    record(env=env, file=write(".env", "hunter2"), with_=[*outside.glob("*.whl"), *tmp_path.glob("*.whl")])
    notices = []
    watch(tell=notices.append, url="https://me:hunter2@example.org/1")
    (entry,) = entries(project)
    assert (entry["env"], entry["known"]) == ({"MAX_TOKENS": "8"}, True)
    assert entry["requirements"] == ["far", "./near-1.0-py3-none-any.whl"]
    assert not any(
        private in all_text(project) for private in ("hunter2", "/home/", str(outside), str(tmp_path))
    )
    assert len(notices) == 5


def test_a_secret_among_the_arguments_is_refused(project, record):
    record(args=["--api-key", "hunter2"])
    with pytest.raises(InputError, match="args holds a secret"):
        watch()
    assert not (project.folder / "reprorun.toml").exists()


def test_files_that_git_would_ignore_are_not_lost_in_silence(project, record, write):
    write(".git/HEAD")
    write(".gitignore", "*.csv")
    record(write("report.md", "```python\nprint(open('data.csv').read())\n```"), file=write("data.csv", "1"))
    with pytest.raises(InputError, match=r"git ignores data\.csv"):
        watch()
    assert not list(project.folder.glob("repros/*"))


def test_a_saved_folder_loses_its_freeze_and_is_searched_for_secrets(project, record, tmp_path_factory):
    folder = tmp_path_factory.mktemp("case")
    (folder / "freeze.txt").write_text("mine @ file:///home/me/mine\n")
    (folder / "repro.py").write_text("key = 'ghp_" + "a1" * 18 + "'")
    record(folder)
    with pytest.raises(InputError, match=r"repro\.py holds a secret"):
        watch()
    (folder / "repro.py").write_text("url = 'pg://me:pass@localhost/db'")
    record(folder)
    assert "/home/me" not in "".join(path.read_text() for path in watch().saved.iterdir())
    with pytest.raises(InputError, match="already watches"):
        watch()


@pytest.mark.parametrize(("test", "buckets"), [("", [None, "BROKEN_TRUNK"]), ("not", ["BROKEN_TRUNK", None])])
def test_a_cell_without_a_package_is_known_apart(project, record, index, test, buckets):
    index.wheel("lib", "1.0")
    project.script(f"from importlib.util import find_spec; assert {test} find_spec('lib')")
    record(with_="lib", without="lib")
    watch()
    assert [cell.bucket for cell in project.night().cells] == buckets


def test_a_bisect_is_watched_without_the_differences_of_its_ends(project, record, index, write):
    for name, version in (("lib", "1.0"), ("old", "1.0"), ("lib", "2.0")):
        index.wheel(name, version)
    project.script("import lib; assert lib.__version__ == '1.0'")
    good, bad = write("good.txt", "lib==1.0\nold==1.0"), write("bad.txt", "lib==2.0")
    reprorun.bisect("repro.py", good=good, bad=bad, py="3.12", engine=project.engine)
    watch()
    cell = project.cell()
    assert (cell.bucket, cell.result.packages) == ("BROKEN_TRUNK", {"lib": "2.0"})
