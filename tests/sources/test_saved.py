from dataclasses import replace

import pytest

from reprorun.errors import InputError
from reprorun.model.report import Report
from reprorun.sources import load_report, load_repro, write_report

REPORT = """On macOS, `python bug.py 3` gives
```
KeyError: 1
```
```python
import numpy
```
Fails:
```
numpy   2.0.0   py311h1_0   conda-forge
python  3.11.8  h0000000_0  conda-forge
six     1.16.0  pyh6c4_0    conda-forge
```
Works:
```
numpy==1.26.4
six @ file:///croot/six_1700000000000/work
```
"""


def test_saved_folder_runs_as_the_report_does(lay, tmp_path):
    path = lay({"r.md": REPORT})
    write_report(load_report(path), tmp_path / "out")
    before, after = load_repro(path), load_repro(str(tmp_path / "out"))
    assert before.command == ("python", "bug.py", "3")
    assert before.files.items() <= after.files.items()
    differing = {"name": "", "files": {}, "notes": (), "siblings": (), "dependencies_from": ""}
    assert replace(after, **differing) == replace(before, **differing)


def test_edits_count_and_other_entries_keep_their_origin(lay, tmp_path):
    write_report(load_report(lay({"r.md": REPORT})), tmp_path / "out")
    freeze = tmp_path / "out/bad.txt"
    freeze.write_text(freeze.read_text().replace("2.0.0", "2.0.1").replace("3.11.8", "3.12"))
    repro = load_repro(str(tmp_path / "out"))
    entries = repro.environments[0].entries
    assert [(entry.version, entry.origin) for entry in entries] == [("2.0.1", "index"), ("1.16.0", "conda")]
    assert repro.python == "3.12"


def test_folder_with_binary_files_is_saved_whole(lay, tmp_path):
    lay({"in/a.py": "", "in/data.bin": b"\xff\0", "in/freeze.txt": "six==1\n"})
    write_report(load_report(str(tmp_path / "in")), tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "a.py",
        "data.bin",
        "freeze.txt",
        "reprorun-report.json",
    ]
    assert load_repro(str(tmp_path / "out")).files["data.bin"] == b"\xff\0"


def test_nothing_is_overwritten_or_written_outside(lay, tmp_path):
    lay({"out/a.py": "mine"})
    with pytest.raises(InputError, match="exists already"):
        write_report(Report(files={"b.py": "", "a.py": "theirs"}), tmp_path / "out")
    with pytest.raises(InputError, match="leads out"):
        write_report(Report(files={"../b.py": ""}), tmp_path / "out")
    assert [path.name for path in tmp_path.rglob("*.py")] == ["a.py"]


def test_damaged_manifest(lay, tmp_path):
    lay({"reprorun-report.json": '{"report": {"command": 1}}'})
    with pytest.raises(InputError, match=r"cannot read .*reprorun-report\.json"):
        load_repro(str(tmp_path))
