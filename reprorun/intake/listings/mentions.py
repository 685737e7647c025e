"""Versions that someone typed: in a list of their own, in running prose, or in answer to a form."""

import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from reprorun.intake.listings.dumps import key_name
from reprorun.intake.listings.listing import Trust
from reprorun.intake.modules import normalise
from reprorun.intake.page import Page, command_of
from reprorun.intake.roles import Role, clause_role, clauses, nearest_role, opposite
from reprorun.intake.symptoms import last_line_of_traceback
from reprorun.intake.vocabulary import pinned_package, stated_package
from reprorun.model.report import Entry

_VERSION = r"\d+(?:\.\d+)++(?:\.?(?:a|b|rc|post|dev)\d*)*(?:\+\w+(?:\.\w+)*)?(?![\w%+]|\.(?!x\b)\w)"
_ANY_VERSION = re.compile(r"\.(?<=\d\.)\d[^\n]*")
_NAMED = re.compile(
    r"(?<![\w./\\-])([A-Za-z]\w*+(?:[.-][A-Za-z]\w*+|-\d++(?!\.))*+)(?:\[[\w,]+\])?[`*'\"]*+"
    r"( ?===? ?| ?[:=@] ?|-|(?:'s)? (?:[Vv]ersion|ver\.?)(?: is|:)? | is (?:at |version )?| \(| ++)"
    rf"[`*'\"]*+[Vv]?({_VERSION})"
)
_BARE = re.compile(
    rf"(?:^\s*|\b(?:with|on|in|to|since|under|using|version|and|not|is|for) )`?[Vv]?({_VERSION})"
)
_MOVE = re.compile(
    rf"(?i)(?:\b(up|down)(?:grad|dat)\w+ (?:of )?|bump\w* )?(?<![\w.-])`?([a-z][\w.-]{{0,60}})`? (?:"
    rf"(?:was |got )?(up|down)(?:grad|dat)\w+ )?(?:from )?`?v?({_VERSION})`? (?:to|and|->|\u2192) "
    rf"(?:\2 )?`?v?({_VERSION})"
)
_NOT_INSTALLED = re.compile(
    r"(?i)(?:(?:removed|deprecated|added|introduced|changed|fixed|released|dropped|landed) (?:in|since"
    r"|with)|requires?|needs?|supports?"
    r"|until|prior to|before|than|at least|docs for|for|wants|expects?|compiled (?:using|against|with)"
    r"|e\.g\.,?|upcoming)(?: the)? `?$"
)
_NOT_A_RELEASE = re.compile(
    r"(?i)`?(?:\+| (?:or (?:later|newer|higher|above)|and (?:later|newer|above|up)|docs|documentation"
    r"|release notes|changelog|migration|requires|depends|has requirement|will|seconds|times|[kmg]b|ms)\b)"
)
_TOOL_LINE = re.compile(
    r"\s*(?:E\s+)?(?:[\w.]*(?:Error|Exception|Warning)\b:|\S+:\d+: |File \"|WARNING|ERROR|DEPRECATION"
    r"|\[notice\]|You are using|Downloading|Using cached"
    r"|Collecting|Obtaining|Building|Created wheel|Found existing|Uninstalling|Requirement|Successfully"
    r"|Attempting|The user requested|- \[[x ]\] I )"
)
_FILLER = re.compile(
    r"(?i)[\w-]{1,60}+'?: None|\b(?:and|with|on|using|versions?|plus|lts|i'm|i am|i use|i have|running)\b"
    r"|\([^()]*\)|[\W_]"
)
_QUESTION = re.compile(r"ersion[^\n]{0,50}+\n\s{0,8}+`?[Vv]?(?=\d)")
_PROBE = re.compile(r"__version__")
_GLUE = ("with", "on", "in", "to", "since", "version", "and", "is", "for", "v")
_LONGEST_LINE = 2000
_LIST_LABEL = re.compile(r"(?i)version|environment|packages|installed|dependenc|libraries")
_COLLECTED = re.compile(r"\nCollecting ([\w.-]+)(?:\[[\w,]+\])?==(\d[\w.+]*+)(?!\*)")
_COMMENTED = re.compile(
    rf"\s*(?:(?:import|from) (\w+)[^#]*|[^#]*?\b(\w+)\.__version__[^#]*)#\W*(?:[Vv]ersion:? "
    rf"|[Vv])?({_VERSION})\W*"
)


