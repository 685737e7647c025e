"""What the latest release, a fix or a missing package changed, against the cell with the reported version."""

from collections.abc import Sequence

from reprorun.model.result import CellResult
from reprorun.render.describe.labels import names_package, reference, variant_names
from reprorun.render.page import Block, Line, grouped, items
from reprorun.render.text import shorten

_MOST = 6


def _asked_python(cell: CellResult) -> str:
    return next((drift.wanted or "" for drift in cell.drift if drift.name == "python"), cell.python)


def _other_axes(cell: CellResult, name: str) -> object:
    return _asked_python(cell), cell.freeze, tuple(pair for pair in cell.variant.items() if pair[0] != name)


def _shows_bug(cell: CellResult) -> bool:
    return cell.failed or bool(cell.reproduced)


def _effect(reported: CellResult, varied: CellResult) -> str | None:
    if "setup-error" in (reported.outcome, varied.outcome):
        return None
    if not _shows_bug(reported):
        return "It fails only" if varied.failed else None
    if not _shows_bug(varied):
        return None if reported.outcome == "flaky" else "It does not happen"
    same = reported.signature and reported.signature == varied.signature
    if same or (reported.reproduced and varied.reproduced):
        return "It still happens"
    return "It fails differently" if reported.signature and varied.signature else None


def _subject(cell: CellResult, name: str) -> str:
    value, version = cell.variant[name] or "", cell.packages.get(name)
    if version is None:
        return f"without {name}"
    if value == "latest":
        moved = f", on Python {cell.python}" if _asked_python(cell) != cell.python else ""
        return f"with {name} {version}, the latest release{moved}"
    return f"with {name} {version}" + ("" if value == version else f" from {shorten(value, 80)}")


def findings(cells: Sequence[CellResult]) -> list[Block]:
    found = []
    for name in (name for name in variant_names(cells) if names_package(cells, name)):
        reported = {_other_axes(cell, name): cell for cell in cells if cell.variant.get(name) is None}
        for cell in (cell for cell in cells if cell.variant.get(name) is not None):
            if (partner := reported.get(_other_axes(cell, name))) and (effect := _effect(partner, cell)):
                found.append((f"{effect} {_subject(cell, name)}", cell))
    lines: list[Line] = [
        [f"{text} (", reference([cell for _, cell in group]), ")."]
        for text, group in grouped(found, lambda pair: pair[0]).items()
    ]
    return items(lines, _MOST)
