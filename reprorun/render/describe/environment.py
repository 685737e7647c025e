"""What the cells ran on: drift, notes, versions and platform."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from reprorun.model.lock import Drift, Platform
from reprorun.model.result import CellResult
from reprorun.render.describe.labels import AnyCell, reference, variant_names, which
from reprorun.render.page import (
    Block,
    Code,
    Grid,
    Line,
    Paragraph,
    Row,
    Span,
    grouped,
    items,
    left_out,
    section,
)
from reprorun.render.text import listing, shorten

T = TypeVar("T")
_NOTABLE = ("moved", "dropped", "substituted")
_MOST_VERSIONS = 12


def _holders(cells: Sequence[AnyCell], read: Callable[[AnyCell], Iterable[T]]) -> dict[T, list[AnyCell]]:
    found: dict[T, list[AnyCell]] = {}
    for cell in cells:
        for value in dict.fromkeys(read(cell)):
            found.setdefault(value, []).append(cell)
    return found


def notes(cells: Sequence[AnyCell], most: int | None = 12) -> list[Block]:
    lines: list[Line] = [
        [shorten(note, 1000)]
        if len(holders) == len(cells)
        else [reference(holders), ": ", shorten(note, 1000)]
        for note, holders in _holders(cells, lambda cell: cell.notes).items()
    ]
    return section("Notes", items(lines, most))


def _change(drift: Drift) -> str:
    versions = " -> ".join(filter(None, (drift.wanted, drift.installed)))
    return shorten(f"{drift.name} {versions}".strip(), 80)


def notable_drift(cells: Sequence[CellResult]) -> list[Block]:
    """A line for each kind and set of cells, with the packages that the script used first."""
    used = {name for cell in cells for name in (*cell.involved, *cell.loaded)}
    lines: list[Line] = []
    for kind in _NOTABLE:
        alike: dict[tuple[str, ...], list[CellResult]] = {}
        for cell in cells:
            drifts = sorted((d for d in cell.drift if d.kind == kind), key=lambda d: d.name not in used)
            alike.setdefault(tuple(map(_change, drifts)), []).append(cell)
        lines += [
            [f"{kind} in ", reference(group), f": {listing(changes, most=3)}"]
            for changes, group in alike.items()
            if changes
        ]
    return items(lines, 8)


def drift_grid(drifts: Sequence[Drift]) -> list[Block]:
    rows = [
        Row([d.name, d.kind, d.wanted or "-", d.installed or "-", d.reason], d.kind in _NOTABLE)
        for d in sorted(drifts, key=lambda d: (d.kind not in _NOTABLE, d.kind, d.name))
    ]
    return [Grid(["package", "drift", "wanted", "installed", "reason"], rows)] if rows else []


def versions_that_matter(cells: Sequence[CellResult]) -> list[Block]:
    """The packages in the traceback or the script, then those that differ between cells."""
    cells = [cell for cell in cells if cell.packages]
    locks = grouped(cells, lambda cell: tuple(cell.packages.items()))
    pins = [set(lock) for lock in locks]
    differing = {name for name, _ in set.union(*pins) - set.intersection(*pins)} if pins else set()
    loaded = {name for cell in cells for name in cell.loaded}
    involved = [name for cell in sorted(cells, key=lambda cell: not cell.failed) for name in cell.involved]
    ranked = [
        *variant_names(cells),
        *involved,
        *sorted(differing, key=lambda name: (name not in loaded, name)),
    ]
    names = [name for name in dict.fromkeys(ranked) if any(name in cell.packages for cell in cells)]
    rows = [Row([name, _versions(name, cells)]) for name in names[:_MOST_VERSIONS]]
    grid: list[Block] = [Grid(["package", "version"], rows)] if rows else []
    return section("Versions", grid + left_out(len(names) - _MOST_VERSIONS, "other package"))


def _versions(name: str, cells: Sequence[CellResult]) -> str:
    groups = grouped(cells, lambda cell: cell.packages.get(name, "absent"))
    if len(groups) == 1:
        return next(iter(groups))
    return listing((f"{version} ({which(group)})" for version, group in groups.items()), most=6)


def platform_text(platform: Platform) -> str:
    features = f"; CPU features: {', '.join(platform.cpu_features)}" if platform.cpu_features else ""
    gpu = platform.gpu
    device = f"; GPU: {gpu.name}, driver {gpu.driver} (CUDA {gpu.cuda})" if gpu else ""
    return f"Linux {platform.architecture}, {platform.libc}{features}{device}"


def platforms(cells: Sequence[CellResult]) -> list[Block]:
    groups = grouped(
        (cell for cell in cells if cell.platform), lambda cell: cell.platform and platform_text(cell.platform)
    )
    return [
        Paragraph([Span(f"Ran on {platform}{f' ({which(group)})' * (len(groups) > 1)}.", "dim")])
        for platform, group in groups.items()
        if platform
    ]


def setting(cells: Sequence[CellResult], rerun: Sequence[str], first: Sequence[Block] = ()) -> list[Block]:
    """What someone else needs to see the same result."""
    return section(
        "Setting",
        [
            *first,
            *platforms(cells),
            *([Code(shlex.join(rerun), "To run this again", "verbatim")] if rerun else []),
        ],
    )
