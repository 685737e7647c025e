"""Failing cells as the jobs of PyTorch's Dr. CI."""

import shlex
from collections.abc import Iterable
from datetime import UTC, timedelta
from zlib import crc32

from reprorun.model.night import Night, NightCell
from reprorun.model.result import Run
from reprorun.render.describe.failures import headline
from reprorun.render.describe.labels import label
from reprorun.render.formats.documents import dumps


def _job(run: Run | Night, cell: NightCell) -> dict[str, object]:
    result = cell.result
    workflow = crc32(run.id.encode(errors="replace"))  # Dr. CI's ids are numbers
    job_name = f"{cell.repro} ({label(result)})"
    finished = f"{run.started.astimezone(UTC) + timedelta(seconds=result.seconds):%Y-%m-%dT%H:%M:%SZ}"
    ending = [f"Process completed with exit code {result.exit_code}."] if result.exit_code else []
    return {
        "workflowId": workflow,
        "id": workflow * 100_000 + result.number,
        "runnerName": run.engine,
        "authorEmail": "",
        "name": f"{run.name} / {job_name}",
        "jobName": job_name,
        "conclusion": "failure",
        "completed_at": finished,
        "html_url": cell.url or "",
        "head_branch": "",
        "pr_number": None,
        "head_sha": "",
        "failure_captures": [headline(result)],
        "failure_lines": [headline(result), *ending],
        "failure_context": [f"+ {shlex.join(run.rerun)}"] if run.rerun else [],
        "time": finished,
        "reason": cell.bucket_reason,
    }


def lay_out(run: Run | Night, cells: Iterable[NightCell]) -> str:
    """Passes and setup errors are left out: neither is a failed job."""
    jobs: dict[str, list[dict[str, object]]] = {"FAILED": [], "FLAKY": [], "BROKEN_TRUNK": [], "UNSTABLE": []}
    for cell in cells:
        if cell.bucket in jobs and (cell.result.failed or cell.bucket == "FLAKY"):
            jobs[cell.bucket].append(_job(run, cell))
    return dumps(jobs)


def lay_out_run(run: Run) -> str:
    """With no history, every failure is new."""
    cells = (
        NightCell(run.name, cell, "FLAKY" if cell.outcome == "flaky" else "FAILED", url=run.url)
        for cell in run.cells
    )
    return lay_out(run, cells)
