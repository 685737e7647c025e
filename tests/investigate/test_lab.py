import pytest

from reprorun.api.bisecting import SearchInterrupted

SCRIPT = "import lib\nassert lib.V < '{}', 'broken'"


@pytest.fixture
def interrupt(publish, bisect):
    publish("lib", "1 2 3 4 5 6")

    def watch(step):
        if step.result and step.number == 3:
            raise KeyboardInterrupt

    with pytest.raises(SearchInterrupted) as stopped:
        bisect(SCRIPT.format(3), "lib==1", "lib==6", jobs=1, watch=watch)
    return stopped.value.result


def test_an_interrupted_bisect_resumes_and_a_finished_one_starts_anew(interrupt, bisect):
    resumed, again = (bisect(SCRIPT.format(3), "lib==1", "lib==6", jobs=1) for _ in range(2))
    assert (interrupt.status, interrupt.runs) == ("inconclusive", 3)
    assert [each.name for each in interrupt.suspects] == ["lib"]
    assert resumed.culprits == again.culprits
    assert resumed.runs == again.runs - 3
    assert resumed.bad.result.packages == {"lib": "6"}


def test_another_script_is_not_answered_from_the_records(interrupt, bisect):
    result = bisect(SCRIPT.format(6), "lib==1", "lib==6", jobs=1)
    assert (result.culprits[0].first_bad, result.notes) == ("6", ())
