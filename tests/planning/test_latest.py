"""--latest and --without."""

SCRIPT = "import gauge; assert gauge.__version__ != '1.0'"


def moves(cell):
    return {drift.name: (drift.wanted, drift.installed) for drift in cell.drift if drift.kind == "moved"}


def test_the_newest_release_moves_its_dependencies_and_nothing_else(run_once, index):
    for version in ("1.0", "2.0"):
        index.wheel("gauge", version, requires=[f"base>={version}"])
        index.wheel("base", version)
        index.wheel("other", version)
    index.wheel("gauge", "3.0", yanked=True)
    index.wheel("gauge", "4.0rc1")
    reported, latest = run_once(SCRIPT, "gauge==1.0\nbase==1.0\nother==1.0", latest="Gauge")
    assert (reported.outcome, reported.drift, latest.outcome) == ("fail", (), "pass")
    assert moves(latest) == {"gauge": ("1.0", "2.0"), "base": ("1.0", "2.0")}


def test_python_moves_when_it_must(run_once, index):
    index.wheel("gauge", "1.0")
    index.wheel("gauge", "2.0", python=">=3.12")
    reported, latest = run_once(SCRIPT, "gauge==1.0", latest="gauge", py="3.11")
    assert (reported.python[:5], latest.python[:5], latest.packages["gauge"]) == ("3.11.", "3.12.", "2.0")
    assert moves(latest)["python"] == (reported.python, latest.python)


def test_a_failure_in_the_latest_release_is_not_put_down_to_drift(run_once, index):
    for version in ("1.0", "2.0"):
        index.wheel("gauge", version, files={"gauge.py": "1 / 0"})
    assert [cell.notes for cell in run_once("import gauge", "gauge==1.0", latest="gauge")] == [(), ()]


def test_an_unknown_package(run_once, index):
    index.wheel("gauge", "1.0")
    reported, latest = run_once(SCRIPT, "gauge==1.0", latest="guage")
    assert (reported.outcome, latest.outcome) == ("fail", "setup-error")
    assert "guage is not on the index" in latest.reason


def test_without_keeps_out_what_another_package_requires(run_once, index):
    index.wheel("gauge", "1.0", requires=["speed"])
    index.wheel("speed", "1.0")
    reported, without = run_once("import gauge, speed", "gauge==1.0\nspeed==1.0", without="speed")
    assert (reported.outcome, without.outcome, without.error) == ("pass", "fail", "ModuleNotFoundError")
    assert without.packages == {"gauge": "1.0"}
