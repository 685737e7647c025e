"""What a number of runs supports, given how often each end failed."""

from dataclasses import dataclass
from math import comb, lgamma, log
from typing import Literal

Answer = Literal["good", "bad", "inconclusive"]

# A probe is judged once the other verdict is this unlikely.
PROBE_RISK = 0.005
# Lower, because two ends are compared again after every round of runs.
ENDS_RISK = 0.002


@dataclass(frozen=True)
class Ends:
    """How often each end showed the failure. Inconclusive runs are not counted.

    The default is one run of each, as expected. With `repeat=1` the bug is taken to be steady.
    """

    good_failed: int = 0
    good_runs: int = 1
    bad_failed: int = 1
    bad_runs: int = 1
    repeat: int = 1

    @property
    def status(self) -> Literal["differ", "same", "inconclusive"]:
        """`same`: the bad end never failed, or the good end always did."""
        if not self.good_runs or not self.bad_runs:
            return "inconclusive"
        if not self.bad_failed or self.good_failed == self.good_runs:
            return "same"
        return "differ" if self.repeat == 1 or self._chance_if_alike() <= ENDS_RISK else "inconclusive"

    def judge(self, failed: int, passed: int) -> Literal["good", "bad"] | None:
        """The verdict that a candidate's runs support, or None while it takes more of them."""
        if failed and not self.good_failed:
            return "bad"
        if self.repeat == 1:
            return "good" if passed else None
        odds = _log_chance(failed, passed, self.bad_failed, self.bad_runs)
        if self.good_failed:
            odds -= _log_chance(failed, passed, self.good_failed, self.good_runs)
        if abs(odds) < -log(PROBE_RISK):
            return None
        return "bad" if odds > 0 else "good"

    def _chance_if_alike(self) -> float:
        """Fisher's exact test: the chance that so many of the failures fall on the bad end by luck."""
        failures = self.good_failed + self.bad_failed
        as_uneven = sum(
            comb(self.good_runs, on_good) * comb(self.bad_runs, failures - on_good)
            for on_good in range(self.good_failed + 1)
        )
        return as_uneven / comb(self.good_runs + self.bad_runs, failures)


STEADY = Ends()


def _log_chance(failed: int, passed: int, end_failed: int, end_runs: int) -> float:
    """How likely an end is to give these runs. Beta-binomial, since its rate is only an estimate."""
    failures, passes = end_failed + 1, end_runs - end_failed + 1
    return _log_beta(failures + failed, passes + passed) - _log_beta(failures, passes)


def _log_beta(a: int, b: int) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)
