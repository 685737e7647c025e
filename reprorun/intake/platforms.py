"""The Python and the platform that a report states."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeVar

from reprorun.intake.page import Page
from reprorun.intake.roles import Role, clause_role, clauses

System = Literal["Linux", "macOS", "Windows"]
Machine = Literal["x86_64", "aarch64"]
Name = TypeVar("Name")

_NUMBER = (
    r"(3\.\d\d?|2\.7)(\.\d{1,2}(?:(?:a|b|rc)\d)?)?"
    r"(?!\d|\.x|\+(?! \()| or (?:later|newer|higher)| and (?:later|newer|above|up))"
)
_STATED = re.compile(
    rf"python(?:(?<![\w.-]python)|(?<=\bcpython)|(?<=--python))(3? (?:--version|-v)\n|(?:[ _-]?"
    rf"(?:versions?|ver|interpreter|used|tested on|are you using|do you use|is|3(?= 3|:))"
    rf"|\([^()\n]{{0,40}}\)|[ \t*`:=?'\"(|v-])*+(?:\n\s{{0,8}}`?)?){_NUMBER}"
)
_IN_PATH = re.compile(r"python(?:[/\\@](?:versions/)?(3\.\d\d?)(\.\d\d?)?[/\\]|3(\d\d?)(?:-32)?[/\\])")
_SHORT = re.compile(r"py(?<![\w.-]py)[ :]?(3\.\d\d?)(\.\d\d?)?(?![\d_])")
_BANNER = re.compile(
    r"\n(?:sys\.version\W{1,9})?['\"]?(3\.\d\d?)(\.\d\d?) (?:\((?:main|default|tags)|\| packaged)"
)
_WHEEL = re.compile(r"cp(?:3(\d\d?)-cp3|ython-3(\d\d?)m?-|3(\d\d?)-win)")
_SYSTEMS: dict[System, str] = {
    "Linux": r"linux|ubuntu|debian|centos|fedora|rhel|red hat|alpine|manjaro|wsl|colab",
    "macOS": r"mac ?os|os ?x\b|darwin|macbook|\bmac\b|apple silicon",
    "Windows": r"windows|\bwin ?(?:32|64|1[01])\b|win-64|win_amd64|msc v\.",
}
_SYSTEM_KEY = re.compile(
    r"\n[ \t>*#`|-]{0,30}+(?:os|operating system|platform|system|machine|python platform|sys\.platform"
    r"|uname)\b[^\n:|]{0,30}?(?:[:|*]|\n| (?=linux|darwin|win32))\s{0,40}([^\n]{0,200})"
)
_SYSTEM_PATHS: dict[System, tuple[str, ...]] = {
    "Windows": (":\\users\\", "\\site-packages\\"),
    "macOS": ('"/users/', "\n/users/", " /users/", "///users/", "/opt/homebrew/"),
    "Linux": ('"/home/', "/dist-packages"),
}
_MACHINES: dict[Machine, str] = {
    "aarch64": r"arm64|aarch64|apple silicon|(?:apple|pro|air|mac|macbook) m[1-5]\b|\bm[1-5] (?:mac|pro|max|chip)",
    "x86_64": r"x86[_-]64|amd64|(?:linux|osx|win)-64",
}
_IN_PYENV = re.compile(r"pyenv(?:-win)?[/\\]versions[/\\](3\.\d\d?)(\.\d\d?)")
_MOST = 2000  # signs of one kind; a build log repeats its own on every line
_SYSTEM_SAID = re.compile(
    r"linux|ubuntu|debian|centos|fedora|mac ?os|macbook|osx|darwin|(?:on|,) win(?:dows|32)|windows(?: 1|-"
    r"| server)"
)
_MACHINE_SAID = re.compile("|".join(_MACHINES.values()))
_ENDS = 100_000  # characters at each end of a long log, where it tells its platform


@dataclass(frozen=True)
class PythonHint:
    version: str
    weight: int  # 3: a tool's output or a form's field; 2: prose; 1: a path or a command; 0: a wheel's name
    index: int
    role: Role | None = None


def python_hints(page: Page, listed: Collection[int]) -> list[PythonHint]:
    """Every sign of a Python version. Lines in `listed` describe packages, not the reporter's Python."""
    hints = []
    for index, found in islice(page.find(_STATED, lower=True), _MOST):
        is_path = not found[1] or page.lower[found.start() - 1] in "/\\"
        if is_path:
            hints.append(PythonHint(found[2] + (found[3] or ""), 1, index))
        elif index not in listed:
            hints += _stated(page, index, found)
    for pattern, weight in ((_IN_PATH, 1), (_IN_PYENV, 1), (_SHORT, 2), (_BANNER, 3)):
        for index, found in islice(page.find(pattern, lower=True), _MOST):
            version = "".join(filter(None, found.groups()))
            hints.append(PythonHint(version if "." in version else f"3.{version}", weight, index))
    wheels = (
        [(index, found[1] or found[2] or found[3]) for index, found in islice(page.find(_WHEEL), _MOST)]
        if "cp" in page.text
        else []
    )
    # A lock file names the wheels of every Python.
    return hints + [
        PythonHint(f"3.{minor}", 0, index) for index, minor in wheels if ' = "' not in page.lines[index][:40]
    ]


