import pytest


def test_the_python_release_that_fixed_it(bisect):
    script = "import sys\nassert sys.version_info >= (3, 12), 'old'"
    result = bisect(script, py=None, good_py="3.12.0", bad_py="3.11")
    (culprit,) = result.culprits
    assert (culprit.name, culprit.direction, culprit.last_good) == ("python", "fixed", "3.12.0")
    assert culprit.first_bad == result.bad.result.python


def test_a_package_is_blamed_although_python_differs_too(publish, bisect):
    publish("setuptools", "1")
    publish("lib", "1 2 3", "assert V < '3', 'broken'")
    result = bisect("import lib", "lib==1", "lib==3", py=None, good_py="3.11", bad_py="3.12")
    assert [(each.name, each.last_good, each.first_bad) for each in result.culprits] == [("lib", "2", "3")]


@pytest.mark.slow
def test_python_releases_without_a_build_are_named(bisect):
    script = "import sys\nassert sys.version_info < (3, 13, 6), 'new'"
    (culprit,) = bisect(script, py=None, good_py="3.13.4", bad_py="3.13.8").culprits
    assert (culprit.last_good, culprit.first_bad) == ("3.13.5", "3.13.7")
    assert [each.version for each in culprit.untested] == ["3.13.6"]


@pytest.mark.slow
def test_pins_that_must_move_with_python_are_companions(publish, bisect):
    publish("setuptools", "1")
    publish("lib", "1", python="<3.11")
    publish("lib", "2", python="==3.11.*")
    publish("lib", "3", python=">=3.10,!=3.11.*")
    script = "import lib, sys\nassert sys.version_info < (3, 12), 'new'"
    result = bisect(script, "lib==1", "lib==1", py=None, good_py="3.10", bad_py="3.12.0")
    assert [(each.name, each.role) for each in result.culprits] == [("python", "cause"), ("lib", "companion")]
    assert result.culprits[0].last_good.startswith("3.11.")
