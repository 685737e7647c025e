"""The system and versions that a job's name gives away."""

import re

SYSTEMS = {
    "Windows": r"win(?:dows|32|64)?",
    "macOS": r"mac(?:os)?|osx|darwin",
    "Linux": r"(?:many)?linux|ubuntu|debian|focal|jammy|noble",
}
PYTHON = (
    r"(?<![a-z])(?:c?python|py|cp)[-_ ]?([23])[._]?(\d\d?(?:\.\d+)?t?)(?![\dt])",
    r"[(,] ?([23])\.((?:[6-9]|[12]\d)(?:\.\d+)?t?) ?[,)]",
)
CUDA = (
    r"(?<![a-z])cu(?:da)?[-_ ]?(1\d|[89])[._]?(\d)(?!\d)",
    r"[(,] ?(1\d|9)\.(\d)(?:\.\d)? ?[,)]",
)


def system_of(name: str) -> str | None:
    for system, words in SYSTEMS.items():
        if re.search(rf"(?<![a-z])(?:{words})(?![a-z])", name.lower()):
            return system
    return None


def python_of(name: str) -> str | None:
    if pypy := re.search(r"pypy-?(3)\.?(\d\d?)", name.lower()):
        return f"pypy{pypy[1]}.{pypy[2]}"
    # A bare 2.8 among a job's matrix values is a library's version.
    return _version(PYTHON, name, r"3\..*|2\.7.*")


def cuda_of(name: str) -> str | None:
    return None if system_of(name) == "macOS" else _version(CUDA, name, r".*")


def _version(patterns: tuple[str, ...], name: str, plausible: str) -> str | None:
    # The lookahead lets neighbouring matrix values share their comma.
    found = (".".join(parts) for pattern in patterns for parts in re.findall(f"(?={pattern})", name.lower()))
    return next((version for version in found if re.fullmatch(plausible, version)), None)
