"""What passing cells printed and warned of, and where that differs between them."""

import re
from collections.abc import Callable, Sequence

from reprorun.model.result import CellResult
from reprorun.render.describe.axes import Axes
from reprorun.render.describe.labels import reference, which
from reprorun.render.page import Block, Code, Section, Span, code, grouped, items, left_out, section
from reprorun.render.text import excerpt, plain, shorten

_MOST_GROUPS = 3
_MOST_WARNINGS = 5
_COMPARED_LINES = 60  # difflib's time grows with the cube of this at worst
_DIFF_LINES = 5  # of each side

_STORE_PATH = (
    r"/opt/reprorun/(envs|prefixes)/[\w.+-]+"
    r"(?:(/lib/(?:python|pypy)[\d.]+t?)(/site-packages)?|(/bin/)(?:python|pypy)[\d.]*t?)?"
)
# A repr's address, or a bare pointer into the heap or the mapped region. Other hex is the script's data.
_ADDRESS = r"(?<=at )0x[0-9a-fA-F]{6,}|\b0x0{0,4}(?:7[0-9a-f]|5[56]|ff|aa)[0-9a-f]{10}\b"
_PRINTED_WARNING = r"(?m)^[^\n:]*:\d+: (\w+: .*)\n?(?:  .*\n?)?"


def _short_path(match: re.Match[str]) -> str:
    kind, library, packages, program = match.groups()
    if library:
        return "site-packages" if packages else "stdlib"
    return ("<env>" if kind == "envs" else "<python>") + ("/bin/python" if program else "")


def tidy(text: str) -> str:
    """Shorten the sandbox's own paths, which differ between cells and mean nothing to the reader."""
    if "/opt/reprorun/" in text:
        text = re.sub(_STORE_PATH, _short_path, text)
    return text.replace('File "/work/', 'File "')


def _comparable(text: str) -> str:
    text = tidy(plain(text))
    return re.sub(_ADDRESS, "0x...", text) if "0x" in text else text


def _other_stderr(cell: CellResult) -> str:
    """Standard error without the warnings, which are compared on their own."""
    if not cell.warnings:
        return cell.stderr
    known = {warning.partition(":")[0] for warning in cell.warnings}
    text = cell.stderr
    for warning in cell.warnings[:100]:
        if "\n" in warning:
            text = text.replace(warning, warning.partition("\n")[0])
    return re.sub(
        _PRINTED_WARNING, lambda match: "" if match[1].partition(":")[0] in known else match[0], text
    )


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """The length of the start that both have."""
    parting = (index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(parting, min(len(old), len(new)))


def short_diff(before: str, after: str) -> str:
    """The first lines that differ."""
    from difflib import SequenceMatcher

    old, new = before.split("\n"), after.split("\n")
    if not old[-1] and not new[-1]:
        old, new = old[:-1], new[:-1]
    same = _shared(old, new)
    window = slice(max(same - 1, 0), same + _COMPARED_LINES)
    more = old[window.stop :] != new[window.stop :]
    old, new = old[window], new[window]
    lines: list[str] = []
    for tag, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if len(lines) > 2 * _DIFF_LINES:
            more = more or tag != "equal"
        elif tag != "equal":
            lines += ["  " + shorten(line) for line in old[max(old_from - 1, 0) : old_from]]
            lines += _change(old[old_from:old_to], new[new_from:new_to])
    return "\n".join([*lines, "  ..."] if more else lines)


def _change(removed: list[str], added: list[str]) -> list[str]:
    # Long lines are shown from just before the place where they part.
    shared = [_shared(*pair) for pair in zip(removed[:_DIFF_LINES], added, strict=False)]
    lines = []
    for sign, side in (("-", removed), ("+", added)):
        for index, line in enumerate(side[:_DIFF_LINES]):
            skip = shared[index] - 30 if index < len(shared) and shared[index] > 100 else 0
            lines.append(f"{sign} {'...' if skip else ''}{shorten(line[skip:])}")
        if len(side) > _DIFF_LINES:
            lines.append(f"{sign} ...")
    return lines


def _place(axes: Axes, these: Sequence[CellResult], passing: Sequence[CellResult]) -> list[str | Span]:
    numbers = {cell.number for cell in these}
    condition = axes.condition(these, [cell for cell in passing if cell.number not in numbers])
    return [reference(these), f" ({condition.text})" if condition and not condition.exceptions else ""]


def _warnings(axes: Axes, passing: Sequence[CellResult]) -> list[Block]:
    seen: dict[str, dict[int, CellResult]] = {}
    for cell in passing:
        for warning in cell.warnings:
            seen.setdefault(_comparable(warning), {})[cell.number] = cell
    groups = grouped(seen, lambda warning: tuple(seen[warning]))
    shared = groups.pop(tuple(cell.number for cell in passing), [])
    blocks: list[Block] = []
    for texts in list(groups.values())[:_MOST_GROUPS]:
        title = ["Warnings only in passing ", *_place(axes, list(seen[texts[0]].values()), passing)]
        blocks.append(Section(title, _warning_list(texts, _MOST_WARNINGS), "warn"))
    blocks += left_out(sum(map(len, list(groups.values())[_MOST_GROUPS:])), "other differing warning")
    where = which(passing) if len(passing) == 1 else "every passing cell"
    return blocks + section(f"Warnings in {where}", _warning_list(shared, 2))


def _warning_list(texts: Sequence[str], most: int) -> list[Block]:
    return items([[Span(shorten(text), "code")] for text in texts], most)


def _differences(
    axes: Axes, passing: Sequence[CellResult], stream: str, read: Callable[[CellResult], str]
) -> list[Block]:
    groups = grouped(passing, lambda cell: _comparable(read(cell)))
    usual, *unusual = sorted(groups, key=lambda text: -len(groups[text]))
    blocks: list[Block] = [
        Section(
            [f"{stream} differs in passing ", *_place(axes, groups[text], passing)],
            [Code(short_diff(usual, text), f"Against {which(groups[usual])}", "diff")],
            "warn",
        )
        for text in unusual[:_MOST_GROUPS]
    ]
    if rest := [cell for text in unusual[_MOST_GROUPS:] for cell in groups[text]]:
        blocks.append(Section([f"{stream} also differs in ", reference(rest)], [], "warn"))
    return blocks


def passing_output(axes: Axes) -> list[Block]:
    passing = [cell for cell in axes.cells if cell.outcome == "pass"]
    if not passing:
        return []
    stdout = _differences(axes, passing, "Output", lambda cell: cell.stdout)
    if not stdout and not any(cell.failed for cell in axes.cells):
        where = which(passing) if len(passing) == 1 else "every passing cell"
        stdout = section(f"Output of {where}", code(excerpt(tidy(passing[0].stdout), 0, 5), ""))
    return _warnings(axes, passing) + stdout + _differences(axes, passing, "Standard error", _other_stderr)
