import random

import pytest

from reprorun.search import Ends, find_boundary, measure_ends

ANSWERS = {"g": "good", "b": "bad", "?": "inconclusive"}


@pytest.fixture
def search(simulated):
    """Searches a history such as "gg?bb", whose releases are named by their position."""

    def run(history, *, budget=None, **options):
        probe = simulated(lambda release: ANSWERS[history[int(release)]], budget=budget)
        return find_boundary([str(index) for index in range(len(history))], probe, **options), probe

    return run


@pytest.mark.parametrize(("width", "most_runs", "most_rounds"), [(1, 7, 7), (8, 10, 5)])
def test_every_boundary_among_64_releases(search, width, most_runs, most_rounds):
    for first_bad in range(1, 64):
        result, probe = search("g" * first_bad + "b" * (64 - first_bad), width=width)
        assert (result.status, result.last_good, result.first_bad) == (
            "found",
            str(first_bad - 1),
            str(first_bad),
        )
        assert {(result.last_good, "good"), (result.first_bad, "bad")} <= set(probe.log)
        assert result.runs <= most_runs
        assert len(probe.batches) <= most_rounds


def test_known_ends_are_not_run_again(search):
    result, _ = search("gb", known={"0": "good", "1": "bad"})
    assert (result.status, result.first_bad, result.runs) == ("found", "1", 0)


def test_a_single_bad_release(search):
    result, _ = search("g" * 20 + "b")
    assert (result.last_good, result.first_bad) == ("19", "20")


def test_untestable_releases_at_the_boundary_remain(search):
    result, _ = search("ggg??bbb")
    assert (result.status, result.last_good, result.first_bad) == ("found", "2", "5")
    assert result.between == result.skipped == ("3", "4")


def test_a_long_untestable_block_is_not_walked_through(search):
    result, _ = search("g" + "?" * 80 + "g" * 9 + "b" * 10)
    assert (result.first_bad, result.between) == ("90", ())
    assert result.runs <= 12


@pytest.mark.parametrize(
    ("history", "reason"),
    [("bbbb", "the good end, 0, was bad"), ("ggg?", "the bad end, 3, was inconclusive")],
)
def test_an_end_that_does_not_hold(search, history, reason):
    result, _ = search(history)
    assert result.status == "inconclusive"
    assert reason in result.reason
    assert None in (result.last_good, result.first_bad)


def test_ends_that_do_not_differ(search):
    assert search("gb", ends=Ends(good_failed=1))[0].status == search("b")[0].status == "same"


def test_a_spent_budget_names_what_remains(search):
    result, _ = search("gggggbbbb", budget=2)
    assert (result.status, result.reason) == ("inconclusive", "out of time")
    assert (result.last_good, result.between, result.first_bad) == ("4", ("5",), "6")


def test_any_history_gives_neighbours_that_were_run(search):
    for seed in range(500):
        rng = random.Random(seed)
        history = (
            "g" + "".join(rng.choices("gb?", [rng.random() for _ in range(3)], k=rng.randrange(40))) + "b"
        )
        width = rng.choice([1, 2, 6])
        result, probe = search(history, width=width)
        good, bad = int(result.last_good), int(result.first_bad)
        assert history[good : bad + 1] == "g" + "?" * len(result.between) + "b"
        assert {result.last_good, *result.between, result.first_bad} <= set(dict(probe.log))
        assert set(result.skipped) == {release for release, answer in probe.log if answer == "inconclusive"}
        assert len(probe.log) == len(dict(probe.log))
        assert max(probe.batches) <= width


@pytest.mark.parametrize(("rate", "noise", "least_found"), [(0.5, 0, 90), (0.8, 0.05, 50)])
def test_a_flaky_boundary_is_found_or_left_open(simulated, rate, noise, least_found):
    releases = [f"1.{minor:02}" for minor in range(30)]
    found = []
    for seed in range(100):
        probe = simulated(
            lambda release: "bad" if release >= "1.11" else "good", rate=rate, noise=noise, seed=seed
        )
        result = find_boundary(releases, probe, ends=measure_ends(probe, "1.00", "1.29", repeat=10))
        found += [result.first_bad] if result.status == "found" else []
    assert set(found) == {"1.11"}
    assert len(found) >= least_found