@dataclass(frozen=True)
class Mention:
    entry: Entry
    trust: Trust
    index: int
    role: Role | None = None


def read_mentions(page: Page, taken: Collection[int], known: Collection[str]) -> Iterator[Mention]:
    typed: list[Mention] = []
    for index, _ in page.find(_ANY_VERSION):
        line = page.lines[index]
        if index in taken or _TOOL_LINE.match(line) or line.endswith("not installed."):
            continue
        named = list(_NAMED.finditer(line, 0, len(line) if "==" in line else _LONGEST_LINE))
        if named and _may_name_packages(line, named, known) and command_of(line) is None:
            typed += _in_line(page, index, named, known)
    yield from _by_outcome(page, typed)
    yield from _answers(page)
    yield from _probes(page, known)
    for index, found in page.find(_COLLECTED):  # all that a log tells when the install failed
        yield Mention(Entry(normalise(found[1]), found[2]), Trust.PROSE, index)


def _in_line(page: Page, index: int, named: list[re.Match[str]], known: Collection[str]) -> Iterator[Mention]:
    line = page.lines[index]
    is_list = _is_list(line, named, known)
    if page.block_at(index).fenced and not is_list and not line.startswith(("IPython ", "#")):
        return
    moved = list(_moves(line, index, known)) if re.search(r" to |between |->|\u2192", line) else []
    yield from moved
    inherited = nearest_role(page.before(index, 1)) if is_list and _is_label(page.before(index, 1)) else None
    subject: str | None = None
    role: Role | None = None
    waiting = iter(named)
    found = next(waiting, None)
    for offset, clause in [(0, line)] if len(line) > _LONGEST_LINE else clauses(line):
        here = []
        while found and found.start() < offset + len(clause):
            here.append(found)
            found = next(waiting, None)
        entries = [entry for match in here if (entry := _entry(line, match, known, is_list))]
        if not entries and not subject:
            continue
        role = (
            clause_role(clause)
            or inherited
            or (opposite(role) if role and re.search(r"^ ?not\b|(?:n't| not)\W*$", clause) else None)
        )
        if entries:
            subject = entries[-1].name
        elif any(stated_package(match[1]) is None and match[1].lower() not in _GLUE for match in here):
            subject = None  # the next bare version is Python's, or the system's
        elif subject and role and (bare := _BARE.search(clause)):
            entries = [Entry(subject, bare[1], rough=True)]
        trust = Trust.TYPED if is_list or "==" in clause else Trust.PROSE
        yield from (
            Mention(entry, trust, index, role)
            for entry in entries
            if not any(move.entry.name == entry.name for move in moved)
        )


def _entry(line: str, found: re.Match[str], known: Collection[str], is_list: bool) -> Entry | None:
    label, sign, version = found[1], found[2].strip(), found[3]
    name = stated_package(label)
    if sign.startswith("==") and (name not in known or version.startswith("0.0")):
        name = pinned_package(label) if found[2] == sign or is_list else None
    elif name not in known and not is_list:
        return None
    is_remark = _NOT_INSTALLED.search(
        line, max(found.start() - 30, 0), found.start()
    ) or _NOT_A_RELEASE.match(line, found.end())
    return Entry(name, version, rough=True) if name and not is_remark else None


def _is_list(line: str, named: list[re.Match[str]], known: Collection[str]) -> bool:
    """Whether the line holds names with versions and little else, after any label."""
    label = line[: named[0].start()]
    rest = [line[one.end() : other.start()] for one, other in itertools.pairwise(named)] + [
        line[named[-1].end() :]
    ]
    if sum(len(_FILLER.sub("", part[:400])) for part in rest) > 2 * len(named):
        return False
    labelled = label.rstrip(" *`").endswith(":")
    if not labelled and _FILLER.sub("", label[:200]):
        return False
    return (
        bool(_LIST_LABEL.search(label))
        or any(
            stated_package(match[1]) in known or match[1].lower() == "python" or "==" in match[2]
            for match in named
        )
        or (len(named) > 1 and all(match[3].count(".") == 2 for match in named))
    )


