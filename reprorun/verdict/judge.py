"""The outcome of one run, and of several."""

import re
import signal
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from reprorun.model.exit import Exit
from reprorun.model.result import CellResult, Outcome
from reprorun.verdict import signature, stacks, symptoms
from reprorun.verdict.case import Case
from reprorun.verdict.context import with_context
from reprorun.verdict.notes import Chain, Notes

_CRASHES: dict[int, Outcome] = {11: "segfault", 6: "abort"}
_DUMPS: dict[str, Outcome] = {"Segmentation fault": "segfault", "Aborted": "abort"}
# The cell's numbers are Linux's, whatever this machine is.
_LINUX_SIGNALS = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"  # fmt: skip # noqa: E501
_PYTEST_MISUSE = {4: "pytest refused its arguments", 5: "pytest found no test to run"}


def judge(blank: CellResult, case: Case, ended: Exit, notes: Notes) -> CellResult:
    """Fills in a result that so far holds only what was known before the run."""
    stderr, status = ended.stderr.text, ended.status
    printed = (stderr, *ended.stderr.warning_lines, ended.stdout.text if case.uses_pytest else "")
    result = replace(
        blank,
        stdout=ended.stdout.text,
        stderr=stderr,
        seconds=round(ended.seconds, 3),
        warnings=stacks.find_warnings("\n".join(printed)),
        kept=ended.kept,
    )
    if reason := ended.problem or _killed_from_outside(ended):
        return replace(result, outcome="setup-error", reason=reason)
    assert status is not None
    crash, traceback = stacks.last_crash(stderr), stacks.last_traceback(stderr) if status else None
    outcome, timed_out = _outcome(ended), ended.stopped == "timeout"
    result = replace(
        result,
        outcome=outcome,
        exit_code=None if timed_out else 128 - status if status < 0 else status,
        signal=_signal_name(-status) if status < 0 and not timed_out else None,
    )
    if outcome == "pass":
        result = _checked(result, case, ended, notes)
    chains = _exceptions(notes, traceback) if outcome == "fail" or status == -signal.SIGINT else []
    # Of several failed tests, the first that is not our doing stands for the run.
    readings = [(_blamed(result, case, ended, each, crash, notes), each) for each in chains or [()]]
    result, chain = next((reading for reading in readings if reading[0].failed), readings[0])
    result = replace(result, stack=_stack(outcome, ended, crash, traceback if chain else None))
    frames = [frame for raised in chain for frame in reversed(raised.frames)]
    return with_context(
        result, case, ended, notes, frames or list(reversed(crash.frames if crash else ())), crash
    )


def _blamed(
    result: CellResult, case: Case, ended: Exit, chain: Chain, crash: stacks.Crash | None, notes: Notes
) -> CellResult:
    result = _compared_with_report(
        replace(result, error=chain[0].type if chain else None), case, ended, chain, crash
    )
    if result.outcome in ("pass", "wrong", "setup-error"):
        return result
    if result.outcome == "oom":
        return replace(result, signature="out of memory")
    if reason := _our_doing(result, case, ended, chain, notes):
        return replace(result, outcome="setup-error", reason=reason, reproduced=None, symptoms={})
    return replace(result, signature=_signature(result, case, chain, crash))


def _signal_name(number: int) -> str:
    names = _LINUX_SIGNALS.split()
    return f"SIG{names[number - 1]}" if number <= len(names) else f"SIG{number}"


def _killed_from_outside(ended: Exit) -> str | None:
    if ended.status == 0 or ended.stopped in ("memory", "processes") or ended.kernel_kill == "limit":
        return None
    if ended.kernel_kill == "host":
        return (
            "the machine itself ran out of memory, below the cell's limit; lower --jobs or free some memory"
        )
    number = -(ended.status or 0)
    foreign = (
        (signal.SIGKILL,) if ended.self_signalled is None else (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)
    )
    if number in foreign and not ended.self_signalled and not ended.stopped:
        return f"the script was killed from outside the cell ({_signal_name(number)}); run it again"
    return None


def _outcome(ended: Exit) -> Outcome:
    status = ended.status or 0
    if status == 0 and not ended.stopped:
        return "pass"
    if ended.stopped == "memory" or ended.kernel_kill == "limit":
        return "oom"
    if ended.stopped:
        return "timeout" if ended.stopped == "timeout" else "fail"
    if status < 0:
        return _CRASHES.get(-status, "signal")
    # A shell passes a child's signal on as 128 + N. sys.exit(child.returncode) gives 256 - N.
    return _CRASHES.get(status - 128) or _CRASHES.get(256 - status) or "fail"


