"""The pieces of code and the named files in a report."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from reprorun.intake.imports import parse
from reprorun.intake.page import POST_BREAK, Block, Page, command_of
from reprorun.intake.scripts.code import code_extent, dedent, is_magic, is_output, is_program
from reprorun.intake.scripts.filenames import (
    commented_name,
    is_environment_file,
    is_library_source,
    labelled_name,
    name_in,
)
from reprorun.intake.scripts.transcripts import FIRST_PROMPT, Input, as_plain_python, as_script, read_inputs
from reprorun.intake.shell import Command

_UNFENCED_START = re.compile(
    r"\n[ \t]{0,12}+(?:import \w|from [\w.]++ import |(?:async )?def \w|class \w|@\w|print\("
    r"|[A-Za-z_][\w.]*+ = |for \w[^\n]{0,200}:\n|try:\n|with \w[^\n]{0,200}:\n)"
)
_PROMPT_LINE = re.compile(r"\n[ \t]{0,12}+(?:>>>|In ?\[[\d ]*+\]:)")
_CAT = (
    re.compile(r"cat [^\n]*"),
    re.compile(r">type [^\n]*"),
    re.compile(r"<<-? ?['\"]?[A-Z][^\n]*"),
    re.compile(r"%%writefile [^\n]*"),
)
_INLINE = re.compile(r"`((?:import|from) [\w.]+[^`\n]*)`")
_OTHER_LANGUAGES = re.compile(
    r"(?i)(?:c|c\+\+|cpp|rust|rs|go|java|js|javascript|ts|typescript|sql|r|julia|diff|patch|dockerfile"
    r"|cython|toml|ini)\b"
)
_MOST = 200
_TRANSCRIPT_GAP = 200
_SURE_SIGN = re.compile(
    r"\n[ \t]{0,12}+(?:import \w|from [\w.]++ import |(?:async )?def \w|class \w|print\()"
)
_SIGN_REACH = 100


@dataclass(frozen=True)
class Snippet:
    text: str
    start: int
    end: int
    name: str | None = None
    inputs: tuple[Input, ...] = ()  # for a transcript
    options: tuple[str, ...] = ()  # the interpreter's, for python -c
    inline: bool = False

    @property
    def is_python(self) -> bool:
        return self.name is None or self.name.endswith(".py")


def find_snippets(page: Page, commands: Sequence[Command]) -> list[Snippet]:
    """Snippets in the order of the page. Their lines are added to `page.code`."""
    found: list[Snippet] = []
    for snippets in (
        _shell_files(page),
        _one_liners(commands),
        _transcripts(page),
        _fenced(page),
        _unfenced(page),
    ):
        for snippet in islice(snippets, _MOST):
            found.append(snippet)
            _mask(page, snippet)
    if not any(snippet.is_python for snippet in found):
        for index, match in islice(page.find(_INLINE), _MOST):
            found += [Snippet(match[1] + "\n", index, index + 1, inline=True)] if parse(match[1]) else []
    return sorted(found, key=lambda snippet: snippet.start)


def _mask(page: Page, snippet: Snippet) -> None:
    if snippet.inputs:
        lines = [
            (index, line)
            for item in snippet.inputs
            for index, line in zip(item.indexes, item.lines, strict=True)
        ]
    elif snippet.inline or is_environment_file(snippet.name or ""):
        return
    else:
        lines = [(index, page.lines[index]) for index in range(snippet.start, snippet.end)]
    for index, line in lines:
        if install := re.match(r"\s*(?:[!%]|# ?[$!]? ?)?((?:uv )?(?:pip3?|conda|mamba) install .*)", line):
            page.installs[index] = install[1]
        page.code.add(index)


def _shell_files(page: Page) -> Iterator[Snippet]:
    """Here-documents, `%%writefile` cells, and what `cat NAME` printed."""
    done = 0
    for index in sorted({index for pattern in _CAT for index, _ in page.find(pattern)}):
        line, end = page.lines[index][:300], page.block_at(index).end
        if index < done:
            continue
        name = name_in(line) or None
        marker = re.search(r"<<-? ?['\"]?([A-Z]+)", line)
        if marker and (name or "python" in line):
            done = next(
                (stop for stop in range(index + 1, end) if page.lines[stop].strip("> ") == marker[1]), end
            )
        elif name and line.startswith("%%writefile") and page.block_at(index).fenced:
            done = end
        elif name and re.fullmatch(r"(?:cat|type) \S+", command_of(line) or ""):
            done = next(
                (
                    stop
                    for stop in range(index + 1, end)
                    if (command_of(page.lines[stop]) is not None and not is_magic(page.lines[stop]))
                ),
                end,
            )
            if name.endswith(".py") and done > index + 1:
                done = code_extent(page.lines, index + 1, done, fenced=page.block_at(index).fenced)
        else:
            continue
        yield Snippet(_source(page, index + 1, done), index + 1, done, name)


def _one_liners(commands: Sequence[Command]) -> Iterator[Snippet]:
    for command in commands:
        words = command.words
        if "-c" in words[1:-1] and "-m" not in words[: words.index("-c")]:
            place = words.index("-c")
            text = dedent(words[place + 1].split("\n"))
            yield Snippet(
                text,
                command.start,
                command.end,
                options=words[1:place],
                inline=command.end == command.start + 1,
            )


def _transcripts(page: Page) -> Iterator[Snippet]:
    spans: list[list[int]] = []
    for index, _ in page.find(_PROMPT_LINE):
        if not FIRST_PROMPT.match(page.lines[index]) or _is_in_docstring(page, index):
            continue
        if spans and _same_session(page, spans[-1][1], index):
            spans[-1][1] = index
        else:
            spans.append([index, index])
    for place, (start, last) in enumerate(spans):
        following = spans[place + 1][0] if place + 1 < len(spans) else len(page.lines)
        inputs = read_inputs(
            page.lines, start, min(page.block_at(start).end, last + _TRANSCRIPT_GAP, following)
        )
        # Some people mark a script's output with >>>.
        if any(
            parse("\n".join(item.lines).strip()) and re.search(r"[(=]|import", item.lines[0] + item.lines[-1])
            for item in inputs
        ) and not _follows_code(page, start):
            yield Snippet(as_script(inputs), start, inputs[-1].indexes[-1] + 1, inputs=tuple(inputs))


def _is_in_docstring(page: Page, index: int) -> bool:
    if not page.lines[index].startswith((" ", "\t")):
        return False
    above = "\n".join(page.lines[max(page.block_at(index).start, index - 60) : index])
    return bool(above.count('"""') % 2 or above.count("'''") % 2)


