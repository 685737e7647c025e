"""Requirement lines and dependency trees inside a report."""

import re
from dataclasses import replace

from reprorun.intake.listings.listing import (
    VERSION,
    Listing,
    Trust,
    as_local,
    is_filtered,
    listing_of,
    take_run,
)
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page
from reprorun.intake.reqfile import OPTION, Include, read_requirement_lines
from reprorun.intake.requirements import NAME, read_requirement
from reprorun.intake.vocabulary import POPULAR
from reprorun.model.report import Entry, Freeze

_DECORATION = re.compile(r"\s*(?:\[pip3?\] |[-*+\u2022] +|\d+[.)] )?`?")
_PIN_WORD = re.compile(rf"(?<![\w.-]){NAME}(?:\[[\w,.-]*\])?(?:===?\d| @ )")
_WORD = re.compile(r"(?:-e |\S++ @ )?\S++")
_STRONG = re.compile(
    rf"{NAME}(?:\[[\w, .-]*\])? *(?:[=<>~!]=|[<>@])|-e |--editable|git\+|-r |--(?:extra-)?index-url"
)
_TREE_ROW = re.compile(
    rf"([\s|`*+\u2500-\u257f-]*+)({NAME})(?:\[[\w, .-]*\])?"
    rf"(?: \[required: [^\]]*installed: (\?|{VERSION})[^\]]*\]|(?:==| v| )({VERSION})(?=$| +[(\[A-Z])"
    rf"| ([<>=!~*][^(\[]*))(.*)"
)
_TREE_SIGN = re.compile(r"[\u251c\u2514]\u2500|\[requires?d?: |^\s*[|`]-- ")


def read_pins(page: Page, start: int, include: Include) -> Listing | None:
    if not _is_strong(page.lines[start]):
        return None
    fenced = page.block_at(start).fenced
    run = take_run(page, start, _pins_row)
    first, end = start, run.end
    while first > page.block_at(start).start and _belongs_above(page, first - 1, fenced):
        first -= 1
    while not fenced and end > start + 1 and _is_prose_word(page.lines[end - 1]):
        end -= 1
    unread = {line.number for line in run.unread}
    numbered = [
        (index + 1, word)
        for index in range(first, end)
        if index + 1 not in unread
        and (
            index < start
            or page.lines[index].lstrip().startswith("#")
            or _pins_row(page.lines[index]) is not None
        )
        for word in _words(page.lines[index])
    ]
    freeze = read_requirement_lines(numbered, include)
    freeze = replace(
        freeze, unread=tuple(sorted((*freeze.unread, *run.unread), key=lambda line: line.number))
    )
    typed = not fenced and _bare(page.lines[start]) != page.lines[start].strip()
    if freeze.kind == "record" and (run.cut or typed or is_filtered(page, first)):
        freeze = replace(freeze, kind="partial")
    return _listing(freeze, first, end) if run.rows else None


def read_named_file(page: Page, start: int, end: int, include: Include) -> Listing:
    """A block that the report calls a requirements file, where even bare names are packages."""
    return _listing(read_requirement_lines(enumerate(page.lines[start:end], start + 1), include), start, end)


def _listing(freeze: Freeze, start: int, end: int) -> Listing:
    return Listing(freeze, Trust.COMMAND if freeze.kind == "request" else Trust.INVENTORY, start, end)


def read_tree(page: Page, start: int) -> Listing | None:
    """pipdeptree, uv tree, uv pip tree, and poetry show --tree."""
    if not _tree_row(page.lines[start]):
        return None
    near = page.lines[start : min(start + 12, page.block_at(start).end)]
    in_uv_form = re.fullmatch(rf"{NAME} v{VERSION}", near[0].strip()) and "tree" in " ".join(
        page.before(start, 2)
    )
    if not in_uv_form and not any(_TREE_SIGN.search(line) for line in near):
        return None
    run = take_run(page, start, _tree_row)
    above = " ".join(page.before(start, 3))
    root = next(iter(run.entries.values()), None)
    if root and re.search(r"uv tree|Resolved \d+ packages?", above) and "--invert" not in above:
        run.entries[root.name] = as_local(root, None)
    exact = all(entry.version for entry in run.entries.values())
    return listing_of(page, run, Trust.INVENTORY, "record" if exact else "partial")


def _tree_row(line: str) -> list[Entry] | None:
    found = _TREE_ROW.match(line.rstrip())
    if not found:
        return None
    branch, name, installed, version, specifier, _ = found.groups()
    if installed == "?":
        return []
    if specifier:
        entry = read_requirement(name + specifier.strip()) or Entry(normalise(name))
        return [entry] if branch.strip() else None
    return [Entry(normalise(name), installed or version)]


def _bare(line: str) -> str:
    decoration = _DECORATION.match(line)
    return line[decoration.end() if decoration else 0 :].rstrip().rstrip("`")


def _words(line: str) -> list[str]:
    """The line's requirements: one as a rule, or all of a freeze that lost its line breaks."""
    text = _bare(line)
    if " " not in text or text.startswith("#") or " #" in text[:80] or ";" in text[:80]:
        return [text]
    pins = list(_PIN_WORD.finditer(text))
    if len(pins) < 2 or ", " in text[pins[0].start() : pins[1].start()]:
        return [text]
    words = _WORD.findall(text, pins[0].start())
    label = text[: pins[0].start()].strip(" `*")
    is_list = (
        len(pins) >= 0.7 * len(words) and (not label or label.endswith(":")) and " install " not in label
    )
    return words if is_list else [text]


def _is_strong(line: str) -> bool:
    return bool(_STRONG.match(_words(line)[0]))


def _pins_row(line: str) -> list[Entry] | None:
    words = _words(line)
    if len(words) > 1:
        return [entry for entry in map(read_requirement, words) if entry]
    text = words[0].partition(" #")[0].removesuffix("\\").strip()
    if text.startswith("--hash") or (text.startswith("-") and re.fullmatch(OPTION, text)):
        return []
    entry = None if text.startswith("#") else read_requirement(text)
    if entry is None or (
        entry.url and entry.origin != "vcs" and not entry.version and not _STRONG.match(text)
    ):
        return None
    return [entry] if entry.url or text[0].isalpha() or entry.version else None


def _is_prose_word(line: str) -> bool:
    text = _bare(line)
    return not text or (text.isalpha() and text.lower() not in POPULAR and text[0].isupper())


def _belongs_above(page: Page, index: int, fenced: bool) -> bool:
    line = page.lines[index]
    if line.startswith("# Editable") or (fenced and line.startswith("#") and "ython" in line):
        return True
    if (
        re.fullmatch(rf"{NAME} ?=\S*", line.strip())
        and _pins_row(line) is None
        and not re.search(r"=\d", line)
    ):
        return True  # a damaged first row, to be reported
    if index in page.code or _is_strong(line) or (not fenced and _is_prose_word(line)):
        return False
    return bool(line.strip()) and _pins_row(line) is not None
