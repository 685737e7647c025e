"""Scores the readers against the reference pastes and the two text reports."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reprorun import intake, sources
from reprorun.errors import InputError


def check(cases: Path) -> Iterator[tuple[str, str | None]]:
    """Each paste's name, with what did not match or None."""
    for path in sorted((cases / "pastes").iterdir()):
        expected = path.with_suffix(".expected.json")
        if expected.exists():
            yield path.name, _outcome(_paste(path, json.loads(expected.read_text())))
    yield "imitation-segfault.txt", _outcome(_imitation(cases / "reports/imitation-segfault.txt"))
    yield "ray-two-freezes.txt", _outcome(_ray(cases / "reports/ray-two-freezes.txt"))


Comparison = tuple[str, object, object]  # what, found, expected


def _outcome(comparisons: Iterator[Comparison]) -> str | None:
    try:
        wrong = [
            f"{what}: {found!r}, not {wanted!r}" for what, found, wanted in comparisons if found != wanted
        ]
    except InputError as error:
        return str(error)
    return "; ".join(wrong) or None


def _paste(path: Path, expected: dict[str, Any]) -> Iterator[Comparison]:
    document = intake.report_document(sources.load_report(str(path)))
    yield "python", document["python"], expected["python"]
    yield "has an environment", bool(document["environments"]), True
    for environment in document["environments"][:1]:
        pins, wanted = environment["pins"].items(), expected["pins"].items()
        yield "pins", dict(pins - wanted), dict(wanted - pins)
        yield "unpinned", environment["unpinned"], sorted(expected["unpinned"])
        yield "unread lines", environment["unread"], []
        names = {entry.name for entry in sources.load_freezes(str(path))[0].entries}
        yield "names through --freeze", names, {*environment["pins"], *environment["unpinned"]}
    yield "has a script", bool(document["command"]), path.name.startswith("report-")


def _imitation(path: Path) -> Iterator[Comparison]:
    repro = sources.load_repro(str(path))
    script = repro.files[repro.command[-1]].decode()
    yield "python", repro.python, "3.11.8"
    yield "entries", [len(freeze.entries) for freeze in repro.environments], [363]
    yield (
        "script",
        (script.splitlines()[0], script.splitlines()[-1], "expert" in script),
        ("import os", ")", True),
    )
    yield "symptoms", [symptom.name for symptom in repro.symptoms], ["UserWarning"] * 3 + ["segfault"]
    yield "platform", (repro.system, repro.machine), ("macOS", "aarch64")


def _ray(path: Path) -> Iterator[Comparison]:
    report = sources.load_report(str(path))
    sides = [(freeze.role, len(freeze.entries)) for freeze in report.environments]
    yield "environments", sides, [("bad", 413), ("good", 413)]
    yield "python", report.python, "3.7"
    yield "command", report.command, ()
    if len(sides) == 2:
        bad, good = report.environments
        yield "changes", len(intake.diff_freezes(good, bad)), 24
