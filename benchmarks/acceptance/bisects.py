"""Scores a bisect of each good/bad case against its expected.json, and one of Python itself."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.acceptance.command import reprorun


def check(cases: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    for folder in sorted(path.parent for path in (cases / "cases").glob("*/good.txt")):
        expected = json.loads((folder / "expected.json").read_text())
        ends = ("--good", folder / "good.txt", "--bad", folder / "bad.txt")
        result = reprorun("bisect", folder / "repro.py", "--py", expected["python"], *ends, engine=engine)
        first_bad = expected["first_bad"]
        wanted = {
            name: {
                "role": "cause" if name in first_bad else "companion",
                "first_bad": first_bad.get(name),
                "yanked": name in expected.get("first_bad_not_yanked", {}),
            }
            for name in expected["culprits"]
        }
        yield f"{folder.name} in {result['runs']} runs", mismatch(result, wanted)
    yield from _check_python(cases / "cases/cpython-generator-f-locals/repro.py", engine)


def _check_python(script: Path, engine: str) -> Iterator[tuple[str, str | None]]:
    result = reprorun("bisect", script, "--good-py", "3.13.9", "--bad-py", "3.13.1", engine=engine)
    wanted = {"python": {"direction": "fixed", "last_good": "3.13.7", "first_bad": "3.13.5"}}
    problem = mismatch(result, wanted)
    if not problem and [each["version"] for each in result["culprits"][0]["untested"]] != ["3.13.6"]:
        problem = "3.13.6, which has no build, is not named as untested"
    yield f"{script.parent.name} in {result['runs']} runs", problem


def mismatch(result: dict, wanted: dict[str, dict]) -> str | None:
    found = {each["name"]: each for each in result["culprits"]}
    if result["status"] != "found" or found.keys() != wanted.keys():
        return f"{result['status']}, with {sorted(found)} and not {sorted(wanted)}: {result['reason']}"
    wrong = [
        f"{name}'s {key} is {found[name][key]}, not {value}"
        for name, values in wanted.items()
        for key, value in values.items()
        if found[name][key] != value
    ]
    return "; ".join(wrong) or None
