"""Which of several scripts to run."""

from collections.abc import Mapping, Sequence

from reprorun.errors import InputError
from reprorun.intake.imports import imported_modules

_USUAL_NAMES = ("repro", "reproduce", "reproducer", "main", "__main__", "bug", "mre", "mwe", "run", "script")
_SUPPORT_FILES = ("setup.py", "conftest.py", "__init__.py", "noxfile.py")


def entry_points(sources: Mapping[str, str]) -> list[str]:
    """The Python files that could be the script. When only one is left, it is the one."""
    imported = {
        part
        for name, source in sources.items()
        for module, _ in imported_modules(source)
        for part in module.split(".")
        if f"{part}.py" != name
    }
    names = [name for name in sources if name.rpartition("/")[2] not in _SUPPORT_FILES]
    roots = [name for name in names if name.rpartition("/")[2][:-3] not in imported] or names
    roots = [name for name in roots if "/" not in name] or roots
    return [name for name in roots if name[:-3] in _USUAL_NAMES] or roots


def pick(names: Sequence[str], wanted: str) -> int:
    """The place of the candidate that `--script` gives by number or by name."""
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    for place, name in enumerate(names):
        if wanted.removeprefix("./") in (name, name.removesuffix(".py")):
            return place
    known = "; ".join(f"{number}. {name}" for number, name in enumerate(names[:20], 1))
    raise InputError(
        f"--script {wanted} is not a candidate: " + (f"choose from {known}" if names else "there is none")
    )


def summary(name: str, source: str) -> str:
    """A line that tells a candidate from the others."""
    count = len(source.strip().splitlines())
    return f"{name} ({count} line{'s' * (count != 1)})"
