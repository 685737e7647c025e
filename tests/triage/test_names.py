import pytest

from reprorun.triage.names import cuda_of, python_of, system_of


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("GPU on Linux / unit (3.10, 12.4)", ("Linux", "3.10", "12.4")),
        ("unit (2.8, 12.6, 3.13t, ubuntu-22.04)", ("Linux", "3.13t", "12.6")),
        ("pull / linux-jammy-cuda12.8-py3.11-gcc11 / test (default, 2, 5)", ("Linux", "3.11", "12.8")),
        ("win-vs2022-cu118-py39 / build", ("Windows", "3.9", "11.8")),
        ("manywheel-py3_12-cuda12_1-build", (None, "3.12", "12.1")),
        ("macos-py3-arm64 / test (13.5, 1)", ("macOS", None, None)),
        ("Darwin, Python 3.12.4", ("macOS", "3.12.4", None)),
        ("test (pypy-3.10, windows-latest)", ("Windows", "pypy3.10", None)),
        ("twine check with numpy2.1 and scipy 3.7 on a machine", (None, None, None)),
    ],
)
def test_what_a_name_gives_away(name, expected):
    assert (system_of(name), python_of(name), cuda_of(name)) == expected
