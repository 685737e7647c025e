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
        identities = Counter(filter(None, map(_identity, telling))).most_common(1)
        # A crash or a bare exception type is too vague to stand in for the signature.
        precise = {str(each) for each in repro.symptoms if each.kind == "exception" and each.message}
        return cls(False, identities[0][0] if identities else None, frozenset(precise & _shown(failing[:1])))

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
        return run.failed and self.identity is not None and self.identity == _identity(run)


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
        found, before = number[0], number.string[: number.start()].rstrip()
        is_bound = before.endswith((">=", "<=", "<", ">"))
        # The same text may be an installed version in one run only, so its form decides too.
        return "<version>" if not is_bound and (found in installed or found.count(".") > 1) else found

    return re.sub(r"(?<![\d.])\d+(?:\.\w+)+(?:\+\w+)?", hide, text) or None
