"""A diff of two freezes, read as both of them: unified, classic, side by side, or rows with arrows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reprorun.intake.listings.conda import conda_row
from reprorun.intake.listings.listing import VERSION, Listing, Run, Trust, keep, listing_of
from reprorun.intake.listings.tables import installed_row
from reprorun.intake.page import Page, command_of
from reprorun.intake.requirements import NAME, read_requirement
from reprorun.intake.roles import Role, clause_role, opposite
from reprorun.model.report import Entry, UnreadLine

_FRAME = re.compile(
    r"@@|---|\+\+\+|diff |index \w+\.\.|\\ No newline|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|\.\.\.|[-+ <>]\s*"
    r"(?:#|Package\s+Version|--hash|[- ]+$)"
)
_ARROW = re.compile(rf"[\s*-]*({NAME})(?::? +|==)v?({VERSION}) +(?:-+>|=>|\u2192) +(?:\1==)?v?({VERSION})\s*")
_COLUMNS = re.compile(r"(\S+(?: @ \S+)?)?\s+([|<>])(?:\s+(\S+(?: @ \S+)?))?\s*|(\S+==\S+)\s+\4\s*")
_CHANGE = (
    re.compile(rf"\n(?:[-+<>] ?|\s{{8,80}}+>\s){NAME}(?:==?\d| @ |\s++\d)"),
    re.compile(r"> (?<=[-=]> )v?[\w.=-]{0,100}\d\.\d"),
    re.compile(r"\u2192 "),
    re.compile(r"==\S{1,100}+\s{1,100}+[|<]"),
)

Sides = tuple[str | None, str | None]


def read_diffs(page: Page, taken: set[int]) -> list[Listing]:
    listings: list[Listing] = []
    done = 0
    for index in sorted({index for pattern in _CHANGE for index, _ in page.find(pattern)}):
        if index < done or index in taken:
            continue
        start, end = _extent(page, index, done)
        done = end
        if _is_diff(page.lines[start:end]):
            listings += _both_sides(page, start, end)
    return listings


def _sides(line: str) -> Sides | None:
    if len(line) > 500:
        return None
    if arrow := _ARROW.fullmatch(line):
        return f"{arrow[1]}=={arrow[2]}", f"{arrow[1]}=={arrow[3]}"
    if "==" in line and (columns := _COLUMNS.fullmatch(line)):
        return columns[1] or columns[4], columns[3] or columns[4]
    if line[:1] in ("-", "<"):
        return line[1:].strip(), None
    if line[:1] in ("+", ">"):
        return None, line[1:].strip()
    return (line.strip(), line.strip()) if line.strip() else None


def _row(text: str) -> Sequence[Entry] | None:
    entry = read_requirement(text.removesuffix("\\").partition(" #")[0].strip())
    if entry and entry.name and (entry.version or entry.url or entry.specifier):
        return [entry]
    row = conda_row(text) if "/" not in text else None
    return installed_row(text) if row is None else row


def _belongs(line: str) -> bool:
    sides = _sides(line)
    return bool(_FRAME.match(line)) or (sides is not None and _row(sides[0] or sides[1] or "") is not None)


def _extent(page: Page, index: int, floor: int) -> tuple[int, int]:
    block = page.block_at(index)
    start, end = index, index + 1
    while start > max(block.start, floor) and _belongs(page.lines[start - 1]):
        start -= 1
    while end < block.end and (_belongs(page.lines[end]) or re.match(r"[-+]\w", page.lines[end])):
        end += 1
    return start, end


def _is_diff(lines: list[str]) -> bool:
    """A list with dashes for bullets has one kind of sign, and no header."""
    changed = [
        sides for line in lines if not _FRAME.match(line) and (sides := _sides(line)) and sides[0] != sides[1]
    ]
    changed = [sides for sides in changed if _row(sides[0] or sides[1] or "")]
    framed = any(re.match(r"@@|\+\+\+ |\d+(?:,\d+)?[acd]\d", line) for line in lines)
    return bool(changed) and (framed or (any(old for old, _ in changed) and any(new for _, new in changed)))


def _both_sides(page: Page, start: int, end: int) -> list[Listing]:
    runs = Run(start, end), Run(start, end)
    for index in range(start, end):
        line = page.lines[index]
        for run, text in zip(runs, () if _FRAME.match(line) else _sides(line) or (), strict=False):
            row = _row(text) if text else []
            if row is None:
                run.unread.append(UnreadLine(index + 1, line[:200]))
            for entry in row or ():
                keep(run.entries, entry)
    first = _role_of_first(page, start)
    return [
        replace(
            listing_of(page, run, Trust.INVENTORY, "partial"),
            role=role,
            removed=tuple(other.entries.keys() - run.entries.keys()),
        )
        for run, other, role in ((runs[0], runs[1], first), (runs[1], runs[0], opposite(first)))
    ]


def _role_of_first(page: Page, start: int) -> Role:
    """File names tell, else the words above. A diff as a rule goes from the side that worked."""
    for line in [*page.lines[start : start + 4], *page.before(start, 3)]:
        command = command_of(line) or line
        if line.startswith(("--- ", "+++ ")):
            names = [line[4:], ""] if line[0] == "-" else ["", line[4:]]
        elif re.match(r"(?:git |s|color)?diff ", command):
            names = re.findall(r"<\([^)]*\)|\S+", command)[-2:]
        else:
            sides = re.search(
                r"(?i)(?:from|between) (.+?) (?:to|and) (.+)|(.+) (?:vs\.?|versus|->) (.+)", line[:300]
            )
            names = [side for side in sides.groups() if side] if sides else []
            if signed := re.search(
                r"(?i)(?:[`( ]([-+<>])[`)]?|(left|right|minus|plus)) (?:lines |side )?(?:is|are|=) ([^,;.]+)",
                line,
            ):
                is_first = (signed[1] or signed[2].lower()) in ("-", "<", "left", "minus")
                names = [signed[3], ""] if is_first else ["", signed[3]]
        for place, name in enumerate(names):
            if role := clause_role(name):
                return opposite(role) if place else role
    return "good"
