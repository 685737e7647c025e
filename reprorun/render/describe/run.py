"""A matrix run: the grid, and what a maintainer needs to know under it."""

import shlex
from collections import Counter
from collections.abc import Sequence

from reprorun.model.result import CellResult, Run
from reprorun.render.describe import environment, labels
from reprorun.render.describe.axes import Axes
from reprorun.render.describe.failures import failures, setup_errors
from reprorun.render.describe.output import passing_output
from reprorun.render.page import (
    Block,
    Code,
    Grid,
    Hint,
    Line,
    Page,
    Paragraph,
    Row,
    Span,
    Tone,
    items,
    section,
)
from reprorun.render.text import count, duration, listing, sentence, shorten

TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "warn"}  # by exit status


def _grid(cells: Sequence[CellResult]) -> Grid:
    axes = labels.axis_columns(cells)
    checked = any(cell.reproduced is not None for cell in cells)
    header = ["#", *(name for name, _ in axes), "outcome", "time", "drift", "warnings"]
    rows = []
    for index, cell in enumerate(cells):
        fields: list[str | Span] = [
            labels.number_span(cell),
            *(values[index] for _, values in axes),
            labels.outcome_span(cell),
            "-" if cell.outcome == "setup-error" else duration(cell.seconds),
            *(Span(str(len(each)), "plain" if each else "dim") for each in (cell.drift, cell.warnings)),
        ]
        if checked:
            fields.append({True: Span("yes", "strong"), False: Span("no"), None: Span("-")}[cell.reproduced])
        rows.append(Row(fields, cell.outcome != "pass" or bool(cell.reproduced)))
    return Grid(header + ["reproduced"] * checked, rows, (0, *range(len(header) - 3, len(header))))


def _verdict(run: Run) -> str:
    cells = run.cells
    kinds = Counter("failed" if cell.failed else cell.outcome for cell in cells)
    words = {"failed": "failed", "pass": "passed", "setup-error": "could not be set up"}
    present = [kind for kind in words if kinds[kind]]
    if not cells:
        return "No cell finished."
    if len(present) > 1:
        tally = f"Of {count(len(cells), 'cell')}, {listing(f'{kinds[k]:,} {words[k]}' for k in present)}."
    else:
        subject = {1: "The cell", 2: "Both cells"}.get(len(cells), f"All {len(cells):,} cells")
        tally = f"{subject} {words[present[0]]}."
    if reproduced := [cell for cell in cells if cell.reproduced]:
        return f"Reproduced in {labels.which(reproduced)}. {tally}"
    if any(cell.reproduced is False for cell in cells):
        return f"Not reproduced{' in the cells that ran' * ('setup-error' in kinds)}. {tally}"
    return tally


def interruption(finished: int, planned: int) -> list[Block]:
    text = f"Interrupted: {finished:,} of {count(planned, 'cell')} finished."
    return [Paragraph([Span(text, "warn")])] if planned > finished else []


def _unchecked(run: Run) -> list[Block]:
    checked = run.options.check or run.options.expect or any(c.reproduced is not None for c in run.cells)
    if checked or run.exit_status == 1 or not any(cell.outcome == "pass" for cell in run.cells):
        return []
    text = "The script ran to its end. With nothing to check against, that does not rule out the bug."
    return [Paragraph([text])]


def _symptoms(cells: Sequence[CellResult]) -> list[Block]:
    lines: list[Line] = []
    for symptom in dict.fromkeys(symptom for cell in cells for symptom in cell.symptoms):
        seen = [cell for cell in cells if cell.symptoms.get(symptom)]
        where: Line = ["seen in ", labels.reference(seen)] if seen else ["not seen"]
        lines.append([*where, ": ", Span(shorten(symptom), "code")])
    return section("Reported symptoms", items(lines, 10))


def _sources(run: Run) -> list[Block]:
    freezes = {cell.freeze for cell in run.cells}
    source = run.dependencies_from or (freezes.pop() if len(freezes) == 1 else None)
    return [Paragraph([Span(sentence(f"Dependencies come from {source}"), "dim")])] if source else []


def _hint(run: Run) -> list[Block]:
    """Point at the cell most worth a look."""
    if not run.cells:
        return []
    cell = max(run.cells, key=lambda cell: (cell.failed, cell.outcome != "pass", len(cell.drift)))
    return [Hint("Logs, drift and lock", f"reprorun show {run.id} {cell.number}")]


def rerun(command: Sequence[str]) -> list[Block]:
    return [Code(shlex.join(command), "To run this again", "verbatim")] if command else []


def issue_link(url: str | None) -> Line:
    return [", from ", Span(url, link=url)] if url else []


def describe_run(run: Run, *, for_others: bool) -> Page:
    """`for_others` adds what a reader needs who was not there: versions, platform and the command."""
    cells = run.cells
    axes = Axes(cells, run.rerun)
    blocks = [
        *interruption(len(cells), run.planned),
        *_unchecked(run),
        *failures(cells, axes),
        *setup_errors(cells),
        *_symptoms(cells),
        *passing_output(axes),
        *environment.notes(cells),
        *section("Drift", environment.notable_drift(cells)),
    ]
    if for_others:
        setting = [*_sources(run), *environment.platforms(cells), *rerun(run.rerun)]
        blocks += environment.versions_that_matter(cells) + section("Setting", setting)
    else:
        blocks += _sources(run) + _hint(run)
    about = [f"run {run.id} on {run.engine}, {run.started:%Y-%m-%d}", *issue_link(run.url)]
    tone = TONES[run.exit_status or (3 if run.planned > len(cells) else 0)]
    return Page(run.name, about, [_verdict(run)], tone, _grid(cells) if cells else None, blocks)
