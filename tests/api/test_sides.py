import pytest

import reprorun
from tests.conftest import PYTHON
from tests.support.index import make_wheel

REPORT = """
Since upgrading, this warns:

```python
import lib
```

```
/site-packages/lib.py:2: FutureWarning: the default will change
```

{}

```
lib==4
idle==2
```

{}

```
lib==1
idle==1
```
"""


@pytest.fixture
def bisect(index, any_engine, write):
    """lib is broken in 3 and 4, and mended in 5."""
    for version in "12345":
        code = (
            "warnings.warn('the default will change', FutureWarning); assert 'QUIET' in os.environ, 'broken'"
        )
        code = f"import os, warnings\nif {version} in (3, 4): {code}"
        index.wheel("lib", version, files={"lib.py": code}, day=f"202{version}-01-01")
    for version in "12":
        index.wheel("idle", version)

    def run(source=None, **options):
        options = {"py": PYTHON, "engine": any_engine} | options
        return reprorun.bisect(source or write("repro.py", "import lib"), **options)

    return run


def found(result):
    return [(each.name, each.last_good, each.first_bad, each.direction) for each in result.culprits]


BROKE, FIXED = [("lib", "2", "3", "broke")], [("lib", "5", "4", "fixed")]


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        ({"good": "lib==1", "bad": "lib<5"}, BROKE),
        ({"good": "lib==latest", "bad": "lib==3"}, FIXED),
        ({"good_date": "2021-06-01", "bad_date": "2024-06-01"}, BROKE),
        ({"bad_date": "2023-06-01"}, FIXED),
    ],
)
def test_ends_without_freezes(bisect, ends, expected):
    assert found(bisect(**ends)) == expected


def test_a_pin_varies_the_reported_environment(bisect, write):
    result = bisect(freeze=write("reported.txt", "lib==4\nidle==1"), good="lib==1")
    assert found(result) == BROKE
    assert result.good.result.packages == {"lib": "1", "idle": "1"}


def test_a_report_gives_the_ends_and_its_warning_the_failure(bisect, write):
    report = write("report.md", REPORT.format("Failing environment:", "Working environment:"))
    result = bisect(report, env="QUIET=1")
    assert found(result) == BROKE
    assert (result.bad.result.outcome, result.bad.failures) == ("pass", 1)


def test_the_runs_tell_which_of_two_unlabelled_environments_fails(bisect, write):
    assert found(bisect(write("report.md", REPORT.format("Machine A:", "Machine B:")))) == BROKE


def test_a_project_is_held_in_every_run(bisect, write, tmp_path):
    name, data = make_wheel("app", "0.1", files={"app.py": "import lib"}, requires=["lib"])
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / name).write_bytes(data)
    write(
        "app/pyproject.toml",
        """
        [project]
        name = "app"
        version = "0.1"
        [build-system]
        requires = []
        build-backend = "backend"
        backend-path = ["."]
        """,
    )
    write(
        "app/backend.py",
        f"import shutil\ndef build_wheel(folder, *_, **__):\n    shutil.copy({name!r}, folder)\n    return {name!r}",
    )
    ends = {"good": write("good.txt", "lib==1\napp==9"), "bad": write("bad.txt", "lib==4\napp==10")}
    assert found(bisect(write("repro.py", "import app"), with_=tmp_path / "app", **ends)) == BROKE


def test_a_wheel_as_an_end_is_told_from_the_release_of_its_version(bisect, tmp_path):
    name, data = make_wheel("lib", "2", files={"lib.py": "assert False, 'mine'"})
    (tmp_path / name).write_bytes(data)
    (culprit,) = bisect(good="lib==1", bad=tmp_path / name).culprits
    assert (culprit.last_good, culprit.first_bad[:2]) == ("2", "2+")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs two ends"),
        ({"good": "missing.txt", "bad": "lib==3"}, "missing.txt"),
        ({"good_date": "March"}, "--good-date 'March' is not a date"),
        ({"good": "lib==1", "py": "3.11,3.12"}, "several Pythons"),
        ({"good": "lib==1", "with_": "lib==2"}, "lib is given twice"),
        ({"good": "lib==1", "env": ["A=1", "A=2"]}, "A is given twice"),
    ],
)
def test_bad_input(bisect, options, message):
    with pytest.raises(reprorun.InputError, match=message):
        bisect(**options)


def test_a_good_freeze_from_another_system_gets_what_only_linux_needs(bisect, index, write):
    linux_only = ["nvidia-blas; sys_platform == 'linux'"]
    index.wheel("nvidia-blas", "1")
    index.wheel("tensors", "1", files={"tensors.py": "import nvidia_blas, lib"}, requires=linux_only)
    good, bad = (
        write("mac.txt", "tensors==1\nlib==1"),
        write("linux.txt", "tensors==1\nlib==4\nnvidia-blas==1"),
    )
    assert found(bisect(write("repro.py", "import tensors"), good=good, bad=bad)) == BROKE
