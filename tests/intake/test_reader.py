"""No text crashes a reader, and what is written can be read again."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from reprorun import intake
from reprorun.errors import InputError
from reprorun.intake.reader import read_report
from reprorun.intake.reqfile import read_clean_file

PIECES = [
    *(
        "\n",
        "\n",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "\t",
        "\0",
        "\x1b[0m",
        "\u0130",
        "\u00b2",
        "\ud800",
        "\u2028",
        "├── ",
    ),
    *(
        "```",
        "```python\n",
        "~~~",
        "<pre>",
        "<details>",
        "<!--",
        "-->",
        "&#0;",
        "> ",
        ">>> ",
        "... ",
        "In [1]: ",
    ),
    *(
        "numpy",
        "python",
        "Python ",
        "a.py",
        "**",
        "`",
        "==",
        "=",
        ": ",
        " @ ",
        "1.2",
        "3.11.8",
        "py39_0",
        "-",
        "+",
    ),
    *(
        "|",
        "#",
        ";",
        "\\",
        "'",
        '"',
        '"""',
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        " -> ",
        "works",
        "fails",
        "but ",
    ),
    *(
        "$ ",
        "pip install ",
        "python -c ",
        "cat ",
        "<<EOF",
        "-r ",
        "-e ",
        "--hash=",
        "file:///x_1700000000000/work",
    ),
    *(
        "import a",
        "print(",
        "def f():",
        "await ",
        "%time ",
        "Traceback (most recent call last):",
        "KeyError: ",
    ),
    *(
        "Package Version\n",
        "dependencies:\n",
        "[[package]]\n",
        'name = "a"\n',
        "version = ",
        "source = ",
        "@@",
    ),
    *(
        '[{"name": ',
        '{"_meta": 1, "default": ',
        '{"cells": [{"cell_type": "code", "source": ',
        "Name: ",
        "Version",
    ),
    *(
        "Successfully installed ",
        "Installed 1 package in 1ms\n",
        "__version__",
        "\nsix==1.0\n",
        "\nsix 2.0.0\n",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)
SEEDED = settings(derandomize=True, max_examples=600, deadline=None, database=None)


@SEEDED
@given(TEXTS)
def test_any_text_gives_a_report_or_one_clear_error(text):
    try:
        read_clean_file(text)
        report = read_report(text)
    except InputError:
        return
    assert json.loads(json.dumps(intake.report_document(report)))["schema"] == 1
    assert all(entry.name for freeze in report.environments for entry in freeze.entries)
    assert not any(name.startswith("/") or ".." in name.split("/") for name in report.files)


NAMES = st.from_regex(r"pkg[a-z0-9]{1,6}(-[a-z]{1,4})?", fullmatch=True)
VERSIONS = st.from_regex(r"[1-9][0-9]?\.[0-9]\.[0-9](rc1|\.post0|\+cpu)?", fullmatch=True)
FORMS = [
    ("", "{}=={}\n"),
    ("freeze: ", "{}=={} "),
    ("Package Version\n", "{}   {}\n"),
    ("", "{} {} pypi_0 pypi\n"),
    ("", "{}={}=py39_0\n"),
    ("", "{} : {}\n"),
    ("Successfully installed ", "{}-{} "),
    ("", '[[package]]\nname = "{}"\nversion = "{}"\n'),
]


@settings(SEEDED, max_examples=100)
@given(st.dictionaries(NAMES, VERSIONS, min_size=2, max_size=8), st.sampled_from(FORMS))
def test_every_form_gives_back_its_pins(pins, form):
    header, row = form
    (freeze,) = read_report(header + "".join(row.format(*pin) for pin in pins.items())).environments
    assert {entry.name: entry.version for entry in freeze.entries} == pins