def _stack(outcome: Outcome, ended: Exit, crash: stacks.Crash | None, traceback: str | None) -> str | None:
    parts = [ended.stacks.strip() if outcome == "timeout" and "File " in ended.stacks else traceback]
    if crash:
        own = ended.status is not None and ended.status < 0 and not ended.stopped
        parts.append(crash.text if own else f"A child process crashed:\n{crash.text}")
    return stacks.fold("\n\n".join(filter(None, parts))) or None


def _checked(result: CellResult, case: Case, ended: Exit, notes: Notes) -> CellResult:
    check, expect = case.options.check, case.options.expect
    if check and notes.check != "true":
        if notes.check is None or notes.check.startswith("NameError"):
            cause = notes.check or "the script left without running its exit handlers"
            return replace(
                result, outcome="setup-error", reason=f"--check could not be evaluated ({cause}); mend it"
            )
        how = "is false" if notes.check == "false" else f"raises {signature.mask(notes.check)}"
        return replace(result, outcome="wrong", signature=f"wrong: `{' '.join(check.split())}` {how}")
    if expect and (ended.stdout.matched or ended.stderr.matched):
        return replace(result, outcome="wrong", signature=f"wrong: the output matches {expect!r}")
    return result


def _compared_with_report(
    result: CellResult, case: Case, ended: Exit, chain: Chain, crash: stacks.Crash | None
) -> CellResult:
    if result.outcome == "setup-error":
        return result
    crashes: list[str] = [result.outcome, _DUMPS.get(crash.cause, "") if crash else ""]
    showing = symptoms.shown(case.repro.symptoms, crashes, chain, result.warnings)
    reproduced = symptoms.reproduces(showing)
    if case.options.expect:
        reproduced = ended.stdout.matched or ended.stderr.matched
    return replace(
        result, reproduced=reproduced, symptoms={str(each): showed for each, showed in showing.items()}
    )


def _our_doing(result: CellResult, case: Case, ended: Exit, chain: Chain, notes: Notes) -> str | None:
    from reprorun.verdict.ours import Failure, our_doing

    reason = our_doing(Failure(case, ended, result.outcome, chain, notes.child, bool(result.reproduced)))
    if reason is None and case.uses_pytest and not chain and ended.status in _PYTEST_MISUSE:
        return f"{_PYTEST_MISUSE[ended.status]}; see its output"
    return reason


def _exceptions(notes: Notes, traceback: str | None) -> list[Chain]:
    """What the run died of: one for each failed test, or else its own, or what it printed last before it exited."""
    printed = stacks.parse_traceback(traceback or "")
    if notes.chains or not printed:
        return notes.chains
    if notes.child and notes.child[0].type == printed[0].type:
        return [notes.child]  # a wrapper that passed its child's failure on
    # A traceback that was handled and printed, with another complaint after it, is not the failure.
    went_on = (
        notes.loaded and "\n" in printed[0].message and not re.search(r"(?m)^FAILED \(", traceback or "")
    )
    return [] if went_on else [printed]


def _signature(result: CellResult, case: Case, chain: Chain, crash: stacks.Crash | None) -> str | None:
    if chain:
        return signature.of_exception(chain, case.repro.files)
    if result.outcome == "timeout":
        return "timeout"  # where a busy loop stands when time is up is chance
    if result.outcome == "fail":
        return signature.of_bare_exit(result.exit_code or 0, result.stderr)
    return signature.of_crash(result.outcome, result.signal, crash)


def combine(repeats: Sequence[CellResult]) -> CellResult:
    """One result for the runs of --repeat: the commonest failure's, as `flaky` when they disagree."""
    if len(repeats) == 1:
        return repeats[0]
    outcomes = tuple(result.outcome for result in repeats)
    failures = [result for result in repeats if result.failed]
    if not failures:
        shown = next((result for result in repeats if result.outcome == "setup-error"), repeats[0])
        return replace(shown, repeats=outcomes)
    commonest = Counter(result.signature for result in failures).most_common(1)[0][0]
    shown = next(result for result in failures if result.signature == commonest)
    kinds = {(result.outcome, result.error) for result in repeats if result.outcome != "setup-error"}
    reproduced = None if shown.reproduced is None else any(result.reproduced for result in repeats)
    return replace(
        shown, outcome="flaky" if len(kinds) > 1 else shown.outcome, repeats=outcomes, reproduced=reproduced
    )