def _is_label(lines: list[str]) -> bool:
    return bool(lines) and (lines[0].rstrip("*").endswith(":") or lines[0].startswith(("#", "**")))


def _moves(line: str, index: int, known: Collection[str]) -> Iterator[Mention]:
    for found in _MOVE.finditer(line[:_LONGEST_LINE]):
        name = stated_package(found[2])
        if name and name in known and (" and " not in found[0] or line[: found.start()].endswith("between ")):
            after = clause_role(line[found.end() :].partition(". ")[0])
            helped = after == "good" or (after is None and "down" in (found[1] or found[3] or "").lower())
            good, bad = (found[5], found[4]) if helped else (found[4], found[5])
            yield Mention(Entry(name, bad, rough=True), Trust.PROSE, index, "bad")
            yield Mention(Entry(name, good, rough=True), Trust.PROSE, index, "good")


def _probes(page: Page, known: Collection[str]) -> Iterator[Mention]:
    """Versions in and after code: `np.__version__` with its answer, and comments."""
    aliases = {alias: module for module, alias in re.findall(r"import (\w++) as (\w+)", page.text)}
    for index in sorted(page.code.union(index for index, _ in page.find(_PROBE))):
        line = page.lines[index][:300]
        module = version = None
        if "#" in line and (commented := _COMMENTED.fullmatch(line)):
            module, version = commented[1] or commented[2], commented[3]
        elif line.count("__version__") == 1 and (asked := re.search(r"(\w+)\.__version__[)\"' ]*$", line)):
            answer = re.fullmatch(
                rf"(?:Out\[\d+\]: |# )?['\"]?({_VERSION})['\"]?", "".join(page.after(index + 1, 1))
            )
            module, version = asked[1], answer[1] if answer else None
        elif (
            line.startswith("# ") and (named := list(_NAMED.finditer(line))) and _is_list(line, named, known)
        ):
            yield from _in_line(page, index, named, known)
        if module and version and (name := stated_package(aliases.get(module) or module)):
            yield Mention(Entry(name, version, rough=True), Trust.TYPED, index)


def _may_name_packages(line: str, named: list[re.Match[str]], known: Collection[str]) -> bool:
    """A quick test that spares the lines of a long log all further reading."""
    return any(
        stated_package(match[1]) in known
        or "==" in match[2]
        or match[1].lower() in ("python", "from")
        or match[3].count(".") > 1
        for match in named
    ) or (":" in line and "ersion" in line)


def _answers(page: Page) -> Iterator[Mention]:
    """An issue form's "### Pillow version", and the number under it."""
    for index, found in page.find(_QUESTION):
        answer = re.match(_VERSION, page.text[found.end() : found.end() + 60])
        question = page.lines[index].strip("#*: ")
        if answer and len(question) < 100 and (name := key_name(question)):
            yield Mention(Entry(name, answer[0], rough=True), Trust.TYPED, index)


def _by_outcome(page: Page, mentions: list[Mention]) -> list[Mention]:
    """Of "With 1.5:" and "With 2.0:", the one above a traceback is the bad one."""
    outcomes = {mention: _block_fails(page, mention.index) for mention in mentions if mention.role is None}
    failing = {mention.entry.name for mention, fails in outcomes.items() if fails}
    return [
        replace(mention, role="bad" if outcomes[mention] else "good")
        if outcomes.get(mention) is not None and mention.entry.name in failing
        else mention
        for mention in mentions
    ]


def _block_fails(page: Page, index: int) -> bool | None:
    """Whether the block right under the line shows an exception; None when there is no such block."""
    below = page.block_at(index + 3)
    if (
        page.block_at(index).fenced
        or not below.fenced
        or any(map(str.strip, page.lines[index + 1 : below.start]))
    ):
        return None
    return any(map(last_line_of_traceback, page.lines[below.start : min(below.end, below.start + 200)]))