def best_python(hints: Iterable[PythonHint], stated: str | None = None) -> str | None:
    """The surest hint, with the patch release from any other that agrees with it."""
    ranked = sorted(hints, key=lambda hint: (-hint.weight, hint.role != "bad", hint.index))
    best = stated or (ranked[0].version if ranked else None)
    return next((hint.version for hint in ranked if hint.version.startswith(f"{best}.")), best)


def read_platform(page: Page, listed: Collection[int]) -> tuple[System | None, Machine | None]:
    fields = [
        found[1] for index, found in islice(page.find(_SYSTEM_KEY, lower=True), _MOST) if index not in listed
    ]
    paths = (name for name, signs in _SYSTEM_PATHS.items() if any(sign in page.lower for sign in signs))
    system = _first_in(_SYSTEMS, [*fields, _first_said(page, _SYSTEM_SAID, listed)]) or next(paths, None)
    return system, _first_in(_MACHINES, [*fields, _first_said(page, _MACHINE_SAID, listed)])


def _stated(page: Page, index: int, found: re.Match[str]) -> Iterator[PythonHint]:
    line = page.lines[index]
    column = page.column(index, found.start())
    version, before = found[2] + (found[3] or ""), line[max(column - 60, 0) : column].lower()
    if re.search(
        r"(?:requires?|supports?|(?:removed|deprecated|added|introduced|new) (?:in|since)|e\.g\.,?|for"
        r"|until|::) c?$|requires[_-]$",
        before,
    ):
        return
    is_field = not re.search(r"[a-z]{2}", before) or bool(
        re.search(r"(?:-- |using |set up |version of )c?$", before)
    )
    parts = clauses(line) if len(line) < 1000 else []
    place = max((place for place, (offset, _) in enumerate(parts) if offset <= column), default=0)
    role = clause_role(parts[place][1]) if parts and "\n" not in found[0] else None
    yield PythonHint(version, 3 if is_field and not role else 2, index, role)
    for _, clause in parts[place + 1 : place + 2] if role else ():
        other = re.search(rf"(?:^\s*|\b(?:on|with|in|under) ){_NUMBER}", clause)
        if other and (other_role := clause_role(clause) or ("bad" if " not " in f" {clause}" else None)):
            yield PythonHint(other[1] + (other[2] or ""), 2, index, other_role)


def _first_in(patterns: dict[Name, str], texts: list[str]) -> Name | None:
    return next(
        (name for text in texts for name, pattern in patterns.items() if re.search(pattern, text)), None
    )


def _first_said(page: Page, pattern: re.Pattern[str], listed: Collection[int]) -> str:
    """The first match that stands outside listings and does not describe where things work."""
    for start in sorted({0, max(len(page.lower) - _ENDS, 0)}):
        for index, found in islice(page.find(pattern, lower=True, within=(start, start + _ENDS)), _MOST):
            if index in listed:
                continue
            line, column = page.lines[index][:1000], page.column(index, found.start())
            clause = [text for offset, text in clauses(line) if offset <= column][-1]
            if "sys_platform" not in line and clause_role(clause) != "good":
                return found[0]
    return ""