def _follows_code(page: Page, start: int) -> bool:
    block = page.block_at(start)
    return block.fenced and any(
        line.startswith(("import ", "from ")) for line in page.lines[block.start : start][:50]
    )


def _same_session(page: Page, last: int, index: int) -> bool:
    between = page.lines[last + 1 : index]
    if page.block_at(last) != page.block_at(index) or len(between) > _TRANSCRIPT_GAP:
        return False
    return not any(
        line == POST_BREAK or re.match(r"Python \d\.\d+\.\d+.* [(|]|\$ i?python|###", line)
        for line in between
    )


def _fenced(page: Page) -> Iterator[Snippet]:
    for block in page.blocks:
        lines = range(block.start, block.end)
        if not block.fenced or not page.code.isdisjoint(lines[:3]):
            continue
        marks = [(index, name) for index in lines if (name := commented_name(page.lines[index]))]
        first = next(
            (index for index in lines if page.lines[index].strip()[:2] not in ("", "#!")), block.start
        )
        above = "".join(page.before(block.start, 1, page.block_at(block.start - 1).start))
        if not marks or marks[0][0] != first:
            marks = [(block.start - 1, name_in(block.info.replace(":", " ")) or labelled_name(above))]
        for (mark, name), (end, _) in zip(marks, [*marks[1:], (block.end, "")], strict=True):
            if is_library_source(name, above):
                page.code.update(range(mark + 1, end))
            else:
                yield from _in_fence(page, block, mark + 1, end, name or None)


