import pytest

from reprorun.intake.reader import read_report


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("Python 3.8 works fine. It fails on Python 3.11.", "3.11"),
        ("It works on Python 3.10 but crashes on 3.12.", "3.12"),
        ("Python 3.8 works fine.", None),
        ("We support Python 3.8+ and IPython 3.2, and use opencv-python 3.4.2.", None),
        ("I am on python3.9\n$ python -V\nPython 3.9.18", "3.9.18"),
        ("Python version (`python -V`): 3.13.0rc2", "3.13.0rc2"),
        ("### Python Version\n\n```text\n3.10.4\n```", "3.10.4"),
        ("### CPython versions tested on:\n\n3.12", "3.12"),
        ("| Python | 3.7.9 |", "3.7.9"),
        ('  File "C:\\Python310\\lib\\a.py", line 1', "3.10"),
        ('  File "/u/.pyenv/versions/3.9.7/lib/python3.9/a.py", line 1', "3.9.7"),
        ("I installed a-1.0-cp37-cp37m-linux_x86_64.whl", "3.7"),
        ("3.11.2 (main, Mar 13 2023) [GCC 12.2.0]", "3.11.2"),
        ("Python: v3.12.1", "3.12.1"),
        ("It fails with py3.9 here", "3.9"),
    ],
)
def test_python(text, python):
    assert read_report(text).python == python


@pytest.mark.parametrize(
    ("text", "platform"),
    [
        ("### Operating System\n\nWindows 11", ("Windows", None)),
        ("OS: Ubuntu 22.04 (WSL2 on Windows), x86_64", ("Linux", "x86_64")),
        ("It works on Linux, but fails on macOS with an M2 Pro.", ("macOS", "aarch64")),
        ("Rolling windows give the wrong sum.", (None, None)),
        ("$ pip freeze\npywin32==306 ; sys_platform == 'win32'\nlinux-utils==0.7", (None, None)),
    ],
)
def test_platform(text, platform):
    report = read_report(text)
    assert (report.system, report.machine) == platform
