"""Version dumps: the `name: version` lines of show_versions, collect_env, bug templates and pip show."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from reprorun.intake.listings.listing import Listing, Trust, as_local, keep, partial
from reprorun.intake.listings.logs import dashed_entries
from reprorun.intake.modules import normalise
from reprorun.intake.page import POST_BREAK, Page, command_of
from reprorun.intake.roles import line_role
from reprorun.intake.vocabulary import pinned_package, stated_package
from reprorun.model.report import Entry

_PAIR = re.compile(
    r"(?:[\s>*+#-]|[^\x00-\x7f\w])*+(?:\d+\. |\[[x ]\] )?([`*_'\"]*[A-Za-z][^:=\n]{0,70}?)\s*(?::|=(?!=)"
    r"|\.{3,}+| - |(?<=[Vv]ersion) (?=v?\d))[\s*_]*+(.*)"
)
_VALUE = re.compile(
    r"[`'\"(]*(?:[Vv]ersion:? |==? ?|[Vv])?(\d+(?:\.\w+)+(?:[+-][\w.]+)?|\d+(?=$))[`'\"*),.}]*(?:\s+(.*))?"
)
_KEY_NOISE = re.compile(
    r"(?i)\([^)]*\)|\[[^\]]*\]|\.?__version__|[`*'\"?]|(?:^|[ _.-])(?:versions?|ver\.?)(?: of| used"
    r"| installed| number| info\w*| in use)?\b|^(?:the|your|installed|which|what|python and)\b(?= )"
    r"|(?:are|do) you "
    r"(?:using|use|running)|\b(?:package|library)$"
)
_UNIT = re.compile(r"(?i)(?:[kmgt]i?b|[mg]hz|[mun]?s|sec\w*|min\w*|%|it/s|bytes)\b|[-+*/] ?\d")
_REACH = 30
_IN_ONE_LINE = re.compile(r"(?<!\S)([A-Za-z][\w.-]{0,60}+) *+: ++(?=(\S++))")
_ANOTHER = re.compile(r"[\w-]['\"]? ?[:=]? ['\"]?v?\d+\.\d")
_MEASUREMENT = re.compile(r"\d+|(?:\d+\.){3}\d+|\d+\.\d{3,}")
_SHOWN_FIELD = re.compile(r"\s*(?!Name:)[A-Z][\w -]+:| description | - \S|(?:dependencies|required by|)\s*$")


@dataclass(frozen=True)
class _Row:
    index: int
    entry: Entry
    sure: bool


def read_dump(page: Page, start: int, known: Collection[str]) -> Listing | None:
    """A dump goes on over its headings and rows about the machine, until its names start again."""
    if not _rows(page, start, known):
        return None
    rows: list[_Row] = []
    seen: dict[str, str | None] = {}
    for index in range(start, page.block_at(start).end):
        found = _rows(page, index, known)
        if rows and (_ends_dump(page, index, bool(found)) or index - rows[-1].index > _REACH):
            break
        if any(
            row.entry.name in seen
            and (row.entry.name == rows[0].entry.name or seen[row.entry.name] != row.entry.version)
            for row in found
        ):
            break
        rows += found
        seen.update((row.entry.name, row.entry.version) for row in found)
    typed = len(rows) < 5 and not page.block_at(start).fenced
    entries: dict[str, Entry] = {}
    for row in _believed(page, rows):
        # In a few typed rows, "docker" is the engine; in a long dump it is the package.
        if not typed or row.entry.name in known or stated_package(row.entry.name):
            keep(entries, replace(row.entry, rough=True) if typed else row.entry)
    return partial(entries.values(), Trust.TYPED if typed else Trust.DUMP, start, rows[-1].index + 1)


def read_pip_show(page: Page, start: int) -> Listing | None:
    head = "\n".join(line.strip() for line in page.lines[start : start + 2])
    found = re.fullmatch(r"(?i)name *: ([\w.-]+)\nversion *: (\d\S*)", head)
    # An environment.yml or a chart has these two keys as well.
    if not found or head.startswith("name:"):
        return None
    entry, end = Entry(normalise(found[1]), found[2]), start + 2
    while end < page.block_at(start).end and _SHOWN_FIELD.match(page.lines[end]):
        key, _, value = page.lines[end].strip().partition(": ")
        entry = as_local(entry, value) if key == "Editable project location" else entry
        end += 1
    return partial([entry], Trust.DUMP, start, end)


def key_name(key: str) -> str | None:
    """The package in a label such as "`torch` version (GPU?)"."""
    label = " ".join(_KEY_NOISE.sub(" ", key.strip("_* ") if key[0] in "_*" else key).split())
    return stated_package(label) if re.fullmatch(r"[\w.-]+(?: [\w-]+){0,2}", label, re.ASCII) else None


def _rows(page: Page, index: int, known: Collection[str]) -> list[_Row]:
    line = page.lines[index]
    if index in page.code:
        return []
    if line.count(": ") > 4 and not re.search(r"\d, ", line) and len(pairs := _IN_ONE_LINE.findall(line)) > 4:
        return [row for key, value in pairs for row in _pair(index, key, value, known)]
    pair = _PAIR.fullmatch(line.rstrip()) if len(line) < 1000 else None
    return _pair(index, pair[1], pair[2], known) if pair else []


def _believed(page: Page, rows: list[_Row]) -> list[_Row]:
    """A row such as `tabulate: 0.9` could be any measurement, so it needs a sure row in its paragraph."""
    paragraphs: list[list[_Row]] = []
    for row in rows:
        between = page.lines[paragraphs[-1][-1].index : row.index] if paragraphs else [""]
        if all(map(str.strip, between)):
            paragraphs[-1].append(row)
        else:
            paragraphs.append([row])
    return [row for group in paragraphs if _is_sure(page, group) for row in group]


def _is_sure(page: Page, rows: list[_Row]) -> bool:
    above = " ".join(page.before(rows[0].index, 2)).lower()
    return any(row.sure for row in rows) or bool(
        re.search(r"versions?\b|environment|dependencies|python:", above)
    )


def _ends_dump(page: Page, index: int, is_row: bool) -> bool:
    line = page.lines[index].strip()
    if is_row or not line:
        return False
    if (
        line == POST_BREAK
        or index in page.code
        or command_of(line) is not None
        or line.startswith(("[pip", "[conda", "###"))
    ):
        return True
    pair = _PAIR.fullmatch(line[:1000])
    if pair and pair[2]:
        return len(re.findall(r"\d\.\d+(?:, | and )|==\d", pair[2])) > 0 and not re.search(r"[(\[]", pair[2])
    return bool(line_role(line) or re.search(r"==|\w\s+v?\d+\.\d+", line.partition("[")[0]))


def _pair(index: int, key: str, value: str, known: Collection[str]) -> list[_Row]:
    if re.search(r"(?i)(?:packages|dependencies|libraries)$", key) and (entries := dashed_entries(value)):
        return [_Row(index, entry, sure=True) for entry in entries]
    found = _VALUE.fullmatch(re.sub(r"^v\S+-g[0-9a-f]+ ", "", value))  # TensorFlow puts `git describe` first
    if not found and not re.fullmatch(r"(?i)installed(?:\. no version.*)?", value):
        return []
    name = key_name(key) or (pinned_package(key) if re.fullmatch(r"[a-z]+", key) else None)
    if name is None:
        return []
    if not found:
        return [_Row(index, Entry(name), sure=name in known)]
    version, rest = found[1].removesuffix(".final.0"), (found[2] or "").partition("(")[0].strip()
    if _UNIT.match(rest) or _ANOTHER.search(rest):
        return []
    if (
        name not in known
        and not name.startswith(("nvidia", "opencv", "types"))
        and _MEASUREMENT.fullmatch(version)
    ):
        return []
    sure = name in known or "ersion" in key or (version.count(".") > 1 and " " not in rest)
    return [
        _Row(
            index,
            Entry(name, version.removesuffix(".x"), rough=name == "opencv-python" or version[-1] == "x"),
            sure and bool(key_name(key)),
        )
    ]