def _in_fence(page: Page, block: Block, start: int, end: int, name: str | None) -> Iterator[Snippet]:
    first = next((index for index in range(start, end) if page.lines[index].strip()), None)
    if first is None:
        yield from [Snippet("", start, end, name)] if name else []
        return
    if is_output(page.lines[first].strip()):
        return
    code = _code_in(page, block, first, end)
    if name and name.endswith(".py"):
        whole = _source(page, first, end)
        if code or parse(whole):
            yield Snippet(code.text, start, code.end, name) if code else Snippet(whole, start, end, name)
    elif name and not (code and parse(code.text) and is_program(code.text)):
        yield Snippet(_source(page, first, end), start, end, name)
    elif code:
        yield replace(code, start=start)


def _is_test_output(page: Page, stop: int) -> bool:
    return any(re.match(r"\s*E {3}|> {3}", line) for line in page.lines[stop : stop + 3])


def _unfenced(page: Page) -> Iterator[Snippet]:
    """Code among prose, and code that follows other lines in a fence."""
    done = 0
    signs = [index for index, _ in page.find(_SURE_SIGN)]
    for index, _ in page.find(_UNFENCED_START) if signs else ():
        place = bisect_left(signs, index)
        if (
            index < done
            or place == len(signs)
            or signs[place] - index > _SIGN_REACH
            or not _may_start(page, index)
        ):
            continue
        block = page.block_at(index)
        start, end = index, code_extent(page.lines, index, block.end, fenced=False)
        done = max(end, index + 1)
        if signs[place] >= end or _is_test_output(page, end):
            continue
        while start > block.start and start - 1 not in page.code and _is_preamble(page.lines, start - 1):
            start -= 1
        if is_program(text := as_plain_python(_source(page, start, end))):
            name = commented_name(page.lines[start]) or labelled_name("".join(page.before(start, 1)))
            yield Snippet(text, start, end, name if name.endswith(".py") else None)


def _is_preamble(lines: Sequence[str], index: int) -> bool:
    line = lines[index].strip()
    if not line:
        return index > 0 and lines[index - 1].strip() == "# ///"
    return (line.startswith("#") and not line.startswith("##")) or line.startswith(("!pip", "%pip"))


def _source(page: Page, start: int, end: int) -> str:
    """The lines as pasted, unless they are code that only parses once cleaned."""
    pasted, cleaned = dedent(page.verbatim(start, end)), dedent(page.lines[start:end])
    return (
        cleaned
        if pasted != cleaned and not parse(pasted) and parse(cleaned) and is_program(cleaned)
        else pasted
    )


def _code_in(page: Page, block: Block, start: int, end: int) -> Snippet | None:
    stop = code_extent(page.lines, start, end, fenced=True)
    if stop == start or _is_test_output(page, stop):
        return None
    text = as_plain_python(_source(page, start, stop))
    if parse(text):
        is_code = is_program(text) or (block.info.startswith("py") and " = " in text)
    else:
        starts_as_code = code_extent(page.lines, start, stop, fenced=False) > start
        is_code = starts_as_code and is_program(text) and not _OTHER_LANGUAGES.fullmatch(block.info)
    return Snippet(text, start, stop) if is_code else None


def _may_start(page: Page, index: int) -> bool:
    block, line = page.block_at(index), page.lines[index]
    if block.fenced and (not line.startswith(("import", "from")) or _OTHER_LANGUAGES.fullmatch(block.info)):
        return False
    # Tracebacks, warnings and test failures quote source lines.
    return not re.match(r"File [\"/~]|_{3}|\S+:\d+:|self = ", "".join(page.before(index, 1)))
