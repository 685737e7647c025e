"""A pasted text as clean lines and blocks. Line numbers stay those of the paste.

A CommonMark parser does not fit: it takes `>>>` for three quotes, and hides a fence that follows `<details>`.
"""

import html
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

# Stands between an issue's posts. It ends a fence that was left open, and the reach of a post's words.
POST_BREAK = "<!-- next post -->"

PROMPT = re.compile(
    r"\s*(?:\([\w./ -]{1,60}\) ?)?(?:[$%\u276f\u279c\u03bb] |!(?=[a-z])|%(?=pip |conda )|RUN "
    r"|(?:##\[group\])?Run (?=pip|python|uv )"
    r"|(?:PS )?[A-Z]:\\[^>]{0,200}> ?|\[?[\w.-]{1,60}[@:][^$#%>=]{0,120}?(?:\$|(?<=[\w~/\] ])#"
    r"|(?<=[^\d ])%| %|(?<=\d{3})%)(?: |$)"
    r"|~[^\s$]{0,120} ?[$%\u276f] |bash-[\d.]+[$#] )"
)
_ESCAPES = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u200e\u200f\ufeff\ud800-\udfff]"
)
_LOG_PREFIX = re.compile(
    r"\n(?:> )*+(?:(?:[^\t\n]{1,80}+\t[^\t\n]{1,120}+\t)?\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,\d]*+(?:Z"
    r"|[+-]\d\d:?\d\d)?\]?"
    r"(?: \d\d[OE]\+?)?:?|\[?\d\d:\d\d:\d\d[.\d]*+\]?|#\d++ \d++\.\d++|remote:)(?: |(?=\n))"
)
_FENCE = re.compile(
    r"(\s*(?:[-*] |\d+\. )?|.{0,200}?(?::|</summary>|<details>) *)(`{3,}+|~{3,}+|<pre>(?:<code>)?)(.*)"
)
_FENCE_INFO = re.compile(
    r"\s*\{?\.?[\w+#./-]*\}?(?:[: ]\s*(?:\w+=)?[\"']?[\w./-]+\.[a-z]+[\"']?| session| console)?\s*"
)
_TAGS = re.compile(r"</?(?:details|summary|p|br|b|i|strong|em|code|div|sub|tt|li|ul|h\d)(?: [^<>]{0,80}|/)?>")
_QUOTE = re.compile(r" {0,3}(?!>>>)> ?")
_OLD_DIFF = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|< [\w.-]+(?:==|\s+\d| @ )")
_SPACES = ("\u00a0", "\u2002", "\u2003", "\u2009", "\u202f", "\u3000", "\x85", "\u2028", "\u2029")
_IN_STRING = re.compile(r"[^<&`(=]{0,200}+[(=][^<&`\"']{0,200}+[\"'][^`]*$")
_EXAMPLE = re.compile(r" ?[(\[]e\.g\.[^()\[\]]{0,80}[)\]]")
_WRAPPED_URL = re.compile(r" @ *\n[ >]*(\w[\w+]*://\S+)|\n@ (\w[\w+]*://\S+)")


@dataclass(frozen=True)
class Block:
    """The lines inside one fence, or those between two."""

    start: int
    end: int
    fenced: bool = False
    info: str = ""


class Page:
    def __init__(self, text: str) -> None:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        self._pasted, self._cleaned = text.split("\n"), _clean(text)
        self.lines, self.blocks = _Splitter(list(self._cleaned)).split()
        # With a newline before every line, patterns start with a literal, which re finds far faster than ^.
        self.text = "\n" + "\n".join(self.lines) + "\n"
        self.lower = self.text.replace("\u0130", "i").lower()
        self.code: set[int] = set()  # lines of scripts and data files, which say nothing about the report
        self.installs: dict[int, str] = {}  # install commands among those lines, as in a notebook
        self._offsets = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        self._starts = [block.start for block in self.blocks]
        self._breaks = [number for number, _ in self.find(re.compile(f"\n{POST_BREAK}"))]

    def find(
        self, pattern: re.Pattern[str], *, lower: bool = False, within: tuple[int, int] = (0, sys.maxsize)
    ) -> Iterator[tuple[int, re.Match[str]]]:
        """Each match outside code, with the index of its line."""
        for found in pattern.finditer(self.lower if lower else self.text, *within):
            index = bisect_right(self._offsets, found.start()) - 1
            if index < len(self.lines) and index not in self.code:
                yield index, found

    def verbatim(self, start: int, end: int) -> list[str]:
        """Lines with the odd spaces and leading times that they had, which in code or data may be the bug."""
        return [
            self._pasted[index] if self.lines[index] == self._cleaned[index] else self.lines[index]
            for index in range(start, end)
        ]

    def column(self, index: int, position: int) -> int:
        return position - self._offsets[index] - 1

    def block_at(self, index: int) -> Block:
        return self.blocks[bisect_right(self._starts, index) - 1]

    def post_at(self, index: int) -> int:
        return bisect_right(self._breaks, index)

    def before(self, index: int, count: int, floor: int = 0) -> list[str]:
        """The nearest lines with text above `index`, nearest first, back to a heading, code or `floor`."""
        found: list[str] = []
        for number in range(index - 1, max(floor, index - 12, 0) - 1, -1):
            line = self.lines[number].strip()
            if line == POST_BREAK or number in self.code or len(found) == count:
                break
            if line.strip("-=~_*#\u2500 "):
                found.append(line[-400:])
                if line.startswith("##") and not self.block_at(number).fenced:
                    break
        return found

    def after(self, index: int, count: int) -> list[str]:
        """The nearest lines with text from `index` on, in the same post."""
        lines = [line.strip()[:400] for line in self.lines[index : index + count + 8] if line.strip()]
        return (lines[: lines.index(POST_BREAK)] if POST_BREAK in lines else lines)[:count]


