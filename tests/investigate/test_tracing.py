from dataclasses import replace

import pytest

from reprorun.investigate.lab import Lab

BROKEN = "raise ValueError('broken')"


def roles(result):
    assert result.status == "found", result.reason
    return {each.name: (each.role, each.last_good, each.first_bad) for each in result.culprits}


def test_an_innocent_package_in_the_traceback_is_cleared(publish, bisect):
    publish("front", "1.0 2.0", "import base\nif not base.OK: raise ValueError('broken')", requires=["base"])
    publish("idle", "1.0 2.0")
    publish("base", "1.0 1.2 1.9 1.10rc1", "OK = True")
    publish("base", "1.10", "OK = False", yanked=True)
    publish("base", "1.11 2.0", "OK = False")
    result = bisect("import front", "front==1.0 base==1.0 idle==1.0", "front==2.0 base==2.0 idle==2.0")
    assert roles(result) == {"base": ("cause", "1.9", "1.10")}
    assert result.culprits[0].yanked
    assert result.culprits[0].pin == "base<1.10"
    assert not any(probe.versions.get("base") == "1.10rc1" for probe in result.probes)
    assert result.runs == 2 + sum(probe.runs for probe in result.probes)


def test_a_bisect_on_each_engine(publish, bisect, engine):
    publish("lib", "1.0 1.1")
    publish("lib", "1.2", "import os; os.kill(os.getpid(), 11)")
    result = bisect("import lib", "lib==1.0", "lib==1.2", engine=engine)
    assert roles(result) == {"lib": ("cause", "1.1", "1.2")}
    assert (result.engine, result.bad.result.outcome) == (engine, "segfault")


def test_an_upgrade_and_a_downgrade_that_only_fail_together(publish, bisect):
    for name in ("up", "down", "idle"):
        publish(name, "1 2 3")
    script = "import up, down, idle\nassert up.V < '2' or down.V > '2', 'clash'"
    result = bisect(script, "up==1 down==3 idle==1", "up==3 down==1 idle==3")
    assert roles(result) == {"up": ("cause", "1", "2"), "down": ("cause", "3", "2")}
    assert {each.pin for each in result.culprits} == {"up<2", "down>=3"}


def test_a_second_cause_is_mentioned(publish, bisect):
    publish("one", "1 2")
    publish("two", "1 2")
    result = bisect(
        "import one, two\nassert one.V == two.V == '1', 'broken'", "one==1 two==1", "one==2 two==2"
    )
    assert list(roles(result)) == ["one"]
    assert "another cause" in result.notes[0]


def test_a_removed_package_stays_absent_although_it_is_required(publish, bisect):
    publish("app", "1 2", "import dep", requires=["dep"])
    publish("dep", "1")
    result = bisect("import app", "app==1 dep==1", "app==2")
    assert roles(result) == {"dep": ("cause", None, None)}
    assert result.bad.result.error == "ModuleNotFoundError"


def test_an_added_package(publish, bisect):
    publish("idle", "1 2")
    publish("plugin", "1", BROKEN)
    script = "try:\n    import plugin\nexcept ImportError:\n    pass"
    (culprit,) = bisect(script, "idle==1", "idle==2 plugin==1").culprits
    assert (culprit.name, culprit.good, culprit.bad) == ("plugin", None, "1")


def test_an_exactly_pinned_dependency_follows_as_a_companion(publish, bisect):
    publish("core", "1 2 3 4")
    for version in "1234":
        code = f"import core\nif core.V != V: raise TypeError('mismatch')\nif V > '2': {BROKEN}"
        publish("shell", version, code, requires=[f"core=={version}"])
    result = bisect("import shell", "shell==1 core==1", "shell==4 core==4")
    assert roles(result) == {"shell": ("cause", "2", "3"), "core": ("companion", None, None)}


def test_other_pins_are_held_and_a_missing_dependency_is_added(publish, bisect):
    publish("held", "1 2")
    publish("passing", "1")
    publish("lib", "1")
    publish("lib", "2", "import passing", requires=["passing", "held>=2"])
    publish("lib", "3", BROKEN)
    result = bisect("import lib", "lib==1 held==1", "lib==3 held==1")
    assert roles(result) == {"lib": ("cause", "2", "3")}
    assert {"lib": "2", "passing": "1"} in [probe.versions for probe in result.probes]


