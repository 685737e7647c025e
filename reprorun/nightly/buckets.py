"""Which bucket a result belongs in, given its cell's past."""

from collections.abc import Sequence
from dataclasses import dataclass

from reprorun.history.ledger import Past, Verdict
from reprorun.model.night import Bucket
from reprorun.model.result import CellResult


@dataclass(frozen=True)
class Evidence:
    result: CellResult  # of all tonight's runs together
    inputs: str
    past: Past
    unstable: bool | str = False
    known: Sequence[str] | bool = False
    signatures: frozenset[str | None] = frozenset()  # of the reruns and the run before them


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str | None = None
    streak: int = 0


def classify(evidence: Evidence) -> Judgement:
    result, past = evidence.result, evidence.past
    bucket, reason = _bucket(evidence)
    failure, signature, streak = None, result.signature, 0
    if result.failed and bucket != "FLAKY":
        goes_on = past.previous is not None and _fails_as_before(evidence)
        failure = past.previous.failure if past.previous and goes_on else signature or result.outcome
        streak = past.streak + 1 if goes_on else 1
    elif bucket == "FLAKY" and past.previous and not result.failed:
        signature = past.previous.signature  # the failure that came and went
    verdict = Verdict(result.outcome, bucket, result.error, signature, failure, evidence.inputs)
    return Judgement(verdict, reason, streak)


def _bucket(evidence: Evidence) -> tuple[Bucket | None, str | None]:
    result = evidence.result
    if result.outcome == "setup-error":
        return None, None
    bucket, reason = _of_failure(evidence) if result.failed else _of_pass(evidence)
    if bucket and evidence.unstable:
        why = f": {evidence.unstable}" if isinstance(evidence.unstable, str) else "."
        return "UNSTABLE", f"{'' if result.failed else 'It passed this time. '}Declared unstable{why}"
    return bucket, reason


def _of_pass(evidence: Evidence) -> tuple[Bucket | None, str | None]:
    previous = evidence.past.previous
    if previous is None and evidence.known:
        return "FIXED", "It passes, and the suite lists it as a known failure."
    if previous is None or previous.failure is None:
        return None, None
    if previous.inputs == evidence.inputs:
        return "FLAKY", "It passes with the very script and lock that failed last time."
    return "FIXED", f"It passes again; last time it was {previous.signature or previous.outcome}"


def _of_failure(evidence: Evidence) -> tuple[Bucket, str]:
    result, past, known = evidence.result, evidence.past, evidence.known
    if result.outcome == "flaky":
        return "FLAKY", f"Outcomes differ under one script and lock: {', '.join(result.repeats)}."
    if _fails_as_before(evidence):
        if past.previous and past.previous.signature == result.signature:
            return "BROKEN_TRUNK", "The same signature as in its previous verdict."
        return "BROKEN_TRUNK", "The same kind of failure as before, with a message that varies between runs."
    # Whether it is a flake cannot rest on the past alone: reruns come first.
    if evidence.signatures and (evidence.inputs, result.signature) in past.flakes:
        return "FLAKY", "Every run failed, but this script and lock also passed on a recent night."
    if past.previous is None and (known is True or (known and result.signature in known)):
        return "BROKEN_TRUNK", "The suite lists it as a known failure."
    return "FAILED", _news(past.previous, bool(known)) + _confirmation(result)


def _fails_as_before(evidence: Evidence) -> bool:
    result, previous = evidence.result, evidence.past.previous
    if previous is None or previous.failure is None:
        return False
    # A signature that differs between reruns identifies nothing, which leaves the kind of failure.
    varies = len(evidence.signatures) > 1
    return previous.outcome == result.outcome and (
        previous.error == result.error if varies else previous.signature == result.signature
    )


def _news(previous: Verdict | None, known: bool) -> str:
    if previous is None:
        return (
            "It is not the failure that the suite lists as known."
            if known
            else "It fails on its first night."
        )
    if previous.failure:
        return f"Its signature changed; it was {previous.signature or previous.outcome}."
    return "It was flaky before." if previous.bucket == "FLAKY" else "It passed last time."


def _confirmation(result: CellResult) -> str:
    runs = sum(outcome != "setup-error" for outcome in result.repeats)
    return f" All {runs} runs failed." if runs > 1 else " No rerun has confirmed it."
