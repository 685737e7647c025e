"""Reads the JSON of PyTorch's Dr. CI: `triage(text)`, then `as_document` or `as_text` on its groups."""

from reprorun.triage.groups import Group, triage
from reprorun.triage.jobs import Job
from reprorun.triage.output import as_document, as_text

__all__ = ["Group", "Job", "as_document", "as_text", "triage"]