def test_releases_that_fail_otherwise_or_cannot_be_had_are_named(publish, index, bisect):
    publish("lib", "1")
    publish("lib", "2", "raise KeyError('other')")
    publish("lib", "3", tag="cp27-cp27m-win32")
    index.sdist("lib", "4", setup="raise SystemExit('no compiler')")
    publish("lib", "5 6", BROKEN)
    result = bisect("import lib", "lib==1", "lib==6")
    assert roles(result) == {"lib": ("cause", "1", "5")}
    untested = {each.version: each.reason for each in result.culprits[0].untested}
    assert list(untested) == ["2", "3", "4"]
    assert "KeyError" in untested["2"]
    assert result.culprits[0].pin == "lib<=1"


def test_pre_releases_are_searched_when_an_end_is_one(publish, bisect):
    publish("lib", "1.0 2.0a1")
    publish("lib", "2.0b1 2.0rc1", BROKEN)
    assert roles(bisect("import lib", "lib==1.0", "lib==2.0rc1")) == {"lib": ("cause", "2.0a1", "2.0b1")}


def test_what_the_planner_adds_can_be_the_culprit(publish, bisect):
    publish("app", "1", "import dep", requires=["dep"], day="2020-01-01")
    publish("app", "2", "import dep", requires=["dep"], day="2022-01-01")
    publish("dep", "1", day="2019-01-01")
    publish("dep", "2", BROKEN, day="2021-01-01")
    assert roles(bisect("import app", "app==1", "app==2")) == {"dep": ("cause", "1", "2")}


def test_only_needed_does_not_mistake_an_unreached_package_for_a_removal(publish, bisect):
    publish("lib", "1 2", "if V == '2': raise ValueError('broken')\nimport late")
    publish("late", "1")
    publish("idle", "1 2")
    result = bisect("import lib", "lib==1 late==1 idle==1", "lib==2 late==1 idle==2", only_needed=True)
    assert roles(result) == {"lib": ("cause", "1", "2")}
    assert set(result.bad.result.packages) == {"lib", "late"}


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("import lib\nprint('value', lib.V > '1')", {"expect": "value True"}),
        ("import lib", {"check": "lib.V == '1'"}),
        ("import lib, warnings\nif lib.V > '1': warnings.warn('going')", {"expect": "UserWarning: going"}),
        ("import lib\nif lib.V > '1':\n    print('BUG')\n    raise SystemExit(1)", {}),
        ("import lib\nif lib.V > '1': raise OSError(f'found {lib.V}')", {}),
    ],
)
def test_other_kinds_of_failure(publish, bisect, script, options):
    publish("lib", "1 2.0 3.0")
    assert roles(bisect(script, "lib==1", "lib==3.0", **options)) == {"lib": ("cause", "1", "2.0")}


def test_a_hang_is_bisected_under_a_limit_from_the_good_end(publish, bisect, monkeypatch):
    monkeypatch.setattr("reprorun.investigate.judging.LEAST_HANG_SECONDS", 1)
    monkeypatch.setattr("reprorun.investigate.ends.HANG_MARGIN", 1)
    publish("lib", "1 2")
    publish("lib", "3", "import time; time.sleep(600)")
    result = bisect("import lib", "lib==1", "lib==3")
    assert roles(result) == {"lib": ("cause", "2", "3")}
    assert result.bad.result.seconds < 60


@pytest.mark.slow
def test_a_slow_release_is_not_taken_for_the_hang(publish, bisect):
    publish("lib", "1")
    publish("lib", "2", "import time; time.sleep(10)")
    publish("lib", "3", "import time; time.sleep(600)")
    assert roles(bisect("import lib", "lib==1", "lib==3", timeout=14)) == {"lib": ("cause", "2", "3")}


def test_a_flaky_bug_under_repeat(publish, bisect):
    publish("lib", "1 2 3")
    script = "import lib, random\nassert lib.V < '3' or random.random() < 0.2, 'race'"
    result = bisect(script, "lib==1", "lib==3", repeat=8)
    assert roles(result) == {"lib": ("cause", "2", "3")}
    assert result.good.failures == 0 < result.bad.failures <= result.bad.runs
    assert result.good.runs >= 8


def test_a_result_that_does_not_repeat_is_inconclusive(publish, bisect, monkeypatch):
    # The sandbox keeps nothing between runs, so the script is told how many came before it.
    def counting(lab, setups, timeout, run=Lab.run):
        told = [replace(each, cell=replace(each.cell, env={"RUNS": str(lab.runs)})) for each in setups]
        return run(lab, told, timeout)

    monkeypatch.setattr(Lab, "run", counting)
    publish("lib", "1 2")
    result = bisect("import os\nassert os.environ['RUNS'] != '1', 'race'", "lib==1", "lib==2")
    assert (result.status, result.culprits) == ("inconclusive", ())
    assert "--repeat" in result.reason
    assert [each.name for each in result.suspects] == ["lib"]
