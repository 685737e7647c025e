"""Triage's groups as a JSON document and as plain text."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from reprorun.render.text import count, one_line
from reprorun.triage.groups import Group
from reprorun.triage.jobs import Job

KIND_TITLES = {"lint": "lint error", "permission": "permission error"}


def as_document(groups: Sequence[Group]) -> dict[str, object]:
    """Ready for `json.dumps`. A group's `details` has an entry for each name in its `jobs`."""
    return {"schema": 1, "groups": [_group_document(group) for group in groups]}


def as_text(groups: Sequence[Group]) -> str:
    """Safe to print: control characters are spelled out, and the options are quoted for a POSIX shell."""
    if not groups:
        return "No failed jobs.\n"
    total = sum(len(group.jobs) for group in groups)
    lines = [f"{count(total, 'failed job')} in {count(len(groups), 'group')}"]
    for group in groups:
        lines += ["", *_group_lines(group)]
    return "".join(f"{one_line(line)}\n" for line in lines)


def _group_document(group: Group) -> dict[str, object]:
    fields = asdict(group)
    failure, jobs = fields.pop("failure"), fields.pop("jobs")
    details = [{key: value for key, value in job.items() if key != "failure"} for job in jobs]
    return {**failure, "jobs": [job.name for job in group.jobs], **fields, "details": details}


def _group_lines(group: Group) -> Iterator[str]:
    failure = group.failure
    title = KIND_TITLES.get(failure.kind, failure.outcome) if failure.outcome == "fail" else failure.outcome
    meaning = f" ({failure.meaning})" if failure.meaning else ""
    yield f"{count(len(group.jobs), 'job')}, {title}: {failure.signature}{meaning}"
    spread = {"": group.systems, "Python ": group.pythons, "CUDA ": group.cudas}
    if parts := [prefix + ", ".join(values) for prefix, values in spread.items() if values]:
        yield "  " + "; ".join(parts)
    yield from (f"  {sentence}" for sentence in (group.doubt, group.hint) if sentence)
    for job in group.jobs:
        yield from _job_lines(job)


def _job_lines(job: Job) -> Iterator[str]:
    yield f"  - {job.name}" + (f" [{job.label}]" if job.label else "")
    if job.options:
        yield f"      reprorun matrix SCRIPT {shlex.join(job.options)}"
    yield from (f"      {note}" for note in job.notes)
