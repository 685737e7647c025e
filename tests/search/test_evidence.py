import pytest

from reprorun.search import Ends


@pytest.mark.parametrize(
    ("ends", "status"),
    [
        (Ends(), "differ"),
        (Ends(bad_failed=0), "same"),
        (Ends(good_failed=1), "same"),
        (Ends(good_runs=0), "inconclusive"),
        (Ends(0, 10, 1, 10, repeat=10), "inconclusive"),
        (Ends(0, 10, 8, 10, repeat=10), "differ"),
        (Ends(3, 20, 6, 20, repeat=20), "inconclusive"),
        (Ends(2, 20, 18, 20, repeat=20), "differ"),
    ],
)
def test_whether_the_ends_differ(ends, status):
    assert ends.status == status


def test_one_failure_proves_bad_only_if_the_good_end_never_fails():
    assert Ends(0, 20, 18, 20, repeat=20).judge(1, 0) == "bad"
    noisy = Ends(2, 20, 18, 20, repeat=20)
    assert [noisy.judge(1, 0), noisy.judge(4, 0), noisy.judge(1, 6)] == [None, "bad", "good"]


@pytest.mark.parametrize("failed", [4, 10, 20, 36])
def test_passes_prove_good_only_when_the_bad_end_would_hardly_give_them(failed):
    ends = Ends(0, 40, failed, 40, repeat=40)
    needed = next(passes for passes in range(200) if ends.judge(0, passes) == "good")
    assert 1e-5 < (1 - failed / 40) ** needed < 0.005
