from datetime import date
from pathlib import Path

import pytest

from reprorun.api.nightly_suite import read_entry
from reprorun.errors import InputError
from reprorun.model.cell import Options
from reprorun.model.report import Entry
from reprorun.nightly.suite import read_suite

ENTRY = '[[repro]]\nname = "case"\nscript = "repro.py"\n'


@pytest.fixture
def read(write):
    write("repro.py", "import json")

    def read_text(text, encoding="utf-8"):
        path = write("reprorun.toml")
        path.write_bytes(text.encode(encoding))
        suite = read_suite(path)
        return [read_entry(suite, entry) for entry in suite.entries]

    return read_text


def test_the_first_format_still_opens(read, write):
    write("repros/render.py", "import jinja2")
    write("repros/report.md", "It fails:\n\n```python\nimport pandas\nprint(pandas.Series([1]))\n```\n")
    write("repros/pins.txt", "pandas==2.1.4\n")
    write("repros/data.csv", "1\n")
    plain, full = read(Path(__file__).with_name("format-1.toml").read_text())
    assert (plain.name, plain.axes.python, plain.options) == ("templates", "3.9,3.12", Options())
    assert plain.axes.given == [Entry("jinja2", "2.11.3")]
    flags = dict.fromkeys(("network", "exact", "only_needed", "allow_urls", "backtrace", "gpus"), True)
    assert full.options == Options(
        ("--size", "10"),
        ("libgl1",),
        timeout=60,
        memory=2 << 30,
        repeat=2,
        expect=r"nan\b",
        check="total == 3",
        **flags,
    )
    axes = full.axes
    assert (axes.python, axes.without, axes.latest) == ("3.10..3.11", ["bottleneck"], ["pandas"])
    assert (axes.as_of, axes.given) == ([date(2024, 1, 31)], [Entry("numpy", specifier="<2")])
    assert axes.env == [("THREADS", "1"), ("THREADS", None), ("LANG", "C")]
    assert full.repro.environments[0].entries == (Entry("pandas", "2.1.4"),)
    assert full.repro.files["data.csv"] == b"1\n"
    assert (full.url, full.unstable) == ("https://example.org/issues/7", "it races")
    assert full.known == {"3.10, THREADS=1": ["timeout", "segfault"], "3.11": True}


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("python = [3.9, 3.10]", 'python = ["3.9", "3.10"]'),
        ('py = "3.10"', 'python = ["3.10"]'),
        ("only-needed = true", "only_needed = true"),
        ("args = \"-n 'a b' 3\"", 'args = ["-n", "a b", 3]'),
        ('env = ["A=1", "A"]', "env = { A = [1, false] }"),
        ('requirements = """\n  a==1  # why\n\n  # not b\n  c\n"""', 'requirements = ["a==1", "c"]'),
        ('as-of = "2022-03-01"', "as_of = 2022-03-01"),
    ],
)
def test_what_people_type_reads_like_the_clean_form(read, typed, clean):
    assert read(ENTRY + typed) == read(ENTRY + clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_alike(read, encoding):
    assert read(ENTRY.replace("\n", "\r\n"), encoding) == read(ENTRY)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY + 'requirement = ["a"]', "repro 'case': unknown key 'requirement'; did you mean requirements"),
        (ENTRY + "zzz = 1", "the keys are allow_urls, apt"),
        (ENTRY + "timeout = 0", "repro 'case', timeout: 0 must be more than 0"),
        (ENTRY + "timeout = nan", "repro 'case', timeout: nan must be"),
        (ENTRY + 'timeout = "5m"', "repro 'case': timeout must be a number"),
        (ENTRY + 'network = "false"', "network must be true or false"),
        (ENTRY + "repeat = true", "repeat must be a whole number"),
        (ENTRY + "memory = 512", "repro 'case', memory: 512 is too little"),
        (ENTRY + 'expect = "("', "repro 'case', expect: is not a regular expression"),
        (ENTRY + 'python = "three"', "repro 'case', python: 'three' is not a Python version"),
        (ENTRY + 'requirements = "requirements.txt"', "name it under freeze"),
        (ENTRY + 'requirements = ["./gone"]', "repro 'case', requirements: ./gone does not exist"),
        (ENTRY + 'freeze = "gone.txt"', "repro 'case', freeze: cannot read"),
        (ENTRY + 'file = "gone.csv"', "repro 'case', file: gone.csv does not exist"),
        (ENTRY + "env = { A = true }", "false for unset"),
        (ENTRY + 'py = "3.9"\npython = "3.9"', "python is given twice"),
        (ENTRY.replace("repro.py", "gone.py"), "repro 'case', script: cannot read"),
        (ENTRY * 2, "two repros are named 'case'"),
        ('[[repro]]\nname = "case"', "repro 'case' has no script"),
        ('[repro]\nscript = "repro.py"', "double brackets"),
        ('[[repros]]\nscript = "repro.py"', "did you mean repro"),
        ('python = "3.9"\n' + ENTRY, "python belongs under"),
        ("version = 2\nnovelty = 1", "from a newer reprorun"),
        (ENTRY + "python = \u201c3.9\u201d", r"line 4.*u201c"),
        (ENTRY + "python = 3.9.1", "not valid TOML.*line 4"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_requirements_float_past_a_freeze_that_lies_nearby(read, write):
    write("requirements.txt", "a==1\n")
    (floating,) = read(ENTRY + 'requirements = ["a"]')
    (beside,) = read(ENTRY + 'with = ["b"]')
    assert floating.repro.environments[0].entries == ()
    assert beside.repro.environments[0].entries == (Entry("a", "1"),)
