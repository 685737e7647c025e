"""The pieces of code and the named files in a report."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from reprorun.intake.code import code_extent, dedent, is_magic, is_output, is_program
from reprorun.intake.imports import parse
from reprorun.intake.page import POST_BREAK, Block, Page, command_of
from reprorun.intake.shell import Command
from reprorun.intake.transcripts import FIRST_PROMPT, Input, as_script, read_inputs, with_helpers

_FILE = (
    r"(?:[\w.~-]{1,60}[/\\]){0,8}(?:[\w.-]{1,80}\.(?:py[ix]?|txt|in|ya?ml|toml|jsonl?|[ct]sv|ini|cfg|conf"
    r"|xml|html?|j2|jinja2?"
    r"|sql|proto|md|rst|lock|env|graphql|dat)|Pipfile|\.env)"
)
_FILE_NAME = re.compile(rf"(?<![\w./\\:-])(/?{_FILE})(?![\w/-]|\.\w)")
_FILE_COMMENT = re.compile(
    rf"(?i)\s*(?:#+|//|--|;)[\s=-]*(?:file(?:name)?: ?|contents? of |in |save as )?`?(/?{_FILE})`?:?[\s=#-]*"
)
_NAMING = re.compile(
    r"(?i)\b(?:save[ds]?|creat\w+|put|file|contents?|contain\w*|given|following|called|named|here|my|this"
    r"|in|with|and|script|is)\b"
)
_NOT_NAMING = re.compile(
    r"(?i)\b(?:output|traceback|error|prints?|gives|result|log|line \d+)\b|python3? |pytest |pip install"
)
_ENVIRONMENT_FILE = re.compile(
    r"(?i)requirements|constraints|freeze|environment|\.lock$|pylock|pyproject|pipfile|\.in$|(?:good|bad"
    r"|work|fail|brok|old|new|before|after|base|dev|pip|conda|env)[\w-]*\.(?:txt|ya?ml)$"
)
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


def safe_name(name: str) -> str:
    """A name that stays inside the script's folder."""
    parts = [part for part in name.replace("\\", "/").split("/") if part != "."]
    return parts[-1] if {"", "..", "~"} & set(parts) else "/".join(parts)


def _mask(page: Page, snippet: Snippet) -> None:
    if snippet.inputs:
        lines = [
            (index, line)
            for item in snippet.inputs
            for index, line in zip(item.indexes, item.lines, strict=True)
        ]
    elif snippet.inline or (not snippet.is_python and _ENVIRONMENT_FILE.search(snippet.name or "")):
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
        named = _FILE_NAME.search(line)
        name = safe_name(named[1]) if named else None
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
        if not block.fenced or any(
            index in page.code for index in range(block.start, min(block.end, block.start + 3))
        ):
            continue
        lines = range(block.start, block.end)
        marks = [
            (index, safe_name(found[1]))
            for index in lines
            if len(page.lines[index]) < 200 and (found := _FILE_COMMENT.fullmatch(page.lines[index]))
        ]
        first = next(
            (
                index
                for index in lines
                if page.lines[index].strip() and not page.lines[index].startswith("#!")
            ),
            block.start,
        )
        if not marks or marks[0][0] != first:
            marks = [(block.start - 1, _block_name(page, block))]
        for (mark, name), (end, _) in zip(marks, [*marks[1:], (block.end, "")], strict=True):
            yield from _in_fence(page, block, mark + 1, end, name or None)


def _block_name(page: Page, block: Block) -> str:
    if named := _FILE_NAME.search(block.info.replace(":", " ")):
        return safe_name(named[1])
    above = page.before(block.start, 1, page.block_at(block.start - 1).start)
    return _label_name(above[0]) if above else ""


def _label_name(line: str) -> str:
    names = _FILE_NAME.findall(line)
    if not names:
        return ""
    rest = line.replace(names[-1], "")
    is_label = len(re.findall(r"[A-Za-z]+", rest)) <= 2
    ends_with_name = not re.search(r"[A-Za-z]", line.rpartition(names[-1])[2])
    if _NOT_NAMING.search(rest) and not re.search(r"(?i)\bsave|\bcreate", rest):
        return ""
    is_named = is_label or (_NAMING.search(rest) and (len(set(names)) == 1 or ends_with_name))
    return safe_name(names[-1]) if is_named else ""


def _in_fence(page: Page, block: Block, start: int, end: int, name: str | None) -> Iterator[Snippet]:
    first = next((index for index in range(start, end) if page.lines[index].strip()), None)
    if first is None:
        yield from [Snippet("", start, end, name)] if name else []
        return
    if _OTHER_LANGUAGES.fullmatch(block.info) and not parse(_source(page, first, end)) and not name:
        return
    stop = first if is_output(page.lines[first].strip()) else code_extent(page.lines, first, end, fenced=True)
    text = with_helpers(_source(page, first, stop))
    is_code = (
        stop > first
        and is_program(text)
        and not _is_test_output(page, stop)
        and (parse(text) is not None or _starts_as_code(page, first, stop))
    )
    if (
        name
        and not name.endswith(".py")
        and not (is_code and parse(text) and re.search(r"(?m)^(?:import|from|print)\b", text))
    ):
        if not is_output(page.lines[first].strip()):
            yield Snippet(_source(page, first, end), start, end, name)
    elif name and name.endswith(".py") and (is_code or parse(_source(page, first, end))):
        yield Snippet(text if is_code else _source(page, first, end), start, stop if is_code else end, name)
    elif is_code or (block.info.startswith("py") and stop > first and parse(text) and " = " in text):
        yield Snippet(text, start, stop)


def _starts_as_code(page: Page, first: int, stop: int) -> bool:
    return code_extent(page.lines, first, stop, fenced=False) > first


def _is_test_output(page: Page, stop: int) -> bool:
    return any(re.match(r"\s*E {3}|> {3}", line) for line in page.lines[stop : stop + 3])


def _unfenced(page: Page) -> Iterator[Snippet]:
    """Code among prose, and code that follows other lines in a fence."""
    done = 0
    signs = [index for index, _ in page.find(_SURE_SIGN)]
    for index, _ in page.find(_UNFENCED_START) if signs else ():
        place = bisect_left(signs, index)
        if index < done or place == len(signs) or signs[place] - index > _SIGN_REACH:
            continue
        block, line = page.block_at(index), page.lines[index]
        is_quoted_source = line[0] in " \t" and re.match(
            r"\s*(?:File |_{3}|\S+:\d+:|self = )", "".join(page.before(index, 1))
        )
        if is_quoted_source or (
            block.fenced
            and (
                line[0] in " \t"
                or not line.startswith(("import", "from"))
                or _OTHER_LANGUAGES.fullmatch(block.info)
            )
        ):
            continue
        end = code_extent(page.lines, index, block.end, fenced=False)
        done = max(end, index + 1)
        start = index
        while start > block.start and start - 1 not in page.code and _is_preamble(page.lines, start - 1):
            start -= 1
        text = with_helpers(_source(page, start, end))
        if (
            end > index
            and re.search(r"(?m)^(?:import|from|def|class|async)\b|print\(", text)
            and is_program(text)
            and not _is_test_output(page, end)
        ):
            commented = _FILE_COMMENT.fullmatch(page.lines[start][:200])
            name = safe_name(commented[1]) if commented else _label_name("".join(page.before(start, 1)))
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
