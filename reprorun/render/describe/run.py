"""A matrix run: the grid, and what a maintainer needs to know under it."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reprorun.model.result import CellResult, Run
from reprorun.render.describe import environment, labels
from reprorun.render.describe.axes import Axes, verb_for
from reprorun.render.describe.failures import failures, setup_errors, unnoticed_crashes
from reprorun.render.describe.output import passing_output
from reprorun.render.describe.variants import findings
from reprorun.render.page import (
    Block,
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

if TYPE_CHECKING:
    from reprorun.model.bisection import Bisection, Minimized
    from reprorun.model.night import Night

TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "warn"}  # by exit status


def _grid(cells: Sequence[CellResult], for_others: bool) -> Grid:
    axes = labels.axis_columns(cells)
    checked = any(cell.reproduced is not None for cell in cells)
    counted = ["drift", "warnings"]
    if for_others:  # a reply names the drift that matters in words, and needs no column of zeros
        counted = ["warnings"] * any(cell.warnings for cell in cells)
    header = ["cell" if for_others else "#", *(name for name, _ in axes), "outcome", "time", *counted]
    rows = []
    for index, cell in enumerate(cells):
        sizes = {"drift": len(cell.drift), "warnings": len(cell.warnings)}
        fields: list[str | Span] = [
            labels.number_span(cell),
            *(values[index] for _, values in axes),
            labels.outcome_span(cell),
            "-" if cell.outcome == "setup-error" else duration(cell.seconds),
            *(Span(str(sizes[name]), "plain" if sizes[name] else "dim") for name in counted),
        ]
        if checked:
            fields.append({True: Span("yes", "strong"), False: Span("no"), None: Span("-")}[cell.reproduced])
        rows.append(Row(fields, cell.outcome != "pass" or bool(cell.reproduced)))
    return Grid(
        header + ["reproduced"] * checked, rows, (0, *range(len(header) - len(counted) - 1, len(header)))
    )


def _tally(cells: Sequence[CellResult]) -> str:
    kinds = Counter("failed" if cell.failed else cell.outcome for cell in cells)
    words = {"failed": "failed", "pass": "passed", "setup-error": "could not be set up"}
    present = [kind for kind in words if kinds[kind]]
    if not cells:
        return "No cell finished."
    if len(present) > 1:
        return f"Of {count(len(cells), 'cell')}, {listing(f'{kinds[k]:,} {words[k]}' for k in present)}."
    subject = {1: "The cell", 2: "Both cells"}.get(len(cells), f"All {len(cells):,} cells")
    return f"{subject} {words[present[0]]}."


def _reproduction(cells: Sequence[CellResult]) -> str | None:
    if reproduced := [cell for cell in cells if cell.reproduced]:
        return f"Reproduced in {labels.which(reproduced)}."
    ran = [cell for cell in cells if cell.outcome != "setup-error"]
    if any(cell.reproduced is False for cell in ran):
        return "Not reproduced" + " in the cells that ran" * (len(ran) < len(cells)) + "."
    return None


def _in_short(cells: Sequence[CellResult]) -> str | None:
    """A reply's heading, for a reader who has not met the word "cell" yet."""
    failed = [cell for cell in cells if cell.failed]
    if not cells or any(cell.outcome == "setup-error" for cell in cells):
        return None
    verbs = {verb_for(cell.outcome) for cell in failed} or {"runs to its end"}
    where = {1: "on Python " + cells[0].python, 2: "in both environments"}
    everywhere = where.get(len(cells), f"in all {len(cells):,} environments")
    place = (
        f"in {len(failed):,} of {len(cells):,} environments" if 0 < len(failed) < len(cells) else everywhere
    )
    return f"The script {verbs.pop() if len(verbs) == 1 else 'fails'} {place}."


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
    source = run.dependencies_from
    if source in ("", "--freeze"):
        source = listing(sorted(filter(None, freezes)), most=4)
    return [Paragraph([Span(sentence(f"Dependencies come from {source}"), "dim")])] if source else []


def hint(run_id: str, cells: Sequence[CellResult]) -> list[Block]:
    """Point at the cell most worth a look."""
    if not cells:
        return []
    cell = max(cells, key=lambda cell: (cell.failed, cell.outcome != "pass", len(cell.drift)))
    return [Hint("Logs, drift and lock", f"reprorun show {run_id} {cell.number}")]


def about(kind: str, result: "Run | Bisection | Minimized | Night", url: str | None = None) -> Line:
    source: Line = [", from ", Span(url, link=url)] if url else []
    return [f"{kind} {result.id} on {result.engine}, {result.started:%Y-%m-%d}", *source]


def describe_run(run: Run, *, for_others: bool) -> Page:
    """`for_others` adds what a reader needs who was not there: versions, platform and the command."""
    cells = run.cells
    axes = Axes(cells, run.rerun)
    blocks = [
        *failures(cells, axes),
        *unnoticed_crashes(cells),
        *setup_errors(cells),
        *passing_output(axes),
        *_symptoms(cells),
        *environment.notes(cells),
        *section(
            "Changed from the reported environment" if for_others else "Drift",
            environment.notable_drift(cells),
        ),
    ]
    if for_others:
        blocks += environment.versions_that_matter(cells) + environment.setting(
            cells, run.rerun, _sources(run)
        )
    else:
        on_gpus = [cell for cell in cells if cell.platform and cell.platform.gpu]
        blocks += environment.platforms(on_gpus) + _sources(run) + hint(run.id, cells)
    lead = interruption(len(cells), run.planned) + _unchecked(run) + findings(cells)
    tone = TONES[run.exit_status or (3 if run.planned > len(cells) else 0)]
    grid = _grid(cells, for_others) if cells else None
    tally, answer = _tally(cells), _reproduction(cells)
    line = about("run", run, run.url)
    verdict = answer or (_in_short(cells) if for_others else None) or tally
    return Page(run.name, line, [verdict], tone, grid, blocks, lead, tally if answer else "")
