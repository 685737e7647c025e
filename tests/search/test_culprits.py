import random
import subprocess
import sys
from statistics import mean

import pytest

from reprorun.search import Ends, Hints, Member, find_culprits, measure_ends

NAMES = [f"p{number:02}" for number in range(24)]


def roles(result):
    assert result.status == "found", result
    return {member.name: member.role for member in result.members}


def random_hints(rng):
    def graph():
        return {name: rng.sample(NAMES, 2) for name in rng.sample(NAMES, rng.randrange(8))}

    return Hints(rng.sample([*NAMES, "unchanged"], rng.randrange(10)), graph(), graph())


@pytest.mark.parametrize("width", [1, 2, 16])
def test_one_culprit_among_24_takes_five_runs(simulated, world, width):
    results = {name: find_culprits(NAMES, simulated(world([name])), width=width) for name in NAMES}
    assert all(roles(result) == {name: "cause"} for name, result in results.items())
    assert mean(result.runs for result in results.values()) <= 5
    assert max(result.runs for result in results.values()) <= 6


def test_a_right_hint_takes_one_run(simulated, world):
    result = find_culprits(NAMES, simulated(world(["p17"])), hints=Hints(["p17", "p03", "p20"]), width=8)
    assert (roles(result), result.runs) == ({"p17": "cause"}, 1)


@pytest.mark.parametrize("count", range(1, 25))
def test_any_order_of_suspects_stays_within_eight_runs(simulated, world, count):
    for name in NAMES:
        result = find_culprits(NAMES, simulated(world([name])), hints=Hints(NAMES[:count]), width=4)
        assert roles(result) == {name: "cause"}
        assert result.runs <= 8


def test_changes_that_only_fail_together(simulated, world):
    result = find_culprits(NAMES, simulated(world(["p05", "p19"])))
    assert roles(result) == {"p05": "cause", "p19": "cause"}
    assert result.runs <= 14


@pytest.mark.parametrize("hints", [Hints(), Hints(["p09"], {"p09": ["p10"], "p10": ["p09"]})])
def test_a_companion_only_moves_along(simulated, world, hints):
    result = find_culprits(NAMES, simulated(world(["p09"], {"p09": ["p10"]})), hints=hints)
    assert result.members == (Member("p09", "cause"), Member("p10", "companion"))


def test_runs_outrank_the_hint_of_who_requires_whom(simulated, world):
    probe = simulated(world(["p09"], {"p09": ["p10"]}))
    result = find_culprits(NAMES, probe, hints=Hints(requires={"p10": ["p09"]}))
    assert roles(result) == {"p09": "cause", "p10": "companion"}


def test_in_lockstep_the_one_that_requires_the_other_is_the_cause(simulated, world):
    rule = world(["p20"], {"p20": ["p02"], "p02": ["p20"]})
    hinted = find_culprits(NAMES, simulated(rule), hints=Hints(requires={"p20": ["p02"]}))
    assert hinted.members == (Member("p20", "cause", ("p02",)), Member("p02", "companion", ("p20",)))
    assert roles(find_culprits(NAMES, simulated(rule))) == {"p02": "cause", "p20": "cause"}


def test_a_lockstep_pair_is_a_cause_beside_another(simulated, world):
    rule = world(["p04", "p20"], {"p20": ["p02", "p11"], "p02": ["p20"]})
    result = find_culprits(NAMES, simulated(rule), hints=Hints(requires={"p20": ["p02", "p11"]}))
    assert roles(result) == {"p04": "cause", "p20": "cause", "p02": "companion", "p11": "companion"}


@pytest.mark.parametrize("size", [2, 3, 8])
def test_innocent_packages_in_lockstep_are_not_blamed(simulated, world, size):
    for seed in range(30):
        cause, *group = random.Random(seed).sample(NAMES, size + 1)
        result = find_culprits(NAMES, simulated(world([cause], dict.fromkeys(group, group))))
        assert roles(result) == {cause: "cause"}


def test_right_ties_avoid_inconclusive_probes(simulated, world):
    needs = {"p00": ["p23"], "p23": ["p00"], "p03": ["p15"]}
    probe = simulated(world(["p08"], needs))
    assert roles(find_culprits(NAMES, probe, hints=Hints(ties=needs))) == {"p08": "cause"}
    assert "inconclusive" not in {answer for _, answer in probe.log}


