"""A whole report."""

from reprorun.intake.reqfile import Include, no_include, read_requirement_lines
from reprorun.model.report import Report


def read_report(text: str, *, script: str | None = None, include: Include = no_include) -> Report:
    freeze = read_requirement_lines(enumerate(text.splitlines(), 1), include)
    return Report(environments=(freeze,) if freeze.entries else ())
