"""Everything about one cell."""

from collections.abc import Mapping, Sequence

from reprorun.model.result import CellResult, Run
from reprorun.render.describe import labels
from reprorun.render.describe.environment import drift_grid, notes, platforms
from reprorun.render.describe.failures import native_stack
from reprorun.render.page import Block, Code, Figure, Line, Page, Span, items, section
from reprorun.render.text import count, duration


def verbatim(title: str, text: str, *, folded: bool = False) -> list[Block]:
    return section(title, [Code(text, kind="verbatim")] if text.strip() else [], folded=folded)


def lock(packages: Mapping[str, str], title: str = "Lock", *, folded: bool = True) -> list[Block]:
    pins = "\n".join(f"{name}=={version}" for name, version in sorted(packages.items()))
    return verbatim(f"{title} ({count(len(packages), 'package')})", pins, folded=folded)


def _facts(cell: CellResult) -> list[Line]:
    facts: list[Line] = []
    if cell.signature:
        facts.append(["signature: ", Span(cell.signature, "code")])
    if cell.reason:
        facts.append([cell.reason])
    if len(cell.repeats) > 1:
        facts.append(["repeats: " + ", ".join(cell.repeats)])
    for symptom, shown in cell.symptoms.items():
        facts.append(["reproduced: " if shown else "not reproduced: ", Span(symptom, "code")])
    return facts


def summary(cell: CellResult) -> Line:
    took = "" if cell.outcome == "setup-error" else f" in {duration(cell.seconds)}"
    return [labels.outcome_span(cell), took]


def behaviour(cell: CellResult, figures: Mapping[str, bytes], history: Sequence[Block] = ()) -> list[Block]:
    return [
        *items(_facts(cell)),
        *history,
        *notes([cell], None),
        *verbatim("Python stack", cell.stack or ""),
        *native_stack(cell, 1000),
        *section("Warnings", items([[Span(warning, "code")] for warning in cell.warnings])),
        *verbatim("Output", cell.stdout),
        *verbatim("Standard error", cell.stderr),
        *section("Figures", [Figure(name, png) for name, png in figures.items()]),
        *section("Kept files", items([[Span(path, "code")] for path in cell.kept], 50)),
    ]


def installed(cell: CellResult) -> list[Block]:
    drift = section(f"Drift ({len(cell.drift)})", drift_grid(cell.drift), folded=len(cell.drift) > 12)
    return drift + lock(cell.packages)


def describe_cell(run: Run, cell: CellResult, figures: Mapping[str, bytes]) -> Page:
    about = [f"cell {cell.number} of run {run.id}, on {run.engine}"]
    verdict = [f"Python {labels.label(cell)}: ", *summary(cell)]
    blocks = behaviour(cell, figures) + installed(cell) + platforms([cell])
    return Page(run.name, about, verdict, labels.tone(cell), None, blocks)
