import subprocess
import sys

import pytest

from reprorun.errors import InputError
from reprorun.intake.reader import read_report

CODE = "import json\n\nvalue = json.loads('[1]')\nprint(value[1])\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 4\n    print(value[1])\nIndexError: no\n'


def indented(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def script(text, **options):
    report = read_report(text, **options)
    return report.files[report.command[-1]]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"Look:\n```{tag}\n{CODE}```\n"
            for tag in ("", "py", "Python", "bash", "shell", "text", "js", "r", "{python}")
        ),
        f"~~~\n{CODE}~~~\n",
        f"Look: ```python\n{CODE}```",
        f"```{CODE}```",
        f"```python\n{CODE.rstrip()}```\nThanks",
        f"```python\n{CODE}",
        f"<details><summary>code</summary>\n```python\n{CODE}```\n</details>",
        f"<pre><code>{CODE.replace(chr(39), '&#39;')}</code></pre>",
        f"1. Run this:\n\n   ```python\n{indented(CODE, '   ')}   ```\n2. See the error",
        f"Run this:\n\n{indented(CODE, '    ')}\nand see.",
        indented(f"```python\n{CODE}```\n", "> "),
        f"Steps to reproduce\n\n{CODE}\nExpected behavior\n\nIt prints (something).",
        f"### Code\n{CODE}### Version\n1.0",
        f"Code:\n{CODE}{TRACEBACK}",
        f"```\n{CODE}\n{TRACEBACK}```",
        f"```\n{CODE}\nOutput:\n1\n```",
        f"```\n{CODE}\n[1, 2, 3]\narray([1, 2])\n```",
        f"```\n{CODE}$ python a.py\n{TRACEBACK}```",
        f"```\n$ cat a.py\n{CODE}$ python a.py\n{TRACEBACK}```",
        f"```sh\ncat > a.py <<'EOF'\n{CODE}EOF\npython a.py\n```",
        f"```sh\npython - <<EOF\n{CODE}EOF\n```",
        f'```sh\n$ python -c "\n{CODE}"\n```',
        f"```python\n{CODE}```\n```python\n{TRACEBACK}```",
        f"```python\n{CODE}```\nAs a workaround:\n```python\nimport json\nprint(json.loads('1'))\n```",
        f"This works:\n```python\nimport json\nprint(1)\n```\nThis fails:\n```python\n{CODE}```",
        f"```python\n{CODE}```\n```python\nimport pandas as pd; pd.show_versions()\n```",
        f"```python\n{CODE}```\nThe library has\n```python\ndef loads(s):\n    return _decoder.decode(s)\n```",
        "```python\nimport json\n```\nthen\n```python\nvalue = json.loads('[1]')\nprint(value[1])\n```",
        CODE,
        f"Reading `data.csv` with this fails:\n```\n{CODE}```",
        f"```python\n{CODE}```".replace("\n", "\r\n"),
    ],
)
def test_script_is_found(text):
    assert script(text) == CODE


@pytest.mark.parametrize(
    "code",
    [
        "type Pair[T] = tuple[T, T]\n\ndef first[T](pair: Pair[T]) -> T:\n    return pair[0]\n",
        'import doctest\n\ndef f():\n    """\n    >>> f()\n    1\n    """\n\ndoctest.testmod()\n',
        'import yaml\ntext = """\nnumpy: 1.2.3\n\nSome prose here.\n"""\nyaml.safe_load(text)\n',
        "import os\nif os.name\n    print(1)\nprint(2)\n",
        "from a import (\n    b,\n\n    c,\n)\n\n# a comment\n@b\nclass D: ...\n\nassert D\ndel D\n",
        "import numpy as np\nx = np.ones(3)\nx[0] = 2\nx @ x\nx.shape\n",
        "import logging\ntry:\n    1 / 0\nexcept ZeroDivisionError:\n    raise\n",
        "from x import f\nError = f()\nValueError\nprint('<details>', '&amp;', 'a\\\\_b')\n",
        "# /// script\n# dependencies = ['rich']\n# ///\n\nimport rich\nrich.print(1)\n",
        "print(sum([0.1] * 3))\n",
    ],
)
def test_fenced_code_is_kept_whole(code):
    assert script(f"It fails.\n\n```python\n{code}```\n") == code


def test_unfenced_code_keeps_its_markup_characters():
    code = "import re\nprint(re.sub('<b>', '&amp;', '<b><!-- x'))\nprint(2)\n"
    assert script(f"It fails for me\n\n{code}\nThanks a lot") == code


@pytest.mark.parametrize(
    "text",
    [
        f"```\n{TRACEBACK}```",
        "```\nnumpy==1.0\nsix (1.0)\n```",
        "```python\n{'a': 1}\n```\n```\narray([1, 2])\n```",
        "```c\nint main() {\n  printf(1);\n}\n```",
        "```js\nimport x from 'y';\nconsole.log(x);\n```",
        "```\n____ test_a ____\n\n    def test_a():\n>       assert f()\nE       assert 0\n```",
        "We import the data from a file.\nfrom there it is easy, for example:\nclass is over",
        "```\n>>> import numpy\n>>> numpy.__version__\n'1.0'\n```",
    ],
)
def test_what_is_no_script(text):
    assert read_report(text).candidates == ()


@pytest.mark.parametrize(
    "label",
    [
        "**{}**",
        "`{}`:",
        "### {}",
        "{}",
        "Create a file called `{}` with:",
        "File: {}",
        "<summary>{}</summary>",
    ],
)
def test_named_files(label):
    files = {
        "pkg/__init__.py": "",
        "pkg/util.py": "X = 1\n",
        "data.csv": "a,b\n1.0,2.0\n",
        "go.py": "import pkg.util\n",
    }
    report = read_report("".join(f"{label.format(name)}\n```\n{text}```\n" for name, text in files.items()))
    assert (report.files, report.command) == (files, ("python", "go.py"))


