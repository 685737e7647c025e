import pytest

from reprorun.search import Ends, StopSearch, measure_ends
from reprorun.search.trials import Trials


def test_steady_ends_run_once_each_in_one_batch(simulated):
    probe = simulated(lambda end: end)
    assert measure_ends(probe, "good", "bad", width=2) == Ends()
    assert (probe.log, probe.batches) == ([("bad", "bad"), ("good", "good")], [2])


def test_ends_are_rerun_until_the_difference_is_no_luck(simulated):
    assert measure_ends(simulated(lambda end: end), "good", "bad", repeat=2) == Ends(0, 6, 6, 6, repeat=2)


def test_ends_that_fail_alike_are_given_up(simulated):
    ends = measure_ends(simulated(lambda _: "bad", rate=0.5), "good", "bad", repeat=10)
    assert (ends.status, ends.bad_runs) == ("inconclusive", 60)


def test_an_end_that_cannot_run_or_a_spent_budget_is_inconclusive(simulated):
    probe = simulated(lambda end: end)
    assert measure_ends(probe, "inconclusive", "bad", repeat=3).status == "inconclusive"
    assert len(probe.log) == 6
    assert measure_ends(simulated(lambda end: end, budget=1), "good", "bad").status == "inconclusive"


def test_under_repeats_a_stray_inconclusive_run_counts_for_nothing():
    answers = iter(["inconclusive", "good", "bad"])
    assert Trials(lambda _: [next(answers)], 1, Ends(0, 20, 10, 20, repeat=20)).ask("x") == "bad"


def test_a_probe_between_the_two_rates_stops_the_search():
    trials = Trials(lambda _: ["good", "bad"], 2, Ends(2, 20, 18, 20, repeat=20))
    with pytest.raises(StopSearch, match="failed 120 of 240 runs"):
        trials.ask("x")
