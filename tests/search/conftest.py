import random

import pytest

from reprorun.search import StopSearch


class Simulated:
    """A probe over a rule. A bad candidate fails at `rate`, and a good one at `noise`."""

    def __init__(self, rule, *, rate=1.0, noise=0.0, seed=0, budget=None):
        self.rule = rule
        self.rates = {"bad": rate, "good": noise}
        self.random = random.Random(seed)
        self.budget = budget
        self.log = []
        self.batches = []

    def __call__(self, batch):
        if self.budget is not None and len(self.log) + len(batch) > self.budget:
            raise StopSearch("out of time")
        answers = [self.run(candidate) for candidate in batch]
        self.log += zip(batch, answers, strict=True)
        self.batches.append(len(batch))
        return answers

    def run(self, candidate):
        truth = self.rule(candidate)
        if truth == "inconclusive":
            return truth
        return "bad" if self.random.random() < self.rates[truth] else "good"


@pytest.fixture(scope="session")
def simulated():
    return Simulated


@pytest.fixture(scope="session")
def world():
    """A rule over sets: the causes fail together, and a name without one that it needs breaks otherwise."""

    def build(causes, needs=None):
        def rule(moved):
            if any(name in moved and not moved.issuperset(others) for name, others in (needs or {}).items()):
                return "inconclusive"
            return "bad" if moved.issuperset(causes) else "good"

        return rule

    return build
