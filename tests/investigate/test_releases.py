import pytest

from tests.support.index import make_wheel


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
    (culprit,) = bisect(script, py=None, good_py="3.13.3", bad_py="3.13.7").culprits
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


def test_releases_in_a_folder_of_wheels(bisect, tmp_path, monkeypatch):
    for version in "123":
        name, data = make_wheel("lib", version)
        (tmp_path / name).write_bytes(data)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    (culprit,) = bisect("import lib\nassert lib.__version__ < '3', 'broken'", "lib==1", "lib==3").culprits
    assert (culprit.good, culprit.last_good, culprit.first_bad) == ("1", "2", "3")


def test_without_a_freeze_a_release_gets_the_dependencies_that_it_asks_for(publish, bisect):
    publish("dep", "1 2")
    publish("lib", "1", requires=["dep"])
    publish("lib", "2", "import dep\nif dep.V != '1': raise TypeError", requires=["dep<2"])
    publish("lib", "3", "raise ValueError('broken')", requires=["dep"])
    (culprit,) = bisect("import lib", good_pin="lib==1", bad_pin="lib==latest").culprits
    assert (culprit.last_good, culprit.first_bad, culprit.untested) == ("2", "3", ())


@pytest.mark.parametrize(("refuses", "order"), [("!=", ["front", "core"]), ("<", ["core", "front"])])
def test_packages_in_lockstep_follow_each_other(publish, bisect, refuses, order):
    """Where no run can part the two, the one that requires the other is called the cause."""
    for version in "1234":
        publish("core", version)
        publish("front", version, requires=[f"core=={version}"])
    script = (
        f"import front, core\nif front.V {refuses} core.V: raise TypeError\nassert core.V < '3', 'broken'"
    )
    result = bisect(script, "front==1 core==1", "front==4 core==4")
    assert [(each.name, each.first_bad) for each in result.culprits] == [(order[0], "3"), (order[1], None)]
    assert {"core": "3", "front": "3"} in [probe.versions for probe in result.probes]
    assert any("No run could part" in note for note in result.notes) == (refuses == "!=")


def test_the_major_step_is_tried_first_but_proves_nothing(publish, bisect):
    publish("lib", "1.0 1.1 1.2 2.0 2.1")
    publish("lib", "2.2 2.3", "raise ValueError('broken')")
    result = bisect("import lib", "lib==1.0", "lib==2.3", jobs=1)
    assert result.probes[0].versions == {"lib": "2.0"}
    assert result.culprits[0].first_bad == "2.2"
