"""Which failure a search is after, and whether a run shows it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from reprorun.model.cell import Options
from reprorun.model.report import Repro
from reprorun.model.result import CellResult
from reprorun.search import Answer
from reprorun.verdict.signature import mask

NO_IDENTITY = (
    "only exits with a status, which does not tell its failure from any other; "
    "make the script raise or print why, or give --expect or --check"
)


@dataclass(frozen=True)
class Failure:
    expected: bool = False  # --expect alone decides
    signature: str | None = None
    identity: str | None = None
    symptoms: frozenset[str] = frozenset()  # the report's: a run that shows them all has the failure

    @classmethod
    def of(
        cls, repro: Repro, options: Options, bad: Sequence[CellResult], good: Sequence[CellResult] = ()
    ) -> "Failure":
        """The bad end's commonest failure. One that the report describes goes before any other."""
        if options.expect:
            return cls(expected=True)
        failing = [run for run in bad if run.failed]
        failing = [run for run in failing if run.reproduced] or failing
        if not failing:
            return cls(symptoms=frozenset(_shown(bad) - _shown(good) or _shown(bad)))
        # A line that a passing run prints too says nothing about why this one exited.
        usual = {mask(line) for run in good if not run.failed for line in run.stdout.splitlines()}
        telling = [run for run in failing if run.signature or _last_words(run) not in usual]
        commonest = Counter(filter(None, map(_identity, telling))).most_common(1)
        example = next((run for run in telling if commonest and _identity(run) == commonest[0][0]), None)
        if example is None:
            return cls()
        # A crash or a bare exception type is too vague to stand in for the signature.
        precise = {str(each) for each in repro.symptoms if each.kind == "exception" and each.message}
        return cls(False, example.signature, _identity(example), frozenset(precise & _shown([example])))

    @property
    def is_hang(self) -> bool:
        return self.identity == "timeout"

    def answer(self, run: CellResult) -> Answer:
        if run.outcome == "setup-error":
            return "inconclusive"
        if self._shows_in(run):
            return "bad"
        return "inconclusive" if run.failed else "good"

    def _shows_in(self, run: CellResult) -> bool:
        if self.expected:
            return bool(run.reproduced)
        if self.symptoms and self.symptoms <= _shown([run]):
            return True
        if not run.failed or self.identity is None:
            return False
        return self.identity == _identity(run) or (
            run.signature is not None and run.signature == self.signature
        )


def what_happened(run: CellResult) -> str:
    if run.outcome == "setup-error":
        return f"it could not be set up: {run.reason}"
    return f"it fails differently: {run.signature or f'exit {run.exit_code}'}" if run.failed else "it passes"


def _shown(runs: Sequence[CellResult]) -> set[str]:
    return {symptom for run in runs for symptom, showed in run.symptoms.items() if showed}


def _last_words(run: CellResult) -> str:
    return mask(run.stdout.strip().rpartition("\n")[2])


def _identity(run: CellResult) -> str | None:
    """The signature, less the installed versions that a message may quote. None for an exit code alone."""
    words = _last_words(run)
    text = run.signature or (words and f"exit {run.exit_code} after printing {words}")
    installed = {run.python, *run.packages.values()}

    def hide(number: re.Match[str]) -> str:
        return "<version>" if number[0] in installed else number[0]

    return re.sub(r"(?<![\d.])\d+(?:\.\w+)+(?:\+\w+)?", hide, text) or None
