"""The failed jobs in Dr. CI's JSON."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reprorun.errors import InputError
from reprorun.triage.failures import Failure, read_failure
from reprorun.triage.names import cuda_of, python_of, system_of
from reprorun.triage.setting import read_setting

LABELS = ("FAILED", "FLAKY", "BROKEN_TRUNK", "UNSTABLE")
JOB_FIELDS = ("failure_lines", "failure_captures", "failure_context", "conclusion")


@dataclass(frozen=True)
class Job:
    name: str
    label: str | None  # Dr. CI's verdict, such as FLAKY
    url: str | None
    failure: Failure
    system: str | None
    python: str | None
    cuda: str | None
    last_command: str | None
    options: tuple[str, ...]  # the arguments of `reprorun matrix` that rebuild its setting, unquoted
    notes: tuple[str, ...]  # sentences that qualify the options


def read_jobs(document: object) -> list[Job]:
    """Takes the labelled lists, those under pull request numbers as Dr. CI's API has them, or bare jobs."""
    lists = list(_job_lists(document))
    if not lists:
        raise InputError(f"This is not Dr. CI's JSON: it has no list of jobs under {', '.join(LABELS)}.")
    return [_read_job(entry, label, number) for label, jobs in lists for number, entry in enumerate(jobs, 1)]


def _job_lists(value: object, depth: int = 0) -> Iterator[tuple[str | None, list[object]]]:
    if isinstance(value, list) and any(map(_is_job, value)):
        yield None, value
    elif _is_job(value):
        yield None, [value]
    elif isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, list) and (key.upper() in LABELS or any(map(_is_job, inner))):
                yield key.upper(), inner
            elif key.upper() in LABELS and inner:
                raise InputError(f"{key.upper()} must be a list of jobs.")
            elif depth < 2:
                yield from _job_lists(inner, depth + 1)
    elif isinstance(value, list) and depth < 2:
        for inner in value:
            yield from _job_lists(inner, depth + 1)


def _is_job(value: object) -> bool:
    return isinstance(value, dict) and any(field in value for field in JOB_FIELDS)


def _read_job(entry: object, label: str | None, number: int) -> Job:
    if not isinstance(entry, dict) or not (name := _first(entry, "name", "jobName")):
        raise InputError(f"Job {number} under {label or 'the list'!a} has no name.")
    context = _texts(entry.get("failure_context"))
    setting = read_setting(context)
    named, exported = python_of(name), python_of(f"({setting.variables.get('PYTHON_VERSION')})")
    python = named or exported
    options = ["--py", python] if python else []
    options += [word for pair in setting.variables.items() for word in ("--env", "=".join(pair))]
    options += [word for package in setting.apt for word in ("--apt", package)]
    notes = []
    if named and exported and named.split(".")[:2] != exported.split(".")[:2]:
        notes.append(f"Its name says Python {named}, but it exports PYTHON_VERSION={exported}.")
    if setting.left_out:
        notes.append(f"Left out as the runner's own, secret or unreadable: {', '.join(setting.left_out)}.")
    line = _first(entry, "failure_lines", "failure_captures") or ""
    return Job(
        name=name,
        label=label,
        url=_first(entry, "html_url"),
        failure=read_failure(line, _first(entry, "conclusion") or ""),
        system=system_of(name),
        python=python,
        cuda=cuda_of(name),
        last_command=context[0].lstrip("+ ") if context else None,
        options=tuple(options),
        notes=tuple(notes),
    )


def _first(entry: Mapping[str, object], *keys: str) -> str | None:
    return next((text for key in keys for text in _texts(entry.get(key))), None)


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]