def command_of(line: str) -> str | None:
    """What was typed after a shell's prompt, or None for a line with no prompt."""
    prompt = PROMPT.match(line)
    return line[prompt.end() :].strip() if prompt else None


def _clean(text: str) -> list[str]:
    if not text.isascii():
        for space in _SPACES:
            text = text.replace(space, " ")
    if " @" in text or "\n@ " in text:
        text = _WRAPPED_URL.sub(lambda found: f" @ {found[1] or found[2]}\n", text)
    return _LOG_PREFIX.sub("\n", "\n" + _ESCAPES.sub("", text))[1:].split("\n")


class _Splitter:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.blocks: list[Block] = []
        self.start = 0
        self.in_comment = False
        self.in_diff = False

    def split(self) -> tuple[list[str], list[Block]]:
        index = 0
        while index < len(self.lines):
            line = self.lines[index]
            plain = not (
                "<" in line
                or ">" in line
                or "`" in line
                or "~~~" in line
                or "\\" in line
                or "&" in line
                or "e.g" in line
            )
            if plain and not self.in_comment and not self.in_diff and not line[:1].isdigit():
                index += 1
            else:
                index = self._prose(index)
        self.blocks.append(Block(self.start, len(self.lines)))
        return self.lines, self.blocks

    def _prose(self, index: int) -> int:
        line = self.lines[index]
        if line == POST_BREAK:
            self.in_comment = False
            return index + 1
        self.in_diff = bool(_OLD_DIFF.match(line)) or (self.in_diff and line.startswith(("<", ">", "---")))
        line, depth = (line, 0) if self.in_diff else _unquote(line, 8)
        if not self.in_comment and _IN_STRING.match(line):
            self.lines[index] = line
            return index + 1
        line = self._without_comments(line)
        fence = _FENCE.match(line) if "```" in line or "~~~" in line or "<pre>" in line else None
        if fence and (fence[2][0] != "~" or (len(fence[2]) < 5 and not fence[1] and "^" not in line)):
            return self._fence(index, fence, depth)
        line = _TAGS.sub("", line.replace("<br>", " ")) if "<" in line else line
        line = _EXAMPLE.sub("", line) if "e.g" in line else line
        line = (
            re.sub(r"&(?:lt|gt|amp|quot|nbsp|#\d{1,6});", lambda found: _unescape(found[0]), line)
            if "&" in line
            else line
        )
        self.lines[index] = line.replace("\\_", "_") if "\\_" in line and ":\\" not in line else line
        return index + 1

    def _without_comments(self, line: str) -> str:
        kept = []
        for place, part in enumerate(line.split("<!--")):
            self.in_comment |= place > 0
            if self.in_comment:
                _, closed, part = part.partition("-->")
                self.in_comment = not closed
            kept.append(part)
        return "".join(kept)

    def _fence(self, index: int, fence: re.Match[str], depth: int) -> int:
        lead, mark, rest = fence.groups()
        closing = "</pre>" if mark[0] == "<" else mark
        has_info = mark[0] != "<" and bool(_FENCE_INFO.fullmatch(rest))
        start = index + 1 if has_info or not rest.strip() else index
        self.lines[index] = (
            _TAGS.sub("", lead) if start > index else re.sub(r"^py(?:thon)? (?=import |from )", "", rest)
        )
        end = start
        while end < len(self.lines) and self.lines[end] != POST_BREAK:
            line = _unquote(self.lines[end], depth)[0] if depth and end > index else self.lines[end]
            inside, closed = _close(line, closing)
            self.lines[end] = (
                _unescape(inside.replace("</code>", "").replace("<code>", "")) if mark[0] == "<" else inside
            )
            end += 1
            if closed:
                break
        self.blocks += [Block(self.start, start), Block(start, end, True, rest.strip() if has_info else "")]
        self.start = end
        return end


def _close(line: str, mark: str) -> tuple[str, bool]:
    """The line less a closing mark, which people also put at the end of the last line of code."""
    if mark not in line:
        return line, False
    inside, _, rest = line.partition(mark)
    rest = _TAGS.sub("", rest.lstrip(mark[0])).strip()
    if (mark[0] == "~" and (inside.strip() or len(line.strip()) > 4 or line[0] == " ")) or (
        rest and mark[0] != "<"
    ):
        return line, False
    return (inside if inside.strip() else ""), True


def _unquote(line: str, most: int) -> tuple[str, int]:
    depth = 0
    while depth < most and (quote := _QUOTE.match(line)):
        line, depth = line[quote.end() :], depth + 1
    return line, depth


def _unescape(text: str) -> str:
    return _ESCAPES.sub("", " ".join(html.unescape(text).splitlines())).replace("\u00a0", " ")