def test_files_named_by_comments_in_one_block():
    report = read_report("```python\n# lib.py\nX = 1\n\n# app.py\nimport lib\nprint(lib.X)\n```")
    assert report.files == {"lib.py": "X = 1\n", "app.py": "import lib\nprint(lib.X)\n"}
    assert report.command == ("python", "app.py")


@pytest.mark.parametrize("name", ["../../x.py", "/etc/x.py", "~/x.py", "..\\x.py"])
def test_file_names_stay_in_the_folder(name):
    assert list(read_report(f"**{name}**\n```python\n{CODE}```").files) == ["x.py"]


@pytest.mark.parametrize(
    ("run", "command"),
    [
        ("python3.11 -X dev bug.py --n 3", ("python", "-X", "dev", "bug.py", "--n", "3")),
        ("uv run python bug.py 2>&1 | tail", ("python", "bug.py")),
        ("pytest -x --cov=a tests/bug.py::test_a", ("python", "-m", "pytest", "-x", "bug.py::test_a")),
    ],
)
def test_command_comes_from_the_report(run, command):
    assert read_report(f"```python\n{CODE}```\n```\n$ {run}\n```").command == command


def test_unclear_choice_lists_candidates_and_can_be_settled():
    other = "import os\nprint(os.name)\n"
    text = f"```python\n{CODE}```\n\n```python\n{other}```"
    report = read_report(text)
    assert (report.command, len(report.candidates)) == ((), 2)
    assert script(text, script="2") == script(text, script="repro_2.py") == other
    with pytest.raises(InputError, match=r"1\. repro\.py"):
        read_report(text, script="3")


def test_attachments_are_listed():
    url = "https://example.org/user-attachments/files/12/data.zip"
    assert read_report(f"See [data.zip]({url}).").attachments == (url,)


@pytest.mark.parametrize(
    ("text", "output", "error"),
    [
        (">>> 1 + 1\n2\n>>> _ * 2, 'é'  # pair\n(4, 'é')\n>>> print(None)\n", "2\n(4, 'é')\nNone\n", None),
        (">>> for n in range(2):\n...     n\n...\n0\n1\n>>> def f():\n...     5\n>>> f()\n", "0\n1\n", None),
        (">>> x = [1,\n   2]\n>>> x\n[1, 2]\n>>> exit()\n", "[1, 2]\n", None),
        (">>> def f():\n>>>     return 3\n>>> f()\n", "3\n", None),
        (">>> from __future__ import annotations\n>>> len('ab')\n", "2\n", None),
        (
            "In [1]: 1\n   ...: abs(2)\nOut[1]: 2\n\nIn [2]: 3;\n\nIn [3]: %time abs(4)\n\nIn [4]: !ls\n",
            "2\n4\n",
            None,
        ),
        ("In [1]: import asyncio\n\nIn [2]: await asyncio.sleep(0, 7)\nOut[2]: 7\n", "7\n", None),
        (">>> jsn\nTraceback (most recent call last):\nNameError: jsn\n>>> abs(-1)\n1\n", "1\n", None),
        (">>> 1 +\n  File\nSyntaxError: invalid syntax\n>>> abs(-1)\n1\n", "1\n", None),
        (">>> {}[1]\nKeyError: 1\n>>> abs(2)\n2\n>>> [][0]\nIndexError: x\n", "2\n", "IndexError"),
        (
            ">>> [][0]\nTraceback (most recent call last):\nIndexError: x\n>>> abs(2)\n2\n",
            "2\n",
            "IndexError",
        ),
        (">>> [1][0]\nIndexError: x\n>>> abs(2)\n2\n", "1\n2\n", None),
    ],
)
def test_transcript_behaves_as_it_did_for_the_reporter(text, output, error):
    run = subprocess.run(
        [sys.executable, "-I", "-X", "utf8", "-c", script(text)], capture_output=True, encoding="utf-8"
    )
    assert run.stdout == output
    assert (run.stderr.splitlines()[-1].partition(":")[0] if run.returncode else None) == error


def test_quoted_library_source_does_not_shadow_the_library():
    report = read_report(f"`requests/api.py`:\n```python\nimport os\n```\nTo see it:\n```python\n{CODE}```")
    assert report.files == {"repro.py": CODE}


def test_data_and_strings_keep_what_logs_lose():
    data, code = "2024-01-02 03:04:05 a\n", "print(int('1\u00a0'))\n"
    assert read_report(f"a.csv:\n```\n{data}```\n```\n{code}```").files == {"a.csv": data, "repro.py": code}


def test_transcript_in_newer_syntax_still_echoes():
    assert script('>>> f"{"a"}"\n>>> import os\n').endswith('displayhook(f"{"a"}")\nimport os\n')


@pytest.mark.parametrize(
    ("last", "is_code"),
    [
        *(
            (line, True)
            for line in ("1/0", '1 + "a"', '{}["key"]', '"a".encode("x")', "[1, 2][5]", "10 ** 99 / 0.0")
        ),
        *((line, False) for line in ("2024-12-10", "3/10", "[1, 2]", "(1+2j)", "42")),
    ],
)
def test_a_closing_expression_of_literals_is_code_unless_it_is_a_printed_value(last, is_code):
    (script,) = read_report(f"```python\nimport os\nprint(os.sep)\n{last}\n```\n").files.values()
    assert script.rstrip().endswith(last) is is_code
