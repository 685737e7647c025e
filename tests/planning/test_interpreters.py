import pytest

from reprorun.errors import InputError
from reprorun.home import Home
from reprorun.model.lock import Platform
from reprorun.planning.interpreters import Interpreters


@pytest.fixture(scope="module")
def interpreters(home):
    return Interpreters(Home.locate(home), Platform("x86_64", "glibc 2.36"))


@pytest.mark.parametrize(
    ("text", "expanded"),
    [
        ("3.8, 3.11.8,3.14t,pypy3.9,3.8", ["3.8", "3.11.8", "3.14t", "pypy3.9"]),
        ("3.9..3.12", ["3.9", "3.10", "3.11", "3.12"]),
        ("3.13t..3.14t", ["3.13t", "3.14t"]),
        ("3.13.5..3.13.7", ["3.13.5", "3.13.7"]),
        ("python3.10", ["3.10"]),
    ],
)
def test_lists_and_ranges(interpreters, text, expanded):
    assert interpreters.expand(text) == expanded


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3.13.6", "nearest are 3.13.5 and 3.13.7"),
        ("2.7", "nearest are 3.6 and 3.7"),
        ("3.11t", "nearest are 3.13t and 3.14t"),
        ("3.12..3.9", "older version comes first"),
        ("three", "not a Python version"),
        ("", "empty"),
    ],
)
def test_what_does_not_exist_is_refused(interpreters, text, message):
    with pytest.raises(InputError, match=message):
        interpreters.expand(text)


def test_a_minor_is_its_newest_patch_and_each_kind_has_its_wheel_tag(interpreters):
    assert interpreters.find("3.8").version == "3.8.20"
    assert [interpreters.find(text).abi for text in ("3.7", "3.13t", "pypy3.9")] == [
        "cp37m",
        "cp313t",
        "pypy39_pp73",
    ]
    assert interpreters.nearest("3.13.6") == "3.13.5"
