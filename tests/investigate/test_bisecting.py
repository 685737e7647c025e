import pytest

import reprorun
from reprorun import investigate
from reprorun.history import History
from reprorun.home import Home
from reprorun.runner import Runner
from tests.conftest import PYTHON


@pytest.fixture
def blame(home, any_engine, write):
    """Between the locks of two recorded cells."""

    def run(script, good, bad, seconds=600):
        freezes = [write(name, pins.replace(" ", "\n")) for name, pins in (("a.txt", good), ("b.txt", bad))]
        made = reprorun.matrix(write("repro.py", script), py=PYTHON, freeze=freezes, engine=any_engine)
        located = Home.locate(home)
        with Runner(located, any_engine) as runner, History(located.history) as history:
            first, last = (history.recipe(made.id, number) for number in (1, 2))
            question = last.repro, last.cell, last.options, first.lock, last.lock
            result = investigate.blame(runner, history, *question, seconds=seconds)
            assert history.run("last").id == made.id
            return result

    return run


def test_blame_finds_the_release_between_two_locks(publish, blame):
    publish("lib", "1 2 3", "assert V < '2', 'broken'")
    publish("idle", "1 2")
    result = blame("import idle, lib", "lib==1 idle==1", "lib==3 idle==2")
    assert [(each.name, each.first_bad) for each in result.culprits] == [("lib", "2")]


def test_blame_that_runs_out_of_time_leaves_the_changes_as_suspects(publish, blame):
    publish("lib", "1 3", "assert V < '2', 'broken'")
    result = blame("import lib", "lib==1", "lib==3", seconds=0.001)
    assert (result.status, [each.name for each in result.suspects]) == ("inconclusive", ["lib"])
    assert "time ran out" in result.reason


def test_a_pin_that_fails_beside_todays_packages_gets_those_of_its_day(publish, bisect):
    publish("dep", "1", day="2019-01-01")
    publish("dep", "2", "raise ImportError('binary mismatch')", day="2023-01-01")
    publish("lib", "1 2 3", "import dep\nassert V < '3', 'broken'", requires=["dep"])
    result = bisect("import lib", good_pin="lib==1", bad_pin="lib==3")
    assert [(each.name, each.first_bad) for each in result.culprits] == [("lib", "3")]
    assert result.good.label == "lib==1 as of 2020-01-01"
