"""Requirements files and pip freezes: options, comments, continued lines and includes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from reprorun.intake.locations import guess_name, with_unstamped_builds
from reprorun.intake.modules import normalise
from reprorun.intake.requirements import read_requirement
from reprorun.model.report import Entry, Freeze, FreezeKind, UnreadLine

# Reads the file that a -r or -c line names; None when there is no such file to read.
Include = Callable[[str], Freeze | None]

OPTION = (
    r"(-[ifrc]|--(?:(?:extra-)?index-url|find-links|requirement|constraint|trusted-host|no-binary|only-binary"
    r"|use-feature))(?:[ =]+|(?<=-[ifrc])(?![\w.-]+==))(\S+)|--(?:pre|no-index|prefer-binary|require-hashes)"
)
# What only a build of conda or of the reporter's project puts in a freeze.
_FROZEN = ("conda", "vcs", "archive", "local")


def no_include(path: str) -> None:
    return None


def read_clean_file(text: str, include: Include = no_include) -> Freeze | None:
    """The text as one requirements file, or None when anything else is in it."""
    reader = _Reader(include)
    for _, line in _logical_lines(enumerate(text.splitlines(), 1)):
        if (
            line.startswith(("http", "/"))
            and not line.endswith((".whl", ".gz", ".zip"))
            and "://" in line[:9]
        ):
            return None
        if not reader.read(line) or reader.contradicted:
            return None
    freeze = reader.freeze()
    return replace(freeze, python=freeze.python or _python_of_wheels(freeze.entries))


def read_requirement_lines(lines: Iterable[tuple[int, str]], include: Include = no_include) -> Freeze:
    """Numbered lines as a requirements file; those that cannot be read are listed in `unread`."""
    reader = _Reader(include)
    for number, line in _logical_lines(lines):
        if not reader.read(line) or reader.contradicted:
            reader.unread.append(UnreadLine(number, line[:200]))
            reader.contradicted = False
    return reader.freeze()


def kind_of(entries: Sequence[Entry]) -> FreezeKind:
    return "record" if all(entry.version or entry.origin in _FROZEN for entry in entries) else "request"


def _logical_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    held: list[str] = []
    first = 0
    for number, raw in lines:
        line = raw.strip().replace("\t", " ")
        if not line.startswith("#"):
            line = line.partition(" #")[0].rstrip()
        first = first if held else number
        if line.endswith("\\") and not line.startswith("#"):
            held.append(line[:-1].strip())
        elif line or held:
            yield first, " ".join([*held, "" if held and line.startswith("#") else line]).strip()
            held = []
    if held:
        yield first, " ".join(held)


class _Reader:
    def __init__(self, include: Include) -> None:
        self.include = include
        self.entries: dict[tuple[str, str | None], Entry] = {}
        self.constraints: list[Entry] = []
        self.indexes: list[str] = []
        self.find_links: list[str] = []
        self.unread: list[UnreadLine] = []
        self.python: str | None = None
        self.editable: tuple[str, str] | None = None
        self.contradicted = False

    def read(self, line: str) -> bool:
        if line.startswith("#"):
            self._comment(line)
            return True
        if line.startswith("-") and (option := re.fullmatch(OPTION, line)):
            return self._option(option[1] or "", option[2] or "")
        entry = read_requirement(line)
        if entry is None:
            return False
        if self.editable and line.startswith("-e"):
            entry = replace(entry, name=self.editable[0], version=self.editable[1])
        self.editable = None
        if not entry.name:
            entry = replace(entry, name=guess_name(entry.url or ""))
        if entry.name == "python" and entry.version:
            self.python = entry.version
        elif entry.name:
            self._add(entry)
        return bool(entry.name)

    def freeze(self) -> Freeze:
        wanted = {name for name, _ in self.entries}
        for constraint in self.constraints:
            if constraint.name in wanted and (constraint.name, constraint.marker) in self.entries:
                self._add(constraint)
        entries = with_unstamped_builds(list(self.entries.values()))
        return Freeze(
            entries,
            kind=kind_of(entries),
            python=self.python,
            indexes=tuple(self.indexes),
            find_links=tuple(self.find_links),
            unread=tuple(self.unread),
        )

    def _comment(self, line: str) -> None:
        if "Editable" in line and (found := re.search(r"\(([\w.-]+)===?([^\s)]+)\)", line)):
            self.editable = normalise(found[1]), found[2]
        elif "ython" in line and not self.python:
            found = re.search(r"(?i)(?:^#\s*|with |--)python(?:[ -]version)?[ :=]+(3\.\d+(?:\.\d+)?)\b", line)
            self.python = found[1] if found else None

    def _option(self, option: str, value: str) -> bool:
        if option in ("-i", "--index-url", "--extra-index-url"):
            self.indexes.append(value)
        elif option in ("-f", "--find-links"):
            self.find_links.append(value)
        elif option in ("-r", "--requirement", "-c", "--constraint"):
            included = self.include(value)
            if included is None:
                return False
            self.indexes += included.indexes
            self.find_links += included.find_links
            self.unread += [replace(line, text=f"{line.text} (in {value})") for line in included.unread]
            if option in ("-c", "--constraint"):
                self.constraints += included.entries
            else:
                for entry in included.entries:
                    self._add(entry)
        return True

    def _add(self, entry: Entry) -> None:
        key = entry.name, entry.marker
        earlier = self.entries.get(key)
        if earlier is None:
            self.entries[key] = entry
        elif _is_exact(earlier) and _is_exact(entry):
            self.contradicted |= (earlier.version, earlier.url) != (entry.version, entry.url)
        else:
            kept = entry if _is_exact(entry) else earlier
            ranges = dict.fromkeys(filter(None, f"{earlier.specifier},{entry.specifier}".split(",")))
            self.entries[key] = replace(
                kept,
                specifier="" if _is_exact(kept) else ",".join(ranges),
                extras=tuple(dict.fromkeys(earlier.extras + entry.extras)),
            )


def _is_exact(entry: Entry) -> bool:
    return bool(entry.version or entry.url)


def _python_of_wheels(entries: Sequence[Entry]) -> str | None:
    urls = " ".join(entry.url for entry in entries if entry.url and not entry.marker)
    found = re.search(r"-cp3(\d\d?)-cp3", urls) if "-cp3" in urls else None
    return f"3.{found[1]}" if found else None
