"""Jobs that failed alike, and what their spread says about their label."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reprorun.triage.failures import Failure
from reprorun.triage.jobs import Job, read_jobs
from reprorun.triage.pasted import read_json

PYTEST_EXITS = {
    1: "tests fail",
    2: "it is interrupted, most often by an error while collecting tests",
    3: "it hits an internal error",
    4: "its command line is wrong",
    5: "it collects no tests",
}


@dataclass(frozen=True)
class Group:
    failure: Failure
    jobs: tuple[Job, ...]
    systems: tuple[str, ...]
    pythons: tuple[str, ...]
    cudas: tuple[str, ...]
    hint: str | None  # what the exit code means to the jobs' last command
    doubt: str | None  # why the label FLAKY is hard to believe


def triage(text: str) -> tuple[Group, ...]:
    """Group the jobs in Dr. CI's JSON by failure, largest group first. Pasted damage is repaired.

    Raises InputError when the text is no such JSON, or is cut off.
    """
    by_failure: dict[Failure, list[Job]] = {}
    for job in read_jobs(read_json(text)):
        by_failure.setdefault(job.failure, []).append(job)
    return tuple(_group(jobs) for jobs in sorted(by_failure.values(), key=len, reverse=True))


def _group(jobs: Sequence[Job]) -> Group:
    return Group(
        failure=jobs[0].failure,
        jobs=tuple(jobs),
        systems=_distinct(job.system for job in jobs),
        pythons=_distinct(job.python for job in jobs),
        cudas=_distinct(job.cuda for job in jobs),
        hint=_hint(jobs),
        doubt=_doubt([job for job in jobs if job.label == "FLAKY"]),
    )


def _hint(jobs: Sequence[Job]) -> str | None:
    code = jobs[0].failure.exit_code
    count = sum(bool(re.search(r"(?:^|/|-m )pytest(?: |$)", job.last_command or "")) for job in jobs)
    if not count or code not in PYTEST_EXITS:
        return None
    return (
        f"The last command of {count} of these is pytest, which exits with {code} when {PYTEST_EXITS[code]}."
    )


def _doubt(flaky: Sequence[Job]) -> str | None:
    if flaky and flaky[0].failure.kind == "lint":
        return "Labelled FLAKY, but a linter gives the same answer every time."
    counts = {
        "systems": len(_distinct(job.system for job in flaky)),
        "Pythons": len(_distinct(job.python for job in flaky)),
    }
    spread = " and ".join(f"{count} {what}" for what, count in counts.items() if count > 1)
    if len(flaky) < 3 or not spread:
        return None
    return f"Labelled FLAKY, but {len(flaky)} jobs end this way on {spread}, which points to a common cause."


def _distinct(values: Iterable[str | None]) -> tuple[str, ...]:
    def natural(value: str) -> tuple[list[int], str]:
        return [int(number[:9]) for number in re.findall(r"\d+", value)], value.lower()

    return tuple(sorted({value for value in values if value}, key=natural))
