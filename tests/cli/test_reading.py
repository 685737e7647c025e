"""`inspect` and `diff`, and a pasted report taken all the way."""

REPORT = """
Since the upgrade this fails on Python 3.12:

```pycon
>>> import lib
>>> lib.__version__
'2.0'
>>> lib.render()
Traceback (most recent call last):
  File "<stdin>", line 1, in <module>
AttributeError: module 'lib' has no attribute 'render'
```

Failing environment:

```
lib==2.0
other==1.0
```

Working environment:

```
lib==1.0
other==1.0
```
"""


def test_a_report_is_read_compared_run_and_saved(cli, any_engine, index, write):
    index.wheel("lib", "1.0", files={"lib.py": "__version__ = '1.0'\nrender = str"})
    index.wheel("lib", "2.0")
    index.wheel("other", "1.0")
    write("report.md", REPORT)
    assert (
        "AttributeError: module 'lib' has no attribute"
        in cli("inspect", "report.md", "--write", "case").stdout
    )
    (change,) = cli("diff", "report.md", "--format", "json").document["changes"]
    assert (change["name"], change["good"], change["bad"]) == ("lib", "1.0", "2.0")
    for source in ("report.md", "case"):
        cells = cli("matrix", source, "--engine", any_engine, "--format", "json").document["cells"]
        seen = [(cell["outcome"], cell["reproduced"], cell["stdout"].split()[0]) for cell in cells]
        assert seen == [("fail", True, "'2.0'"), ("pass", False, "'1.0'")]


def test_pasted_code_that_lacks_its_imports_is_no_verdict(cli, any_engine, write):
    write(
        "report.md",
        "On a Mac (macOS 14), Python 3.12, this is wrong:\n\n```python\nx = np.zeros(3)\nprint(x)\n```\n",
    )
    (cell,) = cli("matrix", "report.md", "--engine", any_engine, "--format", "json").document["cells"]
    assert cell["outcome"] == "setup-error"
    assert "--write" in cell["reason"]


def test_a_crash_from_another_system_that_does_not_show_says_so(cli, any_engine, write):
    write(
        "report.md",
        "OS: macOS 14\nPython 3.12\n\n```python\nprint(1)\n```\n\n```\nzsh: segmentation fault  python\n```\n",
    )
    (cell,) = cli("matrix", "report.md", "--engine", any_engine, "--format", "json").document["cells"]
    assert (cell["outcome"], cell["reproduced"]) == ("pass", False)
    assert any("macOS" in note for note in cell["notes"])


def test_one_freeze_alone_cannot_be_compared(cli, write):
    done = cli("diff", write("freeze.txt", "lib==1.0"))
    assert (done.returncode, "second file" in done.stderr) == (2, True)


def test_a_package_whose_absence_is_the_bug_is_not_added(cli, any_engine, index, write):
    index.wheel("app", "1.0", files={"app.py": "import six"}, requires=["six"])
    index.wheel("six", "1.0")
    failure = "Traceback (most recent call last):\nModuleNotFoundError: No module named 'six'"
    write(
        "report.md",
        f"Python 3.12\n\n```python\nimport app\n```\n\n```\n{failure}\n```\n\n```\napp==1.0\n```\n",
    )
    (cell,) = cli("matrix", "report.md", "--engine", any_engine, "--format", "json").document["cells"]
    assert (cell["outcome"], cell["reproduced"]) == ("fail", True)