def test_random_worlds_with_misleading_hints(simulated, world):
    runs = []
    for seed in range(400):
        rng = random.Random(seed)
        chosen = iter(rng.sample(NAMES, 24))
        causes = [next(chosen) for _ in range(rng.randint(1, 3))]
        companions = [next(chosen) for _ in range(rng.randint(0, 2))]
        needs = {causes[0]: companions}
        for _ in range(rng.randint(0, 2)):
            first, second = next(chosen), next(chosen)
            needs |= {first: [second], second: rng.choice([[], [first]])}
        probe, width = simulated(world(causes, needs)), rng.choice([1, 2, 5])
        result = find_culprits(NAMES, probe, hints=random_hints(rng), width=width)
        assert roles(result) == dict.fromkeys(causes, "cause") | dict.fromkeys(companions, "companion"), seed
        assert result.runs == len(probe.log) == len(dict(probe.log))
        assert max(probe.batches) <= width
        runs.append(result.runs)
    assert mean(runs) <= 40


def test_whatever_the_probe_says_a_result_rests_on_runs(simulated):
    for seed in range(300):
        rng = random.Random(seed)
        weights = [rng.random() for _ in range(3)]
        probe = simulated(lambda _, r=rng, w=weights: r.choices(["good", "bad", "inconclusive"], w)[0])
        result = find_culprits(NAMES, probe, hints=random_hints(rng), width=rng.choice([1, 3]))
        seen = {frozenset(): "good", frozenset(NAMES): "bad", **dict(probe.log)}
        failing = frozenset(result.suspects or roles(result))
        assert seen[failing] == "bad"
        for member in result.members:
            proven = member.role == "cause" and not member.lockstep
            assert seen[failing - {member.name}] == ("good" if proven else "inconclusive")


def test_nothing_but_inconclusive_probes_blames_nobody(simulated):
    result = find_culprits(NAMES, simulated(lambda _: "inconclusive"))
    assert (result.status, result.members, result.suspects) == ("inconclusive", (), tuple(NAMES))


@pytest.mark.parametrize("budget", range(9))
def test_a_spent_budget_leaves_suspects_that_hold_the_causes(simulated, world, budget):
    result = find_culprits(NAMES, simulated(world(["p03", "p08"]), budget=budget))
    assert (result.status, result.reason, result.runs) == ("inconclusive", "out of time", budget)
    assert {"p03", "p08"} <= set(result.suspects)
    assert len(result.suspects) <= (12 if budget else 24)


def test_ends_that_do_not_differ_stop_the_search(simulated, world):
    probe = simulated(world(["p03"]))
    assert find_culprits(NAMES, probe, ends=Ends(bad_failed=0)).status == "same"
    assert find_culprits([], probe).status == "same"
    unclear = find_culprits(NAMES, probe, ends=Ends(2, 10, 4, 10, repeat=10))
    assert (unclear.status, unclear.suspects, probe.log) == ("inconclusive", tuple(NAMES), [])
    assert "failed 2 of 10" in unclear.reason


def flaky_search(probe, repeat, width=1):
    ends = measure_ends(probe, frozenset(), frozenset(NAMES), repeat=repeat, width=width)
    return find_culprits(NAMES, probe, ends=ends, width=width)


@pytest.mark.parametrize(
    ("rate", "noise", "repeat", "least_found"),
    [
        (1, 0, 2, 100),
        (0.7, 0, 3, 90),
        (0.3, 0, 20, 90),
        (0.9, 0.1, 20, 75),
        (0.6, 0.05, 10, 30),
        (0.3, 0.3, 5, 0),
    ],
)
def test_a_flaky_bug_is_found_or_left_open(simulated, world, rate, noise, repeat, least_found):
    found = 0
    for seed in range(100):
        cause = NAMES[seed % 24]
        result = flaky_search(
            simulated(world([cause]), rate=rate, noise=noise, seed=seed), repeat, 1 + seed % 3
        )
        if result.status == "found":
            assert roles(result) == {cause: "cause"}, seed
            found += 1
        elif result.status == "inconclusive" and not noise:
            assert cause in result.suspects
    assert found >= least_found


def test_replaying_the_recorded_probes_resumes_a_search(simulated, world):
    rule = world(["p05", "p19"], {"p05": ["p06"]})
    whole = simulated(rule, rate=0.7, seed=1)
    expected = flaky_search(whole, 5, width=2)
    records = {}
    for candidate, answer in whole.log:
        records.setdefault(candidate, []).append(answer)
    assert flaky_search(lambda batch: [records[one].pop(0) for one in batch], 5, width=2) == expected
    assert expected.status == "found"
    assert not any(records.values())


def test_the_probes_do_not_depend_on_string_hashing():
    script = """
from reprorun.search import Hints, find_culprits
def probe(batch):
    print([sorted(moved) for moved in batch])
    return ["inconclusive" if len(m & {*"bk"}) == 1 else "bad" if {*"bf"} <= m else "good" for m in batch]
print(find_culprits("abcdefghijkl", probe, hints=Hints("ca", {"a": {"d", "k"}, "f": {"g", "h"}}), width=2))
"""
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1
