"""The commands in a report: what was installed, and how Python was run."""

import itertools
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reprorun.intake.listings.conda import conda_spec
from reprorun.intake.listings.listing import Listing, Trust
from reprorun.intake.page import Page, command_of
from reprorun.intake.reqfile import Include, read_requirement_lines
from reprorun.intake.requirements import read_requirement
from reprorun.model.report import Freeze

_INSTALL = re.compile(r" (?:install|add|create|--with)\b[^\n]*")
_RUN = re.compile(r"py(?<![\w.-]py)(?:thon[\d.]*+t?(?:\.exe)?|\.?test|py3?)?(?: [^\n]*|(?=[\n`]))")
_PYTHON = re.compile(r"(?:.*[/\\])?(?:python[\d.]*t?|pypy3?|py)(?:\.exe)?")
_START = re.compile(
    r"\s*(?:- (?:run: )?|run: |\d+\. |\+ )?(?=(?:\w+=\S+ )*(?:sudo )?\S*(?:pip[\d.x]*|python[\d.]*|py"
    r"|pytest|uv|conda|mamba|poetry|pdm|pipenv|cd|source)(?:\.exe)?(?: |$))"
)
_WITH_VALUE = frozenset(
    (
        "-i",
        "--index-url",
        "--extra-index-url",
        "-f",
        "--find-links",
        "-r",
        "--requirement",
        "-c",
        "--constraint",
        "-e",
        "--editable",
    )
)
_SKIPPED_VALUE = re.compile(
    r"-[tnpcC]|--(?:target|prefix|root|python(?:-version)?|name|channel|file|group|platform|no-binary"
    r"|only-binary|trusted-host"
    r"|upgrade-strategy|progress-bar|timeout|cache-dir|config-settings|exclude-newer|index-strategy"
    r"|source|index|proxy|torch-backend)"
)
_LONGEST = 200


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    start: int
    end: int


def read_installs(page: Page, include: Include) -> Iterator[Listing]:
    in_code = [
        command
        for index, text in page.installs.items()
        for command in _simple_commands(_words(text) or [], index, index + 1)
    ]
    for command in [*_commands(page, _INSTALL), *in_code]:
        words = command.words
        pairs = list(itertools.pairwise(words))
        place = next((place for place, (tool, verb) in enumerate(pairs) if _installer(tool, verb)), None)
        if place is None:
            wanted = [
                part
                for option, value in pairs
                if option == "--with"
                for part in re.split(r",(?=[A-Za-z])", value)
            ]
            freeze = _pip_arguments(wanted, command, include)
        elif words[place].endswith(("conda", "mamba")):
            freeze = _conda_arguments(words[place + 2 :])
        else:
            freeze = _pip_arguments(
                [re.sub(r"^([\w.-]+)@(?=\d)", r"\1==", word) for word in words[place + 2 :]], command, include
            )
        if freeze.entries or freeze.python:
            yield Listing(replace(freeze, kind="partial"), Trust.COMMAND, command.start, command.end)


def python_commands(page: Page) -> Iterator[Command]:
    """Each run of Python or pytest, with `python` as its first word."""
    for command in _commands(page, _RUN):
        for place, word in enumerate(command.words[:8]):
            rest = command.words[place + 1 :]
            if word in ("install", "add", "create", "grep", "show", "which"):
                break
            if word in ("pytest", "py.test") or _PYTHON.fullmatch(word):
                rest = rest[1:] if word == "py" and rest and re.fullmatch(r"-3[\d.]*", rest[0]) else rest
                yield replace(
                    command, words=("python", *(("-m", "pytest") if "test" in word[-4:] else ()), *rest)
                )
                break


def _installer(tool: str, verb: str) -> bool:
    if verb == "add":
        return tool in ("uv", "poetry", "pdm", "rye")
    return (verb == "install" and bool(re.search(r"(?:pip[\d.]*|pipenv)(?:\.exe)?$", tool))) or (
        verb in ("install", "create") and tool.endswith(("conda", "mamba"))
    )


def _commands(page: Page, gate: re.Pattern[str]) -> Iterator[Command]:
    done = 0
    for index, _ in page.find(gate):
        if index < done:
            continue
        done = index + 1
        line = page.lines[index]
        typed = command_of(line)
        if (
            typed is None
            and (start := _START.match(line))
            and (page.block_at(index).fenced or not _is_sentence(line))
        ):
            typed = line[start.end() :]
        if typed is not None:
            words, done = _split(page, index, typed)
            yield from _simple_commands(words, index, done)
        elif "`" in line:
            for span in re.findall(r"`([^`]+)`", line):
                yield from _simple_commands(_words(command_of(span) or span) or [], index, index + 1)
        elif inline := re.search(
            r"(?:[Rr]un|with|via) (python3? [\w./-]+\.py|pip install(?: [\w.\[\]-]+==[\w.+]*\w)+)", line
        ):
            yield Command(tuple(inline[1].split()), index, index + 1)


def _is_sentence(line: str) -> bool:
    words = re.sub(r"\"[^\"]*\"?|'[^']*'?|#.*", "", line[:1000]).split()
    return any(
        word in ("the", "is", "and", "but", "it", "then", "to", "fails", "works", "with", "does")
        for word in words
    )


def _split(page: Page, index: int, text: str) -> tuple[list[str], int]:
    """The command's words, over as many lines as its quotes and backslashes take."""
    last = min(page.block_at(index).end, index + _LONGEST)
    for end in range(index + 1, last + 1):
        words = None if text.endswith("\\") else _words(text)
        if words is not None:
            return words, end
        if end == last or not (text.endswith("\\") or " -c " in text[:200]):
            break
        text = text[:-1] + " " + page.lines[end] if text.endswith("\\") else f"{text}\n{page.lines[end]}"
    return [], index + 1


def _words(text: str) -> list[str] | None:
    if len(text) > 20_000 or not any(mark in text for mark in "\"';|&"):
        return text.partition(" #")[0].split()
    if text.count('"') == 1 and "'" not in text.partition('"')[0]:
        return None
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";|&")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        return None
    return words[: words.index("#")] if "#" in words else words


def _simple_commands(words: list[str], start: int, end: int) -> Iterator[Command]:
    current: list[str] = []
    for word in [*words, ";"]:
        if word in (";", "&&", "||", "|", "&") or re.match(r"\d?>", word):
            yield Command(tuple(current), start, end)
            current = []
        else:
            current.append(word)


def _pip_arguments(words: list[str], command: Command, include: Include) -> Freeze:
    lines = []
    remaining = iter(words)
    for word in remaining:
        if word in _WITH_VALUE:
            lines.append(f"{word} {next(remaining, '')}")
        elif _SKIPPED_VALUE.fullmatch(word):
            next(remaining, None)
        elif word.partition("=")[0] in _WITH_VALUE or (not word.startswith("-") and read_requirement(word)):
            lines.append(word)
    # A file that the report does not hold is no line of a listing.
    return replace(read_requirement_lines(((command.start + 1, line) for line in lines), include), unread=())


def _conda_arguments(words: tuple[str, ...]) -> Freeze:
    specs = [
        word
        for before, word in zip(("", *words), words, strict=False)
        if not _SKIPPED_VALUE.fullmatch(before)
    ]
    entries = {entry.name: entry for spec in specs if spec[:1] != "-" for entry in conda_spec(spec) or ()}
    python = entries.pop("python", None)
    return Freeze(tuple(entries.values()), python=python.version if python else None)
