import random

import pytest

from reprorun.search import Hints, minimize

ITEMS = [f"p{number:03}" for number in range(400)]


def needing(needed, otherwise="good"):
    return lambda kept: "bad" if kept.issuperset(needed) else otherwise


@pytest.mark.parametrize("otherwise", ["good", "inconclusive"])
@pytest.mark.parametrize(
    ("loaded", "needed", "most_runs"), [(12, 2, 18), (12, 12, 36), (40, 5, 48), (40, 40, 72)]
)
def test_right_hints_keep_400_items_cheap(simulated, otherwise, loaded, needed, most_runs):
    for seed in range(5):
        rng = random.Random(seed)
        suspects = rng.sample(ITEMS, loaded)
        wanted = set(rng.sample(suspects, needed))
        result = minimize(ITEMS, simulated(needing(wanted, otherwise)), hints=Hints(suspects))
        assert (result.status, set(result.items)) == ("found", wanted)
        assert result.runs <= most_runs


def test_wrong_hints_cost_only_runs(simulated):
    for seed in range(60):
        rng = random.Random(seed)
        wanted = set(rng.sample(ITEMS, rng.randint(0, 6)))
        suspects = rng.sample(ITEMS, 15) + sorted(wanted)[: rng.randint(0, 3)]
        hints = Hints(suspects, {name: rng.sample(ITEMS, 3) for name in suspects})
        probe = simulated(needing(wanted, rng.choice(["good", "inconclusive"])))
        result = minimize(ITEMS, probe, hints=hints, width=rng.choice([1, 4]))
        assert (result.status, set(result.items)) == ("found", wanted)
        assert result.runs == len(probe.log) <= 20 * (len(wanted) + 1)


def test_many_needed_items_are_checked_in_parallel(simulated):
    probe = simulated(needing(ITEMS[:40]))
    assert minimize(ITEMS, probe, hints=Hints(ITEMS[:40]), width=8).items == tuple(ITEMS[:40])
    assert len(probe.batches) <= 35


def test_a_failure_that_needs_nothing(simulated):
    result = minimize(ITEMS, simulated(needing([])))
    assert (result.status, result.items, result.runs) == ("found", (), 2)


@pytest.mark.parametrize(("answer", "status"), [("good", "same"), ("inconclusive", "inconclusive")])
def test_a_whole_set_that_does_not_fail(simulated, answer, status):
    result = minimize(ITEMS, simulated(lambda _: answer))
    assert (result.status, result.runs) == (status, 1)


def test_a_spent_budget_gives_the_smallest_failing_set_so_far(simulated):
    result = minimize(ITEMS, simulated(needing(["p007", "p011"]), budget=5))
    assert (result.status, result.items) == ("inconclusive", tuple(ITEMS[:50]))


def test_a_flaky_failure_is_kept(simulated):
    wanted = ("p007", "p031")
    results = [
        minimize(ITEMS[:50], simulated(needing(wanted), rate=0.5, seed=seed), repeat=10) for seed in range(40)
    ]
    assert all(set(result.items) >= set(wanted) for result in results)
    assert sum(result.items == wanted for result in results) >= 38
