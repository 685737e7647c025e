"""The JSON documents of `inspect` and `diff`."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from reprorun.model.report import Change, Freeze, Report


def report_document(report: Report) -> dict[str, Any]:
    return {
        "schema": 1,
        "python": report.python,
        "system": report.system,
        "machine": report.machine,
        "environments": [_environment(freeze) for freeze in report.environments],
        "files": dict(report.files),
        "binary_files": list(report.binaries),
        "command": list(report.command),
        "symptoms": [str(symptom) for symptom in report.symptoms],
        "candidates": list(report.candidates),
        "attachments": list(report.attachments),
        "notes": list(report.notes),
    }


def diff_document(changes: Iterable[Change]) -> dict[str, Any]:
    return {"schema": 1, "changes": [asdict(change) for change in changes]}


def _environment(freeze: Freeze) -> dict[str, Any]:
    pins = {entry.name: entry.version for entry in freeze.entries if entry.version}
    return {
        "label": freeze.label,
        "role": freeze.role,
        "kind": freeze.kind,
        "python": freeze.python,
        "pins": dict(sorted(pins.items())),
        "unpinned": sorted({entry.name for entry in freeze.entries} - pins.keys()),
        "unread": [{"line": line.number, "text": line.text} for line in freeze.unread],
    }
